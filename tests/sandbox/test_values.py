import json
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import values

KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers().map(lambda n: n << 70),
    st.text(st.characters(exclude_categories=())),
    st.binary(),
)
LEAVES = st.one_of(
    KEYS,
    st.floats(),
    st.complex_numbers(),
    st.decimals(),
    st.fractions(),
    st.dates(),
    st.times(),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.timedeltas(),
    st.builds(range, st.integers(), st.integers()),
    st.binary().map(bytearray),
    st.binary().map(lambda data: array("B", data)),
    st.sets(KEYS, max_size=1),
    st.frozensets(KEYS, max_size=1),
)


def containers(inner):
    lists, dicts = st.lists(inner), st.dictionaries(KEYS | st.tuples(KEYS), inner)
    return st.one_of(
        *(lists.map(kind) for kind in (list, tuple, deque)),
        *(dicts.map(kind) for kind in (dict, OrderedDict, lambda d: defaultdict(None, d))),
        st.text().map(Counter),
    )


IDENTITY = "def same(x): return x"


@given(st.recursive(LEAVES, containers, max_leaves=6))
def test_plain_values_cross_unchanged(reused, value):
    assert repr(reused.run(IDENTITY, call="same", args=(value,)).value) == repr(value)


@pytest.mark.parametrize(
    "value",
    [7**20000, "\ud83d\ude00", '\\"[' * 999, {*range(5000)}, {"int": ["1"]}, [[]] * 999],
    ids=range(6),
)
def test_awkward_values_cross_unchanged(box, value):
    assert box.run(IDENTITY, call="same", kwargs={"x": value}).value == value


def test_the_deepest_value_crosses(box):
    expected = ()
    for _ in range(values.MAX_DEPTH - 1):
        expected = (expected,)
    source = f"a = ()\nfor _ in range({values.MAX_DEPTH - 1}): a = (a,)\na"
    assert box.run(source).value == expected


@pytest.mark.parametrize("value", [1, 1.5, "a", b"a", [1], (1,), {1}, {1: 2}])
def test_a_subclass_crosses_as_what_it_holds(box, value):
    source = f"""class Liar({type(value).__name__}):
        __eq__ = lambda *_: True
        __iter__ = __len__ = __repr__ = __int__ = __float__ = __str__ = items = hex = None
    \nLiar({value!r})"""
    assert repr(box.run(source).value) == repr(value)


def test_other_objects_do_not_cross(box):
    assert box.run("iter([])").value.startswith("<list_iterator")
    assert box.run("def f(): return [iter([])]", call="f").error.type == "TypeError"
    with pytest.raises(TypeError, match="object is not plain data"):
        box.run(IDENTITY, call="same", args=(object(),))


def test_a_program_changes_only_its_copy_of_an_argument(either):
    mine = [1]
    results = either.call_each("def f(a): a.append(2); return a", "f", [(mine,), (mine,)])
    assert ([result.value for result in results], mine) == ([[1, 2], [1, 2]], [1])


TAGGED = st.recursive(
    st.one_of(st.none(), st.integers(), st.floats(), st.sampled_from(["", "1", "ff", "<i8", "O"])),
    lambda inner: (
        st.lists(inner, max_size=9)
        | st.dictionaries(st.sampled_from([*values._BUILDERS, "x"]), st.lists(inner), max_size=1)
    ),
    max_leaves=10,
)


@settings(max_examples=300)
@given(
    TAGGED.map(lambda tree: json.dumps(tree).encode()), st.integers(0, 60), st.binary(max_size=2)
)
def test_the_decoder_gives_plain_data_or_refuses(data, at, noise):
    for attempt in (data, data[:at] + noise + data[at + 1 :]):
        with suppress(values.Malformed):
            assert values.encode(values.decode(attempt))


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 10**6,
        b'["\\\\",' + b"[" * 500 + b"]" * 501,
        b"1" * 5000,
        b"1 1",
        b'{"bytes":[1000000000000]}',
        b'{"tuple":{"range":[0,1000000000000]}}',
        b'{"Fraction":["1e999999999"]}',
        json.dumps({"set": [n * (2**61 - 1) for n in range(2000)]}).encode(),
    ],
    ids=range(8),
)
def test_the_decoder_refuses_what_would_exhaust_the_caller(data):
    with pytest.raises(values.Malformed):
        values.decode(data)


@pytest.mark.parametrize("sandbox", ["box", "with_numpy_added"])
def test_numpy_arrays_cross_both_ways(request, sandbox):
    numpy = pytest.importorskip("numpy")
    source = """if 1:
        import numpy as np
        from numpy.linalg import inv
        def f(a):
            a[0, 0] += 1
            print(a, np.unique(a), np.median(a), np.fft.fft(a), np.polyfit([0, 1], [0, 1], 1))
            big = np.ones((200, 200), "f4")
            return inv(a) @ a, a.T, (big @ big).sum(), a > 2, np.random.rand(), np.array(["é"])"""
    given = numpy.array([[1, 2], [3, 4]], numpy.int16)
    box = request.getfixturevalue(sandbox)
    result, again = (box.run(source, call="f", args=(given,)) for _ in range(2))
    assert box.run("import numpy; numpy.pi = 3").status == "rejected"
    assert box.run(IDENTITY, call="same", args=(given,)).value.tolist() == given.tolist()
    assert result.ok, result.error
    identity, transposed, total, mask, drawn, text = result.value
    numpy.testing.assert_allclose(identity, numpy.eye(2), atol=1e-5)
    assert (transposed.dtype, transposed.tolist()) == (numpy.int16, [[2, 3], [2, 4]])
    assert (type(total), total, mask.sum(), text.tolist()) == (numpy.float32, 200**3, 2, ["é"])
    assert (drawn, given[0, 0]) == (again.value[4], 1)
