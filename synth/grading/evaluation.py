"""Grading a file of samples as human-eval does: a results file, and pass@k."""

import os
import sqlite3
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path
from textwrap import shorten
from typing import Any, Literal

import sandbox
from sandbox import Limits
from synth.grading.extraction import holds_chat
from synth.grading.formats import KEYS
from synth.grading.grader import LIMITS
from synth.grading.grades import FAULTY, Verdict
from synth.grading.journal import Journal, open_journal
from synth.grading.problems import Problems
from synth.grading.running import SandboxSettings, run_samples
from synth.grading.samples import NO_ANSWER, Sample, answer_in, names_an_answer
from synth.grading.scores import Evaluation, Explored, Tally
from synth.grading.spool import Spool
from synth.support.errors import InputError
from synth.support.outputs import destination, require_writable
from synth.support.records import Record, read_records, writing_records


def evaluate(
    samples: str | os.PathLike[str],
    problems: Problems,
    *,
    k: Sequence[int] = (1, 10, 100),
    out: str | os.PathLike[str] | None = None,
    extract: bool = False,
    limits: Limits = LIMITS,
    modules: Sequence[str] = (),
    isolation: Literal["process", "worker"] = "process",
    waive: Sequence[str] = (),
    workers: int | None = None,
    ray: str | None = None,
    explore: bool = False,
    save_tests: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
    exploring_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Grade a file of samples, write `SAMPLES_results.jsonl` (or `out`), and sum it up.

    With `explore`, each sample that passes is also tried against its problem's reference, on new
    inputs drawn from `seed`. `save_tests` then names a file for the problems with added tests.
    """
    if any(size < 1 for size in k):
        raise InputError(f"k must be at least 1, not {min(k)}")
    results = Path(out or f"{os.fspath(samples)}_results.jsonl")
    files = [os.fspath(each) for each in (samples, problems) if isinstance(each, str | os.PathLike)]
    require_writable(results, inputs=files)
    if save_tests:
        if not explore:
            raise InputError("--save-tests needs --explore, which finds the tests")
        require_writable(Path(save_tests), inputs=[*files, str(results)])
        problems = _readable_twice(problems)
    settings = SandboxSettings(
        limits=limits, isolation=isolation, modules=tuple(modules), waive=tuple(waive)
    )
    try:
        with closing(Spool(extract=extract)) as spool:
            _read_samples(spool, Path(samples))
            spool.add_problems(problems, _circumstances(settings, extract))
            with open_journal(Path(f"{destination(results)}.partial"), Path(samples)) as journal:
                spool.add_verdicts(journal.saved())
                run = partial(run_samples, settings=settings, workers=workers, ray=ray)
                resumed = _grade_the_rest(spool, journal, run, progress)
                explorations, unusable = None, spool.why_none_can_run()
                if explore and not unusable:
                    from synth.grading.strengthening import explore_passing, save_problems

                    with settings.start(workers) as box:
                        explorations = explore_passing(spool, box, seed, exploring_progress)
                    if save_tests:
                        save_problems(Path(save_tests), problems, explorations)
                if not unusable:
                    refuted = explorations.refuted if explorations else {}
                    tally = _write_results(spool, results, extract, refuted)
    except OSError as error:
        advice = "the verdicts so far are kept; make room, or choose another place with --out"
        raise InputError(f"cannot write {results}: {error.strerror}; {advice}") from None
    except sqlite3.OperationalError as error:
        raise InputError(f"cannot use the temporary folder: {error}; set TMPDIR") from None
    if unusable:
        raise InputError(unusable)
    evaluation = tally.evaluation(k, len(spool.catalogue), resumed, results)
    if explorations is None:
        return evaluation
    explored = Explored(
        pass_at_before=tally.scores(k, tally.right_before),
        refuted=tally.right_before.total() - evaluation.passed,
        added_tests=sum(map(len, explorations.tests.values())),
        unexplored=explorations.unexplored,
    )
    return replace(evaluation, explored=explored)


def _readable_twice(problems: Problems) -> Problems:
    if isinstance(problems, str | os.PathLike) and Path(problems).is_fifo():
        raise InputError("--save-tests reads the problems twice, so they cannot come from a pipe")
    return list(problems) if isinstance(problems, Iterator) else problems


def _circumstances(settings: SandboxSettings, extract: bool) -> bytes:
    digest = sha256(ascii((sys.version, settings, extract)).encode())
    for package in (sandbox.__file__, __file__):
        for path in sorted(Path(package).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


def _read_samples(spool: Spool, samples: Path) -> None:
    first, has_answers = None, False
    for record in chain.from_iterable(map(_one_by_one, read_records(samples))):
        spool.add_sample(record)
        first, has_answers = first or record, has_answers or names_an_answer(record)
    if first is None:
        raise InputError(f"{samples} holds no samples")
    if not has_answers:
        keys = shorten(", ".join(first.fields), 200)
        advice = ". It looks like a problem; give those as --problems"
        advice *= any(map(first.has, KEYS))
        raise first.error(f"{NO_ANSWER}, but its keys are {keys}{advice}")


def _one_by_one(record: Record) -> list[Record]:
    """LiveCodeBench keeps all the answers to a problem in one record, as lists."""
    if names_an_answer(record) or not record.has("code_list"):
        return [record]
    shared = {key: value for key, value in record.fields.items() if not key.endswith("_list")}
    return [Record(shared | {"solution": code}, record.place) for code in record.items("code_list")]


def _grade_the_rest(
    spool: Spool,
    journal: Journal,
    run: Callable[[Iterable[Sample], int], Generator[Verdict, None, None]],
    progress: Callable[[int, int], None],
) -> int:
    """Returns how many samples had their verdicts already."""
    (resumed, _), (left, distinct) = spool.count(graded=True), spool.count(graded=False)
    progress(done := resumed, resumed + left)
    awaited = deque[tuple[str, int]]()

    def samples() -> Iterator[Sample]:
        for key, copies, sample in spool.ungraded():
            awaited.append((key, copies))
            yield sample

    with closing(run(samples(), distinct)) as verdicts:
        for verdict in verdicts:
            key, copies = awaited.popleft()
            journal.add(key, verdict)
            spool.add_verdicts([(key, verdict)])
            progress(done := done + copies, resumed + left)
    return resumed


def _write_results(
    spool: Spool, results: Path, extract: bool, refuted: dict[str, dict[str, Any]]
) -> Tally:
    tally, faults = Tally(), spool.faults()
    with writing_records(results) as write:
        for task_id, key, fields, verdict in spool.graded():
            # A fault may show late. Then the answers that failed before it do not count either.
            verdict = faults.get(task_id, verdict)
            tally.right_before[task_id] += verdict.passed
            found = verdict._asdict() | refuted.get(key, {})
            verdict = Verdict(*map(found.get, Verdict._fields))  # type: ignore[arg-type]
            row = fields | found
            if verdict.base_passed is None:
                del row["base_passed"]
            write(row)
            tally.add(task_id, verdict)
            if verdict.status == "rejected" and verdict.cause != FAULTY and not extract:
                tally.chat_replies += holds_chat(answer_in(Record(fields, ""))[0] or "")
    return tally
