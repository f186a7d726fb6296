"""`synth eval` on EvalPlus and APPS, beside `evalplus` and a subprocess for each test."""

import gzip
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import DATA, Figure, Skip, run_command
from benchmarks.grading import CORES, SAMPLE_FILES, Row, graded, rows_of, solutions, write_rows

EVALPLUS, APPS = DATA / "evalplus", DATA / "apps.jsonl.gz"
PEER_PYTHON = os.environ.get("EVALPLUS_PYTHON", sys.executable)

# Its slow imports that grading does not need are left out, as is the wait for its watchdog thread.
_PEER = """
import os, sys, types
sys.modules["evalplus.codegen"] = types.SimpleNamespace(run_codegen=None)
sys.modules["datasets"] = types.SimpleNamespace(load_dataset=None)
from evalplus.evaluate import evaluate
evaluate("humaneval", sys.argv[1], parallel=int(sys.argv[2]))
os._exit(0)
"""
_CALLER = """
import json, sys
from typing import *
source, name, arguments = json.load(sys.stdin)
names = dict(globals())
exec("import collections, itertools, math, bisect, heapq", names)
exec(source, names)
function = getattr(names["Solution"](), name) if "Solution" in names else names[name]
print(json.dumps(function(*arguments)))
"""


def bench_references() -> Iterator[Figure]:
    """Each reference is graded as an answer, in both published forms."""
    for form in ("", "-OriginFmt"):
        rows = []
        for name in ("HumanEvalPlus", "MbppPlus"):
            path = EVALPLUS / f"{name}{form}.jsonl.gz"
            key = "code" if form and name == "MbppPlus" else "canonical_solution"
            rows += graded(solutions(path, key), path)
        failed = [f"; not {row['task_id']} ({row['cause']})" for row in rows if not row["passed"]]
        passed = len(rows) - len(failed)
        what = f"References that pass, in {'the original' if form else 'its own'} format"
        yield Figure(what, "540", f"{passed} of {len(rows)}{''.join(failed[:5])}", passed >= 540)


def bench_evalplus() -> Iterator[Figure]:
    """Whole commands on two models' answers: first with empty caches, and then with full ones."""
    if subprocess.run([PEER_PYTHON, "-c", "import evalplus"], check=False).returncode:
        raise Skip("evalplus is not installed")
    problems = EVALPLUS / "HumanEvalPlus.jsonl.gz"
    same, differences = 0, []
    with TemporaryDirectory() as folder:
        unpacked = Path(folder, "problems.jsonl")
        unpacked.write_bytes(gzip.decompress(problems.read_bytes()))
        os.environ.update(XDG_CACHE_HOME=folder, HUMANEVAL_OVERRIDE_PATH=str(unpacked))
        for path, state in zip(SAMPLE_FILES, ("cold", "cached"), strict=True):
            samples = write_rows(rows_of(path), folder)
            summary, ours = run_command("synth", "eval", samples, "--problems", problems)
            began = time.perf_counter()
            line = [PEER_PYTHON, "-c", _PEER, samples, str(CORES)]
            subprocess.run(line, capture_output=True, check=True)
            theirs = time.perf_counter() - began
            report = Path(folder, "samples_eval_results.json")
            peer = json.loads(report.read_text())["eval"]
            report.unlink()
            for row in rows_of(Path(summary["results"])):
                base, plus = (
                    peer[row["task_id"]][0][f"{s}_status"] == "pass" for s in ("base", "plus")
                )
                agreed = (row["base_passed"] == base) + (row["passed"] == (base and plus))
                same += agreed
                differences += [f"; {path.stem[-1]}: {row['task_id']} ({row['detail']})"] * (
                    agreed < 2
                )
            measured = f"{ours:.1f} s against {theirs:.1f} s"
            yield Figure(
                f"{path.name}, {state}", "3 times", measured, theirs >= 3 * ours, theirs / ours
            )
    total = 2 * sum(len(rows_of(path)) for path in SAMPLE_FILES)
    measured = f"{same} of {total}{''.join(differences)}"
    yield Figure(
        "Base and plus verdicts equal to evalplus's", "99.5%", measured, same >= 0.995 * total
    )


def bench_apps() -> Iterator[Figure]:
    """People's solutions, graded by us and by a plain interpreter for each test."""
    problems = {row["problem_id"]: row for row in rows_of(APPS)}
    samples = [
        {"problem_id": key, "solution": source}
        for key, row in problems.items()
        for source in json.loads(row["solutions"])
    ]
    rows = graded(samples, APPS)
    tests = {key: json.loads(row["input_output"]) for key, row in problems.items()}
    same = sum(row["passed"] == _passes(row["solution"], tests[row["problem_id"]]) for row in rows)
    yield Figure("Verdicts equal to CPython's", "all", f"{same} of {len(rows)}", same == len(rows))


def bench_small_tests(answers: int = 20, count: int = 100) -> Iterator[Figure]:
    """The whole command, against a subprocess for each test on as many cores."""
    tests = {
        "inputs": [f"{n} {n * n}\n" for n in range(count)],
        "outputs": [f"{n + n * n}\n" for n in range(count)],
    }
    sources = [f"a, b = map(int, input().split())\nprint(a + b)  # {n}" for n in range(answers)]
    with TemporaryDirectory() as folder:
        problems = Path(folder, "problems.jsonl")
        problems.write_text(json.dumps({"id": 0, "input_output": tests}))
        samples = write_rows(({"id": 0, "solution": source} for source in sources), folder)
        summary, ours = run_command("synth", "eval", samples, "--problems", problems)
    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        passed = sum(threads.map(lambda source: _passes(source, tests), sources))
    theirs = time.perf_counter() - began
    assert summary["passed"] == passed == answers
    what, measured = f"{answers} answers to {count} tests", f"{ours:.1f} s against {theirs:.1f} s"
    yield Figure(what, "10 times", measured, theirs >= 10 * ours, theirs / ours)


def _passes(source: str, tests: Row) -> bool:
    name = tests.get("fn_name")
    for given, wanted in zip(tests["inputs"], tests["outputs"], strict=True):
        line = [sys.executable, "-I", "-c", _CALLER if name else source]
        text = json.dumps([source, name, given]) if name else given
        done = subprocess.run(
            line, input=text, capture_output=True, text=True, timeout=60, check=False
        )
        if done.returncode:
            return False
        if name:
            output = json.loads(done.stdout.splitlines()[-1])
            if wanted not in (output, [output]):
                return False
        elif done.stdout.split() != wanted.split():
            return False
    return True
