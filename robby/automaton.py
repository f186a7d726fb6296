"""The rules as a table: a finite automaton that the simulator runs without knowing them.

In one tick the automaton makes one move of an action's script. Its state is Robby's memory and
the part of the script that is still to come. An episode is one 64-bit word,

    [ 63..44: where the state's entries begin | 43..16: score + SCORE_ZERO | 15..0: position ]

and an entry of the table is what to add to that word, given the state, the die and the situation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robby.alphabet import DIRECTIONS, Alphabet, Script
from robby.world import CAN, SITUATIONS, WALL, World
from synth import InputError

SCORE_SHIFT, STATE_SHIFT = 16, 44
SCORE_MASK = (1 << STATE_SHIFT - SCORE_SHIFT) - 1
SCORE_ZERO = SCORE_MASK // 2
MAX_ENTRIES = 1 << (64 - STATE_SHIFT)
MAX_MEMORY = 32


class Automaton(NamedTuple):
    """Everything but the policy, in the form that the kernels take."""

    action_effects: NDArray[np.uint64]
    """[action, die, situation]: the entry for an action's first tick."""
    action_takes: NDArray[np.uint8]
    """[action, die, situation]: 1 where that tick lifts a can."""
    effects: NDArray[np.uint64]
    """[state, die, situation], flat. The first states, one per memory, await a policy."""
    takes: NDArray[np.uint8]
    situations: NDArray[np.intp]
    """The situations that a policy's rows stand for, in each state of memory."""
    memory_unit: np.uint64
    """What to add to an episode to raise its memory by one."""
    depth: int
    """Ticks in one action."""
    has_states: bool
    """False if every episode stays in state 0."""


def build_automaton(world: World, alphabet: Alphabet, memory: int) -> Automaton:
    if not 1 <= memory <= MAX_MEMORY:
        raise InputError(f"memory is {memory}; use 1 to {MAX_MEMORY} states")
    depth, faces = alphabet.depth, alphabet.faces
    # Scripts are padded to one length, so that all episodes finish their actions together.
    rolled = [
        [(*outcomes[die % len(outcomes)], *["stay"] * depth)[:depth] for die in range(faces)]
        for outcomes in alphabet.outcomes
    ]
    tails = {script[done:] for scripts in rolled for script in scripts for done in range(1, depth)}
    phases: list[Script] = [(), *sorted(tails)]
    state_size = faces * len(SITUATIONS)
    if len(phases) * memory * state_size > MAX_ENTRIES:
        raise InputError("these actions are too long and too random for this much memory")

    def entries(script: Script, phase: int) -> NDArray[np.int64]:
        """[effect or take, situation] of the script's next move."""
        shift, reward, take = _consequences(script[0], world)
        jump = (phases.index(script[1:]) - phase) * memory * state_size
        effect = shift + (reward << SCORE_SHIFT) + (np.int64(jump) << STATE_SHIFT)
        return np.stack([effect, take])

    first = np.array([[entries(script, 0) for script in scripts] for scripts in rolled])
    later = np.zeros((2, len(phases), memory * faces, len(SITUATIONS)), np.int64)
    for phase in range(1, len(phases)):
        later[:, phase] = entries(phases[phase], phase)[:, None]
    return Automaton(
        action_effects=first[:, :, 0].astype(np.uint64),
        action_takes=first[:, :, 1].astype(np.uint8),
        effects=later[0].ravel().astype(np.uint64),
        takes=later[1].ravel().astype(np.uint8),
        situations=world.situations,
        memory_unit=np.uint64(state_size << STATE_SHIFT),
        depth=depth,
        has_states=len(phases) * memory > 1,
    )


def _consequences(move: str, world: World) -> NDArray[np.int64]:
    """[change of position, reward or take; situation] of one move."""
    north, south, east, west, here = SITUATIONS.T
    shift, reward, take = consequences = np.zeros((3, len(SITUATIONS)), np.int64)
    if move == "pick_up":
        take[:] = here == CAN
        reward[:] = np.where(take, world.can_reward, -world.miss_penalty)
    elif move in DIRECTIONS:
        down, right = DIRECTIONS[move]
        blocked = ((here, south, north)[down] == WALL) | ((here, east, west)[right] == WALL)
        shift[:] = np.where(blocked, 0, down * (world.width + 1) + right)
        reward[:] = np.where(blocked, -world.wall_penalty, 0)
    return consequences
