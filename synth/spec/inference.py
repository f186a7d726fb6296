"""The type of each input and output, as the whole of its column decides it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from synth.spec.datatypes import FLOAT, FLOATS, INT, LIST, TYPES, DataType, atoms
from synth.spec.equality import Equality
from synth.spec.examples import UNKNOWN, Example, brief
from synth.support.errors import InputError

MAX_LENGTH = 10_000
MAX_BITS = 4096
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
ROUNDED_DECIMALS = range(2, 9)

_WIDER = {INT: FLOAT, LIST: FLOATS}
_SCALARS = {each.python: each for each in TYPES.values() if not each.element}
_LISTS = {each.element.python: each for each in TYPES.values() if each.element}


@dataclass(frozen=True)
class Types:
    """Those of a function's inputs and outputs. With several outputs, it returns a tuple."""

    parameters: tuple[DataType, ...]
    results: tuple[DataType, ...]

    def conform(self, example: Example) -> Example:
        """A `plain` example with exactly these types. Raises InputError if it cannot have them."""
        try:
            arguments = _conformed(example.arguments, self.parameters, "input")
            if example.output is UNKNOWN:
                return replace(example, arguments=arguments)
            outputs = _conformed(example.outputs, self.results, "output")
        except InputError as error:
            raise InputError(f"{example.name}: {error}") from None
        output = outputs if len(outputs) > 1 else outputs[0]
        return Example(arguments, output, example.place, example.choices)

    def is_output(self, value: Any) -> bool:
        if len(self.results) == 1:
            return self.results[0].admits(value)
        is_alike = type(value) is tuple and len(value) == len(self.results)
        return is_alike and all(map(DataType.admits, self.results, value))


def infer_types(examples: Sequence[Example]) -> Types:
    """From `plain` examples. Raises InputError, naming two of them, if they disagree."""
    inputs = _column_types(examples, [each.arguments for each in examples], "input")
    return Types(inputs, _column_types(examples, [each.outputs for each in examples], "output"))


def _column_types(
    examples: Sequence[Example], rows: list[tuple[Any, ...]], role: str
) -> tuple[DataType, ...]:
    for example, row in zip(examples, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"the number of {role}s is {len(row)} in {example.name}, "
                f"but {len(rows[0])} in {examples[0].name}"
            )
    columns = enumerate(zip(*rows, strict=True))
    return tuple(
        _column_type(examples, column, _title(role, at, len(rows[0]))) for at, column in columns
    )


def _column_type(examples: Sequence[Example], values: Sequence[Any], title: str) -> DataType:
    # An empty list goes last, since it does not say what it is a list of.
    pairs = sorted(zip(values, examples, strict=True), key=lambda pair: pair[0] == [])
    usual, witness = _type_of(pairs[0][0]), pairs[0][1]
    for value, example in pairs:
        if _WIDER.get(usual) is (own := _type_of(value)):
            usual, witness = own, example
        elif own is not usual and not may_stand_for(value, usual):
            raise InputError(
                f"{title} is {own.noun} in {example.name}, but {usual.noun} in {witness.name}"
            )
    return usual


def _title(role: str, at: int, count: int) -> str:
    return "the output" if (role, count) == ("output", 1) else f"{role} {at + 1}"


def _type_of(value: Any) -> DataType:
    if type(value) is not list:
        return _SCALARS[type(value)]
    return _LISTS[type(value[0])] if value else LIST


def may_stand_for(value: Any, wanted: DataType) -> bool:
    own = _type_of(value)
    return wanted is own or wanted is _WIDER.get(own) or (value == [] and wanted.python is list)


def _conformed(values: tuple[Any, ...], types: Sequence[DataType], role: str) -> tuple[Any, ...]:
    if tuple(map(_type_of, values)) == types:
        return values
    if len(values) != len(types):
        raise InputError(f"the number of {role}s is {len(values)}, and not {len(types)} as before")
    for at, (value, wanted) in enumerate(zip(values, types, strict=True)):
        if not may_stand_for(value, wanted):
            title = _title(role, at, len(types))
            raise InputError(f"{title} is {_type_of(value).noun}, and not {wanted.noun} as before")
    return tuple(
        _as_floats(value, wanted) if wanted in (FLOAT, FLOATS) else value
        for value, wanted in zip(values, types, strict=True)
    )


def _as_floats(value: Any, wanted: DataType) -> Any:
    try:
        return wanted.exactly(value)
    except OverflowError:
        raise InputError("an integer among floats is too large to be one") from None


def plain(example: Example) -> Example:
    """With Python's own values. Raises InputError for one that is of none of the types."""
    try:
        arguments = tuple(_plain(value, "an input") for value in example.arguments)
        output = example.output
        if isinstance(output, tuple) and len(output) > 1:
            output = tuple(_plain(value, "an output") for value in output)
        elif output is not UNKNOWN:
            output = _plain(output, "the output")
    except InputError as error:
        raise InputError(f"{example.name}: {error}") from None
    return Example(arguments, output, example.place)


def _plain(value: Any, role: str) -> Any:
    if type(value) is int and value.bit_length() <= MAX_BITS:
        return value
    are_integers = type(value) is list and set(map(type, value)) == {int}
    if are_integers and len(value) <= MAX_LENGTH and max(map(int.bit_length, value)) <= MAX_BITS:
        return value.copy()
    is_array = isinstance(value, np.ndarray) and value.ndim
    if not is_array and not isinstance(value, list | tuple | range):
        return _scalar(value, f"{role} is")
    if len(value) > MAX_LENGTH:
        raise InputError(f"{role} has {len(value):,} elements; the limit is {MAX_LENGTH:,}")
    elements = [_scalar(element, f"{role} holds") for element in value]
    if (kinds := set(map(type, elements))) == {int, float}:
        return _as_floats(elements, FLOATS)
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputError(f"{role} is {brief(elements)}, which mixes {names}")
    return elements


def _scalar(value: Any, lead: str) -> Any:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | Integral):
        if (number := int(value)).bit_length() > MAX_BITS:
            raise InputError(f"{lead} an integer of more than {MAX_BITS} bits")
        return number
    if isinstance(value, Real):
        if not math.isfinite(value):
            raise InputError(f"{lead} {value}, but a float in an example has to be finite")
        return float(value)
    if not isinstance(value, str):
        raise InputError(
            f"{lead} {brief(value)}, of type {type(value).__name__}; a task works with integers, "
            "Booleans, floats, strings, and lists of one of those"
        )
    if len(value) > MAX_LENGTH:
        raise InputError(f"{lead} a string of more than {MAX_LENGTH:,} characters")
    if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
        raise InputError(f"{lead} {brief(value)}, which has half of a surrogate pair")
    return str(value)


def rounded_to(outputs: Sequence[Any]) -> int | None:
    """The decimals to which a column of floats may have been rounded, if it stops at a few."""
    floats = (atom for atom in atoms(*outputs) if type(atom) is float)
    most = max((-int(Decimal(repr(each)).as_tuple().exponent) for each in floats), default=0)
    return most if most in ROUNDED_DECIMALS else None


def equality_for(decimals: int | None) -> Equality:
    """A float is right if it rounds to the expected one, or is off by no more than noise."""
    rounding = 0 if decimals is None else 0.5 * 10.0**-decimals
    return Equality(absolute=rounding + ABSOLUTE_TOLERANCE, relative=RELATIVE_TOLERANCE)
