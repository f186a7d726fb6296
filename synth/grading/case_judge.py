"""Judging answers by inputs and outputs. The outputs are compared here, outside the sandbox."""

import ast
import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from sandbox import Job, Sandbox, source_of
from synth.grading.grades import REFUSAL, Failure, Grade, TestResult
from synth.grading.implied import with_implied_imports
from synth.grading.inside import checking
from synth.grading.judge import REFERENCE_TIME, Faulty, Judge, scaled
from synth.grading.model import Cases, Problem
from synth.grading.outline import statements
from synth.grading.pruning import prune

SHOWN = 200
_ROLES = "in", "exp|ans|corr|jury|ref|want", "out|act|got|sub|user|part|res"
"""How the names of a checker's parameters begin: the input, the expected output, and the actual."""


class Miss(NamedTuple):
    """How one case went wrong. A case that went right is None."""

    status: str
    failure: Failure


class CaseJudge(Judge):
    def __init__(self, problem: Problem, cases: Cases) -> None:
        super().__init__(problem, len(cases.inputs))
        self.cases = cases

    def misses(
        self, source: str, box: Sandbox, every_test: bool
    ) -> Generator[Miss | None, None, None]:
        """One for each case, in order, for as long as they are wanted."""
        raise NotImplementedError

    def prepare(self, box: Sandbox) -> str:
        if not self.problem.reference:
            return ""
        failure = self.run(self.problem.reference, box, every_test=False).failure
        is_wrong = failure and failure.cause not in (REFUSAL, "time limit")
        return f"its reference fails: {failure.detail}" if failure and is_wrong else ""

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
        tests: list[TestResult] = ["not run"] * self.count
        first = None
        with closing(self.misses(source, box, every_test)) as misses:
            for index, miss in enumerate(misses):
                tests[index] = "failed" if miss else "passed"
                if miss and not first:
                    first = miss._replace(failure=self._placed(miss.failure, index, added))
                # After a limit, each further test could cost as much again.
                if miss and not (every_test and miss.status == "error"):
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
        name, order = _signature(self.cases.checker)
        arguments = self.checker_input(index), expected, actual
        limits = replace(scaled(box.limits, self.problem, REFERENCE_TIME), source_kb=2**12)
        call = name, [arguments[role] for role in order]
        result = box.run(
            Job(self.cases.checker, driver=source_of(checking), args=call, limits=limits)
        )
        if result.error:
            raise Faulty(f"its checker fails: {result.error}")
        if result.value not in (True, False, None):
            raise Faulty(f"its checker returns {result.value!r:.{SHOWN}}, and not True or False")
        # A checker that only asserts returns nothing.
        return bool(result.value) if "return" in self.cases.checker else result.value is None

    def checker_input(self, index: int) -> Any:
        return self.cases.inputs[index]


def wrong_answer(expected: Any, actual: Any, shown: tuple[str, str]) -> Miss:
    detail = f"expected {shown[0][:SHOWN]}, got {shown[1][:SHOWN]}"
    failure = Failure(
        cause="wrong answer", message="", detail=detail, expected=expected, actual=actual
    )
    return Miss("error", failure)


def _signature(checker: str) -> tuple[str, list[int]]:
    """The checker's function, and the role of each of its parameters."""
    for node in statements(checker) or []:
        match node:
            case ast.FunctionDef("check" | "checker", ast.arguments(args=[_, _, _] as parameters)):
                roles = [_role(parameter.arg) for parameter in parameters]
                return node.name, roles if sorted(roles) == [0, 1, 2] else [0, 1, 2]
    raise Faulty("its checker must be Python that defines check(input, expected, output)")


def _role(name: str) -> int:
    words = name.lower().removeprefix("std").split("_")
    fits = (role for role, starts in enumerate(_ROLES) if any(re.match(starts, w) for w in words))
    return next(fits, -1)
