import numpy as np
import pytest

import synth
from synth.learners.dqn import DQN

STEPS = synth.Space(5, np.array([[1, 1], [3, 1], [2, 4]], np.int32), blocks=(1,))
PLACES = synth.Space(4, np.array([[1], [3], [2]], np.int32), sequence=False)
SMALL = {"batch": 32, "hidden": 48, "minibatch": 64, "exploration": 800, "learning_rate": 1e-3}


def greedy_tables(learner, space, judge, rounds):
    """What it writes without exploring, in each round of its training."""
    rng = np.random.default_rng(0)
    learner.start(space, rng)
    for _ in range(rounds):
        tables = learner.ask(rng).tables
        yield tables[0].tolist()
        learner.tell(judge(tables), rng)


@pytest.mark.parametrize(
    ("space", "wanted"),
    [
        (STEPS, [[1, 2, 0], [2, 1, 3], [0, 0, 0], [2, 0, 1], [0, 0, 0]]),
        (PLACES, [[1, 2], [0, 0], [2, 1], [1, 1]]),
    ],
)
def test_it_learns_actions_and_holes_from_scores_alone(space, wanted):
    def judge(tables):
        return synth.Batch(tables, -1.0 * (tables != wanted).sum(axis=(1, 2)))

    assert wanted in greedy_tables(DQN(**SMALL), space, judge, rounds=150)


@pytest.mark.parametrize("state", ["steps", "md5"])
@pytest.mark.parametrize(("discount", "first_action"), [(1.0, 1), (0.5, 0)])
def test_the_discount_decides_between_reward_now_and_more_later(state, discount, first_action):
    def judge(tables):
        # Action 0 ends the episode with 6, unless two others came first: then with 10.
        stops = tables[..., 0] == 0
        rewards = np.where(stops.cumsum(axis=1) > stops, np.nan, stops * [6, 0, 10])
        return synth.Batch(tables, np.zeros(len(tables)), rewards=rewards.astype(np.float32))

    space = synth.Space(3, np.ones((2, 0), np.int32), sequence=False)
    learner = DQN(state=state, discount=discount, **SMALL)
    *_, last = greedy_tables(learner, space, judge, rounds=25)
    assert last[0] == [first_action]


def test_only_episodes_without_a_random_choice_pass_as_greedy():
    learner, rng = DQN(batch=500, exploration=1, epsilon=0.2), np.random.default_rng(0)
    learner.start(PLACES, rng)
    first = learner.ask(rng)
    assert first.exploring.tolist() == [False] + [True] * 499
    learner.tell(synth.Batch(first.tables, np.zeros(500)), rng)
    later = learner.ask(rng)
    greedy = later.tables[~later.exploring]
    assert 1 < len(greedy) < 499
    assert (greedy == later.tables[0]).all()


def test_the_replay_is_bounded_and_stale_scores_leave_it():
    learner, rng = DQN(batch=8, replay=20, hidden=8), np.random.default_rng(0)
    learner.start(STEPS, rng)
    sizes = []
    for stale in False, False, False, True:
        learner.tell(synth.Batch(learner.ask(rng).tables, np.zeros(8), stale=stale), rng)
        sizes.append(len(learner.snapshot()["tables"]))
    assert sizes == [8, 16, 20, 8]


@pytest.mark.parametrize("state", ["steps", "md5"])
def test_it_keeps_the_contract(state):
    synth.check_learner(DQN(state=state, batch=8, minibatch=8, hidden=8, sync=3, exploration=16))


def test_a_missing_device_is_named():
    with pytest.raises(synth.InputError, match="device 'abacus'"):
        DQN(device="abacus").start(STEPS, np.random.default_rng(0))
