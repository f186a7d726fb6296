import random
from dataclasses import replace

import numpy as np
import pytest

import synth
from synth.learners import LEARNERS

from .toys import Climber, Hill, Lock


class Dicey(Climber):
    def ask(self, rng):
        return super().ask(np.random.default_rng(random.getrandbits(64)))


class Forgetful(Climber):
    def restore(self, state):
        self.score = float(state["score"])


class Pickled(Climber):
    def snapshot(self):
        return {"best": np.array([object()])}


class Lingering(Climber):
    def start(self, space, rng):
        if not hasattr(self, "best"):
            super().start(space, rng)


class Flat(Climber):
    def ask(self, rng):
        return super().ask(rng)[..., 0]


class Threaded(Hill):
    def score(self, proposal, turn):
        batch = super().score(proposal, turn)
        return replace(batch, scores=batch.scores + turn.cores.workers)


class Amnesiac(Lock):
    def restore(self, state):
        pass


class Garbled(Hill):
    def render(self, table):
        return "def"


class Ragged(Hill):
    def score(self, proposal, turn):
        return replace(super().score(proposal, turn), errors=np.zeros(3))


@pytest.mark.parametrize("learner", [*LEARNERS, Climber()], ids=str)
def test_every_learner_keeps_the_contract(learner):
    synth.check_learner(learner)


@pytest.mark.parametrize("target", [Hill, Lock])
def test_an_outsiders_target_keeps_the_contract(target):
    synth.check_target(target())


@pytest.mark.parametrize(
    ("check", "culprit", "complaint"),
    [
        (synth.check_learner, Dicey, "same seed"),
        (synth.check_learner, Forgetful, "resume exactly"),
        (synth.check_learner, Pickled, "arrays of numbers"),
        (synth.check_learner, Lingering, "does not forget"),
        (synth.check_learner, Flat, "shape"),
        (synth.check_target, Threaded, "number of cores"),
        (synth.check_target, Amnesiac, "resume exactly"),
        (synth.check_target, Garbled, "must give Python"),
        (synth.check_target, Ragged, "Batch.errors"),
        (synth.check_target, Climber, "no space, score"),
    ],
)
def test_a_breach_is_caught(check, culprit, complaint):
    with pytest.raises(synth.ContractError, match=complaint):
        check(culprit())


class Bare:
    """The core of a target, and nothing else."""

    space, score, render, verify = Hill().space, Hill.score, Hill.render, Hill.verify


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"conclude": lambda self, finding, turn: finding},
        {"conclude_seconds": 0.1, "show_source": False, "tuned": {}},
        {"describe": lambda self, finding: "a remark of its own"},
        {"baselines": {"chance": 1.0}},
        {"exports": lambda self, finding: {"digits.txt": "1"}},
    ],
    ids=" ".join,
)
def test_a_target_may_have_any_of_the_optional_members(members):
    target = type("Partial", (Bare,), members)()
    outcome = synth.search(target, learner=Climber(), evaluations=40, out="run")
    assert outcome.verdict == "passed"
    assert (outcome.run / "curve.png").exists() == ("baselines" in members)
    assert (outcome.run / "digits.txt").exists() == ("exports" in members)
    page = synth.report("run", target=target).read_text()
    assert ("a remark of its own" in page) == ("describe" in members)


def test_a_task_is_known_by_what_it_is_and_not_by_its_name():
    class Mine(synth.Task):
        pass

    with pytest.raises(synth.InputError, match=r"write TaskTarget\(task\)"):
        synth.search(Mine(examples=[(1, 2), (2, 3)]))
    with pytest.raises(synth.InputError, match="is not a target"):
        synth.search(type("Task", (), {})())
