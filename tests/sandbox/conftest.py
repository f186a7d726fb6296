import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from sandbox import Sandbox


@pytest.fixture(scope="session")
def box():
    with Sandbox(workers=2) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def reused():
    with Sandbox(workers=1, isolation="worker") as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def with_numpy_added():
    pytest.importorskip("numpy")
    with Sandbox(workers=1, modules=["numpy"]) as sandbox:
        yield sandbox


@pytest.fixture(params=["box", "reused"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def processes():
    return Processes()


class Processes:
    """Finds the processes of a sandbox that a test has started."""

    def templates(self, box):
        return [
            each._process.pid for worker in box._all for each in worker.launchers if each._process
        ]

    def below(self, *parents):
        found = []
        for pid in parents:
            with suppress(OSError):  # It has ended.
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    found += map(int, children.read_text().split())
        return self.running(found)

    def forks(self, box):
        return self.below(*self.templates(box))

    def running(self, pids):
        return [pid for pid in pids if self._state(pid) not in ("Z", "X")]

    def busy(self, *templates):
        """Waits for a fork that has used 30 ms, and so is running a program."""
        return self.until(lambda: [p for p in self.below(*templates) if self._ticks(p) >= 3])[0]

    def stop(self, pids):
        """Each is signalled until it has been seen stopped or gone, and is then let be."""
        left = set(pids)

        def all_have_stopped():
            left.difference_update([pid for pid in left if self._state(pid) in "TZX"])
            for pid in left:
                with suppress(ProcessLookupError):  # The last job's was still exiting.
                    os.kill(pid, signal.SIGSTOP)
            return not left

        self.until(all_have_stopped)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return value

    def _fields(self, pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return ["X", *["0"] * 20]

    def _state(self, pid):
        return self._fields(pid)[0]

    def _ticks(self, pid):
        return int(self._fields(pid)[11])
