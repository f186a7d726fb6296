"""What examples have in common."""

import pytest

from synth.spec.assumptions import assumptions_from, bounds_from


def allows(assumptions, *arguments):
    return all(each.holds(*arguments) for each in assumptions)


@pytest.mark.parametrize(
    ("examples", "like", "unlike"),
    [
        ([("(())",), ("()()",)], ("((()))",), (")(",)),
        ([("1/5",), ("7/10",), ("2/3",)], ("40/7",), ("4/",)),
        ([("1 of 2 in",), ("3 of 4 in",), ("0 of 9 in",)], ("7 of 10 in",), ("7 in 10 of",)),
        ([("on off on",), ("off off on",)], ("off on",), ("of on",)),
        ([([4, 1, 7], 3)], ([9, 2], 2), ([9, 2], 1)),
        ([([4, 1, 7], 1), ([2, 1], 2)], ([9, 2], 2), ([9, 2], 3)),
        ([([[2, 1, 3], [6, 5, 4]],)], ([[1], [2]],), ([[1], [2, 1]],)),
        ([(1, 2), (3, 3), (2, 9)], (4, 5), (5, 4)),
    ],
)
def test_an_input_is_like_the_examples_or_not(examples, like, unlike):
    assumptions = assumptions_from(examples, "ab", [])
    assert all(allows(assumptions, *each) for each in [*examples, like])
    assert not allows(assumptions, *unlike)


def test_the_references_constants_widen_an_alphabet():
    assert not allows(assumptions_from([("abc",)], "s", []), "a-b")
    assert allows(assumptions_from([("abc",)], "s", ["-"]), "a-b")


@pytest.mark.parametrize(
    ("values", "like", "unlike"),
    [
        ([2, 8, 3], 500, 1),
        ([2, 3, 4, 5, 6, 7, 8, 9], 10, 11),
        ([[1, 2], [4, 3], [5, 5]], [0, 7], [1, 2, 3]),
        ([list(range(n)) for n in (5, 7, 9)], [2, 1], [1, 1]),
        (["1F", "A", "B2", "C", "D", "E", "10", "7"], "FF", "G"),
    ],
)
def test_bounds_need_more_evidence(values, like, unlike):
    examples = [(value,) for value in values]
    assert allows(bounds := list(bounds_from(examples, "a")), like)
    assert not allows(bounds, unlike)
    assert allows(bounds_from(examples[:2], "a"), unlike)
