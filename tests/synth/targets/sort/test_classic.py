import json
from contextlib import closing

import numpy as np
import pytest

import synth
from synth.learners import choose_learner
from synth.targets.sort import ClassicTarget

LOOP_I, LOOP_J, IF_IJ, IF_JI, SWAP, SWAP_JI = range(6)
ANSWER = LOOP_I, LOOP_J, IF_IJ, SWAP


def score(*episodes, **instructions):
    with closing(ClassicTarget()) as target:
        tables = np.full((len(episodes), *target.space.shape), SWAP, np.int32)
        for table, actions in zip(tables, episodes, strict=True):
            table[: len(actions), 0] = actions
        turn = synth.Turn(0, np.random.default_rng(0), synth.Cores(1))
        return target.score(synth.Proposal(tables, **instructions), turn)


REWARDS = {
    ANSWER: [-1, -1, -1, 1000],
    (LOOP_J, LOOP_I, IF_JI, SWAP_JI): [-1, -1, -1, 1000],
    (LOOP_I, LOOP_J, IF_JI, SWAP): [-1, -1, -1, 0],  # descending
    (SWAP, *ANSWER): [0],  # over before the sort is written
    (LOOP_I, *ANSWER): [-1, -1, -1, -1, 0],  # right, but cubic
    (LOOP_I, LOOP_J, *[IF_IJ] * 5, SWAP): [-1] * 7 + [1000],  # 260 characters
    (LOOP_I, LOOP_J, *[IF_IJ] * 6, SWAP): [-1] * 8 + [-10],  # 308 characters
    (IF_IJ,) * 10: [-1] * 9 + [-10],
}


def test_rewards_and_the_ends_of_episodes():
    batch = score(*REWARDS)
    assert [row[~np.isnan(row)].tolist() for row in batch.rewards] == list(REWARDS.values())
    assert batch.scores.tolist() == list(map(sum, REWARDS.values()))
    assert batch.promising.tolist() == [1000 in rewards for rewards in REWARDS.values()]


def test_a_lucky_episode_is_rewarded_but_not_reported():
    batch = score(ANSWER, ANSWER, exploring=np.array([True, False]))
    assert batch.scores.tolist() == [997, 997]
    assert batch.promising.tolist() == [False, True]


@pytest.mark.parametrize("state", ["steps", "md5"])
def test_the_greedy_policy_writes_the_sort(state):
    target, rng = ClassicTarget(), np.random.default_rng(0)
    learner = choose_learner(target, "dqn", {"state": state})
    assert synth.search(target, learner=learner, workers=1).stopped == "solved"
    assert score(learner.ask(rng).tables[0, :, 0]).scores[0] > 990


def test_without_learning_luck_does_not_end_the_search():
    settings = {"learning_rate": 1e-12}
    outcome = synth.search(ClassicTarget(), settings=settings, evaluations=640, workers=1)
    assert outcome.best.score > 990
    assert (outcome.stopped, outcome.found) == ("budget", False)


def test_the_command_plays_the_experiment_and_resumes_it(synth_cli):
    command = "sort", "--grammar", "classic", "--learner", "dqn", "--seed", 1, "--json"
    whole = json.loads(synth_cli(*command)[1])
    assert synth_cli(*command, "--evaluations", 50, "--out", "run")[0] == 1
    resumed = json.loads(synth_cli("resume", "run", "--evaluations", 20_000, "--json")[1])
    assert (whole["verdict"], whole["score"] > 990) == ("passed", True)
    assert [resumed[key] for key in ("source", "evaluations")] == [
        whole[key] for key in ("source", "evaluations")
    ]


def test_it_keeps_the_contract():
    synth.check_target(ClassicTarget())
