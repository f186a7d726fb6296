"""A comparator network, and the plain things to do with its list of pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from synth.networks.goal import Goal
from synth.support.errors import InputError

Pair: TypeAlias = tuple[int, int]
"""A comparator: two wires, of which the first gets the smaller value."""

Measure: TypeAlias = Literal["size", "depth"]


@dataclass(frozen=True)
class Network:
    """Comparators in the order in which they act, and what they are meant to do."""

    goal: Goal
    comparators: tuple[Pair, ...]

    def __post_init__(self) -> None:
        for first, second in self.comparators:
            if first == second or not (0 <= first < self.inputs and 0 <= second < self.inputs):
                raise InputError(
                    f"({first}, {second}) is not a comparator: it needs two different wires "
                    f"from 0 to {self.inputs - 1}"
                )

    @property
    def inputs(self) -> int:
        return self.goal.inputs

    @property
    def size(self) -> int:
        return len(self.comparators)

    @property
    def depth(self) -> int:
        return len(self.layers)

    @property
    def layers(self) -> list[list[Pair]]:
        """Groups that share no wire and so can act at once. Each comparator acts when it can."""
        layers: list[list[Pair]] = []
        ready = [0] * self.inputs
        for first, second in self.comparators:
            layer = max(ready[first], ready[second])
            ready[first] = ready[second] = layer + 1
            if layer == len(layers):
                layers.append([])
            layers[layer].append((first, second))
        return [sorted(layer) for layer in layers]

    def apply(self, values: Iterable[Any]) -> list[Any]:
        """What the wires hold at the end."""
        wires = list(values)
        for first, second in self.comparators:
            if wires[second] < wires[first]:
                wires[first], wires[second] = wires[second], wires[first]
        return wires


def untangle(pairs: Iterable[Pair], wires: int) -> list[Pair]:
    """Relabel so that every smaller value goes to the lower wire (Knuth, exercise 5.3.4-16)."""
    label = list(range(wires))
    standard = []
    for first, second in pairs:
        if label[first] > label[second]:
            label[first], label[second] = label[second], label[first]
        standard.append((label[first], label[second]))
    return standard


def without_wire(pairs: Sequence[Pair], wires: int, wire: int, *, largest: bool) -> list[Pair]:
    """A sorter with one wire fewer: hold `wire` at an extreme, and drop what it meets."""
    label = [other - (other > wire) for other in range(wires)]
    kept = []
    for low, high in pairs:
        if wire not in (low, high):
            kept.append((label[low], label[high]))
        elif wire == (low if largest else high):
            label[low], label[high] = label[high], label[low]
            wire = low + high - wire
    return untangle(kept, wires - 1)


def without_dead_ends(pairs: Sequence[Pair], goal: Goal) -> list[Pair]:
    """Drop the comparators that only order values whose order is not wanted."""
    cuts = goal.cuts
    # None marks a wire that a later comparator reads.
    group: list[int | None] = [sum(cut <= wire for cut in cuts) for wire in range(goal.inputs)]
    kept = []
    for low, high in reversed(pairs):
        if group[low] is None or group[low] != group[high]:
            group[low] = group[high] = None
            kept.append((low, high))
    return kept[::-1]


def with_mirror(pairs: Iterable[Pair], wires: int) -> list[Pair]:
    """Each comparator, followed by its mirror image if that is another."""
    both: list[Pair] = []
    for low, high in pairs:
        both += dict.fromkeys([(low, high), (wires - 1 - high, wires - 1 - low)])
    return both


def fold(pairs: Sequence[Pair], wires: int) -> list[Pair] | None:
    """The inverse of `with_mirror`, or None. The last image may be missing."""
    half, place = [], 0
    while place < len(pairs):
        half.append(pairs[place])
        place += 1 if sum(pairs[place]) == wires - 1 else 2
    return half if with_mirror(half, wires)[: len(pairs)] == list(pairs) else None
