from contextlib import closing
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth import Cores


@given(st.integers(0, 3000), st.integers(1, 9))
def test_slices_cover_each_row_once(rows, workers):
    seen = []
    with closing(Cores(workers)) as cores:
        cores.split(rows, lambda start, stop: seen.extend(range(start, stop)))
    assert sorted(seen) == list(range(rows))


def test_rows_do_not_wait_for_a_core_that_has_a_chore():
    finished, waits = Event(), []

    def work():
        cores.split(100, lambda start, stop: None)
        finished.set()
        return "done"

    with closing(Cores(2)) as cores:
        assert cores.alongside(lambda: waits.append(finished.wait(30)), work) == "done"
    assert waits == [True]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_chores_error_is_not_lost(workers):
    with closing(Cores(workers)) as cores, pytest.raises(ZeroDivisionError):
        cores.alongside(lambda: 1 / 0, lambda: None)
