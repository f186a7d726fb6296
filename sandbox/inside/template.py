"""The warm process from which workers are forked. It never sees a job's source or data."""

import fcntl
import gc
import os
import signal
import socket
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

from sandbox import protocol, values
from sandbox.inside import channel, clock, confine, driver, guards, library
from sandbox.inside.runner import Runner
from sandbox.protocol import HEADER, Request, Setup

_REHEARSAL = "import math\ndef f(a):\n    for x in a:\n        if x: return [x + 1, 'a']\nf([1])"


class Template:
    def __init__(self, control: socket.socket, lifeline: int) -> None:
        self.control = control
        self.lifeline = lifeline
        self.worker = 0
        # The caller holds the lifeline's other end, which closes however the caller ends.
        signal.signal(signal.SIGIO, self.leave)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        if (message := channel.receive(control.fileno())) is None:
            self.leave()
        setup = Setup(*message)
        library.load(setup.modules)
        os.environ.clear()
        warnings.simplefilter("ignore")
        self.runner = Runner(setup)
        self._rehearse()
        guards.mark_shared(v for view in library.views.values() for v in vars(view).values())
        self.wall = confine.Wall(setup.seccomp)
        self._settle()
        gc.enable()

    def _settle(self) -> None:
        gc.freeze()  # Collections would otherwise touch, and so copy, every page of a fork.
        self.wall.measure_idle()

    def _rehearse(self) -> None:
        """Run a job of our own, so that each fork starts with warm caches."""
        streams = sys.stdin, sys.stdout, sys.stderr
        self.runner.channel.descriptor = 1  # The null device.
        for _ in range(10):
            self.runner.run(Request(_REHEARSAL, None, None, "", False, None, (), 0, 60, 0, 99, 99))
        clock.stop()
        clock.set_depth()
        sys.stdin, sys.stdout, sys.stderr = streams

    def probe(self) -> dict[str, str]:
        """Confine a trial worker. Returns the protections that are missing, with causes."""
        if not confine.LINUX:
            return {"rlimits": "memory can be limited only on Linux"}
        self.worker = os.fork()
        if not self.worker:
            try:
                self.wall.enclose(1 << 30)
            except OSError as error:
                os._exit(error.errno or 1)
            os._exit(0)
        if code := self.reap(kill=False):
            self.wall.filter = None
            return {"seccomp": f"the kernel refused the filter ({os.strerror(abs(code))})"}
        return {}

    def serve(self) -> NoReturn:
        while True:
            header, descriptors, _, _ = socket.recv_fds(self.control, HEADER.size, 1)
            if not header:
                self.leave()
            kind, number = HEADER.unpack(header)
            if kind == protocol.COMPILE:
                with suppress(Exception):  # The worker will say what is wrong with it.
                    driver.compiled(*channel.receive(self.control.fileno()))
                self._settle()
                continue
            code = self.reap()
            if kind == protocol.REAP:
                self.control.send(b"%d" % code)
                continue
            self.worker = os.fork()
            if not self.worker:
                self._work(descriptors[0], number)
            os.close(descriptors[0])

    def _work(self, descriptor: int, memory_bytes: int) -> NoReturn:
        try:
            os.closerange(0, descriptor)
            os.closerange(descriptor + 1, max(self.control.fileno(), self.lifeline) + 1)
            self.wall.enclose(memory_bytes)
            self.runner.serve(descriptor)
        except BaseException:
            os._exit(1)
        os._exit(0)

    def reap(self, *, kill: bool = True) -> int:
        worker, self.worker = self.worker, 0
        if not worker:
            return 0
        if kill:
            os.kill(worker, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])

    def leave(self, *_: object) -> NoReturn:
        self.reap()
        os._exit(0)


def main() -> None:
    # A caller may have blocked or ignored signals, and those settings are inherited.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGPROF, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    template = Template(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
    missing = template.probe()
    os.dup2(1, 2)
    template.control.sendall(b"\0" + values.encode(missing) + b"\0")
    template.serve()
