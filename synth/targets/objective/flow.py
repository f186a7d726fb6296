"""Where the values in a sketch's function come from: what is added up, and what is passed on."""

import ast
from collections.abc import Callable, Iterable, Iterator

from synth.grammar import Frame
from synth.grammar.inference import known_type
from synth.grammar.sketch.model import Function, arguments_from
from synth.grammar.sketch.variables import returned_values
from synth.grammar.types import SCALARS, is_list
from synth.source import syntax
from synth.source.script import changed

LOOPS = ast.For | ast.While
_GATHERING = "sum", "fsum", "mean", "fmean", "max", "min", "len", "sqrt", "round", "int", "float"
_POSITIONS = "range"
"""Stands among the names of lists, for the positions in any of them."""


def parts_of_result(function: Function) -> set[str]:
    """The variables and functions whose values are added up into what it returns."""
    return _traced(_returned(function), function, _terms)


def totals(function: Function) -> set[str]:
    """The parts of its result that a loop adds to."""
    found: set[str] = set()
    for loop in (node for node in syntax.walk(function.body) if isinstance(node, LOOPS)):
        stores = [(target, _terms(value)) for target, value in _stores(loop.body)]
        afresh = {one.id for one, terms in stores if type(one) is ast.Name and one.id not in terms}
        found |= set().union(*(_terms(target) & terms for target, terms in stores)) - afresh
    return found & parts_of_result(function)


def passes_items_on(function: Function, frame: Frame) -> bool:
    """Whether it returns a list of items from elsewhere or, having no result, is to change one.

    It is, if its written part does so, or if it is given no other list to change.
    """
    if function.results:
        return Items(function, frame).are_in(_returned(function))
    given = given_items(function, frame)
    others = (kind for name, kind in function.parameters.items() if name not in given)
    changes_them = any(given.intersection(changed(statement)) for statement in function.body)
    return bool(given) and (changes_them or not any(map(is_list, others)))


def given_items(function: Function, frame: Frame) -> set[str]:
    """The parameters in which some call gives it a list of items from elsewhere."""
    return {
        parameter
        for caller in frame.functions.values()
        for name, parameter, value in arguments_from(caller, frame.functions)
        if name == function.name and Items(caller, frame).are_in([value])
    }


class Items:
    """Which of a function's lists hold the items of another list unchanged, or its positions."""

    def __init__(self, function: Function, frame: Frame) -> None:
        self._function, self._types = function, {**frame.globals, **function.types}
        lists = {name for name, kind in self._types.items() if is_list(kind)}
        self.holders = {_POSITIONS} | {
            name
            for name in lists
            if name in function.parameters
            or name not in function.types
            or self._sources([syntax.name(name)]) & {*lists, _POSITIONS} != {name}
        }

    def are_in(self, values: Iterable[ast.expr]) -> bool:
        return not self.holders.isdisjoint(self._sources(filter(self._may_be_list, values)))

    def _sources(self, values: Iterable[ast.expr]) -> set[str]:
        return _traced(values, self._function, self._held)

    def _may_be_list(self, node: ast.expr) -> bool:
        return known_type(node, self._types) not in SCALARS

    def _held(self, node: ast.expr) -> set[str]:
        """The names whose values, or whose items, it may hold unchanged."""
        match node:
            case ast.Name(name) | ast.Call(ast.Name("range" as name)):
                return {name}
            case ast.Subscript(inner) | ast.Starred(inner):
                return self._held(inner)
            case ast.Call(ast.Attribute(inner)) if is_list(known_type(inner, self._types)):
                return self._held(inner)
            case ast.Call(ast.Name("min" | "max"), parts) | ast.Tuple(parts) | ast.List(parts):
                return set().union(*map(self._held, parts))
            case ast.Call(_, parts) if self._may_be_list(node):
                return set().union(*map(self._held, parts))
            case ast.IfExp(_, one, other):
                return self._held(one) | self._held(other)
            case ast.BinOp(one, ast.Add(), other) if self._may_be_list(node):
                return self._held(one) | self._held(other)
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                names = self._held(element)
                for loop in reversed(loops):
                    if own := names & syntax.names([loop.target]):
                        names = names - own | self._held(loop.iter)
                return names
        return set()


def _returned(function: Function) -> list[ast.expr]:
    return [value for values in returned_values(function.body) for value in values]


def _traced(
    values: Iterable[ast.expr], function: Function, parts: Callable[[ast.expr], set[str]]
) -> set[str]:
    """The `parts` of the values, then those of whatever is stored in them, and so on."""
    found: set[str] = set().union(*map(parts, values))
    stores = [(_terms(target), parts(value)) for target, value in _stores(function.body)]
    while more := set().union(*(own for names, own in stores if names & found)) - found:
        found |= more
    return found


def _stores(statements: list[ast.stmt]) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its new value. That of `x += y` and of `x.append(y)` has `x` in it."""
    for node in syntax.walk(statements):
        match node:
            case ast.Assign(targets, value):
                yield from ((target, value) for target in targets)
            case ast.For(target, value):
                yield target, value
            case ast.AugAssign(target, _, value):
                yield target, ast.BinOp(target, ast.Add(), value)
            case ast.Call(ast.Attribute(target, "append" | "insert" | "extend"), [*_, value]):
                yield target, ast.Tuple([target, value])


def _terms(node: ast.expr) -> set[str]:
    """The names that move its value without limit. `abs(x)` and `x * y` have none."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.Call(_, parts) if syntax.called(node) in _GATHERING:
            return set().union(*map(_terms, parts))
        case ast.Call(ast.Name(name)):
            return {name}
        case ast.Tuple(parts) | ast.List(parts):
            return set().union(*map(_terms, parts))
        case ast.BinOp(one, ast.Add() | ast.Sub(), other) | ast.IfExp(_, one, other):
            return _terms(one) | _terms(other)
        case (
            ast.BinOp(inner, ast.Div() | ast.FloorDiv())
            | ast.BinOp(inner, ast.Mult(), ast.Constant())
            | ast.BinOp(ast.Constant(), ast.Mult(), inner)
            | ast.UnaryOp(_, inner)
            | ast.Subscript(inner)
            | ast.GeneratorExp(inner)
            | ast.ListComp(inner)
        ):
            return _terms(inner)
    return set()
