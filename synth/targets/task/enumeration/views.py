"""A bank as it looks on some of its rows, with indexes for finding terms by their values.

This runs in the sandbox. A set of rows is a mask: an integer with a byte, 0 or 1, for each row.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import Bank, frozen, picker
    from synth.targets.task.enumeration.terms import Column, Term

KEPT_ALIKE = 4
"""Terms that agree on a view's rows, and differ on others."""
ROUGH_ROWS = 4


def mask_of(truths: Iterable[Any]) -> int:
    return int.from_bytes(bytes(truths), "little")


def rough(value: Any) -> Any:
    """Floats that are close are nearly always the same when rounded."""
    if isinstance(value, list):
        return tuple(map(rough, value[:ROUGH_ROWS]))
    return value and round(value, 2)


class View:
    """Each index takes in the terms that the bank has built since it was last used."""

    def __init__(self, bank: Bank, rows: tuple[int, ...]) -> None:
        self.bank, self.rows = bank, rows
        self.pick = tuple if len(rows) == bank.rows else picker(rows)
        self.everything = mask_of([1] * len(rows))
        self.indexes: dict[Any, dict[Any, Any]] = {}
        self.indexed: dict[Any, int] = {}

    def key(self, kind: str, values: Column) -> Column:
        if "float" in kind:
            return tuple(map(rough, values[:ROUGH_ROWS]))
        return frozen(values) if kind.startswith("list") else values

    def by_values(self, kind: str, level: int) -> dict[Column, list[Term]]:
        index = self.indexes.setdefault(kind, {})
        for term in self.unindexed(kind, kind, level):
            alike = index.setdefault(self.key(kind, self.pick(term.values)), [])
            if len(alike) < KEPT_ALIKE:
                alike.append(term)
        return index

    def by_one_value(self, kind: str, place: int) -> dict[Any, list[Term]]:
        """Texts or lists, by their value in one of the view's rows."""
        index, row = self.indexes.setdefault((kind, place), {}), self.rows[place]
        for term in self.unindexed((kind, place), kind, 0):
            if value := term.values[row]:
                index.setdefault(value if kind == "str" else tuple(value), []).append(term)
        return index

    def tests(self, level: int) -> dict[tuple[int, int], Term]:
        """The cheapest Boolean term for each pair of masks: where it is true, and where false."""
        index = self.indexes.setdefault("tests", {})
        for term in self.unindexed("tests", "bool", level):
            values = self.pick(term.values)
            true = mask_of(map(bool, values))
            false = self.everything ^ true
            if None in values:
                false = mask_of([value is False for value in values])
            if true and false:
                index.setdefault((true, false), term)
        return index

    def numbers(self, kind: str, level: int) -> list[tuple[Term, Column]]:
        """The terms that vary and never fail on these rows, with their values there."""
        levels = self.indexes.setdefault(("numbers", kind), {})
        for own in range(len(levels) + 1, level + 1):
            terms = self.bank.terms(kind, own)
            self.bank.meter.spend(len(terms) * self.bank.weight / 3)
            pairs = ((term, self.pick(term.values)) for term in terms if not term.is_constant)
            levels[own] = [pair for pair in pairs if None not in pair[1]]
        found = [pair for own in range(1, level + 1) for pair in levels[own]]
        self.bank.meter.spend(len(found) * (0.5 + len(self.rows) / 40))
        return found

    def unindexed(self, name: Any, kind: str, level: int) -> Iterator[Term]:
        self.bank.level(kind, level)
        terms = self.bank.built[kind][self.indexed.get(name, 0) :]
        self.bank.meter.spend(len(terms) * (0.3 + len(self.rows) / 50))
        self.indexed[name] = self.indexed.get(name, 0) + len(terms)
        return iter(terms)

    def places(self, mask: int) -> list[int]:
        return [at for at, bit in enumerate(mask.to_bytes(len(self.rows), "little")) if bit]
