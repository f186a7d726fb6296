"""Making a failing input as small and as plain as it will go, whatever plain data it is.

A *move* takes a value and yields variants of it, boldest first. `smaller` and `plainer` suit any
value, and a caller who knows more about its inputs adds moves of its own.
"""

import marshal
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

from synth.spec.places import items_of

Value = TypeVar("Value")
Move: TypeAlias = Callable[[Any], Iterable[Any]]


@dataclass
class Shrinker(Generic[Value]):
    best: Value
    first_failing: Callable[[list[Value]], Value | None]
    """Tries a batch of candidates in order, so that one trip to the sandbox serves many."""
    has_budget: Callable[[], bool] = lambda: True
    batch_bytes: int = 25_000
    _former: set[bytes] = field(default_factory=set)

    def shrink(self, *moves: Move) -> Value:
        """Repeat each move for as long as it helps, and all of them until none does."""
        before = None
        while before is not self.best:
            before = self.best
            for move in moves or (smaller, plainer):
                while self.take_first(move(self.best)):
                    pass
        return self.best

    def take_first(self, candidates: Iterable[Value]) -> bool:
        """Make the first of these that fails the best. False if none does."""
        self._former.add(_packed(self.best))
        for batch in self._batches(candidates):
            if not self.has_budget():
                break
            if (failing := self.first_failing(batch)) is not None:
                self.best = failing
                return True
        return False

    def _batches(self, candidates: Iterable[Value]) -> Iterator[list[Value]]:
        """Less any that has been the best, since a caller's moves may lead round in a circle."""
        batch, size = [], 0
        for candidate in candidates:
            if (packed := _packed(candidate)) not in self._former:
                batch.append(candidate)
                size += len(packed)
            if size >= self.batch_bytes:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def deletions(value: Any) -> Iterator[Any]:
    """A container less a stretch of it, longest stretches first."""
    parts = _parts(value)
    size = len(parts)
    while size:
        # Any two neighbours may belong together, as a key does with its value.
        for start in range(0, len(parts) - (size == 2), 1 if size == 2 else size):
            yield type(value)(parts[:start] + parts[start + size :])
        size = 2 if size == 3 else size // 2


def inside(move: Move) -> Move:
    """The move, made on one element of a container at a time, or on one value of a dict."""

    def moved(value: Any) -> Iterator[Any]:
        if isinstance(value, dict):
            yield from (value | {key: new} for key, old in value.items() for new in move(old))
            return
        parts = _parts(value)
        for at, old in enumerate(parts):
            yield from (type(value)([*parts[:at], new, *parts[at + 1 :]]) for new in move(old))

    return moved


def smaller(value: Any) -> Iterator[Any]:
    """With fewer elements, at any depth."""
    yield from deletions(value)
    yield from inside(smaller)(value)


def plainer(value: Any) -> Iterator[Any]:
    """With one number or string made plainer, at any depth. Every type stays as it is."""
    match value:
        case True:
            yield False
        case int() if value:
            sign, size = (-1 if value < 0 else 1), abs(value)
            yield from (sign * (size - (size >> shift)) for shift in range(size.bit_length()))
            if value < 0:
                yield size
        case float() if value:
            yield 0.0
            if math.isfinite(value):
                short = 1.0, -1.0, float(round(value)), float(f"{value:.1g}"), abs(value)
                yield from (x for x in short if _intricacy(x) < _intricacy(value))
        case str():
            yield from map("".join, deletions(list(value)))
            yield from (f"{value[:at]}a{value[at + 1 :]}" for at, c in enumerate(value) if c != "a")
        case list() | tuple():
            # A fault that needs a tie is kept only if the tied elements change together.
            packed = list(map(_packed, value))
            for tied, count in Counter(packed).items():
                for new in plainer(value[packed.index(tied)]) if count > 1 else ():
                    pairs = zip(packed, value, strict=True)
                    yield type(value)(new if each == tied else old for each, old in pairs)
    yield from inside(plainer)(value)


def _intricacy(number: float) -> tuple[int, float]:
    return len(repr(number)), abs(number)


def _parts(value: Any) -> list[Any]:
    return list(value.items()) if isinstance(value, dict) else items_of(value)


def _packed(value: Any) -> bytes:
    """Tells 1 from True and 0.0 from -0.0. Version 2 does not note which parts are one object."""
    return marshal.dumps(value, 2)
