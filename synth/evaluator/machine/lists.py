"""The methods of lists, and the builtins that read a whole list."""

import math
import sys

from synth.evaluator.machine import floats, ops
from synth.evaluator.machine.memory import (
    ABSENT,
    ADDRESS,
    END,
    INTEGER,
    LENGTH,
    LIMIT,
    LIST,
    LONGEST,
    STATUS,
    TOP,
    WORK,
    Heap,
    decline,
    extent,
    fail,
    finish,
    make_room,
    push,
    push_all,
    scan,
)
from synth.evaluator.machine.pointers import copy, stay_apart
from synth.evaluator.machine.sequences import bound, compare_cells, count_between
from synth.support.kernels import allocation_free, without_call

_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


@allocation_free
def _range(heap: Heap, start: int, stop: int, stride: int) -> int:
    if stride == 0:
        return fail(heap)
    count, top = count_between(start, stop, stride), heap[TOP]
    if count > heap[LONGEST]:
        return decline(heap)
    for taken in range(count):
        push(heap, start + taken * stride)
    return finish(heap, LIST, top)


@allocation_free
def insert(heap: Heap, header: int, index: int, word: int) -> bool:
    stay_apart()
    length = heap[header + LENGTH]
    if not make_room(heap, header, length + 1):
        return False
    address, place = heap[header + ADDRESS], min(max(index + length * (index < 0), 0), length)
    copy(heap, address + place, heap, address + place + 1, length - place)
    heap[address + place], heap[header + LENGTH] = word, length + 1
    heap[WORK] -= length - place
    return bool(heap[WORK] >= 0)


@allocation_free
def _splice(heap: Heap, header: int, start: int, stop: int, other: int) -> None:
    """`a[start:stop] = other`"""
    length, (source, more) = heap[header + LENGTH], scan(heap, LIST, other)
    start = bound(start, length, False, 0)
    stop = max(start, bound(stop, length, False, length))
    if other == header:
        push_all(heap, source, more)
        source = heap[TOP] - more
    if not heap[STATUS] and make_room(heap, header, length + more - (stop - start)):
        address, after = heap[header + ADDRESS], 0 if more == stop - start else length - stop
        copy(heap, address + stop, heap, address + start + more, after)
        copy(heap, source, heap, address + start, more)
        heap[header + LENGTH] += more - (stop - start)
        heap[WORK] -= after


@allocation_free
def _pop(heap: Heap, header: int, index: int) -> int:
    address, length = extent(heap, LIST, header)
    index = length - 1 if index == ABSENT else index + length * (index < 0)
    if not 0 <= index < length:
        return fail(heap)
    taken = heap[address + index]
    copy(heap, address + index + 1, heap, address + index, length - index - 1)
    heap[header + LENGTH] -= 1
    heap[WORK] -= length - index
    return int(taken)


@allocation_free
def _sort(heap: Heap, kind: int, keys: int, values: int, reverse: int) -> int:
    """By merging ever longer runs, each time with the left one set aside above the top."""
    (key, length), (value, as_many) = scan(heap, kind, keys), extent(heap, LIST, values)
    if as_many != length or 2 * length > heap[END] - heap[TOP]:
        return decline(heap)
    earlier, aside, width = ops.GREATER if reverse else ops.LESS, heap[TOP], 1
    while width < length:
        for out in range(0, length - width, 2 * width):
            left, right, stop, to = aside, out + width, min(out + 2 * width, length), out
            copy(heap, key + out, heap, aside, width)
            copy(heap, value + out, heap, aside + length, width)
            while to < right:
                if right < stop and (
                    compare_cells(heap, kind, heap[key + right], heap[left]) == earlier
                ):
                    heap[key + to], heap[value + to] = heap[key + right], heap[value + right]
                    right += 1
                else:
                    heap[key + to], heap[value + to] = heap[left], heap[left + length]
                    left += 1
                to += 1
        if heap[WORK] < 0:
            return decline(heap)
        width *= 2
    return values


@allocation_free
def _best(heap: Heap, kind: int, header: int, better: int) -> int:
    """The first place of the least cell, or the greatest."""
    (address, length), best = extent(heap, kind, header), 0
    for at in range(1, length):
        if compare_cells(heap, kind, heap[address + at], heap[address + best]) == better:
            best = at
    return best if length else fail(heap)


@allocation_free
def _unique(heap: Heap, kind: int, header: int) -> int:
    (address, length), start = scan(heap, kind, header), heap[TOP]
    for cell in range(address, address + length):
        kept = start
        while kept < heap[TOP] and compare_cells(heap, kind, heap[kept], heap[cell]) != ops.EQUAL:
            kept += 1
        if kept == heap[TOP]:
            push(heap, heap[cell])
        if heap[WORK] < 0:
            return decline(heap)
    return finish(heap, kind, start)


@allocation_free
def _sum(heap: Heap, kind: int, header: int) -> int:
    address, length = scan(heap, kind, header)
    if kind == LIST + INTEGER:
        total = 0
        for cell in range(address, address + length):
            total += heap[cell]
            if abs(total) >= LIMIT:
                return decline(heap)
        return total
    total, lost = floats.HELD_ZERO, 0.0
    for cell in range(address, address + length):
        before, term = total, heap[cell]
        total = floats.arithmetic(heap, ops.FLOAT_ADD, before, term)
        if _SUM_IS_COMPENSATED and not floats.holds_integer(before):
            if floats.holds_integer(term):  # Versions differ on whether that is compensated.
                return decline(heap)
            x, y, rounded = floats.value_of(before), floats.value_of(term), floats.value_of(total)
            lost += x - rounded + y if abs(x) >= abs(y) else y - rounded + x
    return floats.word_of(floats.value_of(total) + lost) if lost and math.isfinite(lost) else total


@without_call
def apply(heap: Heap, op: int, kind: int, a: int, b: int, c: int, d: int) -> int:
    if op == ops.NEW_LIST:
        start = heap[TOP]
        for word in range(kind):
            push(heap, (a, b, c, d)[word])
        return finish(heap, LIST, start)
    if op == ops.RANGE:
        return _range(heap, a, b, c)
    if op == ops.POP:
        return _pop(heap, a, b)
    if op == ops.SORT:
        return _sort(heap, kind, a, b, c)
    if op == ops.BEST:
        return _best(heap, kind, a, b)
    if op == ops.UNIQUE:
        return _unique(heap, kind, a)
    if op == ops.SUM:
        return _sum(heap, kind, a)
    if op == ops.SPLICE:
        _splice(heap, a, b, c, d)
    else:
        address, length = scan(heap, kind, a)
        for cell in range(length // 2):
            one, other = address + cell, address + length - 1 - cell
            heap[one], heap[other] = heap[other], heap[one]
    return a
