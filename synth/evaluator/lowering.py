"""From a fragment's syntax tree to bytecode.

A hole may turn out to be any variable, so nothing here assumes that two names are different.
"""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from synth.evaluator import machine, patterns
from synth.evaluator.assembly import (
    NOTHING,
    ZERO,
    Assembly,
    Label,
    Registers,
    Term,
    Unsupported,
    Word,
)
from synth.evaluator.machine import ALWAYS, EQUAL, GREATER, LESS
from synth.source import syntax

_OPERATORS = {
    ast.Mult: machine.MULTIPLY,
    ast.FloorDiv: machine.DIVIDE,
    ast.Mod: machine.MODULO,
    ast.Pow: machine.POWER,
    ast.BitAnd: machine.AND,
    ast.BitOr: machine.OR,
    ast.BitXor: machine.XOR,
    ast.LShift: machine.LEFT,
    ast.RShift: machine.RIGHT,
}
_OUTCOMES = {
    ast.Lt: LESS,
    ast.LtE: LESS | EQUAL,
    ast.Eq: EQUAL,
    ast.NotEq: LESS | GREATER,
    ast.GtE: GREATER | EQUAL,
    ast.Gt: GREATER,
}


class _Pending(NamedTuple):
    """The last operation of an expression, before it is known where its value goes."""

    op: int
    x: Term
    y: Term = NOTHING
    extra: Word = ZERO


def lower(
    statements: list[ast.stmt],
    registers: Registers,
    leaves: Mapping[str, Word],
    *,
    returns_list: bool,
) -> Assembly:
    """Raises Unsupported, quoting the code, for anything outside the machine's subset."""
    lowering = _Lowering(registers, leaves, returns_list)
    lowering.block(statements)
    return lowering.code


def _unsupported(node: ast.AST) -> Unsupported:
    return Unsupported(f"`{ast.unparse(ast.fix_missing_locations(node)).splitlines()[0]}`")


class _Lowering:
    def __init__(
        self, registers: Registers, leaves: Mapping[str, Word], returns_list: bool
    ) -> None:
        self.code = Assembly()
        self._registers, self._returns_list = registers, returns_list
        self._variables = {name: Word(at) for name, at in registers.integers.items()} | dict(leaves)
        self._loops: list[tuple[Label, Label]] = []  # where `continue` and `break` go

    # Statements

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case _ if syntax.is_body(node):
                code.start_tail()
            case ast.Pass():
                pass
            case _ if cells := patterns.exchange(node):
                self._on_cells(machine.SWAP, cells)
            case ast.Assign([ast.Name() | ast.Subscript() as target], value):
                self._assign(target, self._compute(value))
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                self._assign_all(targets, [self._snapshot(value) for value in values])
            case ast.Assign(targets, value):
                self._assign_all(targets, [self._snapshot(value)] * len(targets))
            case ast.AugAssign(target, operator, value):
                self._assign(target, self._compute(ast.BinOp(target, operator, value)))
            case ast.Expr(ast.Call(ast.Attribute(sequence, "append"), [value], [])):
                length = self._list(sequence)
                code.emit(machine.INSERT, Term(length), self._term(value), extra=length)
            case ast.Expr(ast.Call(ast.Attribute(sequence, "insert"), [index, value], [])):
                terms = self._term(index), self._term(value)
                code.emit(machine.INSERT, *terms, extra=self._list(sequence))
            case ast.If(test, body, orelse):
                otherwise, done = Label(), Label()
                self._branch(test, otherwise, when=False)
                self.block(body)
                if orelse:
                    code.jump(done)
                code.bind(otherwise)
                self.block(orelse)
                code.bind(done)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Continue() | ast.Break():
                code.jump(self._loops[-1][isinstance(node, ast.Break)])
            case ast.Return(ast.expr() as value) if self._returns_list:
                code.emit(machine.RETURN_LIST, extra=self._list(value))
            case ast.Return(ast.expr() as value):
                code.emit(machine.RETURN, self._term(value))
            case _:
                raise _unsupported(node)

    def _loop(self, node: ast.While | ast.For) -> None:
        code = self.code
        top, test, done = Label(), Label(), Label()

        def body() -> None:
            self._loops.append((test, done))
            self.block(node.body)
            self._loops.pop()
            code.bind(test)

        match node:
            case ast.While(condition):
                code.jump(test)
                code.bind(top)
                body()
                self._branch(condition, top, when=True)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds, [])) if (
                1 <= len(bounds) <= 3
            ):
                start = self._term(bounds[0]) if len(bounds) > 1 else NOTHING
                stop = self._term(bounds[len(bounds) > 1])
                stride = self._snapshot(bounds[2]) if len(bounds) == 3 else self._constant(1)
                counter = code.private(2)
                code.emit(machine.FOR_START, start, stop, target=test, dest=counter, extra=stride)
                code.bind(top)
                variable = self._variable(name, new=True)
                body()
                state = Term(counter), Term(counter.following())
                code.emit(machine.FOR_NEXT, *state, target=top, dest=variable, extra=stride)
            case ast.For(target, iterable):
                sequence, counter = self._list(iterable), code.private()
                code.emit(machine.ADD, Term(self._constant(-1)), dest=counter)
                code.jump(test)
                code.bind(top)
                self._assign(target, _Pending(machine.LOAD, Term(counter), extra=sequence))
                body()
                code.emit(machine.ADD, Term(counter, self._constant(1)), dest=counter)
                code.emit(machine.BRANCH, Term(counter), Term(sequence), when=LESS, target=top)
        self.block(node.orelse)
        code.bind(done)

    def _assign(self, target: ast.expr, value: _Pending) -> None:
        match target:
            case ast.Name(name):
                self._store(value, self._variable(name, new=True))
            case ast.Subscript(sequence, index):
                term = Term(self._store(value))
                self.code.emit(machine.STORE, self._term(index), term, extra=self._list(sequence))
            case _:
                raise _unsupported(target)

    def _assign_all(self, targets: list[ast.expr], values: list[Word]) -> None:
        for target, value in zip(targets, values, strict=True):
            self._assign(target, _Pending(machine.ADD, Term(value)))

    # Conditions

    def _branch(self, test: ast.expr, target: Label, *, when: bool) -> None:
        """Go to `target` if the truth of the test equals `when`, and otherwise fall through."""
        code, skip = self.code, Label()
        match test:
            case _ if guarded := patterns.guarded_comparison(test):
                cells, operator, bound = guarded
                outcomes = self._outcomes(operator, test, when)
                self._on_cells(
                    machine.BRANCH_INSIDE, cells, outcomes, target, self._register(bound)
                )
            case ast.UnaryOp(ast.Not(), operand):
                self._branch(operand, target, when=not when)
            case ast.BoolOp(joiner, [*earlier, last]):
                decisive = isinstance(joiner, ast.Or)
                for operand in earlier:
                    self._branch(operand, target if decisive == when else skip, when=decisive)
                self._branch(last, target, when=when)
            case ast.Compare(left, [operator], [right]) if pair := patterns.two_cells(left, right):
                self._on_cells(
                    machine.BRANCH_CELLS, pair, self._outcomes(operator, test, when), target
                )
            case ast.Compare(left, operators, comparators):
                x = self._term(left)
                for link, (operator, right) in enumerate(
                    zip(operators, comparators, strict=True), 1
                ):
                    y, final = self._term(right), link == len(operators)
                    code.emit(
                        machine.BRANCH,
                        x,
                        y,
                        when=self._outcomes(operator, test, when and final),
                        target=skip if when and not final else target,
                        extra=Word(patterns.compares_cells(left, right)),
                    )
                    left, x = right, y
            case _:
                is_list = isinstance(test, ast.Name) and test.id in self._registers.lists
                x = Term(self._list(test)) if is_list else self._term(test)
                code.emit(machine.BRANCH, x, when=LESS | GREATER if when else EQUAL, target=target)
        code.bind(skip)

    def _outcomes(self, operator: ast.cmpop, test: ast.expr, when: bool) -> int:
        if type(operator) not in _OUTCOMES:
            raise _unsupported(test)
        return _OUTCOMES[type(operator)] ^ (0 if when else ALWAYS)

    def _on_cells(
        self,
        op: int,
        cells: patterns.Cells,
        when: int = 0,
        target: Label | Word = ZERO,
        dest: Word = ZERO,
    ) -> None:
        x, y = self._term(cells.first), self._term(cells.second)
        self.code.emit(
            op, x, y, when=when, target=target, dest=dest, extra=self._list(cells.sequence)
        )

    # Expressions

    def _compute(self, node: ast.expr) -> _Pending:
        if (number := syntax.integer(node)) is not None:
            return _Pending(machine.ADD, Term(self._constant(number)))
        match node:
            case ast.Name(name):
                return _Pending(machine.ADD, Term(self._variable(name)))
            case ast.Subscript(sequence, index) if not isinstance(index, ast.Slice):
                return _Pending(machine.LOAD, self._term(index), extra=self._list(sequence))
            case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
                sign = 1 if isinstance(operator, ast.Add) else -1
                x, y = self._term(left), self._register(right)
                if x.other == ZERO:
                    return _Pending(machine.ADD, Term(x.base, y, sign))
                return _Pending(machine.ADD, x, Term(ZERO, y, sign))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _Pending(_OPERATORS[type(operator)], self._term(left), self._term(right))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._compute(operand)
            case ast.UnaryOp(ast.USub() | ast.Invert() as operator, operand):
                base = self._constant(-1) if isinstance(operator, ast.Invert) else ZERO
                return _Pending(machine.ADD, Term(base, self._register(operand), -1))
            case ast.Call(ast.Name("len"), [sequence], []):
                return _Pending(machine.ADD, Term(self._list(sequence)))
            case ast.Call(ast.Name("abs"), [operand], []):
                register = self._register(operand)
                return _Pending(machine.MAX, Term(register), Term(ZERO, register, -1))
            case ast.Call(ast.Name("min" | "max" as name) as function, [first, *rest], []) if rest:
                second = rest[0] if len(rest) == 1 else ast.Call(function, rest, [])
                op = machine.MIN if name == "min" else machine.MAX
                return _Pending(op, self._term(first), self._term(second))
            case ast.Call(ast.Name("int"), [operand], []):
                return self._compute(operand)
            case ast.Call(ast.Name("bool"), [operand], []):
                return self._choose(operand, ast.Constant(1), ast.Constant(0))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return self._choose(node, ast.Constant(1), ast.Constant(0))
            case ast.IfExp(test, body, orelse):
                return self._choose(test, body, orelse)
            case ast.BoolOp(joiner, operands):
                result, done = self.code.private(), Label()
                decided = LESS | GREATER if isinstance(joiner, ast.Or) else EQUAL
                for operand in operands:
                    self._store(self._compute(operand), result)
                    self.code.emit(machine.BRANCH, Term(result), when=decided, target=done)
                self.code.bind(done)
                return _Pending(machine.ADD, Term(result))
        raise _unsupported(node)

    def _choose(self, test: ast.expr, if_true: ast.expr, if_false: ast.expr) -> _Pending:
        result, otherwise, done = self.code.private(), Label(), Label()
        self._branch(test, otherwise, when=False)
        self._store(self._compute(if_true), result)
        self.code.jump(done)
        self.code.bind(otherwise)
        self._store(self._compute(if_false), result)
        self.code.bind(done)
        return _Pending(machine.ADD, Term(result))

    def _term(self, node: ast.expr) -> Term:
        value = self._compute(node)
        return (
            value.x if value.op == machine.ADD and value.y == NOTHING else Term(self._store(value))
        )

    def _register(self, node: ast.expr) -> Word:
        term = self._term(node)
        return term.base if term.other == ZERO else self._store(_Pending(machine.ADD, term))

    def _snapshot(self, node: ast.expr) -> Word:
        """A register that keeps the value, whatever is assigned afterwards."""
        number = syntax.integer(node)
        return self._store(self._compute(node)) if number is None else self._constant(number)

    def _store(self, value: _Pending, dest: Word | None = None) -> Word:
        dest = dest or self.code.private()
        self.code.emit(value.op, value.x, value.y, dest=dest, extra=value.extra)
        return dest

    def _constant(self, number: int) -> Word:
        return Word(self._registers.constant(number))

    def _variable(self, name: str, *, new: bool = False) -> Word:
        if name not in self._variables:
            if not new or name in self._registers.lists:
                raise Unsupported(f"`{name}` as a value" if not new else f"assigning to `{name}`")
            self._variables[name] = self.code.private()
        return self._variables[name]

    def _list(self, node: ast.expr) -> Word:
        if not isinstance(node, ast.Name) or node.id not in self._registers.lists:
            raise _unsupported(node)
        return Word(self._registers.lists[node.id])
