"""Reading a grade from what the driver reported, where the tests are code."""

import re
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sandbox import Result
from synth.grading.grades import CAUSES, NOT_RUN, REFUSAL, Failure, Grade, failure_from
from synth.grading.harness import Harness


def grade_from(harness: Harness, results: list[Result]) -> Grade:
    """A test has passed only if it did in every job."""
    first, *others = (_grade_from(harness, result) for result in results)
    for other in others:
        pairs = zip_longest(first.tests, other.tests, fillvalue=NOT_RUN)
        tests = tuple(two if one in ("passed", "skipped") else one for one, two in pairs)
        first = replace(other if first.passed else first, tests=tests)
    return first


def _grade_from(harness: Harness, result: Result) -> Grade:
    tests = [NOT_RUN] * harness.count
    status, failure = result.status, None
    for report in result.reports:
        if "collected" in report:
            tests[len(harness.test_texts) :] = [NOT_RUN] * report["collected"]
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
        return Failure(cause=CAUSES.get(kind, kind), message=message, detail=detail, test=test)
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
