"""The caller's end of a socket to a process that it does not trust."""

import _socket
import fcntl
import marshal
import select
from collections.abc import Callable
from contextlib import suppress
from math import inf
from termios import TIOCOUTQ
from time import monotonic
from typing import Any

from sandbox import protocol, values
from sandbox.model import Error, Result, SandboxError
from sandbox.protocol import HEADER, RESULT_HEADER, STATUSES, Request

NO_SIGPIPE = getattr(_socket, "MSG_NOSIGNAL", 0)
_AT_ONCE = NO_SIGPIPE | _socket.MSG_DONTWAIT
_POLL_MS = 50  # How soon a wait notices that its result is no longer wanted.
_RECHECK_S = 0.25  # How often a process that is past the backstop must be found computing.
_ERROR_BYTES = 16 * protocol.MAX_MESSAGE


def wall_limit_s(timeout_s: float) -> float:
    """The backstop for a process that waits instead of computing."""
    return 20 * timeout_s + 10


class Abandoned(Exception):
    """Nobody wants the result any more."""


class NotStarted(SandboxError):
    """The process could not take its request on. No program is to blame, so another may try."""


class Link:
    """`runnable_cpu_s` gives the process's CPU time, or None if it is asleep, stopped or gone."""

    def __init__(
        self,
        end: _socket.socket,
        abandoned: Callable[[], bool],
        runnable_cpu_s: Callable[[], float | None],
    ) -> None:
        self.socket = end
        self._abandoned = abandoned
        self._runnable_cpu_s = runnable_cpu_s
        self._timeout_s = self._deadline = self._last_cpu_s = 0.0
        self._inbox = bytearray()
        self._unread = False
        self._readable = select.poll()
        self._readable.register(end, select.POLLIN)

    def set_backstop(self, timeout_s: float) -> None:
        """Bound the waits from now on, for work that may take this much CPU time."""
        self._timeout_s, self._last_cpu_s = timeout_s, inf
        self._deadline = monotonic() + wall_limit_s(timeout_s)

    def send(self, message: Any) -> None:
        """A process that has died is noticed when its reply is read."""
        rest = memoryview(protocol.frame(protocol.WORK, marshal.dumps(message)))
        self._unread = False
        try:
            while rest:
                try:
                    rest = rest[self.socket.send(rest, _AT_ONCE) :]
                except BlockingIOError:
                    writable = select.poll()
                    writable.register(self.socket, select.POLLOUT)
                    self._wait(writable)
        except ConnectionError:
            self._unread = True

    def receive(self) -> bytes:
        """Some bytes, or none once the other end is closed."""
        self._wait(self._readable)
        try:
            return self.socket.recv(1 << 16)
        except ConnectionResetError:  # It was closed with our request still in it.
            self._unread = True
            return b""

    def _wait(self, poller: "select.poll") -> None:
        while True:
            if self._abandoned():
                raise Abandoned
            late = monotonic() > self._deadline and not self._extend_backstop()
            if poller.poll(0 if late else _POLL_MS):
                return
            if late:
                raise TimeoutError if self._was_read() else NotStarted("it reads no requests")

    def _extend_backstop(self) -> bool:
        """A process that only waits for a core goes on, until it has had its CPU time again."""
        if (cpu_s := self._runnable_cpu_s()) is None or cpu_s > self._last_cpu_s:
            return False
        self._last_cpu_s = min(self._last_cpu_s, cpu_s + self._timeout_s)
        self._deadline = monotonic() + _RECHECK_S
        return True

    def _was_read(self) -> bool:
        """Whether the process has taken all that was sent to it. Only Linux can tell."""
        with suppress(OSError):
            return not any(fcntl.ioctl(self.socket, TIOCOUTQ, bytes(4)))
        return True

    def read_result(self, request: Request, explain_death: Callable[[Request], Result]) -> Result:
        """Gather one job's frames, holding the sender to the job's limits."""
        self.set_backstop(request.timeout_s)
        printed: dict[bytes, bytearray] = {}
        reports = []
        reply_bytes = 0
        output_room = request.output_bytes
        value_room = request.value_bytes + _ERROR_BYTES
        try:
            while True:
                kind, payload = self._read_frame(output_room, value_room)
                reply_bytes += len(payload)
                if kind == protocol.RESULT:
                    result = _parse_result(payload)
                    break
                if kind in (protocol.STDOUT, protocol.STDERR):
                    output_room -= len(payload)
                    printed.setdefault(kind, bytearray()).extend(payload)
                elif kind == protocol.REPORT:
                    value_room -= len(payload) + protocol.REPORT_BYTES
                    reports.append(values.decode(payload))
                elif kind == protocol.FAULT and request.driver is not None:
                    fault = payload[: protocol.MAX_MESSAGE].decode(errors="replace")
                    raise SandboxError(f"the driver is unusable: {fault}")
                else:
                    raise values.Malformed("unknown kind of frame")
        except values.Malformed as error:
            result = Result("crashed", error=Error("Crash", f"the reply is malformed: {error}"))
        except TimeoutError:
            message = f"no result after {wall_limit_s(request.timeout_s):g} s on the wall clock"
            result = Result("timeout", error=Error("Timeout", message))
        except EOFError:
            result = explain_death(request)
        if printed:
            result.stdout = printed.get(protocol.STDOUT, b"").decode(errors="replace")
            result.stderr = printed.get(protocol.STDERR, b"").decode(errors="replace")
        if reports:
            result.reports = tuple(reports)
        result.reply_bytes = reply_bytes
        return result

    def _read_frame(self, output_room: int, value_room: int) -> tuple[bytes, bytearray]:
        inbox = self._inbox
        while len(inbox) < HEADER.size:
            self._fill()
        kind, size = HEADER.unpack_from(inbox)
        room = output_room if kind in (protocol.STDOUT, protocol.STDERR) else value_room
        if not 0 < size <= room:
            raise values.Malformed(f"a frame of {size} bytes")
        end = HEADER.size + size
        while len(inbox) < end:
            self._fill()
        payload = inbox[HEADER.size : end]
        del inbox[:end]
        self._unread = False
        return kind, payload

    def _fill(self) -> None:
        if not (data := self.receive()):
            raise NotStarted("a worker died before any work") if self._unread else EOFError
        self._inbox += data

    @property
    def drained(self) -> bool:
        return not self._inbox


def _parse_result(payload: bytearray) -> Result:
    if len(payload) <= RESULT_HEADER.size:
        raise values.Malformed("a result is cut short")
    index, cpu_s = RESULT_HEADER.unpack_from(payload)
    if index >= len(STATUSES) or not 0 <= cpu_s < 1e9:
        raise values.Malformed("no such outcome")
    value = values.decode(payload[RESULT_HEADER.size :])
    if index == 0:
        return Result("ok", value, "", None, "", cpu_s)
    match value:
        case list([str(kind), str(message), int() | None as line]) if 0 <= (line or 0) < 2**31:
            return Result(STATUSES[index], error=Error(kind, message, line), cpu_s=cpu_s)
    raise values.Malformed("not an error")
