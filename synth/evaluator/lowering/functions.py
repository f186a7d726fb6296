"""Lowering calls of a sketch's own functions, their returns, and None."""

import ast
from collections.abc import Mapping

from synth.evaluator.lowering.assembly import NOTHING, ZERO, Assembly, Label, Registers, Term, Word
from synth.evaluator.lowering.containers import Containers
from synth.evaluator.lowering.routines import Routine, is_none
from synth.evaluator.lowering.values import WHOLE, Pending, Value, pending, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import NONE, TOO_BIG
from synth.evaluator.patterns import is_plain
from synth.grammar.types import SCALARS, Type, Types, signature_of
from synth.source import syntax


class Functions(Containers):
    def __init__(
        self,
        code: Assembly,
        registers: Registers,
        routine: Routine,
        variables: Mapping[str, Word],
        types: Types,
    ) -> None:
        super().__init__(code, registers, variables, types)
        self.routine = routine
        self.callees: list[Routine] = []

    def callee(self, node: ast.expr) -> Routine | None:
        match node:
            case ast.Call(ast.Name(name)) if name not in self.variables:
                callee = self.routine.callable.get(name)
                signature = signature_of(self.types.get(name))
                if callee and signature and None not in signature[1]:
                    return callee if signature[1] == callee.function.results else None
                return callee if signature else None
        return None

    def _call(self, node: ast.Call) -> Pending:
        if not (callee := self.callee(node)):
            return super()._call(node)
        if len(callee.function.results) == 1 and not callee.may_give_none:
            return self.invoke(callee, node)
        parts = self.parts(node)
        return self.pack(parts) if len(parts) > 1 else pending(ops.MOVE, parts[0].register)

    def parts(self, node: ast.expr) -> list[Value]:
        if not (isinstance(node, ast.Call) and (callee := self.callee(node))):
            return super().parts(node)
        value, results = self.invoke(callee, node), callee.function.results
        is_done = value.op == ops.MOVE
        first = value.x.base if is_done else self.store(value, self.code.private(len(results)))
        if callee.may_give_none:
            self.stop_if(first, NONE, TOO_BIG)
        return [Value(first.following(at), str(own)) for at, own in enumerate(results)]

    def invoke(self, callee: Routine, node: ast.Call) -> Pending:
        """Several results go to the registers from its destination on."""
        if callee.obstacle:
            raise callee.obstacle
        self.callees.append(callee)
        code, function = self.code, callee.function
        given = self._arguments_of(callee, node)
        x, y, *_ = [*map(Term, given), NOTHING, NOTHING]
        rest = given[2:]
        call = Pending(ops.CALL, x, y, callee.first, callee.start, len(rest))
        may_recurse = callee is self.routine or self.routine.function.name in callee.reaches
        if not rest and not may_recurse and len(function.results) == 1:
            return call
        first, stop = self.routine.first, code.next_private
        passed = code.private(max(len(rest), len(function.results), 1))
        for at, register in enumerate(rest):
            self.store(pending(ops.MOVE, register), passed.following(at))
        if may_recurse:
            code.emit(ops.SAVE, dest=first, extra=stop)
        self.store(call, passed)
        if may_recurse:
            code.emit(ops.RESTORE, dest=first, extra=stop)
        return pending(ops.MOVE, passed)

    def _arguments_of(self, callee: Routine, node: ast.Call) -> list[Word]:
        """In the order of the parameters, though they are worked out in that of the call."""
        parameters, defaults = callee.function.parameters, callee.function.defaults
        given = dict(zip(parameters, node.args, strict=False))
        given |= {str(keyword.arg): keyword.value for keyword in node.keywords}
        is_exact = len(given) == len(node.args) + len(node.keywords)
        if not is_exact or given.keys() | defaults.keys() != parameters.keys():
            raise unsupported(node)
        registers = {}
        left_out = {name: defaults[name] for name in parameters if name not in given}
        for name, argument in (given | left_out).items():
            own = callee.function.types[name]
            is_fixed = (own in SCALARS and is_plain(argument)) or is_none(argument)
            hidden = syntax.names([argument]) & self.routine.variables.keys()
            if name not in given and (hidden or not is_fixed):
                raise unsupported(argument, " as a default")
            if own is None:
                raise unsupported(node, f", as the type of `{name}` is not one that it knows")
            lower = self.maybe if name in callee.optional else self.kept
            registers[name] = self.settled(lower(argument, own))
        return [registers[name] for name in parameters]

    def leave(self, node: ast.expr | None) -> None:
        """A `return`."""
        results, shown = self.routine.function.results, self.registers.shown
        is_shown = shown and self.routine.function.name == self.registers.frame.name
        if not results and is_none(node):
            self.code.emit(ops.RETURN, extra=self.registers.shown_list if is_shown else ZERO)
            return
        if node is None or is_none(node):
            if not self.routine.may_give_none:  # So its callers do not look for it.
                raise unsupported(ast.Return(node))
            self.code.emit(ops.RETURN, when=1, extra=self.registers.word(NONE))
            return
        if not results and (callee := self.callee(node)) and not callee.function.results:
            self.parts(node)
            self.leave(None)
            return
        if not results or None in results or (is_shown and ast.unparse(node) != shown):
            raise unsupported(ast.Return(node))
        values = node.elts if isinstance(node, ast.Tuple) and len(results) > 1 else [node]
        is_whole = len(values) < len(results)
        parts = {f"<{at}>": part for at, part in enumerate(self.parts(node) if is_whole else ())}
        if len(parts or values) != len(results):
            raise unsupported(ast.Return(node))
        first = self.code.private(len(results))
        with self.bound(**parts):
            for at, each in enumerate(map(syntax.name, parts) if parts else values):
                value = self._result(each, str(results[at]))
                if len(results) == 1:
                    first = self.settled(value)
                else:
                    self.store(value, first.following(at))
        self.code.emit(ops.RETURN, when=len(results), extra=first)

    def _result(self, node: ast.expr, wanted: Type) -> Pending:
        own = self.type_of(node)
        if own in WHOLE and wanted in WHOLE:
            # An integer for a Boolean is left to be judged by its value, as it is from the sandbox.
            self.code.keeps_booleans |= own != wanted and bool(self.registers.frame.source)
            wanted = own
        may_be_none = self.routine.may_give_none and len(self.routine.function.results) == 1
        return self.maybe(node, wanted) if may_be_none else self.kept(node, wanted)

    # None

    def maybe(self, node: ast.expr, wanted: Type) -> Pending:
        """As `kept`, for a place that may hold None. Anywhere else, the machine declines it."""
        if is_none(node):
            return pending(ops.MOVE, self.registers.word(NONE))
        if self.type_of(node) == wanted or (self.type_of(node), wanted) == ("bool", "int"):
            self.code.keeps_booleans |= self.type_of(node) != wanted
            if isinstance(node, ast.Name):
                return pending(ops.MOVE, self.read(node, may_be_none=True))
            if (callee := self.callee(node)) and len(callee.function.results) == 1:
                assert isinstance(node, ast.Call)
                return self.invoke(callee, node)
        return self.kept(node, wanted)

    def is_optional(self, node: ast.expr) -> bool:
        if callee := self.callee(node):
            return callee.may_give_none
        return isinstance(node, ast.Name) and self.variables.get(node.id) in self.optional

    def branch(self, test: ast.expr, target: Label, *, when: bool) -> None:
        match test:
            case ast.Compare(
                left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as how], [right]
            ) if is_none(right) or (
                type(how) in (ast.Eq, ast.NotEq) and self._may_equal_none(left, right)
            ):
                own = self.type_of(left)
                x = self.settled(self.maybe(left, own))
                y = self.settled(self.maybe(right, own if is_none(right) else self.type_of(right)))
                is_equal = isinstance(how, ast.Is | ast.Eq) == when
                outcomes = ops.EQUAL if is_equal else ops.LESS | ops.GREATER
                counted = self._counted(left, right)
                self.code.emit(
                    ops.BRANCH, Term(x), Term(y), when=outcomes, target=target, extra=counted
                )
            case _ if self.is_optional(test):
                own, skip = self.type_of(test), Label()
                value = self.apply(ops.MOVE, self.settled(self.maybe(test, own)))
                none = Term(self.registers.word(NONE))
                self.code.emit(
                    ops.BRANCH, Term(value), none, when=ops.EQUAL, target=skip if when else target
                )
                self._branch_on(Value(value, own), target, when=when)
                self.code.bind(skip)
            case _:
                super().branch(test, target, when=when)

    def _may_equal_none(self, *sides: ast.expr) -> bool:
        return any(map(self.is_optional, sides)) and set(map(self.type_of, sides)) <= set(WHOLE)
