"""Splitting a goal's rows by a condition, where no one term is right on them all.

This runs in the sandbox. After Alur, Radhakrishna and Udupa, "Scaling Enumerative Program
Synthesis via Divide and Conquer", 2017.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from itertools import combinations, pairwise
from operator import eq
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import Operator, Term, applied, literal
    from synth.targets.task.enumeration.goals import (
        LEAST_REACH,
        Goal,
        Rule,
        Solver,
        discount,
        literal_cost,
    )
    from synth.targets.task.enumeration.views import mask_of

BRANCHES_WEIGHED, BRANCHES_TRIED, PLAIN_SPLITS = 12, 2, 4
LEAST_ROWS_FOR_THRESHOLDS = 16
LEAST_EQUAL_ROWS = 3
THRESHOLD_LEVEL = 5


def branching(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """Give a term the rows that a test can pick out for it, and solve the others apart."""
    everything = goal.view.everything
    if len(goal.values) < 3 or goal.kind == "bool":
        return
    tests = [each for each in _tests(solver, goal) if each[0] | each[1] == everything]
    branches = _partial_answers(solver, goal)
    goal.view.bank.meter.spend(len(tests) * len(branches) / 16)
    options: dict[int, tuple[float, Term, Term, bool]] = {}
    for right, branch in branches:
        wrong = everything ^ right
        for true, false, test in tests:
            if not true & wrong or not false & wrong:
                rows = false if true & wrong else true
                gain = rows.bit_count() / (operator.cost + test.cost + branch.cost)
                if rows not in options or gain > options[rows][0]:
                    options[rows] = gain, branch, test, rows == true
    best = nlargest(BRANCHES_TRIED, options, key=lambda rows: options[rows][0])
    for rank, rows in enumerate(best):
        _, branch, test, holds = options[rows]
        # A test that singles out a few rows among many is more likely luck than a rule.
        less = 1 + 3 * rank + 3 * (8 * rows.bit_count() < len(goal.values))
        if other := solver.best(solver.within(goal, everything ^ rows, less=less)):
            yield applied(operator, *((branch, test, other) if holds else (other, test, branch)))

    # Both branches may need working out. Then nothing but its plainness speaks for a test.
    for rank, (true, false, test) in enumerate(tests[:PLAIN_SPLITS]):
        if goal.reach - (less := 4 + discount(rank)) < LEAST_REACH:
            break
        then = solver.best(solver.within(goal, true, less=less))
        if then and (otherwise := solver.best(solver.within(goal, false, less=less))):
            yield applied(operator, then, test, otherwise)


def _partial_answers(solver: Solver, goal: Goal) -> list[tuple[int, Term]]:
    """The terms that are right on the most rows for their cost, each with those rows."""
    view, wanted = goal.view, goal.values
    terms = view.bank.up_to(goal.kind, goal.reach - 1)
    same = solver.same if "float" in goal.kind else eq
    view.bank.meter.spend(len(terms) * view.bank.weight * (0.5 if same is eq else 3))
    answers: dict[int, Term] = {}
    for term in terms:
        answers.setdefault(mask_of(map(same, view.pick(term.values), wanted)), term)
    by_text = {repr(value): value for value in wanted}
    for text, count in Counter(map(repr, wanted)).most_common(BRANCHES_WEIGHED):
        value = by_text[text]
        rows, term = (
            mask_of([each == value for each in wanted]),
            literal(value, literal_cost(value)),
        )
        if count > 1 and (rows not in answers or term.cost < answers[rows].cost):
            answers[rows] = term
    answers.pop(0, None)
    answers.pop(view.everything, None)
    return nlargest(
        BRANCHES_WEIGHED, answers.items(), key=lambda each: each[0].bit_count() / (8 + each[1].cost)
    )


def connecting(decisive: bool) -> Rule:
    """For `or`, which one true operand decides, and for `and`, which a false one does."""

    def rule(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
        if goal.kind != "bool":
            return
        everything, negation = goal.view.everything, solver.operator("not A", "bool")
        undecided = mask_of([value != decisive for value in goal.values])
        options: dict[int, Term] = {}
        for true, false, test in _tests(solver, goal):
            rows, others = (true, false) if decisive else (false, true)
            if true | false == everything and not rows & undecided:
                options.setdefault(rows, test)
            elif true | false == everything and negation and not others & undecided:
                options.setdefault(others, applied(negation, test))
        if whole := options.pop(everything ^ undecided, None):
            yield whole
        best = nlargest(3, options, key=lambda rows: rows.bit_count() / options[rows].cost)
        for rank, rows in enumerate(best):
            if other := solver.best(solver.within(goal, everything ^ rows, less=1 + 2 * rank)):
                yield applied(operator, options[rows], other)

    return rule


def equating(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """Two terms that are equal on just the true rows lie together in an index of those rows."""
    view, kind = goal.view, operator.holes[0]
    if kind in ("bool", "float") or sum(goal.values) < LEAST_EQUAL_ROWS:
        return
    index = solver.within(goal, mask_of(goal.values), less=0).view.by_values(kind, goal.reach - 3)
    for alike in index.values():
        for pair in combinations(alike, 2):
            view.bank.meter.spend(1)
            if tuple(map(operator.function, *[view.pick(t.values) for t in pair])) == goal.values:
                yield applied(operator, *pair)


def _tests(solver: Solver, goal: Goal) -> list[tuple[int, int, Term]]:
    """Where each is true, where it is false, and the term. Cheapest first."""
    view = goal.view
    tests = dict(view.tests(goal.reach))
    view.bank.meter.spend(len(tests) / 4)
    less = solver.operator("A < B", "int", "int")
    if less and len(view.rows) >= LEAST_ROWS_FOR_THRESHOLDS:
        for term in view.bank.up_to("int", THRESHOLD_LEVEL):
            if None not in (values := view.pick(term.values)):
                for low, high in pairwise(sorted(set(values))):
                    view.bank.meter.spend(2 * view.bank.weight)
                    bound, true = _roundest(low, high), mask_of([x <= low for x in values])
                    test = applied(less, term, literal(bound, literal_cost(bound) + 2))
                    masks = true, view.everything ^ true
                    if masks not in tests or test.cost < tests[masks].cost:
                        tests[masks] = test
    return sorted(((*masks, test) for masks, test in tests.items()), key=lambda each: each[2].cost)


def _roundest(low: int, high: int) -> int:
    """The number above `low`, and at most `high`, that ends in the most zeros."""
    step = 10 ** len(str(max(abs(low), abs(high))))
    while high // step * step <= low:
        step //= 10
    return int(high // step * step)


def condition_rules() -> list[tuple[str, Rule]]:
    return [
        ("A == B", equating),
        ("A if B else C", branching),
        ("A and B", connecting(False)),
        ("A or B", connecting(True)),
    ]
