"""What grading says of an answer."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from sandbox import Error

TestResult = Literal["passed", "failed", "skipped", "not run"]

NOT_RUN: TestResult = "not run"

REFUSAL, FAULTY = "policy refusal", "faulty problem"
CAUSES = {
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
        return 1.0 if self.passed else max(min(right, count - 1), 0) / max(count, 1)

    @property
    def result(self) -> str:
        """In human-eval's words."""
        if self.failure is None:
            return "passed"
        return "timed out" if self.status == "timeout" else f"failed: {self.failure.message}"


class Verdict(NamedTuple):
    """What the results file adds to a sample."""

    result: str
    passed: bool
    status: str
    cause: str | None
    detail: str | None
    base_passed: bool | None = None
    """Left out unless the problem has base tests."""


def verdict_of(grade: Grade) -> Verdict:
    cause, detail = (f.cause, f.detail) if (f := grade.failure) else (None, None)
    return Verdict(grade.result, grade.passed, grade.status, cause, detail, grade.base_passed)


def cannot_run(status: str, cause: str | None) -> bool:
    """Whether a problem's tests cannot run at all. If no other's can, the input is at fault."""
    return (status, cause) == ("rejected", FAULTY)


def combined(grades: list[Grade]) -> Grade:
    """One grade from those of a problem's several kinds of tests. Its code counts as base tests."""
    if len(grades) == 1:
        return grades[0]
    code, cases = grades
    base_passed = cases.base_passed and code.passed
    worse = cases if code.passed else code
    return replace(worse, tests=code.tests + cases.tests, base_passed=base_passed)


def failure_from(status: str, error: Error) -> Failure:
    cause = CAUSES.get(error.type if status == "rejected" else status)
    cause = cause or ("syntax error" if status == "rejected" else error.type)
    return Failure(cause=cause, message=error.message, detail=str(error))
