"""Records, as users bring them: JSON Lines or one JSON array, gzipped or not."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.errors import InputError
from synth.files import read_text

LIMIT_MB = 512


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
    text = read_text(path, limit_mb=LIMIT_MB, gzipped=path.suffix.lower() == ".gz")
    if re.match(r"\s*\[\s*[{\]]", text):
        for number, item in enumerate(_decode(text, path, 1), 1):
            yield Record(item, f"{path}, item {number}")
        return
    number, position = 1, 0
    # Not splitlines(), which also splits at characters that JSON allows inside a string.
    for line in re.finditer(r"\S[^\n]*", text):
        number += text.count("\n", position, line.start())
        position = line.end()
        yield Record(_decode(line[0].rstrip(), path, number), f"{path}, line {number}")


def _decode(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, reason = first_line + error.lineno - 1, f"{error.msg} (column {error.colno})"
    except (RecursionError, ValueError):
        line, reason = first_line, "it is nested too deeply, or holds too long a number"
    raise InputError(f"{path}, line {line}: not a JSON object on one line: {reason}")


def _kind(value: object) -> str:
    return "null" if value is None else type(value).__name__
