"""What rewards and the server share: workers and problems that last from call to call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from typing import Any

from sandbox import Job, Result, Sandbox
from synth.grading import Grade, Problem, grade, read_problems
from synth.grading.grades import FAULTY
from synth.grading.problems import ID_KEYS, Problems
from synth.support.errors import InputError

CRASH_RUNS = 5
"""A crash is the program's own once it has happened this many times in a row."""


class FaultyProblem(InputError):
    """The problem cannot judge any answer, so there is no score to give."""


class RetryingSandbox(Sandbox):
    """Runs a job again if its process dies, since something else may have killed it."""

    def run(self, source: str | Job, **fields: Any) -> Result:
        return self._confirmed(super().run(source, **fields), source, fields)

    def run_each(self, source: str, stdins: Iterable[str], **fields: Any) -> Iterator[Result]:
        sent, noted = tee(stdins)
        for result, stdin in zip(super().run_each(source, sent, **fields), noted, strict=True):
            yield self._confirmed(result, source, fields | {"stdin": stdin})

    def _confirmed(self, result: Result, job: str | Job, fields: dict[str, Any]) -> Result:
        for _ in range(CRASH_RUNS - 1):
            if result.status != "crashed":
                break
            result = super().run(job, **fields)
        return result


class ProblemSet:
    """Problems that are read once, and that answers name by id."""

    def __init__(self, problems: Problems) -> None:
        self._by_id: dict[str, Problem] = {}
        for problem in read_problems(problems):
            if self._by_id.setdefault(problem.task_id, problem) != problem:
                raise InputError(f"two different problems have the id {problem.task_id!r}")

    def __len__(self) -> int:
        return len(self._by_id)

    def named_by(self, samples: Sequence[Mapping[str, Any]]) -> list[Problem]:
        """All of them if an id is not exact: `grade` knows its other spellings, or the nearest."""
        ids = {str(sample["task_id"]) for sample in samples}
        return [self._by_id[key] for key in (ids if ids <= self._by_id.keys() else self._by_id)]


def id_in(fields: Mapping[str, Any]) -> Any:
    """The id under the first key that has one, or None."""
    return next((fields[key] for key in ID_KEYS if fields.get(key) is not None), None)


def grade_or_raise(
    samples: Sequence[Mapping[str, Any]], problems: Problems, box: Sandbox, *, extract: bool
) -> list[Grade]:
    """Every grade that this returns says something of its answer."""
    grades = grade(samples, problems, sandbox=box, extract=extract)
    for each in grades:
        if each.failure and each.failure.cause == FAULTY:
            raise FaultyProblem(f"problem {each.task_id} is faulty: {each.failure.detail}")
    return grades
