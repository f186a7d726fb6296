"""A confined worker cannot open files, so its template reads what would load on first use."""

import encodings
import marshal
import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType

# The allowed modules import these inside functions, or from C. Not every Python has them all.
_OFTEN_NEEDED = ("_strptime", "copyreg", "weakref")
_SELDOM_NEEDED = (
    *("_ast_unparse", "_contextvars", "_pydecimal", "_pylong", "_sha2", "contextvars"),
    *("_codecs_cn", "_codecs_hk", "_codecs_iso2022", "_codecs_jp", "_codecs_kr", "_codecs_tw"),
    *("_multibytecodec", "stringprep"),
)
# Parts of an added package that it loads on first use, but does not list.
_UNLISTED = {"numpy": ["numpy.matlib"]}

_stored: dict[str, bytes] = {}  # Marshalled code, by module.


def load_standard() -> None:
    for name in _OFTEN_NEEDED:
        import_module(name)
    for name in (*_SELDOM_NEEDED, *_text_codecs()):
        _store(name)
    sys.meta_path.insert(0, _StoredModules())


def _store(name: str) -> None:
    if name not in sys.modules and (spec := find_spec(name)):
        if isinstance(spec.loader, SourceFileLoader):
            _stored[name] = marshal.dumps(spec.loader.get_code(name))
        else:  # Only a file can hold an extension.
            import_module(name)


def import_if_stored(name: str) -> None:
    if name in _stored:
        import_module(name)


class _StoredModules:
    """Imports from memory. Loaded modules are several times as large, which slows every fork.

    Their classes are made too late to count as shared, so no program may get hold of one.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _stored else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(_stored[module.__name__]), vars(module))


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
