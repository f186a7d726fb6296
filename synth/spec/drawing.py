"""Many inputs from a Hypothesis strategy, quickly, and with more ties and extremes than it gives.

A strategy builds a value from the integers and Booleans that it asks for. Here they are answered
directly, with none of the records that shrinking needs. Each answer is within the bounds asked for,
so every input is one that the strategy itself could have drawn, filters and all.
"""

from contextlib import suppress
from random import Random
from typing import Any, NoReturn, TypeVar

from hypothesis.control import BuildContext
from hypothesis.errors import StopTest, UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.strategies import SearchStrategy

from synth.spec.seeded import without_local_constants

Value = TypeVar("Value")

MOST_DEPTH = 200
_WIDTHS = 2, 3, 4, 7, 7, 10, 16, 32, 64
"""In bits, for integers that lack a bound."""


def draw_edgy(strategy: SearchStrategy[Value], *, seed: int, attempts: int) -> list[Value]:
    """A value for each attempt that the strategy does not give up."""
    rng, drawn = Random(seed), []
    with without_local_constants():
        for _ in range(attempts):
            choices = _Choices(rng)
            context = BuildContext(choices, wrapped_test=draw_edgy)
            with context, suppress(StopTest, UnsatisfiedAssumption):
                drawn.append(choices.draw(strategy))
    return drawn


class _Choices(ConjectureData):
    """The choices behind one input. Each input has its own leanings, and some have none."""

    def __init__(self, rng: Random) -> None:
        super().__init__(random=rng)
        self._rng, self._width = rng, rng.choice(_WIDTHS)
        self._repeats = rng.choice((0, 0, 0.3, 0.6, 0.9))
        self._ends = rng.choice((0, 0, 0.2, 0.7))
        self._step = rng.choice((0, 0, 0, 0, 1, -1))
        self._longer = rng.choice((0, 0, 0.7))
        self._integers: list[int] = []

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        forced: int | None = None,
        **_: Any,
    ) -> int:
        if forced is not None:
            return forced
        rng, earlier, reach = self._rng, self._integers, 1 << self._width
        low = min(0, max_value or 0) - reach if min_value is None else min_value
        high = max(0, low) + reach if max_value is None else max_value
        value = None
        if earlier and rng.random() < self._repeats:
            value = earlier[-1] if rng.random() < 0.7 else rng.choice(earlier)
        elif earlier and self._step:
            value = earlier[-1] + self._step * rng.randrange(1, 3)
        elif rng.random() < self._ends:
            value = rng.choice((low, high, low, high, low + 1, high - 1, 0, 1, -1))
        if value is None or not low <= value <= high:
            value = rng.randrange(low, high + 1)
        earlier.append(value)
        return value

    def draw_boolean(self, p: float = 0.5, *, forced: bool | None = None, **_: Any) -> bool:
        """A list goes on for as long as this is true."""
        if forced is not None:
            return forced
        return self._rng.random() < (p + (1 - p) * self._longer if p > 0.5 else p)

    def draw(self, strategy: SearchStrategy[Value], *_: Any, **__: Any) -> Value:
        if strategy.is_empty or self.depth > MOST_DEPTH:
            self.mark_invalid()
        self.depth += 1
        try:
            return strategy.do_draw(self)
        finally:
            self.depth -= 1

    def start_span(self, *_: Any, **__: Any) -> None:
        self.depth += 1

    def stop_span(self, *_: Any, **__: Any) -> None:
        self.depth -= 1

    def conclude_test(self, *_: Any, **__: Any) -> NoReturn:
        self.frozen = True
        raise StopTest(self.testcounter)
