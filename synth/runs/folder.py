"""The run folder. docs/runs.md describes its format, which is a promise.

Its contents are untrusted: they are read as data, checked, and never imported or unpickled.
"""

import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout
from msgspec import Struct

from sandbox import SandboxError
from synth.contract import Presentation, State, Target, with_defaults
from synth.runs.bounds import require_in_space
from synth.runs.codec import as_plain, from_json, from_npz, to_json, to_npz
from synth.runs.history import Event
from synth.runs.outcome import Outcome
from synth.runs.plan import FORMAT, Plan
from synth.support.errors import InputError
from synth.support.files import read_text, write_atomically

PLAN, RESULT, EVENTS, BEST, LOCK = "run.json", "result.json", "events.jsonl", "best.py", ".lock"
LIMIT_MB = 1024

_DAMAGE = (
    *(OSError, ValueError, TypeError, LookupError, ArithmeticError, EOFError),
    *(AssertionError, AttributeError, MemoryError, RuntimeError, BadZipFile, zlib.error),
)


class _Header(Struct):
    format: int


class _CannotWrite(InputError):
    """As when the disk is full."""


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._written: dict[str, bytes] = {}

    @contextmanager
    def created(self, plan: Plan) -> Iterator[None]:
        """Hold a new run. If its input is refused before any work is saved, nothing is left."""
        with self._saving():
            self.path.mkdir(parents=True, exist_ok=True)
            self._require_empty()
        with self._locked():
            self._require_empty()  # Another process may have come and gone before we had the lock.
            try:
                self.write_plan(plan)
                yield
            except InputError as error:
                if BEST not in self._written and not isinstance(error, _CannotWrite):
                    self._discard()
                raise

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Hold an existing run."""
        self.read_plan()  # Anything that is not a run of ours gets no lock file.
        with self._locked():
            yield

    def reopen(self, plan: Plan, outcome: Outcome) -> None:
        """Mark it as unfinished before its budget changes, lest a crash leave it looking done."""
        if outcome.stopped:
            self.write_outcome(replace(outcome, stopped=None))
        self.write_plan(plan)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system drops the lock with the process, so a killed run leaves none behind."""
        if (self.path / LOCK).is_symlink():  # Locking opens it for writing.
            raise InputError(f"{self.path / LOCK} is damaged: it is a link to another file")
        lock = FileLock(self.path / LOCK, blocking=False)
        with self._saving():
            try:
                lock.acquire()
            except Timeout:
                raise InputError(f"{self.path} is in use by a search that is running") from None
        try:
            yield
        finally:
            lock.release()

    def write_plan(self, plan: Plan) -> None:
        self._write(PLAN, to_json(plan, indent=2))

    def write_checkpoint(self, plan: Plan, island: int, state: State) -> None:
        identity = np.frombuffer(plan.identity(), dtype=np.uint8)
        with self._saving():
            write_atomically(self.path / checkpoint_name(island), to_npz(state | {"run": identity}))

    def write_outcome(self, outcome: Outcome) -> None:
        result = as_plain(replace(outcome, events=[], run=None))
        del result["events"], result["run"]
        if outcome.source is not None:
            self._write(BEST, outcome.source.encode())
        self._write(EVENTS, b"".join(map(to_json, outcome.events)))
        self._write(RESULT, to_json(result, indent=0))

    def write_extras(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            self._write(name, data)

    def read_plan(self) -> Plan:
        if not (self.path / PLAN).exists():
            inside = sorted(self.path.glob(f"*/{PLAN}"), key=lambda plan: plan.lstat().st_mtime)
            advice = f". The newest run in it is {inside[-1].parent}" if inside else ""
            raise InputError(f"{self.path} is not a run folder: there is no {PLAN} there{advice}")
        with self.reading(PLAN):
            data = self._read(PLAN)
            if (version := from_json(data, _Header).format) == FORMAT:
                return from_json(data, Plan)
        raise InputError(
            f"{self.path} has format {version}, and this synthbox reads format {FORMAT}"
            + ("; upgrade synthbox to open this newer run" if version > FORMAT else "")
        )

    def read_checkpoint(self, plan: Plan, island: int) -> State | None:
        """None for a run that was killed before its first save."""
        name = checkpoint_name(island)
        if not (self.path / name).exists() and not (self.path / RESULT).exists():
            return None
        with self.reading(name):
            state = from_npz(self._file(name).read_bytes())
            if state.pop("run").tobytes() != plan.identity():
                raise ValueError(f"it was not made under this {PLAN}")
        return state

    def read_outcome(self) -> Outcome:
        if not (self.path / RESULT).exists():
            return Outcome(None, 0, 0.0, None, [], [], [], run=self.path)
        with self.reading(RESULT):
            outcome = from_json(self._read(RESULT), Outcome)
        with self.reading(EVENTS):
            events = [from_json(line, Event) for line in self._read(EVENTS).splitlines() if line]
        return replace(outcome, events=events, run=self.path)

    def describe(self, outcome: Outcome, target: Target) -> str:
        """The target's lines on the stored result, which must be one that it could have made."""
        with self.reading(RESULT):
            require_in_space([outcome.best, *outcome.front], target.space)
            if len({len(finding.costs or ()) for finding in outcome.front}) > 1:
                raise ValueError("the programs of the front have different kinds of cost")
            return (
                with_defaults(Presentation, target).describe(outcome.best) if outcome.best else ""
            )

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Blame this file for whatever goes wrong."""
        try:
            yield
        except SandboxError:
            raise
        except _DAMAGE as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{self.path / name} is damaged: {reason}") from None

    def _read(self, name: str) -> bytes:
        return read_text(self._file(name), limit_mb=LIMIT_MB).encode()

    def _file(self, name: str) -> Path:
        if not (self.path / name).is_file():  # Nor a pipe or a device, which would never end.
            raise ValueError("the file is missing")
        return self.path / name

    def _write(self, name: str, data: bytes) -> None:
        if self._written.get(name) != data:
            with self._saving():
                write_atomically(self.path / name, data)
            self._written[name] = data

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            saved = os.path.lexists(self.path / PLAN)
            advice = "; `synth resume` will go on from the last checkpoint" if saved else ""
            raise _CannotWrite(f"cannot write to {self.path}: {error.strerror}{advice}") from None

    def _require_empty(self) -> None:
        if (self.path / PLAN).exists():
            raise InputError(
                f"{self.path} already holds a run; choose another folder, or use `synth resume`"
            )
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty; choose another folder for the run")

    def _discard(self) -> None:
        checkpoints = [path.name for path in self.path.glob(checkpoint_name("*"))]
        with suppress(OSError):
            for name in [*checkpoints, *self._written, LOCK]:
                (self.path / name).unlink()


def checkpoint_name(island: int | str) -> str:
    return f"checkpoint-{island}.npz"


def fresh_folder(label: str) -> Path:
    """A new, empty folder under `runs`."""
    stem = re.sub(r"\W+", "-", label) + time.strftime("-%Y%m%d-%H%M%S")
    for attempt in count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except OSError as error:
            if not path.exists():
                raise InputError(f"cannot make {path}: {error.strerror}; use --out") from None
    return path
