"""A generational genetic algorithm, on one island or several."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from synth.contract import Batch, Proposal, Space, State, Tables
from synth.grammar.variation import mutate
from synth.learners.breeding import cross_at_one_point, cross_uniformly, impose_rules, redraw_rows
from synth.learners.selection import Parents, lexicase, ranking, tournament, truncation
from synth.support.deadline import pieces
from synth.support.errors import InputError

Chance = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Islands = NDArray[np.int32]
"""[island, program, row, column]"""

MAX_PROGRAMS = 200_000
FORM_RATE = 0.03
"""A knockout goes by a moving mean of each island's best score, since one score may be luck."""


@dataclass
class Genetic:
    """Breeds a population by selection, crossover and mutation."""

    population: Annotated[int, Meta(ge=2)] = 1000
    """Programs on each island."""
    elites: Count = 1
    """The best programs of an island, which go on unchanged."""
    selection: Literal["auto", "tournament", "truncation", "lexicase"] = "auto"
    """How parents are chosen. `auto` is lexicase where the target gives errors, else tournament."""
    tournament: Annotated[int, Meta(ge=1, le=1000)] = 5
    """Programs in each tournament."""
    breeders: Annotated[float, Meta(gt=0, le=1)] = 0.5
    """Truncation: the share of an island that may breed."""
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
    islands: Annotated[int, Meta(ge=1)] = 1
    """Populations that breed apart."""
    migrate_every: Count = 50
    """Generations between each island's best moving to the next island; 0 for never."""
    cull_every: Count = 0
    """Generations in each stage of a knockout among the islands; 0 for no knockout.

    After a stage the worse half goes, and the rest are scored with that much more effort. The
    winner has a stage to itself, and then new islands begin a knockout twice as long."""
    sprint: Count = 0
    """Generations for one island alone before the first knockout, to serve a short budget."""
    coarse_traits: Count = 0
    """If set, a knockout opens with a stage in which rows that share this many of their first
    traits move as one. The better half of the islands go on from there; the rest start afresh."""
    patience: Count = 200
    """Generations without a better score after which an island starts afresh; 0 for never."""

    def __post_init__(self) -> None:
        if self.elites >= self.population:
            raise InputError(
                f"elites is {self.elites}; use less than population, {self.population}"
            )
        if self.population * self.islands > MAX_PROGRAMS:
            raise InputError(f"population times islands may be at most {MAX_PROGRAMS:,}")

    @property
    def needs(self) -> tuple[str, ...]:
        return ("errors",) * (self.selection == "lexicase") + ("improve",) * (self.improve > 0)

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._fine = _View(space)
        self._coarse = (
            _View(space, self.coarse_traits)
            if self.coarse_traits and self.cull_every
            else self._fine
        )
        self._generation, self._stage_length, self._stage_end = 0, self.cull_every, self.cull_every
        self._begin(rng)
        if self._sprinting:
            self._view, self._stage_end = self._fine, self.sprint
            self._tables: Islands = self._founders(1, rng)
            self._forget_scores()

    @property
    def _sprinting(self) -> bool:
        return self.islands > 1 and self._generation < self.sprint

    def _begin(self, rng: np.random.Generator) -> None:
        self._view = self._coarse
        self._tables = self._founders(self.islands, rng)
        self._forget_scores()

    def _forget_scores(self) -> None:
        self._floors, self._records = np.full((2, len(self._tables)), -np.inf)
        self._form: NDArray[np.float64] = np.zeros(len(self._tables))
        self._stalls = np.zeros(len(self._tables))

    def ask(self, rng: np.random.Generator) -> Proposal:
        floors = self._floors.repeat(self.population) if np.isfinite(self._floors).any() else None
        tables = self._view.expand(self._tables.reshape(-1, *self._view.space.shape))
        effort = 1 if self._sprinting else self.islands // len(self._tables)
        return Proposal(tables, floors, self.improve, effort=effort)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        scores = batch.scores.reshape(-1, self.population)
        told = self._view.reduce(batch.tables)
        tables = told.reshape(self._tables.shape)
        order = ranking(scores, rng)
        elites = tables[np.arange(len(tables))[:, None], order[:, : max(self.elites, 1)]]
        children = self._breed(told, self._choose_parents(batch, scores, rng), rng)
        self._tables = np.concatenate([elites[:, : self.elites], children], axis=1)
        if self.selection == "truncation" and self.elites:
            self._floors = np.sort(scores, axis=1)[:, -self._breeder_count]

        self._generation += 1
        if len(tables) > 1 and self.migrate_every and self._generation % self.migrate_every == 0:
            self._tables[:, -1] = np.roll(elites[:, 0], 1, axis=0)
        self._form += FORM_RATE * (scores.max(axis=1) - self._form)
        self._restart_stalled(scores.max(axis=1), batch.stale, rng)
        if self._generation == self._stage_end:
            self._end_stage(rng)

    def snapshot(self) -> State:
        return {
            "schedule": np.array([self._generation, self._stage_length, self._stage_end]),
            "coarse": np.array(self._view is self._coarse),
            "tables": self._tables.copy(),
            "islands": np.stack([self._floors, self._records, self._form, self._stalls]),
        }

    def restore(self, state: State) -> None:
        self._generation, self._stage_length, self._stage_end = state["schedule"].tolist()
        self._floors, self._records, self._form, self._stalls = state["islands"].copy()
        self._tables = state["tables"].copy()
        self._view = self._coarse if state["coarse"] else self._fine
        if self._tables.shape[1] != self.population or not self._view.space.holds(self._tables):
            raise ValueError("the population does not fit the target's space")

    @property
    def _breeder_count(self) -> int:
        return max(2, round(self.breeders * self.population))

    def _founders(self, islands: int, rng: np.random.Generator) -> Islands:
        space = self._view.space
        tables = space.sample(islands * self.population, rng)
        if space.sequence:
            for piece in pieces(tables):
                lengths = 1 + rng.integers(space.rows, size=(len(piece), 1))
                piece[np.arange(space.rows) >= lengths] = 0
        return tables.reshape(islands, self.population, *space.shape)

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

    def _breed(self, tables: Tables, parents: Parents, rng: np.random.Generator) -> Islands:
        space, children = self._view.space, tables[parents[:, 0]]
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

    def _end_stage(self, rng: np.random.Generator) -> None:
        islands = len(self._tables)
        winners = self._tables[np.argsort(-self._form, stable=True)[: (islands + 1) // 2]]
        if self._generation == self.sprint and self.islands > 1:
            self._begin(rng)
        elif self._view is not self._fine:
            winners, self._view = self._view.expand(winners), self._fine
            self._tables = np.concatenate([winners, self._founders(islands // 2, rng)])
        elif islands > 1:
            self._tables = winners
        else:
            self._stage_length *= 2
            self._begin(rng)
        self._stage_end += self._stage_length
        self._forget_scores()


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
