"""Reading the text files that users bring, and writing files whole or not at all."""

import gzip
import os
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from synth.support.errors import InputError

_TABLES = ".csv", ".tsv", ".txt"


def read_text(path: Path, *, limit_mb: float) -> str:
    """The text of a UTF-8 file, less any byte-order mark and with Unix line ends."""
    limit = int(limit_mb * 2**20)
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} is larger than the limit of {limit_mb:g} MB")
    return text


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The same text as a stream. A file whose name ends in .gz is unpacked."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None
    except UnicodeDecodeError:
        advice = ', which a spreadsheet calls "CSV UTF-8"' * (path.suffix.lower() in _TABLES)
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8{advice}") from None


def read_toml(path: Path, *, limit_mb: float) -> dict[str, Any]:
    text = read_text(path, limit_mb=limit_mb)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        hint = "; it holds no-break spaces" * ("\N{NO-BREAK SPACE}" in text)
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """One writer at a time: the draft has a fixed name, so that crashes cannot pile drafts up."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)  # With "x" below, this never writes through a planted link.
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
