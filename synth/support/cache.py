"""Results that are slow to make, kept in the user's cache folder as plain data."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from platformdirs import user_cache_path

from sandbox import values


def cached(kind: str, key: object, make: Callable[[], Any], *, keep: Callable[[Any], bool]) -> Any:
    """A cache that cannot be read or written only costs time."""
    path = user_cache_path("synthbox") / kind / sha256(ascii(key).encode()).hexdigest()
    with suppress(OSError, values.Malformed):
        return values.decode(path.read_bytes())
    if keep(value := make()):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(values.encode(value))
            Path(draft.name).replace(path)
    return value
