"""`synth run` on whole public suites: one search for each task, with default settings and seed 0.

A task is solved if its program is right on every test example, with floats within 0.001. Where a
suite has no test, it is enough to fit the examples. The first task of a suite and every second one
after it were used for tuning, and the rest were set aside.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import synth
from benchmarks import DATA, Figure, Skip
from sandbox import Sandbox
from synth.learners.layered import Layered
from synth.spec.equality import Equality

ABLATION_EVALUATIONS = 1_000_000
_RIGHT = Equality(absolute=0.001)


class Suite(NamedTuple):
    file: str
    seconds: float
    target: int


SUITES = {
    "PSB1": Suite("psb1", 60, 20),
    "DreamCoder's lists": Suite("lists-dreamcoder", 10, 205),
    "LambdaBeam's synthetic lists": Suite("lists-synthetic", 10, 65),
    "SyGuS strings": Suite("strings-sygus", 15, 80),
}


class Attempt(NamedTuple):
    outcome: synth.Outcome
    right: bool
    actions: set[str]
    """Those in its program, if that is made of rows and has one output."""


def problems(suite: Suite) -> list[dict[str, Any]]:
    if not (path := DATA / "suites" / f"{suite.file}.jsonl.gz").exists():
        raise Skip(f"no {path}")
    return list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))


def pair(example: dict[str, Any]) -> tuple[tuple[Any, ...], Any]:
    inputs = tuple(value for key, value in example.items() if key.startswith("input"))
    outputs = tuple(value for key, value in example.items() if key.startswith("output"))
    return inputs, outputs if len(outputs) > 1 else outputs[0]


def attempt(
    problem: dict[str, Any], grammar: str | synth.Grammar = "general", **options: Any
) -> Attempt | None:
    """None if the task is refused, as one is whose examples contradict each other."""
    try:
        target = synth.TaskTarget(synth.Task(examples=map(pair, problem["train"])), grammar=grammar)
    except synth.InputError:
        return None
    outcome = synth.search(target, **options)
    if not outcome.found or outcome.best is None:
        return Attempt(outcome, False, set())
    test = list(map(pair, problem["test"] or problem["train"]))
    with Sandbox(workers=1) as box:
        results = box.call_each(outcome.best.source, "solve", [inputs for inputs, _ in test])
    right = all(
        result.ok and _RIGHT.holds(result.value, output)
        for result, (_, output) in zip(results, test, strict=True)
    )
    rows = outcome.best.table[:, 0] if len(target.task.types.results) == 1 else ()
    return Attempt(outcome, right, {target.language.names[row] for row in rows if row})


def _whole(name: str) -> Iterator[Figure]:
    suite = SUITES[name]
    attempts = [attempt(problem, seconds=suite.seconds) for problem in problems(suite)]
    solved = [bool(each and each.right) for each in attempts]
    halves = f"{sum(solved[::2])} of those for tuning, and {sum(solved[1::2])} of those set aside"
    wrong = sum(each.outcome.found and not each.right for each in filter(None, attempts))
    measured = f"{sum(solved)} of {len(solved)}: {halves}; {wrong} more fit but fail the test"
    what = f"{name}, {suite.seconds:g} s each"
    yield Figure(what, str(suite.target), measured, sum(solved) >= suite.target)


def bench_psb1() -> Iterator[Figure]:
    yield from _whole("PSB1")


def bench_dreamcoder() -> Iterator[Figure]:
    yield from _whole("DreamCoder's lists")


def bench_synthetic() -> Iterator[Figure]:
    yield from _whole("LambdaBeam's synthetic lists")


def bench_sygus() -> Iterator[Figure]:
    yield from _whole("SyGuS strings")


def bench_ablation() -> Iterator[Figure]:
    """Each action is taken out in turn, and the tuning tasks that used it are run again.

    The enumeration of expressions is off, since it uses no actions.
    """
    general, users = synth.Grammar.load("general"), defaultdict(list)

    def solve(problem: dict[str, Any], grammar: synth.Grammar) -> Attempt | None:
        learner = Layered(expressions=False)
        made = attempt(
            problem, grammar, learner=learner, evaluations=ABLATION_EVALUATIONS, workers=1
        )
        return made if made and made.right else None

    for problem in (each for suite in SUITES.values() for each in problems(suite)[::2]):
        for name in made.actions if (made := solve(problem, general)) else ():
            users[name].append(problem)
    for action in general.actions:
        rest, own = general.extend(remove=action.name), users[action.name]
        lost = [problem["name"] for problem in own if not solve(problem, rest)]
        measured = f"used by {len(own)}, and needed by {len(lost)}: {', '.join(lost) or 'none'}"
        yield Figure(f"without `{action.name}`", "", measured)
