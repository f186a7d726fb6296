"""What all the examples have in common, which stands in for a precondition that nobody stated."""

import math
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, permutations
from typing import Any

from synth.spec.examples import Arguments
from synth.spec.places import Place, items_of, places_of

_SIZED = {str, bytes, list, tuple, set, frozenset, dict}
_CLASSES = {"a-z": string.ascii_lowercase, "A-Z": string.ascii_uppercase, "0-9": string.digits}
_WORD = re.compile(r"[^\W\d]+")
_BRACKETS = "()", "[]", "{}", "<>"

Trait = tuple[str, Callable[[Any], bool]]
"""Words for what one value is like, and the test of that."""


@dataclass(frozen=True)
class Assumption:
    text: str
    parameters: tuple[int, ...]
    test: Callable[..., bool]
    """Takes the arguments of those parameters."""
    mend: Callable[..., Any] | None = None
    """Takes the same, and gives a first one with which it holds. Chance alone seldom would."""
    is_type: bool = False
    """It is kept even beside a stated precondition, as types are."""

    def holds(self, *arguments: Any) -> bool:
        try:
            return self.test(*[arguments[at] for at in self.parameters])
        except IndexError:  # The argument is an optional one.
            return True
        except TypeError:
            return False

    def mended(self, arguments: Arguments) -> Arguments:
        if self.mend is None or self.holds(*arguments):
            return arguments
        at = self.parameters[0]
        try:
            new = self.mend(*[arguments[each] for each in self.parameters])
        except TypeError:
            return arguments
        return (*arguments[:at], new, *arguments[at + 1 :])


def assumptions_from(
    examples: Sequence[Arguments], names: Sequence[str], constants: Iterable[Any]
) -> list[Assumption]:
    """What the reference's `constants` spell belongs to every alphabet and vocabulary."""
    spelt = {text for text in constants if isinstance(text, str) and len(text) < 64}
    places = list(places_of(examples))
    names = [*names, *(f"argument {at + 1}" for at in range(len(names), len(places)))]
    found = [
        Assumption(text, (at,), test, _sorted if test is _is_ascending else None, is_type)
        for at, place in enumerate(places)
        for text, test, is_type in _within(place, names[at], spelt)
    ]
    for pair in permutations(range(len(places)), 2):
        ones, others = ([each[at] for each in examples if len(each) > max(pair)] for at in pair)
        for text, test, mend in _relations(ones, others, pair[0] > pair[1]):
            if all(map(test, ones, others)):
                found.append(Assumption(text.format(*(names[at] for at in pair)), pair, test, mend))
    return found


def in_words(assumptions: Iterable[Assumption]) -> list[str]:
    """The two that make a number positive are said as one."""
    texts = [each.text for each in assumptions]
    for name in [text.removesuffix(" is not zero") for text in texts]:
        if f"{name} is not negative" in texts and f"{name} is not zero" in texts:
            texts[texts.index(f"{name} is not negative")] = f"{name} is positive"
            texts.remove(f"{name} is not zero")
    return texts


def bounds_from(examples: Sequence[Arguments], names: Sequence[str]) -> Iterator[Assumption]:
    """Further assumptions, for where nobody reads a counterexample before it counts.

    Unstated limits lie at the edges, as with a base of 1 or the closest pair of one number.
    """
    for at, (name, place) in enumerate(zip(names, places_of(examples), strict=False)):
        for text, test in _bounds(place) if len(place.values) >= 3 else ():
            if all(map(test, place.values)):
                yield Assumption(f"{name} {text}", (at,), test)


def _bounds(place: Place) -> Iterator[Trait]:
    is_ample = len(place.values) >= 8
    if place.types == {int}:
        if min(place.values) > 1:
            yield "is not one", lambda number: bool(number != 1)
        if is_ample:
            most = 10 ** len(str(max(*place.values, 1) - 1)[:30])
            yield f"is at most {most}", lambda number: bool(number <= most)
    elif place.types <= _SIZED:
        if all(place.values):
            yield "is longer than 1", lambda value: len(value) != 1
        if (length := len(place.values[0])) <= 2 and place.types != {str}:
            yield f"has the length {length}", lambda value: len(value) == length
        if is_ample:
            yield "has an even length", lambda value: len(value) % 2 == 0
        if is_ample and place.types == {str}:
            last = max("".join(place.values), default="")
            yield f"has nothing after {last!r}", lambda text: max(text, default="") <= last
        if len(place.items.values) >= 20:
            yield (
                "repeats no item",
                lambda value: len(set(map(repr, items_of(value)))) == len(value),
            )


def _within(
    place: Place, name: str, spelt: set[str]
) -> Iterator[tuple[str, Callable[[Any], bool], bool]]:
    """The traits of a place and of those inside it, and for each whether it is part of a type."""
    if not place.values:
        return
    for text, test in _traits(place, spelt):
        if all(map(test, place.values)):
            yield f"{name} {text}", test, False
    if (count := len(place.fields)) and place.types <= {list, tuple}:
        yield f"{name} has {count} items", lambda value: len(value) == count, True
        for at, field in enumerate(place.fields):
            for text, test, is_type in _within(field, f"item {at} of {name}", spelt):
                yield text, _for_each(test, lambda value, at=at: value[at : at + 1]), is_type
        return
    for text, test, is_type in _within(place.items, f"each item of {name}", spelt):
        yield text, _for_each(test, items_of), is_type


def _for_each(test: Callable[[Any], bool], parts: Callable[..., Any]) -> Callable[[Any], bool]:
    return lambda value: all(map(test, parts(value)))


def _traits(place: Place, spelt: set[str]) -> Iterator[Trait]:
    """Those for which the values are evidence enough, should they all have them."""
    values = place.values
    if place.types <= {int, float}:
        yield "is not negative", lambda number: not number < 0
        if min(values) > 0:
            yield "is not zero", lambda number: bool(number != 0)
        if len(values) >= 8 and set(values) == {0, 1}:
            yield "is at most 1", lambda number: bool(number <= 1)
    if not place.types <= _SIZED or place.fields:
        return
    yield "is not empty", lambda value: len(value) > 0
    if len(values) >= 3 and place.types == {str} and len(values[0]) == 1:
        yield "is at most one character", lambda text: len(text) <= 1
    if place.types == {str}:
        yield from _text_traits(values, spelt)
    elif place.types <= {list, tuple}:
        yield from _sequence_traits(place)


def _sequence_traits(place: Place) -> Iterator[Trait]:
    values, kinds = place.values, place.items.types
    if kinds <= {int, float} or kinds == {str}:
        orders = math.prod(math.factorial(min(len(set(each)), 5)) for each in values[:100])
        if orders >= 6:
            yield "is sorted", _is_ascending
        if orders >= 100:
            yield "is sorted in reverse", lambda value: _is_ascending(value[::-1])
    if kinds and kinds <= {list, tuple} and not place.items.fields and max(map(len, values)) > 1:
        yield "has rows of one length", lambda rows: len(set(map(len, rows))) <= 1
        if len(values) > 1:
            yield "is square", lambda rows: all(len(row) == len(rows) for row in rows)


def _text_traits(texts: Sequence[str], spelt: set[str]) -> Iterator[Trait]:
    whole = "".join(set(texts))
    if not (seen := set(whole)):
        return
    allowed, words = seen.union(*spelt), []
    for name, members in _CLASSES.items():
        # A few characters that come again and again are an alphabet. Others stand for their class.
        met = seen.intersection(members)
        is_closed = 1 < len(met) <= len(members) / 2 and sum(map(whole.count, met)) >= 4 * len(met)
        if met and not is_closed:
            allowed |= set(members)
            words.append(name)
    if rest := allowed.difference(*(_CLASSES[name] for name in words)):
        words.append(repr("".join(sorted(rest))))
    yield f"holds only {', '.join(words)}", allowed.issuperset
    used = [word for text in set(texts) for word in _WORD.findall(text)]
    if len(used) >= 3 * len(set(used)) > 3:
        known = {*used, *(word for text in spelt for word in _WORD.findall(text))}
        yield "has only known words", lambda text: known.issuperset(_WORD.findall(text))
    for pair in _BRACKETS:
        if whole.count(pair[0]) > 1:
            yield f"has balanced {pair}", lambda text, pair=pair: _is_balanced(text, pair)  # type: ignore[misc]
    if whole.count(" ") >= 3:
        yield "has spaces only singly, between words", lambda text: " ".join(text.split()) == text
    # The words are part of the form if only the numbers ever change.
    form = _without_numbers if len(set(map(_without_numbers, texts))) == 1 else _without_words
    if len(set(texts)) >= 3 and "9" in (first := form(texts[0])) and len(first) > 1:
        yield f"has the form of {texts[0]!r}", lambda text: form(text) == first


def _relations(
    ones: list[Any], others: list[Any], is_later: bool
) -> Iterator[tuple[str, Callable[[Any, Any], bool], Callable[[Any, Any], Any] | None]]:
    """What may hold between two parameters, given their arguments."""
    one, other = set(map(type, ones)), set(map(type, others))
    sequences = {list, tuple, str}
    if one == {int} and other <= sequences:
        if all(n == len(value) for n, value in zip(ones, others, strict=True)) and max(ones) > 1:
            yield "{} is the length of {}", lambda n, value: n == len(value), lambda _, v: len(v)
        elif len(ones) > 1 and min(ones) >= 0:
            yield "{} is at most the length of {}", lambda n, value: n <= len(value), None
    elif one <= sequences and other <= sequences and is_later:
        gap = len(ones[0]) - len(others[0])
        is_varied = len(set(map(len, ones))) > 1
        if (is_varied and abs(gap) <= 1) or (gap == 0 and len(ones[0]) > 1):
            yield (
                "the length of {} is that of {}" + (f" {gap:+}" if gap else ""),
                lambda this, that: len(this) == len(that) + gap,
                lambda this, that: (this * (len(that) + 1))[: len(that) + gap],
            )
    elif one | other <= {int, float} and len(ones) >= 3 and not is_later:
        yield "{} is at most {}", lambda this, that: this <= that, None


def _is_ascending(values: Any) -> bool:
    return all(left <= right for left, right in pairwise(values))


def _sorted(values: Any) -> Any:
    return type(values)(sorted(values))


def _is_balanced(text: str, pair: str) -> bool:
    depths = [0, *accumulate((c == pair[0]) - (c == pair[1]) for c in text)]
    return min(depths) == depths[-1] == 0


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "9", text)


def _without_words(text: str) -> str:
    return _WORD.sub("a", _without_numbers(text))
