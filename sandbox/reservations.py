"""Handing workers out in the order in which they were asked for."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from sandbox.worker import Worker


class Reservation:
    """A place in the queue. One thread may take it, and another wait for it."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.pending = threading.Lock()  # Held until it is served.
        self.pending.acquire()

    def wait(self) -> Worker | None:
        """The worker, or None if the reservation was ended or the queue closed first."""
        with self.pending:
            return self.worker


class Reservations:
    """A worker that is given back goes straight to the oldest reservation: none is overtaken."""

    def __init__(self, workers: Iterable[Worker]) -> None:
        self._idle = list(workers)  # The last one used comes first, since it has been started.
        self._count = len(self._idle)
        self._waiting: OrderedDict[Reservation, None] = OrderedDict()
        self._closed = False
        self._changed = threading.Condition(threading.Lock())

    def take(self) -> Reservation:
        """Join the queue, without waiting. Every reservation must be ended."""
        reservation = Reservation()
        with self._changed:
            self._waiting[reservation] = None
            self._serve()
        return reservation

    def end(self, reservation: Reservation) -> None:
        """Give the worker back, or leave the queue if it has none yet."""
        with self._changed:
            if reservation in self._waiting:
                del self._waiting[reservation]
                reservation.pending.release()
            elif reservation.worker:
                self._idle.append(reservation.worker)
                reservation.worker = None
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
            reservation, _ = self._waiting.popitem(last=False)
            reservation.worker = None if self._closed else self._idle.pop()
            reservation.pending.release()
