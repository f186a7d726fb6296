"""What a gap may change, so that a search betters the heuristic and not the way it is measured."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from synth.grammar import Frame
from synth.grammar.sketch.model import Function, Gap
from synth.grammar.types import element_of, is_list
from synth.source import syntax
from synth.source.script import changed
from synth.support.errors import InputError
from synth.targets.objective import flow

_BLOCKS = "body", "orelse", "finalbody"


def confined(frame: Frame) -> Frame:
    """A function measures if its result is added up into the output, or if it hands on the items
    that are measured. The others are heuristics."""
    measuring = [frame.name]
    for name in measuring:
        parts = flow.parts_of_result(frame.functions[name])
        measuring += parts & frame.functions.keys() - {*measuring}
    measuring += [name for name, own in frame.functions.items() if flow.passes_items_on(own, frame)]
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


def _in_measure(gap: Gap, frame: Frame) -> Gap:
    """It may not return, and has only its own value or what is set just above it."""
    function = frame.functions[gap.function]
    own = set(gap.value.split(", ") if gap.value else _set_above(gap, function))
    own -= set() if gap.value else flow.totals(function)
    if own.isdisjoint(gap.assignable):
        raise InputError(
            f"{frame.origin}: line {gap.line}: which variable may this gap change? If it were "
            "free, it would tamper with the score. Put it just below a line that sets the "
            "variable, such as `force = 0.0`, or write `force = ...`"
        )
    if copied := sorted(own & flow.Items(function, frame).holders & set(gap.assignable)):
        raise InputError(
            f"{frame.origin}: line {gap.line}: is this gap to reorder `{copied[0]}`? It could "
            "also change or drop its items, and so tamper with the score. To search for an order, "
            "call `sorted` with a key that has a gap. For new items, call a function with a gap "
            "for each one"
        )
    free = own | function.variables.keys()
    assignable = tuple(name for name in gap.assignable if name in free)
    return replace(gap, assignable=assignable, read_only=_tables(gap), may_return=False)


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
        if not isinstance(statement, flow.LOOPS):
            names = syntax.names_bound([statement])
            yield from (name for name in names if not is_constant or stores.count(name) == 1)
        below = statement


def _in_helper(gap: Gap, frame: Frame) -> Gap:
    """It only reads its caller's lists, unless it has no result and they hold no items."""
    function, free = frame.functions[gap.function], set[str]()
    if not function.results:
        if not (given := flow.given_items(function, frame)):
            return gap
        free = function.parameters.keys() - given
    shared = {name for name in gap.assignable if is_list(gap.types[name])} - _own_lists(function)
    assignable = tuple(name for name in gap.assignable if name in free or name not in shared)
    own = function.types.keys() - flow.Items(function, frame).holders  # A copy shares its rows.
    return replace(gap, assignable=assignable, read_only=_tables(gap) - own - free)


def _tables(gap: Gap) -> frozenset[str]:
    return frozenset(name for name, kind in gap.types.items() if is_list(element_of(kind)))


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
