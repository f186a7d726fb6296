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
_KINDS = {1: protocol.STDOUT, 2: protocol.STDERR}  # By descriptor.
_EAGER_LINES = 16  # The first lines go at once, so that they survive even a hard kill.
_CHUNK = 1 << 15
_HEADER_BYTES = protocol.HEADER.size
_LARGEST_READ = 1 << 18


def receive(descriptor: int) -> Any:
    """The caller's next message, or None once it has hung up."""
    header = _read(descriptor, _HEADER_BYTES)
    payload = header and _read(descriptor, protocol.HEADER.unpack(header)[1])
    return marshal.loads(payload) if payload else None


def _read(descriptor: int, size: int) -> bytes | bytearray | None:
    if len(first := os.read(descriptor, min(size, _LARGEST_READ))) == size:
        return first
    data = bytearray(first)
    while len(data) < size:
        if not (piece := os.read(descriptor, min(size - len(data), _LARGEST_READ))):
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
        self.stdin = b""
        self._source: Source | None = None
        self._spare_source: Source | None = None
        self._spare: dict[str, Any] = {}
        self._writers: list[io.TextIOWrapper] = []
        self._unopened = [_Unopened(self, name) for name in STREAMS]
        self._opened: dict[str, Any] = {}
        vars(sys).update(zip(FIRST_STREAMS, self._unopened, strict=True))
        self.close_streams()

    def begin(self, stdin: bytes, output_bytes: int, *, hold: bool) -> None:
        """With `hold`, output stays here until it is taken or the job ends."""
        self.stdin, self._hold, self.muted = stdin, hold, False
        was_eager = self._eager > 0
        self._room, self._eager = output_bytes, _EAGER_LINES
        if not was_eager:
            self._buffer_lines(True)

    def set_stdin(self, text: str) -> None:
        self.stdin = text.encode("utf-8", "surrogatepass")
        self.rewind()

    def rewind(self) -> None:
        self._source = None
        self._opened.pop("stdin", None)
        sys.stdin = self._unopened[0]

    def source(self) -> "Source":
        """Descriptor 0, which every way of reading shares."""
        if self._source is None:
            self._source = self._spare_source or Source()
            self._spare_source = None
            io.BytesIO.__init__(self._source, self.stdin)
        return self._source

    def prepare(self) -> None:
        """Make the first job's streams in advance. In a fork, that would touch many pages."""
        self._spare = {name: self._new_stream(name) for name in STREAMS}
        self._spare_source, self._source = self._source, None

    def _new_stream(self, name: str) -> Any:
        stream: Any
        if descriptor := STREAMS.index(name):
            sink = Sink(descriptor, partial(self._write, _KINDS[descriptor]))
            stream = io.TextIOWrapper(sink, "utf-8", None, "\n", line_buffering=True)
        else:
            stream = io.TextIOWrapper(self.source(), "utf-8", "surrogatepass", "\n")
        stream.mode = "w" if descriptor else "r"
        return stream

    def stream(self, name: str) -> Any:
        """A standard stream, opened on first use, since many jobs use none."""
        if name not in self._opened:
            stream = self._opened[name] = self._spare.pop(name, None) or self._new_stream(name)
            if name != "stdin":
                self._writers.append(stream)
            elif stream.buffer is not self.source():
                stream = self._opened[name] = self._new_stream(name)
            if type(getattr(sys, name)) is _Unopened:
                setattr(sys, name, stream)
        return self._opened[name]

    def restore_streams(self) -> None:
        """Undo the program's assignments to `sys.stdout` and its kin."""
        sys.stdin, sys.stdout, sys.stderr = self._unopened

    def close_streams(self) -> None:
        self._source = None
        self._opened.clear()
        self._writers.clear()
        self._spare.clear()
        self.restore_streams()

    def write_now(self, descriptor: int, data: bytes) -> int:
        """Write to descriptor 1 or 2, after all that has been printed."""
        self.stream(STREAMS[descriptor])  # So that `drain` looks.
        self.flush()
        return self._write(_KINDS[descriptor], data)

    def _write(self, kind: bytes, data: bytes) -> int:
        size = len(data) if type(data) is bytes else memoryview(data).nbytes
        held = self._held[kind]
        if self.muted:
            return size
        if size > self._room:
            held += memoryview(data).cast("B")[: self._room]
            self._room = 0
            self._on_overflow()
        self._room -= size
        if self._hold:
            held += data
        elif size > _CHUNK and type(data) is bytes:  # Copies would count against the memory limit.
            self.send(self.held_frames() + protocol.HEADER.pack(kind, size), data)
        else:
            held += data
            if self._eager > 0 or len(held) > _CHUNK:
                self._eager -= 1
                self.send(self.held_frames())
                if self._eager == 0:
                    self._buffer_lines(False)
        return size

    def _buffer_lines(self, wanted: bool) -> None:
        """Without this, text gathers in C, which is several times as fast for short lines."""
        for writer in self._writers:
            with suppress(ValueError):  # The program closed it.
                _reconfigure(writer, line_buffering=wanted)

    def flush(self) -> None:
        for writer in self._writers:
            try:  # noqa: SIM105 (`suppress` would double the cost of `os.write`)
                _flush(writer)
            except ValueError:  # The program closed it.
                pass

    def drain(self) -> bytes:
        """The frames of all the output that is still here."""
        if not self._writers:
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

    def send(self, *pieces: bytes) -> None:
        self.sending = True
        for data in pieces:
            sent = os.write(self.descriptor, data)
            while sent < len(data):
                sent += os.write(self.descriptor, memoryview(data)[sent:])
        self.sending = False


_flush, _reconfigure = io.TextIOWrapper.flush, io.TextIOWrapper.reconfigure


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


def flush_replacements() -> None:
    """Flush whatever a program has put in `sys.stdout` and `sys.stderr`."""
    for stream in (sys.stdout, sys.stderr):
        if type(stream) is not _Unopened:
            with suppress(AttributeError, ValueError):  # It has no `flush`, or is closed.
                stream.flush()


class Source(io.BytesIO):
    """The bytes of standard input. Several readers share them, so none can close them."""

    mode, name = "rb", "<stdin>"
    fileno = (0).__int__  # `input` asks for every line, so this runs no Python.

    @property
    def raw(self) -> "Source":
        return self

    def peek(self, size: int = 0, /) -> bytes:
        data = self.read(max(size, io.DEFAULT_BUFFER_SIZE))
        self.seek(-len(data), io.SEEK_CUR)
        return data

    def readall(self) -> bytes:
        return self.read()

    def close(self) -> None:
        pass


class Sink(io.RawIOBase):
    """The bytes of standard output or standard error, which go to `write`."""

    mode = "wb"

    def __init__(self, descriptor: int, write: Callable[[bytes], int]) -> None:
        self.name = descriptor
        # A partial would show the program its function.
        vars(self).update(write=lambda data: write(data), fileno=descriptor.__int__)

    @property
    def raw(self) -> "Sink":
        return self

    def writable(self) -> bool:
        return True
