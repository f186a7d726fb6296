"""The functions of a sketch, and its gaps."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from synth.grammar.types import Signature, Type, signature_of
from synth.source import syntax
from synth.source.cutting import needed
from synth.support.errors import InputError

Position = tuple[int, int]
"""A line, and a column in bytes."""


class SketchError(InputError):
    """A mistake at one place in a sketch."""

    def __init__(self, node: ast.AST, problem: object) -> None:
        super().__init__(f"line {getattr(node, 'lineno', 1)}: {problem}")


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    """With those of the functions and classes around it, as in `outer.inner`."""
    line: int
    parameters: Mapping[str, Type | None]
    variables: Mapping[str, str]
    """The spare ones, and what each starts as: a literal, or `len(P)` of a parameter P."""
    types: Mapping[str, Type | None]
    """Of its parameters, its spare variables and then its own."""
    results: tuple[Type | None, ...]
    """One for each part of a tuple, and none if it returns nothing."""
    result: str
    """The expression that all of its `return`s share, if they do."""
    body: list[ast.stmt]
    """Without its docstring and annotations, and with every gap as a statement `...`."""
    defaults: Mapping[str, ast.expr] = field(default_factory=dict)
    is_simple: bool = True
    """A plain call runs its body, which assigns only its own variables."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @cached_property
    def calls(self) -> set[str]:
        """The names that its written part calls."""
        return set(filter(None, map(syntax.called, syntax.walk(self.body))))


@dataclass(frozen=True, eq=False)
class Gap:
    """One `...` of a sketch, and what the rows that fill it may use."""

    function: str
    node: ast.Expr
    """The statement that stands for it in its function's body."""
    position: Position
    """Of the `...` in the text."""
    types: Mapping[str, Type]
    """Of the variables that are surely bound here, and of the sketch's constants and functions."""
    scope: Mapping[str, Type]
    """The variables alone."""
    assignable: tuple[str, ...]
    results: tuple[Type | None, ...]
    result: str
    """What a bare `return` gives here."""
    value: str = ""
    """What takes the place of a `...` that stands for a value. The rows go above its line."""
    host: ast.stmt | None = None
    """The statement in which it stands, as that was written. A plain frame has none."""
    starts: Mapping[str, str] = field(default_factory=dict)
    """What the variables of `value` are set to just before the rows."""
    may_return: bool = True
    depth: int = 0
    """How many of its function's compound statements enclose it."""
    in_loop: bool = False
    reserved: frozenset[str] = frozenset()
    """The sketch's other names: those that are not bound here, or that have no known type."""
    read_only: frozenset[str] = frozenset()
    """The lists of lists whose cells it may not change."""

    @property
    def line(self) -> int:
        return self.position[0]

    @property
    def functions(self) -> dict[str, Signature]:
        """The parameters and the results of each that may be called here."""
        return {name: own for name, kind in self.types.items() if (own := signature_of(kind))}


def reached(name: str, functions: Mapping[str, Function]) -> list[str]:
    """The functions that the written part of this one calls, however indirectly. By short name."""
    calls = {one.short_name: one.calls for one in functions.values()}
    return needed(calls.get(name, ()), calls, gives=lambda one: [one], reads=calls.__getitem__)


def arguments_from(
    caller: Function, functions: Mapping[str, Function]
) -> Iterator[tuple[str, str, ast.expr]]:
    """What its written part passes to the functions: to which, as which parameter, and what."""
    for call in (node for node in syntax.walk(caller.body) if isinstance(node, ast.Call)):
        for name, callee in functions.items():
            if callee.short_name == syntax.called(call):
                given = dict(zip(callee.parameters, call.args, strict=False))
                given |= {each.arg: each.value for each in call.keywords if each.arg}
                yield from ((name, *pair) for pair in given.items())


def position_of(node: ast.expr | ast.stmt) -> Position:
    return node.lineno, node.col_offset
