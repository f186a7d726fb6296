"""Making any table a valid network, for the learners that leave the walk out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synth.contract import Tables
from synth.support.deadline import pieces, time_up
from synth.support.kernels import Cores
from synth.targets.network.prefix import Prefix
from synth.targets.network.tables import COMPARE, TableLayout
from synth.targets.network.walk import MOST_UNITS, Counts, Rules, Words, complete

MOST_CASES = 2**12
"""Where a goal has more, all tables get as much of Batcher's opening as leaves no more."""


@dataclass(frozen=True)
class Completer:
    layout: TableLayout

    def complete(self, tables: Tables, cores: Cores) -> tuple[Tables, Counts, Counts]:
        """Repair each table and drop its idle comparators. Returns tables, sizes and depths."""
        done = [self._complete(piece, cores) for piece in pieces(tables)]
        completed, sizes, depths = map(np.concatenate, zip(*done, strict=True))
        return completed, sizes, depths

    def _complete(self, tables: Tables, cores: Cores) -> tuple[Tables, Counts, Counts]:
        opening, cases = self._opening
        frozen, (rows, _) = len(opening.pairs), self.layout.space.shape
        low, high = tables[..., 1:].min(axis=2), tables[..., 1:].max(axis=2)
        codes = low << 8 | high
        real = (tables[..., 0] == COMPARE) & (low < high) & (high < opening.wires)
        opening_codes = [low << 8 | high for low, high in opening.pairs]
        real[:, :frozen] &= ~np.isin(codes[:, :frozen], opening_codes)
        units = np.zeros((len(tables), MOST_UNITS), np.uint16)
        units[:, :rows] = np.take_along_axis(codes, np.argsort(~real, kind="stable"), axis=1)
        counts, depths = real.sum(axis=1), np.zeros(len(tables), np.int64)
        fixed = Rules(opening.wires, False), cases, np.array(opening.depths), time_up()
        cores.split(
            len(tables), lambda a, b: complete(units[a:b], counts[a:b], depths[a:b], *fixed)
        )

        sizes = np.where(counts < 0, MOST_UNITS, frozen + counts)
        codes[:, :frozen], codes[:, frozen:] = opening_codes, units[:, : rows - frozen]
        completed = np.stack([np.full_like(codes, COMPARE), codes >> 8, codes & 0xFF], axis=2)
        completed[np.arange(rows) >= sizes[:, None]] = 0
        return completed, sizes, np.where(counts < 0, MOST_UNITS, depths)

    @cached_property
    def _opening(self) -> tuple[Prefix, Words]:
        prefix = Prefix(self.layout.goal)
        for pair in self.layout.baseline.comparators:
            if prefix.count() <= MOST_CASES or not prefix.add(pair):
                break
        return prefix, prefix.cases(np.random.default_rng(0))
