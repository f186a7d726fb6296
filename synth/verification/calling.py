"""Calling a function on many inputs in the sandbox. The expected outputs stay outside."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sandbox import Error, Job, Limits, Sandbox, source_of
from synth.verification.inside import calls


class Reply(NamedTuple):
    """What one call came to. `inside/calls.py` has the kinds; any other is the job's status."""

    kind: str
    output: Any
    cpu_s: float = 0.0


def call_each(
    box: Sandbox,
    source: str,
    name: str,
    inputs: Sequence[Any],
    limits_s: list[float],
    limits: Limits,
    *,
    seed: int = 0,
    **options: Any,
) -> list[Reply]:
    """A reply for each input, up to one that ends the job. The options are the driver's."""
    job = Job(
        source,
        driver=source_of(calls),
        libraries=options.get("observer", ())[:1],
        args=(name, list(inputs), limits_s),
        kwargs=options,
        limits=limits,
        seed=seed,
    )
    result = box.run(job)
    replies = [Reply(*reply) for report in result.reports for reply in report][: len(limits_s)]
    has_failed = replies and replies[-1].kind not in calls.OUTPUTS
    if len(replies) < len(limits_s) and not (has_failed and result.ok):
        error = result.error or Error("Crash", "the calls were not all made")
        status = "crashed" if result.ok else result.status
        replies.append(Reply(status, [error.type, error.message, error.line]))
    return replies
