"""The part of grading that runs inside the sandbox, under the same policy as the answer.

These modules become one source, so they import only each other and what any program may.
"""

import re
from functools import cache
from importlib.resources import files
from textwrap import indent

_FOR_TYPES_ONLY = re.compile(
    r"^from (?:__future__|typing) .*\n|^if TYPE_CHECKING:\n(?:(?: .*)?\n)+", re.M
)
_OWN_IMPORT = re.compile(rf"^( *)from {__name__}\.(\w+) import .*\n", re.M)


@cache
def driver_source() -> str:
    """Each module stands where it is first imported, so an import in a function stays lazy."""
    included = set()

    def include(name: str, margin: str = "") -> str:
        if name in included:
            return ""
        included.add(name)
        source = _FOR_TYPES_ONLY.sub("", (files(__name__) / f"{name}.py").read_text("utf-8"))
        return indent(_OWN_IMPORT.sub(lambda found: include(found[2], found[1]), source), margin)

    return "from __future__ import annotations\n" + include("driver")
