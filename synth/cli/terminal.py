"""Printing. Users' text stays text: it cannot style itself, or drive the terminal."""

import json
import re

from rich.console import Console
from rich.text import Text

# Markup is off, so style with `rich.text.Text`.
results = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True)


def printable(text: str) -> str:
    """With control characters spelt out."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def say(*parts: str | tuple[str, str], style: str = "") -> None:
    """Print a line of the result. A part is text, or text and its own style."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    line = Text.assemble(*((printable(text), own) for text, own in styled), style=style)
    results.print(line, soft_wrap=True)


def notify(text: str) -> None:
    """Print a line that is no part of the result, on standard error."""
    notices.print(printable(text), soft_wrap=True)


def print_json(record: object) -> None:
    """In ASCII, so that it is valid JSON whatever the locale's encoding."""
    print(json.dumps(record))
