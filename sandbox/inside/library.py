"""Read-only views of the modules that programs may import."""

import decimal
import functools
import random
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from sandbox import allowed
from sandbox.inside import guards, preloading, standins
from sandbox.policy import PolicyError, import_refusal

views: dict[str, ModuleType] = {}


class ImportRefused(PolicyError, ModuleNotFoundError):
    pass


def load() -> None:
    """Import the allowed modules, and build their views."""
    preloading.load_often_needed()
    for name, members in allowed.MODULES.items():
        module = import_module(name)
        _add_view(name, {m: getattr(module, m) for m in members if hasattr(module, m)})
    views["hashlib"].md5()  # OpenSSL reads its configuration on first use.


def add(modules: Sequence[str]) -> None:
    """Import the user's modules, and then make the library safe for programs."""
    if modules:
        import_module("site").main()  # Some are found only through the hooks that it installs.
    for name in modules:
        if name not in allowed.MODULES:
            preloading.load_added(name)
    for package in {name.partition(".")[0] for name in modules if name not in allowed.MODULES}:
        _add_package(package)
    for name, view in views.items():
        parent, _, child = name.rpartition(".")
        if parent in views:
            members = vars(views[parent])
            if child not in members or name in allowed.MODULES:  # A function may share its name.
                members[child] = view
    standins.install(views)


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
    parts = preloading.public_parts(package)
    for name, module in parts.items():
        members = {
            member: value
            for member, value in vars(module).items()
            if (member == "__version__" or not member.startswith("_"))
            and not isinstance(value, ModuleType)
        }
        _add_view(name, members)
    # A part may also go by another name, as numpy.lib.scimath does by numpy.emath.
    view_of = {id(module): views[name] for name, module in parts.items()}
    for name, module in parts.items():
        for member, value in vars(module).items():
            if id(value) in view_of and not member.startswith("_"):
                vars(views[name])[member] = view_of[id(value)]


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
            preloading.note_import(name)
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
