"""Where a value is kept while code is lowered: in a register, in a term, or not yet anywhere."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from synth.evaluator.lowering.assembly import (
    NOTHING,
    ZERO,
    Assembly,
    Label,
    Registers,
    Term,
    Unsupported,
    Word,
)
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import ERROR, NONE, TOO_BIG, UNSET
from synth.evaluator.machine.ops import ALWAYS, EQUAL
from synth.grammar.inference import first_line, type_of
from synth.grammar.types import Type, Types, without_empty
from synth.source import syntax

WHOLE = "int", "bool"


class Pending(NamedTuple):
    """The last instruction of an expression, before it is known where its value goes."""

    op: int
    x: Term = NOTHING
    y: Term = NOTHING
    extra: Word = ZERO
    target: Label | Word = ZERO
    when: int = 0


class Value(NamedTuple):
    register: Word
    type: Type


def pending(op: int, *operands: Word, when: int = 0) -> Pending:
    x, y, extra, target = [*operands, ZERO, ZERO, ZERO, ZERO][:4]
    return Pending(op, Term(x), Term(y), extra, target, when)


def call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(syntax.name(function), list(arguments), [])


def unsupported(node: ast.AST, how: str = "") -> Unsupported:
    code = re.sub(r"<(\w+)>", r"\1", first_line(node))  # Our own names are such as `<item>`.
    return Unsupported(f"`{code}`{how}")


class Values(ABC):
    def __init__(
        self, code: Assembly, registers: Registers, variables: Mapping[str, Word], types: Types
    ) -> None:
        self.code, self.registers = code, registers
        self.variables, self.types = dict(variables), types
        self.counts_comparisons = True
        self.unset: set[Word] = set()
        self.optional: set[Word] = set()
        """The variables that may have no value yet, and those that may hold None."""

    @abstractmethod
    def _operand(self, node: ast.expr, wanted: Type, own: Type) -> Pending:
        """An expression of the type `own`, in the place of one that is `wanted`."""

    def type_of(self, node: ast.expr) -> Type:
        if (own := type_of(node, self.types)) is None:
            untyped = [
                name for name in sorted(syntax.names([node])) if self.types.get(name, "") is None
            ]
            why = f", as `{untyped[0]}` has no one type that it knows" if untyped else ""
            raise unsupported(node, why)
        return own

    def value(self, node: ast.expr) -> Value:
        own = without_empty(self.type_of(node))
        return Value(self.register(node, own), own)

    def register(self, node: ast.expr, wanted: Type = "int") -> Word:
        """For an operand, of which only the value matters: True is as good as 1."""
        term = self.term(node, wanted)
        return term.base if term.other == ZERO else self.store(Pending(ops.ADD, term))

    def term(self, node: ast.expr, wanted: Type = "int") -> Term:
        value = self._operand(node, wanted, self.type_of(node))
        is_term = value.op == ops.MOVE or (value.op == ops.ADD and value.y == NOTHING)
        return value.x if is_term else Term(self.store(value))

    def kept(self, node: ast.expr, wanted: Type) -> Pending:
        """For a value that stays what it is: in a variable, in a cell, or as a result."""
        own = self.type_of(node)
        self.code.keeps_booleans |= own == "bool" != wanted
        return self._operand(node, wanted, own)

    def store(self, value: Pending, dest: Word | None = None) -> Word:
        dest = dest or self.code.private()
        op, x, y, extra, target, when = value
        self.code.emit(op, x, y, when=when, target=target, dest=dest, extra=extra)
        return dest

    def settled(self, value: Pending) -> Word:
        """A register that holds it, which may be a variable's."""
        return value.x.base if value.op == ops.MOVE else self.store(value)

    def read(self, name: ast.Name, *, may_be_none: bool = False) -> Word:
        if (register := self.variables.get(name.id)) is None:
            raise unsupported(name, " as a value")
        if register in self.unset:
            self.stop_if(register, UNSET, ERROR)
        if register in self.optional and not may_be_none:
            self.stop_if(register, NONE, TOO_BIG)
        return register

    def stop_if(self, register: Word, word: int, status: int, outcomes: int = EQUAL) -> None:
        fine, other = Label(), Term(self.registers.word(word))
        self.code.emit(ops.BRANCH, Term(register), other, when=ALWAYS ^ outcomes, target=fine)
        self.code.emit(ops.STOP, when=status)
        self.code.bind(fine)

    def apply(self, op: int, *operands: Word, when: int = 0) -> Word:
        return self.store(pending(op, *operands, when=when))

    def constant(self, value: float | str | None) -> Word:
        return Word(self.registers.constant(value))

    def convert(self, value: Value, wanted: Type) -> Pending:
        with self.bound(VALUE=value):
            return self.kept(syntax.name("VALUE"), wanted)

    @contextmanager
    def bound(self, /, **values: Value | None) -> Iterator[None]:
        """With names for some registers. One that is None cannot be read."""
        outer = self.variables, self.types
        self.types = self.types | {name: one and one.type for name, one in values.items()}
        self.variables = self.variables | {name: one[0] for name, one in values.items() if one}
        yield
        self.variables, self.types = outer
