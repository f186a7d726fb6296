"""Spreading a stream of jobs over workers, in batches, and yielding the results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from queue import SimpleQueue

from sandbox.model import Result
from sandbox.protocol import Request

_BATCH_S = 0.01
_BATCH_JOBS = 64
_BATCH_BYTES = 1 << 20
# While one job is slow, the other workers go on until this many results are waiting behind it.
_AHEAD_JOBS_PER_WORKER = 2048
_AHEAD_BYTES = 1 << 25

Step = Request | Result  # A job that is refused unsent is already its result.


def in_order(
    steps: Iterator[Step], submit: Callable[[list[Step]], Future[list[Result]]], workers: int
) -> Generator[Result, None, None]:
    pending: deque[Future[list[Result]]] = deque()
    finished: SimpleQueue[Future[list[Result]]] = SimpleQueue()
    waiting: dict[Future[list[Result]], int] = {}  # Finished batches, with their bytes.
    failure: Exception | None = None
    more, size = True, 1
    sent = yielded = waiting_bytes = 0
    while more or pending:
        if pending and pending[0] in waiting:
            waiting_bytes -= waiting.pop(pending[0])
            results = pending.popleft().result()
            yielded += len(results)
            yield from results
        elif (
            more
            and finished.empty()
            and len(pending) - len(waiting) < 2 * workers
            and sent - yielded < _AHEAD_JOBS_PER_WORKER * workers
            and waiting_bytes < _AHEAD_BYTES
        ):
            batch: list[Step] = []
            try:
                more = _fill(batch, steps, size)
            except Exception as error:  # Raised in its place, after the results before it.
                failure, more = error, False
            if batch:
                sent += len(batch)
                pending.append(submit(batch))
                pending[-1].add_done_callback(finished.put)
        else:
            future = finished.get()
            results = [] if future.exception() else future.result()
            waiting[future] = sum(result.reply_bytes for result in results)
            waiting_bytes += waiting[future]
            load = max(sum(r.cpu_s for r in results) / _BATCH_S, waiting[future] / _BATCH_BYTES)
            # Batches grow slowly, so that a short list still spreads over the workers.
            fitting = int(len(results) / (load + 1e-9))
            size = max(1, min(fitting, _BATCH_JOBS, sent // (8 * workers)))
    if failure:
        raise failure


def _fill(batch: list[Step], steps: Iterator[Step], size: int) -> bool:
    """Returns whether more steps may follow."""
    room = _BATCH_BYTES
    for step in steps:
        batch.append(step)
        if isinstance(step, Request):
            room -= len(step.source) + len(step.stdin) + len(step.arguments or b"")
        if len(batch) == size or room < 0:
            return True
    return False
