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
from typing import NoReturn

from sandbox import values
from sandbox.inside import (
    channel,
    clock,
    compiler,
    confine,
    driver,
    library,
    namespace,
    ownership,
    preloading,
    system,
)
from sandbox.inside.runner import Runner
from sandbox.protocol import COMMAND, DRIVER, FORK, IDENTIFY, REAP, Request, Setup

_DESCRIPTOR = struct.Struct("i")
_DESCRIPTOR_ROOM = _socket.CMSG_LEN(_DESCRIPTOR.size)
# typing caches a hint the first time that it is spelt, which costs more than many programs do.
_WARM_UP = """
from typing import List, Optional, Tuple
for kind in int, str, float, bool:
    List[kind], List[List[kind]], Optional[kind], Tuple[kind, kind]
def f(a):
    for x in a:
        if x: return [x + 1, "a"]
print(*map(int, input().split()))
f([1])"""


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
        os.environ.clear()
        warnings.simplefilter("ignore")
        # os.fork repairs threads and locks, which doubles its cost. Only packages have any.
        has_packages = setup.modules or "numpy" in library.views
        self.fork: Callable[[], int] = os.fork if has_packages else ctypes.PyDLL(None).fork
        self.runner = Runner(setup)
        system.connect(self.runner.channel)
        self._warm_up()
        ownership.mark_shared(v for view in library.views.values() for v in vars(view).values())
        library.restore()  # The decimal context that programs get must not count as shared.
        self.runner.channel.prepare()
        self.confinement = confine.Confinement(setup.seccomp)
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

    def _warm_up(self) -> None:
        """Run a job of our own, so that each fork starts with warm caches."""
        code = compiler.dump(_WARM_UP, compiler.PROGRAM, "keep value", main=False)
        self.runner.channel.descriptor = 1  # The null device.
        for _ in range(10):
            self.runner.run(Request(_WARM_UP, 60, 0, 99, 99, stdin=b"1\n", code=code))
            self.runner.channel.close_streams()
        clock.stop()
        clock.set_depth()

    def _settle(self) -> None:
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
                self.confinement.apply()
            except OSError as error:
                os._exit(error.errno or 1)
            os._exit(0)
        if child < 0:
            raise OSError("no more processes can be started")
        if (code := _wait(child)) > 0:
            if self.runner.setup.seccomp_waived:  # Otherwise every fork dies before it works.
                self.confinement.filter = None
                self.confinement.prepare(1 << 30)
            return {"seccomp": f"the kernel refused the filter ({os.strerror(code)})"}
        return {}

    def serve(self) -> NoReturn:
        """The loop does little, since each page that it writes to faults after every fork."""
        receive, fork, forks = self.control.recvmsg, self.fork, self.forks
        confinement = self.confinement
        while True:
            command, passed, _, _ = receive(COMMAND.size, _DESCRIPTOR_ROOM)
            if not command:
                self.leave()
            kind, slot, memory_bytes = COMMAND.unpack(command)
            if kind == DRIVER:
                driver.keep(channel.receive(self.control.fileno()))
                self._settle()
                continue
            if kind == IDENTIFY:
                self.control.send(b"%d" % forks.get(slot, 0))
                continue
            if old := forks.pop(slot, 0):
                os.kill(old, signal.SIGKILL)
            if kind == FORK:
                (descriptor,) = _DESCRIPTOR.unpack(passed[0][2])
                if memory_bytes != confinement.memory_bytes:
                    confinement.prepare(memory_bytes)
                if not (new := fork()):
                    self._work(descriptor)
                if new > 0:  # Otherwise the caller finds the socket closed.
                    forks[slot] = new
                os.close(descriptor)
            if kind == REAP:
                self.control.send(b"%d" % (_wait(old) if old else 0))
            elif old:
                os.waitpid(old, 0)

    def _work(self, descriptor: int) -> NoReturn:
        try:
            os.closerange(0, descriptor)
            os.closerange(descriptor + 1, self.descriptors_end)
            clock.create_timer()
            self.confinement.apply()
            self.runner.serve(descriptor)
        except BaseException:
            os._exit(1)
        os._exit(0)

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
