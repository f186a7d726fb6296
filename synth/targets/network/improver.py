"""Setting up walks: where to begin, what to freeze, whether to mirror, what depth to aim for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synth.contract import Tables
from synth.networks.goal import Goal
from synth.networks.network import Measure, Pair, fold, with_mirror, without_dead_ends, without_wire
from synth.support.deadline import check_time, pieces, time_up
from synth.support.kernels import Cores
from synth.targets.network.prefix import Prefix
from synth.targets.network.stacking import stack
from synth.targets.network.tables import COMPARE, TableLayout
from synth.targets.network.walk import Counts, Rules, Words, complete, walk

ROOM = 1024
"""The most units in a network while it is being repaired."""
FROZEN_SHARE = 0.2, 0.55
"""A walk freezes at least a random share of Batcher's size, from this range..."""
CASES = 1000, 8000
"""...and goes on until no more than a random number of cases are left, from this one."""
MIRRORED_SHARE = 0.75
"""Of new networks, where the goal has the symmetry."""
UNFOLDED_SHARE = 0.1
"""Of the walks of mirrored networks, those that try giving up the symmetry."""
NEW_SHARE = 0.35
"""A sorter with less than this share of Batcher's size has too little to be worth keeping."""
STACKED_SHARE = 0.85
"""Of new sorters whose size is minimized, those that begin with a stack and not greedily."""
SPARE_SHARE = 0.3
"""Of those, for an odd count, the ones that are mirrored with a spare wire."""
STACKS = 4
"""How many compete to begin one network, on half of its budget."""
INNER_BUDGET_SHARE = 0.01
"""What is spent on each smaller sorter in a stack."""
REPAIRED_SHARE = 0.8
"""Of the sorters that are only begun, those that repairs go on with, and not greedy choices..."""
REPAIRED_CASES = 30_000
"""...once no more than this many cases are left."""
MIRRORED_UPHILL_ONE_IN = 350
"""For a large sorter. With half as many units to get worse, each can do so more often."""
REDONE_SHARE = 0.3
"""Of a large sorter's walks for size, those that keep only the prefix..."""
REDONE_UNITS = 42
"""...if the rest is so short that one walk can find another as good."""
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
        if is_new and self._shrinks_a_sorter and rng.random() < STACKED_SHARE:
            return self._walk_from_stacks(budget, rng)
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

    def complete(self, tables: Tables, cores: Cores) -> tuple[Tables, Counts, Counts]:
        """Repair each table and drop its idle comparators. Returns tables, sizes and depths.

        Beyond 12 inputs there are too many cases to start from nothing, so the tables all get
        the opening of Batcher's network.
        """
        done = [self._complete(piece, cores) for piece in pieces(tables)]
        completed, sizes, depths = map(np.concatenate, zip(*done, strict=True))
        return completed, sizes, depths

    def _complete(self, tables: Tables, cores: Cores) -> tuple[Tables, Counts, Counts]:
        opening, cases = self._opening
        frozen, (rows, _) = len(opening.pairs), self.layout.space.shape
        low, high = tables[..., 1:].min(axis=2), tables[..., 1:].max(axis=2)
        codes = low << 8 | high
        real = (tables[..., 0] == COMPARE) & (low < high) & (high < opening.wires)
        opening_codes = _encode(opening.pairs)
        real[:, :frozen] &= ~np.isin(codes[:, :frozen], opening_codes)
        units = np.zeros((len(tables), ROOM), np.uint16)
        units[:, :rows] = np.take_along_axis(codes, np.argsort(~real, kind="stable"), axis=1)
        counts, depths = real.sum(axis=1), np.zeros(len(tables), np.int64)
        fixed = Rules(opening.wires, False), cases, np.array(opening.depths), time_up()
        cores.split(
            len(tables), lambda a, b: complete(units[a:b], counts[a:b], depths[a:b], *fixed)
        )

        sizes = np.where(counts < 0, ROOM, frozen + counts)
        codes[:, :frozen], codes[:, frozen:] = opening_codes, units[:, : rows - frozen]
        completed = np.stack([np.full_like(codes, COMPARE), codes >> 8, codes & 0xFF], axis=2)
        completed[np.arange(rows) >= sizes[:, None]] = 0
        return completed, sizes, np.where(counts < 0, ROOM, depths)

    @cached_property
    def _opening(self) -> tuple[Prefix, Words]:
        prefix = Prefix(self.layout.goal)
        for pair in self.layout.baseline.comparators:
            if prefix.count() <= 2**12 or not prefix.add(pair):
                break
        return prefix, prefix.cases(np.random.default_rng(0))

    def _is_mirrored(self, pairs: list[Pair], rng: np.random.Generator) -> bool:
        if not pairs:
            return rng.random() < MIRRORED_SHARE
        return fold(pairs, self.layout.wires) is not None

    def _walk_from_stacks(self, budget: int, rng: np.random.Generator) -> Improved:
        """Give a few stacks a short walk each, and the best of them the rest of the budget."""
        wires = self.layout.wires if rng.random() < SPARE_SHARE else self.layout.goal.inputs
        spent = 0

        def finish(pairs: list[Pair], width: int) -> list[Pair]:
            nonlocal spent
            share = 0.5 / STACKS if width == wires else INNER_BUDGET_SHARE
            found = _finish_stack(pairs, width, int(budget * share), rng)
            spent += found.spent
            return found.pairs

        best = min((finish(stack(wires, finish, rng), wires) for _ in range(STACKS)), key=len)
        found = self._walk(Goal(wires), best, wires % 2 == 0, budget - spent, rng)
        return found._replace(spent=spent + found.spent)

    def _walk(
        self,
        goal: Goal,
        pairs: Sequence[Pair],
        mirrored: bool,
        budget: int,
        rng: np.random.Generator,
    ) -> Improved:
        prefix = Prefix(goal, mirrored=mirrored)
        rest = self._freeze(prefix, _units(pairs, prefix), goal, rng)
        rules = Rules(goal.inputs, mirrored, *self._depth_rule(pairs, rng))
        if self._shrinks_a_sorter and self.layout.is_large_sorter:
            uphill = MIRRORED_UPHILL_ONE_IN if mirrored else rules.uphill_one_in
            rules = rules._replace(uphill_one_in=uphill, drifts=rng.random() < DRIFTING_SHARE)
            if len(rest) <= REDONE_UNITS and rng.random() < REDONE_SHARE:
                rest = []
        found = _walk_after(prefix, rest, rules, budget, rng)
        return found._replace(pairs=without_dead_ends(found.pairs, goal))

    def _freeze(
        self, prefix: Prefix, pairs: list[Pair], goal: Goal, rng: np.random.Generator
    ) -> list[Pair]:
        """Move the first units into the prefix, or greedy ones if need be. Returns the rest."""
        size = 0 if goal.merge else self.layout.baseline.size * rng.uniform(*FROZEN_SHARE)
        cases = np.exp(rng.uniform(*np.log(CASES)))

        def is_enough() -> bool:
            check_time()
            return len(prefix.pairs) >= size and prefix.count() <= cases

        for place in range(len(pairs) + 1):
            if is_enough():
                return pairs[place:]
            if place == len(pairs) or not prefix.add(pairs[place]):
                break
        if pairs and self._shrinks_a_sorter and rng.random() < REPAIRED_SHARE:
            size, cases = min(size, self.layout.baseline.size * FROZEN_SHARE[0]), REPAIRED_CASES
        if not is_enough():
            any(is_enough() for _ in prefix.grow(rng))
        return []

    def _depth_rule(self, pairs: Sequence[Pair], rng: np.random.Generator) -> tuple[int, int]:
        """Mostly aim a layer lower; sometimes stay at this depth, and shed comparators."""
        if self.minimize == "size":
            return 0, 0
        depth = self.layout.baseline.depth
        if len(pairs) > self.layout.baseline.size * 0.8:
            depth = min(depth, self.layout.network(pairs).depth)
        return depth - int(rng.random() < 0.8), LATENESS


def _finish_stack(pairs: list[Pair], wires: int, budget: int, rng: np.random.Generator) -> Improved:
    """Repairs alone join a stack's parts as well as greedy choices do, and in many more ways."""
    prefix = Prefix(Goal(wires), mirrored=wires % 2 == 0)
    all(map(prefix.add, _units(pairs, prefix)))
    if prefix.count() > REPAIRED_CASES:
        any(prefix.count() <= REPAIRED_CASES for _ in prefix.grow(rng))
    return _walk_after(prefix, [], Rules(wires, prefix.mirrored), budget, rng)


def _walk_after(
    prefix: Prefix, rest: list[Pair], rules: Rules, budget: int, rng: np.random.Generator
) -> Improved:
    """The whole network: the prefix, and what a walk makes of the units in `rest`."""
    units = np.zeros(ROOM, np.uint16)
    units[: len(rest)] = _encode(rest)
    cases, start, seed = prefix.cases(rng), np.array(prefix.depths), int(rng.integers(2**63))
    count, _, spent = walk(units, len(rest), rules, cases, start, budget, seed, time_up())
    check_time()
    rest = [divmod(unit, 256) for unit in units[: max(count, 0)].tolist()]
    pairs = prefix.pairs + (with_mirror(rest, prefix.wires) if prefix.mirrored else rest)
    return Improved(pairs, count >= 0, spent)


def _units(pairs: Sequence[Pair], prefix: Prefix) -> list[Pair]:
    return (fold(pairs, prefix.wires) or []) if prefix.mirrored else list(pairs)


def _encode(pairs: Sequence[Pair]) -> list[int]:
    return [low << 8 | high for low, high in pairs]
