"""How everything but the builtin containers crosses the border.

A value is rebuilt as the library type whose equality it uses, from parts that are rebuilt in turn.
So nothing that arrives has behaviour of the sender's making. The sender's own code may run while
its value is read (an overridden `__iter__`, say): whatever that yields is simply what was sent.
"""

from __future__ import annotations

from array import array
from collections import Counter, OrderedDict, UserList, defaultdict, deque, namedtuple
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from synth.grading.inside.copying import Trip, all_atoms
from synth.grading.inside.handles import handle_class

if TYPE_CHECKING:
    from collections.abc import Callable

    from synth.grading.inside.border import Gate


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
KEYS, ITEMS = type({0: 0}.keys()), type({0: 0}.items())


class Objects:
    """The part of a gate that few problems need, and that is therefore loaded on first use."""

    def __init__(self, gate: Gate) -> None:
        self.gate, self.program = gate, gate.program
        self.record_classes: dict[int, tuple[Any, Any]] = {}
        self.handle_class: Any = None
        self.numpy: Any = None

    def build(self, trip: Trip, value: Any) -> Any:
        kind = type(value)
        if id(value) in self.gate.stand_ins:
            return self.gate.stand_ins[id(value)]
        if issubclass(kind, type):
            return self.near_class(value)
        if issubclass(kind, BaseException):
            return self.exception(trip, value)
        if twin := self.twin(kind):
            return self.instance(trip, twin, value)
        return self.handle(value) if self.is_named(kind) else self.plain(trip, value)

    def plain(self, trip: Trip, value: Any) -> Any:
        """The value as the library type whose equality it uses, or else a handle."""
        kind = type(value)
        equality = id(kind.__eq__)
        if equality in SCALARS:
            return SCALARS[equality](value)
        if issubclass(kind, defaultdict) and equality == id(dict.__eq__):
            return trip.later(value, defaultdict(trip.shell(value.default_factory)))
        if equality in EMPTY_CONTAINERS:
            return trip.later(value, EMPTY_CONTAINERS[equality](value))
        if equality == id(tuple.__eq__):
            items = trip.shells(list(value))
            return self.record_class(kind)(*items) if hasattr(kind, "_fields") else tuple(items)
        if equality == id(frozenset.__eq__):
            return value if kind is frozenset and all_atoms(value) else frozenset(trip.carry(value))
        if kind is KEYS:
            return dict.fromkeys(trip.carry(value)).keys()
        if kind is ITEMS:
            return dict(trip.carry(value)).items()
        if kind is slice:
            return slice(*trip.shells([value.start, value.stop, value.step]))
        if self.is_numpy(value) and not (numbers := self.numpy.array(value)).dtype.hasobject:
            return trip.later(value, numbers) if numbers.ndim else numbers[()]
        return self.handle(value)

    def instance(self, trip: Trip, twin: Any, value: Any) -> Any:
        """An instance of one of the prompt's classes, as an instance of the receiver's copy."""
        if issubclass(twin, Enum):
            return twin(trip.carry([value.value])[0])
        if issubclass(twin, tuple):
            return tuple.__new__(twin, trip.shells(list(value)))
        if issubclass(twin, (int, float, str)):
            return twin(self.plain(trip, value))
        base: Any = next((b for b in (list, dict, set, deque) if issubclass(twin, b)), object)
        return trip.later(value, base.__new__(twin))

    def exception(self, trip: Trip, error: Any) -> Any:
        kind, args = self.near_class(type(error)), trip.carry(error.args)
        try:
            copy = kind(*args)
        except TypeError:  # its constructor takes other things than it stores
            copy = kind.__new__(kind)
        copy.args = tuple(args)
        return trip.later(error, self.gate.remember(error, copy))

    def handle(self, value: Any) -> Any:
        if id(value) not in self.gate.stand_ins:
            self.handle_class = self.handle_class or handle_class(self)
            self.gate.remember(value, self.handle_class())
        return self.gate.stand_ins[id(value)]

    def as_plain(self, handle: Any) -> Any:
        """The contents of a named subclass of `list`, say. Any other handle is returned as is."""
        trip = Trip(self.gate)
        plain = self.plain(trip, self.gate.originals[id(handle)])
        trip.carry([])
        return plain

    def contents(self, value: Any) -> list[Any] | dict[Any, Any]:
        """The items of a container, or the attributes of an instance."""
        if issubclass(type(value), (set, *SEQUENCES)):
            return list(value)
        if issubclass(type(value), (dict, Mapping)):
            return dict(value.items())
        if self.is_numpy(value):
            return [value.tobytes()]
        return self.program.state(value) if self.program.owns(value) else {}

    def refill(self, target: Any, parts: list[Any]) -> None:
        kind, pairs = type(target), zip(parts[::2], parts[1::2], strict=False)
        if issubclass(kind, SEQUENCES):
            while target:  # arrays have no `clear` before Python 3.13
                target.pop()
            target.extend(parts)
        elif issubclass(kind, set):
            target.clear()
            target.update(parts)
        elif issubclass(kind, (dict, Mapping)):
            target.clear()
            for key, item in pairs:
                target[key] = item
        elif self.is_numpy(target):
            if target.tobytes() != parts[0]:
                target[...] = self.numpy.frombuffer(parts[0], target.dtype).reshape(target.shape)
        else:
            for name, item in pairs:
                if not callable(getattr(kind, name, None)):  # the receiver keeps its own methods
                    object.__setattr__(target, name, item)

    def is_named(self, kind: Any) -> bool:
        """Whether the tests build this class by name, and so expect it to have its own ways."""
        return any(type.__subclasscheck__(named, kind) for named in self.gate.named)

    def twin(self, kind: Any) -> Any:
        """The near side's copy of a class of the prompt, or None."""
        if kind.__name__ not in self.gate.shared_classes:
            return None
        twin = self.gate.near.get(kind.__name__)
        return twin if issubclass(type(twin), type) and self.program.owns(twin) else None

    def near_class(self, kind: Any) -> Any:
        if id(kind) in self.gate.back.originals:
            return self.gate.back.originals[id(kind)]
        if not self.program.owns(kind):
            return kind
        if twin := self.twin(kind):
            return twin
        if not issubclass(kind, BaseException):
            return self.handle(kind)
        return self.gate.stand_ins.get(id(kind)) or self.gate.remember(kind, self.mirror(kind))

    def mirror(self, kind: Any) -> Any:
        """An exception class with the same ancestry, because `except` cannot take a handle."""
        gate = self.gate

        def text(error: BaseException) -> Any:
            is_copy = id(error) in gate.originals
            return gate.call(str, (error,)) if is_copy else BaseException.__str__(error)

        ancestors = [base for base in type.mro(kind)[1:] if issubclass(base, BaseException)]
        bases = tuple(map(self.near_class, ancestors))
        return type(str.__str__(kind.__name__), bases, {"__str__": text})

    def record_class(self, kind: Any) -> Any:
        """A named tuple with the same fields, and none of the methods."""
        if id(kind) not in self.record_classes:
            copy = namedtuple(kind.__name__, kind._fields, rename=True)  # type: ignore[misc]
            self.record_classes[id(kind)] = copy, kind
        return self.record_classes[id(kind)][0]

    def is_numpy(self, value: Any) -> bool:
        if self.numpy is None and hasattr(type(value), "dtype"):
            try:
                self.numpy = self.program.load("import numpy")["numpy"]
            except self.program.PolicyError:
                return False
        kinds = (self.numpy.ndarray, self.numpy.generic) if self.numpy else ()
        return issubclass(type(value), kinds)
