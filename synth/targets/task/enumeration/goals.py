"""Working backwards from the values that are wanted, to terms that a bank has.

This runs in the sandbox. A rule applies only if the grammar has an operation of its form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, product, repeat, starmap
from math import isclose, log2, prod
from operator import eq
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import (
        SPLITS,
        Bank,
        Column,
        Operator,
        Term,
        applied,
        is_sequence,
        literal,
        picker,
    )
    from synth.targets.task.enumeration.views import View

LEAST_REACH = 4
"""With less, a goal is only looked up, or pieced together."""
MOST_DEPTH = 10
LAST_STEP = 4
"""How far past its reach a term may be, if only its outermost operation is new."""


class Goal(NamedTuple):
    view: View
    kind: str
    values: Column
    """What is wanted in each of the view's rows."""
    reach: int
    """The level up to which terms are built for it."""
    depth: int = 0

    def then(self, kind: str, values: Column, *, less: int, view: View | None = None) -> Goal:
        return Goal(view or self.view, kind, values, max(0, self.reach - less), self.depth + 1)


Rule = Callable[["Solver", Goal, "Operator"], Iterator["Term"]]


def discount(rank: int) -> int:
    """How much less reach the alternative of this rank gets, so that all together take little."""
    return round(1.7 * log2(1 + rank))


def literal_cost(value: Any) -> int:
    if isinstance(value, list):
        return 3 + sum(map(literal_cost, value))
    if isinstance(value, int):
        return 3 + len(str(abs(value)).rstrip("0")) + abs(value).bit_length() // 2 + (value < 0)
    return 4 + len(str(value))


class Solver:
    def __init__(
        self,
        operators: Sequence[Operator],
        rules: Sequence[tuple[str, Rule]],
        tolerance: tuple[float, float],
    ) -> None:
        self.operators, self.tolerance = operators, tolerance
        self.rules = [
            (rule, each) for form, rule in rules for each in operators if each.form == form
        ]
        self.views: dict[tuple[int, tuple[int, ...]], View] = {}
        self.solved: dict[Any, tuple[int, Term | None]] = {}
        """The reach with which each goal was tried, and its cheapest term."""

    def view(self, bank: Bank, rows: Sequence[int]) -> View:
        key = id(bank), tuple(rows)
        if key not in self.views:
            self.views[key] = View(bank, key[1])
        return self.views[key]

    def within(self, goal: Goal, mask: int, *, less: int) -> Goal:
        """The goal on those of its rows."""
        pick = picker(goal.view.places(mask))
        view = self.view(goal.view.bank, pick(goal.view.rows))
        return goal.then(goal.kind, pick(goal.values), less=less, view=view)

    def operator(self, form: str, *holes: str) -> Operator | None:
        matching = (each for each in self.operators if (each.form, each.holes) == (form, holes))
        return next(matching, None)

    def same(self, actual: Any, wanted: Any) -> bool:
        if isinstance(wanted, float) and actual is not None:
            return isclose(actual, wanted, abs_tol=self.tolerance[0], rel_tol=self.tolerance[1])
        if isinstance(wanted, list | tuple) and actual and actual != wanted:
            return len(actual) == len(wanted) and all(map(self.same, actual, wanted))
        return bool(actual == wanted)

    def best(self, goal: Goal) -> Term | None:
        key = id(goal.view), goal.kind, repr(goal.values)
        reach, term = self.solved.get(key, (-1, None))
        if reach < goal.reach and goal.depth <= MOST_DEPTH:
            self.solved[key] = goal.reach, term  # A goal may lead back to itself.
            term = min(filter(None, [term, *self.ways(goal)]), key=_cost, default=None)
            self.solved[key] = goal.reach, term
        return term

    def ways(self, goal: Goal) -> Iterator[Term]:
        """Terms that meet the goal."""
        view, kind, values = goal.view, goal.kind, goal.values
        view.bank.meter.spend(20 * view.bank.weight)
        known = view.by_values(kind, goal.reach).get(view.key(kind, values), [])
        known = [term for term in known if self.same(view.pick(term.values), values)]
        yield from known
        if all(self.same(value, values[0]) for value in values):
            value = round(values[0], 6) if kind == "float" else values[0]
            # On one row, a constant explains nothing.
            known.append(literal(value, literal_cost(value) * (2 if len(values) == 1 else 1)))
            yield known[-1]
        if goal.depth and known and min(map(_cost, known)) <= goal.reach + LEAST_REACH:
            return
        for rule, each in self.rules:
            if each.result == kind and (goal.reach >= LEAST_REACH or _concatenates(each)):
                yield from rule(self, goal, each)
        # One row tells too little about a Boolean.
        for each in self.operators if goal.reach >= LEAST_REACH and kind != "bool" else ():
            is_plain = not each.loop and each.form not in SPLITS
            if each.result == kind and is_plain and len(each.holes) > 1:
                yield from self.completing(goal, each)

    def completing(self, goal: Goal, operator: Operator) -> Iterator[Term]:
        """Try an operation on one telling row, which is many times quicker than building it."""
        view, bank, function = goal.view, goal.view.bank, operator.function
        place = max(range(len(view.rows)), key=lambda at: len(repr(goal.values[at])))
        row, wanted = view.rows[place], repeat(goal.values[place])
        same = self.same if "float" in goal.kind else eq
        for level in range(goal.reach + 1, goal.reach + LAST_STEP + 1):
            for terms, columns in bank.fillings(operator, level - operator.cost):
                bank.meter.spend(1 + prod(map(len, terms)) / (10 if same is eq else 3))
                results = starmap(
                    function, product(*[[each[row] for each in own] for own in columns])
                )
                for parts in compress(product(*terms), map(same, results, wanted)):
                    bank.meter.spend(1)
                    values = map(function, *[view.pick(part.values) for part in parts])
                    if all(map(same, values, goal.values)):
                        yield applied(operator, *parts)


def _concatenates(operator: Operator) -> bool:
    return operator.form == "A + B" and is_sequence(operator.result)


def _cost(term: Term) -> int:
    return term.cost


def undoing(undo: Callable[[Any], Any]) -> Rule:
    """For an operation with one hole."""

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        try:
            values = tuple(map(undo, goal.values))
        except (ValueError, TypeError, IndexError):
            return
        if tuple(map(operator.function, values)) == goal.values:
            less = operator.cost + 1 if operator.holes[0] == goal.kind else 0
            if part := solver.best(goal.then(operator.holes[0], values, less=less)):
                yield applied(operator, part)

    return rule
