"""`synth run` on public problems and on our own.

Each search is `synth.search` with the default learner and grammar, on all cores, with a warm Numba
cache, from seed 0 up. Its time is the search's own, with the look for a simpler program included.
It counts as a success only if the source is then right on every example of a test set that it never
saw. Where we draw the examples, each seed gets its own.
"""

import statistics
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import synth
from benchmarks import DATA, Figure, Skip, suites
from benchmarks._task_suite import HARDER, LISTS, LUHN, UNTUNED, Problem
from sandbox import Sandbox
from synth.contract import Verdict

PSB1 = "count-odds", "median", "mirror-image", "negative-to-zero", "sum-of-squares"
TEST_EXAMPLES, TEST_SEED = 1000, 2**20
SUITE_EVALUATIONS = 200_000


class Attempt(NamedTuple):
    verdict: Verdict
    right: bool
    seconds: float


@cache
def warm_up() -> None:
    for name in ("reverse", "argmax"):
        task = synth.Task(examples=LISTS[name].examples(50, TEST_SEED))
        synth.search(synth.TaskTarget(task), evaluations=20_000)


def attempt(task: synth.Task, test: Sequence[Any], **options: Any) -> Attempt:
    warm_up()
    outcome = synth.search(synth.TaskTarget(task), **options)
    if not outcome.found:
        return Attempt(outcome.verdict, False, outcome.seconds)
    with Sandbox(workers=1) as box:
        results = box.call_each(outcome.source, "solve", [inputs for inputs, _ in test])
    right = [repr(result.value) for result in results] == [repr(output) for _, output in test]
    return Attempt(outcome.verdict, right, outcome.seconds)


def drawn(problem: Problem, *, examples: int, seed: int, limit_s: float) -> Attempt:
    task = synth.Task(examples=problem.examples(examples, seed))
    return attempt(task, problem.examples(TEST_EXAMPLES, TEST_SEED), seed=seed, seconds=limit_s)


def summary(attempts: Sequence[Attempt], unit: str = "seeds") -> str:
    times = [each.seconds for each in attempts if each.right]
    text = f"{len(times)} of {len(attempts)} {unit}"
    if times:
        text += f"; median {statistics.median(times):.1f} s, slowest {max(times):.1f} s"
    if lucky := sum(each.verdict == "passed" and not each.right for each in attempts):
        text += f"; {lucky} passed its examples but not the test"
    return text


def bench_psb1() -> Iterator[Figure]:
    """Five problems of Helmuth and Spector's suite: from the training file, to the test file."""
    if not (folder := DATA / "psb1").is_dir():
        raise Skip(f"no {folder}")
    for name in PSB1:
        train, test = (synth.Task.read(folder / f"{name}-{part}.csv") for part in ("train", "test"))
        pairs = [(example.arguments, example.output) for example in test.examples]
        attempts = [attempt(train, pairs, seed=seed, seconds=5) for seed in range(10)]
        met = all(each.right for each in attempts)
        yield Figure(f"PSB1 {name}", "10 of 10 seeds in 5 s", summary(attempts), met)


def bench_lists() -> Iterator[Figure]:
    """Twenty list tasks, from 100 examples each, on one seed."""
    attempts = {name: drawn(LISTS[name], examples=100, seed=0, limit_s=30) for name in LISTS}
    missed = [name for name, each in attempts.items() if not each.right]
    measured = summary(list(attempts.values()), "tasks")
    measured += f"; missed: {', '.join(missed)}" if missed else ""
    yield Figure("list tasks", "18 of 20 in 30 s", measured, len(missed) <= 2)
    untuned = summary([attempts[name] for name in UNTUNED], "tasks")
    yield Figure("of those, the ones that played no part in tuning", "", untuned)


def bench_verdicts() -> Iterator[Figure]:
    """`passed` against `fits`, on DreamCoder's and LambdaBeam's list tasks, on one core.

    The rule was chosen on the first task and every second one after it; the rest were set aside.
    """
    lists = (suite for suite in suites.SUITES.values() if suite.file.startswith("lists"))
    tasks = [task for suite in lists for task in suites.problems(suite)]
    for half, own in {"set aside": tasks[1::2], "used to choose": tasks[::2]}.items():
        attempts = [_from_suite(task) for task in own]
        passed, fits = ([a.right for a in attempts if a.verdict == v] for v in ("passed", "fits"))
        what = f"{len(own)} tasks {half}"
        measured = f"{sum(passed)} of {len(passed)}; of `fits`, {sum(fits)} of {len(fits)}"
        met = sum(passed) >= 0.97 * len(passed)
        yield Figure(f"{what}: `passed`, and right on the test", "97%", measured, met)
        pairs = zip(attempts, own, strict=True)
        kept = [a.verdict == "passed" for a, task in pairs if a.right and len(task["train"]) >= 10]
        measured, met = f"{sum(kept)} of {len(kept)}", 2 * sum(kept) > len(kept)
        yield Figure(f"{what}: right from ten examples, and `passed`", "most", measured, met)


def _from_suite(task: dict[str, Any]) -> Attempt:
    warm_up()
    made = suites.attempt(task, evaluations=SUITE_EVALUATIONS, workers=1)
    if made is None:
        return Attempt("unverified", False, 0.0)
    return Attempt(made.outcome.verdict, made.right, made.outcome.seconds)


def harder(name: str) -> Figure:
    """From 200 examples. It ends early once four seeds have failed."""
    attempts: list[Attempt] = []
    while len(attempts) < 10 and sum(not each.right for each in attempts) < 4:
        attempts.append(drawn(HARDER[name], examples=200, seed=len(attempts), limit_s=120))
    met = sum(each.right for each in attempts) >= 7
    return Figure(name, "7 of 10 seeds in 120 s", summary(attempts), met)


def bench_harder() -> Iterator[Figure]:
    """Three problems after PSB2."""
    yield from map(harder, ["basement", "fuel cost", "leaders"])


def bench_gcd() -> Iterator[Figure]:
    """The fourth: integers up to a million, of which half the pairs are given a common factor."""
    yield harder("gcd")


def bench_luhn() -> Iterator[Figure]:
    """The Luhn sum of 16 digits, from 200 examples, on one seed."""
    yield Figure("Luhn, in 120 s", "", summary([drawn(LUHN, examples=200, seed=0, limit_s=120)]))
