"""What a gap may change, so that a search betters the heuristic and not the way it is measured."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from synth.grammar import Frame
from synth.grammar.sketch.model import Function, Gap
from synth.grammar.types import is_list
from synth.source import syntax
from synth.source.script import changed
from synth.support.errors import InputError

_BLOCKS = "body", "orelse", "finalbody"
_LOOPS = ast.For | ast.While
_GATHERING = "sum", "fsum", "mean", "fmean", "max", "min", "len", "sqrt", "round", "int", "float"


def confined(frame: Frame) -> Frame:
    """A function measures if its result is added up into the output. The others are heuristics."""
    measuring = [frame.name]
    for name in measuring:
        measuring += _parts_of_result(frame.functions[name]) & frame.functions.keys() - {*measuring}
    gaps = [
        _in_measure(gap, frame) if gap.function in measuring else _in_helper(gap, frame)
        for gap in frame.gaps
    ]
    barred = _with_effects(frame, gaps)
    for at, gap in enumerate(gaps):
        if gap.function not in barred or gap.function in measuring:
            types = {name: kind for name, kind in gap.types.items() if name not in barred}
            gaps[at] = replace(gap, types=types, reserved=gap.reserved | barred)
    return replace(frame, gaps=tuple(gaps))


def _parts_of_result(function: Function) -> set[str]:
    """The variables and functions whose values are added up into what it returns."""
    nodes = list(syntax.walk(function.body))
    parts = {name for node in nodes if isinstance(node, ast.Return) for name in _terms(node.value)}
    stores = [(_terms(target), _terms(value)) for target, value in _stores(nodes)]
    while more := set().union(*(terms for names, terms in stores if names & parts)) - parts:
        parts |= more
    return parts


def _terms(node: ast.AST | None) -> set[str]:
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


def _stores(nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its new value. That of `x += y` and of `x.append(y)` has `x` in it."""
    for node in nodes:
        match node:
            case ast.Assign(targets, value):
                yield from ((target, value) for target in targets)
            case ast.AugAssign(target, _, value) | ast.Call(
                ast.Attribute(target, "append"), [value]
            ):
                yield target, ast.Tuple([target, value])


def _totals(function: Function) -> set[str]:
    """The parts of its result that a loop adds to."""
    totals: set[str] = set()
    for loop in (node for node in syntax.walk(function.body) if isinstance(node, _LOOPS)):
        stores = [(target, _terms(value)) for target, value in _stores(syntax.walk(loop.body))]
        afresh = {one.id for one, terms in stores if type(one) is ast.Name and one.id not in terms}
        totals |= set().union(*(_terms(target) & terms for target, terms in stores)) - afresh
    return totals & _parts_of_result(function)


def _in_measure(gap: Gap, frame: Frame) -> Gap:
    """It may not return, and has only its own value or what is set just above it."""
    function = frame.functions[gap.function]
    own = set(gap.value.split(", ") if gap.value else _set_above(gap, function))
    own -= set() if gap.value else _totals(function)
    if own.isdisjoint(gap.assignable):
        raise InputError(
            f"{frame.origin}: line {gap.line}: which variable may this gap change? If it were "
            "free, it would tamper with the score. Put it just below a line that sets the "
            "variable, such as `force = 0.0`, or write `force = ...`"
        )
    if copied := sorted(own & _copies(function) & set(gap.assignable)):
        raise InputError(
            f"{frame.origin}: line {gap.line}: is this gap to reorder `{copied[0]}`? It could "
            "also change or drop its items, and so tamper with the score. To search for an order, "
            "call `sorted` with a key that has a gap. For new items, use a function that returns "
            "the list"
        )
    free = own | function.variables.keys()
    return replace(gap, assignable=tuple(n for n in gap.assignable if n in free), may_return=False)


def _copies(function: Function) -> set[str]:
    """The lists that start as the items of another, or as its positions."""
    copies: set[str] = set()
    for target, value in _stores(syntax.walk(function.body)):
        match value:
            case (
                ast.Name()
                | ast.Subscript(_, ast.Slice())
                | ast.Call(ast.Name("list" | "sorted") | ast.Attribute(_, "copy"))
                | ast.ListComp(ast.Name())
            ):
                copies |= syntax.names_bound([target])
    return {name for name in copies if is_list(function.types.get(name) or "")}


def _set_above(gap: Gap, function: Function) -> Iterator[str]:
    """By the statement above, and by any constants' lines just above that. Totals are left out."""
    blocks = (getattr(node, part, []) for node in syntax.walk(function.body) for part in _BLOCKS)
    block = next(own for own in (function.body, *blocks) if type(own) is list and gap.node in own)
    stores = list(map(syntax.bound_by, syntax.walk(function.body)))
    below: ast.stmt = gap.node
    for statement in reversed(block[: block.index(gap.node)]):
        is_constant = isinstance(statement, ast.Assign) and not syntax.names([statement.value])
        if below is not gap.node and not (is_constant and statement.lineno == below.lineno - 1):
            return
        if not isinstance(statement, _LOOPS):
            names = syntax.names_bound([statement])
            yield from (name for name in names if not is_constant or stores.count(name) == 1)
        below = statement


def _in_helper(gap: Gap, frame: Frame) -> Gap:
    """A function that gives an answer only reads its caller's lists, unless it returns one."""
    function = frame.functions[gap.function]
    if not function.results or any(map(is_list, function.results)):
        return gap
    shared = {name for name in gap.assignable if is_list(gap.types[name])} - _own_lists(function)
    return replace(gap, assignable=tuple(name for name in gap.assignable if name not in shared))


def _own_lists(function: Function) -> set[str]:
    """Among its variables, those that are never another name for a list from elsewhere."""
    others = set(function.parameters)
    for node in syntax.walk(function.body):
        match node:
            case ast.Assign(_, ast.Subscript(_, ast.Slice())):
                pass
            case ast.Assign(targets, ast.Name() | ast.Subscript() | ast.IfExp()):
                others |= syntax.names_bound(targets)
            case ast.For(target):
                others |= syntax.names_bound([target])
    return function.types.keys() - others


def _with_effects(frame: Frame, gaps: Sequence[Gap]) -> set[str]:
    """The functions that may change a list which is not their own, or that call such a one."""
    found = set()
    for name, function in frame.functions.items():
        lists = {one for statement in function.body for one in changed(statement)}
        own_gaps = (gap for gap in gaps if gap.function == name)
        lists |= {one for gap in own_gaps for one in gap.assignable if is_list(gap.types[one])}
        if lists - _own_lists(function):
            found.add(name)
    for _ in frame.functions:
        found |= {name for name, one in frame.functions.items() if syntax.names(one.body) & found}
    return found
