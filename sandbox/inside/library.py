"""Read-only views of modules, with safe versions of the members that need them.

Where a library calls a risky function of its own, that function is replaced in the library too.
"""

import dataclasses
import decimal
import functools
import keyword
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from types import GenericAlias, ModuleType
from typing import Any, NoReturn

from sandbox import allowed
from sandbox.inside import channel, clock, guards
from sandbox.policy import PolicyError, attribute_rule, import_refusal

views: dict[str, ModuleType] = {}

# A confined worker cannot open files, so what is otherwise imported on first use loads now.
_CODECS = """ascii cp1252 cp437 idna latin_1 punycode raw_unicode_escape unicode_escape utf_16
    utf_16_be utf_16_le utf_32 utf_32_be utf_32_le utf_7 utf_8_sig"""
_LATE = ["_strptime", "copyreg", "weakref", *(f"encodings.{name}" for name in _CODECS.split())]
_LATE_IF_PRESENT = ["_pylong"]
_LATE_IN = {"numpy": ["numpy.fft", "numpy.linalg", "numpy.ma", "numpy.random", "numpy.rec"]}


class ImportRefused(PolicyError, ModuleNotFoundError):
    pass


def load() -> None:
    """Import the allowed modules, and build their views."""
    for name in _LATE:
        import_module(name)
    for name in _LATE_IF_PRESENT:
        with suppress(ImportError):
            import_module(name)
    for name, members in allowed.MODULES.items():
        module = vars(import_module(name))
        _add_view(name, {member: module[member] for member in members if member in module})
    views["hashlib"].md5()  # OpenSSL reads its configuration on first use.


def add(modules: Iterable[str]) -> None:
    """Import the user's modules, and then make the library safe for programs."""
    for name in modules:
        for late in (name, *_LATE_IN.get(name, ())):
            import_module(late)
        if name not in allowed.MODULES:
            _add_package(name.partition(".")[0])
    for name, view in views.items():
        parent, _, child = name.rpartition(".")
        if parent in views:
            vars(views[parent])[child] = view
    _make_safe()


def _add_view(name: str, members: dict[str, Any]) -> None:
    view = views[name] = (guards.SysView if name == "sys" else ModuleType)(name)
    public = [member for member in members if not member.startswith("_")]
    vars(view).update(members, __all__=tuple(public))
    if name in allowed.MODULES:
        vars(view)["__getattr__"] = functools.partial(_missing, name)


def _missing(module: str, name: str) -> NoReturn:
    if not name.startswith("__") and hasattr(sys.modules[module], name):
        raise _MemberRefused(_member_refusal(module, name))
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _MemberRefused(PolicyError, AttributeError):
    pass


def _add_package(package: str) -> None:
    """View the public names of a package that the user has added, and of its loaded parts."""
    for name, module in list(sys.modules.items()):
        parts = name.split(".")
        if parts[0] == package and not any(part.startswith("_") for part in parts[1:]):
            members = {
                member: value
                for member, value in vars(module).items()
                if (member == "__version__" or not member.startswith("_"))
                and not isinstance(value, ModuleType)
            }
            _add_view(name, members)


class _State:
    seed: int | None = None


def reset(seed: int) -> None:
    """Shared generators are seeded at the first import that could tell. Most jobs have none."""
    _State.seed = seed


def restore() -> None:
    """A later job can be handed a Decimal without importing anything."""
    decimal.setcontext(decimal.Context())


def _refresh() -> None:
    if _State.seed is not None:
        random.seed(_State.seed)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(_State.seed % 2**32)
        _State.seed = None


class Importer:
    """`__import__`, as one namespace has it. Each namespace has a `random` of its own."""

    __slots__ = ("_random", "_seed")

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._random: ModuleType | None = None

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, names: Any = (), level: int = 0
    ) -> ModuleType | None:
        if type(names) is list:  # C code is asking. It ignores the answer, and uses sys.modules.
            return None
        if level or name not in views:
            raise ImportRefused(import_refusal(name))
        if name == "statistics" or name not in allowed.MODULES:
            _refresh()
        for member in names or ():
            # Python's own fallback for a missing member would find real submodules.
            if member != "*" and not hasattr(views[name], member):
                if hasattr(sys.modules[name], member):
                    raise ImportRefused(_member_refusal(name, member))
                raise ImportError(f"cannot import name {member!r} from {name!r}")
        if name == "random":
            self._random = self._random or _seeded_random(self._seed)
            return self._random
        return views[name if names else name.partition(".")[0]]


def _seeded_random(seed: int) -> ModuleType:
    view, generator = ModuleType("random"), random.Random(seed)
    vars(view).update(vars(views["random"]))
    for name in view.__all__:
        if name != "Random":
            vars(view)[name] = getattr(generator, name)
    return view


def _member_refusal(module: str, name: str) -> str:
    return f"{module}.{name} is not available; use a name from the sandbox's allowed list"


def _make_safe() -> None:
    def offer(module: str, **members: object) -> None:
        vars(views[module]).update(members)

    def alter(module: str, **members: object) -> None:
        vars(sys.modules[module]).update(members)

    for stream in channel.STREAMS:
        del vars(views["sys"])[stream]
    offer("sys", argv=("program",), getrecursionlimit=clock.get_depth)
    offer("sys", setrecursionlimit=clock.set_depth)
    offer("time", sleep=sleep)
    offer("operator", attrgetter=attrgetter, methodcaller=methodcaller)
    offer("functools", update_wrapper=update_wrapper, cached_property=cached_property)
    alter("functools", update_wrapper=update_wrapper)
    alter("copy", _reconstruct=_reconstruct)
    alter("dataclasses", _process_class=_process_class, _get_field=_get_field)
    alter("typing", eval=_no_evaluation)
    if "annotationlib" in sys.modules:
        alter("annotationlib", eval=_no_evaluation)
    for module, names in _ALTERING.items():
        for name in names:
            if name in vars(views[module]):
                offer(module, **{name: _on_own(vars(views[module])[name])})
    # No other thread can ever wake a queue, so a wait spins, and the CPU limit ends it.
    threading.Condition.wait = lambda self, timeout=None: False  # type: ignore[method-assign]


_ALTERING = {
    "abc": ["abstractmethod"],
    "functools": ["total_ordering"],
    "typing": ["final", "override", "runtime_checkable"],
}


def _on_own(decorator: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def checked(target: Any) -> Any:
        guards.require_writable(target)
        return decorator(target)

    return checked


def _no_evaluation(*_: object) -> NoReturn:
    raise PolicyError("annotations in quotes cannot be evaluated; name the type itself")


def sleep(seconds: float) -> None:
    """Spends CPU time, so that sleeping counts against the limit."""
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(1000))


_operator = import_module("operator")


def attrgetter(*paths: str) -> Any:
    split = [str.split(path, ".") for path in paths]
    if all(attribute_rule(name) == "free" for path in split for name in path):
        return _operator.attrgetter(*(".".join(path) for path in split))

    def get(owner: object) -> Any:
        found = tuple(functools.reduce(guards.read, path, owner) for path in split)
        return found if len(found) > 1 else found[0]

    return get


def methodcaller(name: str, /, *args: object, **kwargs: object) -> Any:
    return lambda owner: guards.read(owner, name)(*args, **kwargs)


_update_wrapper = functools.update_wrapper


def update_wrapper(
    wrapper: Any,
    wrapped: Any,
    assigned: Iterable[str] = functools.WRAPPER_ASSIGNMENTS,
    updated: Iterable[str] = functools.WRAPPER_UPDATES,
) -> Any:
    """Copies only the usual attributes, and no `__dict__` that the program could not read."""
    guards.require_writable(wrapper)
    wanted = set(assigned)
    names = [name for name in functools.WRAPPER_ASSIGNMENTS if name in wanted]
    copy_dict = updated and guards.is_own(wrapped) and not isinstance(wrapped, type)
    return _update_wrapper(wrapper, wrapped, names, ["__dict__"] if copy_dict else [])


class cached_property:
    """The library's own would read any name out of any object's `__dict__`."""

    def __init__(self, func: Callable[[Any], Any]) -> None:
        self.func = func
        self.__doc__ = func.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        cache = guards.read(instance, "__dict__")
        if self.attrname not in cache:
            cache[self.attrname] = self.func(instance)
        return cache[self.attrname]

    def __class_getitem__(cls, item: object) -> GenericAlias:
        return GenericAlias(cls, item)


_copy_reconstruct = vars(import_module("copy"))["_reconstruct"]


def _reconstruct(original: object, memo: Any, make: Any, args: Any, *rest: Any) -> Any:
    """A program's `__reduce__` chooses the object on which `copy` then sets attributes."""

    def make_checked(*arguments: object) -> object:
        made = make(*arguments)
        if rest and rest[0] is not None and type(made) is not type(original):
            raise PolicyError("a copy must have the type of its original")
        if rest and rest[0] is not None:
            guards.require_writable(made)
        return made

    return _copy_reconstruct(original, memo, make_checked, args, *rest)


# A dataclass's methods are compiled from the names of its fields, outside the policy.
_dataclass_process = vars(dataclasses)["_process_class"]
_dataclass_field = vars(dataclasses)["_get_field"]


def _process_class(cls: type, *options: object) -> Any:
    guards.require_writable(cls)
    for base in cls.__mro__[1:]:
        fields = getattr(base, "__dataclass_fields__", None)
        if fields is not None and not (
            guards.is_shared(type(base))
            and type(fields) is dict
            and all(map(_is_plain_field, fields.values()))
        ):
            raise PolicyError("a dataclass can inherit fields only from plain dataclasses")
    return _dataclass_process(cls, *options)


def _get_field(cls: type, name: str, *rest: object) -> Any:
    field = _dataclass_field(cls, name, *rest)
    if not _is_plain_field(field):
        raise PolicyError(f"{name!r} cannot be the name of a dataclass's field")
    return field


def _is_plain_field(field: Any) -> bool:
    return (
        type(field) is dataclasses.Field
        and type(field.name) is str
        and field.name.isidentifier()
        and not keyword.iskeyword(field.name)
        and not field.name.startswith("__")
        and attribute_rule(field.name) != "refused"
    )
