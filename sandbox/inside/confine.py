"""The operating system's limits on a worker."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable
from functools import partial

LINUX = sys.platform == "linux"

# From linux/prctl.h and linux/seccomp.h.
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 1, 22, 38, 2
_INSTRUCTION_BYTES = 8
_STACK_BYTES = 1 << 30  # For deep recursion. What is used of it counts against the memory limit.
libc = ctypes.PyDLL(None, use_errno=True)

Call = Callable[[], object]
"""It returns something true if it fails, and `last_error` then says why."""


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Confinement:
    """Prepared in the template, since a fork pays for every page that its Python touches."""

    def __init__(self, seccomp: bytes | None, first: Call) -> None:
        """`first` is a call that a fork must make while it still may."""
        self._first = first
        self.filter = _Program(len(seccomp) // _INSTRUCTION_BYTES, seccomp) if seccomp else None
        self.memory_bytes = 0
        self._idle_bytes = 0
        self.calls: list[Call] = []
        """Making these confines a process for good."""
        _limit(resource.RLIMIT_CORE, 0)()
        _limit(resource.RLIMIT_FSIZE, 0)()
        if LINUX:
            if _prctl(_SET_NO_NEW_PRIVS, 1)():
                raise last_error()
            hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
            resource.setrlimit(resource.RLIMIT_STACK, (_lower(_STACK_BYTES, hard), hard))

    def measure_idle(self) -> None:
        """Note the template's size, on top of which a job's memory is counted."""
        if LINUX:
            with open("/proc/self/statm", "rb") as sizes:  # noqa: PTH123 (pathlib is large)
                self._idle_bytes = int(sizes.read().split()[0]) * resource.getpagesize()
        self.prepare(self.memory_bytes)

    def prepare(self, memory_bytes: int) -> None:
        """Lay out the system calls for forks that may use this much memory."""
        self.memory_bytes = memory_bytes
        parent, template = os.getppid, os.getpid()
        self.calls = [
            self._first,
            _limit(resource.RLIMIT_NOFILE, 0),
            _limit(resource.RLIMIT_NPROC, 0),
        ]
        if LINUX:
            self.calls += [
                _prctl(_SET_PDEATHSIG, signal.SIGKILL),
                # The template may have died before that signal was asked for.
                lambda: parent() != template,
                _limit(resource.RLIMIT_AS, self._idle_bytes + memory_bytes),
            ]
        if self.filter is not None:
            self.calls.append(_prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(self.filter)))


def _prctl(option: int, first: int, second: int = 0) -> Callable[[], int]:
    return partial(libc.prctl, option, *map(ctypes.c_ulong, (first, second, 0, 0)))


def last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _limit(kind: int, most: int) -> Callable[[], None]:
    """The call that lowers a limit. One that the host has set lower still stays."""
    most = _lower(most, resource.getrlimit(kind)[0])
    return partial(resource.setrlimit, kind, (most, most))


def _lower(wanted: int, current: int) -> int:
    return wanted if current == resource.RLIM_INFINITY else min(wanted, current)
