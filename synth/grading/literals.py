"""Keeping long literals out of the tests while those are rewritten.

EvalPlus spells out a thousand inputs on one line, and a syntax tree of that takes seconds to walk.
"""

import re
from functools import lru_cache

from synth.grading.outline import HOOK

_LONG_LINE = re.compile(r"^([ \t]*\w+ = )(\[.{2000,}\])[ \t]*$", re.M)
_STRING = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\"""")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_DATA_NAMES = {"True", "False", "None", "inf", "nan", "set"}
_STAND_IN = re.compile(rf"{HOOK}literal\((\d+)[\w, ]*\)")


def without_literals(source: str) -> tuple[str, tuple[str, ...]]:
    """The source with a short call, which names the same globals, for each long list."""
    literals: list[str] = []

    def stand_in(line: re.Match[str]) -> str:
        bare = _STRING.sub("0", line[2])
        names = set(_NAME.findall(bare))
        before = source[: line.start()]
        is_in_string = before.count('"""') % 2 or before.count("'''") % 2
        if is_in_string or not names <= _DATA_NAMES or re.search("[#;=]", bare):
            return line[0]
        literals.append(line[2])
        return f"{line[1]}{HOOK}literal({', '.join([str(len(literals) - 1), *sorted(names)])})"

    return _LONG_LINE.sub(stand_in, source), tuple(literals)


@lru_cache(maxsize=16)
def with_literals(source: str, literals: tuple[str, ...]) -> str:
    return _STAND_IN.sub(lambda call: literals[int(call[1])], source)
