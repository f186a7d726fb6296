import numpy as np
import pytest

import synth
from synth import Batch, InputError, Space
from synth.learners.layered import Layered

SPACE = Space(8, np.array([[1], [6], [6], [6]], np.int32))


def rounds(learner, errors_of, count):
    """The tables asked in each round. Programs behave alike only if they are equal."""
    rng = np.random.default_rng(0)
    learner.start(SPACE, rng)
    for _ in range(count):
        tables = learner.ask(rng).tables
        errors = errors_of(tables).astype(np.float32)
        marks = np.array(
            [hash(tuple(table.ravel().tolist())) % 2**64 for table in tables], np.uint64
        )
        learner.tell(Batch(tables, -errors.sum(axis=1), errors, fingerprints=marks), rng)
        yield tables


def test_it_keeps_the_contract():
    synth.check_learner(Layered(parents=4, newcomers=4, lifetime=5))


def test_it_refuses_tables_that_are_not_sequences():
    with pytest.raises(InputError, match="sequences of rows"):
        Layered().start(Space(3, SPACE.choices, sequence=False), np.random.default_rng(0))


def test_it_climbs_to_a_program_that_chance_would_not_meet():
    goal = np.array([[1, 5], [3, 0], [2, 2], [2, 4], [1, 1], [3, 3], [1, 0], [2, 5]])
    asked = rounds(Layered(), lambda tables: (tables != goal).any(axis=2), 40)
    assert any((tables == goal).all(axis=(1, 2)).any() for tables in asked)


def test_short_programs_still_breed_where_longer_is_always_better():
    def share_of_short(layers):
        learner = Layered(layers=layers, newcomers=1)
        *_, last = rounds(learner, lambda tables: tables[..., 0] == 0, 12)
        return (np.count_nonzero(last[..., 0], axis=1) <= 4).mean()

    assert share_of_short(layers=1) < 0.02 < 0.2 < share_of_short(layers=8)


def test_it_goes_on_where_a_sort_has_long_lists_and_so_no_fingerprints():
    target = synth.SortTarget("classic", lists=[[2, 0, 1], [1, 3, 0, 2], [*range(20)][::-1]])
    assert synth.search(target, learner="layered", evaluations=50_000).found
