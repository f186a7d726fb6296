"""Values as words, and the heap that holds texts and lists.

A text is its address and length in one word, and never changes, so a slice of it copies nothing.
A list is the address of a header, so two names may share one. Nothing is freed during a run.
"""

from typing import Any, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from synth.support.kernels import Function, allocation_free, inline

Heap = NDArray[np.int64]

OK, ERROR, OUT_OF_STEPS, TOO_BIG = range(4)
"""How a run ends. TOO_BIG: a value is beyond the machine, so only Python can tell."""

LIMIT = 2**61
"""Integers stay below this in size, so that adding four of them cannot wrap around."""
ABSENT = LIMIT
"""An argument or a bound that was left out."""

INTEGER, FLOAT, TEXT, LIST = 0, 1, 2, 4
"""The kinds of word. That of a list is LIST plus that of its cells."""

STATUS, TOP, END, LONGEST, WORK, FIRST_ADDRESS = range(6)
"""The heap's first cells: how the run stands, the free cells, the greatest length of a text or
list, and how many more cells may be scanned."""

LENGTH, ADDRESS, CAPACITY, HEADER_SIZE = range(4)
ADDRESS_SHIFT = 32
END_OF_TEXT = -1
"""Follows each text of a list, where that is written out as cells."""


def without_call(function: Function) -> Function:
    """As `allocation_free`, but merged into its caller, where a call would be much of the cost.

    Unlike `inline`, it is compiled only once.
    """
    return cast(Function, njit(_nrt=False, forceinline=True, error_model="numpy")(function))


@inline
def unsigned(index: Any) -> Any:
    # Numba tests a signed index for being negative, which costs the interpreter a third.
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
    return heap[unsigned(word + ADDRESS)], heap[unsigned(word + LENGTH)]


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
        heap[unsigned(heap[TOP] - 1)] = word


@allocation_free
def push_all(heap: Heap, address: int, length: int) -> None:
    top = heap[TOP]
    if reserve(heap, length):
        for cell in range(length):
            heap[unsigned(top + cell)] = heap[unsigned(address + cell)]


@allocation_free
def finish(heap: Heap, kind: int, start: int) -> int:
    """The text or list of all that was pushed since the top was at `start`."""
    header = heap[TOP]
    length = header - start
    if length > heap[LONGEST]:
        return decline(heap)
    if kind == TEXT:
        return text_at(start, length)
    if reserve(heap, HEADER_SIZE):
        heap[header + LENGTH], heap[header + ADDRESS] = length, start
        heap[header + CAPACITY] = length
    return int(header)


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
    return True
