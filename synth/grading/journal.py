"""Verdicts on disk, so that an interrupted evaluation can go on from them.

Each is filed under a hash of all that it depends on: the answer, the problem, the limits and the
grader's own code. A verdict whose circumstances have changed is simply never looked up.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from synth.grading.grades import Verdict
from synth.support.errors import InputError


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        if file.seek(0, os.SEEK_END):
            file.write(b"\n")  # the last line may have been cut short

    def saved(self) -> Iterator[tuple[str, Verdict]]:
        self._file.seek(0)
        return filter(None, map(_entry, self._file))

    def add(self, key: str, verdict: Verdict) -> None:
        self._file.write(json.dumps([key, *verdict]).encode() + b"\n")
        self._file.flush()

    def adopt(self, other: Path) -> None:
        with suppress(FileNotFoundError), other.open("rb") as file:
            if not os.path.sameopenfile(file.fileno(), self._file.fileno()):
                for entry in filter(None, map(_entry, file)):
                    self.add(*entry)


@contextmanager
def open_journal(path: Path, samples: Path) -> Iterator[Journal]:
    """The journal, locked. It is removed when the block completes, or ends with nothing in it.

    A link beside the samples leads to their latest journal, so that another `--out` finds it.
    """
    link = samples.with_name(f".{samples.name}.journal")
    with open(path, "a+b", opener=_not_through_a_link) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another evaluation is writing {path}") from None
        journal, completed = Journal(file), False
        try:
            earlier = link if link.is_symlink() else Path(f"{samples}_results.jsonl.partial")
            if earlier.is_file():
                journal.adopt(earlier)
            with suppress(OSError):  # Their folder may be read-only.
                if samples.is_file() and samples.parent != Path("/dev"):
                    link.unlink(missing_ok=True)
                    link.symlink_to(path.absolute())
            yield journal
            completed = True
        finally:
            if completed or not path.stat().st_size:
                path.unlink()
                with suppress(OSError):
                    if link.readlink() == path.absolute():
                        link.unlink()


def _not_through_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o666)


def _entry(line: bytes) -> tuple[str, Verdict] | None:
    try:
        match json.loads(line):
            case [str(key), str(result), bool(passed), str(status), cause, detail, base_passed]:
                return key, Verdict(result, passed, status, cause, detail, base_passed)
    except ValueError:
        pass
    return None
