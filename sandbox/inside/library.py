"""Read-only views of the modules that programs may import."""

import decimal
import functools
import os
import random
import sys
from collections.abc import Set
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from sandbox import allowed
from sandbox.inside import guards, preloading, standins, system
from sandbox.inside.ownership import Sealed
from sandbox.inside.withheld import Withheld
from sandbox.policy.rules import PolicyError, import_refusal
from sandbox.protocol import Setup

views: dict[str, ModuleType] = {}
imported: set[str] = set()
"""The modules that this job has imported."""
_parts: set[str] = set()  # Of the listed packages, whether programs may use them or not.


class ImportRefused(PolicyError, ModuleNotFoundError):
    pass


def load() -> None:
    """Import the allowed modules that every template has, and build their views."""
    preloading.load_often_needed()
    _add_listed(0)
    views["hashlib"].md5()  # OpenSSL reads its configuration on first use.
    # `from os import *` must hide what it hides in CPython, and say why `system` cannot be called.
    rest = [name for name in os.__all__ if name not in vars(views["os"])]
    vars(views["os"]).update({name: Withheld(_member_refusal("os", name)) for name in rest})
    vars(views["os"])["__all__"] += tuple(rest)


def _add_listed(tier: int) -> None:
    for name, members in allowed.MODULES.items():
        if preloading.tier_of(name) == tier and name != "builtins":
            with suppress(ModuleNotFoundError):  # Not all are in every installation.
                module = import_module(name)
                add_view(name, {m: getattr(module, m) for m in members if hasattr(module, m)})
                if hasattr(module, "__path__"):
                    _parts.update(preloading.parts_on_disk(module))


def add(setup: Setup) -> None:
    """Import this tier's modules and the user's, and then make the library safe for programs."""
    added = [n for n in setup.modules if n not in allowed.MODULES or preloading.tier_of(n)]
    if added:
        import_module("site").main()  # Some are found only through the hooks that it installs.
    if setup.tier:
        preloading.load_seldom_needed()
        _add_listed(1)
    for name in added:
        preloading.load_added(name)
    for package in {name.partition(".")[0] for name in added}:
        _add_package(package)
    for package in allowed.PACKAGES if setup.packages else ():
        if package not in views and preloading.tier_of(package) <= setup.tier:
            with suppress(ImportError):
                preloading.load_added(package, allowed.NOT_IN_PACKAGES)
                _add_package(package, allowed.NOT_IN_PACKAGES)
    for name, view in views.items():
        parent, _, child = name.rpartition(".")
        if parent in views:
            members = vars(views[parent])
            if child not in members or name in allowed.MODULES:  # A function may share its name.
                members[child] = view
    standins.install(views)
    if numpy := sys.modules.get("numpy"):
        _state.numpy_settings = numpy.geterr(), numpy.get_printoptions()


def add_view(name: str, members: dict[str, Any]) -> None:
    view = views[name] = (system.SysView if name == "sys" else ModuleType)(name)
    public = [member for member in members if not member.startswith("_")]
    vars(view).update(members, __all__=tuple(public))
    if name in allowed.MODULES:
        vars(view)["__getattr__"] = functools.partial(_missing, name)


def _missing(module: str, name: str) -> Any:
    if not name.startswith("__") and hasattr(sys.modules[module], name):
        # Modules import from each other, and programs write `from queue import deque`.
        real = getattr(sys.modules[module], name)
        if real is sys.modules.get(name) and name in views and name != "random":
            return views[name]
        home = views.get(getattr(real, "__module__", ""))
        if home is not None and vars(home).get(name) is real:
            return real
        raise _MemberRefused(_member_refusal(module, name))
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _MemberRefused(PolicyError, AttributeError):
    pass


def _add_package(package: str, hidden: Set[str] = frozenset()) -> None:
    """View the public names of a package, and of its loaded parts."""
    parts = preloading.public_parts(package, hidden)
    for name, module in parts.items():
        members = {
            member: value
            for member, value in vars(module).items()
            if (member == "__version__" or not member.startswith("_"))
            and not isinstance(value, ModuleType)
            and member not in hidden
        }
        add_view(name, members)
    # A part may also go by another name, as numpy.lib.scimath does by numpy.emath.
    view_of = {id(module): views[name] for name, module in parts.items()}
    for name, module in parts.items():
        for member, value in vars(module).items():
            if id(value) in view_of and not member.startswith("_"):
                vars(views[name])[member] = view_of[id(value)]
        offered = vars(views[name]).keys()
        if listed := vars(module).get("__all__"):
            vars(views[name])["__all__"] = tuple(m for m in listed if m in offered and m[0] != "_")


class _State:
    """An instance holds these, since each write to a class empties Python's caches of it."""

    seed = 0
    is_seeded = False
    numpy_settings: tuple[dict[str, Any], ...] = ()


_state = _State()


def set_seed(seed: int) -> None:
    """Generators are seeded at the first import that could tell. Most jobs have none."""
    _state.seed, _state.is_seeded = seed, False


def restore() -> None:
    """A later job can be handed a Decimal without importing anything."""
    decimal.setcontext(decimal.Context())
    system.environ.clear()
    del system.argv[1:]
    guards.FREE.clear()
    if _state.numpy_settings:
        errors, printing = _state.numpy_settings
        sys.modules["numpy"].seterr(**errors)
        sys.modules["numpy"].set_printoptions(**printing)
    imported.clear()
    if "logging" in views:
        standins.restore_logging()


def _seed_shared_generators() -> None:
    if not _state.is_seeded:
        random.seed(_state.seed)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(_state.seed % 2**32)
        _state.is_seeded = True


class Importer(Sealed):
    """`__import__`, as one namespace has it. Each namespace has a `random` of its own."""

    __slots__ = ("_random",)

    def __init__(self) -> None:
        self._random: ModuleType | None = None

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> object:
        if type(fromlist) is list and not fromlist:  # C code, which goes on to use sys.modules.
            if name not in sys.modules:
                preloading.require(name)
            return None
        name = str.__str__(name)
        name = allowed.ALIASES.get(name, name)
        if level or name not in views:
            return _import_withheld("." * level + name, fromlist)
        imported.add(name)
        view = views[name]
        if name == "random":
            view = self._random = self._random or _seeded_random(_state.seed)
        elif name == "statistics" or name not in allowed.MODULES:
            _seed_shared_generators()
        if not fromlist:
            return views[name.partition(".")[0]] if "." in name else view
        # Python's own fallback for a missing member would find real submodules.
        if absent := _absent(name, fromlist):
            return _with(view, {m: Withheld(_member_refusal(name, m)) for m in absent})
        return view


def _absent(module: str, members: Any) -> list[str]:
    """Those that the module has, and its view has not."""
    absent = []
    for member in members:
        if member != "*" and not hasattr(views[module], member):
            if not hasattr(sys.modules[module], member) and f"{module}.{member}" not in _parts:
                raise ImportError(f"cannot import name {member!r} from {module!r}")
            absent.append(member)
    return absent


def _import_withheld(name: str, members: Any) -> object:
    """Any part of the standard library may be imported, as long as it is not used."""
    package = name.partition(".")[0]
    if package not in views:
        preloading.require(package)
    if package not in sys.stdlib_module_names and package not in views:
        raise ImportRefused(import_refusal(name))
    found: object = Withheld(import_refusal(name))
    while "." in name and not members:  # `import a.b` binds `a`, and `as` walks down from it.
        name, _, child = name.rpartition(".")
        if name in views:
            found = _with(views[name], {child: found})
    return found


def _with(view: ModuleType, members: dict[str, Any]) -> ModuleType:
    copy = type(view)(view.__name__)
    vars(copy).update(vars(view) | members)
    return copy


def require(*imports: tuple[str, ...]) -> None:
    """Refuse now what these imports, each a module and its members, would bind as withheld."""
    for module, *members in imports:
        module = allowed.ALIASES.get(module, module)
        if module not in views:
            preloading.require(module)
            raise ImportRefused(import_refusal(module))
        for member in _absent(module, members):
            raise ImportRefused(_member_refusal(module, member))


def _seeded_random(seed: int) -> ModuleType:
    view, generator = ModuleType("random"), random.Random(seed)
    vars(view).update(vars(views["random"]))
    for name in view.__all__:
        if not name.endswith("Random"):
            vars(view)[name] = getattr(generator, name)
    return view


def _member_refusal(module: str, name: str) -> str:
    advice = "use a name from the sandbox's allowed list"
    if module in ("os", "os.path"):
        advice = "programs have no files or processes, so read sys.stdin and print"
    return f"{module}.{name} is not available; {advice}"
