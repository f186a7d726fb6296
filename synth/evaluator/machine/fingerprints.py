"""Hashing the values that a run leaves, by what they hold and not by where they lie."""

from typing import Any

import numpy as np

from synth.evaluator.machine.linking import Library
from synth.evaluator.machine.memory import (
    GOLDEN_RATIO,
    HASHED,
    HASHED_BITS,
    LASTING,
    LIST,
    RUN,
    TEXT,
    Heap,
    extent,
    signed,
    unsigned,
)
from synth.evaluator.machine.pointers import Words
from synth.support.kernels import allocation_free, inline, without_call

_EVERY_RUN = -1


@inline
def mix(digest: Any, value: Any) -> Any:
    return (digest ^ (digest >> np.uint64(29)) ^ np.uint64(value)) * GOLDEN_RATIO


@without_call
def _hash_cells(heap: Heap, address: int, length: int) -> Any:
    digest = mix(GOLDEN_RATIO, length)  # Apart from the rest, so that the processor can overlap.
    for cell in range(address, address + length):
        digest = mix(digest, heap[cell])
    return digest


@without_call
def _hash_text(heap: Heap, text: int) -> Any:
    """A result is mostly a variable too, and the inputs recur in every program, so it remembers."""
    entry = HASHED + 3 * signed(unsigned(text) * GOLDEN_RATIO >> unsigned(64 - HASHED_BITS))
    if heap[entry] != text or (heap[entry + 1] != _EVERY_RUN and heap[entry + 1] != heap[RUN]):
        address, length = extent(heap, TEXT, text)
        heap[entry + 1] = _EVERY_RUN if address + length <= heap[LASTING] else heap[RUN]
        heap[entry], heap[entry + 2] = text, signed(_hash_cells(heap, address, length))
    return unsigned(heap[entry + 2])


@allocation_free
def _mix_texts(digest: Any, heap: Heap, header: int) -> Any:
    address, length = extent(heap, LIST, header)
    for cell in range(address, address + length):
        digest = mix(digest, _hash_text(heap, heap[cell]))
    return mix(digest, length)


@without_call
def mix_value(digest: Any, heap: Heap, kind: int, word: int) -> Any:
    if kind < TEXT:
        return mix(digest, word)
    if kind == TEXT:
        return mix(digest, _hash_text(heap, word))
    if kind == LIST + TEXT:
        return _mix_texts(digest, heap, word)
    address, length = extent(heap, LIST, word)
    return mix(digest, _hash_cells(heap, address, length))


@without_call
def mix_variables(digest: Any, library: Library, r: Words, heap: Heap) -> Any:
    for register in range(1, len(library.kinds)):
        digest = mix_value(digest, heap, library.kinds[register], r[register])
    for which in range(len(library.lists)):  # Two names for one list are not two equal lists.
        for other in range(which):
            if r[library.lists[which]] == r[library.lists[other]]:
                digest = mix(digest, which * len(library.lists) + other)
    return digest
