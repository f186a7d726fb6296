"""How many candidates a second the compiled path gets through, in tasks and in sketches."""

import math
import random
import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import synth
from benchmarks import Figure, Skip
from sandbox import Sandbox
from synth.evaluator import Cases, Evaluator
from synth.grammar import Frame, Language
from synth.targets.task.marking import Marker

EXAMPLES, SEEDS, GENERATIONS, EVALUATIONS = 16, 3, 20, 200_000
LEARNERS = {"layered": {"expressions": False}, "genetic": {}, "anneal": {}}
WORDS = "ada", "Grace", "alan", "Edsger", "barbara", "Don", "tony", "Niklaus", "42", "É."


def bench_strings() -> Iterator[Figure]:
    """Two to four words, to be put in order of length with every second letter raised."""

    def draw(rng: random.Random) -> tuple[Any, Any]:
        words = rng.sample(WORDS, rng.randint(2, 4))
        ordered = enumerate("-".join(sorted(words, key=len)))
        return (" ".join(words),), "".join(c.upper() if at % 2 else c for at, c in ordered)

    yield from _beside_deap(draw)


def bench_floats() -> Iterator[Figure]:
    """Two to eight floats and a rate, for the logarithm of their decaying sum of squares."""

    def draw(rng: random.Random) -> tuple[Any, Any]:
        values, rate = [rng.uniform(-5, 5) for _ in range(rng.randint(2, 8))], rng.random()
        return (values, rate), math.log(sum(x * x * rate**at for at, x in enumerate(values)))

    yield from _beside_deap(draw)


def bench_sketch() -> Iterator[Figure]:
    """The bin-packing sketch as it stands, on 5,000 items of Weibull's distribution.

    The compiled path and plain Python are in CPU time. The sandbox, which also counts the steps,
    is by the clock.
    """
    rng = random.Random(0)
    items = [min(100, max(1, round(rng.weibullvariate(45, 3)))) for _ in range(5000)]
    frame = Frame.read(Path(__file__).parents[1] / "examples/sketches/bin_packing.py")
    language = Language(synth.Grammar.load("sketch"), frame, rows=1)
    table, cases, namespace = language.table()[None], Cases(frame, [(100, items)], steps=10**7), {}
    exec(frame.source, namespace)
    with Sandbox(isolation="worker", workers=1) as box:
        evaluator = Evaluator(language, lambda _: box)
        ours, plain, confined = (
            1000 * min(timeit.repeat(run, timer=timer, repeat=5, number=1))
            for run, timer in [
                (partial(evaluator.run, table, cases), time.process_time),
                (partial(namespace["solve"], 100, items), time.process_time),
                (partial(evaluator.run_in_sandbox, table, cases), time.perf_counter),
            ]
        )
    for peer, theirs in ("plain Python", plain), ("the sandbox", confined):
        measured = f"{ours:.2f} against {theirs:.1f}"
        yield Figure(
            f"Milliseconds for a packing, beside {peer}", "", measured, None, theirs / ours
        )


def _beside_deap(draw: Callable[[random.Random], tuple[Any, Any]]) -> Iterator[Figure]:
    """As `sorting.deap`, with the general grammar, and a task that no search here solves.

    Our searches' time includes lowering the grammar, and DEAP's leaves its preparations out.
    """
    if find_spec("deap") is None:
        raise Skip("DEAP is not installed")
    from benchmarks._deap_task import DeapTaskSearch

    totals: dict[str, Any] = defaultdict(lambda: np.zeros(2))
    for seed in range(SEEDS):
        rng = random.Random(seed)
        task = synth.Task(examples=[draw(rng) for _ in range(EXAMPLES)])
        target, marker = _Untidied(task, held_out=0), Marker(task, task.examples)
        peer = DeapTaskSearch(target.language, task.examples, marker.cases.budgets.tolist())
        seconds = peer.run(GENERATIONS, seed)
        totals["DEAP"] += len(peer.seen), seconds
        totals["exec"] += len(peer.seen), peer.scoring_seconds

        evaluator, tables = Evaluator(target.language, None), np.array(peer.seen, np.int32)
        marker.mark(evaluator.run(tables[:1], marker.cases))
        began = time.process_time()
        for batch in np.array_split(tables, GENERATIONS + 1):
            marker.mark(evaluator.run(batch, marker.cases))
        totals["evaluator"] += len(tables), time.process_time() - began

        for learner, settings in LEARNERS.items():
            search = partial(synth.search, learner=learner, settings=settings, seed=seed, workers=1)
            search(_Untidied(task, held_out=0), evaluations=5_000)  # To load the kernels.
            fresh = _Untidied(task, held_out=0)
            began = time.process_time()
            totals[learner] += (
                search(fresh, evaluations=EVALUATIONS).evaluations,
                time.process_time() - began,
            )

    rates = {name: count / seconds for name, (count, seconds) in totals.items()}
    for what, ours, theirs in [
        ("Scoring the same candidates", "evaluator", "exec"),
        *((f"A whole search with `{learner}`", learner, "DEAP") for learner in LEARNERS),
    ]:
        ratio = rates[ours] / rates[theirs]
        measured = f"{rates[ours]:,.0f} against {rates[theirs]:,.0f}"
        yield Figure(f"{what}, candidates a second", "50 times DEAP", measured, ratio >= 50, ratio)


class _Untidied(synth.TaskTarget):
    """DEAP does nothing with its best program at the end, so neither does this."""

    def conclude(self, finding: synth.Finding, turn: synth.Turn) -> synth.Finding:
        return finding
