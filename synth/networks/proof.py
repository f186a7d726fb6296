"""Proving or refuting a network by the zero-one principle. The search uses none of this code.

A network that is right on every input of zeros and ones is right on every input. The 2**n of them
are followed as patterns in which a wire is 0, 1 or free to be either. A comparator splits a pattern
only where it meets two free wires, into (0, 0) and (free, 1). So there are never more patterns than
a Fibonacci number, 3.5 million for 32 wires, and equal ones merge.
"""

import numpy as np
from numpy.typing import NDArray

from synth.networks.goal import Goal
from synth.networks.network import Network
from synth.support.deadline import check_time

Patterns = NDArray[np.uint64]
"""Bit `w` says that wire `w` can be 0, and bit `ONE + w` that it can be 1."""

ONE = 32
FREE = np.uint64(1 | 1 << ONE)


def refute(network: Network) -> list[int] | None:
    """The least zero-one input on which the network misses its goal. None proves it right."""
    inputs = _inputs(network.goal)
    if not _fails(network, inputs):
        return None
    counterexample = []
    for wire in range(network.inputs):
        bit = 0 if _fails(network, _given(inputs, wire, 0)) else 1
        inputs = _given(inputs, wire, bit)
        counterexample.append(bit)
    return counterexample


def count_inputs(goal: Goal) -> int:
    """How many zero-one inputs a proof covers."""
    return len(_inputs(goal)) if goal.merge else 1 << goal.inputs


def _inputs(goal: Goal) -> Patterns:
    every = (1 << goal.inputs) - 1
    if goal.merge is None:
        return np.array([every | every << ONE], np.uint64)
    first, second = goal.merge
    zeros = [
        (1 << i) - 1 | (1 << j) - 1 << first for i in range(first + 1) for j in range(second + 1)
    ]
    return np.array([zero | (every ^ zero) << ONE for zero in zeros], np.uint64)


def _given(patterns: Patterns, wire: int, bit: int) -> Patterns:
    """Those inputs that have this bit on this wire."""
    wanted = np.uint64(1 << wire + ONE * bit)
    possible: Patterns = patterns[patterns & wanted != 0]
    return possible & ~(FREE << wire) | wanted


def _fails(network: Network, patterns: Patterns) -> bool:
    goal, pairs = network.goal, list(network.comparators)
    if goal.median and len(goal.ranks) == 2:
        pairs.append((goal.ranks[0], goal.ranks[1]))  # Either order will do, so order them.
    for low, high in pairs:
        check_time()
        patterns = _compare(patterns, low, high)
    can_be_zero, can_be_one = patterns & np.uint64(2**ONE - 1), patterns >> ONE
    for rank in goal.ranks:
        # The value of a rank is 0 exactly when more than `rank` wires are 0.
        wire = np.uint64(1 << rank)
        most_zeros = np.bitwise_count(can_be_zero & ~wire)
        fewest_zeros = np.bitwise_count(can_be_zero & ~can_be_one | wire)
        wrong_one = (can_be_one & wire != 0) & (most_zeros > rank)
        wrong_zero = (can_be_zero & wire != 0) & (fewest_zeros <= rank)
        if (wrong_one | wrong_zero).any():
            return True
    return False


def _compare(patterns: Patterns, low: int, high: int) -> Patterns:
    zero, one = np.uint64(1), np.uint64(1 << ONE)
    first, second = patterns >> low & FREE, patterns >> high & FREE
    moves = (first & one != 0) & (second & zero != 0)
    if not moves.any():
        return patterns
    still, first, second = patterns[~moves], first[moves], second[moves]
    rest = patterns[moves] & ~(FREE << low | FREE << high)
    splits = (first == FREE) & (second == FREE)
    exchanged = rest | second << low | np.where(splits, one, first) << high
    both_zero = rest[splits] | zero << low | zero << high
    # A stable sort merges runs that are already in order, which these mostly are.
    merged = np.sort(np.concatenate([still, exchanged, both_zero]), kind="stable")
    distinct: Patterns = merged[np.concatenate([[True], merged[1:] != merged[:-1]])]
    return distinct
