"""What Python says of each character, as a table for the machine."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Characters = NDArray[np.int64]
"""[code point, column]. Columns `ops.UPPER`, `LOWER` and `TITLE` hold what it becomes in that
case: up to three code points, each plus one, the first in the lowest bits. The last is CLASSES."""

CLASSES = 3
CODE_POINT_BITS = 21
IS_ALPHA, IS_DIGIT, IS_ALNUM, IS_SPACE, IS_UPPER, IS_LOWER, IS_TITLE = (1 << n for n in range(7))
CASED = IS_UPPER | IS_LOWER | IS_TITLE

_TESTS = str.isalpha, str.isdigit, str.isalnum, str.isspace, str.isupper, str.islower, str.istitle
_FEWEST_BITS, _MOST_BITS = 11, 18


def characters(highest: int) -> Characters:
    """Up to that code point at least, but not the last planes: they take a second to list."""
    return _table(min(max(highest.bit_length(), _FEWEST_BITS), _MOST_BITS))


@cache
def _table(bits: int) -> Characters:
    each = list(map(chr, range(1 << bits)))
    cases = [[_packed(recase(one)) for one in each] for recase in (str.upper, str.lower, str.title)]
    classes = sum(np.array(list(map(test, each))) << bit for bit, test in enumerate(_TESTS))
    return np.column_stack([*cases, classes])


def _packed(text: str) -> int:
    return ord(text[0]) + 1 | _packed(text[1:]) << CODE_POINT_BITS if text else 0
