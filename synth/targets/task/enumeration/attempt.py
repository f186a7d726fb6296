"""One search for expressions that fit a task's examples, within a fixed amount of work.

This runs in the sandbox. The bank holds a few of the examples, and takes in those that refute it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from synth.targets.task.enumeration.arithmetic import arithmetic_rules
    from synth.targets.task.enumeration.bank import VARIABLE_COST, Bank, Spent, WorkMeter
    from synth.targets.task.enumeration.conditions import condition_rules
    from synth.targets.task.enumeration.goals import Goal, Solver, literal_cost
    from synth.targets.task.enumeration.loops import loop_rules
    from synth.targets.task.enumeration.outermost import completing, folding, wrapping_a_loop
    from synth.targets.task.enumeration.sequences import sequence_rules
    from synth.targets.task.enumeration.terms import (
        SPLITS,
        Interpreter,
        Loop,
        Operator,
        Term,
        applied,
        is_sequence,
        literal,
    )

MOST_REACH = 40
GOLDEN = (5**0.5 - 1) / 2
SMALL = *range(-9, 33), 50, 60, 100, 1000
"""These are written as they are, and not worked out from smaller numbers."""
CHECKED_A_LEVEL, KEPT_FITS = 40, 40
NEAR_FIT_LEVEL = 4
RIVAL_COST = 8
"""A fit that costs this much more than the cheapest has no say."""
GRACE, LEAST_GRACE = 2, 30_000
"""After the first fit, it goes on for so many times the work that it had done."""
PLAIN_COST, MOST_DOUBLINGS = 10, 4


Ending = Literal["settled", "spent", "late"]
"""`settled`: more work would have changed nothing."""


class Plan(NamedTuple):
    """Plain data, since it crosses into the sandbox."""

    parameters: dict[str, str]
    result: str
    examples: list[tuple[tuple[Any, ...], Any]]
    """Arguments and output, in the order in which the bank takes them."""
    rows: int
    """How many of them the bank starts with."""
    probes: list[tuple[Any, ...]]
    """New inputs, on which the fits are told apart."""
    probe_rows: int
    """How many of those the bank holds too, so that it keeps terms which differ only there."""
    constants: list[tuple[str, Any, int]]
    """Type, value and cost."""
    tolerance: tuple[float, float]
    """Absolute and relative."""
    caution: float
    work: int
    """As the `WorkMeter` counts it."""
    deadline: float


class Attempt:
    def __init__(self, operators: Sequence[Operator], plan: Plan) -> None:
        self.plan, self.meter = plan, WorkMeter(plan.work, plan.deadline)
        self.operators = operators
        self.rows = list(range(plan.rows))
        self.fits: dict[str, tuple[Term, list[Any]]] = {}
        """The cheapest for each behaviour on the probes."""
        self.checked: set[str] = set()
        self.near_fits: list[Term] = []
        """Right on most examples. The bank takes them in, so that a condition can mend them."""

    def run(self) -> Ending:
        try:
            while (refuting := self.deepen()) is not None:
                self.rows += refuting
        except Spent:
            if self.meter.is_late:
                return "late"
            return "settled" if self.meter.limit < self.plan.work else "spent"
        return "settled"

    def deepen(self) -> list[int] | None:
        """Reach further and further. Returns the examples to add, if it has to start again."""
        plan = self.plan
        rules = [*sequence_rules(), *loop_rules(), *arithmetic_rules(), *condition_rules()]
        rules.append(("functools.reduce(lambda x, y: C, A, B)", folding))
        solver = Solver(self.operators, rules, [completing, wrapping_a_loop], plan.tolerance)
        view = solver.view(self.bank(), range(len(self.rows)))
        wanted = tuple(plan.examples[row][1] for row in self.rows)
        for reach in range(VARIABLE_COST, MOST_REACH):
            found: list[Term] = []
            solver.solved.clear()
            try:
                for term in solver.ways(Goal(view, plan.result, wanted, reach, plan.caution)):
                    found.append(term)
            finally:
                refuting = self.check(solver, found)
            if refuting and not self.fits:
                return refuting
            if self.fits and reach >= self.cheapest() + RIVAL_COST / 2:
                break
        return None

    def bank(self) -> Bank:
        plan = self.plan
        examples = [plan.examples[row] for row in self.rows]
        inputs = [arguments for arguments, _ in examples] + plan.probes[: plan.probe_rows]
        columns = zip(plan.parameters.items(), zip(*inputs, strict=True), strict=True)
        leaves = [
            (kind, VARIABLE_COST, Term(values, VARIABLE_COST, name))
            for (name, kind), values in columns
        ]
        leaves += [
            (each.result, each.cost, applied(each, values=(each.function(),) * len(inputs)))
            for each in self.operators
            if not each.holes
        ]
        leaves += [
            (kind, cost, literal(value, cost, len(inputs))) for kind, value, cost in plan.constants
        ]
        for term in self.near_fits:
            values = tuple([self.output(term, each) for each in inputs])
            leaves.append((plan.result, NEAR_FIT_LEVEL, term._replace(values=values)))
        sequences = [value for each in inputs for value in each if isinstance(value, str | list)]
        if is_sequence(plan.result):
            sequences += [output for _, output in examples]
        leaves += [
            ("int", literal_cost(k), literal(k, literal_cost(k), len(inputs))) for k in SMALL
        ]
        longest = max(300 * (not sequences), 30 + 2 * max(map(len, sequences), default=0))
        return Bank(self.operators, leaves, self.meter, longest=longest)

    def check(self, solver: Solver, found: list[Term]) -> list[int]:
        """Keep those that fit every example. Returns some that refute one which nearly does."""
        refuting: list[int] = []
        examples = self.plan.examples
        unseen = [row for row in range(len(examples)) if row not in self.rows]
        unseen.sort(key=lambda row: row * GOLDEN % 1)  # Edge cases come first, but are not typical.
        for rank, term in enumerate(sorted(found, key=lambda term: term.cost)[:CHECKED_A_LEVEL]):
            key = repr(spelling(term))
            if key in self.checked or (self.fits and term.cost > self.cheapest() + RIVAL_COST):
                continue
            self.checked.add(key)
            wrong, tried = [], 0
            for row in unseen + self.rows:
                tried += 1
                if not solver.same(self.output(term, examples[row][0]), examples[row][1]):
                    wrong.append(row)
                    if rank or len(wrong) == 4:
                        break
            if not wrong:
                self.keep(term)
            # A patchwork of conditions fits any rows, so its failure says nothing against them.
            elif not rank and (not _is_patchwork(term) or tried >= 6 * len(wrong)):
                refuting = [row for row in sorted(wrong)[:2] if row not in self.rows]
                if tried >= 4 * len(wrong) and not _is_patchwork(term):
                    self.near_fits.append(term)
        return refuting

    def keep(self, term: Term) -> None:
        if not self.fits or term.cost < self.cheapest():
            patience = GRACE * 4 ** _is_patchwork(term)
            # The longer it is for so few examples, the likelier it is to fit them by luck.
            excess = term.cost - PLAIN_COST - len(self.plan.examples)
            least = LEAST_GRACE * 2 ** min(max(0, excess / 4), MOST_DOUBLINGS)
            ends = self.meter.spent * (1 + patience) + least
            self.meter.limit = min(self.plan.work, ends)
        outputs = [self.output(term, probe) for probe in self.plan.probes]
        key = repr(outputs)
        if key not in self.fits or term.cost < self.fits[key][0].cost:
            self.fits[key] = term, outputs

    def output(self, term: Term, arguments: tuple[Any, ...]) -> Any:
        interpreter = Interpreter()
        value = interpreter.of(term, dict(zip(self.plan.parameters, arguments, strict=True)))
        self.meter.spent += interpreter.parts / 2
        return value

    def cheapest(self) -> int:
        return min(term.cost for term, _ in self.fits.values())


def _is_patchwork(term: Term) -> bool:
    is_split = isinstance(term.head, Operator) and term.head.form in SPLITS
    return is_split or any(map(_is_patchwork, term.parts))


def spelling(term: Term) -> Any:
    """A variable's name, a constant in a tuple, or a list: an operator's number and its parts."""
    head = term.head
    return [head.number, *map(spelling, term.parts)] if isinstance(head, Operator) else head


def attempt(
    functions: dict[str, Any], described: list[tuple[Any, ...]], plan: tuple[Any, ...]
) -> tuple[int, Ending, list[tuple[Any, int, list[Any]]]]:
    """The work done, how it ended, and each fit's spelling, cost and outputs."""
    operators = [
        Operator._make(
            [*fields, functions[name], loop and Loop(loop[0], loop[1], functions[loop[2]], loop[3])]
        )
        for *fields, name, loop in described
    ]
    search = Attempt(operators, Plan(*plan))
    ending = search.run()
    fits = sorted(search.fits.values(), key=lambda fit: fit[0].cost)[:KEPT_FITS]
    return (
        round(search.meter.spent),
        ending,
        [(spelling(t), t.cost, outputs) for t, outputs in fits],
    )
