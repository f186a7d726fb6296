"""Answers that are given in memory, and the problem that each goes with."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from synth.grading.problems import Problems, ProblemSet, alias, id_in, plain, read_problems
from synth.grading.samples import NO_ANSWER, Sample, answer_in, names_an_answer
from synth.support.errors import InputError
from synth.support.records import Record

Answers = Iterable[str | Mapping[str, Any] | None] | Mapping[Any, str | None]


def paired(answers: Answers, problems: Problems, *, extract: bool) -> Iterator[Sample]:
    records = _as_records(answers)
    ids = list(map(id_in, records))
    known = read_problems(problems) if None in ids else None
    if known is not None and not any(record.has("task_id") for record in records):
        ids = [None] * len(records)
    wanted = {alias(task_id) for task_id in ids if task_id}
    by_id = ProblemSet((known or problems) if wanted else [], wanted)
    for index, (record, task_id) in enumerate(zip(records, ids, strict=True)):
        if task_id:
            problem = by_id.named(task_id, record.place)
        elif known and len(known) in (1, len(records)):
            problem = known[index % len(known)]
        else:
            raise InputError(
                f"cannot pair {len(records)} answers with {len(known or ())} problems: "
                'give one problem, one for each answer, or a "task_id" in each answer'
            )
        yield Sample(problem, *answer_in(record), extract)


def _as_records(answers: Any) -> list[Record]:
    answers = plain(answers) if hasattr(answers, "iterrows") else answers
    if isinstance(answers, os.PathLike) or (
        isinstance(answers, str) and re.fullmatch(r"[\w./-]+\.jsonl?(\.gz)?", answers)
    ):
        raise InputError(f"grade takes answers in memory; for the file {answers}, use evaluate")
    is_one = isinstance(answers, Mapping) and not {"completion", "solution"}.isdisjoint(answers)
    if isinstance(answers, str) or is_one:
        answers = [answers]
    elif isinstance(answers, Mapping):
        answers = [{"task_id": key, "completion": text} for key, text in answers.items()]
    records = [
        Record(answer if isinstance(answer, Mapping) else {"completion": answer}, f"answer {index}")
        for index, answer in enumerate(map(plain, answers))
    ]
    if records and not any(map(names_an_answer, records)):
        raise records[0].error(NO_ANSWER)
    return records
