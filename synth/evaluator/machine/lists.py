"""The methods of lists, and the builtins that read a whole list."""

import math
import sys

from synth.evaluator.machine import floats, ops
from synth.evaluator.machine.memory import (
    ABSENT,
    INTEGER,
    LENGTH,
    LIMIT,
    LIST,
    LONGEST,
    TOP,
    WORK,
    Heap,
    decline,
    extent,
    fail,
    finish,
    make_room,
    push,
    scan,
)
from synth.evaluator.machine.sequences import compare_cells, count_between
from synth.support.kernels import allocation_free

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
def _extend(heap: Heap, header: int, other: int) -> None:
    length, (source, more) = heap[header + LENGTH], scan(heap, LIST, other)
    if make_room(heap, header, length + more):
        address, _ = extent(heap, LIST, header)
        for cell in range(more):
            heap[address + length + cell] = heap[source + cell]
        heap[header + LENGTH] = length + more


@allocation_free
def _pop(heap: Heap, header: int, index: int) -> int:
    address, length = extent(heap, LIST, header)
    index = length - 1 if index == ABSENT else index + length * (index < 0)
    if not 0 <= index < length:
        return fail(heap)
    taken = heap[address + index]
    for cell in range(address + index, address + length - 1):
        heap[cell] = heap[cell + 1]
    heap[header + LENGTH] -= 1
    heap[WORK] -= length - index
    return int(taken)


@allocation_free
def _exchange(heap: Heap, one: int, other: int) -> None:
    heap[one], heap[other] = heap[other], heap[one]


@allocation_free
def _sort(heap: Heap, kind: int, keys: int, values: int, reverse: int) -> int:
    """By insertion, which is stable, and quick on the short lists of a search."""
    (key, length), (value, as_many) = scan(heap, kind, keys), extent(heap, LIST, values)
    if as_many != length:
        return decline(heap)
    earlier = ops.GREATER if reverse else ops.LESS
    for end in range(1, length):
        at = end
        while at and compare_cells(heap, kind, heap[key + at], heap[key + at - 1]) == earlier:
            _exchange(heap, key + at, key + at - 1)
            if values != keys:
                _exchange(heap, value + at, value + at - 1)
            at -= 1
        if heap[WORK] < 0:
            return decline(heap)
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


@allocation_free
def apply(heap: Heap, op: int, kind: int, a: int, b: int, c: int) -> int:
    if op == ops.NEW_LIST:
        return finish(heap, LIST, heap[TOP])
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
    if op == ops.EXTEND:
        _extend(heap, a, b)
    else:
        address, length = scan(heap, kind, a)
        for cell in range(length // 2):
            _exchange(heap, address + cell, address + length - 1 - cell)
    return a
