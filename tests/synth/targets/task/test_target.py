import json
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

import synth
from sandbox import Sandbox
from synth import Action, Cores, Grammar, InputError, Proposal, Task, TaskTarget, Turn
from synth.targets.task import checking
from synth.targets.task.single import LEAST_GRACE_ROUNDS

SUM = "each", "add: r, x"


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr("synth.targets.task.task.DRAWN_EXAMPLES", 40)
    monkeypatch.setattr("synth.targets.task.pool.FRESH_EXAMPLES", 60)
    monkeypatch.setattr("synth.targets.task.pool.EDGY_EXAMPLES", 500)


def pairs(function, count=40, seed=0):
    rng = Random(seed)
    lists = ([rng.randint(-20, 20) for _ in range(rng.randint(1, 7))] for _ in range(count))
    return [(a, function(a)) for a in lists]


def turn():
    return Turn(0, np.random.default_rng(0), Cores(1))


def verify(target, *steps):
    with closing(target):
        return target.verify(target.language.table(*steps), turn())


def score(target, *programs):
    tables = np.array([target.language.table(*steps) for steps in programs])
    return target.score(Proposal(tables), turn())


@pytest.mark.parametrize(
    "function",
    [lambda a: sum(x % 2 for x in a), lambda a: a[::-1], lambda a: min(a) < 0],
    ids=["count odds", "reverse", "any negative"],
)
def test_what_it_finds_is_right_on_inputs_that_it_never_saw(function):
    target = TaskTarget(Task(examples=pairs(function, 100)))
    outcome = synth.search(target, evaluations=500_000, workers=1)
    assert (outcome.stopped, outcome.verdict) == ("solved", "passed")
    unseen = pairs(function, 300, seed=1)
    exec(outcome.source, namespace := {})  # Built-in actions only.
    assert repr([(a, namespace["solve"](a)) for a, _ in unseen]) == repr(unseen)


@pytest.mark.parametrize("learner", ["genetic", "anneal", "enumerate", "random"])
def test_other_learners_work(learner):
    general = Grammar.load("general")
    few = general.extend(remove={each.name for each in general.actions} - {"each", "add", "set"})
    target = TaskTarget(Task(examples=pairs(sum)), grammar=few, max_length=3)
    assert synth.search(target, learner=learner, evaluations=500_000, workers=1).found


def test_a_winner_loses_its_needless_steps_and_the_verdict_counts_what_was_held_out():
    found = verify(
        TaskTarget(Task(examples=pairs(sum))), "tally: t", "each", "if_less: i, 9", SUM[1]
    )
    assert (
        found.source == "def solve(a):\n    r = 0\n    for x in a:\n        r += x\n    return r\n"
    )
    assert found.summary == "right on all 40 examples, of which 8 were held out"


def test_a_held_out_example_that_teaches_is_no_longer_counted():
    def odd_one_out(changed):
        examples = [(k, 0 if k == changed else k) for k in range(1, 11)]
        return TaskTarget(Task(examples=examples))

    held_out = odd_one_out(None)._search._pool.held_out[0].arguments[0]
    target = odd_one_out(held_out)
    assert score(target, ["set: r, k"]).promising[0]
    refuted = verify(target, "set: r, k")
    assert (refuted.verdict, refuted.counterexample) == ("refuted", [held_out])
    after = score(target, ["set: r, k"])
    assert (after.stale, after.promising[0]) == (True, False)

    resumed = TaskTarget.from_settings(target.settings())
    resumed.restore(target.snapshot())
    found = verify(resumed, f"if_different: k, {held_out}", "set: r, k")
    assert (found.facts["held_out"], found.facts["held_out_spent"]) == (1, 1)
    assert "1 was held out (not counting 1 that refuted" in found.summary


def test_with_nothing_held_out_the_verdict_says_so():
    found = verify(TaskTarget(Task(examples=pairs(sum)), held_out=0), *SUM)
    assert found.verdict == "fits"
    assert "nothing shows that it is right on other inputs" in found.summary


def test_a_reference_refutes_with_a_shrunk_fresh_input(monkeypatch):
    task = Task(lambda k: min(k, 500), st.integers(0, 10_000))
    monkeypatch.setattr(task, "examples", Task(examples=[(k, k) for k in range(9)]).examples)
    target = TaskTarget(task)
    assert verify(target, "set: r, k").counterexample == [501]
    assert not score(target, ["set: r, k"]).promising[0]


def test_integers_past_64_bits_are_judged_by_python():
    squares = [(k, k * k) for k in (2, 3, 5, 7, 2**40, 2**70)]
    assert verify(TaskTarget(Task(examples=squares)), "add_product: k, k").verdict == "fits"
    wrong = TaskTarget(Task(examples=[*squares, (2**80, 0)]))
    assert verify(wrong, "add_product: k, k").counterexample == [2**80]
    with pytest.raises(InputError, match="within 61 bits"):
        TaskTarget(Task(examples=[(2**70, 1)]))


def test_errors_of_a_list_tell_missing_elements_from_surplus_ones():
    target = TaskTarget(Task(examples=[([5, -1, 7], [5, 7])]))
    keep_positive = "each", "if_greater: x, 0", "keep"
    batch = score(target, keep_positive, ["each", "keep"], [], ["append: out[-1]"])
    assert batch.errors[:3, 1:].tolist() == [[0, 0], [0, 1], [2, 0]]
    assert batch.promising.tolist() == [True, False, False, False]
    assert batch.scores.argmax() == 0
    assert batch.scores.argmin() == batch.errors[:, 0].argmax() == 3


def test_each_property_is_an_error_of_its_own():
    task = Task(
        properties=[lambda a, out: sorted(out) == sorted(a), lambda a, out: out == sorted(out)],
        strategy=st.just([2, 1]),
        returns=list,
    )
    batch = score(TaskTarget(task), ["extend: a"], [], ["each", "insert: 0, x"])
    assert batch.errors.tolist() == [[0, 1], [1, 0], [0, 0]]
    assert batch.promising.tolist() == [False, False, True]


def test_a_number_that_outputs_keep_showing_can_be_used():
    target = TaskTarget(Task(examples=pairs(lambda a: 77 if a[0] < 0 else a[0])))
    steps = "set: x, a[0]", "set: r, x", "if_less: x, 0", "set: r, 77"
    assert verify(target, *steps).verdict == "passed"


def test_an_action_outside_the_compiled_path_works():
    grammar = Grammar([Action("sorted", "out.extend(sorted(a))"), Action("one", "out.append(1)")])
    target = TaskTarget(Task(examples=pairs(sorted, 10)), grammar=grammar, max_length=2)
    outcome = synth.search(target, learner="enumerate", evaluations=10, workers=1)
    assert outcome.found
    assert "sorted(a)" in outcome.source


def test_a_call_that_raises_or_hangs_is_a_failure_of_that_example(monkeypatch):
    monkeypatch.setattr(checking, "answers", partial(checking.answers, seconds=0.2))
    task = Task(examples=[(0, 0), (1, 1), (2, 2), (3, 3)])
    source = "def solve(k):\n while k == 2: pass\n return k * k // k + (k == 3)"
    with Sandbox(workers=1) as box:
        failed = checking.failures(box, source, task, task.examples)
    assert list(map(str, failed)) == [
        "solve(0) raises ZeroDivisionError; expected 0",
        "solve(2) takes too long; expected 2",
        "solve(3) gives 4; expected 3",
    ]


def test_the_search_goes_on_after_a_long_winner_and_takes_a_simpler_one():
    target = TaskTarget(Task(examples=pairs(sum)))
    roundabout = target.language.table("each", "subtract: t, x", "end", "difference: r, 0, t")

    class Scripted:
        def start(self, space, rng):
            self.tables = [roundabout, roundabout, target.language.table(*SUM)]

        def ask(self, rng):
            return (self.tables.pop(0) if self.tables else roundabout)[None]

        def tell(self, batch, rng):
            pass

    outcome = synth.search(target, learner=Scripted(), evaluations=100)
    assert (outcome.stopped, outcome.evaluations) == ("solved", 3 + LEAST_GRACE_ROUNDS)
    assert "r += x" in outcome.source
    cut_short = synth.search(target, learner=Scripted(), evaluations=2)
    assert (cut_short.stopped, cut_short.found) == ("solved", True)


def test_if_nothing_is_found_the_closest_comes_with_the_examples_that_it_fails(synth_cli):
    outputs = {k: Random(k).randrange(10**6) if k % 4 == 0 else k for k in range(1, 49)}
    Path("a.csv").write_text("in,out\n" + "".join(f"{k},{v}\n" for k, v in outputs.items()))
    status, out, _ = synth_cli("run", "a.csv", "--evaluations", 3000, "--json")
    result, namespace = json.loads(out), {}
    exec(result["source"], namespace)  # Built-in actions only.
    wrong = [[k] for k in outputs if namespace["solve"](k) != outputs[k]]
    assert (status, result["verdict"], result["failed"]) == (1, "unverified", len(wrong))
    assert [failure["input"] for failure in result["failures"]] == wrong
    _, out, _ = synth_cli("resume", result["run"])
    assert f"wrong on {len(wrong)} of 48 examples\n  solve(4) gives" in out


@pytest.mark.parametrize(
    "name", ["prefix_sums.jsonl", "count_above.csv", "leaders.py", "argmin.py"]
)
def test_the_examples_are_solved(synth_cli, root, name):
    path = root / "examples" / "tasks" / name
    status, out, _ = synth_cli("run", path, "--evaluations", 500_000, "--out", "run", "--json")
    result = json.loads(out)
    assert (status, result["stopped"], result["failed"]) == (0, "solved", 0)
    assert result["source"] == Path("run/best.py").read_text()
    assert 0 < result["held_out"] < result["examples"]


def test_a_python_task_resumes_only_with_its_file(synth_cli):
    Path("mine.py").write_text(
        "from hypothesis import strategies as st\nfrom synth import Task\n"
        "power = Task(lambda k: k**29 % 97, st.integers(0, 90))\n"
    )
    assert synth_cli("run", "mine.py:power", "--evaluations", 2000, "--out", "run")[0] == 1
    assert synth_cli("resume", "run", "--evaluations", 4000)[0] == 2
    _, out, _ = synth_cli(
        "resume", "run", "--evaluations", 4000, "--target", "mine.py:power", "--json"
    )
    assert json.loads(out)["evaluations"] == 4000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "cannot read missing.csv"),
        (["three.py"], "gives an object of type int, and not a Task"),
        (["a.csv", "--held-out", "1"], "share held out"),
        (["a.csv", "--max-length", "0"], "1 to 200 rows"),
        (["a.csv", "--grammar", "generl"], "did you mean 'general'"),
    ],
)
def test_bad_usage(synth_cli, arguments, message):
    Path("three.py").write_text("task = 3\n")
    Path("a.csv").write_text("in,out\n1,1\n")
    status, out, err = synth_cli("run", *arguments)
    assert (status, out) == (2, "")
    assert message in err
    assert not Path("runs").exists()


def test_a_program_is_found_though_the_machine_cannot_finish_it_on_some_examples():
    inputs = [*range(3, 16), *(2**40 + k for k in range(3))]
    task = Task(examples=[(k, k * k % 1000) for k in inputs])
    square = synth.Action("square", "r = k * k % 1000")
    target = TaskTarget(task, grammar=synth.Grammar([square]), held_out=0)
    assert synth.search(target, evaluations=5000).found


def test_one_example_alone_is_not_held_out():
    task = Task(examples=[(k, 2 * k) for k in range(1, 6)])
    assert verify(TaskTarget(task), "add_product: k, 2").facts["held_out"] == 0


def test_the_title_names_the_function_and_what_it_is_right_on(root):
    outcome = synth.search(TaskTarget(root / "examples/tasks/count_above.csv"), until=bool)
    assert outcome.title == "A function solve(a, k): right on 50 examples (passed)"
