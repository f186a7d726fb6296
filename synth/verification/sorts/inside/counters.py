"""Elements and lists that behave as the builtin ones, and show what a sort does with them."""

from collections.abc import Callable
from functools import cache
from typing import Any

COMPARISONS = "__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"
CHANGES = "__neg__", "lower", "upper", "casefold", "strip"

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


def counting_element(kind: Any, tick: Callable[[], Any], is_field: bool) -> type:
    """An element that ticks when it is compared with another.

    Fields of records are also compared by subtraction, and after a change of sign or case.
    """

    def counted(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def method(self: Any, other: Any) -> Any:
            if type(other) is element:
                tick()
            return compare(self, other)

        return method

    def kept(change: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda self: element(change(self))

    methods: dict[str, Any] = {name: counted(getattr(kind, name)) for name in COMPARISONS}
    if is_field:
        methods |= {name: kept(getattr(kind, name)) for name in CHANGES if hasattr(kind, name)}
        methods |= {} if kind is str else {"__sub__": counted(kind.__sub__)}
    element = stand_in(kind, {**methods, "__hash__": kind.__hash__})
    return element


def adversary(values: list[Any], tick: Callable[[], Any]) -> tuple[list[Any], list[int]]:
    """Elements whose order is settled only as a sort compares them, and the list of their ranks.

    This is M. D. McIlroy's "A Killer Adversary for Quicksort" (1999). An element with no rank yet
    is above all that have one. When two such meet, the one that looks like the pivot gets the
    lowest rank left, so the pivot splits off next to nothing.
    """
    unranked, kind = len(values), type(values[0])
    # The first three are out of order, or a check for a sorted list would be told that it is one.
    ranks = [1, 0, 2] + [unranked] * (len(values) - 3)
    next_rank, pivot = 3, 0
    places: dict[int, Any] = {}

    def element_at(place: int, sign: int) -> Any:
        made = element(values[place] if sign > 0 else -values[place])
        places[id(made)] = place, sign, made
        return made

    def difference(x: int, y: int) -> int:
        nonlocal next_rank, pivot
        tick()
        if x != y and ranks[x] == ranks[y]:
            ranks[x if x == pivot else y] = next_rank
            next_rank += 1
        if x != y and unranked in (ranks[x], ranks[y]):
            pivot = x if ranks[x] == unranked else y
        return ranks[x] - ranks[y]

    def answered(name: str) -> Callable[[Any, Any], Any]:
        def method(self: Any, other: Any) -> Any:
            if id(self) not in places or id(other) not in places:
                return getattr(kind, name)(self, other)
            (x, sign, _), (y, _, _) = places[id(self)], places[id(other)]
            return getattr(int, name)(sign * difference(x, y), 0)

        return method

    methods: dict[str, Any] = {name: lambda self, *_: self for name in (*CHANGES, "__deepcopy__")}
    methods |= {name: answered(name) for name in (*COMPARISONS, "__sub__")}
    methods["__neg__"] = lambda self: element_at(places[id(self)][0], -places[id(self)][1])
    element = stand_in(kind, {**methods, "__hash__": kind.__hash__})
    return [element_at(place, 1) for place in range(len(values))], ranks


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
