"""Working backwards from wanted numbers.

This runs in the sandbox.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import gcd
from operator import add, eq, floordiv, gt, lt, mul, neg, sub, truediv
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import Operator, Term, applied, literal
    from synth.targets.task.enumeration.goals import (
        LEAST_REACH,
        Goal,
        Rule,
        Solver,
        discount,
        literal_cost,
        undoing,
    )
    from synth.targets.task.enumeration.views import mask_of

LEAST_VALUES = 4
"""Two constants are worked out only from so many different values, or they would fit by luck."""


def calculating(undo: Callable[[Any, Any], Any]) -> Rule:
    """For arithmetic, where `undo` gives the left operand from the result and the right one.

    Each term is tried on the right and the left is looked up, which doubles the size in reach.
    """

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        view, kind = goal.view, goal.kind
        if operator.holes != (kind, kind) or kind not in ("int", "float"):
            return
        index, rights = view.by_values(kind, goal.reach), view.bank.up_to(kind, goal.reach)
        view.bank.meter.spend(len(rights) * view.bank.weight * (1 if kind == "float" else 0.5))
        inverse = truediv if (kind, undo) == ("float", floordiv) else undo
        rank = 0
        for right in rights:
            known = view.pick(right.values)
            try:
                values = tuple(map(inverse, goal.values, known))
            except (TypeError, ArithmeticError):
                continue
            lefts = index.get(values if kind == "int" else view.key(kind, values), [])
            for left in lefts:
                if solver.same(
                    tuple(map(operator.function, view.pick(left.values), known)), goal.values
                ):
                    yield applied(operator, left, right)
            less = 4 + discount(rank)
            is_constant = values.count(values[0]) == len(values) > 1
            if (
                lefts
                or values == goal.values
                or (goal.reach - less < LEAST_REACH and not is_constant)
            ):
                continue
            if solver.same(tuple(map(operator.function, values, known)), goal.values):
                rank += 1
                if part := solver.best(goal.then(kind, values, less=less)):
                    yield applied(operator, part, right)

    return rule


def scaling(solver: Solver, goal: Goal, times: Operator) -> Iterator[Term]:
    """A term times a constant, plus a constant: the line through the two extreme rows."""
    wanted, kind = goal.values, goal.kind
    if times.holes != (kind, kind) or len(set(wanted)) < LEAST_VALUES:
        return
    low, high = wanted.index(min(wanted)), wanted.index(max(wanted))
    for term, values in _numbers(goal):
        if (run := values[high] - values[low]) == 0:
            continue
        slope = (floordiv if kind == "int" else truediv)(wanted[high] - wanted[low], run)
        if not all(
            solver.same(wanted[low] + slope * (x - values[low]), y)
            for x, y in zip(values, wanted, strict=True)
        ):
            continue
        for digits in range(8):
            factor = round(slope, digits)
            offset = round(wanted[low] - factor * values[low], digits)
            if solver.same(tuple([factor * value + offset for value in values]), wanted):
                yield from _plus(solver, kind, applied(times, _constant(factor), term), offset)
                break


def wrapping(solver: Solver, goal: Goal, modulo: Operator) -> Iterator[Term]:
    """A term modulo a constant, plus a constant. The modulus divides what the rows differ by."""
    wanted = goal.values
    if goal.kind != "int" or len(set(wanted)) < LEAST_VALUES:
        return
    span = max(wanted) - min(wanted)
    for term, values in _numbers(goal):
        first = values[0] - wanted[0]
        modulus = gcd(*[x - y - first for x, y in zip(values, wanted, strict=True)])
        if modulus > span:
            offsets = {y - x % modulus for x, y in zip(values, wanted, strict=True)}
            if len(offsets) == 1:
                yield from _plus(solver, "int", applied(modulo, term, _constant(modulus)), *offsets)


def bounding(is_beyond: Callable[[Any, Any], bool]) -> Rule:
    """For `min` and `max`: terms that never pass what is wanted, and between them meet it."""

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        bounds: dict[int, Term] = {}
        for term, values in _numbers(goal) if goal.kind in ("int", "float") else ():
            if not any(map(is_beyond, values, goal.values)):
                bounds.setdefault(mask_of(map(eq, values, goal.values)), term)
        whole, unmet = None, goal.view.everything
        while gains := {(rows & unmet).bit_count() / t.cost: rows for rows, t in bounds.items()}:
            if not max(gains):
                return
            rows = gains[max(gains)]
            whole = applied(operator, whole, bounds[rows]) if whole else bounds[rows]
            if not (unmet := unmet & ~rows):
                yield whole
                return

    return rule


def _numbers(goal: Goal) -> list[tuple[Term, tuple[Any, ...]]]:
    """The terms of the goal's type that never fail on its rows, with their values there."""
    view, terms = goal.view, goal.view.bank.up_to(goal.kind, goal.reach)
    view.bank.meter.spend(len(terms) * view.bank.weight)
    return [(term, values) for term in terms if None not in (values := view.pick(term.values))]


def _constant(value: float) -> Term:
    return literal(value, literal_cost(value))


def _plus(solver: Solver, kind: str, term: Term, offset: float) -> Iterator[Term]:
    if not offset:
        yield term
    elif plus := solver.operator("A + B", kind, kind):
        yield applied(plus, term, _constant(offset))


def arithmetic_rules() -> list[tuple[str, Rule]]:
    return [
        ("A + B", calculating(sub)),
        ("A - B", calculating(add)),
        ("A * B", calculating(floordiv)),
        ("A * B", scaling),
        ("A / B", calculating(mul)),
        ("A % B", wrapping),
        ("min(A, B)", bounding(lt)),
        ("max(A, B)", bounding(gt)),
        ("-A", undoing(neg)),
    ]
