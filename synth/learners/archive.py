"""Keep the best few programs of each length, no two of which behave alike, and edit those.

It goes only by which score is higher, so it suits an objective of any scale. Several archives grow
apart, and one that falls behind starts again, as in Romera-Paredes and others, "Mathematical
discoveries from program search with large language models", 2024, with random edits for the model.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from synth.contract import Batch, Proposal, Space, State, Tables
from synth.grammar.language import lengths
from synth.grammar.variation import mutate
from synth.learners.operators.restoring import side_by_side
from synth.support.errors import InputError

Count = Annotated[int, Meta(ge=1, le=10_000)]


@dataclass
class Archive:
    archives: Annotated[int, Meta(ge=1, le=100)] = 5
    """How many grow apart."""
    children: Count = 32
    """Of each archive, in a round."""
    favour: Annotated[int, Meta(ge=1, le=100)] = 4
    """The leading archive has so many times as many."""
    rivals: Annotated[int, Meta(ge=1, le=100)] = 3
    """A program is dropped once so many that are no longer than it score higher."""
    edits: Annotated[float, Meta(ge=1, le=100)] = 1.5
    """Random edits to each child, on average."""
    crossover_rate: Annotated[float, Meta(ge=0, le=1)] = 0.05
    """The chance that a child takes in some rows from a program of any archive."""
    patience: Count = 30
    """Rounds without a new best after which an archive that is not the leader starts again."""

    def start(self, space: Space, rng: np.random.Generator) -> None:
        if not space.sequence:
            raise InputError("the learner archive needs programs that are sequences of rows")
        self._space = space
        self._tables = np.zeros((0, *space.shape), np.int32)
        self._scores, self._marks = np.zeros(0), np.zeros(0)
        self._homes = np.zeros(0, np.int64)  # [member]: its archive. Higher scores come first.
        self._stalls = np.zeros(self.archives, np.int64)
        self._stale = np.array(False)

    def ask(self, rng: np.random.Generator) -> Proposal:
        if self._stale:
            self._asked = self._homes
            return Proposal(self._tables)
        homes = [*range(self.archives), *[int(self._bests().argmax())] * (self.favour - 1)]
        self._asked = np.repeat(homes, self.children)
        parents = np.concatenate([self._parents(home, rng) for home in homes])
        tables = mutate(parents, self._space, rng, edits=self.edits)
        rate = self.crossover_rate if len(self._tables) else 0
        for at in np.flatnonzero(rng.random(len(tables)) < rate):
            tables[at] = _spliced(parents[at], rng.choice(self._tables), rng)
        return Proposal(tables, floors=self._floors(tables, self._asked))

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        if batch.stale and not self._stale and len(self._homes):
            self._stale = np.array(True)
            return
        if self._stale:
            self._keep(np.zeros(0, np.intp))
        before, self._stale = self._bests(), np.array(False)
        # Programs with the same errors behave alike, even if their lengths part their scores.
        marks = batch.scores if batch.errors is None else batch.errors.sum(axis=1)
        self._tables = np.concatenate([batch.tables, self._tables])
        self._scores = np.concatenate([batch.scores, self._scores])
        self._marks = np.concatenate([marks, self._marks])
        self._homes = np.concatenate([self._asked, self._homes])
        # Of two equals the newer stays, so that an archive drifts where it cannot climb.
        self._keep(np.argsort(-self._scores, kind="stable"))
        alike = np.column_stack([self._homes, self._marks])
        self._keep(np.sort(np.unique(alike, axis=0, return_index=True)[1]))
        self._keep(np.flatnonzero(self._scores >= self._floors(self._tables, self._homes)))

        bests = self._bests()
        self._stalls = np.where(bests > before, 0, self._stalls + 1)
        behind = (self._stalls >= self.patience) & (np.arange(self.archives) != bests.argmax())
        self._stalls[behind] = 0
        self._keep(np.flatnonzero(~behind[self._homes]))

    def snapshot(self) -> State:
        members: State = {"tables": self._tables, "scores": self._scores, "marks": self._marks}
        return members | {"homes": self._homes, "stalls": self._stalls, "stale": self._stale}

    def restore(self, state: State) -> None:
        members = side_by_side(state, "tables", "scores", "marks", "homes")
        self._tables, self._scores, self._marks, self._homes = members
        self._stalls, self._stale = state["stalls"].reshape(self.archives), state["stale"]
        if not np.isin(self._homes, range(self.archives)).all():
            raise ValueError("a program is in none of the archives")

    def _keep(self, members: NDArray[np.intp]) -> None:
        self._tables, self._scores = self._tables[members], self._scores[members]
        self._marks, self._homes = self._marks[members], self._homes[members]

    def _bests(self) -> NDArray[np.float64]:
        """[archive]"""
        own = self._homes == np.arange(self.archives)[:, None]
        return np.asarray(np.where(own, self._scores, -np.inf).max(axis=1, initial=-np.inf))

    def _parents(self, home: int, rng: np.random.Generator) -> Tables:
        """By Zipf's law of their ranks. The empty program comes last, and is always there."""
        blank = np.zeros((1, *self._space.shape), np.int32)
        own = np.concatenate([self._tables[self._homes == home], blank])
        return own[((len(own) + 1) ** rng.random(self.children)).astype(np.intp) - 1]

    def _floors(self, tables: Tables, homes: NDArray[np.int64]) -> NDArray[np.float64]:
        """[program]: the score that it needs, to be kept."""
        rivals = (self._homes == homes[:, None]) & (
            lengths(self._tables) <= lengths(tables)[:, None]
        )
        last = rivals & (rivals.cumsum(axis=1) == self.rivals)
        return np.asarray(np.where(last, self._scores, -np.inf).max(axis=1, initial=-np.inf))


def _spliced(table: Tables, donor: Tables, rng: np.random.Generator) -> Tables:
    """With a run of the donor's rows put in somewhere."""
    own, given = (len(np.trim_zeros(each[:, 0], "b")) + 1 for each in (table, donor))
    at, start = rng.integers([own, given])
    rows = donor[start : rng.integers(start, given) + 1]
    return np.concatenate([table[:at], rows, table[at:]])[: len(table)]
