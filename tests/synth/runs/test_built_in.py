"""Every built-in target, under the contract check and through a run folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import synth
from robby import RobbyTarget
from synth.cli.compare import build_target

from .toys import contents, essence

TARGETS = {
    "sort": "sort --minimize length",
    "network": "network 12",
    "task": "run task.json",
    "robby": "robby",
}


@pytest.fixture(params=TARGETS)
def make(request):
    examples = [{"input": [n, 3, n % 5], "output": n**3 % 17} for n in range(30)]
    Path("task.json").write_text(json.dumps(examples))
    return lambda: build_target(TARGETS[request.param].split())


def test_every_target_keeps_the_contract(make):
    synth.check_target(make())


@pytest.mark.usefixtures("saving_every_round")
def test_every_target_resumes_from_data_alone_and_has_a_report(make):
    small = {"learner": "genetic", "settings": {"population": 20, "islands": 1, "improve": 0}}
    unbroken = synth.search(make(), **small, evaluations=400, workers=1)
    synth.search(make(), **small, evaluations=200, out="run")
    Path("task.json").unlink()
    resumed = synth.resume("run", evaluations=400)
    assert any(event.event == "resumed" and event.evaluations > 0 for event in resumed.events)
    assert essence(resumed) == essence(unbroken)
    assert "Learning curve" in synth.report("run").read_text()


@pytest.mark.parametrize("name", ["sort", "task", "network", "policy", "dqn"])
def test_a_run_stored_in_format_1_still_opens(synth_cli, name):
    """Never regenerate these folders to make the test pass: users have folders like them."""
    shutil.copytree(Path(__file__).with_name("format-1") / name, "run")
    _, out, _ = synth_cli("resume", "run", "--json")
    stored = json.loads(out)
    assert stored["source"] == Path("run/best.py").read_text()
    assert synth_cli("report", "run")[0] == 0

    spent = stored["evaluations"]
    _, out, _ = synth_cli("resume", "run", "--json", "--evaluations", spent + 48)
    assert json.loads(out)["evaluations"] == spent + 48
    assert f'"resumed","evaluations":{spent}' in Path("run/events.jsonl").read_text()


ONE_STEP = synth.Grammar([synth.Action("add", "i += X", holes={"X": [1, 10, 100]})])
SMALL = {
    "anneal": {"chains": 3, "tries": 2},
    "genetic": {"population": 6},
    "layered": {"layers": 2, "parents": 2, "newcomers": 4},
    "archive": {"archives": 2, "children": 3},
    "enumerate": {"batch": 6},
    "policy": {"batch": 6, "hidden": 2},
    "dqn": {"batch": 6, "hidden": 2, "minibatch": 2},
    "iterated": {"walkers": 3, "steps": 2},
}


@pytest.mark.parametrize("learner", SMALL)
@pytest.mark.usefixtures("saving_every_round")
def test_a_checkpoint_with_an_array_of_the_wrong_length_is_refused_or_harmless(learner):
    target = synth.SortTarget(ONE_STEP, max_length=6)
    synth.search(target, learner=learner, settings=SMALL[learner], evaluations=40, out="good")
    with np.load("good/checkpoint-0.npz") as saved:
        arrays = dict(saved)
    names = [name for name in arrays if name.startswith("learner.") and arrays[name].ndim]
    refusals = []
    for number, name in enumerate(names[:7]):
        run = Path(shutil.copytree("good", str(number)))
        np.savez(run / "checkpoint-0.npz", **arrays | {name: arrays[name][1:]})
        before = contents(run)
        try:
            synth.resume(run, evaluations=100)
        except synth.InputError as error:
            refusals.append((str(error).partition(": ")[0], contents(run) == before, run))
    assert refusals
    assert all(
        (message, untouched) == (f"{run}/checkpoint-0.npz is damaged", True)
        for message, untouched, run in refusals
    )


def test_a_task_gives_the_same_result_on_any_number_of_cores():
    def found(workers):
        examples = [([n, 3, n % 5], n**3 % 17) for n in range(30)]
        target = synth.TaskTarget(synth.Task(examples=examples))
        return essence(synth.search(target, evaluations=12_000, workers=workers))

    assert found(1) == found(3)


def test_a_stored_robby_run_ends_as_an_unbroken_knockout():
    """It was stored under the learner `genetic`, in the middle of a coarse stage."""
    run = shutil.copytree(Path(__file__).with_name("format-1") / "robby", Path("run"))
    plan = json.loads((run / "run.json").read_text())
    target = RobbyTarget.from_settings(plan["target"]["settings"])
    unbroken = synth.search(target, settings=plan["learner"]["settings"], evaluations=600)
    assert essence(synth.resume(run, evaluations=600)) == essence(unbroken)
    assert "learner=&#39;knockout&#39;" in synth.report(run).read_text()
