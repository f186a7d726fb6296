"""Numba's one-off compilation: announced once, and left out of a search's time."""

import sys
import time
from functools import cache
from math import inf


class _Compilation:
    """Numba compiles under a global lock, so one thread at a time updates these."""

    notice = "Compiling kernels; later runs start at once."
    depth = 0
    state = 0.0, inf
    """The seconds spent so far, and when the one in hand began. Other threads read it whole."""


def _now() -> float:
    """A time that stands still during compilation."""
    spent, began = _Compilation.state
    return min(time.perf_counter(), began) - spent


@cache
def watch_compilation() -> None:
    """Start listening. Numba sends this event only for a kernel that is not in its cache."""
    from numba.core.event import Listener, register

    class Watcher(Listener):  # type: ignore[misc]
        def on_start(self, event: object) -> None:
            if not _Compilation.depth:
                spent, _ = _Compilation.state
                _Compilation.state = spent, time.perf_counter()
                if not spent:
                    print(_Compilation.notice, file=sys.stderr, flush=True)
            _Compilation.depth += 1

        def on_end(self, event: object) -> None:
            _Compilation.depth -= 1
            if not _Compilation.depth:
                spent, began = _Compilation.state
                _Compilation.state = spent + time.perf_counter() - began, inf

    register("numba:compile", Watcher())


def note_missing_cache() -> None:
    _Compilation.notice = (
        "Compiling kernels. To keep them for later runs, set NUMBA_CACHE_DIR to a folder that "
        "can be written."
    )


class Clock:
    """Call it for the seconds since it read `start`, less those spent compiling."""

    def __init__(self, start: float = 0.0) -> None:
        if "numba" in sys.modules:
            watch_compilation()
        self.restart(start)

    def restart(self, start: float = 0.0) -> None:
        self._zero = _now() - start

    def __call__(self) -> float:
        return _now() - self._zero
