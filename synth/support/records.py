"""Records, as users bring them: JSON Lines or one JSON array, gzipped or not."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from synth.support.errors import InputError
from synth.support.files import open_text

LIMIT_MB = 512
"""For one record."""

_ARRAY = re.compile(r"\[\s*[{\]]")
_VISIBLE = re.compile(r"\S")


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

    def task_id(self, default: str | None = None) -> str:
        value = self._get("task_id", default)
        if type(value) is not int and not isinstance(value, str):
            raise self.error(f'"task_id" must be a string or an integer, not {_kind(value)}')
        return str(value).strip()

    def _get(self, key: str, default: object) -> object:
        if self.has(key):
            return self.fields[key]
        if default is None:
            raise self.error(f'"{key}" is missing or null')
        return default


def read_records(path: Path) -> Iterator[Record]:
    """The records in order. Only one is in memory at a time, however large the file is."""
    with open_text(path, gzipped=path.suffix.lower() == ".gz") as file:
        window = _Window(file, path)
        is_array = window.next_character() == "[" and bool(_ARRAY.match(window.text, window.at))
        yield from window.items() if is_array else window.lines()


class _Window:
    """The part of a file that is being read. The json module cannot take an array piecemeal."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self.file, self.path = file, path
        self.text, self.at, self.line = "", 0, 1

    def lines(self) -> Iterator[Record]:
        while self.next_character():
            while (end := self.text.find("\n", self.at)) < 0 and self.widen():
                pass
            line = self.text[self.at : None if end < 0 else end]
            try:
                fields = json.loads(line.rstrip())
            except (ValueError, RecursionError) as error:
                raise self.malformed(error, "a JSON object on one line") from None
            yield Record(fields, f"{self.path}, line {self.line}")
            self.at += len(line)

    def items(self) -> Iterator[Record]:
        self.at += 1
        for number in count(1):
            if self.next_character() == "]" and number == 1:
                break
            yield Record(self.value(), f"{self.path}, item {number}")
            if self.next_character() != ",":
                break
            self.at += 1
        closing = self.next_character()
        self.at += 1
        if closing != "]" or self.next_character():
            raise InputError(f"{self.path}, line {self.line}: not one whole JSON array")

    def value(self) -> Any:
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self.text, self.at)
            except (ValueError, RecursionError) as error:
                self.text, self.at, was_cut = self.text[self.at :], 0, self.at > 0
                if not (was_cut or self.widen()):
                    raise self.malformed(error, "valid JSON") from None
            else:
                self.advance(end)
                return value

    def next_character(self) -> str:
        """Skips white space. Empty at the end of the file."""
        while not (found := _VISIBLE.search(self.text, self.at)):
            self.advance(len(self.text))
            if not self.widen():
                return ""
        self.advance(found.start())
        return found[0]

    def advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def widen(self) -> bool:
        self.text, self.at = self.text[self.at :], 0
        if len(self.text) > LIMIT_MB * 2**20:
            place = f"{self.path}, line {self.line}"
            raise InputError(f"{place}: a record is larger than the limit of {LIMIT_MB:g} MB")
        self.text += (more := self.file.read(max(2**18, len(self.text))))
        return bool(more)

    def malformed(self, error: Exception, wanted: str) -> InputError:
        line, reason = self.line, "it is nested too deeply, or holds too long a number"
        if isinstance(error, json.JSONDecodeError):
            line, reason = line + error.lineno - 1, f"{error.msg} (column {error.colno})"
        return InputError(f"{self.path}, line {line}: not {wanted}: {reason}")


def _kind(value: object) -> str:
    return "null" if value is None else type(value).__name__
