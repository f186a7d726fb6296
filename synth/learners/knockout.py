"""Successive halving among the genetic learner's subpopulations, for scores that are noisy.

After Jamieson and Talwalkar, "Non-stochastic Best Arm Identification and Hyperparameter
Optimization" (2016).
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from synth.contract import Batch, Proposal, Space, State, Tables
from synth.learners.genetic import Count, Genetic, Subpopulations

MEAN_RATE = 0.03
"""Subpopulations are ranked by a moving mean of their best scores, since one may be luck."""


@dataclass
class Knockout(Genetic):
    """After each stage the worse half goes, and the rest are scored with that much more effort.

    The winner has a stage to itself, and then new subpopulations begin a knockout twice as long.
    """

    subpopulations: Annotated[int, Meta(ge=1)] = 8
    cull_every: Count = 50
    """Generations in each stage; 0 for no knockout."""
    sprint: Count = 0
    """Generations for one subpopulation alone before the first knockout, for a short budget."""
    coarse_traits: Count = 0
    """If set, a knockout opens with a stage in which rows that share this many of their first
    traits move as one. The better half go on from there; the rest start afresh."""

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._fine = self._coarse = _View(space)
        if self.coarse_traits and self.cull_every:
            self._coarse = _View(space, self.coarse_traits)
        self._generation, self._stage_length, self._stage_end = 0, self.cull_every, self.cull_every
        self._begin(self._coarse, self.subpopulations, rng)
        if self._sprinting:
            self._stage_end = self.sprint
            self._begin(self._fine, 1, rng)

    def ask(self, rng: np.random.Generator) -> Proposal:
        proposal = super().ask(rng)
        effort = 1 if self._sprinting else self.subpopulations // len(self._tables)
        return replace(proposal, tables=self._view.expand(proposal.tables), effort=effort)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        super().tell(replace(batch, tables=self._view.reduce(batch.tables)), rng)
        bests = batch.scores.reshape(-1, self.population).max(axis=1)
        self._means += MEAN_RATE * (bests - self._means)
        if self._generation == self._stage_end:
            self._end_stage(rng)

    def snapshot(self) -> State:
        return {
            "schedule": np.array([self._generation, self._stage_length, self._stage_end]),
            "coarse": np.array(self._view is self._coarse),
            "tables": self._tables.copy(),
            "islands": np.stack([self._floors, self._records, self._means, self._stalls]),
        }

    def restore(self, state: State) -> None:
        generation, self._stage_length, self._stage_end = state["schedule"].tolist()
        self._use(self._coarse if state["coarse"] else self._fine)
        self._means, progress = state["islands"][2].copy(), np.delete(state["islands"], 2, axis=0)
        super().restore(state | {"generation": generation, "progress": progress})

    @property
    def _sprinting(self) -> bool:
        return self.subpopulations > 1 and self._generation < self.sprint

    def _use(self, view: "_View") -> None:
        self._view, self._space = view, view.space

    def _begin(self, view: "_View", subpopulations: int, rng: np.random.Generator) -> None:
        self._use(view)
        self._start_from(self._founders(subpopulations, rng))

    def _start_from(self, tables: Subpopulations) -> None:
        super()._start_from(tables)
        self._means = np.zeros(len(tables))

    def _end_stage(self, rng: np.random.Generator) -> None:
        left = len(self._tables)
        winners = self._tables[np.argsort(-self._means, stable=True)[: (left + 1) // 2]]
        if self._generation == self.sprint and self.subpopulations > 1:
            self._begin(self._coarse, self.subpopulations, rng)
        elif self._view is not self._fine:
            winners = self._view.expand(winners)
            self._use(self._fine)
            self._start_from(np.concatenate([winners, self._founders(left // 2, rng)]))
        elif left > 1:
            self._start_from(winners)
        else:
            self._stage_length *= 2
            self._begin(self._coarse, self.subpopulations, rng)
        self._stage_end += self._stage_length


class _View:
    """A space with one row for each group of rows that share their first `traits`, if given."""

    def __init__(self, space: Space, traits: int | None = None) -> None:
        self.space, self._groups = space, None
        if traits is not None and space.traits is not None:
            shared, self._firsts, groups = np.unique(
                space.traits[:, :traits], axis=0, return_index=True, return_inverse=True
            )
            self.space = replace(space, rows=len(shared), traits=shared)
            self._groups = groups.ravel()

    def expand(self, tables: Tables) -> Tables:
        return tables if self._groups is None else tables.take(self._groups, axis=-2)

    def reduce(self, tables: Tables) -> Tables:
        return tables if self._groups is None else tables.take(self._firsts, axis=-2)
