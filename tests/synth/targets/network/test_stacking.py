import numpy as np
import pytest

from synth.networks.goal import Goal
from synth.networks.network import fold, with_mirror
from synth.targets.network.prefix import Prefix
from synth.targets.network.stacking import cube_layers, stack


@pytest.mark.parametrize("twisted", [False, True])
@pytest.mark.parametrize(("dimensions", "dedekind"), [(1, 3), (2, 6), (3, 20), (4, 168), (5, 7581)])
def test_a_cube_is_mirrored_and_leaves_the_monotone_functions(dimensions, dedekind, twisted):
    wires = 2**dimensions
    prefix = Prefix(Goal(wires))
    for layer in cube_layers(dimensions, twisted=twisted):
        assert set(with_mirror(layer, wires)) == set(layer)
        assert all(map(prefix.add, layer))
    assert prefix.count() == dedekind - 2  # All zeros and all ones are no cases.


def test_a_twist_changes_only_the_last_layer():
    *first, last = cube_layers(4, twisted=False)
    *twisted_first, twisted_last = cube_layers(4, twisted=True)
    assert twisted_first == first
    assert set(twisted_last) != set(last)


@pytest.mark.parametrize("wires", range(2, 33))
def test_a_stack_is_in_standard_form_and_mirrored_if_even(wires):
    for seed in range(10):
        pairs = stack(wires, np.random.default_rng(seed))
        assert pairs
        assert all(0 <= low < high < wires for low, high in pairs)
        assert wires % 2 or fold(pairs, wires) is not None
