"""Setting up walks: which comparators to freeze, whether to mirror, and what depth to aim for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synth.contract import Tables
from synth.networks.goal import Goal
from synth.networks.network import Measure, Pair, fold, with_mirror, without_dead_ends
from synth.support.deadline import check_time, pieces, time_up
from synth.support.kernels import Cores
from synth.targets.network.prefix import Prefix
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
        if layout.mirror_goal is None or not self._is_mirrored(pairs, rng):
            return self._walk(layout.goal, layout.network(pairs).comparators, False, budget, rng)
        if rng.random() > UNFOLDED_SHARE:
            return self._walk(layout.mirror_goal, pairs, True, budget, rng)
        mirrored = self._walk(layout.mirror_goal, pairs, True, budget // 4, rng)
        before = layout.network(mirrored.pairs)
        plain = self._walk(layout.goal, before.comparators, False, budget - mirrored.spent, rng)
        after = layout.network(plain.pairs)
        gained = plain.valid and getattr(after, self.minimize) < getattr(before, self.minimize)
        return (plain if gained else mirrored)._replace(spent=mirrored.spent + plain.spent)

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
        fixed = Rules(opening.wires, False, 0, 0), cases, np.array(opening.depths), time_up()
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

    def _walk(
        self,
        goal: Goal,
        pairs: Sequence[Pair],
        mirrored: bool,
        budget: int,
        rng: np.random.Generator,
    ) -> Improved:
        rest = (fold(pairs, goal.inputs) or []) if mirrored else list(pairs)
        prefix, rest = self._freeze(Prefix(goal, mirrored=mirrored), rest, goal, rng)
        units = np.zeros(ROOM, np.uint16)
        units[: len(rest)] = _encode(rest)
        rules = Rules(goal.inputs, mirrored, *self._depth_rule(pairs, rng))
        cases, start, seed = prefix.cases(rng), np.array(prefix.depths), int(rng.integers(2**63))
        count, _, taken = walk(units, len(rest), rules, cases, start, budget, seed, time_up())
        check_time()
        rest = [divmod(unit, 256) for unit in units[: max(count, 0)].tolist()]
        found = prefix.pairs + (with_mirror(rest, goal.inputs) if mirrored else rest)
        return Improved(without_dead_ends(found, goal), count >= 0, taken)

    def _freeze(
        self, prefix: Prefix, pairs: list[Pair], goal: Goal, rng: np.random.Generator
    ) -> tuple[Prefix, list[Pair]]:
        """Move the first comparators into the prefix, and greedy ones if they run out."""
        size = 0 if goal.merge else self.layout.baseline.size * rng.uniform(*FROZEN_SHARE)
        cases = np.exp(rng.uniform(*np.log(CASES)))

        def is_enough() -> bool:
            check_time()
            return len(prefix.pairs) >= size and prefix.count() <= cases

        for place in range(len(pairs) + 1):
            if is_enough():
                return prefix, pairs[place:]
            if place == len(pairs) or not prefix.add(pairs[place]):
                break
        any(is_enough() for _ in prefix.grow(rng))
        return prefix, []

    def _depth_rule(self, pairs: Sequence[Pair], rng: np.random.Generator) -> tuple[int, int]:
        """Mostly aim a layer lower; sometimes stay at this depth, and shed comparators."""
        if self.minimize == "size":
            return 0, 0
        depth = self.layout.baseline.depth
        if len(pairs) > self.layout.baseline.size * 0.8:
            depth = min(depth, self.layout.network(pairs).depth)
        return depth - int(rng.random() < 0.8), LATENESS


def _encode(pairs: Sequence[Pair]) -> list[int]:
    return [low << 8 | high for low, high in pairs]
