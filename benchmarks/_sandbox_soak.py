"""A long run of the sandbox, while its processes are killed."""

import os
import random
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks import Figure
from sandbox import Job, Limits, Sandbox


def bench_soak(count: int = 100_000) -> Iterator[Figure]:
    """Mixed jobs in fresh processes, one in a hundred a runaway, while a thread kills one of the
    sandbox's processes, templates included, five times a second. Each job must give its own
    result. Memory and descriptors are those of this process and the templates, as medians over
    the second tenth of the run and the last."""
    runaways = {"while True: pass": "timeout", "sum(range(10**12))": "timeout"}
    runaways |= {"[0] * 10**10": "memory", "while True: print('x' * 9999)": "output"}
    ordinary = {"": "ok", "import re; re.sub('a', 'b', 'aa')": "ok", "1 / 0": "error"}
    kinds = [list(ordinary.items()), list(runaways.items())]

    def kind(n: int) -> tuple[str, str]:
        choices = kinds[n % 100 == 99]
        return choices[n // 100 % len(choices)]

    def job(n: int) -> Job:
        source, status = kind(n)
        limits = Limits(timeout_s=0.02) if status == "timeout" else None
        return Job(f"print({n})\n{source}", limits=limits)

    bystanders = set(children(os.getpid()))  # Whatever an earlier benchmark left running.

    def templates() -> list[int]:
        return sorted(set(children(os.getpid())) - bystanders)

    done, kills, rng = threading.Event(), [], random.Random(0)

    def kill() -> None:
        while not done.wait(0.2):
            with suppress(IndexError, ProcessLookupError):
                kills.append(rng.choice([*templates(), *children(*templates())]))
                os.kill(kills[-1], signal.SIGKILL)

    right = crashed = 0
    samples = []
    with Sandbox() as box, ThreadPoolExecutor(1) as thread:
        killing = thread.submit(kill)
        try:
            for n, result in enumerate(box.map(map(job, range(count)))):
                crashed += result.status == "crashed"
                right += result.status == kind(n)[1] and result.stdout.startswith(f"{n}\n")
                if n % (count // 200) == 0:
                    samples.append(footprint([os.getpid(), *templates()]))
        finally:
            done.set()
        killing.result()
    held = right == n + 1 == count
    measured = f"{right:,} right and {crashed} crashed of {count:,}, with {len(kills)} kills"
    yield Figure("Results under fire", "one each, in order", measured, held)
    (early_mb, early_files), (late_mb, late_files) = (
        map(median, zip(*part, strict=True)) for part in (samples[20:40], samples[-20:])
    )
    measured = f"{early_mb:.0f} to {late_mb:.0f} MB; {early_files:.0f} to {late_files:.0f}"
    flat = late_mb <= 1.1 * early_mb and late_files <= early_files + 4
    yield Figure("Memory; descriptors", "flat", measured, flat)


def children(*parents: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) in parents:
                found.append(int(stat.parent.name))
    return found


def footprint(processes: list[int]) -> tuple[float, int]:
    """Resident megabytes, and open descriptors."""
    pages = descriptors = 0
    for process in processes:
        with suppress(OSError):
            pages += int(Path(f"/proc/{process}/statm").read_text().split()[1])
            descriptors += len(list(Path(f"/proc/{process}/fd").iterdir()))
    return pages * os.sysconf("SC_PAGESIZE") / 2**20, descriptors
