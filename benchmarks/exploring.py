"""Exploring against a reference: on models' answers, and on mutants beside two peers."""

import ast
import json
import random
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import DATA, Figure, run_command
from benchmarks._equivalence_peers import BUDGET_S, peers_find, require_peers
from benchmarks._function_mutants import (
    HALVES,
    Mutant,
    base_inputs,
    evalplus,
    half_of,
    reference_of,
    rewritten,
    wrong_mutants,
)
from sandbox import Result, Sandbox
from synth import InputError, verify
from synth.grading import LIMITS
from synth.source.syntax import parse
from synth.verification.functions.file import File
from synth.verification.functions.function import SandboxedFunction

MUTATED_PROBLEMS = 56
REWRITTEN_PROBLEMS = 160


def bench_answers() -> Iterator[Figure]:
    """The counterexamples that need reading go to standard error."""
    records = {record["task_id"]: record for record in evalplus("HumanEvalPlus")}
    counts = {half: Counter[str]() for half in HALVES}
    with tempfile.TemporaryDirectory() as folder, Sandbox(LIMITS) as box:
        for letter in "ab":
            samples = DATA / f"humaneval_samples_{letter}.jsonl"
            truth, _ = _results(samples, records, {}, Path(folder))
            emptied: dict[str, Any] = {"plus_input": []}
            rows, seconds = _results(samples, records, emptied, Path(folder), "--explore")
            what = f"Seconds to grade and explore file {letter}"
            yield Figure(what, "120", f"{seconds:.0f}", seconds <= 120)
            for plus, row in zip(truth, rows, strict=True):
                count, is_refuted = counts[half_of(row["task_id"])], "counterexample" in row
                if plus["base_passed"]:
                    count["right" if plus["passed"] else "wrong"] += 1
                    count["also refuted" if plus["passed"] else "refuted"] += is_refuted
                    if plus["passed"] == is_refuted:
                        _show("missed" if row["passed"] else "also", plus if row["passed"] else row)
            emptied["contract"] = ""
            for row in _results(samples, records, emptied, Path(folder), "--explore")[0]:
                if "counterexample" in row:
                    is_fair = _meets_contract(records[row["task_id"]], row["counterexample"], box)
                    counts[half_of(row["task_id"])].update(["bare", "fair" * is_fair])
                    if not is_fair:
                        _show("unfair", row)
    for half, count in counts.items():
        what = f"Refuted, of answers that fail only the plus tests ({half})"
        yield _share(what, count["refuted"], count["wrong"])
        measured = f"{count['also refuted']} of {count['right']}"
        yield Figure(f"Refuted, of answers that pass the plus tests ({half})", "", measured)
        what = f"Counterexamples that meet the removed contract ({half})"
        yield _share(what, count["fair"], count["bare"])


def bench_mutants() -> Iterator[Figure]:
    """One wrong mutant of each problem, and if possible one that passes the base tests.

    Every tool is told the contract, and gets 5 s of CPU time. We get the base inputs as examples,
    and the peers get type hints that are made from them.
    """
    require_peers()
    misses = {half: Counter[str]() for half in HALVES}
    with Sandbox(replace(LIMITS, timeout_s=0.3)) as box:

        def tried(record: dict[str, Any]) -> None:
            if wrong := wrong_mutants(record, box, 8):
                mutant = max(wrong, key=lambda each: each.passes_base)
                found = _found_by(mutant, box)
                missed = [tool for tool in found if not found[tool]]
                misses[half_of(record["task_id"])].update(["all", "subtle" * mutant.passes_base])
                misses[half_of(record["task_id"])].update(missed)
                print(record["task_id"], "missed by", missed, file=sys.stderr)

        with ThreadPoolExecutor(box.workers) as threads:
            list(threads.map(tried, _sample(MUTATED_PROBLEMS)))
    for half, missed in misses.items():
        best = min(missed["ghostwriter"], missed["CrossHair"])
        yield Figure(
            f"Missed, of {missed['all']} mutants, {missed['subtle']} of which pass the examples "
            f"({half})",
            f"half of ghostwriter's {missed['ghostwriter']} and CrossHair's {missed['CrossHair']}",
            str(missed["ours"]),
            2 * missed["ours"] <= best,
        )


def bench_rewrites() -> Iterator[Figure]:
    """From the examples alone, with no contract."""
    verdicts = {half: Counter[str]() for half in HALVES}
    with Sandbox() as box, ThreadPoolExecutor(box.workers + 1) as threads:

        def tried(record: dict[str, Any]) -> None:
            reference = reference_of(record)
            if (source := rewritten(reference)) != reference:
                verdict = _verdict(record, source, reference, box)
                verdicts[half_of(record["task_id"])][verdict] += 1
                if verdict != "passed":
                    print(record["task_id"], verdict, file=sys.stderr)

        list(threads.map(tried, _sample(REWRITTEN_PROBLEMS)))
    for half, count in verdicts.items():
        measured = f"{count['refuted']} of {count.total()}, and {count['none']} with no verdict"
        yield Figure(f"Equivalent rewrites refuted ({half})", "0", measured, not count["refuted"])


def _sample(count: int) -> list[dict[str, Any]]:
    rng = random.Random(0)
    names = "HumanEvalPlus", "MbppPlus"
    return [record for name in names for record in rng.sample(evalplus(name), count // 2)]


def _results(
    samples: Path, records: dict[str, Any], changes: dict[str, Any], folder: Path, *options: str
) -> tuple[list[dict[str, Any]], float]:
    problems, out = folder / "problems.jsonl", folder / "results.jsonl"
    problems.write_text("".join(json.dumps(each | changes) + "\n" for each in records.values()))
    command = "eval", samples, "--problems", problems, "--out", out, "--workers", 2, *options
    _, seconds = run_command("synth", *command)
    return list(map(json.loads, out.read_text().splitlines())), seconds


def _meets_contract(record: dict[str, Any], arguments: list[Any], box: Sandbox) -> bool:
    source = f"{record['prompt']}{record['contract']}\n"
    return box.run(source, call=record["entry_point"], args=arguments).ok


class _MeteredSandbox(Sandbox):
    cpu_s = 0.0

    def run(self, source: Any, **fields: Any) -> Result:
        result = super().run(source, **fields)
        self.cpu_s += result.cpu_s
        return result


def _found_by(mutant: Mutant, box: Sandbox) -> dict[str, bool]:
    record, reference = mutant.record, reference_of(mutant.record)
    names = list(SandboxedFunction(File(reference, ""), record["entry_point"], box).defaults)
    began_s = time.thread_time()
    with _MeteredSandbox(workers=1) as own:
        verdict = _verdict(record, mutant.source, _with_contract(reference, record), own)
    ours = verdict == "refuted" and time.thread_time() - began_s + own.cpu_s <= BUDGET_S
    return {"ours": ours} | peers_find(record, names, base_inputs(record), reference, mutant.source)


def _with_contract(reference: str, record: dict[str, Any]) -> str:
    """As the reference's own asserts."""
    tree = parse(reference)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == record["entry_point"]:
            node.body[:0] = parse(textwrap.dedent(record["contract"])).body
    return ast.unparse(tree)


def _verdict(record: dict[str, Any], source: str, reference: str, box: Sandbox) -> str:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "tested.py"), Path(folder, "reference.py")]
        for path, text in zip(paths, (source, reference), strict=True):
            path.write_text(text)
        named = (f"{path}:{record['entry_point']}" for path in paths)
        try:
            return verify(*named, examples=base_inputs(record), sandbox=box).verdict
        except InputError:
            return "none"


def _share(what: str, part: int, whole: int) -> Figure:
    return Figure(what, "90%", f"{part} of {whole}", part >= 0.9 * whole)


def _show(kind: str, row: dict[str, Any]) -> None:
    print(kind, row["task_id"], row.get("counterexample", ""), row["detail"], file=sys.stderr)
