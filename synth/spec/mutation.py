"""New inputs from old ones. Each value is changed by its type, and into one of that type."""

import math
import re
import string
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from synth.spec.examples import Arguments
from synth.spec.places import COLLECTIONS, Place, items_of, places_of

LONGEST = 400
LARGEST = 2**70
LARGEST_FLOAT = 1e9
"""Past this, two right programs differ by their rounding alone."""

_LARGE = [10**n for n in (3, 4, 5, 6, 9, 18)] + [2**n for n in (8, 16, 31, 32, 53, 64)]
_LARGE += [1_000_003, 49_999_991, 1_000_000_007]  # Primes, which have no early way out of a loop.
_CHARACTERS = string.ascii_lowercase, string.ascii_uppercase, string.digits, " ", " .,!?-_\n\té"
_ANY_TYPE: list[Any] = [0, 1, -3, 2.0, 0.5, True, False, None, "", "a", "7", [], [1], {}]
_TOKEN = re.compile(r"\d{1,30}|[^\W\d_]+|.", re.DOTALL)


class Mutator:
    def __init__(self, examples: Sequence[Arguments], constants: Iterable[Any], rng: Random):
        """`constants` are the numbers and strings that the functions' sources hold."""
        self.rng, self.places = rng, list(places_of(examples))
        known = sorted(set(constants), key=repr)
        self.numbers = [c for c in known if isinstance(c, int | float) and abs(c) < LARGEST] or [0]
        self.words = [c for c in known if isinstance(c, str) and 0 < len(c) < 64] or ["a"]
        self._others: Arguments = ()

    def mutated(self, arguments: Arguments) -> Arguments:
        rng, values = self.rng, list(arguments)
        for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 5)) if values else 0):
            at = rng.randrange(len(values))
            self._others = (*values[:at], *values[at + 1 :])
            values[at] = self._change(values[at], self.places[at])
        return tuple(values)

    def retyped(self, value: Any, types: Sequence[type]) -> Any:
        """With some numbers made into values of these other types."""
        if type(value) in (list, tuple):
            share = self.rng.choice((0.3, 1))
            return type(value)(
                self.retyped(item, types) if self.rng.random() < share else item for item in value
            )
        if type(value) not in (int, float) or not abs(value) < LARGEST_FLOAT:
            return value
        kind = self.rng.choice(types)
        return value + self.rng.choice((0.0, 0.5, 0.25)) if kind is float else kind(value)

    def _change(self, value: Any, place: Place) -> Any:
        rng = self.rng
        if len(place.types - {type(None)}) > 2 and rng.random() < 0.3:
            return rng.choice(_ANY_TYPE)  # The examples mix types freely here.
        if place.values and (value is None or rng.random() < 0.08):
            return rng.choice(place.values)
        match value:
            case bool():
                return not value
            case int():
                return new if abs(new := self._integer(value)) < LARGEST else value
            case float():
                return real if abs(real := self._float(value)) < LARGEST_FLOAT else value
            case str():
                return self._text(value, place)[:LONGEST]
            case bytes():
                return self._text(value.decode("latin-1"), Place([])).encode("latin-1", "replace")
            case dict():
                return self._mapping(value, place)
            case list() | tuple() if len(place.fields) == len(value) > 0:
                at = rng.randrange(len(value))
                field = self._change(value[at], place.fields[at])
                return type(value)([*value[:at], field, *value[at + 1 :]])
            case list() | tuple() | set() | frozenset():
                with suppress(TypeError):  # An item of a set must be hashable.
                    return type(value)(self._collection(items_of(value), place)[:LONGEST])
        return value

    def _integer(self, value: int) -> int:
        rng = self.rng
        near = rng.choice((0, 0, 1, -1))
        match rng.randrange(21):
            case 0 | 1 | 2:
                return value + rng.choice((1, -1, 1, -1, 2, -2, 10, -10))
            case 3 | 4:
                return rng.randint(-3, 4)
            case 5 | 6 | 7:
                return rng.randint(0, 12)
            case 8 | 9:
                return rng.randint(0, rng.choice((40, 130, 1100, 2 * abs(value) + 2)))
            case 10:
                return -value
            case 11:
                return rng.choice((value * 2, value // 2, value * 10, value // 10, value * value))
            case 12 | 13:
                return int(rng.choice(self.numbers)) * rng.choice((1, 1, 1, 1, -1, 2, 3)) + near
            case 14 | 15 | 16:
                return int(self._related(value)) + near
            case 17:
                return int(rng.randint(2, 12) ** rng.randint(2, 5)) + near
            case 18:
                one, other = map(int, rng.choices(self.numbers, k=2))
                return rng.choice((one + other, one - other, one * other, one // (other or 1)))
            case 19:
                digits = self._rearranged(list(str(abs(value))), lambda: rng.choice(string.digits))
                return int("".join(digits[:20]) or 0) * (-1 if value < 0 else 1)
        large = rng.choice(_LARGE)
        return int(rng.choice((large + near, large + near, -large, rng.randrange(large))))

    def _float(self, value: float) -> float:
        rng = self.rng
        match rng.randrange(8) if math.isfinite(value) else 0:
            case 0:
                return rng.randint(-8, 20) / rng.choice((1, 2, 4, 10))
            case 1:
                return round(value + rng.choice((1, -1)) * rng.choice((1, 0.5, 0.1, 0.001)), 9)
            case 2:
                return round(rng.uniform(-1, 2) * (abs(value) + 1), rng.randint(1, 4))
            case 3:
                return rng.choice((0 - value, value * 2, value / 2, value * 1000, value / 1000))
            case 4:
                return rng.choice(self.numbers) + rng.choice((0.0, 0.0, 0.01, -0.01))
            case 5:
                return float(self._related(value))
        return self._integer(int(value)) + rng.choice((0.0, 0.0, 0.5))

    def _related(self, value: float) -> float:
        """A number from another argument, or a length, or a sum: ties and boundaries lie there."""
        found = [value]
        for other in self._others:
            numbers = [x for x in items_of(other) or [other] if _is_modest_number(x)]
            if isinstance(other, (*COLLECTIONS, str, dict)):
                found += [len(other)] * 2
            if numbers:
                one, two = self.rng.choices(numbers, k=2)
                found += [one, one, -one, one + two, abs(one - two), one * two, sum(numbers)]
        return self.rng.choice(found[1:] or found)

    def _text(self, text: str, place: Place) -> str:
        rng = self.rng
        texts = [each for each in (*self._others, *place.values[:50]) if isinstance(each, str)]
        donor = rng.choice(texts or [text])

        def character() -> str:
            sources = text, text, donor, rng.choice(self.words), rng.choice(_CHARACTERS)
            return rng.choice(rng.choice(sources) or "ab")

        def token() -> str:
            return str(rng.choice(rng.choice((_TOKEN.findall(donor) or ["a"], self.words))))

        match rng.randrange(12):
            case 0 | 1 | 2 | 3:
                return "".join(self._rearranged(list(text), character, donor))
            case 4 | 5:
                return "".join(self._rearranged(_TOKEN.findall(text), token))
            case 6 | 7:
                return " ".join(self._rearranged(text.split(" "), token, donor.split(" ")))
            case 8:
                return rng.choice((token(), token() + text, text + token(), donor))
        tokens = _TOKEN.findall(text) or [""]
        old = tokens[at := rng.randrange(len(tokens))]
        if old.isdecimal():
            tokens[at] = str(abs(self._integer(int(old)))).zfill(rng.choice((0, len(old))))
        else:
            shifted = "".join(chr(min(ord(c) + 1, 126)) for c in old)
            tokens[at] = rng.choice((old.swapcase(), old.capitalize(), old * 2, shifted, token()))
        return "".join(tokens)

    def _collection(self, items: list[Any], place: Place) -> list[Any]:
        rng = self.rng
        others, self._others = self._others, (*self._others, items)

        def item() -> Any:
            old = rng.choice(rng.choice((items, place.items.values)) or place.items.values or [0])
            return self._change(old, place.items) if rng.random() < 0.7 else old

        if items and rng.random() < 0.35:
            at = rng.randrange(len(items))
            return [*items[:at], self._change(items[at], place.items), *items[at + 1 :]]
        if items and rng.random() < 0.08:
            return [self._change(each, place.items) for each in items[:30]]
        donors = [items_of(each) for each in (*others, rng.choice(place.values or [()]))]
        alike = [donor for donor in donors if set(map(type, donor)) <= place.items.types]
        return self._rearranged(items, item, rng.choice(alike or [[]]))

    def _mapping(self, mapping: dict[Any, Any], place: Place) -> dict[Any, Any]:
        rng, pairs = self.rng, list(mapping.items())

        def pair() -> tuple[Any, Any]:
            key = rng.choice(place.keys.values or ["a"])
            key = self._change(key, Place([key])) if rng.random() < 0.5 else key
            return key, rng.choice(place.items.values or [0])

        if pairs and rng.random() < 0.5:
            key, old = rng.choice(pairs)
            dicts = (each for each in place.values if isinstance(each, dict))
            alike = Place([each[key] for each in dicts if key in each] or [old], is_item=True)
            return mapping | {key: self._change(old, alike)}
        return dict(self._rearranged(pairs, pair)[:LONGEST])

    def _rearranged(
        self, parts: list[Any], new: Callable[[], Any], donor: Sequence[Any] = ()
    ) -> list[Any]:
        """What can be done to any sequence. `new` makes a part, and `donor` lends a stretch."""
        rng = self.rng
        at, end = sorted((rng.randint(0, len(parts)), rng.randint(0, len(parts))))
        match rng.randrange(16):
            case 0 | 1:
                return [*parts[:at], new(), *parts[at:]]
            case 2:
                return [*parts[:at], new(), *parts[at + 1 :]]
            case 3:
                return rng.choice(([new(), *parts], [*parts, new()]))
            case 4:
                return parts[:at] + parts[at + 1 :]
            case 5:
                return rng.choice((parts[at:end], parts[:at] + parts[end:]))
            case 6:
                return parts[:end] + parts[rng.choice((at, max(end - 1, 0))) :]
            case 7:
                return rng.sample(parts, len(parts))
            case 8:
                with suppress(TypeError):
                    return sorted(parts, reverse=rng.random() < 0.3)
            case 9:
                return rng.choice((parts[::-1], parts[at:] + parts[:at], parts + parts[::-1]))
            case 10:
                start = rng.randint(0, len(donor))
                return [*parts[:at], *donor[start : rng.choice((None, start + 2))], *parts[end:]]
            case 11:
                return list(donor)
            case 12:
                return rng.choices([new(), new(), *parts[at : at + 1]], k=rng.randint(2, 8))
            case 13 if rng.random() < 0.3:
                lengths = [int(n) + 1 for n in self.numbers if 8 < n < LONGEST]
                few = [new() for _ in range(12)]
                return rng.choices(few + parts, k=rng.choice([12, 20, 40, 110, *lengths]))
        return [new() for _ in range(rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 5)))]


def _is_modest_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < LARGEST
