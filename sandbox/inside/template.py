"""The warm process from which workers are forked. It never sees a program or its data."""

import _socket  # The socket module is large, and would slow every fork.
import ctypes
import fcntl
import gc
import os
import signal
import struct
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from operator import call
from typing import NoReturn

from sandbox import values
from sandbox.inside import (
    channel,
    clock,
    confine,
    driver,
    library,
    lookups,
    namespace,
    ownership,
    paging,
    preloading,
    system,
    warming,
)
from sandbox.inside.runner import Runner
from sandbox.protocol import COMMAND, DRIVER, FORK, IDENTIFY, REAP, Setup

_DESCRIPTOR = struct.Struct("i")
_DESCRIPTOR_ROOM = _socket.CMSG_LEN(_DESCRIPTOR.size)


class Template:
    def __init__(self, control: _socket.socket, lifeline: int) -> None:
        self.control = control
        self.descriptors_end = max(control.fileno(), lifeline) + 1
        self.forks: dict[int, int] = {}  # Process ids, by slot.
        self._watch(lifeline)
        library.load()  # Meanwhile the caller is compiling the system-call filter.
        if (message := channel.receive(control.fileno())) is None:
            self.leave()
        setup = Setup(*message)
        namespace.add_builtins_view()
        library.add(setup)
        lookups.install()
        os.environ.clear()
        warnings.simplefilter("ignore")
        # os.fork repairs threads and locks, which doubles its cost. Only packages have any.
        has_packages = setup.modules or "numpy" in library.views
        self.fork: Callable[[], int] = os.fork if has_packages else ctypes.PyDLL(None).fork
        self.seccomp_waived = setup.seccomp_waived
        self.runner = Runner(setup)
        system.connect(self.runner.channel)
        warming.fill_library_caches()
        ownership.mark_shared(v for view in library.views.values() for v in vars(view).values())
        self.confinement = confine.Confinement(setup.seccomp, clock.create_timer)
        paging.collapse()
        self._settle()
        preloading.exit_at_a_missed_module(setup.tier)
        gc.enable()

    def _watch(self, lifeline: int) -> None:
        """Leave when the lifeline's other end closes, as it does however the caller ends."""

        def leave_if_closed(*_: object) -> None:
            with suppress(OSError):  # It is still open, or this is a fork, which has none.
                if not os.read(lifeline, 1):
                    self.leave()

        notice = signal.SIGIO
        if confine.LINUX:
            notice = signal.SIGCONT  # It reaches even a process that has been stopped.
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, notice)
        signal.signal(notice, leave_if_closed)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)

    def _settle(self) -> None:
        """Do all that a fork would otherwise do for itself."""
        gc.freeze()
        warming.rehearse(self.runner)
        self.runner.channel.prepare()
        namespace.prepare()
        gc.freeze()  # Collections would otherwise touch, and so copy, every page of a fork.
        self.confinement.measure_idle()

    def probe(self) -> dict[str, str]:
        """Confine one fork. Returns the protections that are missing, with their causes."""
        if not confine.LINUX:
            return {"rlimits": "memory can be limited only on Linux"}
        self.confinement.prepare(1 << 30)
        if not (child := self.fork()):
            try:
                if any(map(call, self.confinement.calls)):
                    raise confine.last_error()
            except OSError as error:
                os._exit(error.errno or 1)
            os._exit(0)
        if child < 0:
            raise OSError("no more processes can be started")
        if (code := _wait(child)) > 0:
            if self.seccomp_waived:  # Otherwise every fork dies before it works.
                self.confinement.filter = None
                self.confinement.prepare(1 << 30)
            return {"seccomp": f"the kernel refused the filter ({os.strerror(code)})"}
        return {}

    def serve(self) -> NoReturn:
        """Each page that this loop writes to faults after every fork, so it keeps to its locals."""
        receive, fork, forks, work = self.control.recvmsg, self.fork, self.forks, self.runner.serve
        confinement, descriptors_end = self.confinement, self.descriptors_end
        kill, wait, close, close_range, end = os.kill, os.waitpid, os.close, os.closerange, os._exit
        read_command, read_descriptor = COMMAND.unpack, _DESCRIPTOR.unpack
        command_bytes, sigkill = COMMAND.size, int(signal.SIGKILL)
        while True:
            command, passed, _, _ = receive(command_bytes, _DESCRIPTOR_ROOM)
            if not command:
                self.leave()
            kind, slot, memory_bytes = read_command(command)
            if kind != FORK:
                self._obey(kind, slot)
                continue
            (descriptor,) = read_descriptor(passed[0][2])
            if memory_bytes != confinement.memory_bytes:
                confinement.prepare(memory_bytes)
            if old := forks.get(slot):
                kill(old, sigkill)
            calls = confinement.calls
            if not (new := fork()):
                try:
                    close_range(0, descriptor)
                    close_range(descriptor + 1, descriptors_end)
                    if not any(map(call, calls)):
                        work(descriptor)
                        end(0)
                finally:
                    end(1)
            if new > 0:
                forks[slot] = new
            else:  # The caller finds the socket closed.
                forks.pop(slot, None)
            close(descriptor)
            if old:
                wait(old, 0)

    def _obey(self, kind: bytes, slot: int) -> None:
        """Carry out any command but FORK."""
        if kind == DRIVER:
            driver.keep(channel.receive(self.control.fileno()))
            self._settle()
        elif kind == IDENTIFY:
            self.control.send(b"%d" % self.forks.get(slot, 0))
        elif kind == REAP:
            if old := self.forks.pop(slot, 0):
                os.kill(old, signal.SIGKILL)
            self.control.send(b"%d" % (old and _wait(old)))

    def leave(self) -> NoReturn:
        try:
            for fork in self.forks.values():
                os.kill(fork, signal.SIGKILL)
            for fork in self.forks.values():
                _wait(fork)
        finally:
            os._exit(0)


def _wait(process: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


def main() -> None:
    # A caller may have blocked or ignored signals, and those settings are inherited.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGPROF, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # A fork that wakes then lets the running job finish, which saves switching between them.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        template = Template(_socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
        missing = template.probe()
    except Exception as error:
        os.write(2, f"\n{type(error).__name__}: {' '.join(str(error).split())}".encode())
        os._exit(1)
    os.dup2(1, 2)
    template.control.sendall(b"\0" + values.encode(missing) + b"\0")
    template.serve()
