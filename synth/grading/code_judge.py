"""Judging answers by tests that are code."""

from dataclasses import replace

from sandbox import Limits, Result, Sandbox
from synth.grading.grades import REFUSAL, Grade, grade_from
from synth.grading.harness import harness_for
from synth.grading.jobs import jobs_for
from synth.grading.judge import PATIENCE, REFERENCE_TIME, Judge, scaled
from synth.grading.model import Problem
from synth.grading.pruning import prune
from synth.support.errors import InputError

_LOADING_ERRORS = REFUSAL, "ImportError", "ModuleNotFoundError", "SyntaxError"


class CodeJudge(Judge):
    def __init__(self, problem: Problem) -> None:
        self.harness = harness_for(problem)
        super().__init__(problem, self.harness.count)
        self.names = self.harness.required
        self.reference_s = 0.0

    def prepare(self, box: Sandbox) -> str:
        if not self.harness.reference:
            return self.harness.fault
        limits = scaled(
            box.limits, self.problem, PATIENCE if self.problem.paced else REFERENCE_TIME
        )
        results = self._results(self.harness.reference, box, limits, every_test=False)
        self.reference_s = results[0].cpu_s
        grade = grade_from(self.harness, results)
        self.count = len(grade.tests)  # Running shows the unit tests that are generated.
        self.harness = replace(self.harness, count=self.count)
        if (failure := grade.failure) and failure.cause == REFUSAL:
            self._require_loadable_tests(failure.cause, failure.message, box)
            return ""  # An answer may do without what was refused.
        return f"its reference fails: {failure.detail}" if failure else ""

    def run(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        extra = REFERENCE_TIME * self.reference_s / box.limits.timeout_s * self.problem.paced
        limits = scaled(box.limits, self.problem, 1 + extra)
        grade = grade_from(self.harness, self._results(source, box, limits, every_test))
        if grade.failure and grade.failure.cause in _LOADING_ERRORS:
            self._require_loadable_tests(grade.failure.cause, grade.failure.message, box)
        return grade

    def _results(self, source: str, box: Sandbox, limits: Limits, every_test: bool) -> list[Result]:
        harness = self.harness
        first, *others = jobs_for(source, harness, limits, every_test=every_test)
        result = box.run(first)
        wanted = {*harness.required, *harness.optional, *harness.relied_on}
        if result.error and result.error.type == "PolicyError" and (rest := prune(source, wanted)):
            first, *others = jobs_for(rest, harness, limits, every_test=every_test)
            result = box.run(first)
        return [result, *map(box.run, others if every_test or result.value is True else ())]

    def _require_loadable_tests(self, cause: str, message: str, box: Sandbox) -> None:
        """Tests that fail in the same way with no answer at all are not the answer's fault."""
        harness = replace(self.harness, required=())
        if cause == "ImportError" and harness.units and harness.units.module:
            return  # The answer lacks a name, as no answer at all would.
        job = jobs_for("", harness, box.limits, every_test=False)[0]
        alone = grade_from(harness, [box.run(job)]).failure
        if alone and (alone.cause, alone.message) == (cause, message):
            is_module = cause == REFUSAL and not (harness.units and alone.test)
            advice = ", or add it to the sandbox's modules" * is_module
            task_id = self.problem.task_id
            raise InputError(f"the tests of problem {task_id} cannot run: {alone.detail}{advice}")
