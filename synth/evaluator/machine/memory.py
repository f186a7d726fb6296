"""Values as words, and the heap that holds texts and lists.

A text is its address and length in one word, and never changes, so a slice of it copies nothing.
A list is the address of a header, so two names may share one. Only the loops of a sketch's
written part free anything: at the end of a turn, they give back what was made in it.
"""

from typing import Any

import numpy as np

from synth.evaluator.machine.pointers import Words, copy
from synth.support.kernels import allocation_free, inline, without_call

Heap = Words

OK, ERROR, OUT_OF_STEPS, TOO_BIG = range(4)
"""How a run ends. TOO_BIG: a value is beyond the machine, so only Python can tell."""

LIMIT = 2**61
"""Integers stay below this in size, so that adding four of them cannot wrap around."""
ABSENT = LIMIT
"""An argument or a bound that was left out."""
NONE, UNSET = 0x7FF1 << 48, 0x7FF2 << 48
"""None, and a variable that has no value yet. No integer, float, text or list has these words."""

INTEGER, FLOAT, TEXT, COMPOUND, LIST = range(5)
"""The kinds of word. That of a list is LIST plus that of its cells. A tuple is held as a list is.
Its kind is COMPOUND, as is that of a list in a cell, plus its items' kinds from PARTS_SHIFT on."""
PARTS_SHIFT, PART_BITS = 3, 2

LENGTH, ADDRESS, CAPACITY, HEADER_SIZE = range(4)
"""The heap starts with an empty list, so the 0 that a failed instruction gives is of every kind."""
STATUS, TOP, END, LONGEST, WORK, MARK, KEPT, PATH = range(3, 11)
"""The cells after that: how the run stands, the free cells, the greatest length of a text or
list, how many more cells may be scanned, the top after the last release, the top below which
nothing may be released, and a hash of the decisions so far."""
COMPARED, SWAPPED, DEPTH, STACK, RUN, LASTING, HASHED = range(11, 18)
"""The next ones: two counts, the calls in hand, the first register that those leave free, the run's
number, and the end of the text that every run shares. From HASHED on are texts that were hashed
lately, as three words each: the text, the run for which that holds, and its hash."""
HASHED_BITS = 8
FIRST_ADDRESS = HASHED + (3 << HASHED_BITS)

ADDRESS_SHIFT = 32
RELEASE_AFTER = 2**14
"""A loop that has made fewer cells leaves them to the loops around it."""
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@inline
def unsigned(index: Any) -> Any:
    # Numba tests a signed index of an array for being negative, which is slow.
    return np.uint64(index)


@inline
def signed(word: Any) -> Any:
    return np.int64(word)


@allocation_free
def fail(heap: Heap) -> int:
    """Python would raise. The run ends after this instruction, whose value is not used."""
    heap[STATUS] = heap[STATUS] or ERROR
    return 0


@allocation_free
def decline(heap: Heap) -> int:
    heap[STATUS] = TOO_BIG
    return 0


@allocation_free
def text_at(address: int, length: int) -> int:
    return address << ADDRESS_SHIFT | length


@allocation_free
def extent(heap: Heap, kind: int, word: int) -> tuple[int, int]:
    """The address and the length of a text or a list."""
    if kind == TEXT:
        return word >> ADDRESS_SHIFT, word & ((1 << ADDRESS_SHIFT) - 1)
    return heap[word + ADDRESS], heap[word + LENGTH]


@allocation_free
def scan(heap: Heap, kind: int, word: int) -> tuple[int, int]:
    """The same, for an instruction that will go through it and so has to pay."""
    address, length = extent(heap, kind, word)
    heap[WORK] -= length
    return address, length


@allocation_free
def reserve(heap: Heap, cells: int) -> bool:
    """Move the top up. If it cannot be, the run is declined and nothing may be written."""
    if cells > heap[END] - heap[TOP]:
        return bool(decline(heap))
    heap[TOP] += cells
    return True


@allocation_free
def push(heap: Heap, word: int) -> None:
    if reserve(heap, 1):
        heap[heap[TOP] - 1] = word


@allocation_free
def push_all(heap: Heap, address: int, length: int) -> None:
    top = heap[TOP]
    if length == 1:  # Texts mostly grow by a character, for which a call is too dear.
        push(heap, heap[address])
    elif length > 0 and reserve(heap, length):
        copy(heap, address, heap, top, length)


@allocation_free
def finish(heap: Heap, kind: int, start: int) -> int:
    """The text or list of all that was pushed since the top was at `start`."""
    header = heap[TOP]
    length = header - start
    if length > heap[LONGEST]:
        return decline(heap)
    if kind == TEXT:
        return text_at(start, length)
    if not reserve(heap, HEADER_SIZE):
        return 0
    heap[header + LENGTH], heap[header + ADDRESS] = length, start
    heap[header + CAPACITY] = length
    return int(header)


@without_call
def keep(heap: Heap, holder: int) -> None:
    """The list at that address, or with 0 a variable, now refers to something that may be new."""
    if holder < heap[MARK]:
        heap[KEPT] = heap[TOP]


@without_call
def release(heap: Heap, mark: int) -> int:
    """End a turn that began with the top at `mark`, and return the next turn's.

    A loop starts with 0. Until it has made enough to be worth it, it has minus its first top.
    """
    if mark > 0:
        heap[TOP] = max(mark, heap[KEPT])
    elif mark == 0 or heap[TOP] + mark < RELEASE_AFTER:
        return int(mark or -heap[TOP])
    heap[MARK] = heap[TOP]
    return int(heap[TOP])


@without_call
def trace(heap: Heap, decision: int) -> None:
    heap[PATH] = signed((unsigned(heap[PATH]) + unsigned(2 * decision + 1)) * GOLDEN_RATIO)


@allocation_free
def make_room(heap: Heap, header: int, needed: int) -> bool:
    """Let a list hold that many cells. If it cannot, the run is declined."""
    if needed <= heap[header + CAPACITY]:
        return True
    if needed > heap[LONGEST]:
        return bool(decline(heap))
    address, length = extent(heap, LIST, header)
    start, capacity = heap[TOP], min(2 * needed + 6, heap[LONGEST])
    push_all(heap, address, length)
    if heap[STATUS] or not reserve(heap, capacity - length):
        return False
    heap[header + ADDRESS], heap[header + CAPACITY] = start, capacity
    keep(heap, header)
    return True
