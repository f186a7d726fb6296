"""Problems, in HumanEval's format or MBPP's."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.support.errors import InputError, unknown
from synth.support.records import Record, read_records

_UNSUPPORTED = """base_input plus_input input_output public_tests private_tests generated_tests
    public_test_cases private_test_cases""".split()  # noqa: SIM905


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
    """A known solution, whole or as a completion. If it fails the tests, they are faulty."""
    context: str = ""
    """Whatever else a model was told. An answer may use the globals of the tests that it names."""


ProblemLike = Problem | Mapping[str, Any]
Problems = str | os.PathLike[str] | ProblemLike | Iterable[ProblemLike]


def read_problems(problems: Problems) -> list[Problem]:
    """Problems from a file, from one record or several, or from a dict of records by id."""
    return list(stream_problems(problems))


def stream_problems(problems: Problems) -> Iterator[Problem]:
    if not isinstance(problems, str | os.PathLike):
        for key, item in _keyed(problems):
            if not isinstance(item, Problem):
                item = _problem(Record(item, f"problem {key}"), {"task_id": str(key), "prompt": ""})
            yield item
        return
    record = None
    for record in read_records(Path(problems)):
        yield _problem(record, {})
    if record is None:
        raise InputError(f"{problems} holds no problems")


class Catalogue:
    """Finds a problem's id by any usual spelling of it: `2`, `"2"` and `"Mbpp/2"` are one."""

    def __init__(self) -> None:
        self._hashes: dict[str, int] = {}
        self._by_alias: dict[str, set[str]] = {}

    def __len__(self) -> int:
        return len(self._hashes)

    def add(self, problem: Problem) -> None:
        if self._hashes.setdefault(problem.task_id, hash(problem)) != hash(problem):
            raise InputError(f"two different problems have the task_id {problem.task_id!r}")
        self._by_alias.setdefault(_alias(problem.task_id), set()).add(problem.task_id)

    def id_in(self, sample: Record) -> str:
        task_id = sample.task_id()
        if task_id in self._hashes:
            return task_id
        if len(alike := self._by_alias.get(_alias(task_id), ())) == 1:
            return min(alike)
        raise sample.error(str(unknown("task_id", task_id, self._hashes))[:300])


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
    if held := [f'"{key}"' for key in _UNSUPPORTED if record.fields.get(key)]:
        raise record.error(f"the tests under {' and '.join(held)} would not run; remove them")
    references = (record.fields.get(key) for key in ("canonical_solution", "code"))
    reference = next((text for text in references if isinstance(text, str) and text.strip()), "")
    entry_point = record.text("entry_point", "").strip()
    if record.has("test_list"):  # MBPP, whose "prompt" is prose
        setup = [*record.texts("test_imports", []), record.text("test_setup_code", "")]
        asserts = record.texts("test_list") + record.texts("challenge_test_list", [])
        prose = [str(record.fields.get(key) or "") for key in ("text", "prompt")]
        return Problem(
            task_id=task_id,
            test="\n".join([*setup, *map(str.strip, asserts), record.text("test", "")]),
            entry_point=entry_point,
            reference=reference,
            context="\n".join(prose + setup),
        )
    if not record.has("test"):
        raise record.error('a problem needs "test" (as in HumanEval) or "test_list" (as in MBPP)')
    return Problem(
        task_id=task_id,
        prompt=record.text("prompt", defaults.get("prompt")),
        test=record.text("test"),
        entry_point=entry_point,
        reference=reference,
    )
