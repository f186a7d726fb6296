"""Scoring where a sort of any speed will do, and the cost that makes one better than another."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from synth.contract import Batch, Finding, Table, Tables, Turn
from synth.evaluator import OK, Evaluator, Runs
from synth.grammar import tidy
from synth.grammar.language import lengths
from synth.support.kernels import Cores
from synth.targets.costs import CostMeter
from synth.targets.sort.lists import (
    Flags,
    ListSet,
    Numbers,
    SearchLists,
    cut_off,
    linearithmic,
    shuffled,
)
from synth.targets.sort.stability import Stability

USELESS = 0.95
"""A program that leaves this much of the short lists' disorder is not tried on long ones."""
PER_ROW = 0.01
"""Taken off the score when minimizing, to keep programs from filling up."""
UNDONE = 12
"""Each unit of disorder that a program leaves is charged as this much of every count."""
FLAWED = 25
"""And leaving any at all, as this much for each element. Among programs that are still wrong, a
few more comparisons then matter little, so the detours that lead to a right one stay open."""
PASS_MARK = 1.0
"""The gain on one stage that earns a run on the next."""
MOST_RISE = 2.0
"""The most by which a stage's gain can pass that of the stage before."""
UNFINISHED = 0.4
"""The share of its gain that a run keeps if it fails or is cut off: its cost is then unknown."""


def needs_speed(meter: CostMeter) -> bool:
    """Whether only a fast sort can do well by it."""
    return meter.is_work and meter.name in ("steps", "comparisons")


class PlainScoring:
    """A score is minus the disorder that is left. `stability` is given if that is required."""

    def __init__(
        self,
        evaluator: Evaluator,
        lists: SearchLists,
        meter: CostMeter | None,
        stability: Stability | None,
    ) -> None:
        self._evaluator, self._lists = evaluator, lists
        self._meter, self._stability = meter, stability
        self._front_lists = ListSet(shuffled(60))
        """Where the front's costs are measured during the search."""
        # A sort that is sparing with swaps may take many steps, so not every cost cuts it short.
        if meter and needs_speed(meter):
            self._stages = [ListSet(shuffled(n), linearithmic) for n in (70, 450)]
        else:
            self._stages = [ListSet(shuffled(n)) for n in (30, 90) if meter and meter.is_work]

    def score(self, tables: Tables, floors: Numbers | None, turn: Turn) -> Batch:
        short, long, cores = self._lists.short, self._lists.long, turn.cores
        runs = self._evaluator.run(tables, short.cases, cores)
        errors = short.errors(runs)
        scores = -errors.mean(axis=1, dtype=np.float64)
        batch = Batch(tables, scores, errors=errors)
        if self._stability:
            scores[scores == 0] = -0.1 * self._stability.lacking(tables[scores == 0], cores)
        if long.lists:
            long_runs = self._evaluator.run(tables[scores == 0], long.cases, cores)
            scores[scores == 0] = -long.errors(long_runs).mean(axis=1) / 1000
        elif not self._stability:  # Fingerprints vouch for every case.
            batch = replace(batch, fingerprints=runs.fingerprints, steps=runs.steps)
        batch = replace(batch, promising=(right := scores == 0))
        if self._meter is None:
            return batch

        useful = (scores > -USELESS) & ~cut_off(runs)
        costs = np.column_stack([lengths(tables), np.full(len(tables), np.inf)])
        scores -= PER_ROW * costs[:, 0]
        needed = (-np.inf if floors is None else floors) - scores
        gains, costs[useful, 1] = self._gains(
            self._meter, tables[useful], right[useful], needed[useful], cores
        )
        scores[useful] += gains
        return replace(batch, scores=scores, costs=costs)

    def pruned(self, table: Table, screen: ListSet, runs: Runs, turn: Turn) -> Table:
        """Without the rows that it needs neither to sort the screen, nor to cost as little."""

        def accept(others: Tables) -> Flags:
            other_runs = self._evaluator.run(others, screen.cases, turn.cores)
            good = screen.sorts_all(other_runs)
            if (meter := self._meter) and meter.is_work:
                costs = meter.cost(np.repeat(table[None], len(others), axis=0), other_runs.counts)
                good &= costs <= meter.cost(table[None], runs.counts)
            if self._stability:
                good[good] = ~self._stability.lacking(others[good], turn.cores)
            return good

        return tidy.prune(self._evaluator.language, table, accept)

    def placed(self, finding: Finding, turn: Turn) -> Finding:
        """A sort, with its costs for the front if there is one."""
        if self._meter is None:
            return replace(finding, solved=True)
        tables = finding.table[None]
        cost = self._meter.cost(tables, self._evaluator.run(tables, self._front_lists.cases).counts)
        return replace(finding, costs=(int(lengths(finding.table)), *cost))

    def _gains(
        self, meter: CostMeter, tables: Tables, right: Flags, needed: Numbers, cores: Cores
    ) -> tuple[Numbers, Numbers]:
        """[program]: its gain, and its cost for the front if it is `right` so far.

        A gain is the log of how much cheaper the program makes sorting, summed over stages with
        ever longer lists. What it leaves unsorted is charged as if insertion sort had to finish
        the job. So a cheap pass that does most of the work is ahead of a slow sort, and the way to
        a fast sort runs uphill. A program that cannot reach the gain `needed` goes no further.
        """
        gains, costs = np.zeros(len(tables)), np.full(len(tables), np.inf)
        twins = np.arange(len(tables), dtype=np.uint64)  # equal for those that have behaved alike
        active, most = np.arange(len(tables)), np.full(len(tables), np.inf)
        for stage in self._stages:
            runs, twin = self._run_one_of_each(tables[active], twins[active], stage, cores)
            twins[active] = (runs.fingerprints + runs.steps[:, 0].astype(np.uint64))[twin]
            undone = _undone(stage.disorder(runs), stage)
            charged = (runs.counts + undone)[twin]
            untouched = np.full_like(charged, _undone(stage.at_first, stage)[0])
            before, after = (meter.cost(tables[active], counts) for counts in (untouched, charged))
            gain = np.arcsinh(before) - np.arcsinh(after)
            gain *= np.where(runs.status[twin, 0] == OK, 1, UNFINISHED)
            gains[active] += np.minimum(gain, most)
            most = gain + MOST_RISE
            going_on = (gain > PASS_MARK) & (gains[active] + most >= needed[active])
            active, most = active[going_on], most[going_on]
        runs, twin = self._run_one_of_each(tables[right], twins[right], self._front_lists, cores)
        costs[right] = meter.cost(tables[right], runs.counts[twin])
        return gains, costs

    def _run_one_of_each(
        self, tables: Tables, twins: NDArray[np.uint64], list_set: ListSet, cores: Cores
    ) -> tuple[Runs, NDArray[np.intp]]:
        """The runs of one program from each set of twins, and which run is each program's."""
        _, first, twin = np.unique(twins, return_index=True, return_inverse=True)
        return self._evaluator.run(tables[first], list_set.cases, cores), twin


def _undone(disorder: NDArray[np.float32], stage: ListSet) -> NDArray[np.int64]:
    return np.asarray(UNDONE * disorder + FLAWED * len(stage.lists[0]) * (disorder > 0), np.int64)
