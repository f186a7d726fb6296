"""The part of grading that runs inside the sandbox, under the same policy as the answer.

These modules are joined into one source, so they import only each other and what any program may.
"""

import re
from functools import cache
from importlib.resources import files


@cache
def driver_source() -> str:
    modules = ("copying", "handles", "border", "driver")
    source = "\n".join((files(__name__) / f"{name}.py").read_text("utf-8") for name in modules)
    joined = re.sub(r"^ *from (?:__future__|synth\.\S+) import .*$", "", source, flags=re.M)
    return "from __future__ import annotations\n" + joined.replace("if TYPE_CHECKING:\n", "")
