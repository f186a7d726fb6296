"""What a sort costs on lists that the search never saw, and how that is told."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from synth.contract import Finding, Table
from synth.evaluator import COMPARISONS, OK
from synth.grammar.language import lengths
from synth.targets.costs import CostMeter
from synth.targets.programs import Programs
from synth.targets.sort.lists import ListSet, cut_off, linearithmic, shapes
from synth.verification import measure_cost
from synth.verification.sorts.inputs import SHAPES
from synth.verification.sorts.profile import HEADLINE_LENGTH

LONG_LIST = 4096
LONG_LIST_STEPS = 3_000_000
"""A sort that needs more for the long list has its cost reported on a shorter one only."""


def pace(programs: Programs, table: Table) -> float:
    """Its most comparisons on a long list of any shape, over n log n. Infinite if it lags."""
    length = LONG_LIST // 2
    counts = _comparisons(programs, table, length, linearithmic(length)).values()
    return max(counts) / length / math.log2(length) if len(counts) == len(SHAPES) else math.inf


def too_deep_on(programs: Programs, table: Table) -> str | None:
    """The plainest shape of a long list on which its calls nest deeper than CPython lets them."""
    for shape, values in zip(
        ("sorted", "reversed", "all equal"), shapes(LONG_LIST // 2), strict=False
    ):
        one = ListSet([values], frame=programs.language.frame)
        runs = programs.evaluator.run(table[None], one.cases)
        if cut_off(runs)[0] and runs.steps[0, 0] < one.cases.budgets[0]:
            return shape
    return None


def measured(finding: Finding, programs: Programs, meter: CostMeter | None, seed: int) -> Finding:
    """With its work on shuffles, and on the shape of input that takes it the most comparisons."""
    table, frame = finding.table[None], programs.language.frame

    def work(length: int, shape: str = "random") -> dict[str, Any]:
        sandbox = programs.sandbox()
        cost = measure_cost(finding.source, length, shape=shape, seed=seed, sandbox=sandbox)
        if cost is None:
            return {}
        counts = asdict(cost) | {"times_bound": cost.times_bound}
        # Here a step is the evaluator's, and verification sees no actions.
        counts["turns_and_calls"] = counts.pop("steps")
        return counts

    long = _comparisons(programs, finding.table, LONG_LIST)
    shuffles = {size: work(size) for size in (HEADLINE_LENGTH, LONG_LIST)[: 1 + ("random" in long)]}
    length = LONG_LIST if len(long) == len(SHAPES) else HEADLINE_LENGTH
    counts = long if length == LONG_LIST else _comparisons(programs, finding.table, length)
    shape = max(SHAPES, key=lambda shape: counts.get(shape, np.inf))
    worst = shuffles[length] if shape == "random" else work(length, shape)
    facts = {
        "length": int(lengths(table)[0]),
        "work": [counts for counts in shuffles.values() if counts],
        "worst": {"shape": shape, **worst} if worst else None,
    }
    finding = replace(finding, facts=finding.facts | facts)
    if meter is None:
        return finding
    if (headline := shuffles[HEADLINE_LENGTH]) and meter.name in ("comparisons", "swaps"):
        value = headline["comparisons"] if meter.name == "comparisons" else headline["writes"] / 2
    else:
        values = np.random.default_rng(seed).permutation(HEADLINE_LENGTH).tolist()
        runs = programs.evaluator.run(table, ListSet([values], frame=frame).cases)
        [value] = meter.cost(table, runs.counts)
    # The search's score was a slope to climb. What is reported is ranked by its true cost.
    score = -value if meter.is_work else finding.score
    return replace(finding, costs=(lengths(table)[0], value), score=score)


def _comparisons(
    programs: Programs, table: Table, length: int, steps: int = LONG_LIST_STEPS
) -> dict[str, int]:
    """On each shape that it finishes."""
    counts = {}
    for shape, values in zip(SHAPES, shapes(length), strict=True):
        one = ListSet([values], lambda _: steps, frame=programs.language.frame)
        runs = programs.evaluator.run(table[None], one.cases)
        if runs.status[0, 0] == OK:
            counts[shape] = int(runs.counts[0, COMPARISONS])
    return counts


def sought(required: Sequence[str], meter: CostMeter | None) -> str:
    wanted = f" that is {_listed(required)}" if required else ""
    return f"A sort{wanted}" + (
        f", minimizing {meter.name if meter.is_work else 'length'}" if meter else ""
    )


def achieved(finding: Finding, meter: CostMeter | None) -> str:
    if not (work := finding.facts.get("work")) or (meter and meter.name != "comparisons"):
        return ""
    return "{comparisons:,} comparisons on {length:,} elements".format(**work[-1])


def describe(finding: Finding, meter: CostMeter | None) -> str:
    facts = finding.facts
    lines = [f"Confirmed: {_listed(facts['meets'])}."] if facts.get("meets") else []
    lines += [
        "On a shuffled list of {length:,}: {comparisons:,} comparisons "
        "({times_bound:.1f} times the least possible), {writes:,} writes.".format(**work)
        for work in facts.get("work", ())
    ]
    if worst := facts.get("worst"):
        counted = "{shape}, with {comparisons:,} comparisons on {length:,}".format(**worst)
        lines.append(f"Its worst of {len(SHAPES)} shapes of input is {counted}.")
    if meter and finding.costs and lines:
        value = finding.costs[1]
        lines.append(f"Minimized {meter.name}: {value:,.0f} on the list of {HEADLINE_LENGTH}.")
    return "\n".join(lines)


def _listed(required: Sequence[str]) -> str:
    *most, last = ({"in-place": "in place", "nlogn": "n log n"}.get(one, one) for one in required)
    return f"{', '.join(most)} and {last}" if most else last
