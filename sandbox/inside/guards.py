"""The policy's run-time half: checks on the attributes that cannot be judged by name alone."""

import typing
from abc import ABC, ABCMeta
from collections import UserString
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from sandbox.inside.channel import STREAMS
from sandbox.inside.ownership import (
    C_DESCRIPTORS,
    SEALED,
    is_own,
    is_shared,
    members_of,
    mro_of,
    require_writable,
)
from sandbox.inside.system import SysView
from sandbox.policy.rules import (
    FILENAMES,
    FORMAT_METHODS,
    PolicyError,
    attribute_refusal,
    attribute_rule,
    format_is_safe,
    is_free_name,
    is_special,
)

OWN: set[type] = set()
"""Classes of the program's whose instances need no check. Compiled code tests this set itself."""

FREE: dict[str, str] = {}
"""Free names that have been used, each as itself. Whatever a key pretends, its value is safe."""
_MOST_FREE, _LONGEST_FREE = 10_000, 100

_super_class = vars(super)["__self_class__"].__get__
_super_self = vars(super)["__self__"].__get__
# Bases that bring no attribute which needs a check.
_BARE = {
    id(kind) for kind in (object, list, dict, set, tuple, int, float, Exception, BaseException, ABC)
} | {id(typing.Generic)}

# These refuse a write themselves, in CPython's words.
_IMMUTABLE = {id(type(value)) for value in (None, True, 0, 0.0, "", b"", ())}


def guard(owner: Any, _: None = None) -> Any:
    """What compiled code reads or writes an attribute of, in `owner`'s place."""
    kind = type(owner)
    if type(kind) is type or type(kind) is ABCMeta:  # Another metaclass could fake membership.
        if kind in OWN:
            return owner
        if not is_shared(kind) and all(id(b) in _BARE or not is_shared(b) for b in mro_of(kind)):
            OWN.add(kind)
            return owner
    return Checked((owner,))


class Checked(tuple[object]):
    """Passes each use of an attribute through the checks, after Python has mangled its name."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        return read(self[0], name)

    def __setattr__(self, name: str, value: object) -> None:
        write(self[0], name, value)

    def __delattr__(self, name: str) -> None:
        delete(self[0], name)


def read(owner: Any, name: str, /, *default: object) -> Any:
    """`getattr`, as programs have it."""
    if type(name) is str and name in FREE:
        return getattr(owner, name, *default) if default else getattr(owner, name)
    name = note_if_free(_exact(name))
    rule = attribute_rule(name)
    if rule == "free":
        return getattr(owner, name, *default)
    if rule == "refused":
        return _own_special_method(owner, name)
    value = getattr(owner, name, _ABSENT) if default else getattr(owner, name)
    return default[0] if value is _ABSENT else _vet(owner, name, value)


_ABSENT = object()


def note_if_free(name: str) -> str:
    """Put a free name where the shortcuts in compiled code will find it next time."""
    fits = type(name) is str and len(name) < _LONGEST_FREE and len(FREE) < _MOST_FREE
    if fits and is_free_name(name):
        FREE[name] = name
    return name


def _own_special_method(owner: object, name: str) -> Any:
    """Whatever its name, a function that was compiled under the policy leads nowhere."""
    method = getattr(owner, name, None) if is_special(name) else None
    function = method.__func__ if type(method) is MethodType else method
    if (
        type(function) is FunctionType
        and function.__code__.co_name == name
        and function.__code__.co_filename in FILENAMES
    ):
        return method
    raise PolicyError(attribute_refusal(name))


def _vet(owner: Any, name: str, value: Any) -> Any:
    """The value of a checked attribute, or a safe stand-in for it."""
    subject, lineage = owner, mro_of(type(owner))
    if issubclass(type(owner), super):
        subject, lineage = _super_self(owner), mro_of(_super_class(owner) or object)
    if issubclass(type(subject), type):
        lineage = mro_of(subject) + lineage
    if type(owner) is ModuleType:  # A view, which holds only what is listed.
        if not name.startswith("__"):
            return value
    elif name in FORMAT_METHODS:
        return _vet_format(name, value)
    elif name in _BY_NAME:
        return _vet_by_name(subject, name, value)
    elif name == "obj":
        if all(base is not AttributeError for base in lineage) and not issubclass(
            type(owner), SEALED
        ):
            return value
    elif name == "register":
        if getattr(value, "__func__", value) is not ABCMeta.register or is_own(
            getattr(value, "__self__", None)
        ):
            return value
    elif name == "__dict__":
        if is_own(subject) and type(value) is MappingProxyType:  # A class's.
            return MappingProxyType({k: v for k, v in value.items() if not k.startswith("__")})
        if is_own(subject) and type(value) not in C_DESCRIPTORS:  # One would read any object's.
            return value
    elif is_own(subject):
        holders = [base for base in lineage if name in members_of(base)]
        if name == "__annotations__" or not any(map(is_shared, holders)):
            return value
        if not is_shared(holders[0]) and members_of(holders[0])[name] is value:
            return value
    if is_own(subject):
        raise PolicyError(f"here {name} comes from a library class, which keeps it to itself")
    raise PolicyError(f"{name} can be read only on the program's own objects; use public names")


def _vet_format(name: str, method: Any) -> Any:
    if method is getattr(str, name):
        return lambda template, /, *args, **kwargs: _format(name, template, *args, **kwargs)
    if getattr(method, "__func__", method) is getattr(UserString, name):
        raise PolicyError(f"UserString.{name} is not available; write str(x).{name}")
    template = getattr(method, "__self__", None)
    if type(method) is type(len) and isinstance(template, str):
        return lambda *args, **kwargs: _format(name, template, *args, **kwargs)
    return method


def _format(name: str, template: str, /, *args: object, **kwargs: object) -> Any:
    if not _format_is_safe(str.__str__(template)):
        raise PolicyError("this format string reads a private attribute; use an f-string")
    return getattr(str, name)(template, *args, **kwargs)


_format_is_safe = lru_cache(256)(format_is_safe)


def guard_format(owner: Any) -> Any:
    if type(owner) is str and ("." not in owner or _format_is_safe(owner)):
        return owner
    return Checked((owner,))


_BY_NAME = {"__getattribute__", "__getattr__", "__setattr__", "__delattr__"}
# enum, typing and `add_note` set these on a program's objects, by way of their `__setattr__`.
_LIBRARY_NOTES = {"__objclass__", "__orig_class__", "__notes__"}


def _vet_by_name(subject: object, special: str, method: Any) -> Any:
    """Wrap a method such as `object.__setattr__`, which takes an attribute's name."""
    bound = hasattr(method, "__self__")

    def checked(*args: Any) -> Any:
        target, name, *rest = (subject, *args) if bound else args
        name = _exact(name)
        is_librarys_note = special == "__setattr__" and name in _LIBRARY_NOTES
        if attribute_rule(name) == "refused" and not is_librarys_note:
            raise PolicyError(attribute_refusal(name))
        if not is_own(target):
            raise PolicyError(f"{special} works only on the program's own objects")
        value = method(name, *rest) if bound else method(target, name, *rest)
        reading = special.startswith("__get") and attribute_rule(name) == "checked"
        return _vet(target, name, value) if reading else value

    return checked


def write(owner: Any, name: str, value: object, /) -> None:
    """`setattr`, as programs have it."""
    setattr(owner, _writable(owner, name), value)


def delete(owner: Any, name: str, /) -> None:
    """`delattr`, as programs have it."""
    delattr(owner, _writable(owner, name))


def _writable(owner: object, name: str) -> str:
    if type(name) is not str or name not in FREE:
        name = note_if_free(settable(name))
    replaces_stream = type(owner) is SysView and name in STREAMS
    if not replaces_stream and id(type(owner)) not in _IMMUTABLE:
        require_writable(owner)
    return name


def settable(name: str) -> str:
    """The exact name, unless no program may write it."""
    name = _exact(name)
    if attribute_rule(name) == "refused":
        raise PolicyError(attribute_refusal(name))
    return name


def _exact(name: object) -> str:
    """A subclass of str could look harmless here and be another name to the interpreter."""
    if not issubclass(type(name), str):
        raise TypeError(f"attribute name must be string, not {type(name).__name__!r}")
    return str.__str__(typing.cast(str, name))


class Patterns:
    """The classes of one match statement's positional patterns, by their number."""

    def __init__(self, *getters: Callable[[], Any]) -> None:
        self.getters = getters

    def __getattr__(self, number: str) -> Any:
        kind = self.getters[int(number)]()
        if not issubclass(type(kind), type):
            raise TypeError("called match pattern must be a type")
        found = (members_of(base).get("__match_args__") for base in mro_of(kind))
        names = next((names for names in found if names is not None), ())
        if is_shared(type(kind)) and type(names) is tuple:
            for name in names:
                if type(name) is not str or attribute_rule(name) != "free":
                    break
            else:
                return kind
        raise PolicyError(f"{kind.__name__} cannot be matched by position; name its attributes")
