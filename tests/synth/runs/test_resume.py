import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import synth

from .toys import Hill, Lock, contents, essence

TOYS = Path(__file__).with_name("toys.py")


@pytest.fixture
def run():
    return synth.search(Hill(), evaluations=200, out="run").run


def test_the_folder_holds_what_the_result_says(run):
    names = {"run.json", "result.json", "events.jsonl", "best.py", "checkpoint-0.npz"}
    assert set(contents(run)) - {".lock"} == names
    plan = json.loads((run / "run.json").read_text())
    assert (plan["format"], plan["seed"], plan["versions"]["numpy"]) == (1, 0, np.__version__)
    assert plan["learner"]["settings"] == {"population": 20, "rate": 0.1}
    events = [json.loads(line)["event"] for line in (run / "events.jsonl").read_text().splitlines()]
    assert (events[0], events[1], events[-1]) == ("started", "improved", "stopped")
    assert (run / "best.py").read_text() == synth.search(Hill(), evaluations=200).source


@pytest.mark.parametrize("islands", [1, 3])
@pytest.mark.parametrize("first", [7, 300, 333])
@pytest.mark.parametrize("make", [Hill, Lock])
@pytest.mark.usefixtures("saving_every_round")
def test_an_extended_run_ends_as_one_that_had_the_budget_all_along(make, first, islands):
    synth.search(make(), evaluations=first, islands=islands, out="run")
    resumed = synth.resume("run", target=make(), evaluations=1001)
    assert essence(resumed) == essence(synth.search(make(), evaluations=1001, islands=islands))


@pytest.mark.usefixtures("saving_every_round")
def test_a_disk_that_fills_at_any_write_loses_nothing(monkeypatch):
    unbroken = essence(synth.search(Lock(), evaluations=110, islands=2))
    for last_write in range(1, 40):
        writes = iter(range(last_write))

        def fill(descriptor, writes=writes):
            if next(writes, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        out = Path(str(last_write))
        with monkeypatch.context() as full:
            full.setattr(os, "fsync", fill)
            try:
                synth.search(Lock(), evaluations=110, islands=2, out=out)
                break
            except synth.InputError as error:
                message = str(error)
        assert "No space left" in message
        assert not list(out.glob("*.draft"))
        if "synth resume" in message:
            assert essence(synth.resume(out, target=Lock())) == unbroken
        else:
            assert essence(synth.search(Lock(), evaluations=110, islands=2, out=out)) == unbroken
    assert 15 < last_write < 39


def test_a_killed_run_holds_its_folder_only_while_it_lives():
    script = (
        "import sys, synth.runs.loop\n"
        f"hill = synth.load_target({f'{TOYS}:Hill'!r})\n"
        "synth.runs.executors.LOCAL_SLICE_SECONDS = synth.runs.loop.LONGEST_UNSAVED_SECONDS = 0\n"
        "def wait(outcome):\n"
        "    if outcome.evaluations == 500: print(flush=True), sys.stdin.read()\n"
        "synth.search(hill, out='run', progress=wait)\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline()
        with pytest.raises(synth.InputError, match="in use"):
            synth.resume("run", target=Hill())
        process.send_signal(signal.SIGKILL)
    assert json.loads(Path("run/result.json").read_text())["evaluations"] == 480
    resumed = synth.resume("run", target=Hill())
    assert [event.evaluations for event in resumed.events if event.event == "resumed"] == [480]
    assert essence(resumed) == essence(synth.search(Hill()))


def test_a_finished_run_is_shown_again_and_left_alone(run, capsys):
    before = contents(run)
    for budget in (None, 100):
        outcome = synth.resume(run, target=Hill(), evaluations=budget)
        assert essence(outcome) == essence(synth.search(Hill(), evaluations=200))
        assert "larger total" in capsys.readouterr().err
    assert contents(run) == before


def test_nothing_is_overwritten(run):
    before = contents(run)
    with pytest.raises(synth.InputError, match="already holds a run"):
        synth.search(Hill(), out=run)
    assert contents(run) == before
    Path("mine").mkdir()
    Path("mine/best.py").write_text("precious")
    for out, message in (("mine", "not empty"), ("mine/best.py", "cannot write")):
        with pytest.raises(synth.InputError, match=message):
            synth.search(Hill(), out=out)
    assert contents(Path("mine")) == {"best.py": b"precious"}


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "halved": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 1]),
    "noise": lambda path: path.write_bytes(b"\xff\x00" * 50),
    "wrong shape": lambda path: path.write_text("[1]"),
    "deep": lambda path: path.write_text("[" * 100_000),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["run.json", "checkpoint-0.npz", "events.jsonl"])
def test_a_damaged_folder_is_named_and_left_untouched(run, name, damage):
    DAMAGE[damage](run / name)
    before = contents(run)
    with pytest.raises(synth.InputError, match=name):
        synth.resume(run, target=Hill(), evaluations=400)
    assert contents(run) == before


def edit_plan(run, change):
    plan = json.loads((run / "run.json").read_text())
    change(plan)
    (run / "run.json").write_text(json.dumps(plan))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2, "seed": "new kind"}, "format 2.*upgrade"), ({"seed": 5}, "not made under")],
)
def test_a_newer_or_altered_plan_is_refused(run, change, message):
    edit_plan(run, lambda plan: plan.update(change))
    before = contents(run)
    with pytest.raises(synth.InputError, match=message):
        synth.resume(run, target=Hill(), evaluations=400)
    assert contents(run) == before


def test_a_folder_cannot_make_us_run_code(run):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    with np.load(run / "checkpoint-0.npz") as saved:
        arrays = dict(saved) | {"learner.best": np.array([Trap()])}
    np.savez(run / "checkpoint-0.npz", **arrays)
    with pytest.raises(synth.InputError, match="damaged"):
        synth.resume(run, target=Hill(), evaluations=400)

    (run / "checkpoint-0.npz").unlink()
    (run / "result.json").unlink()
    (run / "trap.py").write_text("import os; os.mkdir('sprung')")
    edit_plan(run, lambda plan: plan["learner"].update(name="run/trap.py:Trap"))
    with pytest.raises(synth.InputError, match="unknown learner"):
        synth.resume(run, target=Hill())
    named = {"name": "run/trap.py:Trap", "settings": {}, "needs_python": False}
    edit_plan(run, lambda plan: plan["target"].update(named))
    with pytest.raises(synth.InputError, match="unknown target"):
        synth.resume(run)
    assert not Path("sprung").exists()


def test_the_users_python_is_asked_for_again_and_checked(synth_cli):
    shutil.copy(TOYS, "mine.py")
    target, learner = "mine.py:Hill", "mine.py:Climber"
    chosen = {"learner": learner, "settings": {"rate": "0.3"}}
    synth.search(synth.load_target(target), python=target, **chosen, evaluations=100, out="run")
    again = "resume", "run", "--evaluations", 500, "--json", "--target", target

    for arguments, message in ((again[:-2], "--target FILE.py"), (again, "--learner FILE.py")):
        status, _, error = synth_cli(*arguments)
        assert (status, message in error) == (2, True)
    Path("other.py").write_text(TOYS.read_text() + "# changed\n")
    for wrong in ("other.py:Climber", "mine.py:Lock"):
        status, _, error = synth_cli(*again, "--learner", wrong)
        assert (status, "not what the run used" in error) == (2, True)

    status, out, _ = synth_cli(*again, "--learner", learner)
    assert status == 0
    assert json.loads(out)["source"] == synth.search(Hill(), **chosen, evaluations=500).source


class Ramp(Hill):
    """Steps with holes, and all that any built-in learner needs."""

    def __init__(self):
        self.space = synth.Space(6, np.array([[1, 1], [3, 1], [2, 4]], dtype=np.int32))

    def score(self, proposal, turn):
        errors = np.abs(proposal.tables.sum(axis=2) - 3).astype(np.float32)
        prints = (errors @ 7 ** np.arange(6)).astype(np.uint64)
        return synth.Batch(proposal.tables, -errors.sum(axis=1, dtype=float), errors, None, prints)

    def improve(self, proposal, turn):
        return self.score(proposal, turn)


def edit_checkpoint(run, change, save=np.savez):
    with np.load(run / "checkpoint-0.npz") as saved:
        arrays = {name: change(name, array) for name, array in saved.items()}
    save(run / "checkpoint-0.npz", **arrays)


@pytest.mark.parametrize(
    "learner", ["anneal", "genetic", "layered", "iterated", "enumerate", "policy", "dqn"]
)
@pytest.mark.usefixtures("saving_every_round")
def test_no_table_from_a_checkpoint_reaches_a_kernel_unchecked(learner):
    def stop(outcome):
        signal.raise_signal(signal.SIGINT)

    run = synth.search(Ramp(), learner=learner, evaluations=10**7, progress=stop, out="run").run
    synth.resume(run, target=Ramp(), progress=stop)
    good = (run / "checkpoint-0.npz").read_bytes()
    with np.load(run / "checkpoint-0.npz") as saved:
        names = [name for name, a in saved.items() if a.ndim > 2 and a.size and a.dtype == np.int32]
    assert names
    spoilers = lambda a: a + 10**6, lambda a: a - 9, lambda a: a[..., :2], lambda a: a * 1e6
    for name, spoil in product(names, spoilers):
        (run / "checkpoint-0.npz").write_bytes(good)
        edit_checkpoint(run, lambda n, a, name=name, spoil=spoil: spoil(a) if n == name else a)
        before = contents(run)
        with pytest.raises(synth.InputError, match=r"checkpoint-0\.npz is damaged"):
            synth.resume(run, target=Ramp(), progress=stop)
        assert contents(run) == before


def test_a_checkpoint_cannot_unpack_to_more_than_its_size(run):
    edit_checkpoint(run, lambda name, array: array, np.savez_compressed)
    with pytest.raises(synth.InputError, match="compressed"):
        synth.resume(run, target=Hill(), evaluations=400)


def test_a_finished_runs_result_is_checked_before_it_is_shown(run):
    result = json.loads((run / "result.json").read_text())
    result["best"]["table"][0] = [10**6]
    (run / "result.json").write_text(json.dumps(result))
    with pytest.raises(synth.InputError, match=r"result\.json is damaged"):
        synth.resume(run, target=Hill())


def test_a_planted_lock_does_not_lead_out_of_the_folder(run):
    Path("notes").write_text("precious")
    (run / ".lock").unlink(missing_ok=True)
    (run / ".lock").symlink_to(Path("notes").resolve())
    with pytest.raises(synth.InputError, match="link"):
        synth.resume(run, target=Hill(), evaluations=400)
    assert Path("notes").read_text() == "precious"


def test_settings_that_no_memory_could_hold_are_refused():
    with pytest.raises(synth.InputError, match="too much memory"):
        synth.search(Hill(), learner="anneal", settings={"chains": 10**15})


@pytest.mark.usefixtures("saving_every_round")
def test_a_run_whose_budget_ended_its_grace_can_be_extended():
    class Lenient(Hill):
        def verify(self, table, turn):
            return replace(super().verify(table, turn), grace_rounds=3)

    first = synth.search(Lenient(), evaluations=40, out="run")
    resumed = synth.resume("run", target=Lenient(), evaluations=2000)
    assert first.stopped == "solved"
    assert essence(resumed) == essence(synth.search(Lenient(), evaluations=2000))
