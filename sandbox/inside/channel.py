"""A worker's end of its socket, and the standard streams that feed it."""

import io
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sandbox import protocol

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
        self.sending = False
        self._on_overflow = on_overflow
        self._held = {protocol.STDOUT: bytearray(), protocol.STDERR: bytearray()}
        self._room = self._eager = 0
        self._hold = False
        self._streams: list[Any] = []

    def begin(self, stdin: str, output_bytes: int, *, hold: bool) -> None:
        """Give the job new streams. With `hold`, output stays here until taken or the job ends."""
        self._hold = hold
        self.allow(output_bytes)
        self.set_stdin(stdin)
        self._streams = [self._writer(protocol.STDOUT), self._writer(protocol.STDERR)]
        sys.stdout, sys.stderr = self._streams

    def allow(self, output_bytes: int) -> None:
        self._room, self._eager = output_bytes, _EAGER_LINES

    def set_stdin(self, text: str) -> None:
        data = io.BytesIO(text.encode("utf-8", "surrogatepass"))
        sys.stdin = io.TextIOWrapper(data, "utf-8", "surrogatepass")

    def _writer(self, kind: bytes) -> Any:
        sink: Any = _Sink()
        sink.write = lambda data: self._write(kind, data)
        return io.TextIOWrapper(sink, "utf-8", None, "\n", True)

    def _write(self, kind: bytes, data: bytes) -> int:
        size, held = memoryview(data).nbytes, self._held[kind]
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
        for stream in self._streams:
            with suppress(ValueError):  # The program closed it.
                _flush(stream)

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
        sent = 0
        while sent < len(data):
            sent += os.write(self.descriptor, memoryview(data)[sent:])
        self.sending = False


_flush = io.TextIOWrapper.flush


class _Sink(io.RawIOBase):
    def writable(self) -> bool:
        return True
