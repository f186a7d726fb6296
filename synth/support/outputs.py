"""Files that a user asks a command to write. A failure is theirs to put right."""

import os
from collections.abc import Iterable
from pathlib import Path

from synth.support.errors import InputError
from synth.support.files import write_atomically


def require_writable(path: Path, *, inputs: Iterable[str]) -> None:
    """Find out now, and not after the night's work. An input may be `FILE` or `FILE:NAME`."""
    folder = destination(path).parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    destination(path)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")
    files = (file for word in inputs for file in (word, word.rpartition(":")[0]))
    if os.path.realpath(path) in map(os.path.realpath, files):
        raise InputError(f"{path} is one of the inputs; choose another name")


def write_output(path: Path, data: bytes) -> None:
    target = destination(path)
    try:
        write_atomically(target, data)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def destination(path: Path) -> Path:
    """The file that an output replaces: a link's target, and never /dev/null or /dev/stdout."""
    is_special = os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113
    if is_special or os.path.realpath(path.parent) == "/dev":
        raise InputError(f"cannot write {path}: it is not a regular file")
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114


def picture_format(path: Path) -> str:
    if (format := path.suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise InputError(f"cannot draw into {path}: its name must end in .png, .svg or .pdf")
    return format


def inert(cell: object) -> object:
    """A cell of a CSV file. A spreadsheet would run text that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
