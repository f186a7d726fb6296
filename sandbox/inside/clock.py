"""Limits on CPU time and on the depth of recursion.

Two timers run. The soft one calls Python, which can still say where the program was. The hard one
follows a moment later and kills the process, which also stops a long call into C.
"""

import sys
from collections.abc import Callable
from signal import ITIMER_PROF, ITIMER_VIRTUAL, SIGVTALRM, getitimer, setitimer, signal
from types import FrameType
from typing import Any

_GRACE_S = 0.03
_REPEAT_S = 0.005
_DEFAULT_DEPTH = 1000
_OUR_FRAMES = 15  # Those of the worker and of a driver, which lie under the program's.


class Timeout(BaseException):
    """A call made through `timed` ran past its limit."""


class _State:
    timing = False
    expired = False


def install(on_timeout: Callable[[FrameType | None], None]) -> None:
    def handle(_: int, frame: FrameType | None) -> None:
        if not _State.timing:
            on_timeout(frame)
            return
        _State.expired = True
        # `timed` looks at the flag itself, and must not be interrupted while it tidies up.
        if frame is None or frame.f_code is not timed.__code__:
            raise Timeout

    signal(SIGVTALRM, handle)


def start(timeout_s: float) -> None:
    setitimer(ITIMER_VIRTUAL, timeout_s)
    setitimer(ITIMER_PROF, timeout_s + _GRACE_S)


def stop() -> None:
    setitimer(ITIMER_VIRTUAL, 0)
    setitimer(ITIMER_PROF, 0)


def timed(cpu_s: float, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if _State.timing:
        raise RuntimeError("timed calls cannot be nested")
    if not 0 < cpu_s < 1e8:
        raise ValueError(f"cpu_s must be above 0, not {cpu_s!r}")
    job_s, _ = setitimer(ITIMER_VIRTUAL, 0)
    if job_s <= cpu_s:  # The job's own limit comes first.
        setitimer(ITIMER_VIRTUAL, max(job_s, 1e-6))
        return function(*args, **kwargs)
    _State.timing = True
    setitimer(ITIMER_VIRTUAL, cpu_s, _REPEAT_S)
    try:
        return function(*args, **kwargs)
    finally:
        setitimer(ITIMER_VIRTUAL, 0)
        hard_s = getitimer(ITIMER_PROF)[0]
        expired, _State.timing, _State.expired = _State.expired, False, False
        setitimer(ITIMER_VIRTUAL, max(hard_s - _GRACE_S, 1e-6))
        if expired and not isinstance(sys.exception(), Timeout):
            raise Timeout


def checkpoint() -> None:
    """Runs at the top of every except clause."""
    if _State.expired:
        raise Timeout


def set_depth(limit: int = _DEFAULT_DEPTH) -> None:
    if limit < 1:
        raise ValueError("recursion limit must be greater or equal than 1")
    sys.setrecursionlimit(min(limit + _OUR_FRAMES, max(limit, 2**31 - 1)))


def get_depth() -> int:
    return sys.getrecursionlimit() - _OUR_FRAMES
