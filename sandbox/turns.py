"""Handing workers out in the order in which they were asked for."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from sandbox.worker import Worker


class Turn:
    """A place in the queue. One thread may take it, and another wait for it."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.pending = threading.Lock()  # Held until the turn comes.
        self.pending.acquire()

    def wait(self) -> Worker | None:
        """The worker, or None if the turn was ended or the queue closed first."""
        with self.pending:
            return self.worker


class Turns:
    """A worker that is given back goes straight to the oldest turn, so none can be overtaken."""

    def __init__(self, workers: Iterable[Worker]) -> None:
        self._idle = list(workers)  # The last one used comes first, since it has been started.
        self._count = len(self._idle)
        self._waiting: OrderedDict[Turn, None] = OrderedDict()
        self._closed = False
        self._changed = threading.Condition(threading.Lock())

    def take(self) -> Turn:
        """Join the queue, without waiting. Every turn must be ended."""
        turn = Turn()
        with self._changed:
            self._waiting[turn] = None
            self._serve()
        return turn

    def end(self, turn: Turn) -> None:
        """Give the worker back, or leave the queue if the turn has not come."""
        with self._changed:
            if turn in self._waiting:
                del self._waiting[turn]
                turn.pending.release()
            elif turn.worker:
                self._idle.append(turn.worker)
                turn.worker = None
                self._serve()
                self._changed.notify_all()

    def close(self, timeout_s: float) -> None:
        """Send away all who wait or come later, and wait for the workers to be given back."""
        with self._changed:
            self._closed = True
            self._serve()
            self._changed.wait_for(lambda: len(self._idle) == self._count, timeout_s)

    def _serve(self) -> None:
        while self._waiting and (self._idle or self._closed):
            turn, _ = self._waiting.popitem(last=False)
            turn.worker = None if self._closed else self._idle.pop()
            turn.pending.release()
