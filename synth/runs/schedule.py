"""Fitting start-up, the rounds and the last looks into a budget of seconds, plus three.

Every time here is a reading of the search's clock, which starts with the first round.
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Self

EXTRA_SECONDS = 2.3
"""Of the three. The rest is for saving the result, showing it, and leaving."""
ROUND_SECONDS = 0.5
"""The least that a round is given to finish."""
LAST_LOOK_SECONDS = 1.0
"""The least that is kept for the last looks, so that a slow start does not cost the result."""
LEAST_SHARE = 0.5
"""Of the budget, for rounds, however much else there is to do."""


class Stops(NamedTuple):
    last_round: float
    """No round begins after this."""
    give_up: float
    """A round that is still going is dropped."""


@dataclass(frozen=True)
class Schedule:
    budget: float
    earliest_stop: float
    end: float

    @classmethod
    def of(cls, seconds: float | None, now: float, *, start_up: float) -> Self:
        budget = seconds or inf
        earliest_stop = now + LEAST_SHARE * max(budget - now, 0)
        return cls(budget, earliest_stop, budget + EXTRA_SECONDS - start_up)

    def stops(self, *, closing: float) -> Stops:
        """`closing` is how long saving and the last looks are expected to take."""
        latest = self.end - max(closing, LAST_LOOK_SECONDS)
        give_up = max(latest, self.earliest_stop + ROUND_SECONDS)
        return Stops(min(self.budget, give_up - ROUND_SECONDS), give_up)

    def end_of_last_looks(self, now: float) -> float:
        return max(self.end, now + LAST_LOOK_SECONDS)
