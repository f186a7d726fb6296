"""The rule for "equal", over plain data."""

from cmath import isclose
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Equality:
    """With no settings it is Python's `==`, except that NaN equals NaN."""

    absolute: float = 0.0
    relative: float = 0.0
    """How far apart two numbers may be, at any depth, where either is not an integer."""
    tuples_are_lists: bool = False

    def holds(self, actual: Any, expected: Any) -> bool:
        if _are_plainly_equal(actual, expected):
            return True
        if isinstance(expected, list | tuple):
            is_alike = isinstance(
                actual, (list, tuple) if self.tuples_are_lists else type(expected)
            )
            is_alike = is_alike and len(actual) == len(expected)
            return is_alike and all(map(self.holds, actual, expected))
        if isinstance(expected, dict):
            is_alike = isinstance(actual, dict) and actual.keys() == expected.keys()
            return is_alike and all(self.holds(actual[key], expected[key]) for key in expected)
        is_inexact = isinstance(actual, float | complex) or isinstance(expected, float | complex)
        return is_inexact and self._is_close(actual, expected)

    def _is_close(self, actual: Any, expected: Any) -> bool:
        try:
            are_nans = actual != actual and expected != expected
            return are_nans or isclose(
                actual, expected, rel_tol=self.relative, abs_tol=self.absolute
            )
        except (TypeError, ValueError, ArithmeticError):
            return False


def _are_plainly_equal(actual: Any, expected: Any) -> bool:
    try:
        return bool(actual == expected)
    except (ValueError, ArithmeticError):  # an array of several truths, or a signalling NaN
        return False
