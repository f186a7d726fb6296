"""Batcher's networks: the answer to beat, and the one given until it is beaten."""

from synth.networks.goal import Goal
from synth.networks.network import Network, Pair, untangle, without_dead_ends


def batcher(goal: Goal) -> Network:
    """His merge or his sort, less the comparators that the goal has no use for."""
    if goal.merge:
        wires = list(range(goal.inputs))
        tangled, _ = _odd_even_merge(wires[: goal.merge[0]], wires[goal.merge[0] :])
        pairs = untangle(tangled, goal.inputs)
    else:
        pairs = _merge_exchange(goal.inputs)
    return Network(goal, tuple(without_dead_ends(pairs, goal)))


def _merge_exchange(inputs: int) -> list[Pair]:
    """Knuth's Algorithm 5.2.2M, which needs no power of two."""
    strides = [1 << power for power in reversed(range((inputs - 1).bit_length()))]
    pairs = []
    for stride in strides:
        passes = [(stride, 0)] + [(wider - stride, stride) for wider in strides if wider > stride]
        for distance, phase in passes:
            pairs += [(i, i + distance) for i in range(inputs - distance) if i & stride == phase]
    return pairs


def _odd_even_merge(first: list[int], second: list[int]) -> tuple[list[Pair], list[int]]:
    """The comparators that merge two runs of wires, and the wires in their final order."""
    if not first or not second:
        return [], first + second
    if len(first) == len(second) == 1:
        return [(first[0], second[0])], first + second
    even_pairs, evens = _odd_even_merge(first[::2], second[::2])
    odd_pairs, odds = _odd_even_merge(first[1::2], second[1::2])
    last = list(zip(odds, evens[1:], strict=False))
    order = [evens[0], *(wire for pair in last for wire in pair)]
    return even_pairs + odd_pairs + last, order + odds[len(last) :] + evens[len(last) + 1 :]
