"""Lowering the part of a sketch that a person wrote."""

import ast
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any

from synth.evaluator.lowering.assembly import ZERO, Assembly, Registers, Unsupported, Word
from synth.evaluator.lowering.routines import PRIVATES, Routine, makes_values
from synth.evaluator.lowering.statements import Statements
from synth.evaluator.lowering.values import Value, pending, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import NONE, TOO_BIG, UNSET
from synth.grammar.checks import read_unset
from synth.grammar.inference import known_type
from synth.grammar.types import NUMBERS, SCALARS, TypeMismatch, Types, without_empty
from synth.source import syntax


class Written(Statements):
    """One function, whose first piece has that tag. `outside` has the module's names."""

    def __init__(
        self, registers: Registers, routine: Routine, outside: Types, first_tag: int
    ) -> None:
        code = Assembly(first_tag, routine.first_private)
        variables = registers.constants | routine.variables
        super().__init__(code, registers, routine, variables, outside | routine.types)
        inner = [node for node in routine.function.body if isinstance(node, ast.FunctionDef)]
        self._captured = syntax.names(inner)
        self.gaps: dict[int, tuple[int, int]] = {}
        """For each of its gaps, the piece that it follows, and its first private register."""
        self._afterwards: list[list[ast.stmt]] = []
        """All that may run after the statement in hand."""
        self._after_release: list[list[ast.stmt]] = []
        """The same, after a turn of the innermost loop that gives cells back."""

    def lower(self) -> None:
        """If it cannot be lowered, its routine is left with the obstacle."""
        function, outer = self.routine.function, self.routine.outer
        try:
            if not function.is_simple:
                raise Unsupported(
                    "a function with a decorator, `*`, `global`, `nonlocal` or `yield`"
                )
            if "." in function.name and (not outer or outer.function.name in self.routine.reaches):
                raise Unsupported("a method, or a function that calls the one around it")
            if function.name == self.registers.frame.name:
                self._start_run()
            self._enter()
            self.whole(function.body)
            if self.routine.may_give_none:
                self.leave(None)
            if self.code.privates > PRIVATES // 2:
                raise Unsupported("so long a statement")
        except Unsupported as obstacle:
            obstacle.line = obstacle.line or function.line
            self.routine.obstacle = obstacle

    def _start_run(self) -> None:
        registers, frame = self.registers, self.registers.frame
        if registers.shown and frame.source:
            self.store(pending(ops.MOVE, self.variables[registers.shown]), registers.shown_list)
        for name, register in registers.constants.items():
            if (own := frame.globals[name]) not in SCALARS:  # A list may be changed by a run.
                free = self.code.next_private
                self.store(self.kept(_literal(frame.constants[name]), without_empty(own)), register)
                self.code.next_private = free

    def _enter(self) -> None:
        function, registers = self.routine.function, self.registers
        self.code.bind(self.routine.start)
        if not registers.frame.source:  # Its case has set all of its variables.
            return
        for name, start in function.variables.items():
            self.code.cut(registers.bit(self.variables[name]))
            Statements.statement(self, syntax.parse(f"{name} = {start}").body[0])
        self.code.cut()
        self.unset = {self.variables[name] for name in self.routine.unset}
        for name in sorted(self.routine.unset & function.types.keys()):
            self.store(pending(ops.MOVE, registers.word(UNSET)), self.variables[name])
        self.optional = {at for name, at in self.variables.items() if name in self.routine.optional}

    def block(self, statements: list[ast.stmt]) -> None:
        for at, statement in enumerate(statements):
            self._afterwards.append(statements[at + 1 :])
            try:
                super().block([statement])
            except (Unsupported, TypeMismatch) as error:
                obstacle = error if isinstance(error, Unsupported) else Unsupported(f"a {error}")
                obstacle.line = obstacle.line or getattr(statement, "lineno", 0)
                raise obstacle from None
            self._afterwards.pop()

    def statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.FunctionDef):
            body = self.routine.function.body
            before = takewhile(lambda one: one is not node, body)
            earlier = (one for one in before if not isinstance(one, ast.FunctionDef))
            inner = {one.name for one in body if isinstance(one, ast.FunctionDef)}
            if node not in body or inner & syntax.names(earlier):
                raise unsupported(node, " where it might be called before it is defined")
        elif syntax.is_body(node):
            self._leave_gap(node)
        else:
            super().statement(node)

    def variable(self, target: ast.Name) -> Value:
        """One that has no type blames the value that took it away, which may be on a later line."""
        if self.types.get(target.id, "") is None:
            for node in syntax.walk(self.routine.function.body):
                bound = syntax.names_bound([node])
                if isinstance(node, ast.Assign | ast.AugAssign) and target.id in bound:
                    for part in self._untyped_parts(node.value):
                        obstacle = unsupported(part)
                        obstacle.line = node.lineno
                        raise obstacle
        return super().variable(target)

    def _untyped_parts(self, node: ast.expr) -> Iterator[ast.expr]:
        """The largest that have no type although all their variables have one."""
        if any(self.routine.function.types.get(name, "") is None for name in syntax.names([node])):
            inner = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
            yield from chain.from_iterable(map(self._untyped_parts, inner))
        elif known_type(node, self.types) is None and not isinstance(node, ast.Name | ast.Constant):
            yield node

    def _leave_gap(self, node: ast.Expr) -> None:
        gaps, code = self.registers.frame.gaps, self.code
        number = [gap.node for gap in gaps].index(node)
        for name, own in gaps[number].types.items():
            if name in self.variables and without_empty(own) != self.types[name]:
                raise Unsupported(f"`{name}`, which does not keep to one type")
        visible = gaps[number].types.keys() & self.variables.keys()
        for name in sorted(self.routine.optional & visible):
            code.cut(self.registers.bit(self.variables[name]))
            self.stop_if(self.variables[name], NONE, TOO_BIG)  # The rows take it for a value.
        self.gaps[number] = len(code.pieces) - 1, code.next_private.value
        code.cut()

    # Giving back memory

    def repeat(self, node: ast.While | ast.For, mark: Word | None = None) -> None:
        others = [*filter(None, map(self.routine.callable.get, syntax.names([node])))]
        others += [self.routine] * any(map(syntax.is_body, ast.walk(node)))
        turn = [node] if isinstance(node, ast.While) else node.body
        releases = makes_values(turn) or any(each.makes_values for each in others)
        self._afterwards.append([node])
        outer = self._after_release
        self._after_release = list(self._afterwards) if releases else outer
        super().repeat(node, self.apply(ops.MOVE, ZERO) if releases else None)
        self._after_release = outer
        self._afterwards.pop()

    def assigned(self, target: ast.Name) -> None:
        """Nothing need be kept for a variable that is not read again before it is assigned."""
        if self.types[target.id] not in NUMBERS:
            later = [self._as_reads(block) for block in self._after_release]
            is_read = (read_unset(block, [target.id], cautious=True) for block in later)
            if later and (target.id in self._captured or any(is_read)):
                super().assigned(target)

    def _as_reads(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """With each gap as a statement that reads all that it may."""
        reads: dict[ast.AST, ast.AST] = {
            gap.node: ast.Expr(ast.Tuple(list(map(syntax.name, gap.types))))
            for gap in self.registers.frame.gaps
        }
        return syntax.rewrite(statements, reads.get)


def _literal(value: Any) -> ast.expr:
    if isinstance(value, list | tuple):
        return (ast.List if isinstance(value, list) else ast.Tuple)(list(map(_literal, value)))
    return ast.Constant(value)
