"""Arithmetic on integers, other than adding, with Python's errors."""

from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import LIMIT
from synth.evaluator.machine.pointers import stay_apart
from synth.support.kernels import allocation_free, inline


@allocation_free
def _power(x: int, y: int) -> int:
    stay_apart()
    if y < 0 or abs(float(x)) ** float(y) > 2.0 * LIMIT:  # Python's answer to y < 0 is a float
        return LIMIT
    value = 1
    for _ in range(y if y < 64 else 64 + y % 2):  # only -1, 0 and 1 have larger powers
        value *= x
    return value


@inline
def apply(op: int, x: int, y: int) -> tuple[bool, int]:
    """Whether Python has an answer, and that. One of LIMIT or more in size is not to be trusted."""
    if op == ops.MULTIPLY:
        return True, x * y if abs(float(x) * float(y)) < 2.0 * LIMIT else LIMIT
    if op == ops.DIVIDE:
        return y != 0, x // y if y != 0 else 0
    if op == ops.MODULO:
        return y != 0, x % y if y != 0 else 0
    if op == ops.POWER:
        return x != 0 or y >= 0, _power(x, y)
    if op == ops.MIN:
        return True, min(x, y)
    if op == ops.MAX:
        return True, max(x, y)
    if op == ops.AND:
        return True, x & y
    if op == ops.OR:
        return True, x | y
    if op == ops.XOR:
        return True, x ^ y
    if y < 0:
        return False, 0
    if op == ops.LEFT:
        return True, x << min(y, 63) if abs(x) <= LIMIT >> min(y, 63) else LIMIT
    return True, x >> min(y, 63)
