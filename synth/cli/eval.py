"""`synth eval`: grade a file of samples."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import Literal

from synth.cli.options import Json, Modules, Ray, Waive, Workers
from synth.cli.terminal import notices, notify, print_json, say
from synth.grading import LIMITS, Evaluation, evaluate
from synth.support.errors import InputError

DEFAULT_K = "1,10,100"
LOG_EVERY_SECONDS = 10.0
FAULT_WIDTH = 400
REASONS_SHOWN = 8


def command(
    samples: Path,
    /,
    *,
    problems: Path,
    k: str = DEFAULT_K,
    timeout: float = LIMITS.timeout_s,
    memory_mb: float = LIMITS.memory_mb,
    extract: bool = False,
    explore: bool = False,
    save_tests: Path | None = None,
    seed: int = 0,
    out: Path | None = None,
    modules: Modules = (),
    isolation: Literal["process", "worker"] = "process",
    waive: Waive = (),
    workers: Workers = None,
    ray: Ray = None,
    json: Json = False,
) -> int:
    """Grade generated programs against their problems' tests.

    If it is interrupted, run it again: it goes on from the verdicts that it has.

    Args:
        samples: JSON Lines, JSON or Parquet. Each has "task_id", and "completion" or
            "solution".
        problems: The problems: HumanEval, MBPP, EvalPlus, APPS, TACO, LiveCodeBench, CodeContests
            or unit tests, as JSON Lines, JSON or Parquet.
        k: The values of k for pass@k, with commas between.
        timeout: Seconds of CPU time for one sample; for tests by input and output, for each test.
        memory_mb: Memory for one sample.
        extract: Cut the code out of chat replies.
        explore: Also try each sample that passes against the problem's reference, on new inputs.
        save_tests: Write the problems again, with added tests that catch every sample that
            exploring refuted.
        seed: Chooses the inputs for --explore.
        out: Where to write the verdicts, if not SAMPLES_results.jsonl.
        isolation: "worker" reuses a process: faster, for samples from a source that you control.
    """
    sizes = _parse_k(k)
    try:
        limits = replace(LIMITS, timeout_s=timeout, memory_mb=memory_mb)
        with _showing_progress() as showing:
            evaluation = evaluate(
                samples,
                problems,
                k=sizes,
                out=out,
                extract=extract,
                limits=limits,
                modules=modules,
                isolation=isolation,
                waive=waive,
                workers=workers,
                ray=ray,
                explore=explore,
                save_tests=save_tests,
                seed=seed,
                progress=partial(showing, "Graded", "samples"),
                exploring_progress=partial(showing, "Explored", "problems"),
            )
    except ValueError as error:
        raise InputError(str(error)) from None
    except KeyboardInterrupt:
        notify("Interrupted. Run the same command again to go on from here.")
        raise
    if json:
        print_json(evaluation.as_json())
    else:
        say("\n".join(_report(evaluation)))
    _advise(evaluation, [] if k == DEFAULT_K else sizes)
    return 0


def _parse_k(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() and len(word) < 10 for word in words):
        raise InputError(f"--k takes whole numbers, such as {DEFAULT_K}, not {text!r}")
    return [int(word) for word in words]


@contextmanager
def _showing_progress() -> Iterator[Callable[[str, str, int, int], None]]:
    """A bar on a terminal; anywhere else a line now and then."""
    if notices.is_terminal:
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=notices, transient=True) as bar:
            task = bar.add_task("Grading", total=None)
            yield lambda verb, _, done, total: bar.update(
                task, description=verb, completed=done, total=total
            )
        return
    due = time.monotonic() + LOG_EVERY_SECONDS

    def log(verb: str, things: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_EVERY_SECONDS
            notify(f"{verb} {done:,} of {total:,} {things}")

    yield log


def _report(evaluation: Evaluation) -> Iterator[str]:
    explored = evaluation.explored
    for size, score in evaluation.pass_at.items():
        base = evaluation.base_pass_at
        beside = f"  ({base[size]:.4f} on the base tests)" if base else ""
        if explored:
            beside = f"  ({explored.pass_at_before[size]:.4f} before exploring){beside}"
        yield f"{f'pass@{size}':<10}{score:.4f}{beside}"
    yield f"{evaluation.passed:,} of {evaluation.samples:,} samples passed"
    tables = {"Failed": evaluation.failures, "Refused by the sandbox": evaluation.refusals}
    if explored:
        yield f"Refuted by exploring: {explored.refuted:,}. Tests to add: {explored.added_tests:,}"
        tables["Problems not explored"] = dict(Counter(explored.unexplored.values()).most_common())
    for title, counts in tables.items():
        if not counts:
            continue
        yield f"\n{title}: {sum(counts.values()):,}"
        rows = list(counts.items())
        if len(rows) > REASONS_SHOWN + 1:
            rows[REASONS_SHOWN:] = [("others", sum(count for _, count in rows[REASONS_SHOWN:]))]
        for reason, count in rows:
            yield f"{count:>8,}  {' '.join(reason.split())[:160]}"
    if faults := evaluation.faulty_problems:
        yield f"\nFaulty problems: {len(faults):,}. Samples not scored: {evaluation.unscored:,}"
        for task_id, reason in faults.items():
            yield f"  {task_id}: {shorten(reason, FAULT_WIDTH, placeholder=' ...')}"
    yield f"\nVerdicts are in {evaluation.results}"


def _advise(evaluation: Evaluation, asked_for: list[int]) -> None:
    if evaluation.resumed:
        notify(f"Kept {evaluation.resumed:,} verdicts from an interrupted run.")
    if evaluation.unattempted:
        total = evaluation.problems + evaluation.unattempted
        notify(f"Only {evaluation.problems:,} of {total:,} problems have samples, and are scored.")
    for size in sorted(set(asked_for) - set(evaluation.pass_at)):
        notify(f"No pass@{size}: it needs at least {size} samples of every problem.")
    if evaluation.chat_replies:
        notify(f"Rejected samples that look like chat: {evaluation.chat_replies:,}. Try --extract.")
