"""The specification of a sort, for each kind of element that it can be asked to handle."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from synth.spec.examples import Arguments
from synth.spec.specification import Specification

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Elements: TypeAlias = Literal["ints", "naturals", "floats", "strings"]
Values: TypeAlias = list[Any]
"""One input of a sort: elements of a single domain."""

LARGEST_NATURAL = 1000
ALPHABET = "abAB01 zé中\U0001f600"


@dataclass(frozen=True)
class Domain:
    name: Elements
    ladder: Callable[[int], Values]
    """That many of the plainest values, ascending; distinct as far as the domain allows."""
    awkward: tuple[Any, ...]
    """Values that sorts get wrong, plainest first."""
    draw: Callable[[Random], Any]
    """A value from anywhere in the domain."""
    strategy: Callable[[Any], "SearchStrategy[Any]"]
    """The same for Hypothesis, given its module `strategies`."""
    holds: Callable[[Any], bool]
    """Whether a value is in the domain."""
    key: str
    """Source of a key function that gives another order."""

    def specification(self, *, reverse: bool = False) -> Specification:
        return Specification(
            reference=partial(sorted, reverse=reverse),
            preconditions=[lambda values: all(map(self.holds, values))],
            strategy=partial(_strategy, self),
        )

    def from_ranks(self, ranks: Sequence[int]) -> Values:
        ladder = self.ladder(max(ranks, default=-1) + 1)
        return [ladder[rank] for rank in ranks]

    def plainest(self, values: Values) -> Values:
        """The plainest list with the same order and the same ties."""
        rank = {value: rank for rank, value in enumerate(sorted(set(values)))}
        return self.from_ranks([rank[value] for value in values])


def _naturals(count: int) -> list[int]:
    crowding = max(count, LARGEST_NATURAL + 1)
    return [rank * (LARGEST_NATURAL + 1) // crowding for rank in range(count)]


def _words(count: int) -> list[str]:
    width = next(width for width in range(1, 9) if 26**width >= count)
    places = [26**place for place in reversed(range(width))]
    return ["".join(ascii_lowercase[rank // p % 26] for p in places) for rank in range(count)]


def _strategy(domain: Domain) -> "SearchStrategy[Arguments]":
    from hypothesis import strategies as st

    return st.tuples(st.lists(domain.strategy(st), max_size=40))


_DOMAINS = (
    Domain(
        "ints",
        ladder=lambda count: list(range(count)),
        awkward=(
            *(0, -1, 1, -2, 9, 10, -10, 100, 256, 1000, -1000),
            # Nothing between 1,000 and these: a sort that needs memory in proportion to its
            # values should fail where any machine would, and not at the sandbox's limit.
            *(2**53, 2**53 + 1, -(2**53), -(2**53) - 1, 2**64, -(2**64), 10**30),
        ),
        draw=lambda rng: rng.randint(-(size := 2 ** rng.choice((4, 10, 31, 70))), size),
        strategy=lambda st: st.integers(),
        holds=lambda value: type(value) is int,
        key="lambda x: x % 3",
    ),
    Domain(
        "naturals",
        ladder=_naturals,
        awkward=(0, 1, 2, 9, 10, 11, 99, 100, 101, 255, 256, 999, LARGEST_NATURAL),
        draw=lambda rng: rng.randint(0, LARGEST_NATURAL),
        strategy=lambda st: st.integers(0, LARGEST_NATURAL),
        holds=lambda value: type(value) is int and 0 <= value <= LARGEST_NATURAL,
        key="lambda x: x % 3",
    ),
    Domain(
        "floats",
        ladder=lambda count: [rank / 2 for rank in range(count)],
        awkward=(
            *(0.0, -1.0, 1.0, 0.1, -0.1, -0.0, 0.3, 0.1 + 0.2, 1e-300, 5e-324, 1e300, -1e300),
            *(sys.float_info.max, -sys.float_info.max, math.inf, -math.inf),
        ),
        draw=lambda rng: rng.uniform(-1, 1) * 10.0 ** rng.choice((-9, 0, 3, 20)),
        strategy=lambda st: st.floats(allow_nan=False),
        holds=lambda value: type(value) is float and not math.isnan(value),
        key="abs",
    ),
    Domain(
        "strings",
        ladder=_words,
        awkward=("", "a", "b", "A", "B", "aa", "ab", "a ", " ", "9", "10", "\0", *ALPHABET[-3:]),
        draw=lambda rng: "".join(rng.choices(ALPHABET, k=rng.randint(0, 5))),
        # Not `st.text`, which writes a table of Unicode into the working directory.
        strategy=lambda st: st.lists(st.sampled_from(ALPHABET), max_size=4).map("".join),
        holds=lambda value: type(value) is str,
        key="len",
    ),
)
DOMAINS: dict[str, Domain] = {domain.name: domain for domain in _DOMAINS}
