"""Plain values as Python source, and as JSON."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from synth.spec.equality import Equality
from synth.spec.examples import Arguments
from synth.spec.places import items_of


@dataclass(frozen=True)
class Callee:
    """How to write a call of a function, given a list of arguments."""

    name: str
    keywords: tuple[str, ...] = ()
    """The names by which the arguments from `first_keyword` on are passed. Others may follow."""
    first_keyword: int = 0

    def call(self, arguments: Arguments) -> str:
        parts, start = list(map(literal, arguments)), self.first_keyword
        named = [f"{name}={parts.pop(start)}" for name in self.keywords]
        return f"{self.name}({', '.join(parts + named)})"

    def call_with(self, variable: str) -> str:
        """The call whose arguments are in a list of this name."""
        if not self.keywords:
            return f"{self.name}(*{variable})"
        start, end = self.first_keyword, self.first_keyword + len(self.keywords)
        named = (f"{name}={variable}[{at}]" for at, name in enumerate(self.keywords, start))
        return f"{self.name}(*{variable}[:{start}], *{variable}[{end}:], {', '.join(named)})"


def literal(value: Any) -> str:
    """Python for a plain value, the same in every process."""
    match value:
        case float() if not isfinite(value):
            return f'float("{value}")'
        case int() if value.bit_length() > 4096:
            return hex(value)
        case dict():
            return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
        case list() | tuple() | set() | frozenset() if value:
            items = ", ".join(map(literal, items_of(value)))
            if isinstance(value, tuple):
                return f"({items}{',' * (len(value) == 1)})"
            forms = {list: "[{}]", set: "{{{}}}", frozenset: "frozenset({{{}}})"}
            return forms[type(value)].format(items)
    return repr(value)


def as_json(value: Any) -> Any:
    """Tuples and sets become lists, and what JSON has no form for becomes text."""
    match value:
        case list() | tuple() | set() | frozenset():
            return list(map(as_json, items_of(value)))
        case dict():
            return {k if type(k) is str else literal(k): as_json(v) for k, v in value.items()}
        case int() if value.bit_length() <= 4096:
            return value
        case float():
            return value if isfinite(value) else repr(value)
    return value if value is None or type(value) is str else literal(value)


def equality_test(actual: str, expected: Any, equality: Equality) -> str:
    """An expression that needs no import. It reads `actual` once, unless floats lie within."""
    if not floats_in(expected):
        return f"{actual} == {literal(expected)}"
    if isinstance(expected, float):
        if not isfinite(expected):
            return f"repr({actual}) == {repr(expected)!r}"
        tolerance = max(equality.absolute, equality.relative * abs(expected))
        return f"abs({actual} - {expected!r}) <= {tolerance:.3g}"
    keys = expected if isinstance(expected, dict) else range(len(expected))
    parts = [equality_test(f"{actual}[{literal(key)}]", expected[key], equality) for key in keys]
    return " and ".join([f"len({actual}) == {len(expected)}", *parts])


def floats_in(value: Any) -> list[float]:
    """Those that indexing can reach."""
    if isinstance(value, list | tuple | dict):
        return [each for item in items_of(value) for each in floats_in(item)]
    return [value] if isinstance(value, float) else []
