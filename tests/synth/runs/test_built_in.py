"""Every built-in target, under the contract check and through a run folder."""

import json
import shutil
from pathlib import Path

import pytest

import synth
from synth.cli.compare import build_target

from .toys import essence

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


def test_a_run_stored_in_format_1_still_opens(synth_cli):
    """Never regenerate this folder to make the test pass: users have folders like it."""
    shutil.copytree(Path(__file__).with_name("format-1"), "run")
    status, out, _ = synth_cli("resume", "run", "--json")
    stored = json.loads(out)
    assert (status, stored["source"]) == (0, Path("run/best.py").read_text())
    assert synth_cli("report", "run")[0] == 0

    status, out, _ = synth_cli(
        "resume", "run", "--json", "--evaluations", stored["evaluations"] + 50
    )
    assert (status, json.loads(out)["evaluations"]) == (0, stored["evaluations"] + 50)
    assert (
        f'"resumed","evaluations":{stored["evaluations"]}' in Path("run/events.jsonl").read_text()
    )
