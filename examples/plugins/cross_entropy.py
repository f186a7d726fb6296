"""A learner from outside the project: the cross-entropy method. It works on any target.

synth sort --grammar classic --learner examples/plugins/cross_entropy.py:CrossEntropy
"""

from dataclasses import dataclass

import numpy as np


@dataclass
class CrossEntropy:
    """Draws each number of a table on its own, and shifts the odds towards the best tables."""

    # The fields are the settings: --set elites=20
    population: int = 400
    elites: int = 10
    rate: float = 0.3
    noise: float = 0.2

    def start(self, space, rng):
        self.values = np.arange(max(space.actions, space.choices.max(initial=1)))
        self.odds = np.full((*space.shape, len(self.values)), 1 / len(self.values))

    def ask(self, rng):
        # A number that is too large for its place is wrapped round by the search loop.
        odds = (1 - self.noise) * self.odds + self.noise / len(self.values)
        draws = rng.random((self.population, *odds.shape[:2], 1))
        return (odds.cumsum(axis=2) < draws).sum(axis=3)

    def tell(self, batch, rng):
        best = batch.tables[np.argsort(-batch.scores, kind="stable")[: self.elites]]
        seen = (best[..., None] == self.values).mean(axis=0)
        self.odds += self.rate * (seen - self.odds)

    # With these two, `synth resume` goes on exactly where the run stopped.

    def snapshot(self):
        return {"odds": self.odds}

    def restore(self, state):
        self.odds = state["odds"].copy()
