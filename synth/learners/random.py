"""Uniform sampling: the yardstick that a learner has to beat."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from synth.contract import Batch, Space, Tables


@dataclass
class Random:
    batch: Annotated[int, Meta(ge=1)] = 2048
    """Programs in each round."""

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space

    def ask(self, rng: np.random.Generator) -> Tables:
        return self._space.sample(self.batch, rng)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        """There is nothing to learn."""
