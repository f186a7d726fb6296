"""The records that a sort is given: what they look like, from the paths that it reads."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from synth.source import syntax
from synth.verification.sorts.inside.records import ATTRIBUTE, CALL, ITEM, OTHER, as_fields

Look: TypeAlias = tuple[str, Any]
Path: TypeAlias = tuple[Look, ...]

WIDEST = 30
"""Of a tuple."""


@dataclass(frozen=True)
class Layout:
    fields: tuple[Path, ...]
    """The first holds an element of the domain."""
    kinds: tuple[str, ...]
    """What each holds: `number`, `text` or `id`."""
    template: str
    """Source of one record, with `{0}` and so on for its fields."""
    plain_template: str
    """The same as plain data, in which an object is a dict."""
    stands_in: bool
    """It has objects that are not of the file's own classes."""

    @property
    def maker(self) -> str:
        names = [f"field{place}" for place in range(len(self.fields))]
        return f"lambda {', '.join(names)}: {self.template.format(*names)}"

    @property
    def reader(self) -> str:
        return f"lambda r: ({', '.join(map(spelled, self.fields))}{',' * (len(self.fields) == 1)})"

    def fill(self, values: list[Any]) -> list[Any]:
        """The fields of a record for each value."""
        return as_fields(values, list(self.kinds[1:]))

    def plain(self, fields: Any) -> Any:
        """A record to show. What is no record is left as it is."""
        if not isinstance(fields, tuple) or len(fields) != len(self.fields):
            return fields
        places = syntax.literal(self.plain_template.format(*range(len(fields))))
        return _filled(places, fields)


def spelled(path: Path) -> str:
    """As an expression in the record `r`."""
    ways = {ITEM: "[{1}]", ATTRIBUTE: ".{0}", CALL: "()"}
    return "r" + "".join(ways[way].format(name, _literal(name)) for way, name in path)


def field_of(path: Path) -> Path:
    """The path without what is done to the field's value, such as `.lower()`."""
    for depth, (way, argument) in enumerate(path):
        is_method = way == ATTRIBUTE and hasattr(str, argument)
        if way == OTHER or (is_method and (depth or path[1:2] == ((CALL, None),))):
            return path[:depth]
    return path


def lay_out(
    first: Path, paths: Sequence[Path], *, classes: Mapping[str, Sequence[str]], lists: bool = False
) -> Layout:
    """Records that have all these paths, and if there is room, a field that tells them apart.

    `classes` has the arguments of each of the file's own constructors.
    """
    found, stand_ins = {first: "number"}, []

    def build(at: Path) -> tuple[str, str]:
        below = [p[len(at)] for p in paths if p[: len(at)] == at and len(p) > len(at)]
        inner = (field_of(p) for p in (first, *paths))
        looks = [p[len(at)] for p in inner if p[: len(at)] == at and len(p) > len(at)]
        widths = [width for way, width in below if way == OTHER and width]
        if not looks and (at or not widths):
            found[at] = "text" if below else "number"
            if at not in paths and at != first and "id" not in found.values():
                found[at] = "id"
            return (f"{{{list(found).index(at)}}}",) * 2
        way = looks[0][0] if looks else ITEM
        names = list(dict.fromkeys(name for other, name in looks if other == way))
        if way == CALL:
            source, plain = build((*at, looks[0]))
            return f"lambda: {source}", plain
        if way == ITEM and all(type(name) is int and abs(name) < WIDEST for name in names):
            width = max([2, *widths, *(n + 1 if n >= 0 else -n for n in names)])
            width += len(names) >= width and not widths
            indices = [i - width if i - width in names else i for i in range(width)]
            parts = zip(*(build((*at, (ITEM, index))) for index in indices), strict=True)
            source, plain = (("[{}]" if lists else "({})").format(", ".join(p)) for p in parts)
            return source, plain
        own = [n for n, taken in classes.items() if way == ATTRIBUTE and set(names) <= set(taken)]
        names = (
            list(classes[own[0]])
            if own
            else [*dict.fromkeys([*names, "tag" if "id" in names else "id"])]
        )
        built = {name: build((*at, (way, name))) for name in names}
        source, plain = (
            "{{" + ", ".join(f"{_escaped(n)}: {part[form]}" for n, part in built.items()) + "}}"
            for form in (0, 1)
        )
        if way == ATTRIBUTE:
            stand_ins.append(not own)
            arguments = ", ".join(f"{name}={part[0]}" for name, part in built.items())
            source = f"{own[0] if own else 'SimpleNamespace'}({arguments})"
        return source, plain

    templates = build(())
    return Layout(tuple(found), tuple(found.values()), *templates, any(stand_ins))


def innermost(paths: Iterable[Path]) -> list[Path]:
    """The fields that these paths reach, without the records that hold them."""
    fields = list(dict.fromkeys(filter(None, map(field_of, paths))))
    return [f for f in fields if not any(other[: len(f)] == f != other for other in fields)]


def _literal(name: str | int) -> str:
    return json.dumps(name, ensure_ascii=False)


def _escaped(name: str | int) -> str:
    return _literal(name).replace("{", "{{").replace("}", "}}")


def _filled(places: Any, fields: tuple[Any, ...]) -> Any:
    if isinstance(places, dict):
        return {name: _filled(part, fields) for name, part in places.items()}
    if isinstance(places, int):
        return fields[places]
    return type(places)(_filled(part, fields) for part in places)
