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
        for stat in Path("/proc").glob("[0-9]*/stat"):
            state, parent = self._state(stat.parent.name)
            if parent in parents and state != "Z":
                found.append(int(stat.parent.name))
        return found

    def forks(self, box):
        return self.below(*self.templates(box))

    def running(self, pids):
        return [pid for pid in pids if self._state(pid)[0] not in ("Z", "X")]

    def busy(self, *templates):
        """Waits for a fork that has used a tenth of a second, and so is running a program."""
        return self.until(lambda: [p for p in self.below(*templates) if self._ticks(p) >= 10])[0]

    def stop(self, pids):
        for pid in pids:
            with suppress(ProcessLookupError):  # The last job's was still exiting.
                os.kill(pid, signal.SIGSTOP)
        self.until(lambda: all(self._state(pid)[0] in "TZX" for pid in pids))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return value

    def _fields(self, pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return ["X", *["0"] * 20]

    def _state(self, pid):
        fields = self._fields(pid)
        return fields[0], int(fields[1])

    def _ticks(self, pid):
        return int(self._fields(pid)[11])
