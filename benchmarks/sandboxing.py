"""The sandbox, beside pydantic-monty, human-eval and plain CPython."""

import itertools
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

from benchmarks import Figure, Skip
from benchmarks._sandbox_programs import (
    GUARDED_CALLS,
    GUARDED_LOOP,
    HEAVY,
    distinct,
    short_programs,
    solutions_with_tests,
)
from benchmarks._sandbox_soak import bench_soak as bench_soak
from sandbox import Job, Limits, Sandbox

WORKER_COUNTS = sorted({1, os.cpu_count() or 1})


def peer(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise Skip(f"{name} is not installed") from None


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_monty(pool: Any, source: str, limit_s: float = 20) -> Any:
    with pool.checkout(limits={"max_feed_duration_secs": limit_s}) as session:
        return session.feed_run(source, print_callback=lambda *_: None)


def spread(run: Callable[[int], object], count: int, workers: int) -> None:
    """Give a peer its jobs from one thread for each worker, with no cost for each job."""
    with ThreadPoolExecutor(workers) as threads:
        shares = (range(first, count, workers) for first in range(workers))
        list(threads.map(lambda share: [run(n) for n in share], shares))


def rate(box: Sandbox, programs: list[str]) -> float:
    began = time.perf_counter()
    assert all(result.ok for result in box.map(programs))
    return len(programs) / (time.perf_counter() - began)


def bench_solutions() -> Iterator[Figure]:
    """Each HumanEval and MBPP solution, followed by its tests, as one program. 30 s each."""
    monty, programs = peer("pydantic_monty"), solutions_with_tests()
    with Sandbox(Limits(timeout_s=30)) as box:
        ours = sum(result.ok for result in box.map(programs))
    theirs = 0
    with monty.Monty() as pool:
        for program in programs:
            with suppress(monty.MontyError):
                in_monty(pool, program, 30)
                theirs += 1
    measured = f"{ours:,} of {len(programs):,}; Monty {theirs:,}"
    yield Figure("Solutions that pass", "at least 1,135", measured, ours >= 1135, ours / theirs)


def beside_cpython(box: Sandbox, source: str) -> tuple[float, float]:
    """CPU time of a whole job, and of `exec` in a new interpreter: the best of five, in turn."""
    plain = "import sys, time; s = sys.stdin.read(); t = time.thread_time(); exec(s, {}); "
    line = [sys.executable, "-c", plain + "print(time.thread_time() - t)"]
    ours, cpython = [], []
    for _ in range(5):
        result = box.run(source)
        assert result.ok, result.error
        ours.append(result.cpu_s)
        cpython.append(float(subprocess.check_output(line, input=source, text=True)))
    return min(ours), min(cpython)


def bench_heavy() -> Iterator[Figure]:
    """CPU time against CPython's. Monty's is wall time, the best of two."""
    monty = peer("pydantic_monty")
    with Sandbox(Limits(timeout_s=60), workers=1) as box, monty.Monty() as pool:
        for name, definitions in HEAVY.items():
            ours, cpython = beside_cpython(box, source := definitions + "work()")
            slowdown, most = ours / cpython, 2 if "attribute" in name else 1.25
            try:
                monty_s = min(seconds(lambda s=source: in_monty(pool, s)) for _ in range(2))
                theirs, ratio = f"Monty {monty_s / cpython:.2f}", monty_s / ours
            except monty.MontyError:
                theirs, ratio = "Monty cannot run it", None
            measured = f"{slowdown:.2f} times CPython; {theirs}"
            yield Figure(name.capitalize(), f"at most {most}", measured, slowdown <= most, ratio)


def bench_builtins() -> Iterator[Figure]:
    """CPU time of a function that makes each call in a loop, against CPython's."""
    with Sandbox(Limits(timeout_s=60), workers=1) as box:
        for call in GUARDED_CALLS:
            ours, cpython = beside_cpython(box, GUARDED_LOOP.format(call))
            measured = f"{ours / cpython:.2f} times CPython"
            yield Figure(f"`{call}`", "at most 2", measured, ours <= 2 * cpython)


def bench_reused() -> Iterator[Figure]:
    """The short programs that Monty can run, on one warm worker: the medians of five turns of
    3,000. Monty gets a new session for each, in a process that it reuses. A bare `exec` of each,
    in this process, is the most that any sandbox on CPython could reach."""
    monty, serials = peer("pydantic_monty"), itertools.count()

    def by(run: Callable[[str], object], programs: list[str]) -> float:
        return len(programs) / seconds(lambda: [run(source) for source in programs])

    with (
        Sandbox(workers=1, isolation="worker") as box,
        monty.Monty(min_processes=1, max_processes=1) as pool,
        warnings.catch_warnings(action="ignore"),
    ):
        rates = (
            partial(rate, box),
            partial(by, partial(in_monty, pool)),
            partial(by, lambda source: exec(source, {"print": lambda *_, **__: None})),
        )
        for half, programs in zip(("tuned on", "set aside"), short_programs(), strict=True):
            common = []
            for source in programs:
                with suppress(monty.MontyError):
                    in_monty(pool, source)
                    common.append(source)
            turns = [[each(distinct(common, 3000, serials)) for each in rates] for _ in range(5)]
            ours, theirs, bare = map(median, zip(*turns, strict=True))
            what = f"Programs a second in a reused process, of {len(common)} {half}"
            measured = f"{ours:,.0f}; Monty {theirs:,.0f}; bare exec {bare:,.0f}"
            yield Figure(what, "twice Monty's", measured, ours >= 2 * theirs, ours / theirs)


def bench_fresh() -> Iterator[Figure]:
    """The short programs that were set aside, with a fresh process each: the medians of three
    turns of 1,500, against 150 through human-eval's `check_correctness` on threads, as its own
    evaluation calls it. That runs in a new interpreter, which this one's size cannot slow."""
    peer("human_eval")
    script = """if 1:
        import json, sys, time
        from concurrent.futures import ThreadPoolExecutor
        from human_eval.evaluation import check_correctness
        problem = dict(task_id=0, prompt="", test="def check(f): pass", entry_point="None")
        workers, sources = json.load(sys.stdin)
        began = time.perf_counter()
        with ThreadPoolExecutor(workers) as threads:
            results = threads.map(lambda source: check_correctness(problem, source, 3), sources)
            assert all(result["passed"] for result in results)
        print(len(sources) / (time.perf_counter() - began))"""
    programs, serials = short_programs()[1], itertools.count()
    for workers in WORKER_COUNTS:
        line, turns = [sys.executable, "-c", script], []
        with Sandbox(workers=workers) as box:
            rate(box, programs)
            for turn in range(3):
                given = json.dumps([workers, distinct(programs[turn::3], 150, serials)])
                theirs = float(subprocess.check_output(line, input=given, text=True))
                turns.append((rate(box, distinct(programs, 1500, serials)), theirs))
        ours, theirs = map(median, zip(*turns, strict=True))
        what = f"Programs a second in fresh processes, workers={workers}"
        measured = f"{ours:,.0f}; human-eval {theirs:,.0f}"
        yield Figure(what, "15 times human-eval", measured, ours >= 15 * theirs, ours / theirs)


def bench_many_tests() -> Iterator[Figure]:
    """One script on 1,000 small inputs, each in a fresh process, against `python -I` on 100 of
    them. Both use every core."""
    plain = "a, b = map(int, input().split()); print(a + b)"
    scripts = {
        "plain": plain,
        "templated": f"import bisect, collections, heapq, io, math, random, re, typing; {plain}",
        "numpy": "import numpy; print(numpy.array(input().split(), int).sum())",
    }
    for name, source in scripts.items():

        def by_subprocess(n: int, source: str = source) -> None:
            line = [sys.executable, "-Ic", source]
            assert subprocess.check_output(line, input=f"{n} 1\n", text=True) == f"{n + 1}\n"

        began = time.perf_counter()
        with Sandbox() as box:
            jobs = (Job(source, stdin=f"{n} 1\n", main=True) for n in range(1000))
            assert [int(result.stdout) for result in box.map(jobs)] == list(range(1, 1001))
        ours = 1000 / (time.perf_counter() - began)
        theirs = 100 / seconds(partial(spread, by_subprocess, 100, box.workers))
        what = f"Tests of one {name} script a second, start included"
        measured = f"{ours:,.0f}; subprocesses {theirs:,.0f}"
        yield Figure(what, "10 times subprocesses", measured, ours >= 10 * theirs, ours / theirs)


def bench_large_streams() -> Iterator[Figure]:
    """A script copies 40 MB from its input to its output: the best of three."""
    source, text = "import sys; sys.stdout.write(sys.stdin.read())", "1234567\n" * 5_000_000

    def by_us() -> None:
        assert box.run(source, stdin=text, main=True).stdout == text

    def by_subprocess() -> None:
        line = [sys.executable, "-Ic", source]
        assert subprocess.check_output(line, input=text, text=True) == text

    with Sandbox(Limits(output_kb=2**16), workers=1) as box:
        ours, theirs = (min(map(seconds, [run] * 3)) for run in (by_us, by_subprocess))
    measured = f"{ours * 1000:.0f} ms; a subprocess {theirs * 1000:.0f} ms"
    yield Figure("40 MB in and out", "", measured, ratio=theirs / ours)


def bench_calls() -> Iterator[Figure]:
    """One function on 10,000 small lists, with a result and a time limit for each: the best of
    three. Monty defines it once in one session."""
    monty = peer("pydantic_monty")
    source = "def f(a): return sorted(a)[1] + len(a)"
    inputs = [([n, n % 7, 3],) for n in range(10_000)]
    expected = [sorted(a)[1] + 3 for (a,) in inputs]

    def by_us() -> None:
        assert [result.value for result in box.call_each(source, "f", inputs)] == expected

    def by_monty() -> None:
        with pool.checkout(limits={"max_feed_duration_secs": 2}) as session:
            session.feed_run(source)
            assert [session.feed_run("f(a)", inputs={"a": a}) for (a,) in inputs] == expected

    with Sandbox(workers=1) as box, monty.Monty() as pool:
        ours, theirs = (len(inputs) / min(map(seconds, [run] * 3)) for run in (by_us, by_monty))
    measured = f"{ours:,.0f}; Monty {theirs:,.0f}"
    yield Figure("Calls a second", "twice Monty's", measured, ours >= 2 * theirs, ours / theirs)


def bench_latency() -> Iterator[Figure]:
    """Start-up is the median of nine new interpreters. Overrun is the worst wall time past a
    limit of 0.25 s, over three runs of each of five runaways."""
    script = "import time; t = time.perf_counter(); import sandbox; "
    script += "assert sandbox.Sandbox().run('1').ok; print(time.perf_counter() - t)"
    start = median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))
    yield Figure("Import to first result", "150 ms", f"{start * 1000:.0f} ms", start <= 0.15)
    runaways = [
        "while True: pass",
        "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
        "10**10**9",
        "sum(range(10**12))",
        "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
    ]
    with Sandbox(Limits(timeout_s=0.25), workers=1) as box:

        def run(source: str) -> None:
            assert box.run(source).status == "timeout"

        over = max(seconds(lambda s=source: run(s)) for source in runaways * 3) - 0.25
    yield Figure(
        "A runaway's return, past its limit", "100 ms", f"{over * 1000:.0f} ms", over <= 0.1
    )
