"""The problems, samples and verdicts of one evaluation, kept on disk so that memory stays flat."""

import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Any

from synth.grading.harness import Harness, harness_for
from synth.grading.journal import Verdict
from synth.grading.problems import Catalogue, Problem
from synth.grading.samples import Sample, answer_in
from synth.support.records import Record

_TABLES = """
    pragma journal_mode = off;
    create table problems (task_id text primary key, problem blob, harness blob);
    create table samples (task_id text, key text, fields text);
    create table answers (key text primary key, task_id text, copies integer, answer text);
    create table verdicts (key text primary key, verdict text);
    create index answers_by_problem on answers (task_id);
"""


class Spool:
    def __init__(self, circumstances: bytes, *, extract: bool) -> None:
        """`circumstances` are whatever a verdict depends on, beside its sample and problem."""
        # With no name, SQLite makes a private file and unlinks it: only our own pickles are read.
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._circumstances, self._extract = circumstances, extract
        self._digests: dict[str, bytes] = {}
        self._harness = lru_cache(maxsize=8)(self._load_harness)
        self.catalogue = Catalogue()

    def close(self) -> None:
        self._database.close()

    def add_problem(self, problem: Problem) -> None:
        self.catalogue.add(problem)
        row = json.dumps(problem.task_id), pickle.dumps(problem)
        self._database.execute("insert or ignore into problems values (?, ?, null)", row)

    def add_sample(self, record: Record) -> None:
        """Unusable tests are named now, before any work. Equal samples will run once."""
        run, task_id = self._database.execute, json.dumps(self.catalogue.id_in(record))
        if task_id not in self._digests:
            (stored,) = run("select problem from problems where task_id = ?", [task_id]).fetchone()
            problem = pickle.loads(stored)
            row = pickle.dumps(harness_for(problem)), task_id
            run("update problems set problem = null, harness = ? where task_id = ?", row)
            self._digests[task_id] = sha256(self._circumstances + ascii(problem).encode()).digest()
        answer = json.dumps(answer_in(record))
        key = sha256(self._digests[task_id] + answer.encode()).hexdigest()
        run("insert into samples values (?, ?, ?)", (task_id, key, json.dumps(record.fields)))
        run(
            "insert into answers values (?, ?, 1, ?) on conflict do update set copies = copies + 1",
            (key, task_id, answer),
        )

    def add_verdicts(self, verdicts: Iterable[tuple[str, Verdict]]) -> None:
        rows = ((key, json.dumps(verdict)) for key, verdict in verdicts)
        self._database.executemany("insert or replace into verdicts values (?, ?)", rows)

    def count(self, *, graded: bool) -> tuple[int, int]:
        """How many samples have a verdict, or have none; and how many of them are distinct."""
        query = f"select total(copies), count() from answers where {graded} = ({_IS_GRADED})"
        samples, distinct = self._database.execute(query).fetchone()
        return int(samples), distinct

    def ungraded(self) -> Iterator[tuple[str, int, Sample]]:
        """Each with its key and its number of copies. A problem's samples come together."""
        query = f"select key, task_id, copies, answer from answers where not {_IS_GRADED}"
        for key, task_id, copies, answer in self._database.execute(f"{query} order by task_id"):
            text, whole = json.loads(answer)
            yield key, copies, Sample(self._harness(task_id), text, whole, self._extract)

    def graded(self) -> Iterator[tuple[str, dict[str, Any], Verdict]]:
        """Each sample's problem, fields and verdict, in the order of the file."""
        query = "select task_id, fields, verdict from samples cross join verdicts using (key)"
        for row in self._database.execute(f"{query} order by samples.rowid"):
            task_id, fields, verdict = map(json.loads, row)
            yield task_id, fields, Verdict(*verdict)

    def _load_harness(self, task_id: str) -> Harness:
        query = "select harness from problems where task_id = ?"
        harness: Harness = pickle.loads(self._database.execute(query, [task_id]).fetchone()[0])
        return harness


_IS_GRADED = "exists (select 1 from verdicts where verdicts.key = answers.key)"
