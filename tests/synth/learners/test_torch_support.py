from copy import deepcopy

import numpy as np
import pytest
import torch

from synth.learners.operators import torch_support


@pytest.mark.parametrize("rule", ["Adam", "RMSprop"])
def test_the_optimizer_steps_as_torchs_class_does(rule):
    ours = torch_support.build(lambda: torch.nn.Linear(3, 2), "cpu", np.random.default_rng(0))
    theirs, inputs = deepcopy(ours), torch.arange(6.0).reshape(2, 3)
    light = torch_support.Optimizer(ours, rule.lower(), 0.1)
    usual = getattr(torch.optim, rule)(theirs.parameters(), 0.1)
    for _ in range(5):
        light.descend(ours(inputs).square().sum())
        usual.zero_grad()
        theirs(inputs).square().sum().backward()
        usual.step()
    assert torch.equal(ours.weight, theirs.weight)
