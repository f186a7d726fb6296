"""Setting up walks: where to begin, what to freeze, whether to mirror, what depth to aim for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synth.networks.goal import Goal
from synth.networks.network import Measure, Pair, fold, with_mirror, without_dead_ends, without_wire
from synth.support.deadline import check_time, time_up
from synth.targets.network.prefix import Prefix
from synth.targets.network.stacking import stack
from synth.targets.network.tables import TableLayout
from synth.targets.network.walk import MOST_UNITS, Rules, walk

FROZEN_SHARE = 0.15, 0.5
"""A walk freezes at least a random share of Batcher's size, from this range..."""
CASES = 1000, 8000
"""...and goes on until no more than a random number of cases are left, from this one."""
MIRRORED_SHARE = 0.75
"""Of new networks, where the goal has the symmetry."""
UNFOLDED_SHARE = 0.1
"""Of the walks of mirrored networks, those that try giving up the symmetry."""
NEW_SHARE = 0.35
"""A sorter with less than this share of Batcher's size has too little to be worth keeping."""
STACKED_SHARE = 0.8
"""Of new sorters whose size is minimized, those that begin with a stack..."""
SHALLOW_CASES = 2500, 8000
"""...while the others begin greedily, and stop at a random number of cases from this range."""
SPARE_SHARE = 0.25
"""Of new sorters for an odd count, those that are mirrored with a spare wire."""
REPAIRED_CASES = 30_000
"""Once a sorter's first part leaves no more cases than this, repairs finish it. They do as well as
greedy choices, and in many more ways."""
UPHILL_ONE_IN, MIRRORED_UPHILL_ONE_IN = 1000, 450
"""With half as many units to get worse, each can do so more often."""
DRIFTING_SHARE = 0.75
"""Of a large sorter's walks for size, those that ignore depth. If all ended on their shallowest
network, a series of them would keep going back to it."""
LATENESS = 4
"""When depth is minimized, how many comparators it is worth to bring one a layer forward."""


class Improved(NamedTuple):
    pairs: list[Pair]
    valid: bool
    spent: int
    """Evaluations."""


@dataclass(frozen=True)
class Improver:
    """Keeps nothing between calls: all that a walk needs it reads off its table."""

    layout: TableLayout
    minimize: Measure

    def improve(self, pairs: list[Pair], budget: int, rng: np.random.Generator) -> Improved:
        """Finish the network if it is only begun, and search around it."""
        layout = self.layout
        is_new = len(pairs) < NEW_SHARE * layout.baseline.size
        if is_new and self._shrinks_a_sorter:
            return self._new_sorter(budget, rng)
        if layout.mirror_goal is None or not self._is_mirrored(pairs, rng):
            return self._walk(layout.goal, layout.network(pairs).comparators, False, budget, rng)
        if rng.random() > UNFOLDED_SHARE:
            return self._walk(layout.mirror_goal, pairs, True, budget, rng)
        mirrored = self._walk(layout.mirror_goal, pairs, True, budget // 4, rng)
        before = layout.network(mirrored.pairs)
        unfolded: Sequence[Pair] = before.comparators
        if self._shrinks_a_sorter and layout.uses_spare(mirrored.pairs):
            # The deletion that leaves the fewest comparators is seldom the one that walks furthest.
            wire = int(rng.integers(layout.wires))
            unfolded = without_wire(mirrored.pairs, layout.wires, wire, largest=False)
        plain = self._walk(layout.goal, unfolded, False, budget - mirrored.spent, rng)
        after = layout.network(plain.pairs)
        gained = plain.valid and getattr(after, self.minimize) < getattr(before, self.minimize)
        return (plain if gained else mirrored)._replace(spent=mirrored.spent + plain.spent)

    @property
    def _shrinks_a_sorter(self) -> bool:
        return self.layout.goal.sorts and self.minimize == "size"

    def _is_mirrored(self, pairs: list[Pair], rng: np.random.Generator) -> bool:
        if not pairs:
            return rng.random() < MIRRORED_SHARE
        return fold(pairs, self.layout.wires) is not None

    def _new_sorter(self, budget: int, rng: np.random.Generator) -> Improved:
        wires = self.layout.wires if rng.random() < SPARE_SHARE else self.layout.goal.inputs
        prefix = Prefix(Goal(wires), mirrored=wires % 2 == 0)
        is_stacked = rng.random() < STACKED_SHARE
        if is_stacked:
            all(map(prefix.add, prefix.units(stack(wires, rng))))
        cases = REPAIRED_CASES if is_stacked else _log_uniform(SHALLOW_CASES, rng)
        prefix.grow(lambda: prefix.count() <= cases, rng)
        return _walk_after(prefix, [], self._rules(prefix, [], rng), budget, rng)

    def _walk(
        self,
        goal: Goal,
        pairs: Sequence[Pair],
        mirrored: bool,
        budget: int,
        rng: np.random.Generator,
    ) -> Improved:
        prefix = Prefix(goal, mirrored=mirrored)
        rest = self._freeze(prefix, prefix.units(pairs), rng)
        found = _walk_after(prefix, rest, self._rules(prefix, pairs, rng), budget, rng)
        return found._replace(pairs=without_dead_ends(found.pairs, goal))

    def _freeze(self, prefix: Prefix, units: list[Pair], rng: np.random.Generator) -> list[Pair]:
        """Move the first units into the prefix, or greedy ones if need be. Returns the rest."""
        layout = self.layout
        size = 0 if layout.goal.merge else layout.baseline.size * rng.uniform(*FROZEN_SHARE)
        cases = _log_uniform(CASES, rng)

        def is_enough() -> bool:
            return len(prefix.pairs) >= size and prefix.count() <= cases

        for place, unit in enumerate(units):
            check_time()
            if is_enough():
                return units[place:]
            if not prefix.add(unit):
                break
        if self._shrinks_a_sorter:
            size, cases = 0, REPAIRED_CASES
        prefix.grow(is_enough, rng)
        return []

    def _rules(self, prefix: Prefix, pairs: Sequence[Pair], rng: np.random.Generator) -> Rules:
        uphill = MIRRORED_UPHILL_ONE_IN if prefix.mirrored else UPHILL_ONE_IN
        layout, rules = self.layout, Rules(prefix.wires, prefix.mirrored, uphill)
        if self.minimize == "size":
            return rules._replace(drifts=layout.is_large_sorter and rng.random() < DRIFTING_SHARE)
        depth = layout.baseline.depth
        if len(pairs) > layout.baseline.size * 0.8:
            depth = min(depth, layout.network(pairs).depth)
        # Mostly aim a layer lower; sometimes stay at this depth, and shed comparators.
        return rules._replace(depth_aim=depth - int(rng.random() < 0.8), lateness=LATENESS)


def _walk_after(
    prefix: Prefix, rest: list[Pair], rules: Rules, budget: int, rng: np.random.Generator
) -> Improved:
    """The whole network: the prefix, and what a walk makes of the units in `rest`."""
    units = np.zeros(MOST_UNITS, np.uint16)
    units[: len(rest)] = [low << 8 | high for low, high in rest]
    cases, start, seed = prefix.cases(rng), np.array(prefix.depths), int(rng.integers(2**63))
    count, _, spent = walk(units, len(rest), rules, cases, start, budget, seed, time_up())
    check_time()
    rest = [divmod(unit, 256) for unit in units[: max(count, 0)].tolist()]
    pairs = prefix.pairs + (with_mirror(rest, prefix.wires) if prefix.mirrored else rest)
    return Improved(pairs, count >= 0, spent)


def _log_uniform(bounds: tuple[int, int], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(bounds))))
