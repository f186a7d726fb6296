"""Type hints as sets of plain values. They are read from their syntax, and never evaluated."""

import ast
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from synth.source.syntax import parse

_LONGEST = 8
_DEEPEST = 8


@dataclass(frozen=True)
class Hint:
    strategy: st.SearchStrategy[Any]
    holds: Callable[[Any], bool]
    is_vague: bool = False
    """It leaves some type open, as a bare `list` does. Integers are drawn there."""


def _of_types(strategy: st.SearchStrategy[Any], *types: type) -> Hint:
    return Hint(strategy, lambda value: type(value) in types)


_INTEGERS = st.integers(-9, 9) | st.integers()
_ANYTHING = Hint(st.integers(-9, 9), lambda _: True, is_vague=True)
_SCALARS = {
    "int": _of_types(_INTEGERS, int),
    "bool": _of_types(st.booleans(), bool),
    "float": _of_types(st.integers(-8000, 8000).map(lambda n: n / 8), float, int),
    "str": _of_types(st.text(st.sampled_from("abcABZz019 .,-_("), max_size=_LONGEST), str),
    "bytes": _of_types(st.binary(max_size=_LONGEST), bytes),
    "none": _of_types(st.none(), type(None)),
    "any": _ANYTHING,
    "object": _ANYTHING,
}
_COLLECTIONS: dict[str, type] = {"set": set, "abstractset": set, "frozenset": frozenset}
_COLLECTIONS |= dict.fromkeys(
    ["list", "sequence", "mutablesequence", "iterable", "collection"], list
)


def read_hint(node: ast.expr | None, aliases: Mapping[str, ast.expr]) -> Hint | None:
    """None if there is no hint, or it is not of plain data. `aliases` are the file's globals."""
    with suppress(LookupError, SyntaxError, ValueError, TypeError):
        return _read(node, aliases, _DEEPEST) if node else None
    return None


def _read(node: ast.expr, aliases: Mapping[str, ast.expr], depth: int) -> Hint:
    def read(inner: ast.expr) -> Hint:
        return _read(inner, aliases, depth - 1)

    if not depth:
        raise ValueError("the type is recursive")
    match node:
        case ast.Constant(str(text)):
            return read(getattr(parse(text).body[0], "value", node))
        case ast.Name(name) if name in aliases:
            return read(aliases[name])
        case ast.Call(ast.Name("TypeVar") | ast.Attribute(attr="TypeVar")):
            return _ANYTHING
        case ast.BinOp(left, ast.BitOr(), right):
            return _union([read(left), read(right)])
        case ast.Subscript(head, inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
        case _:
            head, parts = node, []
    match ast.unparse(head).rpartition(".")[2].lower(), parts:
        case "optional", [only]:
            return _union([read(only), _SCALARS["none"]])
        case "union", _:
            return _union(list(map(read, parts)))
        case "literal", _:
            choices = list(map(ast.literal_eval, parts))
            return Hint(st.sampled_from(choices), choices.__contains__)
        case "tuple", [_, ast.Constant(value)] if value is ...:
            return _collection(tuple, read(parts[0]))
        case "tuple", _:
            return _record(list(map(read, parts))) if parts else _collection(tuple, _ANYTHING)
        case "dict" | "mapping" | "mutablemapping", _:
            pairs = _collection(list, _record(list(map(read, parts)) or [_ANYTHING] * 2))
            return Hint(
                pairs.strategy.map(dict),
                lambda value: type(value) is dict and pairs.holds(list(value.items())),
                pairs.is_vague,
            )
        case name, _ if name in _COLLECTIONS:
            return _collection(_COLLECTIONS[name], read(parts[0]) if parts else _ANYTHING)
        case name, _:
            return _SCALARS[name]
    raise ValueError("not a type")


def _union(hints: list[Hint]) -> Hint:
    return Hint(
        st.one_of([hint.strategy for hint in hints]),
        lambda value: any(hint.holds(value) for hint in hints),
        any(hint.is_vague for hint in hints),
    )


def _collection(kind: Any, item: Hint) -> Hint:
    return Hint(
        st.lists(item.strategy, max_size=_LONGEST).map(kind),
        lambda value: type(value) is kind and all(map(item.holds, value)),
        item.is_vague,
    )


def _record(fields: list[Hint]) -> Hint:
    def holds(value: Any) -> bool:
        is_alike = type(value) is tuple and len(value) == len(fields)
        return is_alike and all(hint.holds(item) for hint, item in zip(fields, value, strict=True))

    strategy = st.tuples(*(hint.strategy for hint in fields))
    return Hint(strategy, holds, any(hint.is_vague for hint in fields))
