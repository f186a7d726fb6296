"""The machine as a program sees it: three standard streams, and no files."""

import errno
import io
import os
import posixpath
import resource
import stat
import sys
from types import ModuleType
from typing import Any, NoReturn, Self

from sandbox import allowed
from sandbox.inside import threads
from sandbox.inside.channel import FIRST_STREAMS, STREAMS, Channel, Sink, current
from sandbox.policy.rules import PolicyError, file_refusal

environ: dict[str, str] = {}
"""It starts empty for each job."""
argv = ["program"]

_SYSTEM = os.uname().sysname


class _State:
    channel: Channel


def connect(channel: Channel) -> None:
    _State.channel = channel


class SysView(ModuleType):
    """The stand-in for sys. A program may replace its streams, which print and input then use."""

    def __getattr__(self, name: str) -> Any:
        if name in ("argv", "path"):  # A new list each time, so that a change to it is not kept.
            return [*argv] if name == "argv" else []
        is_stream = name in STREAMS or name in FIRST_STREAMS
        return current(name) if is_stream else super().__getattribute__(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in STREAMS:
            setattr(sys, name, value)


class FileRefused(PolicyError, FileNotFoundError):
    """Programs often try a local file first, and go on to the standard streams without it."""


def _descriptor(file: Any) -> int | None:
    """The number of the standard stream that this names, or None for the null device."""
    name = file if isinstance(file, int) else os.fsdecode(file)
    if name not in allowed.FILES:
        refusal = FileRefused(file_refusal(name))
        refusal.errno = errno.ENOENT
        raise refusal
    return allowed.FILES[name]


def open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: object = None,
) -> Any:
    descriptor, channel = _descriptor(file), _State.channel
    reading = descriptor == 0 or "r" in mode
    stream: Any
    if descriptor is None:
        stream = io.BytesIO() if reading else Sink(-1, len)
    elif descriptor == 0:
        stream = channel.source()
    else:
        stream = Sink(descriptor, lambda data: channel.write_now(descriptor, data))
    if "b" in mode:
        return stream
    text: Any = io.TextIOWrapper(stream, encoding or "utf-8", errors, newline, write_through=True)
    text.mode = mode
    return text


def open_raw(file: Any, mode: str = "r", closefd: bool = True, opener: object = None) -> Any:
    return open(file, mode + "b")


def read(descriptor: int, length: int, /) -> bytes:
    if _descriptor(descriptor) != 0:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    if length < 0:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    return _State.channel.source().read(length)


def write(descriptor: int, data: bytes, /) -> int:
    if not _descriptor(descriptor):
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    return _State.channel.write_now(descriptor, data)


def status(file: Any) -> os.stat_result:
    """Standard input is a regular file, as judges have it, so its size is known."""
    size = len(_State.channel.stdin) if _descriptor(file) == 0 else 0
    return os.stat_result((stat.S_IFREG | 0o600, 0, 0, 1, 0, 0, size, 0, 0, 0))


def exists(path: Any) -> bool:
    return (path if isinstance(path, int) else os.fsdecode(path)) in allowed.FILES


def exit_now(status: int) -> NoReturn:
    """A handler can catch this, but nothing that the program prints afterwards is kept."""
    _State.channel.flush()
    _State.channel.muted = True
    threads.forget()
    raise threads.ProcessExit(status)


class Lines:
    """`fileinput.input`, whose own class could open files."""

    def __init__(self, files: Any = None, *, mode: str = "r", **_: object) -> None:
        for file in [files] if isinstance(files, str) else files or ():
            if file != "-" and _descriptor(file) != 0:
                raise FileRefused(file_refusal(file))
        self._readline = (sys.stdin.buffer if "b" in mode else sys.stdin).readline
        self._count = 0

    def readline(self) -> Any:
        line = self._readline()
        self._count += bool(line)
        return line

    def lineno(self) -> int:
        return self._count

    def isfirstline(self) -> bool:
        return self._count == 1

    def close(self) -> None:
        """Standard input stays open."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _absolute(path: Any) -> str:
    return posixpath.normpath(posixpath.join("/", os.fsdecode(path)))


def _ignore(*_: object) -> None:
    """For a request that has no effect here, and that a program does not look back on."""


MEMBERS: dict[str, dict[str, object]] = {
    "fileinput": {"input": Lines, "FileInput": Lines},
    "io": {"open": open, "FileIO": open_raw},
    "os": {
        "_exit": exit_now,
        "close": _ignore,
        "cpu_count": lambda: 1,
        "environ": environ,
        "fdopen": open,
        "fstat": status,
        "getcwd": lambda: "/",
        "getenv": lambda key, default=None: environ.get(key, default),
        "getpid": lambda: 1,
        "isatty": lambda descriptor: False,
        "read": read,
        "stat": status,
        "write": write,
    },
    "os.path": {
        "abspath": _absolute,
        "exists": exists,
        "expanduser": os.fspath,
        "getsize": lambda path: status(path).st_size,
        "isdir": lambda path: False,
        "isfile": exists,
        "realpath": _absolute,
    },
    "platform": {"node": lambda: "sandbox", "system": lambda: _SYSTEM},
    "resource": {"getrlimit": lambda kind: (resource.RLIM_INFINITY,) * 2, "setrlimit": _ignore},
    "sys": {"gettrace": _ignore, "setswitchinterval": _ignore},
}
"""What programs get in place of these modules' own members."""
