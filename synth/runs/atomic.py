"""Writing a file so that a crash leaves either the old contents or the new."""

import os
from pathlib import Path

from synth.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    """One writer at a time: the draft has a fixed name, so that crashes cannot pile drafts up."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)  # With "x" below, this never writes through a planted link.
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, data: bytes) -> None:
    """The same, for a file that the user named, so that a failure is theirs to put right."""
    try:
        write_atomically(path, data)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
