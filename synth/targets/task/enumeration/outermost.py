"""Trying an operation as the outermost one, where nothing can be worked out backwards.

This runs in the sandbox. One telling row rules out nearly every filling, which is many times
quicker than building it, so these reach further than the bank does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import compress, product, repeat, starmap
from math import prod
from operator import eq, itemgetter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import VARIABLE_COST, Bank, shares
    from synth.targets.task.enumeration.goals import (
        CONSTANT_LEVEL,
        Goal,
        Solver,
        discount,
    )
    from synth.targets.task.enumeration.loops import MAPS, bodies
    from synth.targets.task.enumeration.terms import SPLITS, Operator, Term, applied, carried

LAST_STEP = 4
"""How far past its reach a term may be, if only its outermost operation is new."""
LEAST_LOOP_REACH = 7
START_LEVEL = 3
AMPLE_ROWS = 6
"""Fewer rows seldom show a loop that carries a number."""

_VALUES = itemgetter(0)
"""Of a term."""

Wrapper = tuple[Callable[[Any], Any], Callable[["Term"], "Term"]]
"""What is done to a loop's list: to its value, and to its term."""


def _telling(goal: Goal) -> int:
    return max(range(len(goal.values)), key=lambda at: len(repr(goal.values[at])))


def completing(solver: Solver, goal: Goal) -> Iterator[Term]:
    """An operation without a loop. One row tells too little about a Boolean."""
    view, bank, place = goal.view, goal.view.bank, _telling(goal)
    cell, wanted = itemgetter(view.rows[place]), repeat(goal.values[place])
    same = solver.same if "float" in goal.kind else eq
    for operator in solver.giving(goal.kind) if goal.kind != "bool" else ():
        if operator.loop or operator.form in SPLITS or not operator.holes:
            continue
        function = operator.function
        last = min(goal.reach + LAST_STEP - operator.cost, goal.reach + len(operator.holes) - 1)
        for total in range(goal.reach + 1 - operator.cost, last + 1):
            for terms in bank.kept_fillings(operator, total):
                bank.meter.spend(1 + prod(map(len, terms)) / (8 if same is eq else 3))
                results = starmap(function, product(*[map(cell, map(_VALUES, t)) for t in terms]))
                for parts in compress(product(*terms), map(same, results, wanted)):
                    bank.meter.spend(1)
                    values = map(function, *[view.pick(part.values) for part in parts])
                    if all(map(same, values, goal.values)):
                        yield applied(operator, *parts)


def wrapping_a_loop(solver: Solver, goal: Goal) -> Iterator[Term]:
    """A loop, perhaps inside one more operation, as in `max(abs(x - k) for x in a)`."""
    bank = goal.view.bank
    if goal.reach < LEAST_LOOP_REACH + goal.depth or len(goal.values) < 2:
        return
    for operator in solver.operators:
        loop = operator.loop
        if not loop or loop.carries or operator.depth != bank.depth:
            continue
        if not (wrappers := _wrappers(solver, goal, operator)):
            continue
        keeps_length = operator.form in MAPS and goal.kind.startswith("list")

        def suits(turns: list[list[Any]], keeps_length: bool = keeps_length) -> bool:
            return not keeps_length or list(map(len, turns)) == list(map(len, goal.values))

        least = 1 + solver.by_loop[loop.code] // 2
        for sources, body, less in bodies(goal, operator, suits, least):
            most = goal.reach - less + 3 * (operator.inside - 1)
            for total in range(VARIABLE_COST, most + 1):
                for levels in shares(total, operator.inside):
                    if all(inside := body.own(operator.holes[len(sources) :], levels)):
                        yield from _wrapped(solver, goal, operator, sources, body, inside, wrappers)


def _wrappers(solver: Solver, goal: Goal, inner: Operator) -> list[Wrapper]:
    wrappers: list[Wrapper] = []
    if inner.result == goal.kind and not solver.has_rule(inner):
        wrappers.append((lambda value: value, lambda term: term))
    for each in solver.giving(goal.kind) if inner.result.startswith("list") else ():
        if each.holes == (inner.result,):
            # Such as sorting: then what is wanted must be sorted.
            if each.result != inner.result or tuple(map(each.function, goal.values)) == goal.values:
                wrappers.append(_around(each))
        elif each.form == "A.join(B)" and inner.result == "list[str]":
            texts = goal.view.bank.up_to("str", CONSTANT_LEVEL)
            wrappers += [_around(each, t) for t in texts if t.is_constant and not t.values[0]]
    return wrappers


def _around(operator: Operator, *constants: Term) -> Wrapper:
    function, values = operator.function, [each.values[0] for each in constants]
    return (
        (lambda value: function(*values, value)) if values else function,
        lambda term: applied(operator, *constants, term),
    )


def _wrapped(
    solver: Solver,
    goal: Goal,
    operator: Operator,
    sources: tuple[Term, ...],
    body: Bank,
    inside: list[list[Term]],
    wrappers: list[Wrapper],
) -> Iterator[Term]:
    view, place = goal.view, _telling(goal)
    same = solver.same if "float" in goal.kind else eq

    def result(row: int, parts: tuple[Term, ...]) -> Any:
        turns = [part.values[body.spans[row]] for part in parts]
        return operator.function(*[source.values[row] for source in sources], *turns)

    row = view.rows[place]
    span = body.spans[row]
    effort = (1 + len(wrappers) + (span.stop - span.start) / 3) / (5 if same is eq else 3)
    body.meter.spend(2 + prod(map(len, inside)) * effort)
    columns = [[source.values[row]] for source in sources]
    columns += [[term.values[span] for term in own] for own in inside]
    results = list(starmap(operator.function, product(*columns)))
    for wrap, around in wrappers:
        hits = map(same, map(wrap, results), repeat(goal.values[place]))
        for parts in compress(product(*inside), hits):
            body.meter.spend(2)
            if all(map(same, (wrap(result(each, parts)) for each in view.rows), goal.values)):
                yield around(applied(operator, *sources, *parts))


def folding(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """A loop that carries a value from a start to the result.

    Nothing shows the values between, so bodies are told apart on wanted values in their place.
    """
    bank, loop = goal.view.bank, operator.loop
    if goal.depth or not loop or len(set(goal.values)) < 3:
        return
    starts, rank = bank.up_to(goal.kind, START_LEVEL), 0
    less = 1 if goal.kind != "str" and len(goal.values) >= AMPLE_ROWS else 3
    for level in range(1, goal.reach):
        for source in bank.terms(operator.holes[0], level) if starts else ():
            if source.is_constant or None in source.values:
                continue
            if (reach := goal.reach - less - discount(rank)) < LEAST_LOOP_REACH:
                return
            rank += 1
            rows = [
                [
                    (goal.values[(row + turn) % len(goal.values)], *item)
                    for turn, item in enumerate(loop.items(value, starts[0].values[row]))
                ]
                for row, value in enumerate(source.values)
            ]
            if body := bank.over(loop, rows):
                yield from _folded(solver, goal, operator, source, starts, body, reach)


def _folded(
    solver: Solver,
    goal: Goal,
    operator: Operator,
    source: Term,
    starts: list[Term],
    body: Bank,
    reach: int,
) -> Iterator[Term]:
    assert operator.loop is not None
    name, steps = operator.loop.variables[0][0], {}

    def step(term: Term) -> Callable[[Any, int], Any] | None:
        """From the carried value and a row of the body. None if the term does not use that."""
        if id(term) not in steps:
            steps[id(term)] = _step(term, name, list(map(step, term.parts)))
        return steps[id(term)]

    turns = [range(body.rows)[body.spans[row]] for row in goal.view.rows]
    cases = sorted(zip(turns, goal.view.rows, goal.values, strict=True), key=lambda c: len(c[0]))
    for own, row, wanted in cases:
        starts = [each for each in starts if own or solver.same(each.values[row], wanted)]
    cases = [case for case in cases if case[0]]
    for level in range(1, reach + 1) if starts else ():
        terms = body.level(goal.kind, level).own
        body.meter.spend(len(terms) * (1 + len(starts) * (1 + len(cases[0][0])) / 2))
        for term in terms:
            if (function := step(term)) is None:
                continue
            for start in starts:
                for own, row, wanted in cases:
                    value = start.values[row]
                    try:
                        for turn in own:
                            value = carried(function(value, turn))
                    except (OverflowError, TypeError):
                        break
                    if not solver.same(value, wanted):
                        break
                    body.meter.spend(len(own))
                else:
                    yield applied(operator, source, start, term)


def _step(
    term: Term, name: str, parts: list[Callable[[Any, int], Any] | None]
) -> Callable[[Any, int], Any] | None:
    if term.head == name:
        return lambda value, _: value
    if not any(parts) or not isinstance(term.head, Operator):
        return None
    if any(parts[hole] for hole in term.head.counts):
        return lambda value, turn: None  # It could grow beyond all bounds.
    function = term.head.function
    first, *rest = [own or _given(part) for own, part in zip(parts, term.parts, strict=True)]
    if len(rest) == 1:
        second = rest[0]
        return lambda value, turn: function(first(value, turn), second(value, turn))
    return lambda value, turn: function(first(value, turn), *[each(value, turn) for each in rest])


def _given(term: Term) -> Callable[[Any, int], Any]:
    values = term.values
    return lambda _, turn: values[turn]
