"""`synth serve` under load, on loopback, beside `synth.grade` on the same answers.

`python -m benchmarks.serving COUNT` sends fewer requests.
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import synth
from benchmarks import Figure, print_rows
from sandbox import Sandbox
from synth.grading import LIMITS, read_problems

CLIENTS = 64
TIMEOUT_S = 0.04
KILL_EVERY_S = 1.0
GIVE_UP_S = 900
ROUNDS = 5
"""The two sides take turns, so that a change in the machine's speed falls on both."""
PEER_PART = 5
"""`synth.grade` gets one in this many of the answers."""

PROBLEMS = [
    {"task_id": n, "test_list": [f"assert f({x}) == {x * n}" for x in (1, 2, 3)]} for n in range(50)
]


@dataclass(frozen=True)
class Case:
    sample: dict[str, object]
    expected: dict[str, object]
    """Part of the right reply. A wrong answer's is its own, which shows up crossed replies."""


@dataclass
class Tally:
    right: int = 0
    wrong: list[object] = field(default_factory=list)
    kills: int = 0
    server_s: float = 0.0
    peer_s: float = 0.0
    memory_mb: list[float] = field(default_factory=list)


def bench_load(count: int = 50_000) -> Iterator[Figure]:
    tally = _measure(count, disturbed=True)
    what = f"{CLIENTS} clients, a tenth runaways of {TIMEOUT_S} s, {tally.kills} processes killed"
    measured = f"{tally.right:,} of {count:,}" + "".join(f"; {odd}" for odd in tally.wrong[:3])
    yield Figure(f"Right replies: {what}", "all", measured, tally.right == count)
    first, *_, last = tally.memory_mb
    sizes = ", ".join(f"{size:.1f}" for size in tally.memory_mb)
    what = "The server's resident MB after each fifth"
    yield Figure(what, "within 10% of the first", sizes, last <= 1.1 * first)
    yield _rates("Requests a second, and `synth.grade` undisturbed", count, tally, target=0.8)

    calm = _measure(count // 5, disturbed=False)
    if calm.wrong:
        raise RuntimeError(f"wrong replies: {calm.wrong[:3]}")
    yield _rates("The same with no runaways and no kills", count // 5, calm, target=None)


def _rates(what: str, count: int, tally: Tally, target: float | None) -> Figure:
    ours, peer = count / tally.server_s, count / PEER_PART / tally.peer_s
    met = None if target is None else ours >= target * peer
    return Figure(
        what, f"{target:.0%}" if target else "", f"{ours:.0f}, {peer:.0f}", met, ours / peer
    )


def _case(number: int, *, runaways: bool) -> Case:
    """No two answers are the same, so that no cache can help."""
    n = number // 10 % len(PROBLEMS)
    body, expected = f"return x * {n}", {"passed": True, "score": 1}
    if runaways and number % 10 == 0:
        body, expected = "while True: pass", {"passed": False, "cause": "time limit"}
    elif number % 10 in (3, 6, 9):
        body = f"return -{number} if x == 3 else x * {n}"
        expected = {"passed": False, "score": 2 / 3, "detail": f"expected {3 * n}, got -{number}"}
    solution = f"def f(x, number={number}):\n    {body}"
    return Case({"task_id": n, "solution": solution}, expected)


def _measure(count: int, *, disturbed: bool) -> Tally:
    if count <= 0 or count % (multiple := 10 * ROUNDS * PEER_PART * (5 if disturbed else 1)):
        raise ValueError(f"the count must be a multiple of {multiple}")
    tally, problems, size = Tally(), read_problems(PROBLEMS), count // ROUNDS
    cases = [_case(number, runaways=disturbed) for number in range(count)]
    with _serving() as (server, port), Sandbox(replace(LIMITS, timeout_s=TIMEOUT_S)) as box:
        warm_up = [_case(count + number, runaways=False) for number in range(200)]
        asyncio.run(_send(warm_up, port, Tally(), None))
        synth.grade([case.sample for case in warm_up], problems, sandbox=box)
        for start in range(0, count, size):
            part = cases[start : start + size]
            began = time.perf_counter()
            asyncio.run(_send(part, port, tally, server if disturbed else None))
            tally.server_s += time.perf_counter() - began
            tally.memory_mb.append(_resident_mb(server))
            began = time.perf_counter()
            synth.grade([case.sample for case in part[: size // PEER_PART]], problems, sandbox=box)
            tally.peer_s += time.perf_counter() - began
    return tally


@contextmanager
def _serving() -> Iterator[tuple[int, int]]:
    """A server's process id and port."""
    with TemporaryDirectory() as folder:
        (file := Path(folder, "problems.json")).write_text(json.dumps(PROBLEMS))
        line = [Path(sys.executable).with_name("synth"), "serve", "--problems", file]
        line += ["--port", "0", "--timeout", str(TIMEOUT_S)]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process.pid, int(process.stderr.readline().rpartition(":")[2])
            finally:
                process.terminate()
                sys.stderr.write(process.stderr.read())


async def _send(cases: list[Case], port: int, tally: Tally, server_to_harm: int | None) -> None:
    shared = iter(cases)
    async with asyncio.timeout(GIVE_UP_S / ROUNDS), asyncio.TaskGroup() as tasks:
        killing = server_to_harm and tasks.create_task(_kill_workers(server_to_harm, tally))
        await asyncio.gather(*(_client(shared, port, tally) for _ in range(CLIENTS)))
        if killing:
            killing.cancel()


async def _client(cases: Iterator[Case], port: int, tally: Tally) -> None:
    """HTTP by hand, since the clients share the server's cores and a library would cost more."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = b"POST /grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    for case in cases:
        body = json.dumps(case.sample).encode()
        writer.write(head % len(body) + body)
        lines = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(lines.partition(b"content-length:")[2].split()[0])
        reply = json.loads(await reader.readexactly(length))
        if case.expected.items() <= reply.items():
            tally.right += 1
        else:
            tally.wrong.append(reply)
    writer.close()


async def _kill_workers(server: int, tally: Tally) -> None:
    """Mostly the processes that are running jobs, and now and then the template of one worker."""
    random = Random(tally.kills)
    while True:
        await asyncio.sleep(KILL_EVERY_S)
        with suppress(OSError, IndexError):  # A process has ended by itself meanwhile.
            template = random.choice(_children(server))
            for victim in [template] if random.random() < 0.1 else _children(template):
                os.kill(victim, signal.SIGKILL)
                tally.kills += 1


def _children(parent: int) -> list[int]:
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def _resident_mb(process: int) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


if __name__ == "__main__":
    print_rows("serving.load", lambda: bench_load(int(sys.argv[1])))
