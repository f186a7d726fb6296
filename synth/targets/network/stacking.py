"""The first comparators of a new sorter: a hypercube, beside an opening for the other wires.

Wires are numbered roughly by the rank that they hold. That helps a walk, which repairs towards
sorted order and prefers to exchange near wires.
"""

from itertools import chain

import numpy as np

from synth.networks.batcher import batcher
from synth.networks.goal import Goal
from synth.networks.network import Pair, with_mirror
from synth.targets.network.prefix import Prefix

LARGEST_CUBE_SHARE = 0.8
"""The other cubes are half as wide as would fit."""
LOPSIDED_SHARE = 0.25
"""The same, if the largest cube would leave some wires over, but under a quarter of its own."""
WHOLE_CUBE_SHARE = 0.85
"""The other cubes lack a random part of their last layer."""
TWISTED_SHARE = 0.8
GREEDY_SHARE = 0.55
"""Of the openings for fewer wires than the cube has, those that are greedy comparators..."""
GREEDY_LENGTH = 0.6, 0.85
"""...as many as a random share of Batcher's size. The other openings are stacks again."""


def stack(wires: int, rng: np.random.Generator) -> list[Pair]:
    """A random one. It is mirrored if the count of wires is even."""
    if wires < 2:
        return []

    def mirrored_if_even(pairs: list[Pair], share: float = 1) -> list[Pair]:
        units = pairs if wires % 2 else [pair for pair in pairs if sum(pair) < corners]
        units = units[: int(share * len(units))]
        return units if wires % 2 else with_mirror(units, corners)

    largest = wires.bit_length() - 1
    share = LOPSIDED_SHARE if 1 < wires / 2**largest < 1.25 else LARGEST_CUBE_SHARE
    dimensions = max(1, largest - (rng.random() > share))
    corners, others = 2**dimensions, wires - 2**dimensions
    *first, last = cube_layers(dimensions, twisted=rng.random() < TWISTED_SHARE)
    rng.shuffle(last)
    last_share = 1 if not first or rng.random() < WHOLE_CUBE_SHARE else rng.random()
    opening = _greedy if 2 < others < corners and rng.random() < GREEDY_SHARE else stack
    cube_places, other_places = _interleave(corners, others)
    parts = [
        (mirrored_if_even(list(chain(*first))), cube_places),
        (opening(others, rng), other_places),
        (mirrored_if_even(last, last_share), cube_places),  # Last, so that walks may change it.
    ]
    return [(places[low], places[high]) for pairs, places in parts for low, high in pairs]


def _greedy(wires: int, rng: np.random.Generator) -> list[Pair]:
    size = batcher(Goal(wires)).size * rng.uniform(*GREEDY_LENGTH)
    prefix = Prefix(Goal(wires), mirrored=wires % 2 == 0)
    prefix.grow(lambda: len(prefix.pairs) >= size, rng)
    return prefix.pairs


def cube_layers(dimensions: int, *, twisted: bool) -> list[list[Pair]]:
    """Each wire is a corner, and each layer compares along one axis, as in Green's sorter of 16.

    The last layer joins two halves that mirror each other. Joining them with two axes exchanged
    leaves as few cases but mirrors them differently, which leads to other mirrored networks.
    """
    corners = sorted(range(2**dimensions), key=int.bit_count)
    wire = {corner: place for place, corner in enumerate(corners)}

    def across(corner: int, axis: int) -> int:
        if twisted and axis == dimensions - 1 >= 2 and corner & 0b11 in (0b01, 0b10):
            corner ^= 0b11
        return corner | 1 << axis

    return [
        [(wire[each], wire[across(each, axis)]) for each in corners if not each >> axis & 1]
        for axis in range(dimensions)
    ]


def _interleave(first: int, second: int) -> tuple[list[int], list[int]]:
    """Where the wires of two networks of these widths go, so that each is spread over the whole."""
    # The scales differ a little, since a tie would break the symmetry.
    heights = [
        (np.arange(wires) - (wires - 1) / 2) / scale
        for wires, scale in ((first, first), (second, second + 0.001))
    ]
    places = np.concatenate(heights).argsort().argsort().tolist()
    return places[:first], places[first:]
