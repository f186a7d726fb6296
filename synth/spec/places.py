"""What some inputs hold at each place: in an argument, in its items, and so on."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from synth.spec.examples import Arguments

COLLECTIONS = list, tuple, set, frozenset


def items_of(value: Any) -> list[Any]:
    """A collection's items, or a dict's values. Any other value has none."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # A set's own order changes from one process to the next.
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def magnitude(value: Any) -> float:
    """The largest number or length in a value, at any depth."""
    if isinstance(value, int | float):
        return abs(value) if value == value else 0
    if isinstance(value, dict):
        return max([len(value), *map(magnitude, value), *map(magnitude, value.values())])
    if isinstance(value, COLLECTIONS):
        return max([len(value), *map(magnitude, value)])
    return len(value) if isinstance(value, str | bytes) else 0


class Place:
    """The values that stand at one place, such as the items of the second argument."""

    def __init__(self, values: Sequence[Any], *, is_item: bool = False) -> None:
        self.values, self._is_item = values, is_item
        self.types = set(map(type, values))

    @cached_property
    def items(self) -> "Place":
        return Place([item for value in self.values for item in items_of(value)], is_item=True)

    @cached_property
    def keys(self) -> "Place":
        keys = [key for value in self.values if isinstance(value, dict) for key in value]
        return Place(keys, is_item=True)

    @cached_property
    def fields(self) -> list["Place"]:
        """One for each position, if the values are records such as `("Ada", 36)`. Else none."""
        rows = [value for value in self.values if isinstance(value, list | tuple)]
        if len(set(map(len, rows))) != 1:
            return []
        columns = [Place(column, is_item=True) for column in zip(*rows, strict=True)]
        kinds = {frozenset(int if t is float else t for t in each.types) for each in columns}
        is_typed = len(kinds) > 1 and all(len(kind - {type(None)}) <= 1 for kind in kinds)
        is_short = len(columns) <= 4 and (self._is_item or self.types == {tuple})
        return columns if is_short and len(rows) > 1 and (is_typed or len(columns) == 2) else []


def places_of(inputs: Sequence[Arguments]) -> Iterator[Place]:
    """One for each parameter. An input may leave out the last ones."""
    for at in range(max(map(len, inputs), default=0)):
        yield Place([arguments[at] for arguments in inputs if at < len(arguments)])
