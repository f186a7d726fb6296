"""The compiled local search: mutate a valid network, repair it, keep it if it is no worse.

The outline is that of Bert Dobbelaere's SorterHunter. Here the place of the mutations sweeps from
the first unit to the last, and the cases move along with it, so only what follows is run again.
Nearly all mutants are far from sorting, so eight at a time are first screened on 64 hard cases.

A network is an array of units, `low << 8 | high`. In a mirrored network a unit stands for a
comparator and its mirror image. `cases` is [block * wire, word]: a block holds 512 zero-one inputs,
one in each bit, and a network is valid when it sorts them all.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.support.deadline import Flag
from synth.support.kernels import allocation_free, kernel, without_call
from synth.targets.network.lanes import (
    LANES,
    WORDS,
    copy_row,
    exchange,
    exchange_in,
    fill_row,
    inverted,
    inverted_bytes,
)

Units: TypeAlias = NDArray[np.uint16]
Words: TypeAlias = NDArray[np.uint64]
Counts: TypeAlias = NDArray[np.int64]

REMOVE, INSERT, REWIRE, HOIST, TWIST = range(5)
MUTATIONS = (REMOVE, INSERT, REWIRE, REWIRE, HOIST, *[TWIST] * 11)
SCREEN_CASES = 64
"""The first word of the first block. Cases that get mutants rejected are moved there."""
SCREENS_A_PLACE = 3
"""On average. A place in the tail gets one set of mutants."""
TAIL_A_WIRE = 0.6
"""The tail is this many last comparators for each wire. Repairs can replace them all, so its
mutants are not screened."""
MOST_UNITS = 1024
"""The length of an array of units, which leaves room for repairs."""
UNLIMITED = 1 << 30


class Rules(NamedTuple):
    """What one walk holds fixed."""

    wires: int
    mirrored: bool
    uphill_one_in: int = 1
    """How often a mutant may cost one unit more than its parent."""
    depth_aim: int = 0
    """Each layer that a comparator lies beyond this one costs `lateness`."""
    lateness: int = 0
    drifts: bool = False
    """Of networks that cost the same, end on the last and not on the shallowest."""


class _Terms(NamedTuple):
    """How one mutant is judged."""

    place: int
    """Where it begins to differ from the current network."""
    limit: int
    """The most that it may cost."""
    room: int
    """The most comparators that may act from that place on."""
    slot: int
    """The lane of the first block that a case moves to if the mutant fails on it, or -1."""


_ANY_COST = _Terms(0, UNLIMITED, UNLIMITED, -1)


class _Work(NamedTuple):
    """The arrays of one walk."""

    cases: Words
    start: Counts
    """[wire]: its depth after the prefix."""
    states: Words
    """The cases as they arrive at the place of the mutations."""
    block: Words
    """[wire, word]: the block that is being run."""
    mutant: Units
    """Up to the place of the mutations, it is the same as the current network."""
    used: NDArray[np.bool_]
    """[place]: the mutant's unit has moved a value."""
    kept_in: NDArray[np.uint8]
    """[place]: a bit for each word of the screen, clear if that word's mutant drops the unit."""
    by_wire: Counts


@without_call
def _draw(random: Words) -> int:
    """62 random bits, by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(2))  # type: ignore[return-value]


@without_call
def _below(bound: int, bits: int) -> int:
    """A number under `bound`, from the lowest 14 bits."""
    return (bits & 0x3FFF) * bound >> 14


@without_call
def _ends(unit: int) -> tuple[int, int]:
    return unit >> 8 & 0xFF, unit & 0xFF


@without_call
def _unit(first: int, second: int) -> int:
    return min(first, second) << 8 | max(first, second)


@without_call
def _weight(unit: int, rules: Rules) -> int:
    """How many comparators a unit stands for."""
    low, high = _ends(unit)
    return 1 + (rules.mirrored & (low + high != rules.wires - 1))


@without_call
def _touches(unit: int, wire: int, rules: Rules) -> bool:
    low, high = _ends(unit)
    image = rules.wires - 1 - wire if rules.mirrored else wire
    return (low == wire) | (high == wire) | (low == image) | (high == image)


@without_call
def _apply(rows: Words, first_row: int, unit: int, rules: Rules) -> bool:
    """Run a unit on the block that starts at this row, and say whether it moved anything."""
    (low, high), last_row = _ends(unit), first_row + rules.wires - 1
    moved: bool = exchange(rows, first_row + low, first_row + high)
    if rules.mirrored:
        moved |= exchange(rows, last_row - high, last_row - low)
    return moved


@without_call
def _apply_in(block: Words, unit: int, words: int, swaps: bool, rules: Rules) -> None:
    (low, high), top = _ends(unit), rules.wires - 1
    exchange_in(block, low, high, words, swaps)
    if rules.mirrored:
        exchange_in(block, top - high, top - low, words * (low + high != top), swaps)


@without_call
def _mutation(
    units: Units, place: int, count: int, rules: Rules, bits: int
) -> tuple[int, int, int]:
    """Its kind, the unit that it puts before this place, and the place whose unit it drops.

    Unit 0 and place `count` stand for none. A twist's unit names the wires that trade futures.
    """
    kind, (low, high) = MUTATIONS[bits & 15], _ends(units[place])
    wire, partner = (low, high) if bits & 16 else (high, low)
    if kind == REMOVE:
        return kind, 0, place
    if kind == HOIST:  # The next unit on the wire comes first.
        for later in range(place + 1, count):
            if _touches(units[later], wire, rules):
                return kind, units[later], later
        return REMOVE, 0, place
    # Of two other wires, take the one that holds values more like those of the wire it replaces.
    other, rival = _below(rules.wires - 2, bits >> 5), _below(rules.wires - 2, bits >> 19)
    other, rival = other + (other >= low), rival + (rival >= low)
    other, rival = other + (other >= high), rival + (rival >= high)
    replaced = partner if kind == REWIRE else wire
    other = rival if abs(rival - replaced) < abs(other - replaced) else other
    return kind, _unit(wire, other), place if kind == REWIRE else count


@without_call
def _screen(units: Units, place: int, count: int, rules: Rules, work: _Work, draws: Counts) -> int:
    """Run the mutant of each draw in a word of its own, on the screen's cases.

    Returns a byte for each, which counts the neighbouring wires that it leaves out of order.
    """
    block, kept_in = work.block, work.kept_in
    for wire in range(rules.wires):
        fill_row(block, wire, work.states[wire, 0])
    for word in range(WORDS):
        kind, unit, dropped = _mutation(units, place, count, rules, draws[word])
        _apply_in(block, unit, 1 << word, kind == TWIST, rules)
        kept_in[dropped] ^= 1 << word
    for later in range(place, count):
        _apply_in(block, units[later], kept_in[later], False, rules)
        kept_in[later] = 0xFF
    kept_in[count], descents = 0xFF, 0
    for wire in range(rules.wires - 1):
        descents += inverted_bytes(block, wire, wire + 1)
    return descents


@without_call
def _mutate(units: Units, place: int, count: int, rules: Rules, work: _Work, bits: int) -> int:
    """Write out the mutant. Returns its length, or -1 if its new unit would be idle."""
    kind, unit, dropped = _mutation(units, place, count, rules, bits)
    low, high = _ends(unit)
    if kind == TWIST:
        _twist(units, place, count, low, high, rules, work)
        return count
    if unit and not inverted(work.states, low, high):
        return -1
    work.mutant[place], length = unit, place + (unit != 0)
    for later in range(place, count):
        work.mutant[length] = units[later]
        length += later != dropped
    return length


@without_call
def _twist(
    units: Units, start: int, stop: int, first: int, second: int, rules: Rules, work: _Work
) -> None:
    """Let two wires trade their futures, then relabel so that small values still go to low wires.

    In the data flow this moves just two edges, however many units it rewrites.
    """
    label, top = work.by_wire, rules.wires - 1
    for wire in range(rules.wires):
        label[wire] = wire
    for place in range(start, stop):
        if place == start or label[first] > label[second]:
            label[first], label[second] = label[second], label[first]
            if rules.mirrored:
                label[top - first], label[top - second] = top - label[first], top - label[second]
        first, second = _ends(units[place])
        work.mutant[place] = _unit(label[first], label[second])


@without_call
def _promote(rules: Rules, work: _Work, first_row: int, descent: int, slot: int) -> None:
    """Move a case that has just failed to this lane of the first block, where it is met sooner."""
    for word in range(WORDS):
        failing = work.block[descent, word] & ~work.block[descent + 1, word]
        if failing:
            lane, front = failing & (~failing + np.uint64(1)), np.uint64(1) << np.uint64(slot & 63)
            for rows in (work.cases, work.states):
                for wire in range(rules.wires):
                    is_one = rows[first_row + wire, word] & lane != 0
                    differs = np.uint64(is_one != (rows[wire, slot >> 6] & front != 0))
                    rows[first_row + wire, word] ^= lane * differs
                    rows[wire, slot >> 6] ^= front * differs
            return


@without_call
def _measure(place: int, count: int, rules: Rules, work: _Work) -> tuple[int, int]:
    """The cost and the depth of the mutant, without the idle units from this place on."""
    ready, top, cost, depth = work.by_wire, rules.wires - 1, 0, 0
    for wire in range(rules.wires):
        ready[wire] = work.start[wire]
        depth = max(depth, ready[wire])
    for each in range(count):
        if each < place or work.used[each]:
            low, high = _ends(work.mutant[each])
            layer = ready[low] = ready[high] = max(ready[low], ready[high]) + 1
            if rules.mirrored:
                ready[top - low] = ready[top - high] = layer
            late = max(0, layer - rules.depth_aim)
            cost += _weight(work.mutant[each], rules) * (1 + rules.lateness * late)
            depth = max(depth, layer)
    return cost, depth


@without_call
def _sort_block(first_row: int, count: int, terms: _Terms, rules: Rules, work: _Work) -> int:
    """Run the mutant on one block, mark the units that act, and append units until it is sorted.

    Returns the new length, or -1 once there is no more room.
    """
    place, _, room, slot = terms
    block, units, used, top = work.block, work.mutant, work.used, rules.wires - 1
    for wire in range(rules.wires):
        copy_row(work.states, first_row + wire, block, wire)
    for later in range(place, count):
        acts = _apply(block, 0, units[later], rules) | (used[later] & (first_row > 0))
        used[later] = acts
        room -= acts * _weight(units[later], rules)
    while room >= 0:
        descent = 0
        while descent < top and not inverted(block, descent, descent + 1):
            descent += 1
        if descent == top:
            return count
        if slot >= 0 and (first_row > 0 or slot < SCREEN_CASES):
            _promote(rules, work, first_row, descent, slot)
            slot = -1
        if room == 0 or count >= len(units) - 2:  # A mutation may add a unit.
            break
        low, high = 0, top  # The widest inversion around the descent.
        while not inverted(block, descent, high):
            high -= 1
        while not inverted(block, low, high):
            low += 1
        units[count] = _unit(low, high)
        used[count] = _apply(block, 0, units[count], rules)
        room -= _weight(units[count], rules)
        count += 1
    return -1


@allocation_free
def _repair(count: int, terms: _Terms, rules: Rules, work: _Work) -> tuple[int, int, int, int]:
    """Make the mutant valid and drop its idle units.

    Returns its length, or -1 if it costs too much; its cost; its depth; and the blocks run.
    """
    blocks, cost, depth = len(work.states) // rules.wires, 0, 0
    for block in range(blocks):
        count = _sort_block(block * rules.wires, count, terms, rules, work)
        if count >= 0 and (block == blocks - 1 or (block == 0 and rules.lateness)):
            cost, depth = _measure(terms.place, count, rules, work)
        if count < 0 or cost > terms.limit:
            return -1, cost, depth, block + 1
    length = terms.place
    for later in range(terms.place, count):
        work.mutant[length] = work.mutant[later]
        length += work.used[later]
    return length, cost, depth, blocks


@without_call
def _rank(cost: int, depth: int, rules: Rules) -> tuple[int, int]:
    return (depth, cost) if rules.lateness else (cost, 0 if rules.drifts else depth)


@without_call
def _copy(source: Units, target: Units, start: int, stop: int) -> None:
    for place in range(start, stop):
        target[place] = source[place]


@without_call
def _step(units: Units, place: int, count: int, rules: Rules, work: _Work, shuffles: bool) -> None:
    """Take the cases past one unit. Shuffling lets other pairs of edges meet in later sweeps."""
    if shuffles and place + 1 < count:
        low, high = _ends(units[place + 1])
        if not (_touches(units[place], low, rules) | _touches(units[place], high, rules)):
            units[place], units[place + 1] = units[place + 1], units[place]
    work.mutant[place] = units[place]
    for first_row in range(0, len(work.states), rules.wires):
        _apply(work.states, first_row, units[place], rules)


@allocation_free
def _walk(
    best: Units,
    units: Units,
    count: int,
    rules: Rules,
    work: _Work,
    budget: int,
    random: Words,
    draws: Counts,
    time_up: Flag,
) -> tuple[int, int, int]:
    """`walk`, once its arrays are made. `units` is the current network."""
    _copy(best, work.mutant, 0, count)
    count, cost, depth, spent = _repair(count, _ANY_COST, rules, work)
    _copy(work.mutant, units, 0, count)
    _copy(work.mutant, best, 0, count)
    best_count, best_depth, best_rank = count, depth, _rank(cost, depth, rules)
    place, size_before, width = count, cost, 1 + rules.mirrored  # As at the end of a sweep.

    while spent < budget and count > 0 and rules.wires > 2 and not time_up[0]:
        if place >= count:
            place = size_before = 0
            for row in range(len(work.cases)):
                copy_row(work.cases, row, work.states, row)
        for word in range(WORDS):
            draws[word] = _draw(random)
        in_tail = (count - place) * width <= TAIL_A_WIRE * rules.wires
        descents = 0 if in_tail else _screen(units, place, count, rules, work, draws)
        spent += not in_tail
        for word in range(WORDS):
            bits = draws[word]
            uphill = _below(rules.uphill_one_in, bits >> 33) == 0
            # Before the tail, a mutant seldom gets by with more repairs than it has room for.
            repairs = uphill + (MUTATIONS[bits & 15] == REMOVE)
            if (descents >> 8 * word & 0xFF) > repairs * width:
                continue
            length = _mutate(units, place, count, rules, work, bits)
            if length < 0:
                continue
            limit = cost + uphill * width * (1 + rules.lateness)
            # Half of the failing cases go to the screen, and the rest anywhere in the first block.
            slot = _below(SCREEN_CASES if bits >> 47 & 1 else LANES, bits >> 48)
            terms = _Terms(place, limit, limit - size_before, slot)
            length, mutant_cost, depth, blocks = _repair(length, terms, rules, work)
            spent += blocks
            if length < 0:
                continue
            count, cost = length, mutant_cost
            _copy(work.mutant, units, place, count)
            if _rank(cost, depth, rules) <= best_rank:
                best_count, best_depth, best_rank = count, depth, _rank(cost, depth, rules)
                _copy(units, best, 0, count)
            break
        bits = _draw(random)
        if place < count and (in_tail or _below(SCREENS_A_PLACE, bits) == 0):
            _step(units, place, count, rules, work, bits >> 14 & 1 == 0)
            size_before += _weight(units[place], rules)
            place += 1
    return best_count, best_depth, spent


@kernel
def walk(
    best: Units,
    count: int,
    rules: Rules,
    cases: Words,
    start: Counts,
    budget: int,
    seed: int,
    time_up: Flag,
) -> tuple[int, int, int]:
    """Make `best[:count]` valid, try mutants of it, and leave the best there.

    The budget counts evaluations: one pass over one block. Returns the new length, or -1 if no
    valid network fits in `best`; the depth, after a prefix whose wires are `start` deep; and the
    evaluations spent.
    """
    rows, room = len(cases), len(best)
    spare = np.empty((2 * rows + rules.wires + 1) * WORDS, np.uint64)
    skip = -np.int64(spare.ctypes.data >> np.uint64(3)) % WORDS  # So that a row is one cache line.
    aligned = spare[skip : skip + len(spare) - WORDS].reshape(-1, WORDS)
    for row in range(2 * rows):
        copy_row(cases, row % rows, aligned, row)
    work = _Work(
        aligned[:rows],
        start,
        aligned[rows : 2 * rows],
        aligned[2 * rows :],
        np.empty(room, np.uint16),
        np.empty(room, np.bool_),
        np.full(room, 0xFF, np.uint8),
        np.empty(rules.wires, np.int64),
    )
    units, draws = np.empty(room, np.uint16), np.empty(WORDS, np.int64)
    random = np.full(1, seed, np.uint64)
    return _walk(best, units, count, rules, work, budget, random, draws, time_up)


@kernel
def complete(
    units: Units,
    counts: Counts,
    depths: Counts,
    rules: Rules,
    cases: Words,
    start: Counts,
    time_up: Flag,
) -> None:
    """Make each of `units`, [network, unit], valid without searching."""
    for row in range(len(units)):
        if time_up[0]:
            return
        counts[row], depths[row], _ = walk(
            units[row], counts[row], rules, cases, start, 0, 0, time_up
        )
