"""The types that a synthesized function takes and returns, each with all that a search needs."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any

from synth.spec import imitation

END_OF_STRING = -1
"""In the cells of a list of strings, it follows each string's code points."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DataType:
    name: str
    noun: str
    python: type
    element: "DataType | None" = None
    """Only a list has one."""
    encode: Callable[[Any], tuple[int, list[int]]]
    """As the compiled path gives a result: one word, and any cells."""
    decode: Callable[[int, list[int]], Any]
    measures: int
    """How many errors `distances` gives for each output."""
    imitate: Callable[[Sequence[Any], int, Random], Callable[[], Any]]
    """Given a column's values and a margin, a function that draws more like them."""

    def __repr__(self) -> str:
        return self.name

    @property
    def has_cells(self) -> bool:
        return self.python in (list, str)

    @property
    def distances(self) -> Callable[..., None]:
        """The kernel that marks how far outputs lie from the right ones."""
        from synth.spec import distances  # Numba is slow to import, and reading files needs none.

        if (scalar := (self.element or self).python) is str:
            return distances.of_strings
        if scalar is float:
            return distances.of_float_lists if self.element else distances.of_floats
        return distances.of_integer_lists if self.element else distances.of_integers

    def admits(self, value: Any) -> bool:
        """As a result. Python's arithmetic may leave an integer where a float is wanted."""
        if self.element:
            return type(value) is list and all(map(self.element.admits, value))
        return type(value) is self.python or (self.python, type(value)) == (float, int)

    def exactly(self, value: Any) -> Any:
        """A value that it admits, with floats for any such integers."""
        return list(map(self.element.exactly, value)) if self.element else self.python(value)


def _float_bits(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def _bits_float(word: int) -> float:
    return float(struct.unpack("d", struct.pack("q", word))[0])


def _encode_strings(strings: list[str]) -> tuple[int, list[int]]:
    cells = [cell for string in strings for cell in (*map(ord, string), END_OF_STRING)]
    return len(cells), cells


def _decode_strings(length: int, cells: list[int]) -> list[str]:
    ends = [at for at, cell in enumerate(cells[:length]) if cell == END_OF_STRING]
    return ["".join(map(chr, cells[before + 1 : end])) for before, end in pairwise([-1, *ends])]


def _list_of(element: DataType, noun: str) -> DataType:
    return DataType(
        name=f"list[{element.name}]",
        noun=f"a list of {noun}",
        python=list,
        element=element,
        encode=lambda values: (len(values), [element.encode(value)[0] for value in values]),
        decode=lambda length, cells: [element.decode(cell, []) for cell in cells[:length]],
        measures=3,
        imitate=imitation.of_lists(element.imitate),
    )


INT = DataType(
    name="int",
    noun="an integer",
    python=int,
    encode=lambda value: (int(value), []),
    decode=lambda word, _: word,
    measures=2,
    imitate=imitation.of_integers,
)
BOOL = replace(
    INT,
    name="bool",
    noun="a Boolean",
    python=bool,
    decode=lambda word, _: bool(word),
    imitate=imitation.of_booleans,
)
FLOAT = DataType(
    name="float",
    noun="a float",
    python=float,
    encode=lambda value: (_float_bits(value), []),
    decode=lambda word, _: _bits_float(word),
    measures=3,
    imitate=imitation.of_floats,
)
STR = DataType(
    name="str",
    noun="a string",
    python=str,
    encode=lambda value: (len(value), list(map(ord, value))),
    decode=lambda length, cells: "".join(map(chr, cells[:length])),
    measures=3,
    imitate=imitation.of_strings,
)
LIST = replace(_list_of(INT, "integers"), name="list")
BOOLS = _list_of(BOOL, "Booleans")
FLOATS = _list_of(FLOAT, "floats")
STRS = replace(_list_of(STR, "strings"), encode=_encode_strings, decode=_decode_strings)

TYPES = {each.name: each for each in (INT, BOOL, FLOAT, STR, LIST, BOOLS, FLOATS, STRS)}
TYPES["list[int]"] = LIST


def atoms(*values: Any) -> list[Any]:
    """The numbers, Booleans and characters that the values are made of."""
    found: list[Any] = []
    for value in values:
        if isinstance(value, str):
            found += value
        elif isinstance(value, list | tuple):
            found += atoms(*value)
        elif isinstance(value, int | float):
            found.append(value)
    return found


def reading_effort(*values: Any) -> int:
    """Smaller for values that are easier to read."""
    return sum(1 if isinstance(atom, str) else abs(int(atom)) for atom in atoms(*values))
