"""Robby for Gymnasium, from the extra `gym`: `gymnasium.make("robby.gym:Robby-v0")`."""

from typing import Any

import gymnasium
import numpy as np

from robby.alphabet import Alphabet
from robby.episode import Moment
from robby.pictures import draw
from robby.simulator import Episodes, Simulator
from robby.world import SITUATIONS, World
from synth import unknown


class RobbyEnv(gymnasium.Env[Any, Any]):
    """An observation is a situation's number in Mitchell's encoding, and an action is its place
    in the alphabet. Robby cannot see the time, so an episode ends by truncation."""

    metadata: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 12}  # noqa: RUF012

    def __init__(
        self,
        world: World | None = None,
        *,
        alphabet: Alphabet | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        self.world, self.alphabet = world or World(), alphabet or Alphabet()
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Discrete(len(SITUATIONS))
        self.action_space = gymnasium.spaces.Discrete(len(self.alphabet.names))
        self._simulator = Simulator(self.world, self.alphabet, 1)
        self._table = np.zeros((len(self.world.situations), 2), np.int32)
        self._episodes: Episodes | None = None
        self._score = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes = Episodes(self._simulator, int(self.np_random.integers(2**63)))
        self._score = 0
        return int(self._episodes.look().situation[0]), {"score": 0}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._episodes is None or self._episodes.steps == self.world.steps:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}")
        self._table[:, 0] = action
        self._episodes.step(self._table)
        standing, before = self._episodes.look(), self._score
        self._score = int(standing.score[0])
        reward, over = float(self._score - before), self._episodes.steps == self.world.steps
        return int(standing.situation[0]), reward, False, over, {"score": self._score}

    def render(self) -> Any:
        if self.render_mode is None or self._episodes is None:
            return None
        moment = Moment.of(self._episodes)
        return str(moment) if self.render_mode == "ansi" else np.array(draw(moment).convert("RGB"))


gymnasium.register("Robby-v0", entry_point="robby.gym:RobbyEnv")
