"""Working backwards from a wanted list, to what the body of a loop has to give in each turn.

This runs in the sandbox.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from operator import sub
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import VARIABLE_COST, Bank
    from synth.targets.task.enumeration.goals import (
        LEAST_REACH,
        Goal,
        Rule,
        Solver,
        discount,
        undoing,
    )
    from synth.targets.task.enumeration.terms import Operator, Term, applied

LEAST_TURNS, COUNTED_TURNS = 4, 10
MOST_LESS = 3
"""A loop with the right number of turns is worth a look, whatever it costs."""

Turns = list[list[Any]]
"""[row, turn]: the loop's variables."""

MAPS = (
    "[B for x in A]",
    "[B for x, y in enumerate(A)]",
    "[C for x, y in zip(A, B)]",
    "[D for x, y, z in zip(A, B, C)]",
    "[B for x, y in zip(A, A[1:])]",
    "[B for x, y in itertools.combinations(A, 2)]",
    "[B for x in [A[:y + 1] for y in range(len(A))]]",
    "[B for x in [A[y:] for y in range(len(A))]]",
    "[C for x in [A[y:y + B] for y in range(len(A) - B + 1)]]",
    "[C for x in [A[y:y + B] for y in range(0, len(A), B)]]",
    "[B for x in [list(y) for z, y in itertools.groupby(A)]]",
)
"""The loops that give one element for each turn."""


def bodies(
    goal: Goal, operator: Operator, suits: Callable[[Turns], Any], least: int
) -> Iterator[tuple[tuple[Term, ...], Bank, int]]:
    """What the loop may go through, its bank, and how much less reach is left for the body."""
    view, bank, loop = goal.view, goal.view.bank, operator.loop
    assert loop is not None
    seen: set[str] = set()
    reach = goal.leaves(less := least)
    for level in range(1, goal.reach + 1):
        for sources in bank.sources(operator, level):
            if reach < LEAST_REACH:
                return
            turns = list(map(loop.items, *[view.pick(source.values) for source in sources]))
            bank.meter.spend(2 * bank.weight + sum(map(len, filter(None, turns))) / 10)
            if None in turns or not suits(turns) or (text := repr(turns)) in seen:
                continue
            if body := bank.body(operator, sources):
                seen.add(text)
                yield sources, body, less
                reach = goal.leaves(less := least + discount(len(seen)))


def _in_body(
    solver: Solver, goal: Goal, body: Bank, kind: str, labels: Turns, less: int
) -> list[Term]:
    """The bodies that give these labels, which may stop before a row's last turn."""
    rows = [
        body.spans[row].start + turn
        for row, own in zip(goal.view.rows, labels, strict=True)
        for turn in range(len(own))
    ]
    values = tuple(chain.from_iterable(labels))
    if not values:
        return []
    subgoal = goal.then(kind, values, less=less, view=solver.view(body, rows))
    return list(filter(None, [solver.best(subgoal)] if goal.depth else solver.ways(subgoal)))


def looping(label: Callable[[list[Any], Any], list[Any] | None]) -> Rule:
    """`label` gives what the body has to be in each turn, from the turns and what is wanted."""

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        labels: list[Any] = []

        def suits(turns: Turns) -> bool:
            labels.clear()
            for own, wanted in zip(turns, goal.values, strict=True):
                if (row := label(own, wanted)) is None:
                    return False
                labels.append(row)
            return True

        if not operator.loop or not any(goal.values):
            return
        least = min(solver.by_loop[operator.loop.code] - 1, MOST_LESS)
        for sources, body, less in bodies(goal, operator, suits, least):
            for part in _in_body(solver, goal, body, operator.holes[-1], labels, less):
                yield applied(operator, *sources, part)

    return rule


def scanning(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """Each wanted element but the first follows from the one before, and one of the source's."""
    view, bank, loop, rank = goal.view, goal.view.bank, operator.loop, 0
    if not loop or sum(len(own[1:]) for own in goal.values) < LEAST_TURNS:
        return
    shapes = [(len(own), own[:1]) for own in goal.values]
    terms = bank.up_to(goal.kind, goal.reach - 1)
    bank.meter.spend(len(terms) / 2)
    for source in terms:
        values = view.pick(source.values)
        if not all(
            own is not None and (len(own), own[:1]) == s
            for own, s in zip(values, shapes, strict=True)
        ):
            continue
        if goal.leaves(less := 1 + discount(rank)) < LEAST_REACH:
            return
        rank += 1
        rows: Turns = [[] for _ in range(bank.rows)]
        for row, own, wanted in zip(view.rows, values, goal.values, strict=True):
            rows[row] = list(zip(wanted, own[1:], strict=False))
        if body := bank.over(loop, rows):
            labels = [own[1:] for own in goal.values]
            for part in _in_body(solver, goal, body, operator.holes[-1], labels, less):
                yield applied(operator, source, part)


def counting(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """How many elements there are, and how each follows from its place, are goals apart."""
    view, bank, loop = goal.view, goal.view.bank, operator.loop
    if not loop or sum(map(len, goal.values)) < LEAST_TURNS:
        return
    rows: Turns = [[] for _ in range(bank.rows)]
    starts = [wanted[:COUNTED_TURNS] for wanted in goal.values]
    for row, start in zip(view.rows, starts, strict=True):
        rows[row] = [(place,) for place in range(len(start))]
    if body := bank.over(loop, rows):
        for part in _in_body(solver, goal, body, operator.holes[-1], starts, 2):
            if count := solver.best(goal.then("int", tuple(map(len, goal.values)), less=0)):
                yield applied(operator, count, part)


def _first(variable: int) -> Callable[[list[Any], Any], list[Any] | None]:
    """False up to the turn that has what is wanted, and throughout if that is -1."""

    def label(items: list[Any], wanted: int) -> list[Any] | None:
        values = [item[variable] for item in items]
        if wanted in values:
            return [False] * values.index(wanted) + [True]
        return [False] * len(items) if wanted == -1 else None

    return label


def _elements(items: list[Any], wanted: list[Any]) -> list[Any] | None:
    return wanted if len(items) == len(wanted) else None


def _keeping(variable: int) -> Callable[[list[Any], list[Any]], list[Any] | None]:
    def label(items: list[Any], wanted: list[Any]) -> list[Any] | None:
        kept, found = [], 0
        for item in items:
            kept.append(found < len(wanted) and item[variable] == wanted[found])
            found += kept[-1]
        return kept if found == len(wanted) else None

    return label


def printing(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """Texts that are all numerals are a list of integers, with each written out."""
    to_text = solver.operator("str(A)", "int")
    if operator.holes == ("list[int]", "str") and to_text and operator.loop:
        try:
            numbers = tuple([list(map(int, texts)) for texts in goal.values])
        except ValueError:
            return
        if source := solver.best(goal.then("list[int]", numbers, less=0)):
            [(variable, _)] = operator.loop.variables
            yield applied(operator, source, applied(to_text, Term((), VARIABLE_COST, variable)))


def _differences(totals: list[Any]) -> list[Any]:
    return list(map(sub, totals, [0, *totals]))


def loop_rules() -> list[tuple[str, Rule]]:
    return [
        *((form, looping(_elements)) for form in MAPS),
        ("[B for x in A]", printing),
        ("[B for x in range(A)]", counting),
        ("next((x for x in A if B), -1)", looping(_first(0))),
        ("next((x for x, y in enumerate(A) if B), -1)", looping(_first(0))),
        ("list(itertools.accumulate(A, lambda x, y: B))", scanning),
        ("[x for x in A if B]", looping(_keeping(0))),
        ("[y for x, y in enumerate(A) if B]", looping(_keeping(1))),
        ("[x for x, y in enumerate(A) if B]", looping(_keeping(0))),
        ("[x for x, y in zip(A, B) if C]", looping(_keeping(0))),
        ("list(itertools.accumulate(A))", undoing(_differences)),
    ]
