"""The policy's `getattr`, `setattr` and `exec`, for libraries that take names from a program.

A program names a dataclass's fields, a class's slots, and the stream that `contextlib` redirects.
Each library finds these functions among its own globals, ahead of the builtins.
"""

import dataclasses
import enum
import sys
from functools import lru_cache
from types import FunctionType
from typing import Any

from sandbox.inside import compiler, guards, library, ownership
from sandbox.policy.rules import CHECKED_ATTRIBUTES, attribute_rule

_DATACLASS_NAMES = vars(dataclasses)["_FIELDS"], vars(dataclasses)["_PARAMS"]


def install() -> None:
    replacements: dict[str, dict[str, object]] = {
        "contextlib": {"getattr": _getattr, "setattr": _setattr},
        "copy": {"setattr": _setattr},
        "dataclasses": {"getattr": _getattr, "exec": _exec_methods},
        "pprint": {"getattr": _getattr},
    }
    for module in replacements.keys() & sys.modules.keys():
        vars(sys.modules[module]).update(replacements[module])
    if show := vars(enum).get("_dataclass_repr"):  # The rest of enum looks up names of its own.
        vars(enum)["_dataclass_repr"] = FunctionType(show.__code__, {"getattr": _getattr})


def _getattr(owner: object, name: str, /, *default: object) -> Any:
    """A name that the calling function spells out is the library's own, and needs no check."""
    if type(name) is str and (
        name in _DATACLASS_NAMES
        or (_is_open_on_own(name) and guards.guard(owner) is owner)
        or name in sys._getframe(1).f_code.co_consts
    ):
        return getattr(owner, name, *default) if default else getattr(owner, name)
    return guards.read(_as_programs_see(owner), name, *default)


@lru_cache(1024)
def _is_open_on_own(name: str) -> bool:
    return attribute_rule(name) != "refused" and name not in CHECKED_ATTRIBUTES


def _setattr(owner: object, name: str, value: object, /) -> None:
    guards.write(_as_programs_see(owner), name, value)


def _as_programs_see(owner: object) -> object:
    return library.views["sys"] if owner is sys else owner


def _exec_methods(source: str, module: dict[str, Any], defined: dict[str, Any], /) -> None:
    """Define a dataclass's methods as if the program had written them."""
    source = source.replace("__dataclass_builtins_object__.__setattr__(", "__set_frozen__(")
    (code,) = compiler.compile_source(source, compiler.LOADED)
    exec(code, {"__builtins__": _METHOD_BUILTINS, "__name__": module.get("__name__")}, defined)


def _set_frozen(owner: object, name: str, value: object) -> None:
    """`object.__setattr__`, several times as fast as through the guard of that attribute."""
    is_known = type(type(owner)) is type and type(owner) in guards.OWN
    if not is_known and guards.guard(owner) is not owner:
        ownership.require_writable(owner)
    _object_setattr(owner, _settable(name), value)


_object_setattr = object.__setattr__
_settable = lru_cache(1024)(guards.settable)
_METHOD_BUILTINS = {
    "hash": hash,
    "super": super,
    "type": type,
    "NotImplemented": NotImplemented,
    "__set_frozen__": _set_frozen,
}
