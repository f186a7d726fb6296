"""Judging answers by inputs and outputs. The outputs are compared here, outside the sandbox."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from sandbox import Sandbox
from synth.grading.checker import Checker
from synth.grading.grades import NOT_RUN, REFUSAL, Failure, Grade
from synth.grading.judge import REFERENCE_TIME, Judge, scaled
from synth.grading.model import Faulty, InputTests, Problem
from synth.grading.pruning import prune
from synth.grading.samples import Sample
from synth.source.implied import with_implied_imports

SHOWN = 200


class FailedCase(NamedTuple):
    """How one case went wrong. A case that went right is None."""

    status: str
    failure: Failure


class CaseJudge(Judge):
    def __init__(self, problem: Problem, cases: InputTests) -> None:
        super().__init__(problem, len(cases.inputs))
        self.cases = cases

    def run_cases(
        self, source: str, box: Sandbox, every_test: bool
    ) -> Generator[FailedCase | None, None, None]:
        """One for each case, in order, for as long as they are wanted."""
        raise NotImplementedError

    def prepare(self, box: Sandbox) -> None:
        if not self.problem.reference:
            return
        source = Sample(self.problem, self.problem.reference).program(self.names) or ""
        failure = self.run(source, box, False).failure
        if failure and failure.cause not in (REFUSAL, "time limit"):
            raise Faulty(f"its reference fails: {failure.detail}")

    def run(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        grade = self._grade(source, box, every_test)
        is_refused = grade.failure and grade.failure.cause == REFUSAL
        if is_refused and self.names and (rest := prune(source, {*self.names, "Solution"})):
            return self._grade(rest, box, every_test)
        return grade

    def _grade(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        added = 0
        if self.cases.implied_imports:
            source, added = with_implied_imports(source)
        tests = [NOT_RUN] * self.count
        first = None
        with closing(self.run_cases(source, box, every_test)) as cases:
            for index, failed in enumerate(cases):
                tests[index] = "failed" if failed else "passed"
                if failed and not first:
                    first = failed._replace(failure=self._placed(failed.failure, index, added))
                # After a limit, each further test could cost as much again.
                if failed and not (every_test and failed.status == "error"):
                    break
        base = self.cases.base
        return Grade(
            task_id=self.problem.task_id,
            status=first.status if first else "ok",
            tests=tuple(tests),
            failure=first.failure if first else None,
            base_passed=None if base is None else set(tests[:base]) <= {"passed"},
        )

    def _placed(self, failure: Failure, index: int, lines_added: int) -> Failure:
        detail = re.sub(r"^line (\d+)", lambda n: f"line {int(n[1]) - lines_added}", failure.detail)
        test = self.cases.inputs[index]
        return replace(failure, detail=f"test {index + 1}: {detail}", test=test[:10_000])

    def is_right(self, box: Sandbox, index: int, expected: Any, actual: Any) -> bool:
        if not self.cases.checker:
            return self.cases.rule(self.cases.inputs[index], expected, actual)
        limits = scaled(box.limits, self.problem, REFERENCE_TIME)
        return self._checker.accepts(box, limits, self.checker_input(index), expected, actual)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self.cases.checker)

    def checker_input(self, index: int) -> Any:
        return self.cases.inputs[index]


def wrong_answer(expected: Any, actual: Any, shown: tuple[str, str]) -> FailedCase:
    detail = f"expected {shown[0][:SHOWN]}, got {shown[1][:SHOWN]}"
    failure = Failure(
        cause="wrong answer", message=detail, detail=detail, expected=expected, actual=actual
    )
    return FailedCase("error", failure)
