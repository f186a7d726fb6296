import pytest
from hypothesis import strategies as st

from synth.spec.equality import Equality
from synth.spec.examples import Example
from synth.spec.shrinking import Shrinker
from synth.spec.specification import Specification


def first(fails):
    return lambda batch: next(filter(fails, batch), None)


@pytest.mark.parametrize(
    ("value", "fails", "least"),
    [
        (10**30, lambda k: k > 40, 41),
        (-977, lambda k: abs(k) > 5, 6),
        (3.14159e7, lambda x: x > 0.5, 1.0),
        ("héllo, World", lambda s: "W" in s and len(s) > 2, "aWa"),
        ([5, 9, 7, 9, 3], lambda a: len({*a}) < len(a), [0, 0]),
        ((True, [4, 5], "x"), lambda t: len(t) == 3 and t[1], (False, [0], "")),
        ({"a": [1, 80], "b": None}, lambda d: sum(d.get("a", [])) > 9, {"a": [10]}),
        ({3, 50, 700}, lambda s: len(s) > 1, {0, 1}),
        ([frozenset({(8, 2.5)}), b"x"], lambda a: a and type(a[0]) is frozenset, [frozenset()]),
        ([float("nan"), 2.0], lambda a: any(x != x for x in a), [float("nan")]),
    ],
)
def test_any_plain_data_shrinks_and_keeps_its_types(value, fails, least):
    before = repr(value)
    assert repr(Shrinker(value, first(fails)).shrink()) == repr(least)
    assert repr(value) == before


def test_candidates_come_in_batches_until_the_budget_is_spent():
    batches = []
    shrinker = Shrinker(list(range(99)), batches.append, lambda: len(batches) < 3, batch_bytes=5000)
    assert shrinker.shrink() == list(range(99))
    assert [len(batch) > 9 for batch in batches] == [True] * 3


def test_a_move_that_leads_in_a_circle_ends():
    assert Shrinker([1, 2], first(bool)).shrink(lambda a: [a[::-1]]) == [2, 1]


@pytest.mark.parametrize(
    ("strategy", "fails", "least"),
    [
        (st.integers(100, 999), lambda k: k > 500, 501),
        (st.lists(st.integers(5, 99), min_size=2), lambda a: max(a) > 50, [5, 51]),
        (st.lists(st.integers(0, 99)).map(lambda a: [7, *a]), lambda a: len(a) > 2, [7, 0, 0]),
    ],
)
def test_a_drawn_example_shrinks_within_its_strategy(strategy, fails, least):
    spec = Specification(reference=repr, strategy=lambda: st.tuples(strategy))
    first_failing = first(lambda example: fails(*example.arguments))
    found = spec.shrink(first_failing(spec.draw(seed=0, count=50)[::-1]), first_failing)
    [value] = found.arguments
    assert (sorted(value) if type(value) is list and value[0] != 7 else value) == least
    assert found.output == repr(value)


def test_preconditions_bound_what_is_drawn_and_what_it_shrinks_to():
    spec = Specification(
        reference=lambda k: 1 / k,
        preconditions=[lambda k: k > 3],
        strategy=lambda: st.tuples(st.integers(0, 99)),
    )
    drawn = spec.draw(seed=0, count=20)
    assert min(each.arguments for each in drawn + spec.draw_edgy(seed=0, attempts=50)) >= (4,)
    assert spec.shrink(drawn[-1], first(bool)) == Example((4,), 0.25)


def test_an_output_must_be_equal_by_the_rule_and_have_every_property():
    spec = Specification(properties=[lambda _, out: out != 1.01], equality=Equality(absolute=0.1))
    outputs = 1.05, 1.01, 2.0
    assert [spec.accepts(Example((0,), 1.0), out) for out in outputs] == [True, False, False]
    assert [spec.accepts(Example((0,)), out) for out in outputs] == [True, False, True]
    assert not spec.accepts(Example((0,), None), 2.0)
