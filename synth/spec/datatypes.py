"""The types that a synthesized function takes and returns, each with all that a search needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from synth.spec.distances import integer_distances, list_distances
from synth.spec.examples import UNKNOWN, brief
from synth.support.errors import InputError

MAX_LENGTH = 10_000
MAX_BITS = 4096


@dataclass(frozen=True, kw_only=True)
class DataType:
    name: str
    noun: str
    holds: Callable[[Any], bool]
    """Exactly: 1 is not True, and 1.0 is not 1."""
    encode: Callable[[Any], tuple[int, list[int]]]
    """As the compiled path gives a result: one word, and any cells."""
    decode: Callable[[int, list[int]], Any]
    constants: Callable[[Any], list[int]]
    """The numbers in a value."""
    distances: Callable[..., None]
    measures: int
    """How many errors `distances` gives for each output."""


INT = DataType(
    name="int",
    noun="an integer",
    holds=lambda value: type(value) is int,
    encode=lambda value: (int(value), []),
    decode=lambda word, _: word,
    constants=lambda value: [int(value)],
    distances=integer_distances,
    measures=2,
)
BOOL = replace(
    INT,
    name="bool",
    noun="a Boolean",
    holds=lambda value: type(value) is bool,
    decode=lambda word, _: bool(word),
)
LIST = DataType(
    name="list",
    noun="a list",
    holds=lambda value: type(value) is list and all(type(each) is int for each in value),
    encode=lambda value: (len(value), value),
    decode=lambda length, cells: cells[:length],
    constants=list,
    distances=list_distances,
    measures=3,
)
TYPES: dict[type, DataType] = {int: INT, bool: BOOL, list: LIST}


def constants(*values: Any) -> list[int]:
    known = (value for value in values if value is not UNKNOWN)
    return [number for value in known for number in TYPES[type(value)].constants(value)]


def as_typed(value: Any, role: str) -> Any:
    """As a value of one of the types. Raises InputError, starting with `role`, if it is none."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim):
        if len(value) > MAX_LENGTH:
            raise InputError(f"{role} has {len(value):,} elements; the limit is {MAX_LENGTH:,}")
        return [_integer(element, f"{role} holds") for element in value]
    return _integer(value, f"{role} is")


def _integer(value: Any, lead: str) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InputError(
            f"{lead} {brief(value)}, of type {type(value).__name__}; a task takes integers and "
            "lists of integers, and returns one of those or a Boolean"
        )
    if (number := int(value)).bit_length() > MAX_BITS:
        raise InputError(f"{lead} an integer of more than {MAX_BITS} bits")
    return number
