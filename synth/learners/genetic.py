"""A generational genetic algorithm, in one population or in several that exchange their best."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from synth.contract import Batch, Proposal, Space, State, Tables
from synth.grammar.variation import mutate
from synth.learners.operators.breeding import (
    cross_at_one_point,
    cross_uniformly,
    impose_rules,
    redraw_rows,
)
from synth.learners.operators.selection import Parents, lexicase, ranking, tournament, truncation
from synth.support.deadline import pieces
from synth.support.errors import InputError

Chance = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Subpopulations = NDArray[np.int32]
"""[subpopulation, program, row, column]"""

MAX_PROGRAMS = 200_000


@dataclass
class Genetic:
    """Breeds a population by selection, crossover and mutation."""

    population: Annotated[int, Meta(ge=2)] = 1000
    """Programs in each subpopulation."""
    elites: Count = 1
    """The best programs of a subpopulation, which go on unchanged."""
    selection: Literal["auto", "tournament", "truncation", "lexicase"] = "auto"
    """How parents are chosen. `auto` is lexicase where the target gives errors, else tournament."""
    tournament: Annotated[int, Meta(ge=1, le=1000)] = 5
    """Programs in each tournament."""
    breeders: Annotated[float, Meta(gt=0, le=1)] = 0.5
    """Truncation: the share of a subpopulation that may breed."""
    weight_power: Annotated[float, Meta(ge=0)] = 2.0
    """Truncation: a breeder's weight is its lead over the worst breeder, to this power."""
    crossover: Literal["uniform", "one_point"] = "one_point"
    """`uniform` tosses a coin for each row; `one_point` joins a head to a tail."""
    crossover_rate: Chance = 0.2
    """The chance that a child has two parents."""
    edits: Annotated[float, Meta(ge=0, le=1000)] = 1.5
    """Random edits to each child, on average. A sequence gets at least one."""
    mutation_rate: Chance | None = None
    """If set, each row is redrawn with this chance, in place of `edits`."""
    rule_rate: Chance = 0.0
    """The chance that a child also has many alike rows changed at once, where rows have traits."""
    improve: Count = 0
    """Evaluations of the target's own local improvement for each child."""
    subpopulations: Annotated[int, Meta(ge=1)] = 1
    """How many breed apart."""
    migrate_every: Count = 50
    """Generations between each subpopulation's best moving to the next; 0 for never."""
    patience: Count = 200
    """Generations without a better score after which a subpopulation starts afresh; 0 for never."""

    def __post_init__(self) -> None:
        if self.elites >= self.population:
            raise InputError(
                f"elites is {self.elites}; use less than population, {self.population}"
            )
        if self.population * self.subpopulations > MAX_PROGRAMS:
            raise InputError(f"population times subpopulations may be at most {MAX_PROGRAMS:,}")

    @property
    def needs(self) -> tuple[str, ...]:
        return ("errors",) * (self.selection == "lexicase") + ("improve",) * (self.improve > 0)

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._space, self._generation = space, 0
        self._start_from(self._founders(self.subpopulations, rng))

    def _start_from(self, tables: Subpopulations) -> None:
        self._tables = tables
        self._floors, self._records = np.full((2, len(tables)), -np.inf)
        self._stalls = np.zeros(len(tables))

    def ask(self, rng: np.random.Generator) -> Proposal:
        floors = self._floors.repeat(self.population) if np.isfinite(self._floors).any() else None
        return Proposal(self._tables.reshape(-1, *self._space.shape), floors, self.improve)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        scores = batch.scores.reshape(-1, self.population)
        tables = batch.tables.reshape(self._tables.shape)
        order = ranking(scores, rng)
        elites = tables[np.arange(len(tables))[:, None], order[:, : max(self.elites, 1)]]
        children = self._breed(batch.tables, self._choose_parents(batch, scores, rng), rng)
        self._tables = np.concatenate([elites[:, : self.elites], children], axis=1)
        if self.selection == "truncation" and self.elites:
            self._floors = np.sort(scores, axis=1)[:, -self._breeder_count]

        self._generation += 1
        if len(tables) > 1 and self.migrate_every and self._generation % self.migrate_every == 0:
            self._tables[:, -1] = np.roll(elites[:, 0], 1, axis=0)
        self._restart_stalled(scores.max(axis=1), batch.stale, rng)

    def snapshot(self) -> State:
        return {
            "generation": np.array(self._generation),
            "tables": self._tables.copy(),
            "progress": np.stack([self._floors, self._records, self._stalls]),
        }

    def restore(self, state: State) -> None:
        self._generation, self._tables = int(state["generation"]), state["tables"].copy()
        self._floors, self._records, self._stalls = state["progress"].copy()
        if self._tables.shape[1] != self.population or not self._space.holds(self._tables):
            raise ValueError("the population does not fit the target's space")

    @property
    def _breeder_count(self) -> int:
        return max(2, round(self.breeders * self.population))

    def _founders(self, subpopulations: int, rng: np.random.Generator) -> Subpopulations:
        space = self._space
        tables = space.sample(subpopulations * self.population, rng)
        if space.sequence:
            for piece in pieces(tables):
                lengths = 1 + rng.integers(space.rows, size=(len(piece), 1))
                piece[np.arange(space.rows) >= lengths] = 0
        return tables.reshape(subpopulations, self.population, *space.shape)

    def _choose_parents(
        self, batch: Batch, scores: NDArray[np.float64], rng: np.random.Generator
    ) -> Parents:
        """[child, parent]: places in the batch."""
        children = self.population - self.elites
        if self.selection == "truncation":
            parents = truncation(
                scores, children, rng, breeders=self._breeder_count, power=self.weight_power
            )
        elif self.selection == "tournament" or batch.errors is None:
            parents = tournament(scores, children, rng, size=self.tournament)
        else:
            errors = batch.errors.reshape(*scores.shape, batch.errors.shape[1])
            parents = lexicase(errors, scores, children, rng)
        return (parents + self.population * np.arange(len(scores))[:, None, None]).reshape(-1, 2)

    def _breed(self, tables: Tables, parents: Parents, rng: np.random.Generator) -> Subpopulations:
        space, children = self._space, tables[parents[:, 0]]
        crossed = np.flatnonzero(rng.random(len(children)) < self.crossover_rate)
        if self.crossover == "uniform":
            coins = rng.integers(2, size=(len(crossed), space.rows), dtype=np.bool_)
            cross_uniformly(children, crossed, tables, parents[crossed, 1], coins)
        else:
            cross_at_one_point(children, crossed, tables, parents[crossed, 1], space.sequence, rng)

        if self.mutation_rate is not None:
            redraw_rows(children, space, self.mutation_rate, rng)
        elif space.sequence:
            children = mutate(children, space, rng, edits=max(1, self.edits))
        else:
            redraw_rows(children, space, min(1, self.edits / space.rows), rng)
        if self.rule_rate:
            impose_rules(children, space, self.rule_rate, rng)
        return children.reshape(-1, self.population - self.elites, *space.shape)

    def _restart_stalled(
        self, bests: NDArray[np.float64], stale: bool, rng: np.random.Generator
    ) -> None:
        better = stale | (bests > self._records)
        self._records = np.where(better, bests, self._records)
        self._stalls = np.where(better, 0, self._stalls + 1)
        if self.patience and (stalled := self._stalls >= self.patience).any():
            self._tables[stalled] = self._founders(stalled.sum(), rng)
            self._floors[stalled] = self._records[stalled] = -np.inf
