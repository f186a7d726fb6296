"""Elements and lists that behave as the builtin ones, and show what a sort does with them."""

from collections.abc import Callable
from functools import cache
from typing import Any

STANDS_FOR: dict[type, type] = {}


def stand_in(kind: type, methods: dict[str, Any]) -> type:
    subclass = type(kind.__name__, (kind,), methods)
    STANDS_FOR[subclass] = kind
    return subclass


def plain_type(*arguments: Any) -> type:
    """Replaces `type`, for a sort that insists on `type(a) is list`."""
    kind: type = type(*arguments)
    return STANDS_FOR.get(kind, kind)


def tagged(values: list[Any]) -> list[Any]:
    """The same values, each as an object of its own, so that equal ones can be told apart."""
    return list(map(tag_for(type(values[0])), values)) if values else []


tag_for: Any = cache(lambda kind: stand_in(kind, {}))


def counting_element(kind: Any, tick: Callable[[], Any]) -> type:
    """An element that ticks when it is compared with another."""

    def counted(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def method(self: Any, other: Any) -> Any:
            if type(other) is element:
                tick()
            return compare(self, other)

        return method

    names = "__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"
    methods = {name: counted(getattr(kind, name)) for name in names}
    element = stand_in(kind, {**methods, "__hash__": kind.__hash__})
    return element


def record_element(looks: list[Any]) -> type:
    """A number that passes for any record: each field is the number again.

    Each look inside it adds to `looks`: the subscript, or None for a look of another kind.
    """

    subscripts = "__getitem__", "__contains__"

    def field(how: str) -> Callable[..., Any]:
        def method(self: Any, which: Any = None, *_: Any) -> Any:
            looks.append(which if how in subscripts and type(which) in (str, int) else None)
            return iter((self, self)) if how == "__iter__" else self

        return method

    names = *subscripts, "__getattr__", "__call__", "__len__", "__iter__"
    return type("Record", (int,), {name: field(name) for name in names})


def counting_lists(element: type, writes: list[int]) -> Callable[[Any], Any]:
    """A function that adopts a new list: its elements, and any stored later, add to `writes[0]`."""

    def count(values: list[Any]) -> list[Any]:
        writes[0] += list(map(type, values)).count(element)
        return values

    def adopt(value: Any) -> Any:
        return Cells(count(value)) if type(value) is list else value

    class Cells(list[Any]):
        def __setitem__(self, place: Any, value: Any) -> None:
            if type(value) is element:
                writes[0] += 1
            elif type(place) is slice:
                value = count(list(value))
            list.__setitem__(self, place, value)

        def append(self, value: Any) -> None:
            writes[0] += type(value) is element
            list.append(self, value)

        def insert(self, place: Any, value: Any) -> None:
            if type(value) is element:
                writes[0] += 1 + len(self[place:])  # the rest move up
            list.insert(self, place, value)

        def extend(self, values: Any) -> None:
            list.extend(self, count(list(values)))

        def reverse(self) -> None:
            list.reverse(count(self))

        def sort(self, **options: Any) -> None:
            list.sort(count(self), **options)

        def copy(self) -> Any:
            return adopt(list(self))

        def __add__(self, other: Any) -> Any:
            return adopt(list.__add__(self, other))

        def __iadd__(self, values: Any) -> Any:
            self.extend(values)
            return self

        def __mul__(self, times: Any) -> Any:
            return adopt(list.__mul__(self, times))

        __rmul__ = __mul__

    STANDS_FOR[Cells] = list
    return adopt
