"""The caller's handle on one template process, and on the forks in its slots."""

import _socket
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sandbox import protocol, values
from sandbox.link import NO_SIGPIPE, Link, NotStarted
from sandbox.model import SandboxError
from sandbox.protocol import COMMAND, Setup

# The package is made by hand, since its `__init__` would load the caller's side into every fork.
_BOOT = """import gc, sys
gc.disable()
sys.path += sys.argv[3:]
package = sys.modules["sandbox"] = type(sys)("sandbox")
package.__path__ = [sys.argv[3] + "/sandbox"]
from sandbox.inside import paging
paging.begin()
from sandbox.inside.template import main
main()"""
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TZ": "UTC0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LD_BIND_NOW": "1",  # Or else every fork would look the same symbols up again.
}
_START_S = 5  # As a limit on CPU time, from which the backstop follows.
_ANSWER_S = 120
_WAKING_MS = 20
_MAX_DRIVERS = 64
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME")  # The template then drops them.


class Fork(NamedTuple):
    link: Link
    memory_bytes: int
    drivers: int
    """How many the template had when it forked."""


class Launcher:
    """It starts the template when one is needed, and again if that one dies."""

    def __init__(
        self, setup: Callable[[], Setup], tier: int, abandoned: Callable[[], bool]
    ) -> None:
        self.tier = tier
        self._setup = setup
        self._abandoned = abandoned
        self._process: subprocess.Popen[bytes] | None = None
        self._forks: dict[int, Fork] = {}  # By slot.
        self._drivers: dict[str, int] = {}  # Those that the template has, with their numbers.
        self._last_drivers: deque[str] = deque(maxlen=8)

    def start(self) -> dict[str, str]:
        """Returns the protections that the template could not raise, with their causes."""
        self._control, theirs = socket.socketpair()
        self._lifeline, watched = socket.socketpair()
        try:
            with theirs, watched:
                self._process = self._spawn(theirs.fileno(), watched.fileno())
            return self._greet(self._process.pid)
        except BaseException as error:
            self._control.close()
            self._lifeline.close()
            self.close()
            if isinstance(error, OSError):
                raise SandboxError(f"the sandbox cannot start: {error}") from None
            raise

    def _spawn(self, control: int, lifeline: int) -> "subprocess.Popen[bytes]":
        path = [Path(__file__).parents[1], *(Path(entry).absolute() for entry in sys.path)]
        return subprocess.Popen(
            [sys.executable, "-PSs", "-c", _BOOT, *map(str, [control, lifeline, *path])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=control,
            pass_fds=(control, lifeline),
            env=_ENVIRONMENT | {k: os.environ[k] for k in _NEEDED_TO_START if k in os.environ},
            cwd="/",
            start_new_session=True,
        )

    def _greet(self, template: int) -> dict[str, str]:
        link = Link(self._control, self._abandoned, partial(_runnable_cpu_s, template))
        link.set_backstop(_START_S)
        link.send(tuple(self._setup()._replace(tier=self.tier)))
        said = b""  # The template's standard error, and then its greeting between null bytes.
        while said.count(b"\0") < 2:
            if not (data := link.receive()):
                if cause := said.decode(errors="replace").strip().rpartition("\n")[2]:
                    raise SandboxError(f"the sandbox cannot start: {cause}")
                raise NotStarted("the sandbox cannot start: its template process died")
            said += data
        self._control.settimeout(_ANSWER_S)
        missing: dict[str, str] = values.decode(said.split(b"\0")[1])
        return missing

    def link(self, slot: int, memory_bytes: int) -> Link:
        """The slot's fork. A memory limit is fixed at birth, so another means a new fork."""
        if slot not in self._forks or self._forks[slot].memory_bytes != memory_bytes:
            self.replace(slot, memory_bytes)
        return self._forks[slot].link

    def replace(self, slot: int, memory_bytes: int) -> None:
        """End the slot's fork and ask for a new one, without waiting for either."""
        self._hang_up(slot)
        if self._process is None:
            self.start()
        ours, theirs = _socket.socketpair()  # The socket module's would double the cost.
        try:
            link = Link(ours, self._abandoned, partial(self._fork_cpu_s, slot))
            self._forks[slot] = Fork(link, memory_bytes, len(self._drivers))
            self._command(COMMAND.pack(protocol.FORK, slot, memory_bytes), theirs)
        finally:
            theirs.close()

    def reap(self, slot: int) -> int:
        """End the slot's fork. Returns its exit code, or the negated signal that ended it."""
        if slot not in self._forks:
            return -signal.SIGKILL
        self._hang_up(slot)
        try:
            return self._ask(protocol.REAP, slot)
        except NotStarted:  # The template is gone too.
            return -signal.SIGKILL

    def _fork_cpu_s(self, slot: int) -> float | None:
        return _runnable_cpu_s(self._ask(protocol.IDENTIFY, slot))

    def _ask(self, question: bytes, slot: int) -> int:
        self._command(COMMAND.pack(question, slot, 0))
        try:
            answered = select.poll()
            answered.register(self._control, select.POLLIN)
            for _ in range(_ANSWER_S * 1000 // _WAKING_MS):
                if answered.poll(_WAKING_MS):
                    return int(self._control.recv(16))
                if self._process:  # Someone may have stopped it, and may do so again.
                    self._process.send_signal(signal.SIGCONT)
            raise TimeoutError
        except BaseException as error:  # Its answer must not reach a later question.
            self.close()
            if isinstance(error, OSError | ValueError):
                raise NotStarted("the template process gave no answer") from None
            raise

    def driver_by_number(self, source: str, slot: int) -> str | int:
        """The driver's number if the slot's fork has it compiled, or else its source.

        One that comes twice goes to the template, from which later forks inherit it.
        """
        if source not in self._drivers:
            if source in self._last_drivers and len(self._drivers) < _MAX_DRIVERS:
                message = protocol.frame(protocol.WORK, marshal.dumps(source))
                self._command(COMMAND.pack(protocol.DRIVER, 0, 0) + message)
                self._drivers[source] = len(self._drivers)
            self._last_drivers.append(source)
            return source
        number = self._drivers[source]
        return number if number < self._forks[slot].drivers else source

    def _command(self, data: bytes, passed: _socket.socket | None = None) -> None:
        try:
            if passed:
                rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", passed.fileno())
                self._control.sendmsg([data], [rights], NO_SIGPIPE)
            else:
                self._control.sendall(data, NO_SIGPIPE)
        except BaseException as error:  # Half a command would confuse the template.
            self.close()
            if isinstance(error, OSError):
                raise NotStarted(f"the template process died: {error}") from None
            raise

    def _hang_up(self, slot: int) -> None:
        if slot in self._forks:
            self._forks.pop(slot).link.socket.close()

    def close(self) -> None:
        process = self._process
        self.disown()  # The template ends its forks, and exits, when its lifeline closes.
        if process:
            try:
                process.wait(1)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def disown(self) -> None:
        """Close this process's ends of the sockets. In a forked caller, that is all to do."""
        for slot in list(self._forks):
            self._hang_up(slot)
        self._drivers.clear()
        if self._process:
            self._process = None
            self._control.close()
            self._lifeline.close()


def _runnable_cpu_s(process: int) -> float | None:
    """The CPU time of a process that is on a core, or waits for one or for the kernel.

    See proc_pid_stat(5).
    """
    try:
        fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    state, user_ticks, system_ticks = fields[0], int(fields[11]), int(fields[12])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK") if state in b"RD" else None
