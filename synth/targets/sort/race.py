"""Scoring in the search for a fast sort: from short lists to long ones, for those that keep up.

A quadratic sort is easy to find, and nothing fast lies near it. So a program whose work grows as a
quadratic sort's does is put last, however much it sorts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables
from synth.evaluator import COMPARISONS, OK, OUT_OF_STEPS, STEPS, SWAPS, Evaluator, Runs
from synth.grammar.language import lengths
from synth.support.kernels import Cores, kernel
from synth.targets.costs import CostMeter
from synth.targets.sort.grammars import shifts
from synth.targets.sort.lists import (
    Flags,
    ListSet,
    Numbers,
    cut_off,
    linearithmic,
    quadratic,
    shapes,
    shuffled,
)
from synth.verification.sorts.inputs import SHAPES

LONG = 160
SLOW = -7.0
"""Added to the score of a program that is too slow. No other scores so low."""
PER_ROW = 0.02
PER_WORK = 0.05
"""What a wrong program pays for n log n comparisons."""
PER_SHIFT = 0.05
"""In comparisons: enough for a swap to be preferred where one would do."""
SHORT_SHARE = 0.3
"""The weight of the short lists in a score. The medium ones have the rest."""
LUCK = 0.1
"""The most by which a program is credited with doing better on medium lists than on short ones."""
LOST, DOUBLED = 3.0, 0.35
"""The bits for an element that is missing, or that a copy of another has replaced, in log n."""
MOST_GROWTH_IF_WRONG, MOST_GROWTH_IF_RIGHT = 1.7, 3.6
"""Of work / (n log n), from the medium lists to the long ones. For n squared it is about 5."""
MOST_UNEVEN = 1.7
"""The steps on any shape of list, over those on a shuffle."""
FLAWED = 0.1
"""What a sort scores above the wrong programs if it fails a later check."""
_LOG = np.log2(1 + np.arange(LONG + 1))
_SHUFFLE = [*SHAPES].index("random")


@dataclass(frozen=True)
class Standings:
    scores: Numbers
    errors: NDArray[np.float32]
    """[program, short list]"""
    right: Flags
    """[program]: it has failed no list."""
    costs: Numbers
    """[program]: on the long shuffle, or infinite if it did not get there."""


class SortRace:
    """`meter` ranks the right programs; without one, comparisons do.

    Unless it is `strict`, only shuffles tell whether a program is slow.
    """

    def __init__(self, evaluator: Evaluator, meter: CostMeter | None, *, strict: bool) -> None:
        self._evaluator, self._meter, self._strict = evaluator, meter, strict
        frame, rng = evaluator.language.frame, Random(0)
        fragments = evaluator.language.fragments.items()
        self._shifting = [SWAPS + number for number, own in fragments if shifts(own.action)]

        def stage(lists: list[list[int]], budget: Callable[[int], int]) -> _Stage:
            return _Stage(ListSet(lists, budget, frame=frame))

        def generous(length: int) -> int:
            return 3 * linearithmic(length)

        # Half of it is one value, which is what makes a plain quicksort slow.
        tied = rng.sample([*range(LONG // 2), *[LONG // 4] * (LONG // 2)], LONG)
        self._short = stage(shuffled(3, 5, 7, 16), quadratic)
        self._medium = stage(shuffled(4, 6, 9, 12, 22, 36), quadratic)
        self._few_values = stage([rng.choices(range(3), k=size) for size in (5, 14)], quadratic)
        self._trial = stage([tied] if strict else shuffled(LONG), generous)
        self._shapes = stage(
            shapes(LONG // 2), lambda length: max(generous(length), quadratic(length) // 2)
        )
        self._long = stage(shuffled(LONG), quadratic)

    def run(
        self,
        tables: Tables,
        check: Callable[[Tables, Cores], tuple[Flags, Numbers]],
        floors: Numbers | None,
        cores: Cores,
        *,
        hurry: bool,
    ) -> Standings:
        """`check` says which of some sorts are right in all else, and adds to their scores.

        Only in a `hurry` are slow programs put last.
        """
        floors = np.full(len(tables), -np.inf) if floors is None else floors
        rows, costs = PER_ROW * lengths(tables), np.full(len(tables), np.inf)
        runs = self._evaluator.run(tables, self._short.lists.cases, cores)
        errors, twins = self._short.errors(runs), self._twins(tables, runs)
        left = errors.mean(axis=1, dtype=np.float64)
        right = left == 0
        slow = self._short.lags(runs, hurry)
        scores = (1 - SHORT_SHARE) * LUCK - left - rows

        def one_of_each(going: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp], Tables]:
            """The programs that go on, which of a few tables stands for each, and those tables."""
            at = np.flatnonzero(going)
            _, first, twin = np.unique(twins[at], return_index=True, return_inverse=True)
            return at, twin, tables[at[first]]

        def play(stage: _Stage, few: Tables) -> Runs:
            return self._evaluator.run(few, stage.lists.cases, cores)

        at, twin, few = one_of_each(right | (~slow & (scores >= floors)))
        runs, usual = play(self._medium, few), np.zeros(len(tables))
        later = self._medium.errors(runs).mean(axis=1)[twin]
        usual[at], twins[at] = self._medium.work(runs)[twin], self._twins(few, runs)[twin]
        slow[at] |= self._medium.lags(runs, hurry)[twin]
        right[at] &= later == 0
        scores[at] = -SHORT_SHARE * left[at] - rows[at] - PER_WORK * usual[at]
        scores[at] -= (1 - SHORT_SHARE) * np.maximum(later, left[at] - LUCK)
        most = np.maximum(usual, 0.75) * np.where(right, MOST_GROWTH_IF_RIGHT, MOST_GROWTH_IF_WRONG)

        # Sorts that differ only in how they treat a tie have looked alike so far.
        twins[right] += self._twins(tables[right], play(self._few_values, tables[right]))
        if hurry:
            at, twin, few = one_of_each(~slow & (usual > 0.4) & (right | (scores >= floors)))
            runs = play(self._trial, few)
            slow[at] = cut_off(runs)[twin] | (self._trial.work(runs)[twin] > most[at])
        # Slow sorts are told apart by their work on the medium lists, which saves the long ones.
        at, twin, few = one_of_each(right & ~slow)
        if len(few):
            long, shaped = play(self._long, few), play(self._shapes, few)
            sound, extra = check(few, cores)
            sound &= self._long.lists.sorts_all(long) & ~self._shapes.fails(shaped)
            is_uneven = shaped.steps.max(axis=1) > MOST_UNEVEN * shaped.steps[:, _SHUFFLE]
            grows = self._long.work(long)[twin] > most[at]
            slow[at] = hurry & (grows | self._strict & (is_uneven | cut_off(shaped))[twin])
            right[at] = sound[twin]
            measure = 0.8 * self._measure(few, long, self._long)
            measure += 0.2 * self._measure(few, shaped, self._shapes)
            merit = np.where(sound, FLAWED + 2 / (1 + measure) + extra, FLAWED)
            scores[at] = merit[twin] - rows[at] / 2
            if self._meter:
                costs[at] = self._meter.cost(tables[at], long.counts[twin])
        return Standings(scores + SLOW * slow, errors, right, costs)

    def cost(self, tables: Tables) -> Numbers:
        """[program]: as in the standings."""
        assert self._meter
        return self._meter.cost(tables, self._evaluator.run(tables, self._long.lists.cases).counts)

    def _measure(self, tables: Tables, runs: Runs, stage: "_Stage") -> Numbers:
        """What is to be lowered, on a scale on which a good sort has about 1."""
        if self._meter is None or self._meter.name == "comparisons":
            shifted = runs.counts[:, self._shifting].sum(axis=1) / stage.n_log_n
            return np.asarray(stage.work(runs) + PER_SHIFT * shifted)
        cost = self._meter.cost(tables, runs.counts) * self._meter.is_work
        return np.arcsinh(np.maximum(cost, 0) / stage.n_log_n)

    def _twins(self, tables: Tables, runs: Runs) -> NDArray[np.uint64]:
        """[program]: equal for those that behaved alike, at much the same cost."""
        counts = runs.counts
        marks = [counts[:, COMPARISONS], counts[:, SWAPS], 3 * np.log2(1 + counts[:, STEPS])]
        if self._meter:
            marks.append(np.abs(self._meter.cost(tables, counts)))
        twins = runs.fingerprints
        for mark in marks:
            twins = twins * np.uint64(1_000_003) + mark.astype(np.uint64)
        return twins


class _Stage:
    def __init__(self, lists: ListSet) -> None:
        self.lists, sizes = lists, np.diff(lists.cases.offsets)
        self.n_log_n = float(sizes @ np.log2(sizes))
        self._shuffled_bits = np.float32(1.2 * sizes * np.log2(sizes))
        self._brisk = np.array([linearithmic(size) + 20 for size in sizes])

    def errors(self, runs: Runs) -> NDArray[np.float32]:
        """[program, shuffle]: 0 if sorted, and about 1 if still shuffled."""
        kept = np.where(runs.status == OK, runs.values, 0)
        bits, seen = np.empty(kept.shape, np.float32), np.full(len(_LOG), -1)
        _bits_left(runs.cells, kept, self.lists.wanted, self.lists.cases.offsets, _LOG, seen, bits)
        return np.asarray(bits / self._shuffled_bits)

    def work(self, runs: Runs) -> Numbers:
        """[program]: its comparisons, and a little for its steps, over n log n."""
        return np.asarray(runs.counts[:, COMPARISONS] + runs.counts[:, STEPS] / 50) / self.n_log_n

    def lags(self, runs: Runs, hurry: bool) -> Flags:
        return np.asarray((runs.steps > self._brisk).any(axis=1)) if hurry else cut_off(runs)

    def fails(self, runs: Runs) -> Flags:
        """[program]: on a list on which it was not cut off."""
        return np.asarray((self.lists.errors(runs) * (runs.status != OUT_OF_STEPS)).any(axis=1))


@kernel
def _bits_left(
    cells: NDArray[np.int64],
    kept: NDArray[np.int64],
    wanted: NDArray[np.int64],
    offsets: NDArray[np.int64],
    log: Numbers,
    seen: NDArray[np.int64],
    bits: NDArray[np.float32],
) -> None:
    """Fill `bits` with about how many comparisons it would take to finish sorting each shuffle.

    Each element counts the log of its distance from the rank that belongs there, which partitioning
    lowers, and from the rank before it, which merging lowers.
    """
    for program in range(len(cells)):
        for case in range(len(offsets) - 1):
            start, size = offsets[case], offsets[case + 1] - offsets[case]
            count, visit = min(kept[program, case], size), program * len(offsets) + case
            total, before = LOST * (size - count) * log[size], 0
            for cell in range(start, start + count):
                rank = cells[program, cell] - wanted[start]
                if not 0 <= rank < size:
                    total += LOST * log[size]
                    continue
                total += log[abs(cells[program, cell] - wanted[cell])]
                total += DOUBLED * log[size] if seen[rank] == visit else 0
                if cell > start:
                    total += log[rank - before - 1] if rank > before else log[before - rank] + 1
                seen[rank], before = visit, rank
            bits[program, case] = total
