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
