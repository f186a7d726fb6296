"""An input, with its right output where that is known."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from synth.support.errors import InputError

Arguments: TypeAlias = tuple[Any, ...]

MAX_EXAMPLES = 100_000
UNKNOWN: Any = ...
"""In place of an output. It cannot be None, which a function may rightly return."""


@dataclass(frozen=True)
class Example:
    arguments: Arguments
    output: Any = UNKNOWN
    place: str = field(default="", compare=False)
    """Where it was written, for messages."""
    choices: list[Any] | None = field(default=None, compare=False)
    """What a strategy made it from."""

    @property
    def key(self) -> str:
        """Equal for equal inputs."""
        return repr(self.arguments)

    @property
    def outputs(self) -> tuple[Any, ...]:
        """For a task, whose several outputs are a tuple."""
        if self.output is UNKNOWN:
            return ()
        return self.output if isinstance(self.output, tuple) else (self.output,)

    @property
    def call(self) -> str:
        return f"solve({', '.join(map(brief, self.arguments))})"

    @property
    def name(self) -> str:
        return self.place or self.call


class Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to spell an integer of more than 4,300 digits.
        return super().repr_int(x, level) if x.bit_length() <= 4096 else "<a huge integer>"


_brief = Brief()
_brief.maxlist, _brief.maxstring = 20, 60
brief = _brief.repr
"""A value's repr, cut short."""


def distinct(examples: Iterable[Example]) -> list[Example]:
    """Each input once. Raises InputError if two contradict each other."""
    first: dict[str, Example] = {}
    for example in examples:
        if (earlier := first.setdefault(example.key, example)).output != example.output:
            raise InputError(
                f"{earlier.name} and {example.name} contradict each other: {example.call} "
                f"cannot be both {brief(earlier.output)} and {brief(example.output)}"
            )
    return list(first.values())


def without_arrays(value: Any) -> Any:
    """With Python's lists and numbers in place of numpy's, at any depth."""
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(without_arrays, value))
    if isinstance(value, dict):
        return {key: without_arrays(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "dtype") else value
