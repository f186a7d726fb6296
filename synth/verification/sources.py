"""The source that is meant by a `FILE[:FUNCTION]`, or by a function itself."""

import inspect
import os
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from synth.support.errors import InputError
from synth.support.files import read_text

Code: TypeAlias = Callable[..., Any] | str | os.PathLike[str]
"""A function, a `FILE[:FUNCTION]`, or source."""

LIMIT_MB = 0.25


def split_location(location: str) -> tuple[str, str | None]:
    """The parts of `FILE[:FUNCTION]`, or of pytest's `FILE::FUNCTION`. Either may hold a colon."""
    cuts = [len(location), *(at for at, letter in enumerate(location) if letter == ":")]
    cut = max((at for at in cuts if os.path.exists(location[:at])), default=len(location))  # noqa: PTH110
    return location[:cut], location[cut:].lstrip(":") or None


def read_location(location: str) -> tuple[str, str | None]:
    """The text and the function that `FILE[:FUNCTION]` names."""
    file, function = split_location(location)
    return read_text(Path(file), limit_mb=LIMIT_MB), function


def source_and_name(code: Code) -> tuple[str, str | None]:
    """The text, and the function in it if one is named."""
    if callable(code):
        return _source_of(code)
    if isinstance(code, str) and ("\n" in code or code.startswith("def ")):
        return code, None
    return read_location(os.fspath(code))


def _source_of(function: Callable[..., Any]) -> tuple[str, str]:
    """The function's whole file, since it may have helpers, and its name there."""
    try:
        function = inspect.unwrap(function)
        source = "".join(inspect.findsource(function)[0])
        *outer, name = function.__qualname__.split(".<locals>.")
        if outer:
            source += "\n" + textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError, AttributeError):
        raise InputError(f"cannot find the source of {function!r}; pass its file") from None
    if name == "<lambda>":
        raise InputError("a lambda's source cannot be told from its line; write it with `def`")
    return source, name
