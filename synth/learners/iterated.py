"""Iterated local search with restarts (Lourenço, Martin and Stützle, 2003).

Several walkers each hand one table to the target's own local improvement, round after round. One
that stops gaining starts again, from nothing or from the first part of a leader's table.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from synth.contract import Batch, Proposal, Space, State, Table
from synth.learners.operators.restoring import side_by_side


@dataclass
class Iterated:
    needs: ClassVar[tuple[str, ...]] = ("improve",)

    walkers: Annotated[int, Meta(ge=1, le=4096)] = 8
    """Tables improved in each round, and so the most cores that are of use."""
    steps: Annotated[int, Meta(ge=1, le=10**9)] = 50_000
    """Evaluations of local improvement for each walker in each round."""
    patience: Annotated[float, Meta(ge=0)] = 1.0
    """A walker may go without gain for this many times the rounds that led to its last gain."""
    leaders: Annotated[int, Meta(ge=1)] = 2
    """How many of the best walkers get more patience, and pass their tables on to restarts."""
    leader_patience: Annotated[float, Meta(ge=0)] = 10.0
    """The patience of a leader."""
    inherit: Annotated[float, Meta(ge=0, le=1)] = 0.5
    """The share of restarts that begin with part of a leader's table."""

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._tables = np.zeros((self.walkers, *space.shape), np.int32)
        self._scores = np.full(self.walkers, -np.inf)
        self._age = np.zeros(self.walkers, np.int64)
        self._age_at_gain = np.zeros(self.walkers, np.int64)
        for walker in range(self.walkers):
            self._restart(walker, self._tables[walker, :0], rng)

    def ask(self, rng: np.random.Generator) -> Proposal:
        return Proposal(self._tables.copy(), improve=self.steps)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        self._tables = batch.tables.copy()
        self._age += 1
        gained = (batch.scores > self._scores) | batch.stale
        self._scores[gained] = batch.scores[gained]
        self._age_at_gain[gained] = self._age[gained]

        # Of equals, the younger leads: the older has had its chance.
        leaders = np.lexsort((self._age, -self._scores))[: self.leaders]
        patience = np.full(self.walkers, self.patience)
        patience[leaders] = self.leader_patience
        for walker in np.flatnonzero(self._age >= (1 + patience) * self._age_at_gain).tolist():
            model = batch.tables[rng.choice(leaders)]
            length = np.count_nonzero(model[:, 0]) if self._space.sequence else len(model)
            kept = rng.integers(length + 1) if rng.random() < self.inherit else 0
            self._restart(walker, model[:kept], rng)

    def snapshot(self) -> State:
        return {
            "tables": self._tables,
            "scores": self._scores,
            "age": self._age,
            "age_at_gain": self._age_at_gain,
        }

    def restore(self, state: State) -> None:
        walkers = side_by_side(state, "tables", "scores", "age", "age_at_gain")
        self._tables, self._scores, self._age, self._age_at_gain = walkers

    def _restart(self, walker: int, head: Table, rng: np.random.Generator) -> None:
        self._tables[walker] = 0 if self._space.sequence else self._space.sample(1, rng)[0]
        self._tables[walker, : len(head)] = head
        self._scores[walker] = -np.inf
        self._age[walker] = self._age_at_gain[walker] = 0
