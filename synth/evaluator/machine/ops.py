"""The instructions.

Each starts by working out two terms, x = r[xp] + xs * r[xq] and likewise y. Most indices are such
terms, so a whole comparison, exchange or loop turn is one instruction.
"""

import numpy as np

WORDS = ("op", "action", "when", "target", "dest", "extra", "xp", "xq", "xs", "yp", "yq", "ys")
INSTRUCTION = np.dtype(
    [(word, np.int32 if word in ("xs", "ys") else np.uint32) for word in WORDS]
    + [("runs", np.int64), ("padding", np.int64)]
)

FOR_NEXT = 0  # if counter x has not reached y: r[dest] = x, add the stride r[extra], go to `target`
FOR_WHERE = 1  # as FOR_NEXT, and again until cell r[dest] of list r[xq] compares so with r[yq]
FOR_START = 2  # r[dest], r[dest + 1] = x, y; go to `target`; the stride r[extra] must not be 0

# Go to `target` if the outcome is among those in `when`.
BRANCH = 3  # compares x and y; `extra` is 1 if that counts as comparing cells
BRANCH_CELLS = 4  # compares cells x and y of list `extra`
BRANCH_INSIDE = 5  # the same, or UNORDERED unless 0 <= x, y < r[dest]
BRANCH_CELL = 6  # compares cell x of list `extra` with y
LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8
ALWAYS = 15
TRACED = 16
"""In the `when` of a branch: its outcome is one of the decisions that a fingerprint shows."""

SWAP, LOAD, STORE, INSERT = range(7, 11)  # on list `extra`: cell x, and cell or value y
NEXT = 11  # r[dest] = element x of `extra`, of kind `when`, and add y to x; if none, go to `target`
EACH = 12  # as NEXT, but if there is one, r[yq] = x first, and go to `target`
TURN = 13  # counts as a turn of a loop
TRACE = 14  # x is one of the decisions that a fingerprint shows
STOP = 15  # ends the run with the status `when`

CALL = 16  # the parameters from `extra` on are x, y, and `when` more from `dest` on; go to `target`
RETURN = 17  # the `when` results from `extra` on go to the call's `dest`, or end the run
SAVE, RESTORE = 18, 19  # the registers from `dest` up to `extra`, around a call that may recurse
RELEASE, KEEP = 20, 21  # see `memory.release` and `memory.keep`

MOVE, LENGTH = 22, 23
ADD, MULTIPLY, DIVIDE, MODULO, POWER, MIN, MAX, AND, OR, XOR, LEFT, RIGHT = range(24, 36)

BRANCH_VALUES = 36  # as BRANCH, for values of the kind `dest`
"""From here on, instructions are left out of a machine for integers and their lists."""
BRANCH_FLOATS = 37  # the same, and quicker

# The rest give r[dest] from up to four operands: x, y, r[extra] and r[target]. `when` is the kind
# of the first operand, or else says which variant is meant.

HOLD_INTEGER, FLOAT_ADD, FLOAT_SUBTRACT, FLOAT_MULTIPLY, TRUE_DIVIDE = range(38, 43)
FLOAT_DIVIDE, FLOAT_MODULO, FLOAT_POWER = range(43, 46)
TO_FLOAT, FLOAT_ABS, ROUND_TO, TO_INTEGER, MATH, HYPOT, GCD = range(46, 53)
TRUNCATE, FLOOR, CEILING, NEAREST = range(4)  # variants of TO_INTEGER
SQRT, EXP, EXPM1, LOG, LOG1P, LOG2, LOG10, SIN, COS, TAN = range(10)  # variants of MATH
ASIN, ACOS, ATAN, SINH, COSH, TANH, ERF, ATAN2, COPYSIGN = range(10, 19)

SLICE, CONCATENATE, REPEAT, FIND, FIND_LAST, INDEX, COUNT = range(53, 60)  # on texts and lists
NEW_LIST = 60  # of its first `when` operands
RANGE, SPLICE, POP, REVERSE, SORT, BEST, UNIQUE, SUM = range(61, 69)

CHARACTER, CHARACTERS, ORD, CHR, SPLIT, JOIN, REPLACE, STRIP, RECASE = range(69, 78)
ALL_ARE, ONLY_CASE = 78, 79
LEFT_END, RIGHT_END = 1, 2  # variants of STRIP
UPPER, LOWER, TITLE, CAPITALIZE, SWAPCASE = range(5)  # variants of RECASE

WRITE_NUMBER, READ_NUMBER = 80, 81
