"""The caller's handle on one template process, and on the worker that it has forked."""

import marshal
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from sandbox import protocol, values
from sandbox.model import Error, Result, SandboxError
from sandbox.protocol import HEADER, OUTCOME, STATUSES, SURVIVABLE, Request, Setup

_POLL_MS = 50  # How soon a wait notices that its result is no longer wanted.
_START_S = 120
_ATTEMPTS = 10
_ERROR_BYTES = 16 * protocol.MAX_MESSAGE
_BOOT = """import gc, sys
gc.disable()
sys.path += sys.argv[3:]
from sandbox.inside.template import main
main()"""
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TZ": "UTC0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def wall_limit_s(timeout_s: float) -> float:
    """The backstop for a worker that waits instead of computing, far above any honest delay."""
    return 20 * timeout_s + 10


class Abandoned(Exception):
    """Nobody wants the result any more."""


class _NotStarted(SandboxError):
    """The worker was gone before it read its request, so no program is to blame."""


class Worker:
    """Used by one thread at a time. It starts, and replaces what has died, as needed."""

    def __init__(self, setup: Callable[[], Setup], *, site: bool) -> None:
        self._setup = setup
        self._site = site
        self._template: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None
        self._memory_bytes = 0
        self._inbox = bytearray()
        self._unread = False
        self._reuse = False
        self._seen: dict[int, int] = {}

    def start(self, abandoned: Callable[[], bool] = bool) -> dict[str, str]:
        """Start the template. Returns the protections that it could not raise, with causes."""
        self._abandoned = abandoned
        self._seen.clear()
        self._control, theirs = socket.socketpair()
        self._lifeline, watched = socket.socketpair()
        with theirs, watched:
            descriptors = theirs.fileno(), watched.fileno()
            path = [Path(__file__).parents[1], *(Path(entry).absolute() for entry in sys.path)]
            flags = ["-P", "-s"] if self._site else ["-P", "-S"]
            # The interpreter may need these two to start. The template then drops them.
            needed = {
                k: os.environ[k] for k in ("LD_LIBRARY_PATH", "PYTHONHOME") if k in os.environ
            }
            try:
                self._template = subprocess.Popen(
                    [sys.executable, *flags, "-c", _BOOT, *map(str, [*descriptors, *path])],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=theirs.fileno(),
                    pass_fds=descriptors,
                    env=_ENVIRONMENT | needed,
                    cwd="/",
                    start_new_session=True,
                )
            except OSError as error:
                self._control.close()
                self._lifeline.close()
                raise SandboxError(f"the sandbox cannot start: {error}") from None
        try:
            return self._greet()
        except BaseException:
            self.close()
            raise

    def _greet(self) -> dict[str, str]:
        setup = self._setup()
        self._reuse = setup.reuse
        deadline = monotonic() + _START_S
        said = b""
        self._control.setblocking(False)
        with suppress(OSError):
            self._send(self._control, tuple(setup), deadline)
        # Whatever precedes the greeting is the template's standard error.
        with suppress(OSError):
            while said.count(b"\0") < 2 and (data := self._receive(self._control, deadline)):
                said += data
        if said.count(b"\0") < 2:
            last = said.decode(errors="replace").strip().rpartition("\n")[2]
            if not last:
                raise _NotStarted("the sandbox cannot start: its template process died")
            raise SandboxError(f"the sandbox cannot start: {last}")
        self._control.settimeout(_START_S)
        missing: dict[str, str] = values.decode(said.split(b"\0")[1])
        return missing

    def run(self, requests: Sequence[Request], abandoned: Callable[[], bool]) -> list[Result]:
        """The results of the first few requests: all of them, unless one ends its worker."""
        self._abandoned = abandoned
        for _ in range(_ATTEMPTS):
            try:
                return list(self._exchange(requests))
            except _NotStarted:
                self._reap()
            except BaseException:
                self._reap()
                raise
        raise SandboxError(f"the sandbox cannot start: {_ATTEMPTS} workers died before any work")

    def _exchange(self, requests: Sequence[Request]) -> Iterator[Result]:
        first = requests[0]
        if self._channel is None or self._memory_bytes != first.memory_bytes:
            self._fork(first.memory_bytes)
        assert self._channel
        if first.driver is not None and not self._reuse:
            self._share(first.driver, driver=True, main=False)
            for library in first.libraries:
                self._share(library, driver=False, main=first.main)
        self._unread = False
        try:
            self._send(self._channel, list(map(tuple, requests)), monotonic() + _START_S)
        except OSError:
            self._unread = True
        for request in requests:
            for step in range(1 + len(request.inputs or ())):
                result = self._read_result(request)
                yield result
                if result.status not in SURVIVABLE:
                    self._reap()
                    return
                if step == 0 and not result.ok:
                    break
        if not self._reuse or self._inbox:
            # The next worker gets ready while the caller is busy with this result.
            with suppress(_NotStarted):
                self._fork(first.memory_bytes)

    def _share(self, source: str, *, driver: bool, main: bool) -> None:
        """Have the template compile a source that keeps coming, so that its forks need not."""
        key = hash((source, driver, main))
        if key not in self._seen and len(self._seen) >= protocol.CACHED_SOURCES:
            self._seen.clear()
        self._seen[key] = self._seen.get(key, 0) + 1
        if self._seen[key] == 2 and len(source) <= protocol.CACHED_CHARACTERS:
            command = HEADER.pack(protocol.COMPILE, 0)
            message = protocol.frame(protocol.WORK, marshal.dumps((source, driver, main)))
            try:
                self._control.sendall(command + message, _NO_SIGPIPE)
            except BaseException as error:  # Half a message would confuse the template.
                self.close()
                raise _NotStarted if isinstance(error, OSError) else error from None

    def _read_result(self, request: Request) -> Result:
        """Gather one job's frames, holding the worker to the job's limits."""
        deadline = monotonic() + wall_limit_s(request.timeout_s)
        result = Result("crashed")
        printed: dict[bytes, bytearray] = {}
        reports = []
        output_room = request.output_bytes
        value_room = request.value_bytes + _ERROR_BYTES
        try:
            while True:
                kind, payload = self._read_frame(output_room, value_room, deadline)
                if kind == protocol.RESULT:
                    result = _parse_result(payload)
                    break
                if kind in (protocol.STDOUT, protocol.STDERR):
                    output_room -= len(payload)
                    printed.setdefault(kind, bytearray()).extend(payload)
                elif kind == protocol.REPORT:
                    value_room -= len(payload)
                    reports.append(values.decode(payload))
                elif kind == protocol.FAULT and request.driver is not None:
                    raise SandboxError(
                        f"the driver is unusable: {payload.decode(errors='replace')}"
                    )
                else:
                    raise values.Malformed("unknown kind of frame")
        except values.Malformed as error:
            result.error = Error("Crash", f"the worker's reply is malformed: {error}")
        except TimeoutError:
            message = f"no result after {wall_limit_s(request.timeout_s):g} s on the wall clock"
            result = Result("timeout", error=Error("Timeout", message))
        except EOFError:
            result = _explain_death(self._reap(), request)
        if printed:
            result.stdout = printed.get(protocol.STDOUT, b"").decode(errors="replace")
            result.stderr = printed.get(protocol.STDERR, b"").decode(errors="replace")
        result.reports = tuple(reports)
        return result

    def _read_frame(
        self, output_room: int, value_room: int, deadline: float
    ) -> tuple[bytes, bytearray]:
        inbox = self._inbox
        while len(inbox) < HEADER.size:
            self._fill(deadline)
        kind, size = HEADER.unpack_from(inbox)
        room = output_room if kind in (protocol.STDOUT, protocol.STDERR) else value_room
        if not 0 < size <= room:
            raise values.Malformed(f"a frame of {size} bytes")
        end = HEADER.size + size
        while len(inbox) < end:
            self._fill(deadline)
        payload = inbox[HEADER.size : end]
        del inbox[:end]
        self._unread = False
        return kind, payload

    def _fill(self, deadline: float) -> None:
        assert self._channel
        try:
            data = self._receive(self._channel, deadline)
        except ConnectionResetError:  # The other end was closed with our request still in it.
            data, self._unread = b"", True
        if not data:
            raise _NotStarted if self._unread else EOFError
        self._inbox += data

    def _send(self, peer: socket.socket, message: Any, deadline: float) -> None:
        rest = memoryview(protocol.frame(protocol.WORK, marshal.dumps(message)))
        while rest:
            try:
                rest = rest[peer.send(rest, _NO_SIGPIPE) :]
            except BlockingIOError:
                self._wait(peer, select.POLLOUT, deadline)

    def _receive(self, peer: socket.socket, deadline: float) -> bytes:
        self._wait(peer, select.POLLIN, deadline)
        return peer.recv(1 << 16)

    def _wait(self, peer: socket.socket, event: int, deadline: float) -> None:
        poller = select.poll()
        poller.register(peer, event)
        while True:
            if self._abandoned():
                raise Abandoned
            if poller.poll(_POLL_MS):
                return
            if monotonic() > deadline:
                raise TimeoutError

    def _fork(self, memory_bytes: int) -> None:
        self._hang_up()
        if self._template is None:
            self.start(self._abandoned)
        self._channel, theirs = socket.socketpair()
        self._channel.setblocking(False)
        self._memory_bytes = memory_bytes
        with theirs:
            try:
                command = HEADER.pack(protocol.FORK, memory_bytes)
                socket.send_fds(self._control, [command], [theirs.fileno()], _NO_SIGPIPE)
            except OSError:
                self.close()
                raise _NotStarted from None

    def _reap(self) -> int:
        """End the worker. Returns its exit code, or the negated signal that ended it."""
        if self._channel is None:
            return 0
        self._hang_up()
        code = -signal.SIGKILL.value
        try:
            self._control.send(HEADER.pack(protocol.REAP, 0), _NO_SIGPIPE)
            code = int(self._control.recv(16))
        except (OSError, ValueError):  # The template is gone too.
            self.close()
        except BaseException:  # Interrupted: its answer must not reach a later question.
            self.close()
            raise
        return code

    def _hang_up(self) -> None:
        if self._channel is not None:
            self._channel.close()
            self._channel = None
        self._inbox.clear()

    def close(self) -> None:
        if (template := self._template) is None:
            return
        self.disown()  # The template ends its worker and exits when its lifeline closes.
        try:
            template.wait(1)
        except subprocess.TimeoutExpired:
            template.kill()
            template.wait()

    def disown(self) -> None:
        """Close this process's ends of the sockets. In a forked caller, that is all to do."""
        self._hang_up()
        if self._template is not None:
            self._template = None
            self._control.close()
            self._lifeline.close()


_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


def _parse_result(payload: bytearray) -> Result:
    if len(payload) <= OUTCOME.size:
        raise values.Malformed("a result is cut short")
    index, cpu_s = OUTCOME.unpack_from(payload)
    if index >= len(STATUSES) or not 0 <= cpu_s < 1e9:
        raise values.Malformed("no such outcome")
    value = values.decode(payload[OUTCOME.size :])
    if index == 0:
        return Result("ok", value, "", None, "", cpu_s)
    match value:
        case [str(kind), str(message), int() | None as line] if 0 <= (line or 0) < 2**31:
            return Result(STATUSES[index], error=Error(kind, message, line), cpu_s=cpu_s)
    raise values.Malformed("not an error")


def _explain_death(code: int, request: Request) -> Result:
    if -code in (signal.SIGPROF, signal.SIGXCPU):
        error = Error("Timeout", protocol.timeout_message(request.timeout_s))
        return Result("timeout", error=error, cpu_s=request.timeout_s)
    how = f"exit status {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
    return Result("crashed", error=Error("Crash", f"the worker ended with {how}"))
