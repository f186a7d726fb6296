"""Grading answers in memory, on warm workers."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from sandbox import Job, Limits, Result, Sandbox
from synth.grading.grades import FAULTY, REFUSAL, Grade, grade_from, not_run
from synth.grading.harness import Harness, harness_for
from synth.grading.jobs import jobs_for
from synth.grading.problems import Catalogue, Problems, read_problems
from synth.grading.pruning import prune
from synth.grading.samples import NO_ANSWER, Sample, answer_in, names_an_answer
from synth.support.errors import InputError
from synth.support.records import Record

LIMITS = Limits(timeout_s=3.0, memory_mb=1024, output_kb=16384)
"""human-eval's time limit. It has no others, so these are roomy."""

REFERENCE_TIME = 4
"""A reference gets this many times an answer's limit, so that a slow one is not called wrong."""

_LOADING_ERRORS = REFUSAL, "ImportError", "ModuleNotFoundError", "SyntaxError"
_cached_harness = lru_cache(maxsize=1024)(harness_for)
_known_faults: WeakKeyDictionary[Sandbox, dict[int, str]] = WeakKeyDictionary()


def grade(
    answers: Iterable[str | Mapping[str, Any] | None] | Mapping[Any, str | None],
    problems: Problems,
    *,
    sandbox: Sandbox | None = None,
    extract: bool = False,
) -> list[Grade]:
    """Run each answer against every test of its problem. Returns a grade for each, in order.

    An answer is a sample as `synth eval` reads them, which names its problem by `task_id`, or a
    bare completion. Completions go with the problems by position, or all with a single problem,
    or by key if they are in a dict. A `sandbox` brings its own limits, and saves starting workers.
    """
    samples = list(_paired(answers, problems, extract))
    with nullcontext(sandbox) if sandbox else Sandbox(LIMITS) as box:
        return list(examine(samples, box, every_test=True))


def examine(samples: Iterable[Sample], box: Sandbox, *, every_test: bool) -> Iterator[Grade]:
    """Grades, lazily and in order. Without `every_test`, an answer's first failure ends its run.

    A problem's reference runs before the first of its samples that this sandbox meets.
    """
    faults = _known_faults.setdefault(box, {})
    sent = set(faults)

    def answers() -> Iterator[tuple[Harness, str | None, bool]]:
        for sample in samples:
            harness, problem = sample.harness, sample.harness.problem
            if harness.reference and hash(problem) not in sent:
                sent.add(hash(problem))
                yield harness, harness.reference, True
            is_faulty = harness.fault or faults.get(hash(problem))
            yield harness, None if is_faulty else sample.program(), False

    for harness, is_reference, outcome in _run(answers(), box, every_test):
        key = hash(harness.problem)
        if is_reference:
            failure = outcome.failure
            # A refusal says nothing of the tests: an answer may do without what was refused.
            is_wrong = failure and failure.cause != REFUSAL
            faults[key] = f"its reference fails: {failure.detail}" if failure and is_wrong else ""
        elif fault := harness.fault or faults.get(key):
            yield not_run(harness, FAULTY, fault)
        else:
            yield outcome


def _run(
    answers: Iterable[tuple[Harness, str | None, bool]], box: Sandbox, every_test: bool
) -> Iterator[tuple[Harness, bool, Grade]]:
    patient = replace(box.limits, timeout_s=min(box.limits.timeout_s * REFERENCE_TIME, 2**21))
    waiting: deque[tuple[Harness, str | None, bool, int]] = deque()

    def jobs_of(harness: Harness, source: str | None, is_reference: bool) -> list[Job]:
        if source is None:
            return [Job("")]  # It keeps the answer's place in the stream.
        limits = patient if is_reference else box.limits
        return jobs_for(source, harness, limits, every_test=every_test and not is_reference)

    def jobs() -> Iterator[Job]:
        for answer in answers:
            own = jobs_of(*answer)
            waiting.append((*answer, len(own)))
            yield from own

    stream = box.map(jobs())
    for first in stream:
        harness, source, is_reference, count = waiting.popleft()
        results = [first, *islice(stream, count - 1)]
        if source is None:
            yield harness, is_reference, not_run(harness, "no answer", NO_ANSWER)
            continue
        refused = first.error and first.error.type == "PolicyError"
        wanted = {*harness.required, *harness.optional, *harness.relied_on}
        if refused and (rest := prune(source, wanted)):
            results = list(map(box.run, jobs_of(harness, rest, is_reference)))
        _require_loadable_tests(harness, results[0], box, is_reference)
        yield harness, is_reference, grade_from(harness, results)


def _require_loadable_tests(
    harness: Harness, result: Result, box: Sandbox, is_reference: bool
) -> None:
    """Tests that fail in the same way with no answer at all are not the answer's fault."""
    failure = grade_from(harness, [result]).failure if result.reports else None
    if not failure or failure.cause not in _LOADING_ERRORS:
        return
    if is_reference and failure.cause != REFUSAL:
        return
    (job,) = jobs_for("", replace(harness, required=()), box.limits, every_test=False)
    alone = grade_from(harness, [box.run(job)]).failure
    if alone and (alone.cause, alone.message) == (failure.cause, failure.message):
        advice = ", or add it to the sandbox's modules" * (failure.cause == REFUSAL)
        task_id = harness.problem.task_id
        raise InputError(f"the tests of problem {task_id} cannot run: {alone.detail}{advice}")


def _paired(answers: Any, problems: Problems, extract: bool) -> Iterator[Sample]:
    known = read_problems(problems)
    if isinstance(answers, os.PathLike) or (
        isinstance(answers, str) and re.fullmatch(r"[\w./-]+\.jsonl?(\.gz)?", answers)
    ):
        raise InputError(f"grade takes answers in memory; for the file {answers}, use evaluate")
    if isinstance(answers, str) or (isinstance(answers, Mapping) and "task_id" in answers):
        answers = [answers]
    elif isinstance(answers, Mapping):
        answers = [{"task_id": key, "completion": text} for key, text in answers.items()]
    records = [
        Record(answer if isinstance(answer, Mapping) else {"completion": answer}, f"answer {index}")
        for index, answer in enumerate(answers)
    ]
    if records and not any(map(names_an_answer, records)):
        raise records[0].error(NO_ANSWER)
    catalogue, by_id = Catalogue(), {problem.task_id: problem for problem in known}
    for problem in known if any(record.has("task_id") for record in records) else ():
        catalogue.add(problem)
    for index, record in enumerate(records):
        if record.has("task_id"):
            problem = by_id[catalogue.id_in(record)]
        elif len(known) in (1, len(records)):
            problem = known[index % len(known)]
        else:
            raise InputError(
                f"cannot pair {len(records)} answers with {len(known)} problems: "
                'give one problem, one for each answer, or a "task_id" in each answer'
            )
        yield Sample(_cached_harness(problem), *answer_in(record), extract)
