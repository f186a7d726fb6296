import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

from synth import InputError, Task

DIGITS = st.integers(0, 9)
LISTS = st.lists(DIGITS, max_size=3)


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr("synth.targets.task.task.DRAWN_EXAMPLES", 20)


def test_a_tuple_holds_several_arguments_and_numpy_values_become_plain():
    task = Task(examples=[((np.array([1, 2]), np.int64(3)), np.True_)])
    [example] = task.examples
    assert repr((example.arguments, example.output)) == "(([1, 2], 3), True)"
    assert str(Task(examples=[([1, 2], 3)]).signature) == "list -> int"


def test_a_reference_may_change_its_argument_and_assume():
    def drop_last(a, k):
        assume(a)
        a.pop()
        return a

    examples = Task(drop_last, (LISTS, DIGITS)).examples
    assert len(examples) > 5
    assert all(each.arguments[0] and each.output == each.arguments[0][:-1] for each in examples)
    assert examples == Task(drop_last, (LISTS, DIGITS)).examples


def test_an_output_must_have_exactly_the_right_type():
    task = Task(examples=[(1, True)])
    assert [task.accepts(task.examples[0], output) for output in (True, 1, None)] == [1, 0, 0]
    task = Task(examples=[(1, [1])])
    assert [task.accepts(task.examples[0], out) for out in ([1], [1.0], (1,))] == [1, 0, 0]


def test_a_property_that_a_wrong_output_trips_up_just_fails():
    task = Task(properties=lambda a, i: a[i] == 7, strategy=st.just([7]), returns=int)
    assert [task.accepts(task.examples[0], output) for output in (0, 5)] == [True, False]


@pytest.mark.parametrize(
    ("check", "message"),
    [(lambda a, out: None, "must return True or False"), (lambda out: True, "raised TypeError")],
)
def test_a_broken_property_is_not_taken_for_a_failed_one(check, message):
    task = Task(properties=check, strategy=LISTS, returns=int)
    with pytest.raises(InputError, match=message):
        task.accepts(task.examples[0], 0)


@pytest.mark.parametrize("answer", [0, 3, 0.0, np.int64(1), [], "yes", np.array([True]), iter([])])
def test_a_property_returns_a_boolean(answer):
    task = Task(properties=lambda a, out: answer, strategy=LISTS, returns=int)
    with pytest.raises(InputError, match="must return True or False"):
        task.accepts(task.examples[0], 0)


def test_a_boolean_of_numpy_will_do():
    task = Task(properties=lambda a, out: np.int64(out) > 0, strategy=LISTS, returns=int)
    assert [task.accepts(task.examples[0], output) for output in (1, 0)] == [True, False]


@st.composite
def list_and_position(draw):
    a = draw(st.lists(st.integers(), min_size=1))
    assume(a[0] != 0)
    return a, draw(st.integers(0, len(a) - 1))


@pytest.mark.parametrize(
    ("strategy", "allowed"),
    [
        (st.integers(min_value=5), lambda k: k >= 5),
        (st.integers(max_value=-5), lambda k: k <= -5),
        (st.integers(-99, 99).filter(lambda k: k % 3), lambda k: k % 3 and abs(k) < 100),
        (st.sampled_from([2, 3, 5]) | st.just(8), lambda k: k in (2, 3, 5, 8)),
        (st.floats(0, 50).map(int), lambda k: 0 <= k <= 50),
        (st.text("12", max_size=4).map(len), lambda k: k <= 4),
        (st.lists(DIGITS, min_size=2, max_size=6, unique=True), lambda a: 1 < len({*a}) == len(a)),
        (st.sets(DIGITS, max_size=4).map(sorted), lambda a: a == sorted(a) and len(a) <= 4),
        (st.permutations(range(5)), lambda a: sorted(a) == [0, 1, 2, 3, 4]),
        ((st.shared(DIGITS, key="k"), st.shared(DIGITS, key="k")), lambda k, m: k == m),
        (DIGITS.flatmap(lambda n: st.lists(st.just(n), max_size=n)), lambda a: len({*a}) <= 1),
        (st.builds(max, DIGITS, DIGITS), lambda k: 0 <= k <= 9),
        (list_and_position(), lambda a, k: a[0] and 0 <= k < len(a)),
    ],
)
def test_edgy_inputs_are_ones_that_the_strategy_allows(strategy, allowed):
    task = Task(lambda *_: 0, strategy)
    drawn = task.draw_edgy(seed=0, attempts=150)
    assert len(drawn) > 2
    assert all(allowed(*example.arguments) for example in drawn)
    assert drawn == task.draw_edgy(seed=0, attempts=150)


def test_edgy_inputs_have_ties_and_extremes():
    task = Task(len, st.lists(st.integers(-(10**6), 10**6), max_size=9))
    longest = [a for e in task.draw_edgy(seed=0, attempts=1000) if len(a := e.arguments[0]) == 9]
    assert any(len({*a[:8]}) == 1 and a[8] < a[0] for a in longest)
    assert any({-(10**6), 10**6} <= {*a} for a in longest)
    assert any(a == sorted({*a}) for a in longest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one of"),
        ({"reference": sum}, "need a strategy"),
        ({"reference": [(1, 2)]}, "give pairs as examples="),
        ({"reference": sum, "strategy": [1]}, "must be a Hypothesis strategy"),
        ({"properties": [min], "strategy": LISTS}, "need returns="),
        ({"examples": [1]}, "example 1 is not a pair"),
        ({"reference": max, "strategy": LISTS}, r"solve\(\[\]\): the reference raised ValueError"),
        ({"reference": set, "strategy": LISTS}, "the output is .*, of type set"),
        ({"reference": len, "strategy": st.binary()}, "an input is b'', of type bytes"),
        ({"reference": abs, "strategy": st.just(float("nan"))}, "has to be finite"),
        ({"properties": [min], "strategy": LISTS, "returns": dict}, "returns is dict"),
        ({"examples": [(1, (1, 2)), (2, (1, 2, 3))]}, "number of outputs is 3 in example 2"),
        ({"examples": [([1, "a"], 1)]}, "mixes int and str"),
        ({"reference": lambda a: a or 0, "strategy": LISTS}, "the output is a list of integers in"),
        ({"reference": abs, "strategy": st.nothing()}, "the strategy failed"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        _ = Task(**arguments).signature
