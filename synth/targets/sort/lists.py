"""The lists that candidate sorts are run on, and how much disorder they leave in them."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from synth.evaluator import OK, OUT_OF_STEPS, Cases, Runs
from synth.grammar.frame import SORT, Frame
from synth.support.kernels import kernel
from synth.verification.sorts.domains import DOMAINS
from synth.verification.sorts.inputs import SHAPES, orderings

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]

LONGEST_SHORT_LIST = 16
KEPT_COUNTEREXAMPLES = 32
FAILURE = 0.03
"""The error added for a run that raises or is cut off. What it sorted until then still counts."""


def quadratic(length: int) -> int:
    """Steps enough for any quadratic sort, and too few for a cubic one on a long list."""
    return 6 * length**2 + 40


def linearithmic(length: int) -> int:
    """Steps enough for Shell sort, and too few for a quadratic sort."""
    return int(11 * length * math.log2(length))


class ListSet:
    """Lists, each with a budget of steps."""

    def __init__(
        self,
        lists: Sequence[Sequence[int]],
        budget: Callable[[int], int] = quadratic,
        *,
        frame: Frame = SORT,
        give_up: bool = True,
    ) -> None:
        self.lists = [list(values) for values in lists]
        steps = [budget(len(values)) for values in lists]
        arguments = [frame.completed([values]) for values in self.lists]
        self.cases = Cases(frame, arguments, steps=steps, give_up=give_up)
        self.wanted = np.array([value for values in lists for value in sorted(values)], np.int64)
        given = np.array([[value for values in lists for value in values]], np.int64)
        self.at_first = np.maximum(_distance(given, self.wanted, self.cases.offsets)[0], 1)
        """[list]: its disorder before any sorting."""

    def disorder(self, runs: Runs) -> NDArray[np.float32]:
        """[program, list]: the total distance of the values from those that belong there."""
        return _distance(runs.cells, self.wanted, self.cases.offsets)

    def errors(self, runs: Runs) -> NDArray[np.float32]:
        """[program, list]: 0 if sorted, and about 1 if left as it was."""
        failed = (runs.status != OK) | (runs.values != np.diff(self.cases.offsets))
        left = np.minimum(self.disorder(runs) / self.at_first, np.float32(2))
        return np.asarray(left + np.float32(FAILURE) * failed)

    def sorts_all(self, runs: Runs) -> Flags:
        return np.asarray(~self.errors(runs).any(axis=1))

    def first_fault(self, runs: Runs) -> tuple[list[int], str] | None:
        """The first list on which the only program goes wrong, and how."""
        for case in np.flatnonzero(self.errors(runs)[0]):
            values, budget = self.lists[case], self.cases.budgets[case]
            if runs.status[0, case] == OUT_OF_STEPS:
                limit = f"the {budget:,} steps allowed for a list of {len(values)}"
                return values, f"it takes more than {limit}"
            return values, f"it does not sort {values}"
        return None


class SearchLists:
    """Those that a sort has to get right during the search: its first ones, and counterexamples.

    The `long` ones are run only on the programs that sort all the `short` ones.
    """

    def __init__(self, first: Sequence[Sequence[int]], frame: Frame) -> None:
        self.first, self._frame = list(map(_compact, first)), frame
        self.restore([])

    def learn(self, counterexample: Sequence[int]) -> bool:
        """Whether it was new."""
        if is_new := (case := _compact(counterexample)) not in self.counterexamples:
            self.restore([*self.counterexamples, case][-KEPT_COUNTEREXAMPLES:])
        return is_new

    def restore(self, counterexamples: list[list[int]]) -> None:
        self.counterexamples, lists = counterexamples, self.first + counterexamples
        short = [values for values in lists if len(values) <= LONGEST_SHORT_LIST]
        long = [values for values in lists if len(values) > LONGEST_SHORT_LIST]
        self.short, self.long = (ListSet(own, frame=self._frame) for own in (short, long))


def cut_off(runs: Runs) -> Flags:
    """[program]: it ran out of steps on some list."""
    return np.asarray((runs.status == OUT_OF_STEPS).any(axis=1))


def shuffled(*lengths: int) -> list[list[int]]:
    """The same lists every time. They start below zero, so that no value is its own index."""
    rng = Random(sum(lengths))
    return [rng.sample(range(-3, length - 3), length) for length in lengths]


def shapes(length: int) -> list[list[int]]:
    """A list of each of the verifier's shapes, in their order."""
    return [list(shape(length, Random(0))) for shape in SHAPES.values()]


@lru_cache(4)
def screen(frame: Frame) -> ListSet:
    """Enough lists to stop nearly every wrong sort before it costs any time in the sandbox."""
    rng = Random(0)
    tiny = [ranks for length in range(6) for ranks in orderings(length)]
    shaped = [shape(length, rng) for length in (7, 12, 17, 32) for shape in SHAPES.values()]
    longer = shuffled(*sorted([*range(6, 17)] * 6), *range(17, 40), 63, 64, 65, 100)
    return ListSet(sorted([*tiny, *shaped, *longer], key=len), frame=frame)


def _compact(values: Sequence[int]) -> list[int]:
    """The list itself, or its ranks if it holds huge values."""
    is_small = all(abs(value) < 2**20 for value in values)
    return list(values) if is_small else DOMAINS["ints"].plainest(list(values))


@kernel
def _distance(
    cells: NDArray[np.int64], wanted: NDArray[np.int64], offsets: NDArray[np.int64]
) -> NDArray[np.float32]:
    totals = np.empty((len(cells), len(offsets) - 1), np.float32)
    for program in range(len(cells)):
        for case in range(len(offsets) - 1):
            total = 0
            for cell in range(np.uint64(offsets[case]), np.uint64(offsets[case + 1])):
                total += min(abs(cells[program, cell] - wanted[cell]), 2**31)
            totals[program, case] = total
    return totals
