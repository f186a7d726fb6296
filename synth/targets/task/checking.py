"""Running a program's source on examples, in the sandbox."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sandbox import Job, Limits, Sandbox, source_of
from synth.contract import Finding
from synth.source.script import without_demo
from synth.spec.examples import UNKNOWN, Example, brief
from synth.targets.task import driver
from synth.targets.task.marking import difficulty
from synth.targets.task.task import Task

LISTED_FAILURES = 100
CALL_SECONDS = 1.0
LIMITS = Limits(timeout_s=20.0, memory_mb=1024, value_kb=65536)
"""For all the examples together."""


class Miss(NamedTuple):
    example: Example
    what: str
    """What the program did, as in "gives 3"."""

    def __str__(self) -> str:
        output = self.example.output
        wanted = "" if output is UNKNOWN else f"; expected {brief(output)}"
        return f"{self.example.call} {self.what}{wanted}"

    def as_json(self) -> dict[str, Any]:
        output = None if self.example.output is UNKNOWN else self.example.output
        return {"input": list(self.example.arguments), "output": output, "message": str(self)}


def answers(
    sandbox: Sandbox, source: str, examples: Sequence[Example], *, seconds: float = CALL_SECONDS
) -> list[tuple[Any, str | None]]:
    """[example]: the source's output, or else what went wrong. `seconds` is for each call."""
    inputs = [example.arguments for example in examples]
    source = without_demo(source, "solve")
    result = sandbox.run(
        Job(source, driver=source_of(driver), args=(inputs, seconds), limits=LIMITS)
    )
    unanswered = [(None, "was not finished in the time and memory allowed")] * len(examples)
    return [*result.reports, *unanswered][: len(examples)]


def failures(sandbox: Sandbox, source: str, task: Task, examples: Sequence[Example]) -> list[Miss]:
    """The examples that the source does not get right, in their order."""
    return [
        Miss(example, fault or _gives(task, example, output))
        for example, (output, fault) in zip(
            examples, answers(sandbox, source, examples), strict=True
        )
        if fault or not task.accepts(example, output)
    ]


def facts_of(
    task: Task, examples: int, held_out: int, spent: int, failed: Sequence[Miss] = ()
) -> dict[str, Any]:
    """The keys that every finding has in `--json`."""
    return {
        "signature": str(task.signature),
        "examples": examples,
        "held_out": held_out,
        "held_out_spent": spent,
        "failed": len(failed),
        "failures": [miss.as_json() for miss in failed[:LISTED_FAILURES]],
    }


def with_failures(
    closest: Finding,
    sandbox: Sandbox,
    task: Task,
    examples: Sequence[Example],
    held_out: int = 0,
    spent: int = 0,
) -> Finding:
    """With the examples that it gets wrong, easiest first."""
    failed = failures(sandbox, closest.source, task, sorted(examples, key=difficulty))
    summary = f"wrong on {len(failed):,} of {len(examples):,} examples"
    facts = facts_of(task, len(examples), held_out, spent, failed)
    return replace(closest, summary=summary, facts=facts)


def _gives(task: Task, example: Example, output: Any) -> str:
    if not task.properties or not task.types.is_output(output):
        return f"gives {brief(output)}"
    broken = task.properties[task.faults(example, output).index(True)]
    return f"gives {brief(output)}, which breaks {getattr(broken, '__name__', 'a property')}"
