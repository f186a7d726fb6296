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
        ({"reference": str, "strategy": LISTS}, "the output is '.*', of type str"),
        ({"reference": len, "strategy": st.text()}, "an input is '', of type str"),
        ({"reference": lambda a: a or 0, "strategy": LISTS}, "the output is a list in"),
        ({"reference": abs, "strategy": st.nothing()}, "the strategy failed"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        _ = Task(**arguments).signature
