"""Lowering operators and literals."""

import ast
import math
from abc import abstractmethod
from functools import reduce

from synth.evaluator.lowering.assembly import ZERO, Label, Term, Unsupported, Word, kind_of
from synth.evaluator.lowering.values import (
    WHOLE,
    Pending,
    Value,
    Values,
    call,
    pending,
    unsupported,
)
from synth.evaluator.machine import ops
from synth.grammar.types import NUMBERS, Type, element_of, is_list, parts_of
from synth.source import syntax

_INTEGER_OPERATORS = {
    ast.Mult: ops.MULTIPLY,
    ast.FloorDiv: ops.DIVIDE,
    ast.Mod: ops.MODULO,
    ast.Pow: ops.POWER,
    ast.BitAnd: ops.AND,
    ast.BitOr: ops.OR,
    ast.BitXor: ops.XOR,
    ast.LShift: ops.LEFT,
    ast.RShift: ops.RIGHT,
}
_FLOAT_OPERATORS = {
    ast.Add: ops.FLOAT_ADD,
    ast.Sub: ops.FLOAT_SUBTRACT,
    ast.Mult: ops.FLOAT_MULTIPLY,
    ast.Div: ops.TRUE_DIVIDE,
    ast.FloorDiv: ops.FLOAT_DIVIDE,
    ast.Mod: ops.FLOAT_MODULO,
    ast.Pow: ops.FLOAT_POWER,
}


class Expressions(Values):
    @abstractmethod
    def _call(self, node: ast.Call) -> Pending: ...

    @abstractmethod
    def _collect(self, node: ast.ListComp, wanted: Type) -> Word: ...

    @abstractmethod
    def branch(self, test: ast.expr, target: Label, *, when: bool) -> None: ...

    @abstractmethod
    def _branch_on(self, value: Value, target: Label, *, when: bool) -> None: ...

    def _operand(self, node: ast.expr, wanted: Type, own: Type) -> Pending:
        if is_list(own) and is_list(wanted) and (made := self._new_list(node, wanted)):
            return made
        if isinstance(node, ast.Tuple) and 0 < len(node.elts) == len(parts_of(wanted)):
            return self._written_out(node.elts, parts_of(wanted))
        if own == wanted or (own, wanted) == ("bool", "int"):
            return self._compute(node, own)
        if own not in WHOLE or wanted != "float":
            raise unsupported(node, f", of type {own}, in the place of {wanted}")
        if (number := _folded(node)) is not None:
            return pending(ops.MOVE, Word(self.registers.held(number)))
        return Pending(ops.HOLD_INTEGER, self.term(node))

    def _compute(self, node: ast.expr, own: Type) -> Pending:
        if (number := _folded(node)) is not None:
            return pending(ops.MOVE, self.constant(number))
        match node:
            case ast.Name():
                return pending(ops.MOVE, self.read(node))
            case ast.UnaryOp(ast.USub(), ast.Constant(float(size))):
                return pending(ops.MOVE, self.constant(-size))
            case ast.Constant(float(literal) | str(literal)):
                return pending(ops.MOVE, self.constant(literal))
            case ast.Attribute(ast.Name("math"), name):
                return pending(ops.MOVE, self.constant(getattr(math, name)))
            case ast.Subscript(sequence, index):
                return self.element(self.value(sequence), index)
            case ast.Call():
                return self._call(node)
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return self.truth(node)
            case ast.IfExp(test, body, orelse):
                return self._choose(test, body, orelse, own)
            case ast.BoolOp(joiner, operands):
                result, done = Value(self.code.private(), own), Label()
                for operand in operands:
                    self.store(self.kept(operand, own), result.register)
                    self._branch_on(result, done, when=isinstance(joiner, ast.Or))
                self.code.bind(done)
                return pending(ops.MOVE, result.register)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._operand(operand, own, self.type_of(operand))
        if own in WHOLE:
            return self._integer(node)
        if own != "float" and element_of(own) is None:
            raise unsupported(node)
        return self._float(node) if own == "float" else self._joined(node, own)

    def _integer(self, node: ast.expr) -> Pending:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
                sign = 1 if isinstance(operator, ast.Add) else -1
                x, y = self.term(left), self.register(right)
                if x.other == ZERO:
                    return Pending(ops.ADD, Term(x.base, y, sign))
                return Pending(ops.ADD, x, Term(ZERO, y, sign))
            case ast.BinOp(left, operator, right) if type(operator) in _INTEGER_OPERATORS:
                return Pending(
                    _INTEGER_OPERATORS[type(operator)], self.term(left), self.term(right)
                )
            case ast.UnaryOp(operator, operand):
                base = self.constant(-1) if isinstance(operator, ast.Invert) else ZERO
                return Pending(ops.ADD, Term(base, self.register(operand), -1))
        raise unsupported(node)

    def _float(self, node: ast.expr) -> Pending:
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in _FLOAT_OPERATORS:
                operands = self.register(left, "float"), self.register(right, "float")
                return pending(_FLOAT_OPERATORS[type(operator)], *operands)
            case ast.UnaryOp(ast.USub(), operand):
                return self._float(ast.BinOp(operand, ast.Mult(), ast.Constant(-1)))
        raise unsupported(node)

    def truth(self, test: ast.expr) -> Pending:
        return self._choose(test, ast.Constant(True), ast.Constant(False), "bool")

    def _choose(self, test: ast.expr, body: ast.expr, orelse: ast.expr, wanted: Type) -> Pending:
        result, otherwise, done = self.code.private(), Label(), Label()
        self.branch(test, otherwise, when=False)
        self.store(self.kept(body, wanted), result)
        self.code.jump(done)
        self.code.bind(otherwise)
        self.store(self.kept(orelse, wanted), result)
        self.code.bind(done)
        return pending(ops.MOVE, result)

    # Texts and lists

    def sequence(self, node: ast.expr) -> Value:
        """A text or a list, which may stand for a tuple whose items have one type."""
        value = self.value(node)
        if len(set(parts := parts_of(value.type))) == 1:
            return Value(value.register, f"list[{parts[0]}]")
        if element_of(value.type) is None:
            raise unsupported(node)
        return value

    def mutable(self, node: ast.expr) -> Value:
        value = self.value(node)
        if not is_list(value.type):
            raise unsupported(node)
        return value

    def element(self, sequence: Value, index: ast.expr) -> Pending:
        if element_of(sequence.type) is None and not parts_of(sequence.type):
            raise unsupported(index, f" as an index of a {sequence.type}")
        if isinstance(index, ast.Slice):
            bounds = self.bounds(index)
            return pending(ops.SLICE, sequence.register, *bounds, when=kind_of(sequence.type))
        if sequence.type == "str":
            return Pending(ops.CHARACTER, Term(sequence.register), self.term(index))
        return Pending(ops.LOAD, self.term(index), extra=sequence.register)

    def bounds(self, index: ast.Slice) -> list[Word]:
        parts = index.lower, index.upper, index.step
        return [self.register(part) if part else self.constant(None) for part in parts]

    def insert(self, into: Value, element: ast.expr, index: ast.expr | None = None) -> None:
        place = self.term(index) if index else None
        self.insert_cell(into, self.cell(element, into), place)

    def cell(self, node: ast.expr, items: Value) -> Word:
        """A register that holds it as that list would."""
        return self.settled(self.kept(node, str(element_of(items.type))))

    def insert_cell(self, into: Value, cell: Word, place: Term | None = None) -> None:
        place = place or Term(self.constant(None))
        self.code.emit(ops.INSERT, place, Term(cell), extra=into.register)
        self.changed(into)

    def changed(self, items: Value) -> None:
        """Its cells may now refer to something that a sketch's loop would give back."""
        if self.registers.frame.source and element_of(items.type) not in NUMBERS:
            self.code.emit(ops.KEEP, Term(items.register))

    def decided(self, index: Term) -> None:
        if self.code.is_written:
            self.code.emit(ops.TRACE, index)

    def pack(self, parts: list[Value]) -> Pending:
        """A new tuple or list."""
        if len(parts) > 4:
            raise Unsupported("a tuple of more than four items that is not written out")
        return pending(ops.NEW_LIST, *(part.register for part in parts), when=len(parts))

    def _written_out(self, elements: list[ast.expr], types: list[Type]) -> Pending:
        pairs = list(zip(elements, types, strict=True))
        made = self.pack([Value(self.settled(self.kept(*pair)), pair[1]) for pair in pairs[:4]])
        for element, own in pairs[4:]:
            made, free = pending(ops.MOVE, self.settled(made)), self.code.next_private
            self.insert(Value(made.x.base, f"list[{own}]"), element)
            self.code.next_private = free
        return made

    def _new_list(self, node: ast.expr, wanted: Type) -> Pending | None:
        """A list that is written out takes the type of its place, as `[]` and `[0] * n` need to."""
        match node:
            case ast.List(elements):
                return self._written_out(elements, [str(element_of(wanted))] * len(elements))
            case ast.ListComp():
                return pending(ops.MOVE, self._collect(node, wanted))
            case ast.IfExp(test, body, orelse):
                return self._choose(test, body, orelse, wanted)
            case ast.BinOp():
                return self._joined(node, wanted)
        return None

    def _joined(self, node: ast.expr, own: Type) -> Pending:
        match node:
            case ast.BinOp(left, ast.Add(), right):
                operands = self.register(left, own), self.register(right, own)
                return pending(ops.CONCATENATE, *operands, when=kind_of(own))
            case ast.BinOp(left, ast.Mult(), right):
                if self.type_of(left) in WHOLE:
                    times, repeated = self.register(left), self.register(right, own)
                else:
                    repeated, times = self.register(left, own), self.register(right)
                return pending(ops.REPEAT, repeated, times, when=kind_of(own))
            case ast.JoinedStr(parts):
                first, *rest = [*map(_as_text, parts)] or [ast.Constant("")]
                whole = reduce(lambda text, part: ast.BinOp(text, ast.Add(), part), rest, first)
                return self.kept(whole, own)
        raise unsupported(node)


def _folded(node: ast.expr) -> int | None:
    """The value of an integer literal, or of one such as `-10**9`."""
    match node:
        case ast.UnaryOp(ast.USub(), ast.BinOp() as power) if size := _folded(power):
            return -size
        case ast.BinOp(ast.Constant(2 | 10 as base), ast.Pow(), ast.Constant(int(exponent))) if (
            type(base) is int and 0 <= exponent < 1000
        ):
            return int(base**exponent)
    return syntax.integer(node)


def _as_text(part: ast.expr) -> ast.expr:
    match part:
        case ast.FormattedValue(value, -1, None):
            return call("str", value)
        case ast.FormattedValue():
            raise unsupported(ast.JoinedStr([part]))
    return part
