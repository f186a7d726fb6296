"""Running a network's Python source in the sandbox, against `sorted`."""

import statistics
from typing import Any

import numpy as np

from sandbox import Sandbox
from synth.networks.goal import Goal

LISTS = 200


def try_in_sandbox(source: str, goal: Goal, rng: np.random.Generator) -> str | None:
    """What went wrong on random lists, with ties and without, or None."""
    spreads = rng.choice([2, goal.inputs, 10**6], (LISTS, 1))
    lists = rng.integers(-spreads // 2, spreads // 2, (LISTS, goal.inputs))
    if goal.merge:
        lists[:, : goal.merge[0]].sort()
        lists[:, goal.merge[0] :].sort()
    with Sandbox(workers=1) as box:
        results = box.call_each(source, goal.verb, [(values,) for values in lists.tolist()])
    for values, result in zip(lists.tolist(), results, strict=True):
        if not result.ok or result.value != _expected(values, goal):
            return f"in the sandbox, {values} gave {result.error or result.value}"
    return None


def _expected(values: list[int], goal: Goal) -> Any:
    return statistics.median(values) if goal.median else [sorted(values)[r] for r in goal.ranks]
