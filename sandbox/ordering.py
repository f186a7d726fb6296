"""Spreading a stream of jobs over workers, in batches, and yielding the results in order."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue

from sandbox.model import Result
from sandbox.protocol import Request, Submission

_BATCH_S = 0.01
_BATCH_JOBS = 64
_BATCH_BYTES = 1 << 19
# While one job is slow, the other workers go on until this many results are waiting behind it.
_AHEAD_JOBS_PER_WORKER = 2048
_AHEAD_BYTES = 1 << 25


@dataclass(eq=False, slots=True)
class _Batch:
    submissions: list[Submission]
    reply: Future[list[Result]] | None = None
    """Set once it has finished."""
    reply_bytes: int = 0


def in_order(
    submissions: Iterator[Submission],
    submit: Callable[[list[Submission]], Future[list[Result]]],
    workers: int,
) -> Generator[Result, None, None]:
    """A batch may come back unfinished. The rest of its submissions then go one at a time."""
    pending: list[_Batch] = []
    unsent: list[_Batch] = []
    running: dict[Future[list[Result]], _Batch] = {}
    finished: SimpleQueue[Future[list[Result]]] = SimpleQueue()
    failure: Exception | None = None
    more, size = True, 1
    read = yielded = waiting_bytes = 0
    while more or pending:
        has_room = finished.empty() and len(running) < 2 * workers and waiting_bytes < _AHEAD_BYTES
        if pending and (reply := pending[0].reply):
            waiting_bytes -= pending.pop(0).reply_bytes
            yielded += len(reply.result())
            yield from reply.result()
        elif unsent and (has_room or pending[0] in unsent):
            batch = pending[0] if pending[0] in unsent else unsent[0]
            unsent.remove(batch)
            running[future := submit(batch.submissions)] = batch
            future.add_done_callback(finished.put)
        elif more and has_room and read - yielded < _AHEAD_JOBS_PER_WORKER * workers:
            batch = _Batch([])
            try:
                more = _fill(batch.submissions, submissions, size)
            except Exception as error:  # Raised in its place, after the results before it.
                failure, more = error, False
            if batch.submissions:
                read += len(batch.submissions)
                pending.append(batch)
                unsent.append(batch)
        else:
            batch = running.pop(future := finished.get())
            batch.reply = future
            if future.exception():
                continue
            results = future.result()
            batch.reply_bytes = sum(result.reply_bytes for result in results)
            waiting_bytes += batch.reply_bytes
            if rest := [_Batch([submission]) for submission in batch.submissions[len(results) :]]:
                after = pending.index(batch) + 1
                pending[after:after] = rest
                unsent += rest
            load = max(sum(r.cpu_s for r in results) / _BATCH_S, batch.reply_bytes / _BATCH_BYTES)
            # Batches grow slowly, so that a short list still spreads over the workers.
            fitting = int(len(results) / (load + 1e-9))
            size = max(1, min(fitting, _BATCH_JOBS, read // (8 * workers)))
    if failure:
        raise failure


def _fill(batch: list[Submission], submissions: Iterator[Submission], size: int) -> bool:
    """Returns whether more submissions may follow."""
    room = _BATCH_BYTES
    for submission in submissions:
        batch.append(submission)
        if isinstance(submission, Request):
            room -= (
                len(submission.source) + len(submission.stdin) + len(submission.arguments or b"")
            )
        if len(batch) == size or room < 0:
            return True
    return False
