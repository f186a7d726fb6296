"""The statistics of a comparison, in which an unsolved run is censored: it needed at least that."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

Efforts = Sequence[tuple[float, bool]]
"""For each run, the evaluations or seconds that it spent, and whether that solved it."""


def success_interval(solved: int, runs: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    low, high = stats.binomtest(solved, runs).proportion_ci(method="wilson")
    return float(low), float(high)


def median_effort(efforts: Efforts) -> float | None:
    """Where the Kaplan-Meier estimate reaches one half solved; None if it never does."""
    unsolved = stats.ecdf(_censored(efforts)).sf
    reached = unsolved.quantiles[unsolved.probabilities <= 0.5 + 1e-9]
    return float(reached[0]) if len(reached) else None


def efforts_differ(ours: Efforts, theirs: Efforts) -> float:
    """The p-value of the two-sided log-rank test."""
    with np.errstate(invalid="ignore", divide="ignore"):  # Samples that are all alike give 0/0.
        return float(np.nan_to_num(stats.logrank(_censored(ours), _censored(theirs)).pvalue, nan=1))


def scores_differ(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The p-value of the two-sided Mann-Whitney U test."""
    return float(np.nan_to_num(stats.mannwhitneyu(ours, theirs).pvalue, nan=1))


def holm(p_values: Sequence[float], *, tests: int) -> list[float]:
    """Adjusted for being picked from that many tests, so that a long sweep does not find luck."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * (tests - np.arange(len(order))))
    return [min(1.0, float(p)) for p in adjusted]


def _censored(efforts: Efforts) -> object:
    spent, solved = zip(*efforts, strict=True)
    return stats.CensoredData.right_censored(spent, np.logical_not(solved))
