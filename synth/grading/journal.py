"""Verdicts on disk, so that an interrupted evaluation can go on from them.

Each is filed under a hash of all that it depends on: the answer, the problem, the limits and the
grader's own code. A verdict whose circumstances have changed is simply never looked up.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from synth.errors import InputError


class Verdict(NamedTuple):
    """What the results file adds to a sample."""

    result: str
    passed: bool
    status: str
    cause: str | None
    detail: str | None


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        self.verdicts = dict(filter(None, map(_entry, file)))
        if file.tell():
            file.write(b"\n")  # the last line may have been cut short

    def add(self, key: str, verdict: Verdict) -> None:
        self.verdicts[key] = verdict
        self._file.write(json.dumps([key, *verdict]).encode() + b"\n")
        self._file.flush()


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The journal, locked. It is removed when the block completes, or ends with nothing in it."""
    with open(path, "a+b", opener=_not_through_a_link) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another evaluation is writing {path}") from None
        journal = Journal(file)
        try:
            yield journal
            journal.verdicts = {}
        finally:
            if not journal.verdicts:
                path.unlink(missing_ok=True)


def _not_through_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o666)


def _entry(line: bytes) -> tuple[str, Verdict] | None:
    try:
        match json.loads(line):
            case [str(key), str(result), bool(passed), str(status), cause, detail]:
                return key, Verdict(result, passed, status, cause, detail)
    except ValueError:
        pass
    return None
