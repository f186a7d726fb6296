"""The system calls that a worker may make. Every other one fails with EPERM."""

import errno
import os
import sys
from contextlib import suppress
from functools import cache

ALLOWED = (
    # Its one descriptor: the socket to the caller.
    *("read", "write"),
    # Memory.
    *("brk", "mmap", "mmap2", "mremap", "munmap", "futex", "futex_time64"),
    # Clocks, its own timers, and seeds.
    *("clock_gettime", "clock_gettime64", "clock_getres", "gettimeofday", "time"),
    *("setitimer", "timer_settime", "timer_settime64"),
    *("rt_sigreturn", "sigreturn", "restart_syscall", "getrandom"),
    *("exit", "exit_group"),
)


class Unavailable(Exception):
    """This machine cannot filter system calls."""


@cache
def compiled_filter() -> bytes:
    """The list as libseccomp compiles it, once, so that a new worker has only to load it."""
    if sys.platform != "linux":
        raise Unavailable(f"seccomp needs Linux, and this is {sys.platform}")
    try:
        import pyseccomp
    except (ImportError, OSError, RuntimeError) as error:
        raise Unavailable(f"{error}; install libseccomp (on Debian, libseccomp2)") from None
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    with suppress(OSError):  # A search tree loads faster in each fork. It needs libseccomp 2.5.
        rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)
    for name in ALLOWED:
        # Architectures differ in which of these they have.
        if (number := pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)) >= 0:
            rules.add_rule(pyseccomp.ALLOW, number)
    # A pipe needs no folder to write in, and holds many times the filter's few hundred bytes.
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as reader:
        with os.fdopen(write_end, "wb") as writer:
            rules.export_bpf(writer)
        return reader.read()
