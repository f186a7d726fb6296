"""Records, as users bring them: JSON Lines or one JSON array, gzipped or not, or Parquet."""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from synth.support.errors import InputError
from synth.support.files import open_text, replacing
from synth.support.outputs import destination
from synth.support.parquet import parquet_rows

LIMIT_MB = 512
"""For one record."""

_BLANK = re.compile(r"(?:\s+|(?:#|//).*)*+")


@dataclass(frozen=True)
class Record:
    """One JSON object, which knows where it came from so that errors can say."""

    fields: Mapping[str, Any]
    place: str

    def __post_init__(self) -> None:
        if not isinstance(self.fields, Mapping):
            raise self.error(f"expected an object, found {_kind(self.fields)}")

    def error(self, reason: str) -> InputError:
        return InputError(f"{self.place}: {reason}")

    def has(self, key: str) -> bool:
        # Tables exported from data frames give every row every key, with null for "absent".
        return self.fields.get(key) is not None

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            raise self.error(f'"{key}" must be a string, not {_kind(value)}')
        return value

    def texts(self, key: str, default: list[str] | None = None) -> list[str]:
        value = self._get(key, default)
        if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
            raise self.error(f'"{key}" must be a list of strings')
        return list(value)

    def items(self, key: str) -> list[Any]:
        if not isinstance(value := self._get(key, []), list | tuple):
            raise self.error(f'"{key}" must be a list, not {_kind(value)}')
        return list(value)

    def decoded(self, key: str) -> Any:
        """A value that tables often store as JSON text. None if it is absent or blank."""
        if not isinstance(value := self.fields.get(key), str):
            return value
        try:
            return json.loads(value) if value.strip() else None
        except (ValueError, RecursionError) as error:
            raise self.error(f'"{key}" is not JSON: {error}') from None

    def as_json(self, values: Iterable[Any], key: str) -> tuple[str, ...]:
        try:
            return tuple(map(json.dumps, values))
        except (TypeError, ValueError, RecursionError) as error:
            raise self.error(f'"{key}" is not JSON: {error}') from None

    def _get(self, key: str, default: object) -> object:
        if self.has(key):
            return self.fields[key]
        if default is None:
            raise self.error(f'"{key}" is missing or null')
        return default


def read_records(path: Path) -> Iterator[Record]:
    """The records in order. Only one is in memory at a time, however large the file is."""
    if path.suffix.lower() == ".parquet":
        try:
            for number, row in enumerate(parquet_rows(path), 1):
                yield Record(row, f"{path}, row {number}")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return
    with open_text(path) as file:
        for place, fields in json_values(file, json.JSONDecoder(), prefix=f"{path}, "):
            yield Record(fields, place)


@contextmanager
def writing_records(path: Path) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """JSON Lines, gzipped if the name says so. The file is replaced once the block completes."""
    is_zipped = path.suffix.lower() == ".gz"
    with (
        replacing(destination(path)) as raw,
        gzip.GzipFile("", "wb", 6, raw) if is_zipped else nullcontext(raw) as file,
    ):
        yield lambda fields: file.write(json.dumps(fields, default=str).encode() + b"\n")


def opens_as_json(text: str) -> bool:
    """Whether an array or an object is the first thing past white space and comments."""
    return text.startswith(("[", "{"), next(_BLANK.finditer(text)).end())


def json_values(
    file: TextIO, decoder: json.JSONDecoder, *, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """The place and the value of each JSON text in a file, and in an array those of each item."""
    window = _Window(file, decoder, prefix)
    while window.peek():
        if not window.skip("["):
            yield window.place, window.value()
            continue
        number = 0
        while not window.skip("]"):
            if number and not window.skip(","):
                raise InputError(f"{window.place}: not one whole JSON array")
            window.peek()
            yield f"{window.place}, item {(number := number + 1)}", window.value()


@dataclass
class _Window:
    """The part of a file that is being read. The json module cannot take an array piecemeal."""

    file: TextIO
    decoder: json.JSONDecoder
    prefix: str
    text: str = ""
    at: int = 0
    line: int = 1

    @property
    def place(self) -> str:
        return f"{self.prefix}line {self.line}"

    def peek(self) -> str:
        """The next character past white space and comments. Empty at the end of the file."""
        while (end := next(_BLANK.finditer(self.text, self.at)).end()) + 1 >= len(self.text):
            if not self._widen():
                break
        self._advance(end)
        return self.text[self.at : self.at + 1]

    def skip(self, character: str) -> bool:
        is_next = self.peek() == character
        self.at += is_next
        return is_next

    def value(self) -> Any:
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.at, error.pos)
                reason = f"{error.msg} (line {line}, column {error.colno})"
                # No token spans lines, so only a fault in the last line can be the window's.
                if self.text.find("\n", error.pos) < 0 and self._widen():
                    continue
            except InputError as error:
                reason = str(error)
            except (ValueError, RecursionError):
                reason = "it is nested too deeply, or holds too long a number"
            else:
                self._advance(end)
                return value
            raise InputError(f"{self.place}: not valid JSON: {reason}")

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def _widen(self) -> bool:
        if (size := len(self.text) - self.at) > LIMIT_MB * 2**20:
            raise InputError(f"{self.place}: a record is larger than the limit of {LIMIT_MB:g} MB")
        if more := self.file.read(max(2**18, size)):
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)


def _kind(value: object) -> str:
    return "null" if value is None else type(value).__name__
