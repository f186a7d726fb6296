"""A confined worker cannot open files, so its template imports what would load on first use.

Each module slows every fork, so a template starts without those that are seldom needed. A fork that
misses one exits, and the caller runs its job again under a template that has them all.
"""

import encodings
import os
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from sandbox.protocol import MISSED_A_MODULE

# The allowed modules import these inside functions, or from C. Not every Python has them all.
_OFTEN_NEEDED = (
    *("_ast_unparse", "_pylong", "_sha2", "_strptime", "copyreg", "weakref"),
    *(f"encodings.{name}" for name in ("ascii", "latin_1", "unicode_escape", "utf_16")),
)
_SELDOM_NEEDED = ("_pydecimal",)  # And every other codec.
# Parts of an added package that it loads on first use, but does not list.
_UNLISTED = {"numpy": ["numpy.matlib"]}


def load_often_needed() -> None:
    _load_if_present(*_OFTEN_NEEDED)


def load_seldom_needed() -> None:
    _load_if_present(*_SELDOM_NEEDED, *_text_codecs())


def _load_if_present(*names: str) -> None:
    for name in names:
        with suppress(ImportError):
            import_module(name)


def exit_at_a_missed_module() -> None:
    sys.meta_path.insert(0, _Misses)


class _Misses:
    """A finder that finds nothing."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in _SELDOM_NEEDED or name.startswith("encodings."):
            os._exit(MISSED_A_MODULE)


def note_import(name: str) -> None:
    """For an import that passes the finders by."""
    if name not in sys.modules and _Misses in sys.meta_path:
        _Misses.find_spec(name)


def _text_codecs() -> list[str]:
    """Those named `*_codec` turn bytes into bytes, which `encode` and `decode` refuse to do."""
    files = os.listdir(encodings.__path__[0])  # noqa: PTH208 (pathlib is large)
    names = sorted(file.partition(".")[0] for file in files if not file.startswith("_"))
    return [f"encodings.{name}" for name in names if not name.endswith("_codec")]


def load_added(name: str) -> None:
    """Import a module of the user's, and all that it and its parts list but load on first use."""
    for part in (name, *_UNLISTED.get(name, ())):
        import_module(part)
    done: set[str] = set()
    while parts := {k: v for k, v in public_parts(name).items() if k not in done}:
        done.update(parts)
        for module in parts.values():
            for member in {*dir(module), *vars(module).get("__all__", ())} - vars(module).keys():
                if not member.startswith("_"):
                    with suppress(Exception):  # It may need something that is not installed.
                        vars(module)[member] = getattr(module, member)


def public_parts(package: str) -> dict[str, ModuleType]:
    """A loaded module, and those below it whose names are public."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if module is not None
        and f"{name}.".startswith(f"{package}.")
        and "._" not in name.removeprefix(package)
    }
