"""Limits on CPU time and on the depth of recursion.

The kernel's interval timers for CPU time charge each tick to whoever is running as it falls, which
on a busy machine errs by tens of percent either way. So only the exact `thread_time` decides.

An alarm on the wall clock is set for the CPU time that is left, and so is never late. It calls
Python, which sets it again or says where the program was. A moment after the limit, a timer on the
exact clock kills the process, which also stops a long call into C.
"""

import ctypes
import struct
import sys
import time
from collections.abc import Callable
from functools import partial
from math import inf
from signal import ITIMER_PROF, ITIMER_REAL, SIGALRM, SIGPROF, setitimer, signal
from time import thread_time
from types import FrameType
from typing import Any

from sandbox.inside.confine import Call, last_error, libc

# The kill follows the limit by the larger of these, and by up to a tick of the kernel's.
_GRACE_S = 0.004
_GRACE_SHARE = 0.01
_SHORTEST_ALARM_S = 0.0005
_REPEAT_S = 0.005  # An alarm that the program swallowed, or that found no room to run, comes again.
_DEFAULT_DEPTH = 1000
_OUR_FRAMES = 15  # Those of the worker and of a driver, which lie under the program's.


class Timeout(BaseException):
    """A call made through `timed` ran past its limit."""


class _State:
    """The ends are readings of `thread_time`."""

    __slots__ = ("call_end_s", "expired", "job_end_s", "on_timeout")
    on_timeout: Callable[[FrameType | None], None]

    def __init__(self) -> None:
        self.job_end_s = self.call_end_s = inf
        self.expired = False


_state = _State()

if sys.platform == "linux":
    # Before 2.34, glibc kept these apart.
    _timers = libc if hasattr(libc, "timer_create") else ctypes.PyDLL("librt.so.1", use_errno=True)
    _timer_settime = _timers.timer_settime
    _timer = ctypes.c_void_p()
    _SEND_SIGPROF = struct.pack("Pi", 0, SIGPROF).ljust(64, b"\0")  # A struct sigevent.
    _pack_interval_and_delay = struct.Struct("4l").pack  # A struct itimerspec.

    create_timer: Call = partial(
        _timers.timer_create, time.CLOCK_THREAD_CPUTIME_ID, _SEND_SIGPROF, ctypes.byref(_timer)
    )
    """Each process needs its own, since a fork inherits no timers."""

    def _kill_after(cpu_s: float) -> None:
        seconds = int(cpu_s)
        delay = _pack_interval_and_delay(0, 0, seconds, int((cpu_s - seconds) * 1e9))
        _timer_settime(_timer, 0, delay, None)

else:

    def create_timer() -> None:
        """Other systems have only the interval timer."""

    def _kill_after(cpu_s: float) -> None:
        setitimer(ITIMER_PROF, cpu_s)


def install(on_timeout: Callable[[FrameType | None], None]) -> None:
    _state.on_timeout = on_timeout
    signal(SIGALRM, _on_alarm)
    if create_timer():
        raise OSError(f"no CPU timer can be made ({last_error().strerror})")


def _on_alarm(_: int, frame: FrameType | None) -> None:
    now_s = thread_time()
    if now_s >= _state.job_end_s:
        _state.on_timeout(frame)
    elif now_s >= _state.call_end_s:
        _state.expired = True
        # `timed` reads the clock itself, and must not be interrupted while it tidies up.
        if frame is None or frame.f_code not in (timed.__code__, _on_alarm.__code__):
            raise Timeout
    elif (left_s := min(_state.job_end_s, _state.call_end_s) - now_s) < inf:
        setitimer(ITIMER_REAL, max(left_s, _SHORTEST_ALARM_S), _REPEAT_S)


def start(timeout_s: float, spent_s: float = 0) -> float:
    """Begin a limit, of which some may be spent. Returns the `thread_time` that it counts from."""
    began_s = thread_time() - spent_s
    _state.job_end_s, _state.call_end_s = began_s + timeout_s, inf
    left_s = max(timeout_s - spent_s, _SHORTEST_ALARM_S)
    _kill_after(left_s + max(_GRACE_S, _GRACE_SHARE * timeout_s))
    setitimer(ITIMER_REAL, left_s, _REPEAT_S)
    return began_s


def stop() -> None:
    _state.job_end_s = inf
    setitimer(ITIMER_REAL, 0)
    _kill_after(0)


def timed(cpu_s: float, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call the function, and raise `Timeout` if it uses more CPU time than this."""
    if _state.call_end_s < inf:
        raise RuntimeError("timed calls cannot be nested")
    if not 0 < cpu_s < 1e8:
        raise ValueError(f"cpu_s must be above 0, not {cpu_s!r}")
    end_s = thread_time() + cpu_s
    if end_s >= _state.job_end_s:  # The job's own limit comes first.
        return function(*args, **kwargs)
    _state.call_end_s = end_s
    setitimer(ITIMER_REAL, cpu_s, _REPEAT_S)  # If it rings after the call, it is set for the job.
    try:
        return function(*args, **kwargs)
    except Timeout:
        end_s = inf  # This one says where the call was, so no other is to replace it.
        raise
    finally:
        _state.call_end_s, _state.expired = inf, False
        if thread_time() >= end_s:
            raise Timeout


def checkpoint() -> None:
    """Runs at the top of every except clause."""
    if _state.expired:
        raise Timeout


def set_depth(limit: int = _DEFAULT_DEPTH) -> None:
    if limit < 1:
        raise ValueError("recursion limit must be greater or equal than 1")
    sys.setrecursionlimit(min(limit + _OUR_FRAMES, max(limit, 2**31 - 1)))


def get_depth() -> int:
    return sys.getrecursionlimit() - _OUR_FRAMES
