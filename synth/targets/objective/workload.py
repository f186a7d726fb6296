"""The inputs that a sketch is run on, and the steps that its own runs suggest for each."""

import logging
import math
from collections.abc import Sequence
from itertools import groupby
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables
from synth.evaluator import ERROR, OK, OUT_OF_STEPS, TOO_BIG, WRITTEN, Cases, Runs
from synth.grammar import tidy
from synth.spec.examples import Example
from synth.support.kernels import Cores
from synth.targets.programs import Programs
from synth.targets.task.pool import in_fixed_order, require_share

SET_STEPS, FEWEST_INPUTS, MOST_INPUTS = 32_000_000, 8, 4096
"""Inputs are used until the sketch has taken so many steps on them, within these counts."""
LONGEST_RUN = 300_000_000
SLOWDOWN, SPARE_STEPS = 10, 500_000
"""A candidate may take so many times the sketch's steps, and so many more. A better program may
well run for much longer, as a controller does that keeps its balance."""
SANDBOX_COST = 30
"""About how many steps the compiled path takes in the time of one in the sandbox."""
START_STEPS, JOB_STEPS = 30, 4_000_000
"""What it costs to start a run, and to send a program to the sandbox."""
LARGEST_OUTPUT = 1e100
"""Beyond this an output counts as infinite, so that squares and sums of them are safe."""
SHORTEST_CUT = 8


class Input(NamedTuple):
    example: Example
    output: float
    """The sketch's own, with the sign that makes higher better. NaN if it fails."""
    steps: int
    """The sketch's own, or a guess at what a program needs where the sketch fails."""


class Workload:
    """`sign` is 1 to raise the output, and -1 to lower it."""

    def __init__(
        self, programs: Programs, teaching: list[Example], held_out: list[Example], *, sign: int
    ) -> None:
        self._programs, self.sign = programs, sign
        self.blank = np.zeros(programs.language.space.shape, np.int32)
        self._overflows = False
        self.teaching, self.held_out = self._tried(teaching), self._tried(held_out)

    @property
    def step_cost(self) -> int:
        return SANDBOX_COST if self._overflows or WRITTEN in self._programs.evaluator.slow else 1

    def cost(self, inputs: Sequence[Input]) -> int:
        """Of one program on them all, in steps of the compiled path."""
        return self.step_cost * sum(each.steps + START_STEPS for each in inputs)

    @property
    def cost_of_a_try(self) -> int:
        """Of a new program on one input."""
        return self.cost(self.teaching) // len(self.teaching) + JOB_STEPS * (self.step_cost > 1)

    def first(self, inputs: Sequence[Input], steps: float) -> Sequence[Input]:
        """The fewest that take the sketch so many steps, or else all."""
        totals = np.cumsum([each.steps + START_STEPS for each in inputs])
        return inputs[: int(totals.searchsorted(steps)) + 1]

    def cases(self, inputs: Sequence[Input]) -> Cases:
        steps = [SLOWDOWN * each.steps + SPARE_STEPS // self.step_cost for each in inputs]
        arguments = [each.example.arguments for each in inputs]
        return Cases(self._programs.language.frame, arguments, steps=steps, give_up=True)

    def run(self, tables: Tables, cases: Cases, cores: Cores | None = None) -> Runs:
        evaluator = self._programs.evaluator
        if self._overflows:
            return evaluator.run_in_sandbox(tables, cases, cores.workers if cores else 1)
        return evaluator.run(tables, cases, cores)

    def outputs(self, runs: Runs) -> NDArray[np.float64]:
        """[program, case]: higher is better, and NaN is a failure."""
        is_float = self._programs.language.frame.results == ("float",)
        values = runs.values.view(np.float64) if is_float else runs.values.astype(np.float64)
        works = (runs.status == OK) & (np.abs(values) <= LARGEST_OUTPUT)
        return self.sign * np.where(works, values, np.nan)

    def outputs_of(self, statements: tidy.Statements, cases: Cases) -> NDArray[np.float64]:
        """[case], for statements that no table need spell."""
        runs = self._programs.run_statements(statements, cases, in_sandbox=self._overflows)
        return np.full(len(cases), np.nan) if runs is None else self.outputs(runs)[0]

    def sample(self, inputs: Sequence[Input], steps: int) -> Sequence[Input]:
        """The first, of about so many steps in all, on which to see how a program behaves.

        One that is too large has its lists cut short, if the sketch still works then.
        """
        first = inputs[0]
        if first.steps > 2 * steps:
            cut = tuple(_cut(value, steps / first.steps) for value in first.example.arguments)
            [short], _ = self._own_runs(
                [Example(cut, place=f"a part of {first.example.place}")], first.steps
            )
            if not math.isnan(short.output):
                return [short]
        return self.first(inputs, steps)

    def _tried(self, examples: Sequence[Example]) -> list[Input]:
        """As many as there is time for, with what the sketch does on each."""
        inputs: list[Input] = []
        longest, examples = LONGEST_RUN, examples[:MOST_INPUTS]
        while len(inputs) < len(examples):
            left = SET_STEPS - self.cost(inputs)
            if left <= 0 and len(inputs) >= FEWEST_INPUTS:
                break
            count = min(len(inputs), left * len(inputs) // (self.cost(inputs) or 1))
            some = examples[len(inputs) : len(inputs) + max(1, count)]
            tried, statuses = self._own_runs(some, longest // self.step_cost)
            if TOO_BIG in statuses and self.step_cost == 1:
                logging.getLogger("synth").warning(
                    "The sketch runs in the sandbox, which is slower: on %s its numbers or its "
                    "lists are too large for the compiled path",
                    some[statuses.index(TOO_BIG)].place,
                )
                self._overflows = True
                continue
            inputs += tried
            if OUT_OF_STEPS in statuses:  # It may never end on the others either.
                longest = SLOWDOWN * max(SPARE_STEPS, *(self.cost([each]) for each in inputs))
        return inputs

    def _own_runs(self, examples: Sequence[Example], steps: int) -> tuple[list[Input], list[int]]:
        arguments = [example.arguments for example in examples]
        cases = Cases(self._programs.language.frame, arguments, steps=steps)
        runs = self.run(self.blank[None], cases)
        status, taken = runs.status[0], np.where(runs.status[0] == OUT_OF_STEPS, 0, runs.steps[0])
        taken[status == ERROR] = taken[status == ERROR].clip(SPARE_STEPS // self.step_cost)
        inputs = map(Input, examples, self.outputs(runs)[0].tolist(), taken.tolist())
        return list(inputs), status.tolist()


def split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """Copies of an input all fall on one side. Of a handful, a third are held out."""
    require_share(share)
    copies = [list(own) for _, own in groupby(in_fixed_order(examples), lambda each: each.key)]
    count = share and max(round(share * len(copies)), min(3, len(copies) // 3), 1)
    teaching = max(1, len(copies) - int(count))
    one, other = (
        [example for own in side for example in own]
        for side in (copies[:teaching], copies[teaching:])
    )
    Random(0).shuffle(one)  # So that a stage of a race is not all copies.
    return one, other


def _cut(value: Any, share: float) -> Any:
    if not isinstance(value, list | str):
        return value
    return value[: max(SHORTEST_CUT, math.ceil(share * len(value)))]
