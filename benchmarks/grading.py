"""`synth eval` on HumanEval and MBPP, beside plain CPython and OpenAI's human-eval."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import DATA, Figure, Skip, run_command
from sandbox import Limits, Sandbox
from synth.grading import Problem
from synth.grading.driver_reports import grade_from
from synth.grading.harness import harness_for
from synth.grading.jobs import jobs_for
from synth.support.records import read_records

HUMAN_EVAL, MBPP = DATA / "HumanEval.jsonl.gz", DATA / "mbpp.jsonl"
SAMPLE_FILES = [DATA / f"humaneval_samples_{letter}.jsonl" for letter in "ab"]
CORES = os.cpu_count() or 1

Row = dict[str, Any]

_STACK = """class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop()
"""
_POINT = """class Point:
    def __init__(self, x): self.x = x
    def __add__(self, other): return Point(self.x + other.x)
    def __eq__(self, other): return self.x == other.x
"""
_PUSHING = """def check():
    s = Stack()
    for x in range(200_000):
        s.push(x)
        assert s.pop() == x
check()"""
HEAVY_TESTS = {
    "20,000 calls with one list of 100,000": (
        "from bisect import bisect_left\ndef f(a, x): return bisect_left(a, x)",
        "import bisect\na = list(range(100_000))\n"
        "for x in range(20_000): assert f(a, x) == bisect.bisect_left(a, x)",
    ),
    "80,000 calls that change the tests' list": (
        "from heapq import heappush\ndef f(h, x): heappush(h, x)",
        "h = []\nfor x in range(80_000):\n    f(h, -x)\n    assert h[0] == -x",
    ),
    "400,000 method calls": (_STACK, _PUSHING),
    "The same, on a class with operators": (
        _STACK + "    def __bool__(self): return bool(self.items)",
        _PUSHING,
    ),
    "100,000 comparisons of the answer's objects": (
        _POINT,
        "for x in range(100_000): assert Point(x) + Point(1) == Point(x + 1)",
    ),
    "50,000 short lists against an oracle": (
        "def f(a): return sorted(a)",
        "for x in range(50_000):\n    a = [x % 7, x % 5, 3, x % 11]\n    assert f(a) == sorted(a)",
    ),
    "200,000 searches of short lists, beside a class with operators": (
        _POINT + "def f(x): return [x - 1, x, x + 1, x + 2]",
        "for x in range(200_000): assert x in f(x)",
    ),
    "100,000 small dicts against an oracle": (
        "def f(d): return sum(d.values())",
        "for x in range(100_000):\n    d = {'a': x, 'b': 2, 'c': 3}\n"
        "    assert f(d) == sum(d.values())",
    ),
    "200 results of 100,000, beside a class with operators": (
        _POINT + "def f(a): return [x + 1 for x in a]",
        "a, b = list(range(100_000)), list(range(1, 100_001))\n"
        "for _ in range(200): assert f(a) == b",
    ),
}


def bench_solutions() -> Iterator[Figure]:
    """Every reference solution of both sets goes through `synth eval`, with default limits."""
    sets = {
        HUMAN_EVAL: solutions(HUMAN_EVAL, "canonical_solution"),
        MBPP: solutions(MBPP, "code"),
    }
    rows = [row for problems, samples in sets.items() for row in graded(samples, problems)]
    failed = [f"{row['task_id']} ({row['cause']})" for row in rows if not row["passed"]]
    passed = len(rows) - len(failed)
    measured = f"{passed:,} of {len(rows):,}" + "".join(f"; not {task}" for task in failed[:5])
    yield Figure("HumanEval and MBPP solutions that pass", ">= 1,135", measured, passed >= 1135)


def bench_agreement() -> Iterator[Figure]:
    """Two models' answers, graded by us and by a plain interpreter in a process of its own."""
    problems = {row["task_id"]: row for row in rows_of(HUMAN_EVAL)}
    rows = graded([row for path in SAMPLE_FILES for row in rows_of(path)], HUMAN_EVAL)
    same = sum(row["passed"] == _passes_plainly(row, problems[row["task_id"]]) for row in rows)
    measured = f"{same / len(rows):.1%} ({same} of {len(rows)})"
    yield Figure("Verdicts equal to plain CPython's", "100%", measured, same == len(rows))


def bench_heavy_tests() -> Iterator[Figure]:
    """CPU time of tests that make many calls or pass large values, against plain `exec`."""
    with Sandbox(Limits(timeout_s=60, memory_mb=1024), workers=1) as box:
        for what, (answer, test) in HEAVY_TESTS.items():
            harness = harness_for(Problem(task_id=what, test=test))
            jobs = jobs_for(answer, harness, box.limits, every_test=True)
            ours = theirs = float("inf")
            for _ in range(5):
                results = [box.run(job) for job in jobs]
                assert grade_from(harness, results).passed, what
                ours = min(ours, sum(result.cpu_s for result in results))
                began = time.process_time()
                exec(f"{answer}\n{test}", {})
                theirs = min(theirs, time.process_time() - began)
            ratio = ours / theirs
            yield Figure(what, "at most 2", f"{ratio:.2f} times CPython", ratio <= 2)


def bench_speed(count: int = 3280) -> Iterator[Figure]:
    """Whole commands, start-up included, on the same distinct samples with a worker per core."""
    if not find_spec("human_eval"):
        raise Skip("human-eval is not installed")
    with TemporaryDirectory() as folder:
        samples = write_rows(_distinct_samples(count), folder)
        ours = _seconds(samples, "--workers", CORES)
        reusing = _seconds(samples, "--workers", CORES, "--isolation", "worker")
        script = (
            "import sys; from human_eval.evaluation import evaluate_functional_correctness as run\n"
            "run(sys.argv[1], [1], int(sys.argv[2]), 3.0, sys.argv[3], ignore_incomplete=True)"
        )
        began = time.perf_counter()
        line = [sys.executable, "-c", script, samples, str(CORES), HUMAN_EVAL]
        subprocess.run(line, capture_output=True, check=True, cwd=folder)
        theirs = time.perf_counter() - began
    what = f"{count:,} samples, {CORES} workers, against human-eval"
    measured = f"{ours:.1f} s against {theirs:.1f} s"
    yield Figure(what, "10 times", measured, theirs / ours >= 10, theirs / ours)
    yield Figure(
        "The same with `--isolation worker`", "", f"{reusing:.1f} s", None, theirs / reusing
    )


def bench_workers(count: int = 6560) -> Iterator[Figure]:
    """The whole command with one worker and with two.

    One worker can use more than a core, since it forks ahead. So it also runs pinned to one.
    """
    with TemporaryDirectory() as folder:
        samples = write_rows(_distinct_samples(count), folder)
        one, two = (_seconds(samples, "--workers", workers) for workers in (1, 2))
        reusing = [_seconds(samples, "--workers", n, "--isolation", "worker") for n in (1, 2)]
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            pinned = _seconds(samples, "--workers", 1)
        finally:
            os.sched_setaffinity(0, cores)
    measured = f"{one / two:.2f}x ({one:.1f} s, {two:.1f} s)"
    yield Figure(
        f"Two workers against one, {count:,} samples", ">= 1.7x", measured, one / two >= 1.7
    )
    yield Figure("The same, the one worker pinned to a core", "", f"{pinned / two:.2f}x")
    yield Figure("The same with `--isolation worker`", "", f"{reusing[0] / reusing[1]:.2f}x")


def bench_ray(count: int = 32_800) -> Iterator[Figure]:
    """The whole command with `--ray local`, the cluster's start included, and without."""
    if not find_spec("ray"):
        raise Skip("Ray is not installed")
    with TemporaryDirectory() as folder:
        samples = write_rows(_distinct_samples(count), folder)
        results = Path(f"{samples}_results.jsonl")
        local = _seconds(samples, "--workers", CORES)
        verdicts = [row["passed"] for row in rows_of(results)]
        spread = _seconds(samples, "--workers", CORES, "--ray", "local")
        same = verdicts == [row["passed"] for row in rows_of(results)]
    cost = spread / local - 1
    measured = (
        f"{cost:+.0%} ({spread:.0f} s, {local:.0f} s), verdicts {'equal' if same else 'DIFFER'}"
    )
    yield Figure(f"Cost of Ray, {count:,} samples", "< 15%", measured, same and cost < 0.15)


def rows_of(path: Path) -> list[Row]:
    if not path.exists():
        raise Skip(f"no {path.name}")
    return [dict(record.fields) for record in read_records(path)]


def solutions(problems: Path, key: str) -> list[Row]:
    return [{"task_id": row["task_id"], "completion": row[key]} for row in rows_of(problems)]


def write_rows(rows: Iterable[Row], folder: str) -> Path:
    path = Path(folder, "samples.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def graded(samples: list[Row], problems: Path) -> list[Row]:
    with TemporaryDirectory() as folder:
        summary, _ = run_command(
            "synth", "eval", write_rows(samples, folder), "--problems", problems
        )
        return rows_of(Path(summary["results"]))


def _seconds(samples: Path, *options: object) -> float:
    return run_command("synth", "eval", samples, "--problems", HUMAN_EVAL, *options)[1]


def _distinct_samples(count: int) -> list[Row]:
    """Both models' answers and the solutions, less those that hit a limit, repeated.

    Each repeat ends in a statement of its own, so that no cache of verdicts or of code can help.
    """
    pool = [row for path in SAMPLE_FILES for row in rows_of(path)]
    pool += solutions(HUMAN_EVAL, "canonical_solution")
    quick = [row for row in graded(pool, HUMAN_EVAL) if row["status"] not in ("timeout", "memory")]
    return [
        {"task_id": row["task_id"], "completion": f"{row['completion']}\nserial = {number}\n"}
        for number, row in enumerate(islice(cycle(quick), count))
    ]


def _passes_plainly(sample: Row, problem: Row) -> bool:
    program = "{prompt}{completion}\n{test}\ncheck({entry_point})".format_map(problem | sample)
    # A sample that calls `exit()` has not passed, so success has an exit status of its own.
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_CPU, (3, 3))\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))\n"
        "exec(sys.argv[1], {}); sys.exit(77)"
    )
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with TemporaryDirectory() as folder:
        line = [sys.executable, "-I", "-c", script, program]
        return subprocess.run(line, cwd=folder, timeout=60, check=False, **quiet).returncode == 77
