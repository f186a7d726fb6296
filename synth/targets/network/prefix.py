"""The first comparators of a network, and the few zero-one cases that get past them."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from synth.networks.goal import Goal
from synth.networks.network import Pair, fold, with_mirror
from synth.support.deadline import check_time
from synth.support.kernels import kernel
from synth.targets.network.lanes import LANES
from synth.targets.network.walk import Counts, Words

States = NDArray[np.int64]
"""Zero-one values of the wires. Bit `w` is wire `w`."""

MOST_STATES = 1 << 16
"""A comparator that would join groups into one with more states than this is refused."""
NOISE = 0.005
"""Enough to break ties between comparators, and too little to overrule a real difference."""


class Prefix:
    """Comparators, and the states that they can leave, held apart for each group of linked wires.

    The first `c` wires always get the `c` smallest values if they do on every input with exactly
    `c` zeros. So only inputs whose count of zeros is one of the goal's cuts are kept, and any goal
    comes down to sorting those.
    """

    def __init__(self, goal: Goal, *, mirrored: bool = False) -> None:
        self.wires, self.mirrored = goal.inputs, mirrored
        self.pairs: list[Pair] = []
        self.depths = [0] * self.wires
        self._cuts = np.array(goal.cuts or [0, self.wires])  # The median of two has no cut.
        # A group is a mask of wires. A lone wire is a sorted run of one.
        self._states: dict[int, States] = {}
        self._group: list[int] = []
        for length in goal.merge or [1] * self.wires:
            start = len(self._group)
            group = (1 << length) - 1 << start
            self._states[group] = np.sort(group & group << np.arange(length + 1))
            self._group += [group] * length

    def add(self, pair: Pair) -> bool:
        """Append a comparator, and its image if mirrored, unless there would be too many states."""
        pairs = with_mirror([pair], self.wires) if self.mirrored else [pair]
        states, groups = dict(self._states), self._group
        for low, high in pairs:
            first, second = groups[low], groups[high]
            if first != second:
                if not _can_join(states[first], states[second]):
                    return False
                states[first | second] = self._join(
                    first | second, states.pop(first), states.pop(second)
                )
                groups = [first | second if group & (first | second) else group for group in groups]
            before, both = states[first | second], 1 << low | 1 << high
            after = np.sort(np.where(before & both == 1 << low, before ^ both, before))
            states[first | second] = after[np.append(True, after[1:] != after[:-1])]
        self._states, self._group = states, groups
        self.pairs += pairs
        for low, high in pairs:
            self.depths[low] = self.depths[high] = max(self.depths[low], self.depths[high]) + 1
        return True

    def units(self, pairs: Sequence[Pair]) -> list[Pair]:
        """What to `add` for these comparators: if mirrored, one of each pair of images."""
        return (fold(pairs, self.wires) or []) if self.mirrored else list(pairs)

    def count(self) -> int:
        """How many cases get past."""
        ones = [
            np.bincount(np.bitwise_count(states), minlength=group.bit_count() + 1)
            for group, states in self._states.items()
        ]
        return int(reduce(np.convolve, ones)[self.wires - self._cuts].sum())

    def cases(self, rng: np.random.Generator) -> Words:
        """The cases that get past, shuffled and packed as the walk takes them."""
        wires, states = 0, np.zeros(1, np.int64)
        for group, more in self._states.items():
            wires |= group
            states = self._join(wires, states, more)
        bits = states >> np.arange(self.wires)[:, None] & 1  # [wire, case]
        if self.mirrored:  # A mirrored network that sorts a case sorts its image too.
            bits = bits[:, states <= (1 << np.arange(self.wires)) @ (1 - bits[::-1])]
        order = np.resize(rng.permutation(bits.shape[1]), (-(-bits.shape[1] // LANES), LANES))
        packed = np.packbits(bits.astype(np.uint8)[:, order].swapaxes(0, 1), axis=2)
        return np.ascontiguousarray(packed).reshape(-1, LANES // 8).view(np.uint64)

    def grow(self, is_enough: Callable[[], bool], rng: np.random.Generator) -> None:
        """Add greedy comparators a layer at a time, until it is enough or none has an effect."""
        # A random taste breaks ties: mostly for comparators that are their own mirror image.
        taste = rng.lognormal(0, NOISE, (self.wires, self.wires))
        taste[range(self.wires), range(self.wires)[::-1]] *= 1.05 if rng.random() < 0.7 else 0.95
        while True:
            size, earlier, free = len(self.pairs), self._group, set(range(self.wires))
            candidates = list(combinations(range(self.wires), 2))
            while not is_enough() and (pair := self._choose(candidates, earlier, taste)):
                check_time()
                candidates.remove(pair)
                if self.add(pair):
                    free -= {wire for added in self.pairs[size:] for wire in added}
                    candidates = [other for other in candidates if free.issuperset(other)]
            if len(self.pairs) == size:
                return

    def _choose(
        self, candidates: Sequence[Pair], earlier: list[int], taste: NDArray[np.float64]
    ) -> Pair | None:
        """The most useful comparator for this layer.

        Counting states alone would sort small groups before linking them, which is short-sighted.
        So first finish linking two groups that this layer has begun to link, then link two more
        where the outcome is most in doubt, and only then work inside a group.
        """
        group, states = self._group, [self._states[group] for group in self._group]
        inside = [(i, j) for i, j in candidates if group[i] == group[j]]
        across = [
            (i, j)
            for i, j in candidates
            if group[i] != group[j] and _can_join(states[i], states[j])
        ]
        for pairs, worth in (
            ([(i, j) for i, j in inside if earlier[i] != earlier[j]], self._shrinkage),
            (across, self._doubt),
            (inside, self._shrinkage),
        ):
            if pairs and (worths := worth(np.array(pairs))).any():
                return pairs[np.argmax(worths * taste[*np.transpose(pairs)])]
        return None

    def _shrinkage(self, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
        """The share of its group's states that each comparator would remove."""
        shares, groups = np.zeros(len(pairs)), np.array(self._group)[pairs[:, 0]]
        for group in set(groups.tolist()):
            states = self._states[group]
            shares[groups == group] = _count_merges(states, pairs[groups == group]) / len(states)
        return shares

    def _doubt(self, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
        """The chance of the less likely order, for wires of different groups."""
        shifts = np.arange(self.wires)[:, None]
        ones = np.sum([(states >> shifts & 1).mean(axis=1) for states in self._states.values()], 0)
        first, second = ones[pairs.T]
        doubt: NDArray[np.float64] = np.minimum(first, second) - first * second
        return doubt

    def _join(self, group: int, first: States, second: States) -> States:
        """Every combination that the other wires can bring to a wanted count of zeros."""
        states = (first[:, None] | second).ravel()
        zeros = group.bit_count() - np.arange(self.wires + 1)[:, None]  # [ones, 1]
        others = self.wires - group.bit_count()
        wanted = np.sum((zeros <= self._cuts) & (self._cuts <= zeros + others), axis=1) > 0
        kept: States = states[wanted[np.bitwise_count(states)]]
        return kept


def _can_join(first: States, second: States) -> bool:
    return len(first) * len(second) <= MOST_STATES


@kernel
def _count_merges(states: States, pairs: Counts) -> Counts:
    """For each of `pairs`, how many of the ascending `states` it would turn into another."""
    merges = np.zeros(len(pairs), np.int64)
    for index in range(len(pairs)):
        low, high, ahead = 1 << pairs[index, 0], 1 << pairs[index, 1], 0
        for state in states:
            if state & (low | high) == low:
                moved = state - low + high
                while ahead < len(states) - 1 and states[ahead] < moved:
                    ahead += 1
                merges[index] += states[ahead] == moved
    return merges
