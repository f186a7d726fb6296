from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.spec.constants import mined_constants
from synth.spec.datatypes import FLOAT, FLOATS, STR, TYPES
from synth.spec.distances import NO_OUTPUT, Marks, Right
from synth.spec.examples import Example

SCALARS = {
    "int": st.integers(-99, 99),
    "bool": st.booleans(),
    "float": st.floats(-9, 9).map(lambda x: round(x, 2)),
    "str": st.text("aš\U0001f600 ", max_size=80),  # The first two share their low byte.
}
VALUES = SCALARS | {f"list[{name}]": st.lists(own, max_size=4) for name, own in SCALARS.items()}
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def marks(kind, got, wanted, absolute=0.0):
    (word, cells), (right_word, right_cells) = kind.encode(got), kind.encode(wanted)
    room = max(len(cells), len(right_cells))
    own, right = (
        np.array(each + [0] * (room - len(each)), np.int64) for each in (cells, right_cells)
    )
    made = Marks(np.empty((1, 1, kind.measures), np.float32), np.empty((1, 1)))
    expected = Right(np.array([right_word]), right, np.array([0, room]), absolute, 0.0)
    kind.distances(np.ones((1, 1), bool), (np.array([[word]]), own[None]), expected, made)
    return made.errors[0, 0].tolist(), made.losses[0, 0]


@pytest.mark.parametrize("name", VALUES)
@seeded
@given(data=st.data())
def test_a_type_decodes_measures_and_imitates_its_values(name, data):
    kind, one, other = TYPES[name], data.draw(VALUES[name]), data.draw(VALUES[name])
    assert repr(kind.decode(*kind.encode(one))) == repr(one)
    assert marks(kind, one, one) == ([0] * kind.measures, 0)
    assert (marks(kind, one, other)[1] > 0) == (one != other)
    assert kind.admits(kind.imitate([one, other], 2, Random(0))())


@seeded
@given(st.text("abc", max_size=64), st.text("abc", max_size=64))
def test_the_distance_between_strings_counts_insertions_and_deletions(got, wanted):
    row = [0] * (len(wanted) + 1)
    for character in got:
        above, row = row, [0]
        for at, own in enumerate(wanted):
            row.append(above[at] + 1 if own == character else max(row[at], above[at + 1]))
    assert marks(STR, got, wanted)[0][0] == len(got) + len(wanted) - 2 * row[-1]


def test_floats_have_a_tolerance_and_nan_is_never_near():
    assert marks(FLOAT, 1.004, 1.0, 0.005)[1] == marks(FLOATS, [1.004], [1.0], 0.005)[1] == 0
    assert marks(FLOAT, 1.006, 1.0, 0.005)[1] > 0
    assert marks(FLOAT, float("nan"), 1.0)[0] == pytest.approx([NO_OUTPUT] * 3)
    assert marks(FLOATS, [float("nan")], [1.0])[1] > 0


def test_a_float_that_lacks_only_a_last_step_is_marked_as_near():
    wanted = np.array([1.0, 2.0, 5.0, 9.0])
    got = np.array([3 * wanted + 1, wanted**2, wanted[::-1]])
    made = Marks(np.empty((3, 4, 3), np.float32), np.empty((3, 4)))
    right = Right(wanted.view(np.int64), np.zeros(0, np.int64), np.zeros(5, np.int64), 0.0, 0.0)
    outputs = got.view(np.int64), np.zeros((3, 0), np.int64)
    FLOAT.distances(np.ones((3, 4), bool), outputs, right, made)
    assert (made.errors.max(axis=1) < 1e-6).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_floats_like_the_largest_are_finite():
    draw = FLOAT.imitate([-1e308, 1e308], 3, Random(0))
    assert np.isfinite([draw() for _ in range(50)]).all()


def test_constants_are_mined():
    def mined(function, inputs):
        return mined_constants([Example((each,), function(each)) for each in inputs])

    sizes = mined(lambda k: "few" if k < 300 else "many", range(7, 900, 31))
    assert (sizes["thresholds"], sizes["labels"]) == ([300], ["many", "few"])
    names = ["ann lee", "bobby smith", "carla young", "david ochoa"]
    letters = mined(lambda s: f"Dear {s.replace(' ', ' von ')}!", names)
    assert letters["strings"][:3] == ["Dear ", "!", " "]
    assert any("von" in each for each in letters["strings"])
