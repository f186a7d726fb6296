"""Copying values from one side of the border to the other.

A value is rebuilt as the library type whose equality it uses, from parts that are rebuilt in turn.
So nothing that arrives has behaviour of the sender's making. The sender's own code may run while
its value is read (an overridden `__iter__`, say): whatever that yields is simply what was sent.
"""

from __future__ import annotations

from array import array
from collections import Counter, OrderedDict, UserList, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from operator import is_
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.grading.inside.border import Gate

# Types are told apart by `id`, because a metaclass can make a class equal to `int`.
ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, range, Decimal)))
KEYS, ITEMS = type({0: 0}.keys()), type({0: 0}.items())


def all_atoms(values: Iterable[Any]) -> bool:
    return ATOMS.issuperset(map(id, map(type, values)))


def _copy_span(span: Any) -> timedelta:
    return timedelta(span.days, span.seconds, span.microseconds)


def _copy_time(clock: Any) -> time:
    offset = clock.utcoffset()
    zone = None if offset is None else timezone(_copy_span(offset))
    return time(clock.hour, clock.minute, clock.second, clock.microsecond, zone)


def _copy_date(day: Any) -> date:
    return date(day.year, day.month, day.day)


def _by_equality(builders: dict[Any, Callable[..., Any]]) -> dict[int, Callable[..., Any]]:
    return {id(kind.__eq__): build for kind, build in builders.items()}


SCALARS = _by_equality(
    {
        int: int,
        float: float,
        complex: complex,
        str: lambda value: "".join([value, ""]),  # `str(value)` may be a subclass again
        bytes: lambda value: b"".join([value, b""]),
        Decimal: Decimal,
        Fraction: lambda value: Fraction(int(value.numerator), int(value.denominator)),
        timedelta: _copy_span,
        time: _copy_time,
        date: _copy_date,
        datetime: lambda value: datetime.combine(_copy_date(value), _copy_time(value)),
    }
)
EMPTY_CONTAINERS = _by_equality(
    {
        list: lambda value: [],
        UserList: lambda value: [],
        set: lambda value: set(),
        dict: lambda value: {},
        Mapping: lambda value: {},
        Counter: lambda value: Counter(),
        OrderedDict: lambda value: OrderedDict(),
        deque: lambda value: deque(maxlen=value.maxlen),
        bytearray: lambda value: bytearray(),
        array: lambda value: array(value.typecode),
    }
)
SEQUENCES = (list, deque, bytearray, array, UserList)


def parts_of(value: Any, program: Any) -> list[Any]:
    """The contents of a container, or the attributes of an instance. Keys alternate with values."""
    if issubclass(type(value), (set, *SEQUENCES)):
        return list(value)
    if not issubclass(type(value), (dict, Mapping)):
        value = program.state(value) if program.owns(value) else {}
    return [part for key, item in value.items() for part in (key, item)]


def same_parts(old: list[Any], new: list[Any]) -> bool:
    return len(old) == len(new) and all(map(is_, old, new))


def refill(target: Any, parts: list[Any]) -> None:
    """The inverse of `parts_of`."""
    kind, pairs = type(target), zip(parts[::2], parts[1::2], strict=False)
    if issubclass(kind, SEQUENCES):
        while kind is array and target:  # arrays have no `clear` before Python 3.13
            target.pop()
        if target:
            target.clear()
        target.extend(parts)
    elif issubclass(kind, set):
        target.clear()
        target.update(parts)
    elif issubclass(kind, (dict, Mapping)):
        target.clear()
        for key, item in pairs:
            target[key] = item
    else:
        for name, item in pairs:
            if not callable(getattr(kind, name, None)):  # no overriding of the receiver's methods
                object.__setattr__(target, name, item)


class Trip:
    """One passage of some values through a gate. It keeps their sharing and their cycles."""

    def __init__(self, gate: Gate, outward: Trip | None = None) -> None:
        """Given the `outward` trip, this is the way back: changes go home to their originals."""
        self.gate = gate
        self.copies: dict[int, tuple[Any, Any]] = {}
        self.mutables: list[tuple[Any, Any]] = []
        self.unfilled: list[tuple[Any, Any]] = []
        if outward:
            self.copies = {id(copy): (copy, source) for source, copy in outward.copies.values()}
            self.unfilled = [(copy, source) for source, copy in outward.mutables]

    def carry(self, values: Iterable[Any]) -> list[Any]:
        """Copies of the values. Nesting is a queue, not recursion: linked lists can be long."""
        copies, keyed = self.shells(list(values)), []
        while self.unfilled:
            source, target = self.unfilled.pop()
            if self.gate.is_array(target):
                if target.flags.writeable and target.shape == source.shape:
                    target[...] = source
            elif issubclass(type(target), (set, dict)):
                keyed.append((target, self.shells(self.parts(source))))
            else:
                self.update(target, self.shells(self.parts(source)))
        for target, parts in reversed(keyed):  # last, for a key's hash may need its attributes
            self.update(target, parts)
        return copies

    def parts(self, value: Any) -> list[Any]:
        return parts_of(value, self.gate.program)

    def update(self, target: Any, parts: list[Any]) -> None:
        if not same_parts(self.parts(target), parts):  # or a loop over it would be disturbed
            refill(target, parts)

    def shells(self, values: list[Any]) -> list[Any]:
        """Like `carry`, but what is mutable is still empty."""
        return values if all_atoms(values) else [self.shell(value) for value in values]

    def shell(self, value: Any) -> Any:
        if id(type(value)) in ATOMS:
            return value
        if id(value) not in self.copies:
            self.copies[id(value)] = value, self.build(value)
        return self.copies[id(value)][1]

    def build(self, value: Any) -> Any:
        kind = type(value)
        if id(value) in self.gate.back.originals:
            return self.gate.back.originals[id(value)]
        if issubclass(kind, type):
            return self.gate.carry_class(value)
        if issubclass(kind, BaseException):
            return self.exception(value)
        if twin := self.gate.twin(kind):
            return self.instance(twin, value)
        if self.gate.is_named(kind):
            return self.gate.handle(value)
        return self.plain(value)

    def plain(self, value: Any) -> Any:
        """The value as the library type whose equality it uses, or else a handle."""
        kind = type(value)
        equality = id(kind.__eq__)
        if equality in SCALARS:
            return SCALARS[equality](value)
        if issubclass(kind, defaultdict) and equality == id(dict.__eq__):
            return self.later(value, defaultdict(self.shell(value.default_factory)))
        if kind is set and all_atoms(value):
            return self.later(value, value.copy())  # keeps the order of iteration
        if equality in EMPTY_CONTAINERS:
            return self.later(value, EMPTY_CONTAINERS[equality](value))
        if (kind is tuple or kind is frozenset) and all_atoms(value):
            return value
        if equality == id(tuple.__eq__):
            items = self.shells(list(value))
            fields = getattr(value, "_fields", None)
            return self.gate.record_class(kind)(*items) if fields else tuple(items)
        if equality == id(frozenset.__eq__):
            return frozenset(self.carry(value))
        if kind is KEYS:
            return dict.fromkeys(self.carry(value)).keys()
        if kind is ITEMS:
            return dict(self.carry(value)).items()
        if kind is slice:
            return slice(*self.shells([value.start, value.stop, value.step]))
        if (numbers := self.gate.copy_array(value)) is not None:
            return self.later(value, numbers) if numbers.ndim else numbers[()]
        return self.gate.handle(value)

    def instance(self, twin: Any, value: Any) -> Any:
        """An instance of one of the prompt's classes, as an instance of the receiver's copy."""
        if issubclass(twin, Enum):
            return twin(self.carry([value.value])[0])
        if issubclass(twin, tuple):
            return tuple.__new__(twin, self.shells(list(value)))
        if issubclass(twin, (int, float, str)):
            return twin(self.plain(value))
        base: Any = next(
            (base for base in (list, dict, set, deque) if issubclass(twin, base)), object
        )
        return self.later(value, base.__new__(twin))

    def exception(self, error: Any) -> Any:
        kind = self.gate.carry_class(type(error))
        args = self.carry(error.args)
        try:
            copy = kind(*args)
        except TypeError:  # its constructor takes other things than it stores
            copy = kind.__new__(kind)
        copy.args = tuple(args)
        return self.later(error, self.gate.remember(error, copy))

    def later(self, source: Any, empty: Any) -> Any:
        self.mutables.append((source, empty))
        self.unfilled.append((source, empty))
        return empty
