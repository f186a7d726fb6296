from contextlib import closing
from random import Random

import pytest

import synth
from synth import InputError, Task, TaskTarget
from synth.evaluator import COMPARISONS, Cases

rng = Random(0)
LISTS = [[rng.randint(-9, 9) for _ in range(rng.randint(0, 12))] for _ in range(80)]
ANY_NEGATIVE = Task(examples=[(a, min(a, default=0) < 0) for a in LISTS])


def solver(outcome):
    namespace = {}
    exec(outcome.source, namespace)
    return namespace["solve"]


@pytest.fixture(scope="module")
def fewest_steps():
    target = TaskTarget(ANY_NEGATIVE, minimize="steps")
    return target, synth.search(target, evaluations=70_000, workers=1)


def test_fewer_steps_stop_early_and_are_not_won_by_luck(fewest_steps):
    """`x < len(a)` fits these examples too, and in fewer steps."""
    target, outcome = fewest_steps
    assert outcome.as_json()["costs"]["steps"] < sum(map(len, LISTS)) / len(LISTS)
    solve = solver(outcome)
    assert [solve(a) for a in ([0, 1, 2, 0], [5, 9, -1], [])] == [False, True, False]
    assert "Minimized steps" in target.describe(outcome.best)


def test_a_resumed_run_ends_as_one_that_never_stopped(fewest_steps):
    _, whole = fewest_steps
    synth.search(TaskTarget(ANY_NEGATIVE, minimize="steps"), evaluations=40_000, out="run")
    resumed = synth.resume("run", evaluations=70_000)
    assert (resumed.source, resumed.best.costs) == (whole.source, whole.best.costs)


def test_length_counts_an_expression_as_one():
    outcome = synth.search(TaskTarget(ANY_NEGATIVE, minimize="length"), evaluations=30_000)
    assert outcome.as_json()["costs"] == {"length": 1}


def test_every_comparison_counts_on_both_paths():
    task = Task(examples=[(a, max(a, default=0)) for a in LISTS])
    with closing(TaskTarget(task, minimize="comparisons")) as target:
        evaluator = target._search._programs.evaluator
        table = target.language.table("each", "greatest: r, x", "if_less: x, 0", "least: t, 1")
        cases = Cases(target.language.frame, [([4, -1, 2],)], steps=100)
        for run in evaluator.run, evaluator.run_in_sandbox:
            assert run(table[None], cases).counts[0, COMPARISONS] == 3 + 3 + 1


def test_an_unknown_cost_is_refused():
    with pytest.raises(InputError, match="steps"):
        TaskTarget(ANY_NEGATIVE, minimize="step")
