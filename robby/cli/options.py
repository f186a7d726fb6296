"""The options that Robby's commands share."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import robby
from robby.alphabet import Alphabet
from robby.encodings import MITCHELL
from robby.world import Start

PolicyName = Annotated[
    str,
    Parameter(
        help="M, G or kuo; a run folder; a file of genes, JSON or Python; or the genes themselves."
    ),
]
EncodingName = Annotated[
    str | None,
    Parameter(
        help="That of the genes: mitchell, kuo, netlogo, or the order of the sides, the cell "
        f"digits and the action digits, as in '{MITCHELL}'."
    ),
]
Seed = Annotated[int, Parameter(help="Chooses the worlds.")]
Workers = Annotated[int | None, Parameter(help="Cores to use; all of them by default.")]
Json = Annotated[bool, Parameter(help="Print one JSON object.", show_default=False)]


@Parameter(name="*", group="World")
@dataclass(frozen=True, kw_only=True)
class WorldOptions:
    """What is left out is as the policy's file says, or else as in Kuo's world."""

    start: Start | None = None
    """Where Robby starts; the corner is the north-west one. Usually random."""
    width: int | None = None
    """Cells from west to east. Usually 10."""
    height: int | None = None
    """Cells from north to south. Usually 10."""
    density: float | None = None
    """The chance that a cell starts with a can. Usually 0.5."""
    steps: int | None = None
    """Actions in an episode. Usually 200."""
    can_reward: int | None = None
    """Points for picking up a can. Usually 10."""
    miss_penalty: int | None = None
    """Points lost for picking up nothing. Usually 1."""
    wall_penalty: int | None = None
    """Points lost for walking into a wall. Usually 5."""
    actions: Path | None = None
    """A TOML file that adds or removes actions."""

    @property
    def changes(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        given.pop("actions", None)
        return given

    @property
    def alphabet(self) -> Alphabet | None:
        return Alphabet.read(self.actions) if self.actions else None

    def load(self, policy: str, encoding: str | None) -> "robby.Policy":
        return robby.load_policy(policy, encoding=encoding, alphabet=self.alphabet, **self.changes)


def print_json(result: Any) -> None:
    print(json.dumps(asdict(result)))
