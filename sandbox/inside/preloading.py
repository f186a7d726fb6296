"""A confined worker cannot open files, so its template imports what would load on first use.

Each module slows every fork, so the first tier of template has only what is often needed. A fork
that misses a module exits, and the caller runs its job again under a tier that has it.
"""

import encodings
import os
import sys
from collections.abc import Set
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from sandbox import allowed
from sandbox.protocol import MISSED_A_MODULE

# The allowed modules import these inside functions, or from C. Not every Python has them all.
_OFTEN_NEEDED = (
    *("_ast_unparse", "_pylong", "_sha2", "_strptime", "copyreg", "weakref"),
    *(f"encodings.{name}" for name in ("ascii", "latin_1", "unicode_escape", "utf_16")),
)
# The tier that first has each of these. The other codecs are in tier 1.
_TIERS = {
    **dict.fromkeys(("_pydecimal", "_suggestions", "colorsys", "csv", "difflib", "fileinput"), 1),
    **dict.fromkeys(("html", "logging", "secrets", "sortedcontainers", "timeit"), 1),
    **dict.fromkeys(("traceback", "zlib"), 1),
    **{package: tier for tier, package in enumerate(allowed.PACKAGES, 2)},
}
# Parts of an added package that it loads on first use, but does not list.
_UNLISTED = {"numpy": ["numpy.matlib"]}


def tier_of(name: str) -> int:
    package, _, part = name.partition(".")
    return 1 if package == "encodings" and part else _TIERS.get(package, 0)


def load_often_needed() -> None:
    _load_if_present(*_OFTEN_NEEDED)


def load_seldom_needed() -> None:
    _load_if_present(*(name for name, tier in _TIERS.items() if tier == 1))
    _load_if_present(*parts_on_disk(encodings))


def _load_if_present(*names: str) -> None:
    for name in names:
        with suppress(ImportError):
            import_module(name)


def exit_at_a_missed_module(tier: int) -> None:
    _Misses.tier = tier
    sys.meta_path.insert(0, _Misses)


class _Misses:
    """A finder that finds nothing."""

    tier = sys.maxsize

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        require(name)


def require(name: str) -> None:
    """Exit if only a higher tier can have this module."""
    if (tier := tier_of(name)) > _Misses.tier:
        os._exit(MISSED_A_MODULE + tier)


def parts_on_disk(package: ModuleType) -> list[str]:
    """The full names of a package's public modules, loaded or not."""
    files = os.listdir(package.__path__[0])  # noqa: PTH208 (pathlib is large)
    names = sorted(file.partition(".")[0] for file in files if not file.startswith("_"))
    return [f"{package.__name__}.{name}" for name in names]


def load_added(name: str, hidden: Set[str] = frozenset()) -> None:
    """Import a further module, and all that it and its parts list but load on first use."""
    for part in (name, *_UNLISTED.get(name, ())):
        import_module(part)
    done: set[str] = set()
    while parts := {k: v for k, v in public_parts(name, hidden).items() if k not in done}:
        done.update(parts)
        for module in parts.values():
            for member in {*dir(module), *vars(module).get("__all__", ())} - vars(module).keys():
                if not member.startswith("_") and member not in hidden:
                    with suppress(Exception):  # It may need something that is not installed.
                        vars(module)[member] = getattr(module, member)


def public_parts(package: str, hidden: Set[str]) -> dict[str, ModuleType]:
    """A loaded module, and those below it whose names are public."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if module is not None
        and f"{name}.".startswith(f"{package}.")
        and "._" not in name.removeprefix(package)
        and hidden.isdisjoint(name.split("."))
    }
