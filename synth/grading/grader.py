"""Grading answers in memory, on warm workers."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import chain, groupby, islice, tee
from threading import Lock
from weakref import WeakKeyDictionary, WeakSet

from cachetools import LRUCache

from sandbox import Limits, Sandbox
from sandbox.ordering import in_order
from synth.grading.code_judge import CodeJudge, Pending
from synth.grading.grades import FAULTY, Grade, cannot_run, combined
from synth.grading.judge import Judge
from synth.grading.model import Problem
from synth.grading.pairing import Answers, paired
from synth.grading.problems import Problems
from synth.grading.samples import NO_ANSWER, Sample
from synth.grading.stream_judge import StreamJudge
from synth.support.errors import InputError

LIMITS = Limits(timeout_s=3.0, memory_mb=1024, output_kb=16384)
"""human-eval's time limit. It has no others, so these are roomy."""

_KEPT_BYTES = 1 << 26

_judges: WeakKeyDictionary[Sandbox, LRUCache[str, list[Judge]]] = WeakKeyDictionary()
_judges_lock = Lock()


class FaultyProblem(InputError):
    """The problem cannot judge any answer, so there is no score to give."""


def grade(
    answers: Answers,
    problems: Problems,
    *,
    sandbox: Sandbox | None = None,
    extract: bool = False,
) -> list[Grade]:
    """Run each answer against every test of its problem. Returns a grade for each, in order.

    An answer is a sample as `synth eval` reads them, which names its problem by `task_id`, or a
    bare completion. Completions go with the problems by position, or all with a single problem,
    or by key if they are in a dict. A `sandbox` brings its own limits, and saves starting workers.
    """
    samples = list(paired(answers, problems, extract=extract))
    with nullcontext(sandbox) if sandbox else Sandbox(LIMITS) as box:
        return _grade_all(samples, box, True)


def _grade_all(samples: list[Sample], box: Sandbox, every_test: bool) -> list[Grade]:
    if len(samples) == 1:
        grades = [grade_one(samples[0], box, every_test)]
    else:
        grades = list(grade_each(samples, box, every_test=every_test))
    # Tests may prove unusable only at a later answer, and then judge none of the earlier ones.
    digests = [sample.problem.digest for sample in samples]
    unusable = {
        digest: each
        for digest, each in zip(digests, grades, strict=True)
        if each.failure and cannot_run(each.status, each.failure.cause)
    }
    grades = list(map(unusable.get, digests, grades))
    if grades and unusable.keys() == set(digests) and grades[0].failure:
        raise InputError(grades[0].failure.detail)
    return grades


def grade_or_raise(samples: list[Sample], box: Sandbox, *, every_test: bool) -> list[Grade]:
    """Every grade that this returns says something of its answer."""
    grades = _grade_all(samples, box, every_test)
    for each in grades:
        if each.failure and each.failure.cause == FAULTY:
            raise FaultyProblem(f"problem {each.task_id} is faulty: {each.failure.detail}")
    return grades


def grade_each(
    samples: Iterable[Sample], box: Sandbox, *, every_test: bool
) -> Generator[Grade, None, None]:
    """Grades, lazily and in order. Without `every_test`, an answer's first failure ends its run."""
    rest = iter(samples)
    for is_code, alike in groupby(rest, lambda s: not (s.problem.cases or s.problem.paced)):
        if not is_code:  # Going back and forth would leave workers idle at each change.
            yield from _on_threads(chain([next(alike)], rest), box, every_test)
            return
        yield from _in_batches(alike, box, every_test)


def _in_batches(samples: Iterator[Sample], box: Sandbox, every_test: bool) -> Iterator[Grade]:
    """Where the tests are code, the jobs are known in advance, so the sandbox gets them in bulk."""
    waiting, ahead = tee(_pending_grades(samples, box, every_test))
    with closing(box.map(job for pending in ahead for job in pending.jobs)) as results:
        for pending in waiting:
            if grade := pending.finish(list(islice(results, len(pending.jobs)))):
                yield grade
        next(results, None)  # It raises what ended the samples early, if it read that far first.


def _pending_grades(samples: Iterator[Sample], box: Sandbox, every_test: bool) -> Iterator[Pending]:
    begun = WeakSet[Judge]()
    for sample in samples:
        (judge,) = _judges_of(sample.problem, box)
        assert isinstance(judge, CodeJudge)
        if (source := sample.program(judge.names)) is None:
            yield Pending.done(judge.not_run("no answer", NO_ANSWER))
            continue
        if judge not in begun:
            begun.add(judge)
            yield judge.begin_reference(box)
        yield judge.begin_answer(source, box, every_test)


def _on_threads(samples: Iterator[Sample], box: Sandbox, every_test: bool) -> Iterator[Grade]:
    """For any tests. With inputs and outputs, each job depends on how the last one went."""

    def graded(batch: list[Sample]) -> list[Grade]:
        return [grade_one(sample, box, every_test) for sample in batch]

    threads = ThreadPoolExecutor(2 * box.workers, "grader")  # One gets ready while another runs.
    try:
        yield from in_order(samples, lambda batch: threads.submit(graded, batch), box.workers)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def grade_one(sample: Sample, box: Sandbox, every_test: bool) -> Grade:
    judges = _judges_of(sample.problem, box)
    if (source := sample.program(judges[0].names)) is None:
        return combined([judge.not_run("no answer", NO_ANSWER) for judge in judges])
    return combined([judge.grade(source, box, every_test=every_test) for judge in judges])


def program_of(sample: Sample, box: Sandbox) -> str | None:
    """The source that is run for a sample."""
    return sample.program(_judges_of(sample.problem, box)[0].names)


def _judges_of(problem: Problem, box: Sandbox) -> list[Judge]:
    """One for each kind of test. They are kept, so that a reference runs once for many answers."""
    with _judges_lock:
        kept = _judges.get(box)
        if kept is None:
            kept = _judges[box] = LRUCache(_KEPT_BYTES, _size)
        if problem.digest not in kept:
            judges: list[Judge] = [CodeJudge(problem)] if problem.test or not problem.cases else []
            if problem.cases and problem.entry_point:
                from synth.grading.call_judge import CallJudge  # It brings in the whole verifier.

                judges.append(CallJudge(problem, problem.cases))
            elif problem.cases:
                judges.append(StreamJudge(problem, problem.cases))
            kept[problem.digest] = judges
        return kept[problem.digest]


def _forget_judges() -> None:
    """At a fork, other threads may have held their locks."""
    global _judges_lock
    _judges_lock = Lock()
    _judges.clear()


os.register_at_fork(after_in_child=_forget_judges)


def _size(judges: list[Judge]) -> int:
    return min(8192 + 3 * judges[0].problem.size, _KEPT_BYTES // 4)
