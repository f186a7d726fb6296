"""Running policies on many worlds at once."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robby import kernels
from robby.alphabet import Alphabet
from robby.automaton import SCORE_MASK, SCORE_SHIFT, SCORE_ZERO, STATE_SHIFT, build_automaton
from robby.world import CAN, SITUATIONS, WALL, World
from synth import Cores, Table, Tables, time_up

LANES = 256
MAX_CELLS = 2**16
"""A position has 16 bits."""
USUAL_WORK = 700
"""Ticks and cells for each world: about twice those of the default one."""
IDLE_LANES = 12
FEWEST_WORLDS = 64


class Simulator:
    """Plays tables, [row, action or next memory], with a row per memory state and situation.

    A key names a series of worlds, which are dealt and played up to `LANES` at a time.
    """

    def __init__(self, world: World, alphabet: Alphabet, memory: int) -> None:
        self.world, self.alphabet, self.memory = world, alphabet, memory
        self.automaton = build_automaton(world, alphabet, memory)

    def play(
        self,
        tables: Tables,
        key: int,
        worlds: int,
        cores: Cores,
        *,
        part: int = 0,
        shared: bool = True,
        shortfall: bool = False,
    ) -> NDArray[np.int32]:
        """[table, world]: the scores. Each `part` of a series has different worlds.

        Unless they are `shared`, each table gets worlds of its own. With `shortfall`, a score is
        counted down from what its world's cans are worth, which leaves out the luck of the deal.
        """
        tables, layout = self.checked(tables), _lay_out(self.world, self.alphabet, worlds)
        deals = -(-worlds // layout.lanes)
        turns = np.arange(deals * len(tables))
        numbers = (part << 32) + (turns // len(tables) if shared else turns)
        games = np.stack([turns % len(tables), numbers], axis=1)
        scores = np.empty((len(games), layout.lanes), np.int32)
        setting = self.automaton, layout, tables, np.uint64(key), self.world.can_reward * shortfall

        def work(start: int, stop: int) -> None:
            kernels.play(*setting, games[start:stop], scores[start:stop], time_up())

        cores.split(len(games), work)
        by_table = scores.reshape(deals, len(tables), layout.lanes).swapaxes(0, 1)
        return by_table.reshape(len(tables), -1)[:, :worlds]

    def affordable(self, worlds: int) -> int:
        """How many of its worlds can be played in about the time of so many usual ones."""
        layout = _lay_out(self.world, self.alphabet, LANES)
        # A tick takes as long for one lane as for a few, and each deal throws its own dice.
        work = layout.ticks * (1 + IDLE_LANES / layout.lanes) + layout.area
        return min(worlds, max(FEWEST_WORLDS, int(worlds * USUAL_WORK / work)))

    def checked(self, tables: Tables) -> Tables:
        """The kernels do not check bounds, so no table reaches them without passing here."""
        shape = (self.memory * len(self.automaton.situations), 2)
        tables = np.ascontiguousarray(tables, np.int32)
        if tables.shape[1:] != shape:
            raise ValueError(f"tables have the shape {tables.shape[1:]}, not {shape}")
        for column, bound in enumerate((len(self.alphabet.scripts), self.memory)):
            if tables[..., column].view(np.uint32).max(initial=0) >= bound:
                raise ValueError(f"column {column} of a table must be from 0 to {bound - 1}")
        return tables


class Standing(NamedTuple):
    """The episodes at one moment. Each array is [lane]."""

    row: NDArray[np.intp]
    column: NDArray[np.intp]
    situation: NDArray[np.intp]
    memory: NDArray[np.intp]
    score: NDArray[np.intp]


class Episodes:
    """One deal, played a step at a time, for those who want to look on."""

    def __init__(self, simulator: Simulator, key: int, *, lanes: int = 1, number: int = 0) -> None:
        self._simulator = simulator
        self._layout = _lay_out(simulator.world, simulator.alphabet, lanes)
        self.lanes = self._layout.lanes
        self._deal = kernels.deal(self._layout, np.uint64(key), number)
        self._entries = simulator.automaton.effects.copy(), simulator.automaton.takes.copy()
        self.steps = 0

    def step(self, table: Table) -> None:
        """Take the action that the table gives, in every lane."""
        automaton, deal = self._simulator.automaton, self._deal
        kernels.install(automaton, self._simulator.checked(table[None])[0], *self._entries)
        throws = deal.throws[self.steps * automaton.depth :][: automaton.depth]
        kernels.advance(
            *self._entries,
            deal.grid,
            deal.episodes,
            deal.dice,
            throws,
            self._layout.pitch,
            automaton.has_states,
        )
        self.steps += 1

    def look(self) -> Standing:
        words = self._deal.episodes
        position = words.astype(np.uint16).astype(np.intp)
        row, column = np.divmod(position % self._layout.area, self._layout.pitch)
        state_size = self._simulator.automaton.memory_unit >> STATE_SHIFT
        return Standing(
            row=row - 1,
            column=column - 1,
            situation=self._deal.grid[position].astype(np.intp),
            memory=((words >> STATE_SHIFT) // state_size).astype(np.intp),
            score=(words >> SCORE_SHIFT & SCORE_MASK).astype(np.intp) - SCORE_ZERO,
        )

    def situations(self) -> NDArray[np.uint8]:
        """[lane, row, column]: what Robby would see from each cell."""
        cells = self._deal.grid[: self.lanes * self._layout.area]
        return cells.reshape(self.lanes, -1, self._layout.pitch)[:, 1:, 1:]

    def cans(self) -> NDArray[np.bool_]:
        """[lane, row, column]"""
        return np.equal(self.situations() % 3, CAN)


@lru_cache(maxsize=32)
def _lay_out(world: World, alphabet: Alphabet, lanes: int) -> kernels.Layout:
    """With this many lanes, or as many as fit."""
    # Each grid brings its north and west walls. The next row and the next grid supply the rest.
    plan = np.pad(np.zeros((world.height, world.width), bool), (1, 0), constant_values=True)
    pitch = world.width + 1
    last_wall = np.ones(pitch + 2, bool)
    lanes = min(lanes, LANES, (MAX_CELLS - len(last_wall)) // plan.size)
    walls = np.concatenate([np.tile(plan.ravel(), lanes), last_wall])
    around = [np.roll(walls, -offset) for offset in (-pitch, pitch, 1, -1)]
    sights = WALL * np.array([*around, walls])
    cells = np.flatnonzero(~plan)
    starts = {"random": cells, "corner": cells[:1], "south-west": cells[[-world.width]]}
    return kernels.Layout(
        bare=np.ravel_multi_index(tuple(sights), SITUATIONS[-1] + 1).astype(np.uint8),
        odds=(~walls * round(world.density * kernels.CERTAIN)).astype(np.uint16),
        starts=starts[world.start],
        pitch=pitch,
        area=plan.size,
        lanes=lanes,
        ticks=world.steps * alphabet.depth,
        faces=alphabet.faces,
    )
