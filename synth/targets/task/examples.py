"""Examples, and what must hold of them before a search starts."""

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypeAlias, cast

import numpy as np

from synth.support.errors import InputError
from synth.targets.task.signature import Kind, Parameter, Signature

Value: TypeAlias = int | bool | list[int]

MAX_EXAMPLES = 100_000
MAX_LENGTH = 10_000
MAX_BITS = 4096

_KIND_NAMES = {"int": "an integer", "bool": "a Boolean", "list": "a list"}


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to spell an integer of more than 4,300 digits.
        return super().repr_int(x, level) if x.bit_length() <= MAX_BITS else "<a huge integer>"


_brief = _Brief()
_brief.maxlist, _brief.maxstring = 20, 60


@dataclass(frozen=True)
class Example:
    arguments: tuple[int | list[int], ...]
    output: Value | None
    """None where a task's properties decide what is right."""
    place: str = field(default="", compare=False)
    """Where it came from, for messages."""

    @staticmethod
    def of(arguments: Iterable[object], output: object, place: str) -> "Example":
        """Raises InputError for a value of a type that tasks do not support."""
        plain = tuple(_plain(value, f"{place}: an input") for value in arguments)
        if any(type(value) is bool for value in plain):
            raise InputError(f"{place}: an input is a Boolean; write it as 0 or 1")
        return Example(plain, _plain(output, f"{place}: the output"), place)

    @property
    def key(self) -> str:
        """Equal for equal inputs."""
        return repr(self.arguments)

    @property
    def numbers(self) -> list[int]:
        """Every integer of its inputs."""
        return [number for value in self.arguments for number in as_list(value)]

    def fresh_arguments(self) -> list[int | list[int]]:
        """A copy that a function is free to change."""
        return [list(value) if isinstance(value, list) else value for value in self.arguments]


def as_list(value: Value | None) -> list[int]:
    return [] if value is None else value if isinstance(value, list) else [value]


def brief(value: object) -> str:
    """Its repr, cut short."""
    return _brief.repr(value)


def call_text(arguments: Iterable[object]) -> str:
    return f"solve({', '.join(map(brief, arguments))})"


def kind_of(value: Value) -> Kind:
    return cast(Kind, type(value).__name__)


def signature_of(example: Example, returns: Kind | None = None) -> Signature:
    parameters = tuple(cast(Parameter, kind_of(value)) for value in example.arguments)
    try:
        return Signature(parameters, returns or kind_of(cast(Value, example.output)))
    except InputError as error:
        raise InputError(f"{example.place}: {error}") from None


def distinct(examples: Sequence[Example]) -> list[Example]:
    """Each input once. Raises InputError if they differ in type or contradict each other."""
    if not examples:
        raise InputError("there are no examples")
    if len(examples) > MAX_EXAMPLES:
        raise InputError(f"there are {len(examples):,} examples, and the limit is {MAX_EXAMPLES:,}")
    first: dict[str, Example] = {}
    for example in examples:
        require_same_types(example, examples[0])
        if (earlier := first.setdefault(example.key, example)).output != example.output:
            raise InputError(
                f"{earlier.place} and {example.place} contradict each other: "
                f"{call_text(example.arguments)} cannot be both {brief(earlier.output)} "
                f"and {brief(example.output)}"
            )
    return list(first.values())


def require_same_types(example: Example, model: Example) -> None:
    if len(example.arguments) != len(model.arguments):
        raise InputError(
            f"the number of inputs is {len(example.arguments)} in {example.place}, "
            f"but {len(model.arguments)} in {model.place}"
        )
    pairs = zip((*example.arguments, example.output), (*model.arguments, model.output), strict=True)
    for number, (value, usual) in enumerate(pairs, 1):
        if type(value) is not type(usual):
            role = f"input {number}" if number <= len(model.arguments) else "the output"
            kinds = [_KIND_NAMES.get(type(each).__name__, "missing") for each in (value, usual)]
            raise InputError(
                f"{role} is {kinds[0]} in {example.place}, but {kinds[1]} in {model.place}"
            )


def _plain(value: Any, role: str) -> Value:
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
