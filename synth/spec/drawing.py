"""Inputs from a Hypothesis strategy, as a pure function of a seed.

A strategy builds a value from *choices*: the integers, Booleans and the like that it asks for.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from random import Random
from threading import RLock
from typing import Any, NoReturn, TypeVar
from unittest.mock import patch

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.control import BuildContext, current_build_context
from hypothesis.errors import NoSuchExample, StopTest, UnsatisfiedAssumption
from hypothesis.internal.conjecture import providers
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.constants_ast import Constants
from hypothesis.strategies import SearchStrategy

Value = TypeVar("Value")

MOST_DEPTH = 200
_WIDTHS = 2, 3, 4, 7, 7, 10, 16, 32, 64
"""In bits, for integers that lack a bound."""

_patching = RLock()


def draw_seeded(
    strategy: SearchStrategy[Value], *, seed: int, count: int
) -> list[tuple[Value, list[Any]]]:
    """The values that a Hypothesis test would meet, each with its choices."""
    drawn = []

    def keep(value: Value) -> bool:
        drawn.append((value, list(current_build_context().data.choices)))
        return False

    fixed = settings(
        settings.get_profile("default"),
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        verbosity=Verbosity.quiet,
    )
    with _without_local_constants(), suppress(NoSuchExample):
        find(strategy, keep, settings=fixed, random=Random(seed))
    return drawn


def redraw(strategy: SearchStrategy[Value], choices: list[Any]) -> tuple[Value, list[Any]] | None:
    """The value that the choices make, and those that it took. None if the strategy gives up."""
    data = ConjectureData.for_choices(choices)
    return None if (value := _build(strategy, data)) is None else (value, list(data.choices))


def draw_edgy(strategy: SearchStrategy[Value], *, seed: int, attempts: int) -> list[Value]:
    """A value for each attempt that the strategy does not give up, rich in ties and extremes.

    It is quick because the choices are made directly, and no record is kept. Each is within the
    bounds asked for, so the strategy itself could have drawn every value, filters and all.
    """
    rng = Random(seed)
    with _without_local_constants():
        drawn = [_build(strategy, _Choices(rng)) for _ in range(attempts)]
    return [value for value in drawn if value is not None]


def _build(strategy: SearchStrategy[Value], data: ConjectureData) -> Value | None:
    with BuildContext(data, wrapped_test=_build), suppress(StopTest, UnsatisfiedAssumption):
        return data.draw(strategy)
    return None


@contextmanager
def _without_local_constants() -> Iterator[None]:
    """Hypothesis also draws the constants of imported modules, and has no setting that stops it."""
    with _patching, patch.multiple(providers, _get_local_constants=Constants, CONSTANTS_CACHE={}):
        yield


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
