"""What grading says of an answer, and how that is read from the results of its jobs."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Literal

from sandbox import Error, Result
from synth.grading.harness import Harness

TestResult = Literal["passed", "failed", "skipped", "not run"]

_NOT_RUN: TestResult = "not run"

REFUSAL, FAULTY = "policy refusal", "faulty problem"
_CAUSES = {
    "timeout": "time limit",
    "memory": "memory limit",
    "output": "output limit",
    "crashed": "crash",
    "PolicyError": REFUSAL,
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
    """The source of the test, or the name of the unit test, if it happened in one."""
    expected: Any = None
    actual: Any = None
    """For a wrong answer. A value that is not plain data, or is huge, is given as text."""


@dataclass(frozen=True, kw_only=True)
class Grade:
    task_id: str
    status: str
    """As in `sandbox.Result`: "ok" if every test passed, and "error" for a wrong answer."""
    tests: tuple[TestResult, ...]
    """The outcome of each test, in the problem's order."""
    failure: Failure | None
    base_passed: bool | None = None
    """Whether it passed the base tests, where a problem has those, as EvalPlus's do."""

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def score(self) -> float:
        """The share of the tests that passed, of those not skipped. It is 1 only for a pass."""
        right, count = self.tests.count("passed"), len(self.tests) - self.tests.count("skipped")
        return 1.0 if self.passed else right and min(right, count - 1) / count

    @property
    def result(self) -> str:
        """In human-eval's words."""
        if self.failure is None:
            return "passed"
        return "timed out" if self.status == "timeout" else f"failed: {self.failure.message}"


def is_unusable(status: str, cause: str | None) -> bool:
    """Whether a problem's tests cannot run at all. If no other's can, the input is at fault."""
    return (status, cause) == ("rejected", FAULTY)


def not_run(task_id: str, count: int, cause: str, reason: str, status: str = "error") -> Grade:
    tests: list[TestResult] = ["not run"] * count
    failure = Failure(cause=cause, message=reason, detail=reason)
    return Grade(task_id=task_id, status=status, tests=tuple(tests), failure=failure)


def combined(grades: list[Grade]) -> Grade:
    """One grade from those of a problem's several kinds of tests. Its code counts as base tests."""
    if len(grades) == 1:
        return grades[0]
    code, cases = grades
    base_passed = cases.base_passed and code.passed
    worse = cases if code.passed else code
    return replace(worse, tests=code.tests + cases.tests, base_passed=base_passed)


def failure_from(status: str, error: Error) -> Failure:
    cause = _CAUSES.get(error.type if status == "rejected" else status)
    cause = cause or ("syntax error" if status == "rejected" else error.type)
    return Failure(cause=cause, message=error.message, detail=str(error))


def grade_from(harness: Harness, results: list[Result]) -> Grade:
    """A test has passed only if it did in every job."""
    first, *others = (_grade_from(harness, result) for result in results)
    for other in others:
        pairs = zip_longest(first.tests, other.tests, fillvalue=_NOT_RUN)
        tests = tuple(two if one in ("passed", "skipped") else one for one, two in pairs)
        first = replace(other if first.passed else first, tests=tests)
    return first


def _grade_from(harness: Harness, result: Result) -> Grade:
    tests = [_NOT_RUN] * harness.count
    status, failure = result.status, None
    for report in result.reports:
        if "collected" in report:
            tests[len(harness.test_texts) :] = [_NOT_RUN] * report["collected"]
        elif "outcome" not in report:
            status, failure = "error", _reported_failure(report, harness)
        elif tests[report["test"]] != "failed":
            tests[report["test"]] = report["outcome"]
    if failure is None and result.error:
        failure = failure_from(status, result.error)
    if failure is None and result.value is not True:  # the answer got in the way of the report
        status, failure = "error", Failure(cause="unreported", message="", detail="a test failed")
    if failure and failure.cause == REFUSAL:
        status = "rejected"
    return Grade(
        task_id=harness.problem.task_id, status=status, tests=tuple(tests), failure=failure
    )


def _reported_failure(report: dict[str, Any], harness: Harness) -> Failure:
    if name := report.get("name"):
        failure = _failure_in(name, report)
        return replace(failure, detail=f"{name}: {failure.detail}")
    number = report["number"]
    return _failure_in(None if number is None else harness.test_texts[number], report)


def _failure_in(test: str | None, report: dict[str, Any]) -> Failure:
    kind, message = report["type"], report["message"]
    if accusation := report.get("accusation"):
        return Failure(cause="wrong answer", message="", detail=accusation, test=test)
    if "values" not in report:
        where = f"line {report['line']}: " if report["line"] else ""
        detail = f"{where}{kind}: {message}".removesuffix(": ")
        return Failure(cause=_CAUSES.get(kind, kind), message=message, detail=detail, test=test)
    shown = {role: _shown(*value) for role, value in report["values"].items()}
    texts = {role: text[:200] for role, (text, _) in shown.items()}
    if "expected" in texts:
        detail = "expected {expected}, got {actual}".format_map(texts)
    elif "left" in texts:
        detail = "{left} is not {right}".format_map(texts)
    elif report.get("name"):
        detail = (message[:400] or "an assert failed") + "".join(
            f"; got {t}" for t in texts.values()
        )
    else:
        detail = " ".join((test or "an assert").split())[:200] + " failed"
        detail += f"; got {texts['actual']}" if texts else ""
    values = {role: shown[role][1] for role in shown.keys() & {"expected", "actual"}}
    return Failure(cause="wrong answer", message=message, detail=detail, test=test, **values)


def _shown(text: str, *value: Any) -> tuple[str, Any]:
    """The text stands in for a value that could not travel. Addresses would differ run to run."""
    if value:
        return text, value[0]
    text = re.sub(r" at 0x[0-9a-f]+", "", text)
    return text, text
