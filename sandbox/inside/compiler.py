"""From source to code that can run, with the run-time checks linked in."""

import builtins
import marshal
import sys
from abc import ABCMeta
from types import CodeType, FrameType

from sandbox.inside import clock, guards, library
from sandbox.policy.checks import PLACEHOLDERS
from sandbox.policy.rules import FILENAMES
from sandbox.policy.shortcuts import BUILTINS
from sandbox.policy.translation import Mode, Translation, translate

PROGRAM, DRIVER, LOADED = FILENAMES

_COMPILER_DEPTH = 3000
_linked: dict[object, object] = {}


def install(guarded_builtins: dict[str, object]) -> None:
    """Say what each placeholder stands for."""
    meanings = {
        "type": type,
        "ABCMeta": ABCMeta,
        "own": guards.OWN,
        "free": guards.FREE,
        "guard": guards.guard,
        "checked": lambda owner: guards.Checked((owner,)),
        "format": guards.guard_format,
        "patterns": guards.Patterns,
        "checkpoint": clock.checkpoint,
        "require": library.require,
        **{f"real {name}": vars(builtins)[name] for name in BUILTINS},
        **{f"guarded {name}": guarded_builtins[name] for name in BUILTINS},
    }
    _linked.update({PLACEHOLDERS[name]: meaning for name, meaning in meanings.items()})


def compile_source(
    source: str, filename: str, mode: Mode = "exec", *, main: bool = False, exposed: bool = False
) -> list[CodeType]:
    """The parts to run in turn. Raises SyntaxError or PolicyError."""
    parts, has_placeholders = _translate(source, filename, mode, main, exposed)
    return list(map(_link, parts)) if has_placeholders else parts


def dump(source: str, filename: str, mode: Mode, *, main: bool) -> bytes:
    """Compile the source for another process, which will `load` it."""
    return marshal.dumps(_translate(source, filename, mode, main, False))


def load(dumped: bytes) -> list[CodeType]:
    parts, has_placeholders = marshal.loads(dumped)
    return list(map(_link, parts)) if has_placeholders else parts


def _translate(source: str, filename: str, mode: Mode, main: bool, exposed: bool) -> Translation:
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _COMPILER_DEPTH))
    try:
        return translate(source, filename, mode, library.views, main=main, exposed=exposed)
    finally:
        sys.setrecursionlimit(depth)


def _link(code: CodeType) -> CodeType:
    """Put the checks in their placeholders' places."""
    constants = [
        _link(value) if type(value) is CodeType else _linked.get(value, value)
        for value in code.co_consts
    ]
    return code.replace(co_consts=tuple(constants))


def line_of(error: BaseException) -> int | None:
    """The innermost line of the job's source that the exception passed through."""
    line = None
    entry = vars(BaseException)["__traceback__"].__get__(error)
    while entry is not None:
        if entry.tb_frame.f_code.co_filename == PROGRAM:
            line = entry.tb_lineno
        entry = entry.tb_next
    return line


def line_running(frame: FrameType | None) -> int | None:
    while frame is not None and frame.f_code.co_filename != PROGRAM:
        frame = frame.f_back
    return None if frame is None else frame.f_lineno
