"""The builtins that programs have, and new namespaces that hold them."""

import builtins
import sys
from collections import UserDict
from collections.abc import Iterator, Mapping
from types import FrameType, MappingProxyType, ModuleType
from typing import Any, Literal, NoReturn

from sandbox import allowed
from sandbox.inside import compiler, guards, library, system
from sandbox.inside.ownership import Sealed
from sandbox.inside.withheld import Withheld
from sandbox.policy.rules import FILENAMES, RESERVED_NAME, PolicyError, withheld_refusal

NOT_MAIN = "program"

_spare: list[dict[str, Any]] = []


def prepare() -> None:
    """Copy the builtins in advance. In a fork, a copy would dirty the page of every one."""
    _spare[:] = [_new_builtins() for _ in range(4)]


def new(*, main: bool) -> dict[str, Any]:
    own_builtins = _spare.pop() if _spare else _new_builtins()
    names = {"__builtins__": own_builtins, "__name__": NOT_MAIN, "__doc__": None}
    if main:
        names.update(__name__="__main__", __file__="program")
    return names


def _new_builtins() -> dict[str, Any]:
    return _BUILTINS | {"__import__": library.Importer()}


def add_builtins_view() -> None:
    library.add_view("builtins", {name: _BUILTINS[name] for name in allowed.MODULES["builtins"]})


def _caller() -> FrameType:
    """The frame that called a builtin below. As a library's callback, it would be the library's."""
    frame = sys._getframe(2)
    if frame.f_code.co_filename not in FILENAMES:
        raise PolicyError("this builtin must be called directly, not passed to a library")
    return frame


def _visible(names: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in names.items() if k in guards.FREE or _is_visible(k)}


def _is_visible(name: str) -> bool:
    return guards.note_if_free(name) != "__builtins__" and not name.startswith("<")


class _Globals(Sealed, UserDict[str, Any]):
    """The visible part of a namespace, as it is at each moment."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names

    def copy(self) -> Any:
        return _visible(self._names)

    data = property(copy)

    def __contains__(self, name: object) -> bool:
        # A subclass of str could pass for one name here, and for another in the namespace.
        exact = str.__str__(name) if issubclass(type(name), str) else None
        return exact is not None and exact in self._names and _is_visible(exact)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._names[str.__str__(name)]

    def __reversed__(self) -> Iterator[str]:
        return reversed(_visible(self._names))

    def __or__(self, other: Any) -> Any:
        return self.data | other

    def __ror__(self, other: Any) -> Any:
        return other | self.data


def _globals() -> Mapping[str, Any]:
    return MappingProxyType(_Globals(_caller().f_globals))


def _locals() -> dict[str, Any]:
    return _visible(_caller().f_locals)


def _vars(owner: object = ..., /) -> Any:
    if owner is ...:
        return _visible(_caller().f_locals)
    if not hasattr(owner, "__dict__"):
        raise TypeError("vars() argument must have __dict__ attribute")
    return guards.read(owner, "__dict__")


def _eval(source: str, /, globals: Any = None, locals: Any = None) -> Any:
    return _evaluate("eval", _caller(), source, globals, locals)


def _exec(source: str, /, globals: Any = None, locals: Any = None) -> None:
    _evaluate("exec", _caller(), source, globals, locals)


def _evaluate(
    mode: Literal["eval", "exec"], frame: FrameType, source: Any, globals: Any, locals: Any
) -> Any:
    if isinstance(source, bytes):
        source = bytes.decode(source)
    if not isinstance(source, str):
        raise TypeError(f"{mode}() arg 1 must be a string, bytes or code object")
    (code,) = compiler.compile_source(str.__str__(source), compiler.LOADED, mode, exposed=True)
    if globals is None:
        globals, locals = frame.f_globals, frame.f_locals if locals is None else locals
    elif type(globals) is MappingProxyType and globals == _visible(frame.f_globals):
        globals = frame.f_globals
    elif type(globals) is dict:
        globals["__builtins__"] = _own_builtins(globals.get("__builtins__", frame.f_builtins))
    else:
        raise TypeError("globals must be a dict")
    return eval(code, globals, locals)


def _own_builtins(chosen: object) -> dict[str, Any]:
    """Python would put the real builtins in a namespace that had none."""
    return dict(chosen) if type(chosen) is dict else {}


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)


_BUILTINS: dict[str, Any] = {
    **{name: vars(builtins)[name] for name in (*allowed.BUILTINS, *allowed.EXCEPTIONS)},
    "__build_class__": builtins.__build_class__,
    "__name__": "builtins",
    "getattr": guards.read,
    "setattr": guards.write,
    "delattr": guards.delete,
    "globals": _globals,
    "locals": _locals,
    "vars": _vars,
    "eval": _eval,
    "exec": _exec,
    "exit": _exit,
    "quit": _exit,
    "open": system.open,
    RESERVED_NAME: Withheld("this name is reserved; use import statements and plain names"),
    **{name: Withheld(withheld_refusal(name)) for name in allowed.WITHHELD},
}

compiler.install(_BUILTINS)

# dataclasses, enum and typing look up the module of a class that they are given.
sys.modules[NOT_MAIN] = ModuleType(NOT_MAIN)
