import asyncio
import gc
import itertools
import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from sandbox import Job, Limits, Sandbox, SandboxError, link

SPIN = Job("while True: pass", limits=Limits(timeout_s=99))
COUNTING = """import time
calls = []
def count(cpu_s):
    calls.append(time.sleep(cpu_s))
    return len(calls)"""


def test_a_call(box):
    result = box.run("def double(x): return 2 * x", call="double", args=(21,))
    assert (result.status, result.value, result.stdout, result.error) == ("ok", 42, "", None)
    assert "does not define 'f'" in box.run("", call="f").error.message
    assert (box.run("").value, box.run("x = 1").value) == (None, None)


def test_map_keeps_order_through_every_kind_of_end(either):
    special = {
        50: (Job(SPIN.source, limits=Limits(timeout_s=0.02)), "timeout"),
        90: (Job("sum(range(10**12))", limits=Limits(timeout_s=0.02)), "timeout"),
        91: (Job("bytes(10**8)", limits=Limits(memory_mb=8)), "memory"),
        120: (Job("#" * 10**6), "rejected"),
        121: (Job("import requests"), "rejected"),
        150: (Job("1 / 0"), "error"),
    }
    jobs = (special[n][0] if n in special else Job("input()", stdin=str(n)) for n in range(200))
    outcomes = [result.value or result.status for result in either.map(jobs)]
    assert outcomes == [special[n][1] if n in special else str(n) for n in range(200)]


def test_map_is_lazy_and_can_be_left(either):
    numbers = itertools.count()
    results = either.map(str(n) for n in numbers)
    for expected, result in zip(range(20), results, strict=False):
        assert either.run(f"{result.value}").value == expected  # It holds no worker meanwhile.
    results.close()
    assert next(numbers) < 5000


def test_large_results_do_not_pile_up_behind_a_slow_job(box):
    taken = itertools.count()
    large = ("'x' * 2**23" for _ in taken)
    results = box.map(itertools.chain([Job(SPIN.source, limits=Limits(timeout_s=0.3))], large))
    assert next(results).status == "timeout"
    results.close()
    assert next(taken) < 12


def test_large_results_do_not_pile_up_in_batches_sized_for_small_ones(reused):
    lengths = [*range(1100), *range(2**20, 2**20 + 100), 5]
    tracemalloc.start()
    try:
        assert [len(r.value) for r in reused.map(f"'x' * {n}" for n in lengths)] == lengths
        assert tracemalloc.get_traced_memory()[1] < 40 * 2**20
    finally:
        tracemalloc.stop()


def test_a_bad_job_raises_in_its_place(box):
    results = box.map(["1", "2", Job("", call="f", args=(object(),))])
    assert [next(results).value, next(results).value] == [1, 2]
    with pytest.raises(TypeError):
        next(results)


def test_threads_share_a_sandbox(either):
    def work(n):
        return [either.run(f"{n}").value, *(r.value for r in either.map([f"{n}"] * 3))]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(work, range(18))) == [[n] * 4 for n in range(18)]


NOW = "import time\ndef now(): return time.monotonic()\nnow()"
WAYS_TO_RUN = [
    lambda box: box.run(NOW),
    lambda box: asyncio.run(box.arun(NOW)),
    lambda box: next(box.map([NOW])),
    lambda box: box.call_each(NOW, "now", [()])[0],
]


def test_threads_are_served_in_order_of_arrival(processes):
    ways = WAYS_TO_RUN + WAYS_TO_RUN[::-1] * 2
    with Sandbox(workers=1) as box, ThreadPoolExecutor(len(ways) + 1) as threads:
        threads.submit(box.run, SPIN)
        blocker = processes.busy(*processes.templates(box))
        waiting = []
        for way in ways:
            waiting.append(threads.submit(way, box))
            processes.until(lambda: len(box._reservations._waiting) == len(waiting))
        os.kill(blocker, signal.SIGSEGV)
        times = [future.result().value for future in waiting]
    assert times == sorted(times)


@pytest.mark.parametrize("way", WAYS_TO_RUN)
@pytest.mark.parametrize("use", [lambda box, jobs: map(box.run, jobs), Sandbox.map])
def test_a_busy_thread_does_not_keep_the_worker(reused, processes, way, use):
    served, done = [], threading.Event()
    jobs = itertools.takewhile(lambda _: not done.is_set(), itertools.repeat(NOW, 20_000))
    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(lambda: [served.append(r.value) for r in use(reused, jobs)])
        processes.until(lambda: served)
        ours = way(reused).value
        done.set()
        busy.result()
    assert sum(moment < ours for moment in served) < 10_000


def test_a_job_that_is_cancelled_while_it_waits_gives_up_its_turn(reused):
    async def main():
        jobs = [asyncio.ensure_future(reused.arun(SPIN)) for _ in range(4)]
        await asyncio.sleep(0.02)
        for job in reversed(jobs):
            job.cancel()
        return await reused.arun("1")

    assert (asyncio.run(main()).value, reused.run("2").value) == (1, 2)


def test_the_async_form_and_its_cancelling(reused):
    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(reused.arun(SPIN), 0.05)
        jobs = asyncio.gather(*(reused.arun(f"{n}") for n in range(5)))
        return await asyncio.wait_for(jobs, 60)

    assert [result.value for result in asyncio.run(main())] == [0, 1, 2, 3, 4]


def test_call_each_loads_once_and_limits_each_call(either):
    source = """if 1:
        print("loaded")
        calls = []
        def f(x):
            calls.append(x)
            print(x)
            while x == 3: pass
            return len(calls) // x"""
    inputs = [(1,), (0,), (1,), (3,), (1,)]
    results = either.call_each(source, "f", inputs, limits=Limits(timeout_s=0.1))
    assert [r.value if r.ok else r.status for r in results] == [1, "error", 3, "timeout", 1]
    assert [r.stdout for r in results[:3]] == ["loaded\n1\n", "0\n", "1\n"]
    assert either.run("1").value == 1


@pytest.mark.parametrize(
    ("source", "status"), [("import requests", "rejected"), ("1 / 0", "error")]
)
def test_call_each_gives_every_input_a_failure_to_load(either, source, status):
    assert [r.status for r in either.call_each(source, "f", [(), ()])] == [status] * 2
    assert either.call_each(source, "f", []) == []


LOOK = """
import collections, decimal, math, random, statistics, sys
print(sys.stdin.read())
(math.pi, random.random(), statistics.NormalDist().samples(1), collections.Counter("a").total(),
 decimal.Decimal(1) / 3, sys.getrecursionlimit(), sys.get_int_max_str_digits(), abs(-1),
 hash("a"), "left" in globals())
"""


@pytest.mark.parametrize(
    "source",
    [
        "import math; math.pi = 3",
        "import random; random.seed(7); random.random()",
        "import statistics; statistics.NormalDist().samples(3)",
        "from collections import Counter; Counter.total = None",
        "import decimal; decimal.getcontext().prec = 2",
        "import sys; sys.setrecursionlimit(60); sys.set_int_max_str_digits(0)",
        "import io, sys; sys.stdout.close(); sys.stdout = sys.stdin = io.StringIO('x')",
        "abs = left = None",
        "class A:\n  def __del__(self): print('late')\na = A(); a.a = a",
        "def g():\n  try: yield\n  finally: print('late')\nx = g(); next(x)",
    ],
)
def test_the_next_program_sees_nothing_of_this_one(box, either, source):
    clean = box.run(LOOK)
    either.run(source, stdin="unread")
    after = either.run(LOOK)
    assert (after.status, after.value, after.stdout) == ("ok", clean.value, "\n")


def test_the_seed_chooses_the_random_numbers(box):
    drawn = [box.run("import random; random.random()", seed=seed).value for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_globals_are_fresh_for_each_job():
    with Sandbox(workers=1, isolation="worker", globals={"table": [1]}) as box:
        assert [box.run("table.append(2); table").value for _ in "ab"] == [[1, 2], [1, 2]]


@pytest.mark.parametrize("isolation", ["process", "worker"])
def test_processes_killed_from_outside_are_replaced(processes, isolation):
    with Sandbox(workers=1, isolation=isolation) as box, ThreadPoolExecutor(1) as thread:
        for find in (processes.forks, processes.templates):
            box.run("1")
            killed = find(box)
            for pid in killed:
                with suppress(ProcessLookupError):  # The last job's was still exiting.
                    os.kill(pid, signal.SIGKILL)
            if find == processes.templates:
                killed += processes.forks(box)
            processes.until(lambda killed=killed: not processes.running(killed))
            assert box.run("2").value == 2  # No program is blamed for an idle process's death.
        for whole_template in (False, True):
            running = thread.submit(box.call_each, COUNTING, "count", [(0,), (0.3,)])
            (template,) = processes.until(lambda: processes.templates(box))
            fork = processes.busy(template)
            os.kill(template if whole_template else fork, signal.SIGKILL)
            assert [result.value for result in running.result()] == [1, 2]


def test_a_job_that_is_killed_again_and_again_has_crashed(processes):
    with Sandbox(workers=1) as box, ThreadPoolExecutor(1) as thread:
        running = thread.submit(lambda: list(box.map(["1", SPIN, "3"])))
        for _ in range(5):
            os.kill(fork := processes.busy(*processes.templates(box)), signal.SIGTERM)
            processes.until(lambda fork=fork: not processes.running([fork]))
        assert [result.value or result.status for result in running.result()] == [1, "crashed", 3]


@pytest.mark.parametrize("isolation", ["process", "worker"])
@pytest.mark.parametrize("which", ["templates", "forks", "templates forks"])
def test_no_program_is_blamed_for_a_stopped_process(processes, monkeypatch, isolation, which):
    with Sandbox(workers=1, isolation=isolation) as box:
        monkeypatch.setattr(link, "wall_limit_s", lambda timeout_s: 0.1)
        assert [box.run("1").value for _ in range(3)] == [1] * 3
        started = processes.templates(box) + processes.forks(box)
        processes.stop([pid for kind in which.split() for pid in getattr(processes, kind)(box)])
        assert box.run("len(input())", stdin="x" * 10**6).value == 10**6  # It fills the socket.
        assert box.run("sum(range(10**12))", limits=Limits(timeout_s=0.02)).status == "timeout"
        assert [box.run("2").value for _ in range(3)] == [2] * 3
        started += processes.forks(box)
        processes.stop(processes.templates(box))
    assert processes.running(started) == []


def test_the_backstop_ends_a_job_that_is_stopped(processes, monkeypatch):
    with Sandbox(workers=1) as box, ThreadPoolExecutor(1) as thread:
        monkeypatch.setattr(link, "wall_limit_s", lambda timeout_s: 0.1)
        running = thread.submit(box.run, SPIN)
        fork = processes.busy(*processes.templates(box))
        processes.stop([fork, *processes.templates(box)])
        assert "wall clock" in running.result().error.message
        assert (processes.running([fork]), box.run("1").value) == ([], 1)


def test_a_template_that_is_stopped_as_it_is_asked_still_answers(processes, monkeypatch):
    with Sandbox(workers=1) as box:
        launcher = box._all[0].launchers[0]
        send = launcher._command

        def stop_and_send(*command):
            processes.stop(processes.templates(box))
            send(*command)

        assert box.run("1").ok
        monkeypatch.setattr(launcher, "_command", stop_and_send)
        launcher.reap(0)
        assert processes.templates(box)  # One that gave no answer would have been closed.


def test_closing_ends_running_jobs_and_frees_everything(processes):
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    with ThreadPoolExecutor(1) as thread:
        with Sandbox(workers=1) as box:
            running = thread.submit(box.run, SPIN)
            processes.busy(*processes.templates(box))
            started = processes.templates(box) + processes.forks(box)
        with pytest.raises(SandboxError, match="closed"):
            running.result()
    assert processes.running(started) == []
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors
    with pytest.raises(SandboxError, match="closed"):
        box.run("1")


def test_a_sandbox_outlives_the_thread_that_made_it_but_not_its_last_reference(processes):
    with ThreadPoolExecutor(1) as thread:
        box = thread.submit(Sandbox).result()
    started = processes.templates(box)
    assert (box.run("1").value, processes.templates(box)) == (1, started)
    del box
    gc.collect()
    assert processes.running(started) == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_caller_gets_workers_of_its_own(box):
    if not (child := os.fork()):
        try:
            os._exit(box.run("7").value)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert box.run("1").value == 1


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"workers": 0}, ValueError, "at least 1"),
        ({"isolation": "none"}, ValueError, "'process' or 'worker'"),
        ({"waive": ["policy"]}, ValueError, "only 'seccomp'"),
        ({"modules": "numpy"}, TypeError, "must hold names"),
        ({"modules": ["not_installed"]}, SandboxError, "No module named 'not_installed'"),
        ({"globals": {"f": len}}, TypeError, "not plain data"),
        ({"globals": {"__builtins__": 1}}, ValueError, "name of a global"),
    ],
)
def test_bad_options_name_their_fault(options, kind, cause):
    with pytest.raises(kind, match=cause):
        Sandbox(**options)


STATEFUL = """
import decimal, os, random, sys
try:
    seen += 1
except NameError:
    seen = 0
print(input(), seen, decimal.getcontext().prec, sys.getrecursionlimit(), os.environ.get("A"))
print(random.random(), sys.get_int_max_str_digits())
decimal.getcontext().prec = 3
sys.setrecursionlimit(5000)
sys.set_int_max_str_digits(0)
os.environ["A"] = "1"
sys.stdout = sys.stdin = None
"""


@pytest.mark.parametrize(
    "prelude", ["", "import csv", "import numpy; print(numpy.seterr('raise'))"]
)
def test_run_each_gives_what_a_fresh_process_for_each_would(box, prelude):
    source, stdins = prelude + STATEFUL, ["a", "b\nunread", "", "c"]
    each = [(r.status, r.stdout) for r in box.run_each(source, stdins, main=True)]
    assert each == [
        (r.status, r.stdout) for r in (box.run(source, stdin=s, main=True) for s in stdins)
    ]
    assert each[-1][0] == "ok"


def test_run_each_goes_on_after_a_limit(box):
    stdins = ["", "", "spin", *[""] * 99]
    results = box.run_each(
        "import sys\nx = sys.stdin.read()\nwhile x: pass", stdins, limits=Limits(timeout_s=0.05)
    )
    assert [result.ok for result in results] == [not text for text in stdins]
    assert [result.status for result in box.run_each("(", stdins[:3])] == ["rejected"] * 3
