"""What texts and lists have in common: comparing, slicing, joining and searching."""

import math

from synth.evaluator.machine import ops
from synth.evaluator.machine.floats import bare_value, value_of
from synth.evaluator.machine.memory import (
    ABSENT,
    COMPOUND,
    FLOAT,
    LIST,
    LONGEST,
    PART_BITS,
    PARTS_SHIFT,
    STATUS,
    TEXT,
    TOP,
    WORK,
    Heap,
    decline,
    extent,
    fail,
    finish,
    push_all,
    reserve,
    scan,
    text_at,
)
from synth.evaluator.machine.ops import EQUAL, UNORDERED
from synth.evaluator.machine.pointers import stay_apart
from synth.support.kernels import allocation_free, without_call


@allocation_free
def order(x: float, y: float) -> int:
    return 1 << ((x >= y) + (x > y))


@without_call
def order_floats(x: int, y: int) -> int:
    a, b = bare_value(x), bare_value(y)
    if math.isnan(a) or math.isnan(b):
        a, b = value_of(x), value_of(y)
        if math.isnan(a) or math.isnan(b):
            return UNORDERED
    return order(a, b)


@allocation_free
def _compare_scalars(heap: Heap, kind: int, x: int, y: int) -> int:
    if kind == FLOAT:
        return order_floats(x, y)
    if kind == TEXT:
        (one, length), (other, size) = extent(heap, TEXT, x), extent(heap, TEXT, y)
        for cell in range(min(length, size)):
            heap[WORK] -= 1
            if heap[one + cell] != heap[other + cell]:
                return order(heap[one + cell], heap[other + cell])
        return order(length, size)
    return order(x, y)


@allocation_free
def _compare_tuples(heap: Heap, kind: int, x: int, y: int) -> int:
    (one, length), (other, _) = scan(heap, LIST, x), extent(heap, LIST, y)
    for at in range(length):
        part = kind >> PARTS_SHIFT + PART_BITS * at & (1 << PART_BITS) - 1
        outcome = _compare_scalars(heap, part, heap[one + at], heap[other + at])
        if outcome != EQUAL:
            return outcome
    return EQUAL


@allocation_free
def compare_cells(heap: Heap, kind: int, x: int, y: int) -> int:
    """Of a list of that kind. Python first asks if they are one object, which a NaN shows."""
    if kind & COMPOUND == COMPOUND:
        outcome = _compare_tuples(heap, kind, x, y)
    else:
        outcome = _compare_scalars(heap, kind - LIST, x, y)
    heap[WORK] -= 1
    if outcome == UNORDERED:
        decline(heap)
    return outcome


@allocation_free
def compare(heap: Heap, kind: int, x: int, y: int) -> int:
    if kind < COMPOUND:
        return _compare_scalars(heap, kind, x, y)
    if not kind & LIST:
        return compare_cells(heap, kind, x, y)
    (one, length), (other, size) = extent(heap, kind, x), extent(heap, kind, y)
    for cell in range(min(length, size)):
        outcome = compare_cells(heap, kind, heap[one + cell], heap[other + cell])
        if outcome != EQUAL:
            return outcome
    return order(length, size)


@allocation_free
def bound(index: int, length: int, backwards: bool, default: int) -> int:
    if index == ABSENT:
        return default
    return min(max(index + length * (index < 0), -backwards), length - backwards)


@allocation_free
def count_between(start: int, stop: int, stride: int) -> int:
    if stride == 1:  # Division is slow.
        return max(0, stop - start)
    return max(0, -((start - stop) // stride))


@allocation_free
def _slice(heap: Heap, kind: int, word: int, start: int, stop: int, stride: int) -> int:
    if stride == 0:
        return fail(heap)
    address, length = extent(heap, kind, word)
    stride, backwards = 1 if stride == ABSENT else stride, stride < 0
    start = bound(start, length, backwards, length - 1 if backwards else 0)
    stop = bound(stop, length, backwards, -1 if backwards else length)
    count, top = count_between(start, stop, stride), heap[TOP]
    if kind == TEXT and stride == 1:
        return text_at(address + start, count)
    heap[WORK] -= count
    if stride == 1:
        push_all(heap, address + start, count)
    elif reserve(heap, count):
        for taken in range(count):
            heap[top + taken] = heap[address + start + taken * stride]
    return finish(heap, kind, top)


@allocation_free
def concatenate(heap: Heap, kind: int, left: int, right: int) -> int:
    stay_apart()
    (address, length), (other, more) = extent(heap, kind, left), extent(heap, kind, right)
    start = heap[TOP]
    if kind == TEXT and address + length == start:  # It was made last, so it grows where it lies.
        start = address
    else:
        push_all(heap, address, length)
    push_all(heap, other, more)
    return finish(heap, kind, start)


@allocation_free
def _repeat(heap: Heap, kind: int, word: int, times: int) -> int:
    (address, length), start = extent(heap, kind, word), heap[TOP]
    if float(length) * times > heap[LONGEST]:
        return decline(heap)
    wanted = length * max(times, 0)
    push_all(heap, address, min(length, wanted))
    while heap[TOP] - start < wanted and not heap[STATUS]:
        push_all(heap, start, min(heap[TOP] - start, wanted - (heap[TOP] - start)))
    return finish(heap, kind, start)


@allocation_free
def find(heap: Heap, kind: int, word: int, wanted: int, start: int, stride: int) -> int:
    """The first place from `start` of a list's cell or a text's part, or -1. A text can go back."""
    (address, length), place = extent(heap, kind, word), start
    if kind == LIST:  # Sets and dicts of integers rest on this, so it is quick and cheap.
        while place < length and heap[address + place] != wanted:
            place += 1
        heap[WORK] -= (place - start) // 8
        return place if place < length else -1
    if kind != TEXT:
        while place < length and compare_cells(heap, kind, heap[address + place], wanted) != EQUAL:
            place += 1
        return place if place < length else -1
    (part, size), work = extent(heap, TEXT, wanted), 0
    while 0 <= place <= length - size:
        same = 0
        while same < size and heap[address + place + same] == heap[part + same]:
            same += 1
        work += 1 + same
        if same == size:
            break
        place += stride
    heap[WORK] -= work
    return place if 0 <= place <= length - size else -1


@allocation_free
def _search(heap: Heap, op: int, kind: int, word: int, wanted: int, start: int) -> int:
    _, length = extent(heap, kind, word)
    heap[WORK] -= length if kind != LIST or op == ops.COUNT else 0
    size = extent(heap, TEXT, wanted)[1] if kind == TEXT else 1
    start = 0 if start == ABSENT else max(0, start + length * (start < 0))
    backwards, count = op == ops.FIND_LAST, 0
    while True:
        place = find(
            heap, kind, word, wanted, length - size if backwards else start, 1 - 2 * backwards
        )
        if op != ops.COUNT:
            return fail(heap) if op == ops.INDEX and place < 0 else place
        if place < 0:
            return count
        start, count = place + max(size, 1), count + 1


@without_call
def apply(heap: Heap, op: int, kind: int, a: int, b: int, c: int, d: int) -> int:
    if op == ops.SLICE:
        return _slice(heap, kind, a, b, c, d)
    return _repeat(heap, kind, a, b) if op == ops.REPEAT else _search(heap, op, kind, a, b, c)
