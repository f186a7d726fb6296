"""Numba's one-off compilation: announced once, and left out of a search's time."""

import sys
import time
from functools import cache


class _Compilation:
    """Numba compiles under a global lock, so one thread at a time updates these."""

    depth = 0
    began = 0.0
    seconds = 0.0


@cache
def watch_compilation() -> None:
    """Start listening. Numba sends this event only for a kernel that is not in its cache."""
    from numba.core.event import Listener, register

    class Watcher(Listener):  # type: ignore[misc]
        def on_start(self, event: object) -> None:
            if not _Compilation.began:
                print("Compiling kernels; later runs start at once.", file=sys.stderr, flush=True)
            if not _Compilation.depth:
                _Compilation.began = time.perf_counter()
            _Compilation.depth += 1

        def on_end(self, event: object) -> None:
            _Compilation.depth -= 1
            if not _Compilation.depth:
                _Compilation.seconds += time.perf_counter() - _Compilation.began

    register("numba:compile", Watcher())


class Clock:
    """Call it for the seconds since it read `start`, less those spent compiling."""

    def __init__(self, start: float = 0.0) -> None:
        if "numba" in sys.modules:
            watch_compilation()
        self._zero = time.perf_counter() - _Compilation.seconds - start

    def __call__(self) -> float:
        return time.perf_counter() - _Compilation.seconds - self._zero
