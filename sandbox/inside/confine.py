"""The operating system's wall around a worker."""

import ctypes
import os
import resource
import signal
import sys
from pathlib import Path

LINUX = sys.platform == "linux"

# From linux/prctl.h and linux/seccomp.h.
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 1, 22, 38, 2
_INSTRUCTION_BYTES = 8
_STACK_BYTES = 64 << 20  # Room for programs that raise the recursion limit.


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Wall:
    """Prepared once in the template, so that little is left to do in each worker."""

    def __init__(self, seccomp: bytes | None) -> None:
        self.filter = _Program(len(seccomp) // _INSTRUCTION_BYTES, seccomp) if seccomp else None
        self._template = os.getpid()
        self._idle_bytes = 0
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_FSIZE, 0)
        if LINUX:
            self._call = ctypes.CDLL(None, use_errno=True).prctl
            self._call.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
            self._prctl(_SET_NO_NEW_PRIVS, 1)
            hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
            resource.setrlimit(resource.RLIMIT_STACK, (_lower(_STACK_BYTES, hard), hard))

    def measure_idle(self) -> None:
        """Note the template's size, on top of which a job's memory is counted."""
        if LINUX:
            pages = int(Path("/proc/self/statm").read_bytes().split()[0])
            self._idle_bytes = pages * resource.getpagesize()

    def enclose(self, memory_bytes: int) -> None:
        """Confine this process, for good."""
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
        if not LINUX:
            return
        self._prctl(_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._template:  # It died before the signal was asked for.
            os._exit(1)
        _limit(resource.RLIMIT_AS, self._idle_bytes + memory_bytes)
        if self.filter is not None:
            self._prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(self.filter))

    def _prctl(self, option: int, first: int, second: int = 0) -> None:
        if self._call(option, first, second, 0, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _limit(kind: int, most: int) -> None:
    """Lower a limit. One that the host has set lower still stays."""
    most = _lower(most, resource.getrlimit(kind)[0])
    resource.setrlimit(kind, (most, most))


def _lower(wanted: int, current: int) -> int:
    return wanted if current == resource.RLIM_INFINITY else min(wanted, current)
