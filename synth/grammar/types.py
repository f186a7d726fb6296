"""The types of a program's values. A type is its name, as Python spells it."""

import re
from collections.abc import Sequence
from functools import cache

from synth.support.errors import InputError

Type = str
Types = dict[str, Type | None]
"""For each name. None is a type that cannot be told before the program runs."""
Signature = tuple[tuple[Type | None, ...], tuple[Type | None, ...]]
"""A function's parameters, and its results."""

NUMBERS = "bool", "int", "float"
"""Each may stand where a later one is wanted, and keeps its own type there, as in Python."""
SCALARS = "int", "bool", "float", "str"
TYPES = *SCALARS, *(f"list[{scalar}]" for scalar in SCALARS)
EMPTY = "list"
"""The type of `[]`, which may stand for any list."""
_CONTAINERS = "list|set|dict"
_LONGEST_NAME = 120
"""So that `a = [a]` does not have a new type for ever."""


class TypeMismatch(InputError):
    """Code that is wrong whatever values its variables hold."""

    raises = True
    """Python stops at it. Otherwise it runs on, as when it compares a text with a number."""


def list_of(element: Type | None) -> Type | None:
    return _made("list", element)


def tuple_of(*parts: Type | None) -> Type | None:
    return _made("tuple", *parts)


def keyed_by(maker: str, key: Type | None, *value: Type | None) -> Type | None:
    """A `set` or a `dict`. As with EMPTY, that word alone is the type of one that is empty."""
    return None if re.search(_CONTAINERS, str(key)) else _made(maker, key, *value)


def _made(maker: str, *parts: Type | None) -> Type | None:
    """Those that are not in TYPES are for a program's own use, and never its input or output."""
    if not parts or not all(part and not part.startswith("(") for part in parts):
        return None
    kind = f"{maker}[{', '.join(map(str, parts))}]"
    return kind if len(kind) <= _LONGEST_NAME else None


def is_list(kind: Type | None) -> bool:
    return kind is not None and kind.startswith(EMPTY)


def element_of(kind: Type | None) -> Type | None:
    """What indexing it gives, if it is a text or a list."""
    return kind[5:-1] if kind and kind.startswith("list[") else kind if kind == "str" else None


def parts_of(kind: Type | None, maker: str = "tuple") -> list[Type]:
    """The types in its brackets, if it is a tuple or whatever else is asked."""
    return _split(kind[len(maker) + 1 : -1]) if kind and kind.startswith(f"{maker}[") else []


def _split(kinds: str) -> list[Type]:
    parts: list[Type] = []
    for piece in filter(None, kinds.split(", ")):
        is_inside = parts and parts[-1].count("[") > parts[-1].count("]")
        parts.append(f"{parts.pop()}, {piece}" if is_inside else piece)
    return parts


@cache
def without_empty(kind: Type) -> Type:
    """A container that nothing is put into holds integers."""
    return re.sub(r"dict(?!\[)", "dict[int, int]", re.sub(r"(list|set)(?!\[)", r"\1[int]", kind))


def function_type(parameters: Sequence[Type | None], results: Sequence[Type | None]) -> Type:
    """Such as `(int, str) -> bool`. A type that is not known is `?`."""
    takes, gives = (", ".join(kind or "?" for kind in side) for side in (parameters, results))
    return f"({takes}) -> {gives}"


def signature_of(kind: Type | None) -> Signature | None:
    """The inverse of `function_type`, and None for any other type."""
    if kind is None or not kind.startswith("("):
        return None
    takes, gives = (
        tuple(None if each == "?" else each for each in _split(side))
        for side in kind[1:].split(") -> ")
    )
    return takes, gives


def common(*kinds: Type | None) -> Type | None:
    """The narrowest type that each of them may stand for."""
    distinct = set(kinds)
    if distinct and distinct <= set(NUMBERS):
        return next(kind for kind in reversed(NUMBERS) if kind in distinct)
    makers = {str(kind).partition("[")[0] for kind in distinct}
    if len(distinct) > 1 and len(makers) == 1:
        parts = [parts_of(kind, *makers) for kind in distinct - makers]
        if len(set(map(len, parts))) == 1:
            return _made(*makers, *map(common, *parts))
    return distinct.pop() if len(distinct) == 1 else None


def alike(one: Type, other: Type) -> bool:
    """Whether values of the two can be equal."""
    if is_list(one) and is_list(other):
        return EMPTY in (one, other) or common(element_of(one), element_of(other)) is not None
    return common(one, other) is not None


def may_hold(place: Type, given: Type, *, exact: bool) -> bool:
    """Only with `exact` is a float wrong in the place of an integer."""
    held, new = element_of(place) or place, element_of(given) or given
    too_wide = (held == "bool" and new in ("int", "float")) or (
        exact and (held, new) == ("int", "float")
    )
    return alike(place, given) and not too_wide


def type_of_value(value: object) -> Type | None:
    if type(value) is list:
        return list_of(common(*map(type_of_value, value))) if value else EMPTY
    if type(value) is tuple:
        return tuple_of(*map(type_of_value, value))
    return type(value).__name__ if type(value) in (int, bool, float, str) else None
