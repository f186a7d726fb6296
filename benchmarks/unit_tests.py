"""Exercism's `unittest` files, graded by us and by the real unittest in a process of its own."""

import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import DATA, Figure, Skip
from benchmarks._mutants import mutants
from sandbox import Sandbox
from synth.grading import grade
from synth.grading.grader import LIMITS
from synth.support.errors import InputError
from synth.support.records import read_records

EXERCISM = DATA / "exercism.jsonl.gz"
HALVES = {"tuned on": slice(0, None, 2), "set aside": slice(1, None, 2)}

Row = dict[str, Any]


def bench_exercism() -> Iterator[Figure]:
    """The example solutions that pass in CPython."""
    with Sandbox(LIMITS, workers=1) as box:
        for half, part in HALVES.items():
            rows = [r for r in _rows()[part] if _passes_plainly(r["canonical_solution"], r)]
            failed = [r["task_id"] for r in rows if not _passes(r["canonical_solution"], r, box)]
            measured = f"{len(rows) - len(failed)} of {len(rows)}"
            measured += "".join(f"; not {task}" for task in failed)
            met = len(failed) <= 0.05 * len(rows)
            yield Figure(f"Exercism examples that pass, {half}", ">= 95%", measured, met)


def bench_mutants(each: int = 3) -> Iterator[Figure]:
    """Mutants of every example that passes here. Each differs from it in one place."""
    verdicts, differing = [], []
    with Sandbox(LIMITS, workers=1) as box:
        for row in _rows():
            if _passes(source := row["canonical_solution"], row, box):
                pool = mutants(source)
                for mutant in random.Random(0).sample(pool, min(each, len(pool))):
                    verdicts.append((_passes(mutant, row, box), _passes_plainly(mutant, row)))
                    differing += [row["task_id"]] * (len(set(verdicts[-1])) > 1)
    same, wrong = sum(a == b for a, b in verdicts), sum(not b for _, b in verdicts)
    measured = f"{same} of {len(verdicts)}, of which {wrong} are wrong"
    measured += "".join(f"; not one of {task}" for task in differing)
    yield Figure("Mutants that get CPython's verdict", "100%", measured, same == len(verdicts))


def _rows() -> list[Row]:
    if not EXERCISM.exists():
        raise Skip(f"no {EXERCISM.name}")
    return [dict(record.fields) for record in read_records(EXERCISM)]


def _passes(source: str, problem: Row, box: Sandbox) -> bool:
    try:
        return grade([{"solution": source}], problem, sandbox=box)[0].passed
    except InputError:
        return False


def _passes_plainly(source: str, problem: Row) -> bool:
    script = (
        "import resource, unittest; resource.setrlimit(resource.RLIMIT_CPU, (3, 3))\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)); unittest.main('the_tests')"
    )
    with TemporaryDirectory() as folder:
        Path(folder, f"{problem['module']}.py").write_text(source)
        Path(folder, "the_tests.py").write_text(problem["test"])
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        line = [sys.executable, "-S", "-c", script]
        return subprocess.run(line, cwd=folder, timeout=60, check=False, **quiet).returncode == 0
