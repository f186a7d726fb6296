"""Compiled kernels, and running them on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

from synth.compiling import watch_compilation
from synth.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and free of the GIL so that `Cores` can spread it.

    Numba checks only the kernel's own file for changes, so a kernel's helpers live beside it.
    """
    from numba import njit

    watch_compilation()
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A helper that is pasted into each kernel that calls it."""
    from numba import njit

    return cast(Function, njit(inline="always", error_model="numpy")(function))


def borrowing(function: Function) -> Function:
    """A helper that makes no array, and so can skip Numba's atomic counting of references."""
    from numba import njit

    return cast(Function, njit(_nrt=False, error_model="numpy")(function))


class Cores:
    """Threads that share out a kernel's rows."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        self.workers = workers or len(usable) or os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(max(1, self.workers - 1))

    def split(self, rows: int, work: Callable[[int, int], object]) -> None:
        """Call `work(start, stop)` on slices that cover `range(rows)`, and wait for them all.

        The slices depend on the number of workers, so no row's result may depend on them.
        """
        parts = min(rows, 1 if self.workers == 1 else 4 * self.workers)
        # Threads draw from one iterator, so a slice of slow rows does not hold up the rest.
        slices = iter(list(pairwise(rows * part // max(parts, 1) for part in range(parts + 1))))

        def drain() -> None:
            for start, stop in slices:
                work(start, stop)

        helpers = [self._threads.submit(drain) for _ in range(min(parts, self.workers) - 1)]
        drain()
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        self._threads.shutdown()
