"""The rules of Robby's world, and the situations that he can be in."""

from dataclasses import dataclass
from itertools import product
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from synth import InputError, unknown

Start: TypeAlias = Literal["random", "corner", "south-west"]

SENSES = ("north", "south", "east", "west", "here")
CELLS = ("empty", "can", "wall")
EMPTY, CAN, WALL = range(3)

SITUATIONS: NDArray[np.intp] = np.array(list(product(range(3), repeat=len(SENSES))))
"""[situation, sense]: what Robby sees. Situations are numbered as in Mitchell's encoding."""

MAX_SIDE = 200
MAX_STEPS = 10_000
MAX_REWARD = 1_000


@dataclass(frozen=True, kw_only=True)
class World:
    """A walled grid with cans on it. The defaults are Andrew Kuo's."""

    width: int = 10
    """Cells from west to east."""
    height: int = 10
    """Cells from north to south."""
    density: float = 0.5
    """The chance that a cell starts with a can."""
    steps: int = 200
    """Actions in an episode."""
    can_reward: int = 10
    """Points for picking up a can."""
    miss_penalty: int = 1
    """Points lost for picking up nothing."""
    wall_penalty: int = 5
    """Points lost for walking into a wall."""
    start: Start = "random"
    """Where Robby starts. The corner is the north-west one."""

    def __post_init__(self) -> None:
        limits = {
            "width": (1, MAX_SIDE),
            "height": (1, MAX_SIDE),
            "steps": (1, MAX_STEPS),
            "can_reward": (0, MAX_REWARD),
            "miss_penalty": (0, MAX_REWARD),
            "wall_penalty": (0, MAX_REWARD),
        }
        for name, (least, most) in limits.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise InputError(f"{name} is {value!r}; use a whole number from {least} to {most}")
        if not 0 <= self.density <= 1:
            raise InputError(f"density is {self.density!r}; use a number from 0 to 1")
        if self.start not in get_args(Start):
            raise unknown("start", self.start, get_args(Start))

    @property
    def situations(self) -> NDArray[np.intp]:
        """The numbers of the situations that the walls allow: 128 of the 243, in most worlds."""
        north, south, east, west, here = (SITUATIONS == WALL).T
        fits = _fits(north, south, self.height) & _fits(east, west, self.width)
        return np.flatnonzero(fits & ~here)

    @property
    def ceiling(self) -> float:
        """The mean score of picking up every can, which no policy can beat."""
        return self.width * self.height * self.density * self.can_reward


def _fits(before: NDArray[np.bool_], after: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """Whether some cell in a line of this length has walls on just these sides."""
    walls = before.astype(int) + after
    return np.isin(walls, {1: [2], 2: [1]}.get(length, [0, 1]))
