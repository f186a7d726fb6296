"""Exploring every problem of an evaluation, and writing the problems again with added tests."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from sandbox import Sandbox
from synth.grading.exploring import AddedTest, Exploration, explore, with_tests
from synth.grading.grades import verdict_of
from synth.grading.problems import Problems, entries
from synth.grading.samples import Sample
from synth.grading.spool import Spool
from synth.support.errors import InputError
from synth.support.records import Record, writing_records
from synth.verification.literals import as_json

_IN_MEMORY = 256
"""Problems, with their passing answers."""


@dataclass
class Explorations:
    """By the id of each problem, except that `refuted` goes by the key of a verdict."""

    refuted: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What changes in the sample's line of the results."""
    tests: dict[str, list[AddedTest]] = field(default_factory=dict)
    unexplored: dict[str, str] = field(default_factory=dict)

    def add(self, samples: dict[str, Sample], exploration: Exploration) -> None:
        keys = list(samples)
        task_id = samples[keys[0]].problem.task_id
        if exploration.obstacle:
            self.unexplored[task_id] = exploration.obstacle
        self.tests[task_id] = list(exploration.tests)
        for at, (test, grade) in exploration.refuted.items():
            verdict = verdict_of(grade)
            detail = f"on a new input: {(verdict.detail or '').removeprefix('test 1: ')}"
            fields = verdict._replace(detail=detail)._asdict()
            del fields["base_passed"]
            found = {"counterexample": as_json(test.arguments), "assumed": exploration.assumed}
            self.refuted[keys[at]] = fields | found


def explore_passing(
    spool: Spool, box: Sandbox, seed: int, progress: Callable[[int, int], None]
) -> Explorations:
    def explored(samples: dict[str, Sample]) -> Exploration:
        return explore(next(iter(samples.values())).problem, [*samples.values()], box, seed)

    explorations, pending = Explorations(), spool.passing()
    total = sum(1 for _ in spool.passing())
    # While one thread draws inputs, the others keep the workers busy.
    threads = ThreadPoolExecutor(box.workers + 1, "explorer")
    try:
        while batch := list(islice(pending, _IN_MEMORY)):
            for samples, exploration in zip(batch, threads.map(explored, batch), strict=True):
                explorations.add(samples, exploration)
                progress(len(explorations.tests), total)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return explorations


def save_problems(path: Path, problems: Problems, explorations: Explorations) -> None:
    try:
        with writing_records(path) as write:
            for fields in _strengthened(problems, explorations):
                write(fields)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _strengthened(problems: Problems, explorations: Explorations) -> Iterator[dict[str, Any]]:
    for task_id, record in entries(problems):
        if not isinstance(record, Record):
            raise InputError("save_tests needs the problems as a file, or as records")
        yield with_tests(record, explorations.tests.get(task_id, ()))
