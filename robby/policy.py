"""A policy, what it scores, and its own file format."""

import time
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from robby.alphabet import STANDARD_SCRIPTS, Alphabet
from robby.automaton import MAX_MEMORY
from robby.world import CELLS, SENSES, SITUATIONS, World
from synth import Cores, InputError, Table, convert, unknown

if TYPE_CHECKING:
    from robby.simulator import Simulator

WORLDS_AT_ONCE = 2**18
MAX_WORLDS = 10**10


@dataclass(frozen=True)
class Score:
    score: float
    """The mean over the worlds."""
    stderr: float
    worlds: int
    seconds: float
    """Spent on simulation, making the worlds included."""

    def __str__(self) -> str:
        return f"{self.score:.2f} ± {self.stderr:.2f} on {self.worlds:,} worlds"


@dataclass(frozen=True, eq=False)
class Policy:
    """What Robby does in each situation, and the world that it is meant for."""

    choices: NDArray[np.int32]
    """[memory, situation, action or next memory], for all 243 situations."""
    alphabet: Alphabet = field(default_factory=Alphabet)
    world: World = field(default_factory=World)

    @staticmethod
    def from_table(table: Table, alphabet: Alphabet, world: World) -> "Policy":
        """A table has rows only for the situations that can occur. In the rest, Robby stays."""
        situations = world.situations
        choices = np.zeros((len(table) // len(situations), len(SITUATIONS), 2), np.int32)
        if "stay" in alphabet.names:
            choices[..., 0] = alphabet.names.index("stay")
        choices[:, situations] = table.reshape(len(choices), -1, 2)
        return Policy(choices, alphabet, world)

    @property
    def table(self) -> Table:
        return self.choices[:, self.world.situations].reshape(-1, 2)

    @property
    def memory(self) -> int:
        return len(self.choices)

    @property
    def is_standard(self) -> bool:
        """It has no memory and the usual seven actions, so it can be written as genes."""
        return self.memory == 1 and self.alphabet == Alphabet()

    def in_world(self, **changes: Any) -> "Policy":
        """The same policy, with some of its `World`'s fields changed."""
        return replace(self, world=replace(self.world, **changes))

    def simulator(self) -> "Simulator":
        from robby.simulator import Simulator  # Reading and converting need not wait for Numba.

        return Simulator(self.world, self.alphabet, self.memory)

    def score(self, *, worlds: int = 1_000_000, seed: int = 0, workers: int | None = None) -> Score:
        """The mean score on new worlds, which depend on the seed alone."""
        check_worlds(worlds, most=MAX_WORLDS)
        simulator, tables, key = self.simulator(), self.table[None], key_of(seed)
        total = squares = 0.0
        with closing(Cores(workers)) as cores:
            simulator.play(tables, key, 1, cores)  # Compiling is not simulation.
            began = time.perf_counter()
            for part, done in enumerate(range(0, worlds, WORLDS_AT_ONCE)):
                count = min(WORLDS_AT_ONCE, worlds - done)
                scores = simulator.play(tables, key, count, cores, part=part).astype(np.float64)
                total += float(scores.sum())
                squares += float(np.square(scores, out=scores).sum())
            seconds = time.perf_counter() - began
        variance = max(squares - total**2 / worlds, 0) / (worlds - 1)
        return Score(total / worlds, (variance / worlds) ** 0.5, worlds, seconds)

    def to_json(self) -> str:
        """A file that spells out the world, the actions and every situation."""
        names, situations = self.alphabet.names, self.world.situations
        states = [
            {
                _situation_name(situation): names[action] + f" {after}" * (self.memory > 1)
                for situation, (action, after) in zip(situations, state[situations], strict=True)
            }
            for state in self.choices
        ]
        file = _PolicyFile(
            "robby-policy-1", asdict(self.world), dict(self.alphabet.scripts), _KEY_ORDER, states
        )
        return msgspec.json.format(msgspec.json.encode(file)).decode() + "\n"

    @staticmethod
    def from_json(text: str) -> "Policy":
        try:
            file = msgspec.json.decode(text, type=_PolicyFile)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"this is not a policy file: {error}") from None
        # A tool that sorts keys must not turn the standard actions into a new alphabet.
        alphabet = Alphabet() if file.actions == STANDARD_SCRIPTS else Alphabet(file.actions)
        world = convert(file.world, World, "the world")
        if file.situation != _KEY_ORDER:
            raise InputError(f"`situation` must be {_KEY_ORDER!r}")
        if not 1 <= len(file.states) <= MAX_MEMORY:
            raise InputError(f"there are {len(file.states)} states; use 1 to {MAX_MEMORY}")
        next_states = [str(state) for state in range(len(file.states))]
        rows = []
        for state, choices in enumerate(file.states):
            for name in map(_situation_name, world.situations):
                if name not in choices:
                    raise InputError(f"state {state} has no action for {name!r}")
                action, _, after = choices[name].partition(" ")
                if action not in alphabet.names:
                    raise unknown("action", action, alphabet.names)
                if after and after not in next_states:
                    raise unknown("next state", after, next_states)
                rows.append((alphabet.names.index(action), int(after or state)))
        return Policy.from_table(np.array(rows, np.int32), alphabet, world)


def check_worlds(worlds: int, *, most: int) -> None:
    if not 2 <= worlds <= most:
        raise InputError(f"worlds is {worlds}; use 2 to {most:,}")


def key_of(seed: int) -> int:
    if not 0 <= seed < 2**64:
        raise InputError(f"seed is {seed}; use a whole number from 0 to 2**64 - 1")
    return seed


_KEY_ORDER = " ".join(SENSES)


class _PolicyFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["robby-policy-1"]
    world: dict[str, Any]
    actions: dict[str, str]
    situation: str
    """The order of the words in each key of a state."""
    states: list[dict[str, str]]
    """For each state of memory, a situation's action and, after a space, the next state."""


def _situation_name(situation: int) -> str:
    return " ".join(CELLS[cell] for cell in SITUATIONS[situation])
