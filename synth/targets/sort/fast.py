"""Scoring in a sketch, or in the search for a fast sort: who races, and when a sort will do."""

import logging
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from synth.contract import Batch, Finding, Table, Tables, Turn
from synth.evaluator import Runs
from synth.grammar import tidy
from synth.grammar.language import lengths
from synth.support.kernels import Cores
from synth.targets.costs import CostMeter
from synth.targets.programs import Programs
from synth.targets.sort import measuring
from synth.targets.sort.lists import Flags, ListSet, Numbers, SearchLists
from synth.targets.sort.race import SLOW, SortRace, Standings
from synth.targets.sort.sketches import recursive_function
from synth.targets.sort.stability import Stability

UNSTABLE = 0.01
"""What a sort loses for being unstable, where stability is not required."""
FAST_PACE, NLOGN_PACE = 2, 4
"""Comparisons over n log n: of a sort that is fast enough, and of one that may pass as `nlogn`."""
GRACE_IF_FAST, GRACE_IF_SLOW = 200, 1500
"""The rounds for which the search in a sketch goes on after each better sort."""
GRACE_WITHOUT_SKETCH = 300
"""The rounds for which a slow sort waits for a fast one."""
PATIENCE, NEVER = 40, 2**62
"""The rounds after each better sort in a person's sketch, before slow ones are put last."""


class RaceScoring:
    """With `fast`, the search holds out for a fast sort."""

    def __init__(
        self,
        programs: Programs,
        lists: SearchLists,
        meter: CostMeter | None,
        required: Collection[str],
        *,
        fast: bool,
    ) -> None:
        self._programs, self._lists, self._meter = programs, lists, meter
        self._required, self._fast = required, fast
        self._has_sketch = bool(programs.language.frame.source)
        # A person's sketch may allow no sort that is fast on every shape, or none that is fast.
        is_ours = not self._has_sketch or programs.language.grammar.is_builtin
        self._strict = fast and (is_ours or "nlogn" in required)
        self._race = SortRace(programs.evaluator, meter, strict=self._strict)
        self._stability = Stability(programs)
        self._recursive, self._has_warned = recursive_function(programs.language.frame), False
        self.hurry_round = 0 if self._strict else NEVER
        """From this round on, slow programs are put last."""

    def score(self, tables: Tables, floors: Numbers | None, turn: Turn) -> Batch:
        hurry, stale = turn.number >= self.hurry_round, 0 < turn.number == self.hurry_round
        raced = self._race.run(tables, self._check, floors, turn.cores, hurry=hurry)
        costs = np.column_stack([lengths(tables), raced.costs]) if self._meter else None
        return Batch(tables, raced.scores, raced.errors, costs, promising=raced.right, stale=stale)

    def pruned(self, table: Table, screen: ListSet, runs: Runs, turn: Turn) -> Table:
        """Without the rows that it needs neither to sort the screen, nor to score as well."""
        if self._fast and turn.number < self.hurry_round:
            self.hurry_round = turn.number + PATIENCE
        language, [score] = self._programs.language, self._standings(table[None], turn.cores).scores

        def accept(others: Tables) -> Flags:
            others = language.normalize(others)
            raced = self._standings(others, turn.cores)
            good: Flags = raced.right & (raced.scores >= score)
            good[good] = self._sort_all(others[good], screen, turn.cores)
            if "stable" in self._required:
                good[good] = ~self._stability.lacking(others[good], turn.cores)
            return good

        return tidy.prune(language, table, accept)

    def placed(self, finding: Finding, turn: Turn) -> Finding:
        """A sort, with its score and how long the search should go on after it."""
        tables = finding.table[None]
        if "stable" in self._required and self._stability.lacking(tables, turn.cores)[0]:
            return replace(finding, verdict="unverified")
        score = float(self._standings(tables, turn.cores).scores[0])
        pace = measuring.pace(self._programs, finding.table) if score > SLOW / 2 else np.inf
        if "nlogn" in self._required and pace > NLOGN_PACE:
            return replace(finding, verdict="unverified")
        finding, is_fast = replace(finding, score=score), pace <= FAST_PACE
        is_too_deep = pace == np.inf and self._recurses_too_deeply(finding.table)
        if self._meter:
            return replace(finding, costs=(int(lengths(finding.table)), *self._race.cost(tables)))
        if not self._has_sketch:
            grace = None if is_fast else GRACE_WITHOUT_SKETCH
            return replace(finding, solved=is_fast, grace_rounds=grace)
        grace = GRACE_IF_FAST if is_fast or is_too_deep or not self._fast else GRACE_IF_SLOW
        return replace(finding, grace_rounds=grace)

    def _recurses_too_deeply(self, table: Table) -> bool:
        """In the written part, which no wait is likely to mend. The user is told at once."""
        if (function := self._recursive) is None:
            return False
        if (shape := measuring.too_deep_on(self._programs, table)) and not self._has_warned:
            self._has_warned = True
            logging.getLogger("synth").warning(
                f"{self._programs.language.frame.origin}: line {function.line}: the sort found so "
                f"far will fail its last check, because `{function.name}` recurses too deeply on "
                f"a long list that is {shape}. Have it call itself on the smaller part, and loop "
                "on the larger"
            )
        return shape is not None

    def _standings(self, tables: Tables, cores: Cores) -> Standings:
        """By rules that are the same in every round."""
        return self._race.run(tables, self._check, None, cores, hurry=self._strict)

    def _check(self, sorts: Tables, cores: Cores) -> tuple[Flags, Numbers]:
        sound = self._sort_all(sorts, self._lists.short, cores)
        unstable, must_be_stable = np.zeros(len(sorts), bool), "stable" in self._required
        if self._lists.long.lists:
            sound[sound] = self._sort_all(sorts[sound], self._lists.long, cores)
        if self._has_sketch or must_be_stable:
            unstable[sound] = self._stability.lacking(sorts[sound], cores)
        return sound & ~(unstable & must_be_stable), -UNSTABLE * unstable

    def _sort_all(self, tables: Tables, list_set: ListSet, cores: Cores) -> Flags:
        return list_set.sorts_all(self._programs.evaluator.run(tables, list_set.cases, cores))
