"""Numbers to text and back.

A decimal of up to 15 digits has a float of its own, which one exact division finds. Longer ones,
and those with exponents, are declined.
"""

import math

import numpy as np

from synth.evaluator.machine import floats
from synth.evaluator.machine.floats import EXACT_POWERS
from synth.evaluator.machine.memory import (
    FLOAT,
    LIMIT,
    TEXT,
    TOP,
    Heap,
    decline,
    fail,
    finish,
    push,
    reserve,
    scan,
)
from synth.support.kernels import allocation_free

_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _UNDERSCORE, _TILDE = map(ord, " +-.0_~")
_DIGITS_LIMIT = 10**15
_LEAST_PLAIN = 1e-4
"""Python writes a smaller float with an exponent."""
_FLOAT_LETTERS = np.array([chr(point).lower() in "einfinitynan" for point in range(128)])


@allocation_free
def _push_digits(heap: Heap, number: int, least: int) -> None:
    count, rest = 0, number
    while rest or count < least:
        count, rest = count + 1, rest // 10
    if reserve(heap, count):
        for place in range(count):
            heap[heap[TOP] - 1 - place], number = _ZERO + number % 10, number // 10


@allocation_free
def write(heap: Heap, kind: int, word: int) -> int:
    start = heap[TOP]
    if kind != FLOAT or floats.holds_integer(word):
        number = word - floats.HELD_ZERO if kind == FLOAT else word
        if number < 0:
            push(heap, _MINUS)
        _push_digits(heap, abs(number), 1)
        return finish(heap, TEXT, start)
    size = abs(floats.value_of(word))
    for places in range(1, len(EXACT_POWERS) if size == 0 or size >= _LEAST_PLAIN else 0):
        scale = EXACT_POWERS[places]
        digits = np.rint(size * scale)
        if digits < _DIGITS_LIMIT and digits / scale == size:
            if word < 0:
                push(heap, _MINUS)
            _push_digits(heap, int(digits) // int(scale), 1)
            push(heap, _POINT)
            _push_digits(heap, int(digits) % int(scale), places)
            return finish(heap, TEXT, start)
    return decline(heap)


@allocation_free
def read(heap: Heap, kind: int, text: int) -> int:
    start, length = scan(heap, TEXT, text)
    stop = start + length
    for cell in range(start, stop):
        point = heap[cell]
        unusual = point == _UNDERSCORE or not _SPACE <= point <= _TILDE
        if unusual or (kind == FLOAT and _FLOAT_LETTERS[point]):
            return decline(heap)
    while start < stop and heap[start] == _SPACE:
        start += 1
    while start < stop and heap[stop - 1] == _SPACE:
        stop -= 1
    sign = -1 if start < stop and heap[start] == _MINUS else 1
    start += start < stop and heap[start] in (_PLUS, _MINUS)

    number, digits, places = 0, 0, -1
    for cell in range(start, stop):
        if heap[cell] == _POINT and kind == FLOAT and places < 0:
            places = 0
        elif not 0 <= heap[cell] - _ZERO <= 9:
            return fail(heap)
        elif (
            number >= (_DIGITS_LIMIT if kind == FLOAT else LIMIT) // 10
            or digits == len(EXACT_POWERS) - 1
        ):
            return decline(heap)
        else:
            number, digits = 10 * number + heap[cell] - _ZERO, digits + 1
            places += places >= 0
    if digits == 0:
        return fail(heap)
    if kind == FLOAT:
        return floats.word_of(math.copysign(number / EXACT_POWERS[max(places, 0)], sign))
    return int(sign * number)
