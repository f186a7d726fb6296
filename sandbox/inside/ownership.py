"""Which objects are the program's own, and what they hold.

An object is *shared* if it existed before any program ran. Programs may use shared objects, but
may neither change them nor read their private attributes.
"""

import dataclasses
import gc
import re
import typing
from collections.abc import Iterable
from contextlib import suppress
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    GeneratorType,
    GenericAlias,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from weakref import ReferenceType

from sandbox.policy.rules import PolicyError


class Sealed:
    """The base of objects of ours that a program may hold, and whose attributes we rely on."""

    __slots__ = ()


# Even new instances of these are closed. They are cached, pass attributes on to another object,
# or hold text that the library compiles.
SEALED = (
    *(Sealed, ModuleType, GenericAlias, dataclasses.Field, re.RegexFlag, typing.ForwardRef),
    vars(typing)["_BaseGenericAlias"],
)
C_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType)
_OPAQUE = (type, FunctionType, MethodType, BuiltinFunctionType, GeneratorType, *SEALED)
# These take no attributes and are many, so it is not worth noting which are shared.
_CLOSED = set(map(id, (tuple, dict, CellType, ReferenceType, type(str.__eq__), type(str.join))))

# These read a class itself, whatever its metaclass would answer.
mro_of = vars(type)["__mro__"].__get__
members_of = vars(type)["__dict__"].__get__

_shared: set[int] = set()
_kept: list[object] = []  # Keeps those identities from being reused.


def mark_shared(exposed: Iterable[object]) -> None:
    """Called once, when everything that programs may use has been loaded."""
    classes: list[type] = [object]
    for kind in classes:
        if id(kind) not in _shared:
            _shared.add(id(kind))
            classes += type.__subclasses__(kind)
    _kept.extend((*classes, *exposed, *(x for x in gc.get_objects() if id(type(x)) not in _CLOSED)))
    _shared.update(map(id, _kept))


def is_shared(value: object) -> bool:
    return id(value) in _shared


def is_own(value: object) -> bool:
    """Whether this is a class or function of the program's, or an instance of such a class."""
    kind = type(value)
    if is_shared(value) or issubclass(kind, SEALED):
        return False
    return not is_shared(kind) or issubclass(kind, (type, FunctionType, SimpleNamespace))


def require_writable(target: object) -> None:
    if is_shared(target) or issubclass(type(target), SEALED):
        name = getattr(target, "__name__", type(target).__name__)
        raise PolicyError(f"{name} is shared and read-only; use a variable or subclass of your own")


def state(instance: object) -> dict[str, typing.Any]:
    """A copy of an own instance's attributes and slots, for which none of its code runs."""
    if not is_own(instance) or issubclass(type(instance), type):
        raise PolicyError("only an instance of the program's own classes has a readable state")
    found: dict[str, typing.Any] = {}
    for base in reversed(mro_of(type(instance))):
        for name, member in members_of(base).items():
            if name == "__dict__" and type(member) in C_DESCRIPTORS:
                found |= dict.items(member.__get__(instance))
            elif type(member) is MemberDescriptorType and not is_shared(base):
                with suppress(AttributeError):  # The slot is empty.
                    found[name] = member.__get__(instance)
    return found


def instances(value: object, *, whole: bool = False) -> list[object]:
    """The instances of the program's classes that the value is, or holds in containers.

    It looks inside those that define `==`, or with `whole` inside all of them. The garbage
    collector finds them, since it passes over numbers and text at the speed of C.
    """
    found, seen, level = [], set(), [value]
    while level:
        holders = []
        for item in filter(gc.is_tracked, level):
            kind = type(item)
            if id(item) not in seen and not issubclass(kind, _OPAQUE):
                seen.add(id(item))
                if not is_shared(kind) or kind is SimpleNamespace:
                    found.append(item)
                if whole or kind.__eq__ is not object.__eq__:
                    holders.append(item)
        level = gc.get_referents(*holders)
    return found
