"""The turns that the enumeration takes between the rounds of the search over statements."""

import logging
import re
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from itertools import starmap
from math import ceil
from time import monotonic
from typing import Any

import numpy as np

from sandbox import Job, Limits, Sandbox, source_of
from synth.contract import State
from synth.grammar import Grammar, Operation, operations
from synth.spec.datatypes import BOOL, LIST, atoms
from synth.spec.examples import Example
from synth.support.deadline import OutOfTime, seconds_left
from synth.targets.task.enumeration import (
    arithmetic,
    attempt,
    bank,
    conditions,
    driver,
    goals,
    loops,
    outermost,
    sequences,
    terms,
    views,
)
from synth.targets.task.enumeration.attempt import Plan
from synth.targets.task.enumeration.choosing import Choice, Fit
from synth.targets.task.enumeration.vocabulary import Vocabulary
from synth.targets.task.enumeration.writing import expression
from synth.targets.task.pool import Pool, varied
from synth.targets.task.rivals import similar_inputs
from synth.targets.task.task import Task

TURNS = 16_000, 130_000, 1_200_000, 2_000_000
"""In evaluations. The last is about what the memory allows."""
STATEMENTS_SHARE = 2
"""The search over statements gets so many times as many, since its own are quicker."""
CHECKING_SECONDS = 0.7
"""A turn that the clock cuts short leaves this much, to check what it has found."""
WORK_PER_EVALUATION = 10
"""Trying so many short expressions takes about as long as scoring one program of statements."""
ATTEMPTS = 2
FEW_ROWS, MANY_ROWS, MOST_EXAMPLES = 6, 40, 300
MOST_TURNS = 400
"""Of a loop, over all the examples that an attempt starts with."""
LONGEST_EXAMPLE = 1000
"""In numbers and characters."""
PROBES, PROBE_ROWS = 40, 3
LEAST_COSTS = {"separators": 3, "strings": 3, "integers": 4, "thresholds": 5, "floats": 4}
"""Of the constants in each domain."""
LIMITS = Limits(timeout_s=120, memory_mb=3072, value_kb=65536)

_MODULES = terms, bank, views, goals, arithmetic, sequences, loops, conditions, outermost, attempt


class Enumerator:
    """A turn is two attempts side by side. Each starts afresh, so a checkpoint holds no bank."""

    def __init__(
        self, task: Task, grammar: Grammar, pool: Pool, sandbox: Callable[[int], Sandbox]
    ) -> None:
        self._task, self._pool, self._sandbox = task, pool, sandbox
        self._operations = operations(grammar)
        is_possible = (
            self._operations and not task.properties and any(map(_is_short, pool.teaching))
        )
        self._turn = 0 if is_possible else len(TURNS)
        self._last_turn = self._turn
        result = task.types.results[0]
        self._result = "list[int]" if result is LIST else result.name
        self._owed = 0
        """How many programs the search over statements is to score before the next turn."""
        self._last_evaluations = 0
        """Unless it is 0, one more turn is wanted, of at most so many."""

    @property
    def due(self) -> int:
        """The evaluations of the turn that is due now, or 0."""
        if self.is_done or self._owed > 0:
            return 0
        return self._last_evaluations or TURNS[self._turn]

    @property
    def is_done(self) -> bool:
        return self._turn >= len(TURNS)

    def wait(self, scored: int) -> None:
        self._owed -= scored

    def take_turn(self, evaluations: int, cores: int) -> tuple[Choice | None, int]:
        """What fits the examples that teach, and the evaluations spent."""
        if (seconds := seconds_left() - CHECKING_SECONDS) < 0:
            raise OutOfTime
        deadline, sample = monotonic() + seconds, list(filter(_is_short, self._pool.teaching))
        probes = similar_inputs(sample[:MOST_EXAMPLES], self._task, margin=0)[:PROBES]
        fits: list[Fit] = []
        work, done, endings = evaluations * WORK_PER_EVALUATION // ATTEMPTS, 0, set()
        jobs = map(self._job, self._plans(sample, probes, work, deadline))
        with closing(self._sandbox(min(ATTEMPTS, cores)).map(jobs)) as results:
            for result in results:
                if result.status != "ok":
                    problem = result.error or result.status
                    logging.getLogger("synth").warning("An enumeration was given up: %s", problem)
                    continue
                own, ending, found = result.value
                done += min(own, work)
                endings |= {ending} if found or ending == "late" else set()
                fits += starmap(self._fit, found)
                if "settled" in endings and len(sample) > MANY_ROWS:
                    break  # So many examples leave little room for a rival.
        self._last_turn = self._turn
        self._turn = (
            len(TURNS) if "settled" in endings or self._last_evaluations else self._turn + 1
        )
        spent = done // WORK_PER_EVALUATION
        self._owed = STATEMENTS_SHARE * spent
        if "late" in endings:
            if not fits:
                raise OutOfTime
            self.repeat()  # A resumed run takes the whole turn.
        return Choice(self._task, fits, sample, probes) if fits else None, spent

    def stop(self, bits: float) -> None:
        """But for the first turn, which is quick, and often finds what reads better.

        Only an expression of fewer bits is wanted, and there are at most 2 ** bits of those.
        """
        self._turn = len(TURNS) if self._turn else 0
        if (needed := ceil(2**bits / WORK_PER_EVALUATION)) < TURNS[0]:
            self._last_evaluations = needed

    def repeat(self) -> None:
        """The last turn is due again, as when an example has refuted what it found."""
        self._turn, self._owed = self._last_turn, 0

    def snapshot(self) -> State:
        return {"enumeration": np.array([self._turn, self._owed, self._last_evaluations])}

    def restore(self, state: State) -> None:
        if "enumeration" in state:  # Version 0.2.0 had none.
            turn, self._owed, self._last_evaluations = map(int, state["enumeration"])
            self._turn = max(turn, self._turn)

    def _fit(self, spelling: Any, cost: int, outputs: list[Any]) -> Fit:
        names, known = self._task.signature.frame.parameters, self._vocabulary.operations
        return Fit(expression(spelling, known, names), cost, outputs, _named_in(spelling, known))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        frame = self._task.signature.frame
        types = {*frame.parameters.values(), self._result}
        texts = (repr((each.arguments, each.output)) for each in self._pool.teaching[:MANY_ROWS])
        if any(re.search(r"\d\.\d", text) for text in texts):
            types.add("float")  # Text may spell one.
        return Vocabulary(self._operations, types)

    def _job(self, plan: Plan) -> Job:
        modules, vocabulary = list(map(source_of, _MODULES)), self._vocabulary
        return Job(
            vocabulary.source,
            driver=source_of(driver),
            libraries=modules,
            args=(modules, vocabulary.operators, tuple(plan)),
            limits=LIMITS,
        )

    def _plans(
        self, teaching: list[Example], probes: list[Example], work: int, deadline: float
    ) -> list[Plan]:
        """One goes far on a few examples. The other has enough of them to learn conditions from
        or, where there are no more, new inputs on which to keep rivals apart."""
        task, constants = self._task, _priced(self._pool.constants())
        lessons = list(filter(_is_short, self._pool.lessons))
        few = FEW_ROWS * (3 if task.result is BOOL else 1)
        has_more = len(teaching) > few
        plans = []
        for rows, probe_rows, caution in (
            (few, 0, 2.0),
            (MANY_ROWS, 0 if has_more else PROBE_ROWS, 1.0),
        ):
            # The easiest are often edge cases, which would hide the rule.
            first = varied(teaching[len(teaching) // 10 if rows == few else 0 :], rows)
            while len(first) > few and sum(map(_length, first)) > MOST_TURNS:
                first.pop()
            rest = [each for each in teaching[:MOST_EXAMPLES] if each not in first]
            rest += [each for each in lessons if each not in (*first, *rest)]
            plans.append(
                Plan(
                    parameters=dict(task.signature.frame.parameters),
                    result=self._result,
                    examples=[(each.arguments, each.output) for each in first + rest],
                    rows=len(first),
                    probes=[each.arguments for each in probes],
                    probe_rows=probe_rows,
                    constants=constants,
                    tolerance=(task.equality.absolute, task.equality.relative),
                    caution=caution,
                    work=work,
                    deadline=deadline,
                )
            )
        return plans


def _named_in(spelling: Any, known: list[Operation]) -> set[str]:
    if not isinstance(spelling, list):
        return set()
    return {known[spelling[0]].name}.union(*(_named_in(part, known) for part in spelling[1:]))


def _length(example: Example) -> int:
    return max((len(each) for each in example.arguments if isinstance(each, str | list)), default=0)


def _is_short(example: Example) -> bool:
    """On long ones, the time would outrun the count of work."""
    return len(atoms(*example.arguments, example.output)) <= LONGEST_EXAMPLE


def _priced(mined: dict[str, list[Any]]) -> list[tuple[str, Any, int]]:
    """Type, value and cost. The further down its list a constant stands, the more it costs."""
    constants = []
    for domain, least in LEAST_COSTS.items():
        for rank, value in enumerate(mined[domain]):
            cost = least + (1 + rank).bit_length() // 2 + len(str(value)) // 3
            constants.append((type(value).__name__, value, cost))
    return constants
