"""Problems, in HumanEval's format or MBPP's."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.errors import InputError, unknown
from synth.grading.records import Record, read_records


@dataclass(frozen=True, kw_only=True)
class Problem:
    task_id: str
    test: str
    """Python that defines `check(candidate)`, or that asserts at its top level."""
    prompt: str = ""
    """The code that a completion continues. The tests take their helpers from it."""
    entry_point: str = ""
    """What `check` is given: a name, or an expression such as `Solution().solve`."""
    reference: str = ""
    """A known solution. It never runs: it shows which names an answer has to define."""


ProblemLike = Problem | Mapping[str, Any]
Problems = str | os.PathLike[str] | ProblemLike | Iterable[ProblemLike]


def read_problems(problems: Problems) -> list[Problem]:
    """Problems from a file, from one record or several, or from a dict of records by id."""
    if isinstance(problems, str | os.PathLike):
        found = [_problem(record, {}) for record in read_records(Path(problems))]
        if not found:
            raise InputError(f"{problems} holds no problems")
        return found
    return [
        item
        if isinstance(item, Problem)
        else _problem(Record(item, f"problem {key}"), {"task_id": str(key), "prompt": ""})
        for key, item in _keyed(problems)
    ]


class Catalogue:
    """Finds a problem by any usual spelling of its id: `2`, `"2"` and `"Mbpp/2"` are one."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self._by_id: dict[str, Problem] = {}
        for problem in problems:
            if self._by_id.setdefault(problem.task_id, problem) != problem:
                raise InputError(f"two different problems have the task_id {problem.task_id!r}")
        self._by_alias: dict[str, list[Problem]] = {}
        for task_id, problem in self._by_id.items():
            self._by_alias.setdefault(_alias(task_id), []).append(problem)

    def __len__(self) -> int:
        return len(self._by_id)

    def problem_of(self, record: Record) -> Problem:
        task_id = record.task_id()
        if task_id in self._by_id:
            return self._by_id[task_id]
        if len(alike := self._by_alias.get(_alias(task_id), [])) == 1:
            return alike[0]
        raise record.error(str(unknown("task_id", task_id, self._by_id))[:300])


def _alias(task_id: str) -> str:
    return task_id.casefold().removeprefix("mbpp/")


def _keyed(problems: ProblemLike | Iterable[ProblemLike]) -> Iterator[tuple[object, Any]]:
    if isinstance(problems, Problem):
        yield 0, problems
    elif not isinstance(problems, Mapping):
        yield from enumerate(problems)
    elif all(isinstance(value, Problem | Mapping) for value in problems.values()):
        yield from problems.items()
    else:
        yield 0, problems


def _problem(record: Record, defaults: dict[str, str]) -> Problem:
    task_id = record.task_id(defaults.get("task_id"))
    if record.has("test_list"):  # MBPP, whose "prompt" is prose
        setup = [*record.texts("test_imports", []), record.text("test_setup_code", "")]
        tests = [test.strip() for test in record.texts("test_list")]
        return Problem(
            task_id=task_id, test="\n".join(setup + tests), reference=record.text("code", "")
        )
    if not record.has("test"):
        raise record.error('a problem needs "test" (as in HumanEval) or "test_list" (as in MBPP)')
    return Problem(
        task_id=task_id,
        prompt=record.text("prompt", defaults.get("prompt")),
        test=record.text("test"),
        entry_point=record.text("entry_point", "").strip(),
    )
