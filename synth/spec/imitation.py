"""New values that are like those of a column. A margin widens their ranges and their lengths."""

import re
import string
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeAlias

Imitator: TypeAlias = Callable[[Sequence[Any], int, Random], Callable[[], Any]]

_ALPHABETS = string.ascii_lowercase, string.ascii_uppercase, string.digits
_RUN = re.compile(r"[a-z]+|[A-Z]+|[0-9]+|.", re.DOTALL)


def of_integers(seen: Sequence[int], margin: int, rng: Random) -> Callable[[], int]:
    seen = sorted(seen) or [0]
    low, high = seen[0] - margin, seen[-1] + margin
    return lambda: rng.choice(seen) if rng.random() < 0.5 else rng.randint(low, high)


def of_booleans(seen: Sequence[bool], margin: int, rng: Random) -> Callable[[], bool]:
    return lambda: rng.random() < 0.5


def of_floats(seen: Sequence[float], margin: int, rng: Random) -> Callable[[], float]:
    seen = sorted(seen) or [0.0]
    halves = (seen[0] - margin) / 2, (seen[-1] + margin) / 2  # The whole range may overflow.
    return lambda: rng.choice(seen) if rng.random() < 0.5 else round(2 * rng.uniform(*halves), 3)


def of_strings(seen: Sequence[str], margin: int, rng: Random) -> Callable[[], str]:
    """A string keeps its punctuation, and some of its runs of letters or digits are redrawn.

    A run takes another length only as far as the column's lengths vary, so dates stay dates.
    """
    seen = seen or [""]
    stretch = margin + (len(set(map(len, seen))) > 1)
    kept = set.intersection(*(set(_RUN.findall(text)) for text in seen)) if not margin else set()

    def redrawn(run: re.Match[str]) -> str:
        alphabet = next((each for each in _ALPHABETS if run[0][0] in each), None)
        if alphabet is None:
            return run[0] * (rng.randint(0, 2) if margin and rng.random() < 0.2 else 1)
        if run[0] in kept or rng.random() < 0.5:
            return run[0]
        change = rng.randint(-stretch, stretch) if len(run[0]) > 1 else 0
        return "".join(rng.choices(alphabet, k=max(1, len(run[0]) + change)))

    return lambda: _RUN.sub(redrawn, rng.choice(seen))


def of_lists(of_elements: Imitator) -> Imitator:
    def imitate(seen: Sequence[list[Any]], margin: int, rng: Random) -> Callable[[], list[Any]]:
        element = of_elements([each for own in seen for each in own], margin, rng)
        return lambda: [
            element() for _ in range(len(rng.choice(seen)) + rng.randint(-margin, margin))
        ]

    return imitate
