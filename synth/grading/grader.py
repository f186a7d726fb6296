"""Grading answers in memory, on warm workers."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import tee
from typing import Any, Literal

from sandbox import Job, Limits, Result, Sandbox
from synth.errors import InputError
from synth.grading.harness import Harness, harness_for
from synth.grading.inside import driver_source
from synth.grading.problems import Catalogue, Problems, read_problems
from synth.grading.pruning import prune
from synth.grading.records import Record
from synth.grading.samples import Sample, sample_from

LIMITS = Limits(timeout_s=3.0, memory_mb=1024, output_kb=16384)
"""human-eval's time limit. It has no others, so these are roomy."""

Outcome = Literal["passed", "failed", "not run"]

_CAUSES = {
    "timeout": "time limit",
    "memory": "memory limit",
    "output": "output limit",
    "crashed": "crash",
    "PolicyError": "policy refusal",
    "SourceTooLong": "source too long",
}


@dataclass(frozen=True, kw_only=True)
class Failure:
    """The first thing that went wrong."""

    cause: str
    """"wrong answer", "syntax error", "policy refusal", "time limit", an exception's name, ..."""
    message: str
    """The exception's own text."""
    detail: str
    """One line for a person: the values that differed, or the error and its line."""
    test: str | None = None
    """The source of the test, if it happened in one."""
    expected: Any = None
    actual: Any = None
    """For a wrong answer. A value that is not plain data, or is huge, is given as text."""


@dataclass(frozen=True, kw_only=True)
class Grade:
    task_id: str
    status: str
    """As in `sandbox.Result`: "ok" if every test passed, and "error" for a wrong answer."""
    tests: tuple[Outcome, ...]
    """The outcome of each test, in the problem's order."""
    failure: Failure | None

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def score(self) -> float:
        """The share of the tests that passed. It is 1 only if the answer passed."""
        right = self.tests.count("passed")
        return 1.0 if self.passed else min(right, len(self.tests) - 1) / len(self.tests)

    @property
    def result(self) -> str:
        """In human-eval's words."""
        if self.failure is None:
            return "passed"
        return "timed out" if self.status == "timeout" else f"failed: {self.failure.message}"


def grade(
    answers: Iterable[str | Mapping[str, Any]] | Mapping[Any, str],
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
    for sample in samples:
        harness_for(sample.problem)
    with nullcontext(sandbox) if sandbox else Sandbox(LIMITS) as box:
        return list(examine(samples, box, every_test=True))


def examine(samples: Iterable[Sample], box: Sandbox, *, every_test: bool) -> Iterator[Grade]:
    """Grades, lazily and in order. Without `every_test`, an answer's first failure ends its run."""
    sent, awaited = tee((sample, harness_for(sample.problem)) for sample in samples)
    results = box.map(_job(sample.program(), harness, every_test) for sample, harness in sent)
    for result, (sample, harness) in zip(results, awaited, strict=True):
        refused = result.error and result.error.type == "PolicyError"
        if refused and (rest := prune(sample.program(), {*harness.required, *harness.optional})):
            result = box.run(_job(rest, harness, every_test))
        yield _grade(sample.problem.task_id, harness, result)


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
    answers, catalogue = list(answers), None
    for index, answer in enumerate(answers):
        is_bare = isinstance(answer, str)
        record = Record({"completion": answer} if is_bare else answer, f"answer {index}")
        if record.has("task_id"):
            catalogue = catalogue or Catalogue(known)
            problem = catalogue.problem_of(record)
        elif len(known) in (1, len(answers)):
            problem = known[index % len(known)]
        else:
            raise InputError(
                f"cannot pair {len(answers)} answers with {len(known)} problems: "
                'give one problem, one for each answer, or a "task_id" in each answer'
            )
        yield sample_from(record, problem, extract=extract)


def _job(source: str, harness: Harness, every_test: bool) -> Job:
    names = harness.required, harness.optional, harness.functions, harness.shared_classes
    return Job(
        source,
        driver=driver_source(),
        libraries=tuple(filter(None, (harness.helpers, harness.tests))),
        args=(harness.helpers, harness.tests, *names, every_test),
    )


def _grade(task_id: str, harness: Harness, result: Result) -> Grade:
    if result.ok and result.value is None:
        kind, message, _ = result.reports[-1]
        advice = ", or add it to the sandbox's modules" * ("the module" in message)
        raise InputError(f"the tests of problem {task_id} cannot run: {kind}: {message}{advice}")
    tests: list[Outcome] = ["not run"] * len(harness.test_texts)
    status, failure = result.status, None
    for report in result.reports:
        if "passed" not in report:
            status, failure = "error", _reported_failure(report, harness)
        elif tests[report["test"]] != "failed":
            tests[report["test"]] = "passed" if report["passed"] else "failed"
    if failure is None and (error := result.error):
        cause = _CAUSES.get(error.type if status == "rejected" else status)
        cause = cause or ("syntax error" if status == "rejected" else error.type)
        failure = Failure(cause=cause, message=error.message, detail=str(error))
    if failure is None and result.value != "passed":  # the answer got in the way of the report
        status, failure = "error", Failure(cause="unreported", message="", detail="a test failed")
    if failure and failure.cause == _CAUSES["PolicyError"]:
        status = "rejected"
    return Grade(task_id=task_id, status=status, tests=tuple(tests), failure=failure)


def _reported_failure(report: dict[str, Any], harness: Harness) -> Failure:
    test = None if report["number"] is None else harness.test_texts[report["number"]]
    kind, message = report["type"], report["message"]
    if "values" not in report:
        where = f"line {report['line']}: " if report["line"] else ""
        detail = f"{where}{kind}: {message}".removesuffix(": ")
        return Failure(cause=_CAUSES.get(kind, kind), message=message, detail=detail, test=test)
    (expected_text, expected), (actual_text, actual) = (_shown(*v) for v in report["values"])
    return Failure(
        cause="wrong answer",
        message=message,
        detail=f"expected {expected_text[:200]}, got {actual_text[:200]}",
        test=test,
        expected=expected,
        actual=actual,
    )


def _shown(text: str, *value: Any) -> tuple[str, Any]:
    """The text stands in for a value that could not travel. Addresses would differ run to run."""
    if value:
        return text, value[0]
    text = re.sub(r" at 0x[0-9a-f]+", "", text)
    return text, text
