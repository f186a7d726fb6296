"""Lowering assignments to variables, cells and slices, and taking tuples apart for them."""

import ast
from abc import ABC

from synth.evaluator.lowering.assembly import Term, Unsupported, Word
from synth.evaluator.lowering.conditions import Conditions
from synth.evaluator.lowering.values import Pending, Value, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import ERROR
from synth.grammar.types import NUMBERS, element_of, is_list, parts_of, tuple_of
from synth.source import syntax

Item = Value | list["Item"]
"""What is assigned: a value, or the parts of a tuple that has not been made."""


class Assignments(Conditions, ABC):
    def variable(self, target: ast.Name) -> Value:
        if target.id not in self.variables:
            raise unsupported(target, " being given a function")
        return Value(self.variables[target.id], self.type_of(target))

    def assigned(self, target: ast.Name) -> None:
        """The variable may now refer to something that a sketch's loop would give back."""
        register, own = self.variable(target)
        is_lasting = self.registers.frame.source and not self.code.is_private(register)
        if is_lasting and own not in NUMBERS:
            self.code.emit(ops.KEEP)

    def snapshot(self, node: ast.expr) -> Word:
        """A register that keeps an integer, whatever is assigned afterwards."""
        register = self.register(node)
        return register if syntax.integer(node) is not None else self.apply(ops.MOVE, register)

    def unpack(self, target: ast.expr, item: Item) -> None:
        match target, item:
            case ast.Name() as name, Value() as value:
                if (variable := self.variable(name)) != value:
                    self.store(self.convert(value, variable.type), variable.register)
                self.assigned(name)
            case ast.Subscript(sequence, ast.Slice(step=None) as index), Value() as value:
                into, (start, stop, _) = self.mutable(sequence), self.bounds(index)
                self.splice(into, start, stop, self.settled(self.convert(value, into.type)))
            case ast.Subscript(sequence, index), Value() as value:
                into = self.mutable(sequence)
                self.write(into, self.term(index), self.convert(value, str(element_of(into.type))))
            case ast.Name() | ast.Subscript(), list():
                self.unpack(target, self._as_tuple(item))
            case ast.Tuple(targets) | ast.List(targets), Value() as value:
                self.unpack(target, [*self._apart(value, len(targets))])
            case ast.Tuple(targets) | ast.List(targets), list(items) if len(targets) == len(items):
                for each, own in zip(targets, items, strict=True):
                    self.unpack(each, own)
            case _:
                raise unsupported(target)

    def write(self, into: Value, index: Term, cell: Pending) -> None:
        self.code.emit(ops.STORE, index, Term(self.settled(cell)), extra=into.register)
        self.changed(into)
        self.decided(index)

    def splice(self, into: Value, start: Word, stop: Word, cells: Word) -> None:
        self.apply(ops.SPLICE, into.register, start, stop, cells)
        self.changed(into)

    def clear(self, items: Value) -> None:
        self.splice(items, self.constant(None), self.constant(None), self.apply(ops.NEW_LIST))

    # Tuples

    def parts(self, node: ast.expr) -> list[Value]:
        """The items of a tuple, each in a register that keeps it, and if possible without it."""
        match node:
            case ast.Call(ast.Name("divmod"), [left, right], []) if self.type_of(node):
                with self.bound(**{"<a>": self.value(left), "<b>": self.value(right)}):
                    a, b = syntax.name("<a>"), syntax.name("<b>")
                    return [self.value(ast.BinOp(a, how, b)) for how in (ast.FloorDiv(), ast.Mod())]
        value = self.value(node)
        return self._apart(value, len(parts_of(value.type)))

    def _apart(self, value: Value, count: int) -> list[Value]:
        register, own = value
        types = parts_of(own)
        if is_list(own):
            types, length = [str(element_of(own))] * count, self.apply(ops.LENGTH, register)
            self.stop_if(length, count, ERROR, ops.LESS | ops.GREATER)
        loads = [Pending(ops.LOAD, Term(self.constant(at)), extra=register) for at in range(count)]
        if not types or len(types) != count:
            raise Unsupported(f"taking {count} values out of a {own}")
        return list(map(Value, map(self.store, loads), types))

    def _as_tuple(self, item: Item) -> Value:
        if isinstance(item, Value):
            return item
        parts = list(map(self._as_tuple, item))
        return Value(self.store(self.pack(parts)), str(tuple_of(*(part.type for part in parts))))
