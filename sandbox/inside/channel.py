"""A worker's end of its socket, and the standard streams that feed it."""

import io
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sandbox import protocol

STREAMS = ("stdin", "stdout", "stderr")
FIRST_STREAMS = ("__stdin__", "__stdout__", "__stderr__")
_KINDS = {"stdout": protocol.STDOUT, "stderr": protocol.STDERR}
_EAGER_LINES = 16  # The first lines go at once, so that they survive even a hard kill.
_CHUNK = 1 << 15


def receive(descriptor: int) -> Any:
    """The caller's next message, or None once it has hung up."""
    header = _read(descriptor, protocol.HEADER.size)
    payload = header and _read(descriptor, protocol.HEADER.unpack(header)[1])
    return marshal.loads(payload) if payload else None


def _read(descriptor: int, size: int) -> bytearray | None:
    data = bytearray()
    while len(data) < size:
        if not (piece := os.read(descriptor, min(size - len(data), 1 << 18))):
            return None
        data += piece
    return data


class Channel:
    def __init__(self, on_overflow: Callable[[], None]) -> None:
        self.descriptor = -1
        self.sending = self.muted = False
        self._on_overflow = on_overflow
        self._held = {protocol.STDOUT: bytearray(), protocol.STDERR: bytearray()}
        self._room = self._eager = 0
        self._hold = False
        self._stdin = ""
        self._unopened = [_Unopened(self, name) for name in STREAMS]
        self._opened: dict[str, Any] = {}
        vars(sys).update(zip(FIRST_STREAMS, self._unopened, strict=True))
        self.close_streams()

    def begin(self, stdin: str, output_bytes: int, *, hold: bool) -> None:
        """With `hold`, output stays here until it is taken or the job ends."""
        self._stdin, self._hold, self.muted = stdin, hold, False
        self._room, self._eager = output_bytes, _EAGER_LINES

    def set_stdin(self, text: str) -> None:
        self._stdin = text
        self._opened.pop("stdin", None)
        sys.stdin = self._unopened[0]

    def stream(self, name: str) -> Any:
        """A standard stream, made on first use, since many jobs use none."""
        if name not in self._opened:
            if name == "stdin":
                data = io.BytesIO(self._stdin.encode("utf-8", "surrogatepass"))
                self._opened[name] = io.TextIOWrapper(data, "utf-8", "surrogatepass", "\n")
            else:
                self._opened[name] = self._writer(_KINDS[name])
            if type(getattr(sys, name)) is _Unopened:
                setattr(sys, name, self._opened[name])
        return self._opened[name]

    def close_streams(self) -> None:
        self._opened.clear()
        sys.stdin, sys.stdout, sys.stderr = self._unopened

    def _writer(self, kind: bytes) -> Any:
        sink: Any = _Sink()
        sink.write = lambda data: self._write(kind, data)
        return io.TextIOWrapper(sink, "utf-8", None, "\n", True)

    def _write(self, kind: bytes, data: bytes) -> int:
        size, held = memoryview(data).nbytes, self._held[kind]
        if self.muted:
            return size
        if size > self._room:
            held += memoryview(data).cast("B")[: self._room]
            self._room = 0
            self._on_overflow()
        self._room -= size
        held += data
        if not self._hold and (self._eager > 0 or len(held) > _CHUNK):
            self._eager -= 1
            self.send(self.held_frames())
        return size

    def flush(self) -> None:
        for name in _KINDS:
            if name in self._opened:
                with suppress(ValueError):  # The program closed it.
                    _flush(self._opened[name])

    def drain(self) -> bytes:
        """The frames of all the output that is still here."""
        if not self._opened:
            return b""
        self.flush()
        return self.held_frames()

    def take_stdout(self) -> str:
        self.flush()
        held = self._held[protocol.STDOUT]
        text = held.decode(errors="replace")
        self._room += len(held)
        held.clear()
        return text

    def held_frames(self) -> bytes:
        frames = b""
        for kind, held in self._held.items():
            if held:
                frames += protocol.frame(kind, held)
                held.clear()
        return frames

    def send(self, data: bytes) -> None:
        self.sending = True
        sent = os.write(self.descriptor, data)
        while sent < len(data):
            sent += os.write(self.descriptor, memoryview(data)[sent:])
        self.sending = False


_flush = io.TextIOWrapper.flush


class _Unopened:
    """Stands in `sys` for a stream that has not been used yet."""

    def __init__(self, channel: Channel, name: str) -> None:
        self._open = partial(channel.stream, name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._open(), name)


def current(name: str) -> Any:
    """What `sys.stdin`, `sys.stdout` or `sys.stderr` is to a program."""
    stream = getattr(sys, name)
    return stream._open() if type(stream) is _Unopened else stream


class _Sink(io.RawIOBase):
    def writable(self) -> bool:
        return True
