"""Working backwards from a wanted list, to what the body of a loop has to give in each turn.

This runs in the sandbox.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import sub
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import VARIABLE_COST, Operator, Term, applied
    from synth.targets.task.enumeration.goals import (
        LEAST_REACH,
        Goal,
        Rule,
        Solver,
        discount,
        undoing,
    )


def looping(label: Callable[[list[Any], list[Any]], list[Any] | None]) -> Rule:
    """`label` gives what the body has to be in each turn, from the turns and the wanted list."""

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        view, bank, loop = goal.view, goal.view.bank, operator.loop
        if bank.outer or loop is None or not any(goal.values):
            return
        seen: set[str] = set()
        for level in range(1, goal.reach + 1):
            for sources in bank.sources(operator, level):
                less = operator.cost - 1 + discount(len(seen))
                if goal.reach - less < LEAST_REACH:
                    return
                labels, turns = [], []
                for row, wanted in zip(view.rows, goal.values, strict=True):
                    items = loop.items(*[source.values[row] for source in sources])
                    if items is None or (own := label(items, wanted)) is None:
                        break
                    labels += own
                    turns += items
                else:
                    if repr(turns) in seen or not (body := bank.body(operator, sources)):
                        continue
                    seen.add(repr(turns))
                    rows = [at for row in view.rows for at in range(body.rows)[body.spans[row]]]
                    inside = solver.view(body, rows)
                    subgoal = goal.then(operator.holes[-1], tuple(labels), less=less, view=inside)
                    for part in solver.ways(subgoal) if not goal.depth else [solver.best(subgoal)]:
                        if part:
                            yield applied(operator, *sources, part)
                bank.meter.spend(1)

    return rule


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
        if source := solver.best(goal.then("list[int]", numbers, less=1)):
            [(variable, _)] = operator.loop.variables
            yield applied(operator, source, applied(to_text, Term((), VARIABLE_COST, variable)))


def _differences(totals: list[Any]) -> list[Any]:
    return list(map(sub, totals, [0, *totals]))


def loop_rules() -> list[tuple[str, Rule]]:
    return [
        ("[B for x in A]", looping(_elements)),
        ("[B for x in A]", printing),
        ("[B for x, y in enumerate(A)]", looping(_elements)),
        ("[C for x, y in zip(A, B)]", looping(_elements)),
        ("[B for x, y in zip(A, A[1:])]", looping(_elements)),
        ("[x for x in A if B]", looping(_keeping(0))),
        ("[y for x, y in enumerate(A) if B]", looping(_keeping(1))),
        ("[x for x, y in enumerate(A) if B]", looping(_keeping(0))),
        ("[x for x, y in zip(A, B) if C]", looping(_keeping(0))),
        ("[sum(A[:x + 1]) for x in range(len(A))]", undoing(_differences)),
    ]
