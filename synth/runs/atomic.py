"""Writing a file so that a crash leaves either the old contents or the new."""

import os
from pathlib import Path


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
