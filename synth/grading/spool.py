"""The problems, samples and verdicts of one evaluation, kept on disk so that memory stays flat."""

import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import groupby
from typing import Any

from synth.grading.grades import FAULTY, Verdict, cannot_run
from synth.grading.problems import Catalogue, Problems, alias, id_in
from synth.grading.samples import Sample, answer_in
from synth.support.records import Record

_TABLES = """
    pragma journal_mode = off;
    create table problems (number integer primary key, problem blob);
    create table samples (spelling text, answer text, fields text, problem integer, key text);
    create table verdicts (key text primary key, verdict text, is_faulty integer, passed integer);
"""
_IS_GRADED = "key in (select key from verdicts)"


class Spool:
    def __init__(self, *, extract: bool) -> None:
        # With no name, SQLite makes a private file and unlinks it: only our own pickles are read.
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._extract = extract
        self._places: dict[str, str] = {}
        self._ids: list[str] = []
        self.catalogue = Catalogue()

    def close(self) -> None:
        self._database.close()

    def add_sample(self, record: Record) -> None:
        if (task_id := id_in(record)) is None:
            raise record.error('"task_id" is missing or null')
        self._places.setdefault(task_id, record.place)
        row = [*map(json.dumps, (task_id, answer_in(record)))]
        row.append(json.dumps(record.fields, default=str))
        self._database.execute("insert into samples values (?, ?, ?, null, null)", row)

    def add_problems(self, problems: Problems, circumstances: bytes) -> None:
        """Keep those that have samples, and give each sample the key of its verdict.

        `circumstances` are whatever a verdict depends on, beside its sample and its problem.
        """
        known: dict[str, tuple[int, str]] = {}
        for problem in self.catalogue.read(problems, set(map(alias, self._places))):
            if problem.task_id not in known:
                known[problem.task_id] = len(self._ids), problem.digest
                row = len(self._ids), pickle.dumps(problem)
                self._database.execute("insert into problems values (?, ?)", row)
                self._ids.append(problem.task_id)
        find = self.catalogue.find
        found = {json.dumps(name): known[find(name, place)] for name, place in self._places.items()}

        def key(spelling: str, answer: str) -> str:
            return sha256(circumstances + (found[spelling][1] + answer).encode()).hexdigest()

        self._database.create_function("key_of", 2, key)
        self._database.create_function("problem_of", 1, lambda spelling: found[spelling][0])
        self._database.execute(
            "update samples set problem = problem_of(spelling), key = key_of(spelling, answer)"
        )

    def add_verdicts(self, verdicts: Iterable[tuple[str, Verdict]]) -> None:
        rows = (
            (key, json.dumps(verdict), verdict.cause == FAULTY, verdict.passed)
            for key, verdict in verdicts
        )
        self._database.executemany("insert or replace into verdicts values (?, ?, ?, ?)", rows)

    def count(self, *, graded: bool) -> tuple[int, int]:
        """How many samples have a verdict, or have none; and how many of them are distinct."""
        query = f"select count(), count(distinct key) from samples where {graded} = ({_IS_GRADED})"
        samples, distinct = self._database.execute(query).fetchone()
        return samples, distinct

    def ungraded(self) -> Iterator[tuple[str, int, Sample]]:
        """Each once, with its key and its number of copies. A problem's samples come together."""
        return self._samples(f"not {_IS_GRADED}")

    def passing(self) -> Iterator[dict[str, Sample]]:
        """For each sound problem, its distinct samples that pass, by their keys."""
        faults = self.faults()
        samples = self._samples("key in (select key from verdicts where passed)")
        for task_id, group in groupby(samples, lambda row: row[2].problem.task_id):
            if task_id not in faults:
                yield {key: sample for key, _, sample in group}

    def _samples(self, condition: str) -> Iterator[tuple[str, int, Sample]]:
        run, loaded, problem = self._database.execute, None, None
        query = f"select key, count(), problem, answer from samples where {condition}"
        for key, copies, number, answer in run(
            f"{query} group by key order by problem, min(rowid)"
        ):
            if problem is None or number != loaded:
                (stored,) = run(
                    "select problem from problems where number = ?", [number]
                ).fetchone()
                loaded, problem = number, pickle.loads(stored)
            text, whole = json.loads(answer)
            yield key, copies, Sample(problem, text, whole, self._extract)

    def faults(self) -> dict[str, Verdict]:
        """A verdict that says so for each faulty problem."""
        query = "select problem, verdict from samples join verdicts using (key) where is_faulty"
        rows = self._database.execute(query)
        return {self._ids[number]: Verdict(*json.loads(verdict)) for number, verdict in rows}

    def why_none_can_run(self) -> str | None:
        """The first problem's reason, if no problem has tests that can run."""
        faults = self.faults()
        reasons = [v.detail for v in faults.values() if cannot_run(v.status, v.cause)]
        return reasons[0] if len(reasons) == len(self._ids) else None

    def graded(self) -> Iterator[tuple[str, str, dict[str, Any], Verdict]]:
        """Each sample's problem, key, fields and verdict, in the order of the file."""
        query = "select problem, key, fields, verdict from samples cross join verdicts using (key)"
        rows = self._database.execute(f"{query} order by samples.rowid")
        for number, key, fields, verdict in rows:
            yield self._ids[number], key, json.loads(fields), Verdict(*json.loads(verdict))
