from math import inf, nan

import pytest

from synth.spec.equality import Equality

CLOSE = Equality(absolute=1e-6, relative=1e-6)


@pytest.mark.parametrize(
    ("rule", "actual", "expected", "holds"),
    [
        (Equality(), [1, {"a": nan}], [1.0, {"a": float("nan")}], True),
        (Equality(), (1,), [1], False),
        (Equality(), 0.1 + 0.2, 0.3, False),
        (Equality(tuples_are_lists=True), [(1, 2)], ([1, 2],), True),
        (CLOSE, {"a": [0.1 + 0.2]}, {"a": [0.3]}, True),
        (CLOSE, 10**17 + 1, 10**17, False),
        (CLOSE, 10**400, 1.0, False),
        (CLOSE, inf, 1e308, False),
        (CLOSE, "1", 1.0, False),
        (CLOSE, [1.0], [1.0, 1.0], False),
    ],
)
def test_the_rule_for_equal(rule, actual, expected, holds):
    assert rule.holds(actual, expected) == holds
