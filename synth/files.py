"""Reading the text files that users bring."""

from pathlib import Path

from synth.errors import InputError


def read_text(path: Path, *, limit_mb: float) -> str:
    """The text of a UTF-8 file, less any byte-order mark and with Unix line ends."""
    limit = int(limit_mb * 2**20)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise InputError(f"{path} is larger than the limit of {limit_mb:g} MB")
    return text
