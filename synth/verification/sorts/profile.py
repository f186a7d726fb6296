"""What a correct sort costs, and whether it is stable."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from synth.verification.sorts.domains import LARGEST_NATURAL, Values
from synth.verification.sorts.inputs import SHAPES, shaped, small_orderings
from synth.verification.sorts.shrink import FailingCalls, shrink
from synth.verification.sorts.subject import Subject

GROWTH: dict[str, Callable[[int], float]] = {
    "n": lambda n: n,
    "n log n": lambda n: n * math.log2(n),
    "n^1.5": lambda n: n**1.5,
    "n^2": lambda n: n**2,
    "n^3": lambda n: n**3,
}
"""Slowest-growing first."""

PROFILED_SHAPES = "random", "sorted", "reversed"
TIED_SHAPES = "all equal", "few values"
LENGTHS = [2**bits for bits in range(1, 13)]
FITTED_POINTS = 4
HEADLINE_LENGTH = 512
"""Where sorts are compared with each other. Quadratic ones reach it too."""
STEPS = 800_000
ADVERSARY = "adversarial"
"""The shape of the lists that McIlroy's adversary makes for a sort."""
ADVERSARY_S = 20
"""For one list. Steps should end the attack: on short lists alone, an introsort looks quadratic."""


@dataclass(frozen=True)
class Cost:
    """The work of sorting one list."""

    length: int
    comparisons: int
    """Of one element with another."""
    writes: int
    """Of an element into any list, copies included. A swap is two."""
    steps: int
    """Turns of loops, and calls of the sort's own functions."""

    @property
    def work(self) -> int:
        return self.comparisons + self.writes + self.steps

    @property
    def bound(self) -> float:
        """log2(n!): no comparison sort can average fewer comparisons on shuffles."""
        return math.lgamma(self.length + 1) / math.log(2)

    @property
    def times_bound(self) -> float:
        return self.comparisons / self.bound


@dataclass(frozen=True)
class Witness:
    """A list whose equal elements change places."""

    input: Values
    origins: list[int]
    """For each place in the output, where its element stood in the input."""
    call: str


@dataclass(frozen=True)
class Worst:
    """The list that took the most work, among those of one length."""

    shape: str
    input: Values
    cost: Cost


@dataclass(frozen=True)
class Profile:
    stable: bool | None
    """None if it cannot be told: the sort makes new values, and does not move the given ones."""
    witness: Witness | None
    compares: bool
    """False for radix sort and its kin."""
    growth: str | None
    """The class that best fits the work on shuffles. None if too few lengths were reached."""
    growths: dict[str, str | None]
    """The same, for each shape of input."""
    headline: Cost | None
    """On a shuffle of 512, or on the longest below that which was reached."""
    curves: dict[str, list[Cost]]
    randomized: bool = False
    """Its work on one list changes from run to run, as with random pivots."""
    worst: Worst | None = None
    """Looked for only if `nlogn` is required."""


def take_profile(subject: Subject, *, cpu_s: float, worst_case: bool = False) -> Profile:
    """`cpu_s` bounds each curve, and the search for a witness. `worst_case` adds hard lists."""
    # Past this, a shuffle of naturals would have ties, and the bound would not apply.
    longest = LARGEST_NATURAL if subject.domain.name == "naturals" else math.inf
    lengths = [length for length in LENGTHS if length <= longest]
    shapes = PROFILED_SHAPES + TIED_SHAPES if worst_case else PROFILED_SHAPES
    parts: list[Callable[[], Any]] = [
        partial(measure, subject, shape, lengths, steps=STEPS, cpu_s=cpu_s) for shape in shapes
    ]
    parts.append(partial(_stability, subject, cpu_s))
    *measured, stability = subject.together(parts)
    curves = {shape: run.result() for shape, run in zip(shapes, measured, strict=True)}
    shuffled = curves["random"]
    # A sort that looks only for its largest element, say, stays far below the bound.
    compares = not shuffled or shuffled[-1].length < 16 or shuffled[-1].times_bound > 0.8
    attacks: list[Values] = []
    if worst_case and compares:
        attacks, curves[ADVERSARY] = _attack(subject, lengths)
    growths = {shape: fit_growth(curve) for shape, curve in curves.items()}
    if compares and growths["random"] == "n":  # noise: the bound rules it out
        growths["random"] = "n log n"
    headline = next((cost for cost in shuffled[::-1] if cost.length <= HEADLINE_LENGTH), None)
    stable, witness = stability.result()
    randomized = (worst_case or subject.is_random) and _is_randomized(subject)
    worst = _worst(subject, curves, attacks) if worst_case else None
    growth = growths["random"]
    return Profile(stable, witness, compares, growth, growths, headline, curves, randomized, worst)


def measure(
    subject: Subject, shape: str, lengths: list[int], *, steps: int, cpu_s: float
) -> list[Cost]:
    """The cost at each length, for as long as the budget lasts and the output is right."""
    lists = [shaped(shape, length, subject.domain, subject.seed) for length in lengths]
    return _costs(subject, lists, steps=steps, cpu_s=cpu_s)


def _costs(subject: Subject, lists: list[Values], *, steps: int, cpu_s: float) -> list[Cost]:
    counted = replace(_without_key(subject), count_writes=True)
    result = counted.drive("measure", lists, steps=steps, cpu_s=cpu_s)
    return [Cost(*counts) for counts in result.reports]


def _without_key(subject: Subject) -> Subject:
    """The results of a key function would not count their comparisons."""
    return replace(subject, key=None) if subject.form.takes_key and not subject.layout else subject


def _attack(subject: Subject, lengths: list[int]) -> tuple[list[Values], list[Cost]]:
    """The adversary's list of each length, and what it costs when it is sorted like any other.

    That run has another seed, since the adversary would otherwise know each random pivot.
    """
    attacked, rerun = _without_key(subject), replace(subject, seed=subject.seed + 1)
    lists: list[Values] = []
    curve: list[Cost] = []
    for length in lengths[1:]:
        values = subject.domain.ladder(length)
        if not (ranks := attacked.drive("attack", values, steps=STEPS, cpu_s=ADVERSARY_S).value):
            break
        # Elements that it never had to rank go last.
        places = sorted(range(length), key=ranks.__getitem__)
        values = [value for _, value in sorted(zip(places, values, strict=True))]
        if not (costs := _costs(rerun, [values], steps=STEPS, cpu_s=ADVERSARY_S)):
            break
        lists.append(values)
        curve += costs
        if length >= HEADLINE_LENGTH and costs[0].work > STEPS / 2:
            break
    return lists, curve


def _is_randomized(subject: Subject) -> bool:
    runs = [replace(subject, seed=subject.seed + run) for run in range(3)]
    values = shaped("random", 64, subject.domain, subject.seed)
    return len({cost for run in runs for cost in _costs(run, [values], steps=STEPS, cpu_s=1)}) > 1


def _worst(subject: Subject, curves: dict[str, list[Cost]], attacks: list[Values]) -> Worst | None:
    if not (reached := [curve[-1].length for curve in curves.values() if curve]):
        return None
    length = min(HEADLINE_LENGTH, *reached)
    costs = {shape: c for shape, curve in curves.items() for c in curve if c.length == length}
    shape = max(costs, key=lambda shape: costs[shape].work)
    if shape == ADVERSARY:
        values = next(values for values in attacks if len(values) == length)
    else:
        values = shaped(shape, length, subject.domain, subject.seed)
    return Worst(shape, subject.shown(subject.filled(values)), costs[shape])


def fit_growth(curve: list[Cost]) -> str | None:
    """The class to which the total work keeps the steadiest ratio, over the longest lists."""
    points = [(cost.length, cost.work) for cost in curve[-FITTED_POINTS:]]
    if len(points) < FITTED_POINTS:
        return None

    def spread(name: str) -> float:
        return statistics.pstdev(math.log(work / GROWTH[name](n)) for n, work in points)

    return min(GROWTH, key=spread)


def _stability(
    subject: Subject, cpu_s: float, *, vary: bool = True
) -> tuple[bool | None, Witness | None]:
    rng = Random(subject.seed)
    # A hybrid can be stable below its cut-off only, so there are long lists too.
    lengths = [*range(6, 70), 100, 130, 200, 300, 600, 1100]
    long = [subject.domain.from_ranks(SHAPES["few values"](n, rng)) for n in lengths]
    descending = [sorted(values, reverse=True) for values in long[:64:8]]
    lists = [*small_orderings(subject.domain, 5), *sorted(long + descending, key=len)]

    tagging = replace(subject, tagged=True)
    attempt = tagging.run(lists, steps=STEPS, cpu_s=cpu_s)
    if attempt.fault == "unstable":
        found = FailingCalls([lists[attempt.done]], attempt)
        least = shrink(tagging, found, faults={"unstable"}, steps=STEPS, cpu_s=cpu_s)
        given = subject.shown(subject.filled(least.values))
        return False, Witness(given, least.attempt.detail, subject.call)
    for variant in subject.variants() if vary else ():
        if witness := _stability(variant, cpu_s, vary=False)[1]:
            return False, witness
    tried_ties = attempt.done > len(small_orderings(subject.domain, 3))
    return (True if tried_ties and attempt.fault != "rebuilt" else None), None
