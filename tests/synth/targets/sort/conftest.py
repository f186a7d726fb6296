from functools import partial

import numpy as np
import pytest

from synth import Cores, Turn, verify_sort


@pytest.fixture
def turn():
    return Turn(0, np.random.default_rng(0), Cores(1))


@pytest.fixture(autouse=True)
def _light_last_check(request, monkeypatch):
    """The full effort takes seconds for each sort, so only the tests of it ask for that."""
    if "full_last_check" not in request.fixturenames:
        light = partial(verify_sort, effort="light")
        monkeypatch.setattr("synth.targets.sort.target.verify_sort", light)


@pytest.fixture
def full_last_check():
    pass
