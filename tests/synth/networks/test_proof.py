from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.networks import Goal, Network, count_inputs, refute
from synth.networks.batcher import batcher
from synth.networks.network import without_wire


def allowed_inputs(goal):
    split = goal.merge[0] if goal.merge else None
    for bits in map(list, product((0, 1), repeat=goal.inputs)):
        if not split or bits == sorted(bits[:split]) + sorted(bits[split:]):
            yield bits


def first_failure(network):
    goal = network.goal
    for bits in allowed_inputs(goal):
        wires = network.apply(bits)
        got = [wires[rank] for rank in goal.ranks]
        if (sorted(got) if goal.median else got) != [sorted(bits)[rank] for rank in goal.ranks]:
            return bits
    return None


@st.composite
def goals(draw):
    inputs = draw(st.integers(2, 7))
    wanted = draw(
        st.just({})
        | st.just({"median": True})
        | st.builds(dict, select=st.sets(st.integers(0, inputs - 1), min_size=1))
    )
    merge = draw(st.none() | st.integers(1, inputs - 1).map(lambda run: (run, inputs - run)))
    return Goal(inputs, merge=merge, **wanted)


@given(goals(), st.data())
def test_agrees_with_trying_every_input(goal, data):
    pairs = list(batcher(goal).comparators)
    assert first_failure(Network(goal, tuple(pairs))) is None
    for _ in range(data.draw(st.integers(0, 3))):
        place = data.draw(st.integers(0, len(pairs)))
        wires = data.draw(st.permutations(range(goal.inputs)))
        pairs[place : place + data.draw(st.integers(0, 1))] = [tuple(wires[:2])]
    network = Network(goal, tuple(pairs))
    assert refute(network) == first_failure(network)
    assert count_inputs(goal) == len(list(allowed_inputs(goal)))


@pytest.mark.parametrize(
    ("inputs", "size", "depth"), [(2, 1, 1), (8, 19, 6), (9, 26, 8), (16, 63, 10), (32, 191, 15)]
)
def test_batcher_has_its_published_size(inputs, size, depth):
    network = batcher(Goal(inputs))
    assert (network.size, network.depth, refute(network)) == (size, depth, None)


def test_batcher_merges_any_two_runs():
    for runs in product(range(1, 17, 3), range(1, 17, 2)):
        assert refute(batcher(Goal(sum(runs), merge=runs))) is None
    assert batcher(Goal(16, merge=(8, 8))).size == 25


def test_finds_the_one_bad_input_among_four_billion():
    insertion = [(j, j + 1) for i in range(31) for j in range(i, -1, -1)]
    assert refute(Network(Goal(32), tuple(insertion))) is None
    assert refute(Network(Goal(32), tuple(insertion[:-1]))) == [1] * 31 + [0]


@pytest.mark.parametrize("largest", [False, True])
def test_a_sorter_less_any_wire_is_a_smaller_sorter(largest):
    pairs = batcher(Goal(10)).comparators
    for wire in range(10):
        fewer = without_wire(pairs, 10, wire, largest=largest)
        assert len(fewer) < len(pairs)
        assert refute(Network(Goal(9), tuple(fewer))) is None
