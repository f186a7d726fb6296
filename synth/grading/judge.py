"""What the three kinds of tests share: code, calls, and standard input and output."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import TypeVar

from sandbox import Limits, Sandbox
from synth.grading.grades import FAULTY, NOT_RUN, Failure, Grade
from synth.grading.model import CannotRun, Faulty, Problem

REFERENCE_TIME = 4
"""A reference gets this many times an answer's limit, and a paced answer as many times its time."""
ALL_TESTS_TIME = 20
"""All the tests of a paced problem together get at most this many times the limit."""

_Done = TypeVar("_Done")


class Judge:
    """Grades the answers to one problem in one sandbox, from any number of threads."""

    names: tuple[str, ...] = ()
    """What an answer has to define."""

    def __init__(self, problem: Problem, count: int) -> None:
        self.problem, self.count = problem, count
        self.fault = Faulty(problem.fault) if problem.fault else None
        self.is_prepared = False
        self._preparing = Lock()

    def grade(self, source: str, box: Sandbox, *, every_test: bool) -> Grade:
        """Without `every_test`, the answer's first failure ends its run."""
        with self._preparing:
            if not self.is_prepared:
                self.unless_faulty(lambda: self.prepare(box))
                self.is_prepared = True
        return self.unless_faulty(lambda: self.run(source, box, every_test))

    def unless_faulty(self, work: Callable[[], _Done]) -> _Done | Grade:
        """What the work gives, or else the grade that says why the problem cannot judge."""
        if self.fault is None:
            try:
                return work()
            except Faulty as fault:
                self.fault = fault.with_traceback(None)
        status = "rejected" if isinstance(self.fault, CannotRun) else "error"
        return self.not_run(FAULTY, str(self.fault), status)

    def not_run(self, cause: str, reason: str, status: str = "error") -> Grade:
        failure = Failure(cause=cause, message=reason, detail=reason)
        tests = (NOT_RUN,) * self.count
        return Grade(task_id=self.problem.task_id, status=status, tests=tests, failure=failure)

    def prepare(self, box: Sandbox) -> None:
        """Run the reference, if there is one. Raises `Faulty`."""
        raise NotImplementedError

    def run(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        raise NotImplementedError


def scaled(limits: Limits, problem: Problem, times: float) -> Limits:
    """EvalPlus's problems, which are the paced ones, were made for four times the memory."""
    memory_mb = min(limits.memory_mb * (4 if problem.paced else 1), 2**21)
    return replace(limits, timeout_s=min(limits.timeout_s * times, 2**21), memory_mb=memory_mb)
