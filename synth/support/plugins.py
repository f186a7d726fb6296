"""Targets, tasks and learners that users name as `FILE.py:NAME`. Their files are trusted."""

import hashlib
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from synth.support.errors import InputError, unknown

MODULE_PREFIX = "synth_user_"
USUAL_NAMES = "task", "target", "objective", "learner"


def names_python(location: str) -> bool:
    return location.endswith(".py") or location.rpartition(":")[0].endswith(".py")


def load_python(location: str, *, default: str | None = None) -> Any:
    """Run the file of `FILE.py:NAME`, and return its NAME.

    A bare `FILE.py` stands for its `default`, or else for the first of the usual names in it.
    """
    path, name = _split(location)
    defined = vars(_import(path))
    name = name or default or next((each for each in USUAL_NAMES if each in defined), "")
    if not name:
        raise InputError(f"say which object of {path} is meant, as {path}:NAME")
    if name not in defined:
        public = [each for each in defined if not each.startswith("_")]
        raise InputError(f"{path}: {unknown('name', name, public)}")
    return defined[name]


def instance_of(thing: Any, label: str) -> Any:
    try:
        return thing() if isinstance(thing, type) else thing
    except TypeError as error:
        raise InputError(f"cannot make {label} without arguments: {error}") from None


def require_members(thing: object, label: str, kind: str, members: str) -> None:
    if missing := [member for member in members.split() if not hasattr(thing, member)]:
        raise InputError(f"{label} is not a {kind}: it has no {', '.join(missing)}")


def checksum(location: str) -> str:
    """`FILE.py:NAME` with the file's SHA-256 in place of its path."""
    path, name = _split(location)
    return f"{_digest(path)}:{'' if name in USUAL_NAMES else name}"


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _split(location: str) -> tuple[Path, str]:
    if not names_python(location):
        raise InputError(f"{location!r} is not of the form FILE.py:NAME")
    file, _, name = (location, "", "") if location.endswith(".py") else location.rpartition(":")
    return Path(file), name


def _import(path: Path) -> ModuleType:
    # Named by content: a file runs once however often it is named, and shadows no real module.
    name = MODULE_PREFIX + _digest(path)[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path.resolve())
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # As in a script, it can import the files beside it.
    try:
        exec(compile(path.read_bytes(), str(spec.origin), "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == spec.origin]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    return module
