import json
import shutil
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

import synth
from synth import Cores, Task, TaskTarget, Turn
from synth.support.deadline import OutOfTime

TURN = Turn(0, np.random.default_rng(0), Cores(1))
SUM = "each", "add: r, x"


def lists(count):
    rng = Random(0)
    return [[rng.randint(-20, 20) for _ in range(rng.randint(1, 7))] for _ in range(count)]


def judge(task, *steps):
    with closing(TaskTarget(task)) as target:
        return target.conclude(target.verify(target.language.table(*steps), TURN), TURN)


def solve_of(source):
    exec(source, namespace := {})  # Built-in actions only.
    return namespace["solve"]


def write(name, pairs):
    Path(name).write_text("".join(f"{json.dumps({'input': x, 'output': y})}\n" for x, y in pairs))


def test_ten_telling_examples_are_enough():
    found = judge(Task(examples=[(a, sum(a)) for a in lists(10)]), *SUM)
    assert (found.verdict, found.facts["doubt"], found.facts["rival"]) == ("passed", None, None)


@pytest.mark.parametrize(
    ("examples", "steps", "doubt"),
    [
        ([(a, sum(a)) for a in lists(4)], SUM, "few_held_out"),
        ([(a, 0) for a in lists(20)], [], "few_bits"),
        (
            [(a, a[0] > 2) for a in lists(10)],
            ["set: x, a[0]", "if_greater: x, 2", "tally: r"],
            "few_bits",
        ),
        ([((k * k, k * k), k * k) for k in range(12)], ["set: r, k"], "rivals"),
    ],
)
def test_a_program_that_only_fits_comes_with_an_input_that_would_settle_it(examples, steps, doubt):
    task = Task(examples=examples)
    found = judge(task, *steps)
    assert (found.verdict, found.facts["doubt"]) == ("fits", doubt)
    rival = found.facts["rival"]
    both = [solve_of(found.source), solve_of(rival["source"])]
    assert all(solve(*each.arguments) == each.output for solve in both for each in task.examples)
    assert [solve(*rival["input"]) for solve in both] == rival["outputs"]
    assert rival["outputs"][0] != rival["outputs"][1]


def medians():
    rng = Random(3)
    triples = [[rng.randint(-99, 99) for _ in range(3)] for _ in range(10)]
    return [(triple, sorted(triple)[1]) for triple in triples]


def labels():
    rng = Random(1)
    return [(k, rng.random() < 0.5) for k in rng.sample(range(100), 12)]


@pytest.mark.parametrize("pairs", [medians(), labels()], ids=["median", "random labels"])
def test_luck_does_not_pass(pairs):
    task = Task(examples=[(tuple(x) if isinstance(x, list) else x, y) for x, y in pairs])
    outcome = synth.search(TaskTarget(task), evaluations=50_000, workers=1)
    assert (outcome.verdict, outcome.found) == ("fits", True)


def test_fits_shows_wherever_a_verdict_does(synth_cli):
    write("a.jsonl", [([1, 2, 4], 7), ([5], 5), ([3, 3], 6)])
    status, out, _ = synth_cli("run", "a.jsonl", "--evaluations", 4000, "--out", "run")
    assert status == 3
    assert "\nfits: right on all 3 examples" in out
    assert "passed" not in out
    assert "Solved" not in out
    assert synth_cli("resume", "run")[:2] == (3, out)

    status, text, _ = synth_cli("resume", "run", "--json")
    result = json.loads(text)
    assert (status, result["verdict"], result["doubt"]) == (3, "fits", "few_held_out")
    assert result["rival"]["message"] in out
    page = synth.report("run").read_text()
    assert '<span class="verdict fits">fits</span>' in page
    assert result["rival"]["message"] in page

    _, out, _ = synth_cli("compare", "a.jsonl", "--seeds", 1, "--evaluations", 4000)
    assert "1/1 (1 fits)" in out


def test_a_pass_stored_by_0_2_0_opens_as_it_was_and_is_judged_again_if_the_search_goes_on(
    synth_cli,
):
    """Never regenerate this folder: users have folders like it."""
    shutil.copytree(Path(__file__).parents[2] / "runs" / "format-1" / "task-passed", "run")
    status, out, _ = synth_cli("resume", "run", "--json")
    assert (status, json.loads(out)["verdict"]) == (0, "passed")
    status, out, _ = synth_cli("resume", "run", "--json", "--evaluations", 100_000)
    assert (status, json.loads(out)["verdict"]) == (3, "fits")


def test_a_distance_is_refused_as_a_property(synth_cli):
    Path("mine.py").write_text(
        "from hypothesis import strategies as st\nfrom synth import Task\n"
        "task = Task(properties=lambda k, out: abs(out - k), strategy=st.integers(), returns=int)\n"
    )
    status, out, err = synth_cli("run", "mine.py", "--evaluations", 2000)
    assert (status, out) == (2, "")
    assert "must return True or False" in err


def test_a_strategy_is_drawn_tens_of_thousands_of_times():
    found = judge(Task(sum, st.lists(st.integers(-99, 99), max_size=5)), *SUM)
    assert found.verdict == "passed"
    assert found.facts["held_out"] > 20_000


def out_of_time(*_, **__):
    raise OutOfTime


def test_a_check_that_time_cuts_short_only_fits_and_a_resumed_run_finishes_it(monkeypatch):
    task = Task(lambda k: k, st.integers(0, 40))
    with monkeypatch.context() as patch:
        patch.setattr(Task, "draw_edgy", out_of_time)
        cut = synth.search(TaskTarget(task), evaluations=20_000, workers=1, out="run")
    assert (cut.stopped, cut.verdict, cut.best.facts["doubt"]) == ("budget", "fits", "out_of_time")
    assert synth.resume("run", target=task, evaluations=30_000, workers=1).verdict == "passed"


def test_a_fit_stands_if_there_is_no_time_to_look_for_a_rival(monkeypatch):
    monkeypatch.setattr("synth.targets.task.rivals.Rivals.witness", out_of_time)
    found = judge(Task(examples=[(a, sum(a)) for a in lists(4)]), *SUM)
    assert (found.verdict, found.facts["rival"]) == ("fits", None)


def test_a_rare_run_of_ties_refutes():
    def is_sum_but_for_one_shape(a, out):
        return out == sum(a) + (len(a) == 9 and a[:8] == [9] * 8 and a[8] < 9)

    strategy = st.lists(st.integers(0, 9), max_size=9)
    found = judge(Task(properties=is_sum_but_for_one_shape, strategy=strategy, returns=int), *SUM)
    assert (found.verdict, found.counterexample[0][:8]) == ("refuted", [9] * 8)


def test_a_strategy_with_few_inputs_passes_once_all_are_tried():
    found = judge(Task(lambda k: k, st.integers(0, 3)), "set: r, k")
    assert (found.verdict, found.facts["examples"]) == ("passed", 4)
