"""Runs: surviving kills, what saving costs, scaling out, and every learner on every target."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import robby
import synth
from benchmarks import Figure, Skip, run_command
from synth.cli.compare import build_target
from synth.learners import LEARNERS
from synth.runs.history import KEPT_EVENTS
from synth.runs.loop import Search

# Searches that do not end early, each with a budget of a few seconds on one core.
SEARCHES = {
    "sort": ("synth sort --minimize comparisons", 50_000),
    "network": ("synth network 20 --keep-going", 3_000_000),
    "task": ("synth run {task}", 500_000),
    "robby": ("robby train", 80_000),
}


def bench_kills(count: int = 100) -> Iterator[Figure]:
    """SIGKILL at a uniformly random moment after the run folder appears, then `synth resume`.

    The result must equal the unbroken run's in all but time and folder. A search that ends before
    its kill arrives is started again, and is not counted. Two trials run at a time.
    """
    with _searches() as (searches, folder):
        lines = [
            [*line, "--evaluations", budget, "--workers", 1] for line, budget in searches.values()
        ]
        unbroken = [run_command(*line, "--out", folder / str(n))[0] for n, line in enumerate(lines)]

        def trial(number: int) -> tuple[bool, float]:
            line, expected = lines[number % len(lines)], unbroken[number % len(lines)]
            moments, lost = random.Random(number), None
            while lost is None:
                out = folder / f"killed-{moments.getrandbits(64)}"
                lost = _kill(line, out, after_s=moments.uniform(0, 1.2 * expected["seconds"]))
            resumed, _ = run_command("synth", "resume", out, "--workers", 1)
            return _timeless(resumed) == _timeless(expected), lost

        with ThreadPoolExecutor(2) as pool:
            equal, lost = zip(*pool.map(trial, range(count)), strict=True)
    what = "resumes after kill -9 that equal the unbroken run"
    yield Figure(what, f"{count} of {count}", f"{sum(equal)} of {count}", all(equal))
    yield Figure("most work lost to one of them", "10 s", f"{max(lost):.1f} s", max(lost) <= 10)


def bench_saving(seconds: float = 10.0) -> Iterator[Figure]:
    """The share of a search's wall time that goes on snapshots and on writing its folder.

    It is timed directly, because two whole runs differ by more than this from noise alone.
    """
    save = Search._save
    with _searches() as (searches, folder):
        for name, (line, _) in searches.items():
            spent: list[float] = []

            def timed(*arguments: Any, spent: list[float] = spent) -> float:
                began = time.perf_counter()
                due = save(*arguments)
                spent.append(time.perf_counter() - began)
                return due

            with patch.object(Search, "_save", timed):
                outcome = synth.search(_target(line), seconds=seconds, out=folder / name)
            share = sum(spent) / outcome.seconds
            measured = f"{share:.1%} ({len(spent)} checkpoints)"
            yield Figure(f"checkpoints and logging: {name}", "under 3%", measured, share < 0.03)


def bench_memory(minutes: float = 10.0) -> Iterator[Figure]:
    """Resident memory of one minimizing sort search on one core: its second tenth against its last.

    The log keeps a fixed number of events, so its bound is that many of the longest line seen.
    """
    resident: list[float] = []

    def sample(_: object) -> None:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        resident.append(pages * os.sysconf("SC_PAGE_SIZE") / 2**20)

    with _searches() as (searches, folder):
        target, out = _target(searches["sort"][0]), folder / "run"
        synth.search(target, seconds=60 * minutes, workers=1, out=out, progress=sample)
        log = (out / "events.jsonl").read_bytes()
    tenth = len(resident) // 10
    early, late = median(resident[tenth : 2 * tenth]), median(resident[-tenth:])
    measured = f"{early:.0f} MB, then {late:.0f} MB"
    yield Figure(f"memory over {minutes:g} minutes", "flat (2%)", measured, late <= 1.02 * early)
    bound = KEPT_EVENTS * max(map(len, log.splitlines())) / 2**20
    measured = f"{len(log) / 1024:.0f} kB here; at most {bound:.1f} MB at any length"
    yield Figure("the log of a ten-hour run", "under 50 MB", measured, bound < 50)


def bench_workers(scale: int = 16) -> Iterator[Figure]:
    """The search's own seconds for the same seed and evaluations, with one worker and with two.

    On one core each takes 15 to 30 s, which is about as long as a default search. The figure is
    the median of three pairs, since one pair can be off by 0.05.
    """
    with _searches() as (searches, folder):
        for name, (line, budget) in searches.items():
            line = [*line, "--evaluations", scale * budget]
            runs = [
                run_command(*line, "--workers", workers, "--out", folder / f"{name}{number}")[0]
                for number, workers in enumerate([1, 2] * 3)
            ]
            pairs = zip(runs[::2], runs[1::2], strict=True)
            least, gain, most = sorted(one["seconds"] / two["seconds"] for one, two in pairs)
            same = all(_timeless(run) == _timeless(runs[0]) for run in runs)
            measured = f"{gain:.2f} times ({least:.2f} to {most:.2f}), "
            measured += f"{'same' if same else 'different'} result"
            what = f"two workers against one: {name}"
            yield Figure(what, "1.7 times", measured, same and gain >= 1.7)


def bench_ray(scale: int = 60) -> Iterator[Figure]:
    """Two islands on two cores, locally and on `--ray local`: whole commands, start-up included."""
    if not find_spec("ray"):
        raise Skip("Ray is not installed")
    with _searches() as (searches, folder):
        line, budget = searches["network"]
        line = [*line, "--evaluations", scale * budget, "--islands", 2, "--workers", 2]
        here, here_s = run_command(*line, "--out", folder / "here")
        spread, spread_s = run_command(*line, "--out", folder / "spread", "--ray", "local")
    cost, same = spread_s / here_s - 1, _timeless(here) == _timeless(spread)
    measured = f"{cost:+.0%} ({spread_s:.0f} s, {here_s:.0f} s), "
    measured += f"{'same' if same else 'different'} result"
    yield Figure("Ray's cost for a search", "under 15%", measured, same and cost < 0.15)


def bench_learners_sort() -> Iterator[Figure]:
    """Every learner on `synth sort`: 5 seeds of 5 s."""
    yield from _every_learner("synth sort", synth.SortTarget())


def bench_learners_classic() -> Iterator[Figure]:
    """Every learner under the rules of the Reinforcement Sort: 5 seeds of 3 s."""
    yield from _every_learner("the classic sort", synth.ClassicTarget(), seconds=3)


def bench_learners_network() -> Iterator[Figure]:
    """Every learner on 10 inputs, solved at the best known size: 5 seeds of 3 s."""
    yield from _every_learner("synth network 10", synth.NetworkTarget(10), seconds=3)


def bench_learners_task() -> Iterator[Figure]:
    """Every learner on counting a list's negative numbers, from 100 examples: 5 seeds of 3 s."""
    with TemporaryDirectory() as folder:
        task = _write_task(Path(folder), lambda a: sum(x < 0 for x in a))
        yield from _every_learner("count negatives", synth.TaskTarget(task), seconds=3)


def bench_learners_robby() -> Iterator[Figure]:
    """Every learner on Robby, solved at Kuo's hand-written 426: 5 seeds of 3 s."""
    yield from _every_learner("robby train", robby.RobbyTarget(), seconds=3, goal=426)


def _every_learner(
    label: str,
    target: synth.Target,
    *,
    seconds: float = 5,
    goal: float | None = None,
    seeds: int = 5,
) -> Iterator[Figure]:
    targets = {label: target}
    comparison = synth.compare(targets, list(LEARNERS), seeds=seeds, seconds=seconds, goal=goal)
    for row in comparison.rows:
        measured = f"{row.solved} of {row.runs} solved"
        if row.median_evaluations is not None:
            measured += f"; median {row.median_evaluations:,.0f} evaluations"
            measured += f", {row.median_seconds:.2f} s"
        elif row.median_score is not None:
            measured += f"; median score {row.median_score:.4g}"
        yield Figure(f"{row.learner} on {row.target}, {seconds:g} s", "", measured)
    for _, learner, reason in comparison.refused:
        yield Figure(f"{learner} on {label}", "", f"refused: {reason}")


@contextmanager
def _searches() -> Iterator[tuple[dict[str, tuple[list[Any], int]], Path]]:
    """The command lines and their budgets, and a scratch folder."""
    with TemporaryDirectory() as name:
        task = _write_task(Path(name), lambda a: random.Random(str(a)).randrange(100))  # Noise.
        lines = {
            target: ([word.format(task=task) for word in line.split()], budget)
            for target, (line, budget) in SEARCHES.items()
        }
        yield lines, Path(name)


def _write_task(folder: Path, function: Any) -> Path:
    rng = random.Random(0)
    lists = [[rng.randint(-50, 50) for _ in range(rng.randint(0, 12))] for _ in range(100)]
    path = folder / "task.json"
    path.write_text(json.dumps([{"input": a, "output": function(a)} for a in lists]))
    return path


def _target(line: list[str]) -> synth.Target:
    return build_target(["robby", *line[2:]] if line[0] == "robby" else line[1:])


def _timeless(result: dict[str, Any]) -> dict[str, Any]:
    return result | {"seconds": None, "run": None}


def _kill(line: list[Any], out: Path, *, after_s: float) -> float | None:
    """The seconds since its last checkpoint when it was killed; None if it had ended by then."""
    words = [Path(sys.executable).with_name(line[0]), *map(str, line[1:]), "--out", out]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (out / "run.json").exists():
            time.sleep(0.002)
        time.sleep(after_s)
        killed_at = time.time()
        process.kill()
    if process.returncode >= 0:
        return None
    saved = [*out.glob("checkpoint-*.npz"), out / "run.json"]
    return killed_at - max(path.stat().st_mtime for path in saved)
