"""Inputs without outputs, for a function whose parameters are known."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from synth.spec.datatypes import TYPES, DataType
from synth.spec.examples import MAX_EXAMPLES, Arguments, Example, brief, without_arrays
from synth.spec.reading import read_named_examples
from synth.support.errors import InputError


@dataclass(frozen=True)
class Parameters:
    types: Mapping[str, str]
    """By name, in order."""
    defaults: Mapping[str, Any]

    def inputs(self, given: Iterable[Any] | str | os.PathLike[str]) -> list[Example]:
        """From a file, or from values. A tuple holds several arguments, and a dict names them."""
        if isinstance(given, str | os.PathLike):
            examples = read_named_examples(Path(given), list(self.types)).examples
            origin = f"{given}: "
        else:
            rows = enumerate(map(without_arrays, islice(given, MAX_EXAMPLES + 1)), 1)
            examples = [
                Example(row if isinstance(row, tuple) else (row,), place=f"input {at}")
                for at, row in rows
            ]
            origin = ""
        if not 0 < len(examples) <= MAX_EXAMPLES:
            many = f"more than the limit of {MAX_EXAMPLES:,}" if examples else "no"
            raise InputError(f"{origin}there are {many} inputs")
        for at, example in enumerate(examples):
            try:
                named = {**self.defaults, **self._by_name(example.arguments)}
                arguments = tuple(self._argument(name, named) for name in self.types)
            except InputError as error:
                raise InputError(f"{origin}{example.place}: {error}") from None
            examples[at] = replace(example, arguments=arguments)
        return examples

    def _by_name(self, values: Arguments) -> dict[str, Any]:
        """One value may hold all the arguments, by name or in a list."""
        first = _data_type(next(iter(self.types.values())))
        match values:
            case [dict() as named] if named.keys() & self.types.keys():
                return named
            case [list() as listed] if not first.admits(listed):
                is_packed = len(self.types) > 1 or [*map(type, listed)] == [list]
                values = tuple(listed) if is_packed else values
        if len(values) > len(self.types):
            raise InputError(f"there are {len(values)} values for solve({', '.join(self.types)})")
        return dict(zip(self.types, values, strict=False))

    def _argument(self, name: str, named: dict[str, Any]) -> Any:
        if name not in named:
            raise InputError(f"there is no value for `{name}`; give a column or a key that name")
        kind = _data_type(self.types[name])
        with suppress(OverflowError):
            if kind.admits(named[name]):
                return kind.exactly(named[name])
        raise InputError(f"`{name}` is {brief(named[name])}, but `solve` takes {kind.noun}")


def _data_type(name: str) -> DataType:
    """An input, unlike an example, may be a list of lists."""
    if name in TYPES:
        return TYPES[name]
    row = TYPES[name.removeprefix("list[").removesuffix("]")]
    return replace(row, name=name, noun=f"a list of lists, each {row.noun}", element=row)
