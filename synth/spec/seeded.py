"""Hypothesis as a pure function of a seed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random
from threading import RLock
from typing import TypeVar
from unittest.mock import patch

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.strategies import SearchStrategy

Value = TypeVar("Value")

_patching = RLock()


@contextmanager
def without_local_constants() -> Iterator[None]:
    """Hypothesis also draws the constants of imported modules, and has no setting that stops it."""
    with _patching, patch.multiple(providers, _get_local_constants=Constants, CONSTANTS_CACHE={}):
        yield


def find_seeded(
    strategy: SearchStrategy[Value],
    is_failing: Callable[[Value], bool],
    *,
    seed: int,
    examples: int,
) -> Value | None:
    """The shrunk example for which `is_failing` holds, or None if none is drawn."""
    fixed = settings(
        settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        verbosity=Verbosity.quiet,
    )
    with without_local_constants(), suppress(NoSuchExample):
        return find(strategy, is_failing, settings=fixed, random=Random(seed))
    return None


def draw_seeded(strategy: SearchStrategy[Value], *, seed: int, examples: int) -> list[Value]:
    """The examples that `find_seeded` would try, so that they can be run as one batch."""
    drawn: list[Value] = []

    def keep(example: Value) -> bool:
        drawn.append(example)
        return False

    find_seeded(strategy, keep, seed=seed, examples=examples)
    return drawn
