"""Plain values as bytes: JSON, in which `{tag: [parts]}` stands for any type that JSON lacks.

`encode` runs none of a value's own code, so a subclass crosses as what it really holds.
`decode` takes its input to be hostile.
"""

import json
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from itertools import accumulate, chain
from typing import Any

MAX_DEPTH = 200
_WORD = 2**63  # Larger integers go as hexadecimal, which converts in linear time.
_FRACTION_BITS = 2**18  # Reducing a fraction takes quadratic time.


class TooLarge(ValueError):
    """The value is nested too deeply, contains itself, or is too long."""


class TooLong(TooLarge):
    """The value is over the given limit."""


class Malformed(ValueError):
    """The bytes are not an encoded value."""


def encode(value: object, limit: int = sys.maxsize, *, dicts_only: bool = False) -> bytes:
    """At most `limit` bytes. With `dicts_only`, a Counter and its kin become dicts."""
    if type(value) is int and -_WORD < value < _WORD:
        data = b"%d" % value
    elif value is None or type(value) is bool:
        data = b"null" if value is None else b"true" if value else b"false"
    else:
        pieces = _to_json(_Packer(limit, dicts_only).pack(value, 0), 0)
        data = "".join(pieces).encode("utf-8", "surrogatepass")
    if len(data) > limit:
        raise TooLong("the value is too long")
    return data


def decode(data: bytes | bytearray) -> Any:
    is_long = len(data) > _MAX_BRACKETS and data.count(b"[") + data.count(b"{") > _MAX_BRACKETS
    if is_long and _nesting(data) > _MAX_BRACKETS:
        raise Malformed("nested too deeply")
    try:
        text = data.decode("utf-8", "surrogatepass")
        value, end = _from_json(text)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Malformed(str(error)[:200]) from None
    if end != len(text):
        raise Malformed("bytes follow the value")
    return value


class _Packer:
    """Rewrites a value in JSON's types, and gives up early on one that cannot fit."""

    def __init__(self, limit: int, dicts_only: bool) -> None:
        self.room = limit
        self.dicts_only = dicts_only

    def pack(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is int:
            if -_WORD < value < _WORD:
                return value
            self.spend(value.bit_length() // 4)
            return {"int": [hex(value)]}
        if kind is str:
            self.spend(len(value))
            return value
        if value is None or kind is bool or kind is float:
            return value
        if depth >= MAX_DEPTH:
            raise TooLarge(f"the value contains itself, or is nested over {MAX_DEPTH} deep")
        if kind is list:
            return self.pack_all(value, depth + 1)
        if kind is tuple:
            return {"tuple": self.pack_all(value, depth + 1)}
        for base in _mro(kind):
            if id(base) in _SCALARS:
                return self.pack(_SCALARS[id(base)](value), depth)
            if id(base) in _PARTS:
                tag, parts = _PARTS[id(base)]
                packed = self.pack_all(list(parts(value)), depth + 1)
                if self.dicts_only and issubclass(base, dict):
                    tag = "dict"
                return packed if base is list else {tag: packed}
        return self.pack_numpy(value, depth)

    def pack_all(self, items: Any, depth: int) -> list[Any]:
        self.spend(len(items))
        packed = []
        for item in items:
            small = type(item) is int and -_WORD < item < _WORD
            packed.append(item if small else self.pack(item, depth))
        return packed

    def pack_numpy(self, value: Any, depth: int) -> Any:
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(type(value), numpy.ndarray | numpy.generic):
            cells = numpy.asarray(value)
            if cells.dtype.kind in _NUMPY_KINDS:
                self.spend(cells.nbytes)
                shape = list(cells.shape) if isinstance(value, numpy.ndarray) else None
                return {"numpy": [cells.dtype.str, shape, cells.tobytes().hex()]}
        raise TypeError(f"a value of type {type(value).__name__} is not plain data")

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLong("the value is too long")


def _pairs(value: Any) -> Iterable[Any]:
    return chain.from_iterable(dict.items(value))


def _fields(kind: type, *names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(kind, name).__get__(value) for name in names]


_mro = vars(type)["__mro__"].__get__
_NUMPY_KINDS = "biufcmMSU"
_DAY = ("year", "month", "day")
_CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")

# These tables go by identity, since a metaclass can make a class equal to any other.
_SCALARS: dict[int, Callable[[Any], Any]] = {
    id(int): int.__index__,
    id(float): float.__float__,
    id(str): str.__str__,
}
_PARTS_BY_TYPE: dict[type, Callable[[Any], Iterable[Any]]] = {
    list: list.__iter__,
    tuple: tuple.__iter__,
    set: set.__iter__,
    frozenset: frozenset.__iter__,
    dict: _pairs,
    Counter: _pairs,
    defaultdict: _pairs,
    OrderedDict: lambda value: chain.from_iterable(OrderedDict.items(value)),
    deque: lambda value: [*_fields(deque, "maxlen")(value), *deque.__iter__(value)],
    array: lambda value: [*_fields(array, "typecode")(value), array.tobytes(value).hex()],
    bytes: lambda value: [bytes.hex(value)],
    bytearray: lambda value: [bytearray.hex(value)],
    complex: _fields(complex, "real", "imag"),
    range: _fields(range, "start", "stop", "step"),
    Decimal: lambda value: [Decimal.__str__(value)],
    Fraction: _fields(Fraction, "_numerator", "_denominator"),
    date: _fields(date, *_DAY),
    time: _fields(time, *_CLOCK),
    datetime: _fields(datetime, *_DAY, *_CLOCK),
    timedelta: _fields(timedelta, "days", "seconds", "microseconds"),
    timezone: lambda value: [value.utcoffset(None)],
}
_PARTS = {id(kind): (kind.__name__, parts) for kind, parts in _PARTS_BY_TYPE.items()}


def _keys(keys: list[Any]) -> list[Any]:
    """Refuse keys whose hashes collide so often that storing them would stall the reader."""
    if len(keys) > 1000:
        probes = sum(count * count for count in Counter(map(hash, keys)).values())
        if probes > 1000 * len(keys):
            raise ValueError("too many keys share a hash")
    return keys


def _dict(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(_keys(parts[::2]), parts[1::2], strict=True))


def _fraction(parts: list[Any]) -> Fraction:
    if min(map(int.bit_length, parts)) > _FRACTION_BITS:
        raise ValueError("the fraction is too long")
    return Fraction(*parts)


def _numpy(parts: list[Any]) -> Any:
    code, shape, digits = parts
    try:
        numpy = import_module("numpy")  # Only now, since few values need it.
    except ImportError:
        raise ValueError("numpy is not available") from None
    if type(code) is not str or code[1] not in _NUMPY_KINDS or "," in code:
        raise ValueError("not a plain dtype")
    cells = numpy.frombuffer(bytearray.fromhex(digits), code)
    return cells[0] if shape is None else cells.reshape(shape)


_BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "int": lambda parts: int(parts[0], 16),
    "tuple": tuple,
    "set": lambda parts: set(_keys(parts)),
    "frozenset": lambda parts: frozenset(_keys(parts)),
    "dict": _dict,
    "Counter": lambda parts: Counter(_dict(parts)),
    "defaultdict": lambda parts: defaultdict(None, _dict(parts)),
    "OrderedDict": lambda parts: OrderedDict(_dict(parts)),
    "deque": lambda parts: deque(parts[1:], parts[0]),
    "array": lambda parts: array(parts[0], bytes.fromhex(parts[1])),
    "bytes": lambda parts: bytes.fromhex(*parts),
    "bytearray": lambda parts: bytearray.fromhex(*parts),
    "complex": lambda parts: complex(*map(float.__float__, parts)),
    "range": lambda parts: range(*parts),
    "Decimal": lambda parts: Decimal(str.__str__(*parts)),
    "Fraction": _fraction,
    "date": lambda parts: date(*map(int.__index__, parts)),
    "time": lambda parts: time(int.__index__(parts[0]), *parts[1:-1]).replace(fold=parts[-1]),
    "datetime": lambda parts: datetime(int.__index__(parts[0]), *parts[1:-1]).replace(
        fold=parts[-1]
    ),
    "timedelta": lambda parts: timedelta(*parts),
    "timezone": lambda parts: timezone(*parts),
    "numpy": _numpy,
}


def _build(tagged: dict[str, Any]) -> Any:
    ((tag, parts),) = tagged.items()
    if type(parts) is not list:
        raise ValueError("a tag needs a list")
    return _BUILDERS[tag](parts)


_MAX_BRACKETS = 2 * MAX_DEPTH + 4
_DEPTH_CHANGES = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def _nesting(data: bytes | bytearray) -> int:
    """How deep the brackets go. JSON's parser recurses, so this is found before it runs."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    changes = b"".join(unescaped.split(b'"')[::2]).translate(_DEPTH_CHANGES, _NOT_BRACKETS)
    return max(accumulate(array("b", changes)), default=0)


# `JSONEncoder` would make this anew for each value. In turn: no search for cycles, no `default`,
# text as it is, no indent, the separators, no sorting, no skipping of keys, and NaN allowed.
_to_json = vars(json.encoder)["c_make_encoder"](
    None, None, json.encoder.encode_basestring, None, ":", ",", False, False, True
)
_from_json = json.JSONDecoder(object_hook=_build).raw_decode
