"""Arithmetic on floats, with Python's errors.

In Python an integer that is put in a float's place stays an integer: `max(0, -1.5)` and `sum([])`
are 0. So a float's word may hold one, in bits that would otherwise spell a signalling NaN.
"""

import math

import numpy as np

from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import LIMIT, Heap, decline, fail
from synth.support.kernels import allocation_free, without_call

HELD_ZERO, HELD_LIMIT = 0x7FF4 << 48, 2**50
"""An integer below the limit in size is held as its sum with this word."""
EXACT_POWERS = np.array([float(10**power) for power in range(23)])
"""The powers of ten that a float holds exactly."""


@allocation_free
def holds_integer(word: int) -> bool:
    return HELD_ZERO - HELD_LIMIT < word < HELD_ZERO + HELD_LIMIT


@allocation_free
def bare_value(word: int) -> float:
    """A NaN for an integer, so what is worked out from these stands unless it is a NaN too."""
    return np.int64(word).view(np.float64)


@allocation_free
def value_of(word: int) -> float:
    return float(word - HELD_ZERO) if holds_integer(word) else bare_value(word)


@allocation_free
def word_of(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@allocation_free
def hold(heap: Heap, whole: float) -> int:
    return HELD_ZERO + int(whole) if abs(whole) < HELD_LIMIT else decline(heap)


@without_call
def _combine(op: int, x: float, y: float) -> float:
    if op == ops.FLOAT_ADD:
        return x + y
    if op == ops.FLOAT_MULTIPLY:
        return x * y
    return x - y if op == ops.FLOAT_SUBTRACT else x / y


@without_call
def arithmetic(heap: Heap, op: int, left: int, right: int) -> int:
    value = _combine(op, bare_value(left), bare_value(right))
    if abs(value) < math.inf:
        return word_of(value)
    value = _combine(op, value_of(left), value_of(right))
    if op == ops.TRUE_DIVIDE:
        return word_of(value) if value_of(right) != 0 else fail(heap)
    return hold(heap, value) if holds_integer(left) and holds_integer(right) else word_of(value)


@allocation_free
def _slower_arithmetic(heap: Heap, op: int, left: int, right: int) -> int:
    x, y = value_of(left), value_of(right)
    whole = holds_integer(left) and holds_integer(right)
    if op == ops.FLOAT_POWER:
        value, whole = x**y, whole and y >= 0
        if not math.isfinite(value):  # Python may raise, or give a complex or a huge integer.
            return fail(heap) if x == 0 and math.isfinite(y) else decline(heap)
    elif y == 0:
        return fail(heap)
    else:
        value = x // y if op == ops.FLOAT_DIVIDE else x % y
    return hold(heap, value) if whole else word_of(value)


@allocation_free
def _math(heap: Heap, function: int, x: float, y: float) -> int:
    if function == ops.SQRT:
        value = math.sqrt(x)
    elif function == ops.EXP:
        value = math.exp(x)
    elif function == ops.LOG:
        value = math.log(x)
    elif function == ops.LOG2:
        value = math.log2(x)
    elif function == ops.LOG10:
        value = math.log10(x)
    elif function == ops.SIN:
        value = math.sin(x)
    elif function == ops.COS:
        value = math.cos(x)
    elif function == ops.TAN:
        value = math.tan(x)
    elif function == ops.EXPM1:
        value = math.expm1(x)
    elif function == ops.LOG1P:
        value = math.log1p(x)
    elif function == ops.ASIN:
        value = math.asin(x)
    elif function == ops.ACOS:
        value = math.acos(x)
    elif function == ops.ATAN:
        value = math.atan(x)
    elif function == ops.SINH:
        value = math.sinh(x)
    elif function == ops.COSH:
        value = math.cosh(x)
    elif function == ops.TANH:
        value = math.tanh(x)
    elif function == ops.ERF:
        value = math.erf(x)
    elif math.isnan(y):  # Its sign is not kept.
        return decline(heap)
    else:
        value = math.atan2(x, y) if function == ops.ATAN2 else math.copysign(x, y)
    undefined = math.isnan(value) and not math.isnan(x)
    return fail(heap) if undefined or (math.isinf(value) and math.isfinite(x)) else word_of(value)


@allocation_free
def _to_integer(heap: Heap, manner: int, x: float) -> int:
    if not abs(x) < LIMIT:
        return decline(heap) if math.isfinite(x) else fail(heap)
    if manner == ops.FLOOR:
        return math.floor(x)
    if manner == ops.CEILING:
        return math.ceil(x)
    return int(np.rint(x) if manner == ops.NEAREST else x)


@allocation_free
def _halves(x: float) -> tuple[float, float]:
    """Two floats of 26 bits that add up to it, so that their products are exact (Dekker, 1971)."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


@allocation_free
def _lost(x: float, y: float) -> float:
    """What rounding takes from their product."""
    (a, b), (c, d) = _halves(x), _halves(y)
    return a * c - x * y + a * d + b * c + b * d


@allocation_free
def _hypot(heap: Heap, x: float, y: float) -> int:
    """Python rounds it correctly, which the C library need not."""
    large, small = max(abs(x), abs(y)), min(abs(x), abs(y))
    if math.isnan(x + y) or not (large == 0 or 1e-100 < large < 1e100):
        return decline(heap)
    total = large * large + small * small
    root = math.sqrt(total)
    lost = large * large - total + small * small + _lost(large, large) + _lost(small, small)
    return word_of(root and root + (total - root * root - _lost(root, root) + lost) / (2 * root))


@allocation_free
def _round_to(heap: Heap, word: int, places: int) -> int:
    """Python rounds the exact value, so 2.675 goes down although 2.675 * 100 may be a tie."""
    if not 0 <= places < len(EXACT_POWERS):
        return decline(heap)
    x, scale = value_of(word), EXACT_POWERS[places]
    if holds_integer(word) or not math.isfinite(x):
        return word
    scaled = x * scale
    if abs(scaled) >= HELD_LIMIT:
        return decline(heap)
    nearest = np.rint(scaled)
    if abs(scaled - nearest) == 0.5 and _lost(x, scale) != 0:
        nearest = scaled + math.copysign(0.5, _lost(x, scale))
    return word_of(math.copysign(nearest / scale, x))


@without_call
def apply(heap: Heap, op: int, variant: int, x: int, y: int) -> int:
    if op <= ops.FLOAT_POWER:
        return _slower_arithmetic(heap, op, x, y)
    if op == ops.TO_FLOAT:  # of an integer, or if `variant`, of a float's word
        return word_of(value_of(x) if variant else float(x))
    if op == ops.FLOAT_ABS:
        size = abs(value_of(x))
        return hold(heap, size) if holds_integer(x) else word_of(size)
    if op == ops.ROUND_TO:
        return _round_to(heap, x, y)
    if op == ops.TO_INTEGER:
        return _to_integer(heap, variant, value_of(x))
    if op == ops.HYPOT:
        return _hypot(heap, value_of(x), value_of(y))
    return _math(heap, variant, value_of(x), value_of(y)) if op == ops.MATH else math.gcd(x, y)
