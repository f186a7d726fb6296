import numpy as np

from synth import Batch, Space
from synth.learners.iterated import Iterated

SPACE = Space(rows=6, choices=np.ones((5, 1), np.int32))


def play(learner, scores, rng):
    """Every walker comes back full of its own number. Returns what is asked next, as actions."""
    tables = learner.ask(rng).tables
    tables[..., 0] = np.arange(1, len(tables) + 1)[:, None]
    learner.tell(Batch(tables, np.array(scores, float)), rng)
    return learner.ask(rng).tables[..., 0]


def test_a_stalled_walker_restarts_but_a_gaining_one_and_the_leader_go_on():
    learner, rng = Iterated(walkers=3, leaders=1, inherit=0), np.random.default_rng(0)
    learner.start(SPACE, rng)
    assert play(learner, [9, 1, 1], rng)[:, 0].tolist() == [1, 2, 3]
    assert play(learner, [9, 2, 1], rng)[:, 0].tolist() == [1, 2, 0]
    heads = [play(learner, [9, 0, 0], rng)[0, 0] for _ in range(20)]
    assert 0 in heads[5:]
    assert 0 not in heads[:5]


def test_a_restart_can_inherit_the_start_of_a_leader():
    learner, rng = Iterated(walkers=4, leaders=1, inherit=1), np.random.default_rng(0)
    learner.start(SPACE, rng)
    play(learner, [0, 0, 0, 9], rng)
    restarted = play(learner, [0, 0, 0, 9], rng)[:3]
    assert set(restarted.flat) == {0, 4}
    assert (np.diff(restarted) <= 0).all()
