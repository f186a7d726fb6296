"""Stopping work in the middle when a search's time is up.

Work learns of it in one of three ways. Python calls `check_time`. A kernel is handed `time_up()`
and returns early once that is set, and its caller then calls `check_time`. Whatever waits on
another process says how to end the wait, with `when_time_is_up`.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sandbox import SandboxError

Flag: TypeAlias = NDArray[np.bool_]
"""[1]: an array, so that a running kernel sees it change."""

POLL_SECONDS = 0.05
POLLS_A_TICK = 5


class OutOfTime(BaseException):
    """No `Exception`, so that code which guards against a program's faults lets it through."""


@dataclass(frozen=True, eq=False)
class _Alarm:
    flag: Flag = field(default_factory=lambda: np.zeros(1, np.bool_))
    cancels: set[Callable[[], object]] = field(default_factory=set)


_NEVER = np.zeros(1, np.bool_)
_alarm: ContextVar[_Alarm | None] = ContextVar("alarm", default=None)


def time_up() -> Flag:
    alarm = _alarm.get()
    return _NEVER if alarm is None else alarm.flag


def check_time() -> None:
    """Leave the round, or the last look, if the search's time is up. Otherwise do nothing."""
    if time_up()[0]:
        raise OutOfTime


def when_time_is_up(cancel: Callable[[], object]) -> None:
    """`cancel` will be called on another thread, perhaps more than once."""
    check_time()
    if alarm := _alarm.get():
        alarm.cancels.add(cancel)


@contextmanager
def time_limit(
    clock: Callable[[], float], deadline: float, tick: Callable[[], object] | None = None
) -> Iterator[None]:
    """The work inside raises `OutOfTime` once the clock reads `deadline`.

    Meanwhile another thread calls `tick` a few times a second.
    """
    alarm, over = _Alarm(), threading.Event()

    def watch() -> None:
        for poll in count(1):
            if over.wait(POLL_SECONDS):
                return
            if clock() >= deadline:
                alarm.flag[0] = True
                for cancel in alarm.cancels.copy():
                    cancel()
            if tick and poll % POLLS_A_TICK == 0:
                tick()

    with ThreadPoolExecutor(1, "deadline") as thread:
        token = _alarm.set(alarm)
        try:
            watching = thread.submit(watch)
            yield
        finally:
            over.set()
            _alarm.reset(token)
    watching.result()


@contextmanager
def cancelled_jobs_as_out_of_time() -> Iterator[None]:
    """A sandbox that was closed for lack of time has not failed."""
    try:
        yield
    except SandboxError:
        check_time()
        raise
