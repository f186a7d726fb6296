"""The compiled simulator.

Many worlds, called lanes, advance in lockstep and without branches, so that the processor
overlaps their steps. Each cell holds the number of the situation that Robby would see there,
which makes a tick two look-ups and an addition. Indices are unsigned, to spare Numba's check
for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint16, uint32, uint64
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from robby.automaton import SCORE_MASK, SCORE_SHIFT, SCORE_ZERO, STATE_SHIFT, Automaton
from synth import inline, kernel

NORTH, SOUTH, EAST, WEST, HERE = 81, 27, 9, 3, 1
"""What a can on each side adds to a situation's number."""
SITUATION_COUNT = 243
CERTAIN = 1 << 15
GOLDEN = uint64(0x9E3779B97F4A7C15)


class Layout(NamedTuple):
    """The lanes' grids, end to end in one row of cells, with one wall between neighbours."""

    bare: NDArray[uint8]
    """[cell]: its situation when there are no cans."""
    odds: NDArray[uint16]
    """[cell]: its chance of a can, out of CERTAIN. Walls have none."""
    starts: NDArray[np.intp]
    """The cells of the first lane where Robby may start."""
    pitch: int
    """Cells from one row to the next."""
    area: int
    """Cells from one lane to the next."""
    lanes: int
    ticks: int
    faces: int


class Deal(NamedTuple):
    """A fresh world for each lane."""

    grid: NDArray[uint8]
    """[cell]: its situation."""
    episodes: NDArray[uint64]
    """[lane]: position, score and state, packed."""
    dice: NDArray[uint16]
    """Rolls, each times the number of situations."""
    throws: NDArray[np.intp]
    """[tick]: where in `dice` the lanes' rolls begin."""
    cans: NDArray[uint8]
    """[cell]: 1 where there is a can."""


@inline
def _mix(bits: uint64) -> uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inline
def _below(word: uint64, bound: int) -> int:
    return int(np.int64((word >> uint64(32)) * uint64(bound) >> uint64(32)))


@kernel
def deal(layout: Layout, key: uint64, number: int) -> Deal:
    """The worlds depend on the key and the deal's number alone."""
    cells, lanes, ticks, faces = len(layout.bare), layout.lanes, layout.ticks, layout.faces
    span = ticks + lanes
    words = np.empty(2 * span + cells // 4 + 1, uint64)
    counter = _mix(_mix(key) + uint64(number))
    for index in range(len(words)):
        counter += GOLDEN
        words[index] = _mix(counter)

    episodes = np.empty(lanes, uint64)
    for lane in range(lanes):
        start = layout.starts[_below(words[lane], len(layout.starts))]
        episodes[lane] = (SCORE_ZERO << SCORE_SHIFT) + lane * layout.area + start

    # A lane's roll is (a[tick] + b[tick + lane]) % faces. That is a few hundred random numbers
    # in place of ticks * lanes, yet each episode's rolls are independent, and so are any two
    # episodes, which is all that a mean and its standard error need.
    throws, dice = np.empty(ticks, np.intp), np.empty((faces, span), uint16)
    for tick in range(ticks):
        throws[tick] = _below(words[lanes + tick], faces) * span + tick
    for place in range(span):
        b = _below(words[span + place], faces)
        for a in range(faces):
            dice[a, place] = (a + b - faces * (a + b >= faces)) * SITUATION_COUNT

    cans, noise, odds = np.empty(cells, uint8), words[2 * span :].view(uint16), layout.odds
    for cell in range(cells):
        cans[cell] = noise[cell] >> 1 < odds[cell]
    grid, pitch = layout.bare.copy(), layout.pitch
    inside, here, north, south = grid[pitch:], cans[pitch:], cans, cans[2 * pitch :]
    east, west = cans[pitch + 1 :], cans[pitch - 1 :]
    for cell in range(cells - 2 * pitch):
        around = NORTH * north[cell] + SOUTH * south[cell] + EAST * east[cell] + WEST * west[cell]
        inside[cell] += around + HERE * here[cell]
    return Deal(grid, episodes, dice.ravel(), throws, cans)


@kernel
def install(
    automaton: Automaton, table: NDArray[np.int32], effects: NDArray[uint64], takes: NDArray[uint8]
) -> None:
    """Write a policy, [row, action or next memory], into copies of the automaton's entries."""
    action_effects, action_takes = automaton.action_effects, automaton.action_takes
    situations, faces = automaton.situations, action_effects.shape[1]
    for memory in range(len(table) // len(situations)):
        for index in range(len(situations)):
            row, situation = memory * len(situations) + index, uint64(situations[index])
            action = uint64(table[row, 0])
            jump = uint64(table[row, 1] - memory) * automaton.memory_unit
            for die in range(faces):
                entry = uint64((memory * faces + die) * SITUATION_COUNT) + situation
                effects[entry] = action_effects[action, die, situation] + jump
                takes[entry] = action_takes[action, die, situation]


@kernel
def advance(
    effects: NDArray[uint64],
    takes: NDArray[uint8],
    grid: NDArray[uint8],
    episodes: NDArray[uint64],
    dice: NDArray[uint16],
    throws: NDArray[np.intp],
    pitch: int,
    has_states: bool,
) -> None:
    """Run every lane for one tick for each throw."""
    lifted = np.empty(len(episodes), uint16)
    row, one = uint64(pitch), uint64(1)
    quads = as_strided(grid[:4].view(uint32), (len(grid) - 3,), (1,))
    for throw in throws:
        rolls, count = dice[throw:], uint64(0)
        for lane in range(len(episodes)):
            episode = episodes[lane]
            position = uint16(episode)
            entry = uint64(rolls[lane]) + grid[position]
            if has_states:  # The compiler makes a loop for each case.
                entry += episode >> uint64(STATE_SHIFT)
            episodes[lane] = episode + effects[entry]
            # Every lane writes to the queue, but only one that lifts a can keeps its place.
            lifted[count] = position
            count += takes[entry]
        for index in range(count):
            cell = uint64(lifted[index])
            grid[cell + row] -= NORTH
            grid[cell - row] -= SOUTH
            quads[cell - one] -= EAST + (HERE << 8) + (WEST << 16)


@kernel
def play(
    automaton: Automaton,
    layout: Layout,
    tables: NDArray[np.int32],
    key: uint64,
    can_reward: int,
    games: NDArray[np.intp],
    scores: NDArray[np.int32],
    time_up: NDArray[np.bool_],
) -> None:
    """Fill `scores`, [game, lane], for games given as [game, number of the table or the deal].

    `can_reward` is taken off a score for each can that its world began with.
    """
    effects, takes = automaton.effects.copy(), automaton.takes.copy()
    zero = np.full(layout.lanes, SCORE_ZERO)
    for game in range(len(games)):
        if time_up[0]:
            return
        table, number = games[game]
        if game == 0 or number != games[game - 1, 1]:
            worlds = deal(layout, key, number)
            if can_reward:
                for lane in range(layout.lanes):
                    cans = worlds.cans[lane * layout.area : (lane + 1) * layout.area]
                    zero[lane] = SCORE_ZERO + can_reward * np.int64(cans.sum())
        if game == 0 or table != games[game - 1, 0]:
            install(automaton, tables[table], effects, takes)
        grid, episodes = worlds.grid, worlds.episodes
        if game + 1 < len(games) and number == games[game + 1, 1]:
            grid, episodes = grid.copy(), episodes.copy()
        advance(
            effects,
            takes,
            grid,
            episodes,
            worlds.dice,
            worlds.throws,
            layout.pitch,
            automaton.has_states,
        )
        for lane in range(layout.lanes):
            scores[game, lane] = np.int64(episodes[lane] >> SCORE_SHIFT & SCORE_MASK) - zero[lane]
