"""The imports that LeetCode, and the harnesses that follow it, make on an answer's behalf."""

import builtins
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from sandbox.allowed import MODULES

# Where two have a name, the later one's is meant.
_IMPLIED = """string re datetime collections heapq bisect copy math random statistics itertools
    functools operator io sys json typing""".split()  # noqa: SIM905
_LIMITS = "import sys; sys.setrecursionlimit(50_000); sys.set_int_max_str_digits(50_000)"
_FUTURE = re.compile(r"^from __future__ import [\w, ]+", re.M)


def implied_imports(names: Iterable[str]) -> list[str]:
    """A statement for each of these names that a LeetCode answer has without importing it."""
    return [_imports()[name] for name in sorted(_imports().keys() & names)]


def with_implied_imports(source: str) -> tuple[str, int]:
    """The source behind imports of what it mentions, and how many lines that added."""
    lines = [_LIMITS, *implied_imports(re.findall(r"(?<![\w.])\w+", source))]
    if futures := list(_FUTURE.finditer(source)):
        return f"{source[: futures[-1].end()]}; {'; '.join(lines)}{source[futures[-1].end() :]}", 0
    return f"{'; '.join(lines)}\n{source}", 1


@cache
def _imports() -> dict[str, str]:
    found = {
        name: f"from {module} import {name}"
        for module in _IMPLIED
        for name in MODULES[module]
        if hasattr(import_module(module), name) and not hasattr(builtins, name)
    }
    # typing's aliases of these cannot stand in for the classes.
    classes = "ChainMap", "Counter", "OrderedDict"
    found |= {name: f"from collections import {name}" for name in classes}
    return found | {module: f"import {module}" for module in _IMPLIED}
