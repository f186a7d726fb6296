"""Robby's actions, as data.

An action is a script. Commas put moves in order, and bars separate outcomes that are equally
likely: "pick_up, east" or "north | south". The whole script takes one of the episode's steps.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from robby.words import plain_name
from synth import InputError, read_toml, unknown

DIRECTIONS = {
    "north": (-1, 0),
    "south": (1, 0),
    "east": (0, 1),
    "west": (0, -1),
    "north_east": (-1, 1),
    "north_west": (-1, -1),
    "south_east": (1, 1),
    "south_west": (1, -1),
}
"""The change of row and of column."""
MOVES = (*DIRECTIONS, "stay", "pick_up")

STANDARD_SCRIPTS = {
    "north": "north",
    "south": "south",
    "east": "east",
    "west": "west",
    "stay": "stay",
    "pick_up": "pick_up",
    "random": "north | south | east | west",
}
"""In the order of Mitchell's digits."""

MAX_ACTIONS = 64
MAX_SCRIPT_MOVES = 8
MAX_FACES = 120

Script = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Alphabet:
    """The actions that a policy chooses from. `Alphabet()` is the standard seven."""

    scripts: Mapping[str, str] = field(default_factory=STANDARD_SCRIPTS.copy)

    def __post_init__(self) -> None:
        if not 1 <= len(self.scripts) <= MAX_ACTIONS:
            raise InputError(f"there are {len(self.scripts)} actions; use 1 to {MAX_ACTIONS}")
        for name in self.scripts:
            if not (name.isidentifier() and len(name) <= 40):
                raise InputError(f"name the action {name!r} with up to 40 letters, digits and _")
        if self.depth > MAX_SCRIPT_MOVES:
            raise InputError(f"an action has {self.depth} moves; the limit is {MAX_SCRIPT_MOVES}")
        if self.faces > MAX_FACES:
            raise InputError(
                f"the actions' outcomes need a die of {self.faces} faces; the limit is {MAX_FACES}"
            )

    def __eq__(self, other: object) -> bool:
        """Order matters, since policies refer to actions by number."""
        return isinstance(other, Alphabet) and (
            (self.names, self.outcomes) == (other.names, other.outcomes)
        )

    def __hash__(self) -> int:
        return hash(self.names)

    def extend(self, *, remove: Iterable[str] = (), **scripts: str) -> "Alphabet":
        """This alphabet with more actions, or with fewer."""
        return self._changed(scripts, list(remove))

    @staticmethod
    def read(path: Path) -> "Alphabet":
        """The standard alphabet, changed by a TOML file's `[actions]` and `remove`."""
        data = read_toml(path, limit_mb=0.1)
        try:
            changes = msgspec.convert(data, _AlphabetFile)
            return Alphabet()._changed(changes.actions, changes.remove)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.scripts)

    @cached_property
    def outcomes(self) -> list[list[Script]]:
        """[action][outcome]: the moves."""
        return [_parse(name, script) for name, script in self.scripts.items()]

    @property
    def depth(self) -> int:
        """The moves in the longest script."""
        return max(len(moves) for outcomes in self.outcomes for moves in outcomes)

    @property
    def faces(self) -> int:
        """The faces of the smallest die that settles every action fairly."""
        return math.lcm(*map(len, self.outcomes))

    def _changed(self, scripts: Mapping[str, str], remove: list[str]) -> "Alphabet":
        for name in remove:
            if name not in self.scripts:
                raise unknown("action", name, self.scripts)
        kept = {name: script for name, script in self.scripts.items() if name not in remove}
        return Alphabet(kept | dict(scripts))


class _AlphabetFile(msgspec.Struct, forbid_unknown_fields=True):
    actions: dict[str, str] = {}
    remove: list[str] = []


def _parse(name: str, script: str) -> list[Script]:
    outcomes = [tuple(map(plain_name, outcome.split(","))) for outcome in script.split("|")]
    for moves in outcomes:
        for move in moves:
            if move not in MOVES:
                raise InputError(f"action {name!r}: {unknown('move', move, MOVES)}")
    return outcomes
