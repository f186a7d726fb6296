"""Copying values from one side of the border to the other, with their sharing and their cycles."""

from __future__ import annotations

from operator import is_
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterable

    from synth.grading.inside.border import Gate

# Types are told apart by `id`, because a metaclass can make a class equal to `int`.
ATOMS = frozenset(map(id, (type(None), type(...), bool, int, float, complex, str, bytes, range)))


def all_atoms(values: Iterable[Any]) -> bool:
    return ATOMS.issuperset(map(id, map(type, values)))


def same_parts(old: list[Any], new: list[Any]) -> bool:
    return len(old) == len(new) and all(map(is_, old, new))


class Trip:
    """One passage of some values through a gate. It knows the builtin containers itself."""

    def __init__(self, gate: Gate, outward: Trip | None = None) -> None:
        """Given the `outward` trip, this is the way back: changes go home to their originals."""
        self.gate = gate
        self.copies: dict[int, tuple[Any, Any]] = {}  # each pair is (source, copy)
        self.mutables: list[tuple[Any, Any]] = []
        self.unfilled: list[tuple[Any, Any]] = []
        if outward:
            self.copies = {id(copy): (copy, source) for source, copy in outward.copies.values()}
            self.unfilled = [(copy, source) for source, copy in outward.mutables]

    def carry(self, values: Iterable[Any]) -> list[Any]:
        """Copies of the values. Nesting is a queue, not recursion: linked lists can be long."""
        copies, keyed = self.shells(list(values)), []
        while self.unfilled:
            source, target = self.unfilled.pop()
            parts = self.shells(self.parts(source))
            if issubclass(type(target), (set, dict)):
                keyed.append((target, parts))
            else:
                self.refill(target, parts)
        for target, parts in reversed(keyed):  # last, for a key's hash may need its attributes
            self.refill(target, parts)
        return copies

    def shells(self, values: list[Any]) -> list[Any]:
        """Like `carry`, but what is mutable is still empty."""
        return values if all_atoms(values) else [self.shell(value) for value in values]

    def shell(self, value: Any) -> Any:
        if id(type(value)) in ATOMS:
            return value
        if id(value) not in self.copies:
            self.copies[id(value)] = value, self.build(value)
        return self.copies[id(value)][1]

    def build(self, value: Any) -> Any:
        kind = type(value)
        if kind is list or kind is dict:
            return self.later(value, kind())
        if kind is set:  # a true copy keeps the order of iteration
            return self.later(value, value.copy() if all_atoms(value) else set())
        if kind is tuple:
            return value if all_atoms(value) else tuple(self.shells(list(value)))
        if id(value) in self.gate.back.originals:
            return self.gate.back.originals[id(value)]
        return self.gate.objects().build(self, value)

    def later(self, source: Any, empty: Any) -> Any:
        self.mutables.append((source, empty))
        self.unfilled.append((source, empty))
        return empty

    def parts(self, value: Any) -> list[Any]:
        """What a mutable value holds. Keys alternate with their values."""
        if type(value) is list or type(value) is set:
            return list(value)
        if type(value) is dict:
            return [part for pair in value.items() for part in pair]
        return self.parts(self.gate.objects().contents(value))

    def refill(self, target: Any, parts: list[Any]) -> None:
        if same_parts(self.parts(target), parts):
            return  # so as not to disturb a loop over it
        if type(target) is list:
            target[:] = parts
        elif type(target) is set or type(target) is dict:
            target.clear()
            pairs = zip(parts[::2], parts[1::2], strict=False)
            target.update(pairs if type(target) is dict else parts)
        else:
            self.gate.objects().refill(target, parts)
