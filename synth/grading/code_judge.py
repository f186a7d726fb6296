"""Judging answers by tests that are code."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from sandbox import Job, Limits, Result, Sandbox
from synth.grading.driver_reports import grade_from
from synth.grading.grades import REFUSAL, Grade
from synth.grading.harness import Harness, harness_for
from synth.grading.jobs import jobs_for
from synth.grading.judge import ALL_TESTS_TIME, REFERENCE_TIME, Judge, scaled
from synth.grading.model import CannotRun, Faulty, Problem
from synth.grading.pruning import prune

_LOADING_ERRORS = REFUSAL, "ImportError", "ModuleNotFoundError", "SyntaxError"


class Pending(NamedTuple):
    """Jobs to run, and what makes a grade of their results. A reference gets none."""

    jobs: list[Job]
    finish: Callable[[list[Result]], Grade | None]

    @classmethod
    def done(cls, grade: Grade | None) -> "Pending":
        return cls([], lambda _: grade)


class CodeJudge(Judge):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, 0)
        try:
            self.harness = harness_for(problem)
        except Faulty as fault:
            self.harness, self.fault = Harness(problem=problem, classes={}), fault
        self.count, self.names = self.harness.count, self.harness.required
        self.reference_s = 0.0

    def prepare(self, box: Sandbox) -> None:
        pending = self.begin_reference(box)
        pending.finish(list(map(box.run, pending.jobs)))

    def run(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        pending = self.begin_answer(source, box, every_test)
        grade = pending.finish(list(map(box.run, pending.jobs)))
        assert grade
        return grade

    def begin_reference(self, box: Sandbox) -> Pending:
        if self.is_prepared or self.fault or not (reference := self.harness.reference):
            return Pending.done(None)
        times = ALL_TESTS_TIME if self.problem.paced else REFERENCE_TIME
        limits = scaled(box.limits, self.problem, times)

        def finish(results: list[Result]) -> None:
            results = self._pruned(results, reference, box, limits)
            self.unless_faulty(lambda: self._learn(results, box))
            self.is_prepared = True

        return Pending(jobs_for(reference, self.harness, limits, every_test=False), finish)

    def begin_answer(self, source: str, box: Sandbox, every_test: bool) -> Pending:
        """It may be made before the reference is finished, unless the problem is paced."""
        extra = REFERENCE_TIME * self.reference_s / box.limits.timeout_s * self.problem.paced
        limits = scaled(box.limits, self.problem, 1 + extra) if self.problem.paced else box.limits

        def grade_of(results: list[Result]) -> Grade:
            grade = grade_from(self.harness, self._pruned(results, source, box, limits, every_test))
            if grade.failure and grade.failure.cause in _LOADING_ERRORS:
                self._require_loadable_tests(grade.failure.cause, grade.failure.message, box)
            return grade

        jobs = [] if self.fault else jobs_for(source, self.harness, limits, every_test=every_test)
        return Pending(jobs, lambda results: self.unless_faulty(lambda: grade_of(results)))

    def _learn(self, results: list[Result], box: Sandbox) -> None:
        """Take in how the reference did."""
        self.reference_s = results[0].cpu_s
        grade = grade_from(self.harness, results)
        self.count = len(grade.tests)  # Running shows the unit tests that are generated.
        self.harness = replace(self.harness, count=self.count)
        if (failure := grade.failure) and failure.cause != REFUSAL:
            raise Faulty(f"its reference fails: {failure.detail}")
        if failure:  # An answer may do without what was refused, but the tests cannot.
            self._require_loadable_tests(failure.cause, failure.message, box)

    def _pruned(
        self,
        results: list[Result],
        source: str,
        box: Sandbox,
        limits: Limits,
        every_test: bool = False,
    ) -> list[Result]:
        """The results that count. A refused source is tried again, less what it never runs."""
        harness, error = self.harness, results[0].error
        wanted = {*harness.required, *harness.optional, *harness.relied_on}
        if error and error.type == "PolicyError" and (rest := prune(source, wanted)):
            results = list(map(box.run, jobs_for(rest, harness, limits, every_test=every_test)))
        return results if every_test or results[0].value is True else results[:1]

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
            advice += '. If it is the answer, name it under "module"' * is_module
            task_id = self.problem.task_id
            raise CannotRun(f"the tests of problem {task_id} cannot run: {alone.detail}{advice}")
