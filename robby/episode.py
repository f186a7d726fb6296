"""One episode, moment by moment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robby.policy import Policy, key_of
from robby.simulator import Episodes


@dataclass(frozen=True, eq=False)
class Moment:
    step: int
    cans: NDArray[np.bool_]
    """[row, column]; row 0 is the northmost."""
    row: int
    column: int
    memory: int
    score: int
    action: str
    """The action that led here; empty at the start."""

    @staticmethod
    def of(episodes: Episodes, action: str = "") -> "Moment":
        """The first lane."""
        row, column, _, memory, score = (int(lanes[0]) for lanes in episodes.look())
        return Moment(episodes.steps, episodes.cans()[0], row, column, memory, score, action)

    @property
    def caption(self) -> str:
        return f"step {self.step}  score {self.score}  cans left {self.cans.sum()}"

    def __str__(self) -> str:
        """Robby is R, or @ when he stands on a can."""
        cells = np.where(self.cans, "o", ".")
        cells[self.row, self.column] = "@" if self.cans[self.row, self.column] else "R"
        return "\n".join([*(" ".join(row) for row in cells), self.caption])


def record(policy: Policy, *, seed: int = 0) -> Iterator[Moment]:
    """The start, and then a moment after each action."""
    episodes, table = Episodes(policy.simulator(), key_of(seed)), policy.table
    yield Moment.of(episodes)
    for _ in range(policy.world.steps):
        standing = episodes.look()
        action = policy.choices[standing.memory[0], standing.situation[0], 0]
        episodes.step(table)
        yield Moment.of(episodes, policy.alphabet.names[action])
