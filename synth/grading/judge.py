"""What the three kinds of tests share: code, calls, and standard input and output."""

from dataclasses import replace
from threading import Lock

from sandbox import Limits, Sandbox
from synth.grading.grades import FAULTY, Grade, not_run
from synth.grading.model import Problem

REFERENCE_TIME = 4
"""A reference gets this many times an answer's limit, and a paced answer as many times its time."""
PATIENCE = 20
"""All the tests of a paced problem together get at most this many times the limit."""


class Faulty(Exception):
    """The problem has turned out to be unable to judge an answer."""


class Judge:
    """Grades the answers to one problem in one sandbox, from any number of threads."""

    names: tuple[str, ...] = ()
    """What an answer has to define."""

    def __init__(self, problem: Problem, count: int) -> None:
        self.problem, self.count = problem, count
        self._fault = problem.fault or None
        self._preparing = Lock()

    def grade(self, source: str, box: Sandbox, *, every_test: bool) -> Grade:
        """Without `every_test`, the answer's first failure ends its run."""
        try:
            with self._preparing:
                if self._fault is None:
                    self._fault = self.prepare(box)
            if not self._fault:
                return self.run(source, box, every_test)
        except Faulty as reason:
            self._fault = str(reason)
        return self.not_run(FAULTY, self._fault)

    def not_run(self, cause: str, reason: str) -> Grade:
        return not_run(self.problem.task_id, self.count, cause, reason)

    def prepare(self, box: Sandbox) -> str:
        """Run the reference, if there is one. Returns why the problem is faulty, if it is."""
        raise NotImplementedError

    def run(self, source: str, box: Sandbox, every_test: bool) -> Grade:
        raise NotImplementedError


def scaled(limits: Limits, problem: Problem, times: float) -> Limits:
    """EvalPlus's problems, which are the paced ones, were made for four times the memory."""
    memory_mb = min(limits.memory_mb * (4 if problem.paced else 1), 2**21)
    return replace(limits, timeout_s=min(limits.timeout_s * times, 2**21), memory_mb=memory_mb)
