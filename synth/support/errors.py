"""The one exception that means "the input is wrong, not the library"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or bad input. Commands print the message alone and exit with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: it offers the nearest one, or else lists them all."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(names) or 'none'}")
