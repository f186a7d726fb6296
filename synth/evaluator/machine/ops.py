"""The instructions.

Each starts by working out two terms, x = r[xp] + xs * r[xq] and likewise y. Most indices are such
terms, so a whole comparison, exchange or loop turn is one instruction.
"""

import numpy as np

WORDS = ("op", "action", "when", "target", "dest", "extra", "xp", "xq", "xs", "yp", "yq", "ys")
INSTRUCTION = np.dtype([(word, np.int32 if word in ("xs", "ys") else np.uint32) for word in WORDS])

# Go to `target` if the outcome is among those in `when`.
BRANCH = 0  # compares x and y; `extra` is 1 if that counts as comparing cells
BRANCH_CELLS = 1  # compares cells x and y of list `extra`
BRANCH_INSIDE = 2  # the same, or UNORDERED unless 0 <= x, y < r[dest]
LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8
ALWAYS = 15

FOR_START = 3  # r[dest], r[dest + 1] = x, y; go to `target`; the stride r[extra] must not be 0
FOR_NEXT = 4  # if counter x has not reached y: r[dest] = x, add the stride r[extra], go to `target`
SWAP, LOAD, STORE, INSERT = range(5, 9)  # on list `extra` of kind `when`; cell x, cell or value y
NEXT = 9  # r[dest] = element x of `extra`, of kind `when`, and add y to x; if none, go to `target`
TURN = 10  # counts as a turn of a loop
RETURN = 11  # the results are in the registers from `extra` on
MOVE, LENGTH = 12, 13
ADD, MULTIPLY, DIVIDE, MODULO, POWER, MIN, MAX, AND, OR, XOR, LEFT, RIGHT = range(14, 26)

BRANCH_VALUES = 26  # as BRANCH, for values of the kind `dest`
"""From here on, instructions are left out of a machine for integers and their lists."""

# The rest give r[dest] from up to four operands: x, y, r[extra] and r[target]. `when` is the kind
# of the first operand, or else says which variant is meant.

FLOAT_ADD, FLOAT_SUBTRACT, FLOAT_MULTIPLY, TRUE_DIVIDE = range(27, 31)
FLOAT_DIVIDE, FLOAT_MODULO, FLOAT_POWER = range(31, 34)
HOLD_INTEGER, TO_FLOAT, FLOAT_ABS, ROUND_TO, TO_INTEGER, MATH, GCD = range(34, 41)
TRUNCATE, FLOOR, CEILING, NEAREST = range(4)  # variants of TO_INTEGER
SQRT, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, ATAN = range(9)  # variants of MATH

SLICE, CONCATENATE, REPEAT, FIND, FIND_LAST, INDEX, COUNT = range(41, 48)  # on texts and lists
NEW_LIST, RANGE, EXTEND, POP, REVERSE, SORT, BEST, UNIQUE, SUM = range(48, 57)

CHARACTER, CHARACTERS, ORD, CHR, SPLIT, JOIN, REPLACE, STRIP, RECASE = range(57, 66)
ALL_ARE, ONLY_CASE = 66, 67
LEFT_END, RIGHT_END = 1, 2  # variants of STRIP
UPPER, LOWER, TITLE, CAPITALIZE, SWAPCASE = range(5)  # variants of RECASE

WRITE_NUMBER, READ_NUMBER = 68, 69
