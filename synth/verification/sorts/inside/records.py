"""Records inside the sandbox: seeing what a sort reads of them, and making them for it.

Everywhere else a record is the tuple of its fields, with the one that it is sorted by first.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.verification.sorts.inside.counters import COMPARISONS

ITEM, ATTRIBUTE, CALL, OTHER = "item", "attribute", "call", "other"
"""The ways to look into a value. A *path* is a tuple of looks, each a way and its argument."""

NUMBERS = 1, 0, 0, 2, 1, 2, 0
TEXTS = "b", "a", "a", "Cc", "b", "Aa", "B"


def as_fields(values: list[Any], others: list[str]) -> list[tuple[Any, ...]]:
    """Each value with further fields. Those rise and fall, so that no sort can lean on them."""

    def other(kind: str, place: int, field: int) -> Any:
        if kind == "id":
            return place ^ 1
        return (TEXTS if kind == "text" else NUMBERS)[place // (field + 1) % len(NUMBERS)]

    return [
        (value, *[other(kind, place, field) for field, kind in enumerate(others)])
        for place, value in enumerate(values)
    ]


class Converter:
    """Lets a sort of records be called on tuples of fields, and give back those same tuples."""

    def __init__(self, sort: Any, make: Any, read: Any) -> None:
        self.sort, self.make, self.read = sort, make, read
        self.adopt: Callable[[Any], Any] = list
        self.a = self.records = list[Any]()

    def call(self, a: list[Any]) -> Any:
        self.made = [self.make(*fields) for fields in a]  # Kept, so that no id is used again.
        self.by_id = dict(zip(map(id, self.made), a, strict=True))
        self.by_fields = dict(zip(map(plain_key, a), a, strict=True))
        self.a, self.records = a, self.adopt([])
        list.extend(self.records, self.made)  # These writes are not the sort's.
        result = self.sort(self.records)
        if isinstance(result, Iterator):
            return self.lazily(result)
        self.update()
        return a if result is self.records else self.back(result)

    def update(self) -> None:
        self.a[:] = map(self.back, self.records)

    def lazily(self, result: Iterator[Any]) -> Iterator[Any]:
        yield from map(self.back, result)
        self.update()

    def back(self, value: Any) -> Any:
        """The value, with each record in it read afresh: the sort may have changed or copied it."""
        try:
            fields = self.read(value)
        except (AttributeError, LookupError, TypeError):
            fields = (None,)
        given = self.by_id.get(id(value))
        if given is not None and plain_key(given) == plain_key(fields):
            return given
        if all(isinstance(field, int | float | str) for field in fields) and (
            not isinstance(value, list | tuple | str) or is_like(value, self.made)
        ):
            return self.by_fields.get(plain_key(fields), fields)
        if isinstance(value, dict):
            return {name: self.back(part) for name, part in value.items()}
        return list(map(self.back, value)) if isinstance(value, list | tuple) else value


def plain_key(fields: tuple[Any, ...]) -> str:
    """Compares fields without a comparison that would be counted."""
    return repr(fields)


def is_like(value: Any, records: list[Any]) -> bool:
    return any(isinstance(r, list | tuple) and len(r) == len(value) for r in records[:1])


def spy_records(values: list[int], width: int, read: list[Any], compared: list[Any]) -> list[Any]:
    """Numbers that pass for any record: each field is the number again. They unpack to `width`.

    Each path that is read is added to `read`, and to `compared` if two records are compared by it.
    """
    paths: dict[int, Any] = {}

    def spy(value: int, path: tuple[Any, ...]) -> Any:
        made = kind(value)
        paths[id(made)] = made, path
        return made

    def look(self: Any, way: str, argument: Any = None) -> Any:
        read.append(path := (*paths[id(self)][1], (way, argument)))
        return spy(int(self), path)

    def item(self: Any, which: Any, *_: Any) -> Any:
        return look(self, ITEM, which) if type(which) in (str, int) else look(self, OTHER)

    def attribute(self: Any, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        methods = {"get": lambda *arguments: item(self, *arguments), "copy": lambda: self}
        return methods.get(name) or look(self, ATTRIBUTE, name)

    def unpack(self: Any) -> Iterator[Any]:
        look(self, OTHER, width)
        return iter([spy(int(self), (*paths[id(self)][1], (ITEM, i))) for i in range(width)])

    def length(self: Any) -> int:
        look(self, OTHER)
        return width

    def noted(operation: Any) -> Any:
        def method(self: Any, other: Any) -> Any:
            if type(other) is kind and paths[id(self)][1] == paths[id(other)][1]:
                compared.append(paths[id(self)][1])
            return operation(self, other)

        return method

    methods = {name: noted(getattr(int, name)) for name in (*COMPARISONS, "__sub__")} | {
        "__getitem__": item,
        "__setitem__": item,
        "__contains__": item,
        "__getattr__": attribute,
        "__setattr__": lambda self, name, _: attribute(self, name),
        "__call__": lambda self, *arguments: look(self, OTHER if arguments else CALL),
        "__iter__": unpack,
        "__len__": length,
        "__neg__": lambda self: spy(-int(self), paths[id(self)][1]),
        "__deepcopy__": lambda self, _: self,
        "__hash__": int.__hash__,
    }
    kind = type("Record", (int,), methods)
    return [spy(value, ()) for value in values]
