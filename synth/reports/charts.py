"""Charts of a front, and of a comparison."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from synth.runs.outcome import Outcome
from synth.support.plotting import BLUE, drawing

Band = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Evaluations [point], and the quartiles of the best score by then [quartile, point]."""

DASHES = "-", "--", "-.", ":"
"""So that learners which are level do not hide each other."""


def front_chart(outcome: Outcome) -> bytes:
    """An SVG of the first two costs."""
    names = list(outcome.costs_of(outcome.front[0]))
    costs = np.array([finding.costs for finding in outcome.front])  # [program, objective]
    with drawing("svg", outcome.title) as ([axes], drawn):
        axes.set_title(f"The least {names[1]} found for each {names[0]}")
        axes.step(costs[:, 0], costs[:, 1], "o-", where="post", color=BLUE)
        wide = costs[:, 1].max() > 20 * costs[:, 1].min() > 0
        axes.set(xlabel=names[0], ylabel=names[1], yscale="log" if wide else "linear")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return drawn.getvalue()


def comparison_chart(
    targets: Mapping[str, Mapping[str, Band]], solved: Mapping[tuple[str, str], str], kind: str
) -> bytes:
    """A panel for each target, and in it a median line and a band for each learner.

    `solved` has the words for the legend, by target and learner.
    """
    order = list(dict.fromkeys(learner for bands in targets.values() for learner in bands))
    title = "Each learner's best score so far: the median and the quartiles over seeds"
    with drawing(kind, title, panels=len(targets)) as (panels, drawn):
        for axes, (target, bands) in zip(panels, targets.items(), strict=True):
            for learner, (spent, (low, median, high)) in bands.items():
                number, label = order.index(learner), f"{learner}: {solved[target, learner]}"
                colour, dashes = f"C{number}", DASHES[number % len(DASHES)]
                axes.step(spent, median, where="post", color=colour, ls=dashes, label=label)
                axes.fill_between(spent, low, high, step="post", color=colour, alpha=0.15, lw=0)
            axes.set(title=target, xscale="log", xlabel="evaluations", ylabel="best score so far")
            if bands:
                axes.legend()
    return drawn.getvalue()
