"""Learning curves and fronts, drawn with matplotlib."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from synth.runs.outcome import Outcome

BLUE, GREEN, RED = "#2563eb", "#15803d", "#dc2626"
LEVEL_COLOURS = "#111827", "#9333ea", "#d97706", "#db2777", "#78716c"

Band = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Evaluations [point], and the quartiles of the best score by then [quartile, point]."""


def learning_curve(outcome: Outcome, baselines: Mapping[str, float], kind: str = "svg") -> bytes:
    """The outcome must have a curve. `baselines` are scores to draw it against, by name."""
    points = [*outcome.curve, outcome.curve[-1]]
    spent = [*(point.evaluations for point in outcome.curve), outcome.evaluations]
    with _drawing(kind) as ([axes], drawn):
        leading = [point.leading for point in points]
        axes.step(spent, leading, ".-", where="post", color=BLUE, ms=3, label="leading candidate")
        if any(point.verified is not None for point in points):
            verified = np.array([point.verified for point in points], dtype=float)
            axes.step(
                spent, verified, "o-", where="post", color=GREEN, markevery=[-1], label="verified"
            )
        if refuted := [each.evaluations for each in outcome.events if each.event == "refuted"]:
            edge = axes.get_xaxis_transform()
            heights = [0.03] * len(refuted)
            axes.plot(refuted, heights, "|", color=RED, transform=edge, label="refutation")
        for number, (name, score) in enumerate(sorted(baselines.items(), key=lambda b: -b[1])):
            colour = LEVEL_COLOURS[number % len(LEVEL_COLOURS)]
            axes.axhline(score, color=colour, ls="--", lw=1, label=f"{name}: {score:.4g}")
        if baselines and max(leading) > (low := min(baselines.values())):
            # Once the search is among the baselines, its first stumbles no longer matter.
            high = max(*leading, *baselines.values())
            axes.set_ylim(low - 0.2 * (high - low), high + 0.05 * (high - low))
        axes.set(xscale="log", xlabel="evaluations", ylabel="score")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return drawn.getvalue()


def front_chart(outcome: Outcome) -> bytes:
    """An SVG of the first two costs."""
    names = list(outcome.costs_of(outcome.front[0]))
    costs = np.array([finding.costs for finding in outcome.front])  # [program, objective]
    with _drawing("svg") as ([axes], drawn):
        axes.step(costs[:, 0], costs[:, 1], "o-", where="post", color=BLUE)
        wide = costs[:, 1].max() > 20 * costs[:, 1].min() > 0
        axes.set(xlabel=names[0], ylabel=names[1], yscale="log" if wide else "linear")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return drawn.getvalue()


def comparison_chart(targets: Mapping[str, Mapping[str, Band]], kind: str) -> bytes:
    """A panel for each target, and in it a median line and a band for each learner."""
    order = list(dict.fromkeys(learner for bands in targets.values() for learner in bands))
    with _drawing(kind, panels=len(targets)) as (panels, drawn):
        for axes, (target, bands) in zip(panels, targets.items(), strict=True):
            for learner, (spent, (low, median, high)) in bands.items():
                colour = f"C{order.index(learner)}"
                axes.step(spent, median, where="post", color=colour, label=learner)
                axes.fill_between(spent, low, high, step="post", color=colour, alpha=0.15, lw=0)
            axes.set(title=target, xscale="log", xlabel="evaluations", ylabel="best score so far")
            if bands:
                axes.legend()
    return drawn.getvalue()


@contextmanager
def _drawing(kind: str, panels: int = 1) -> Iterator[tuple[Sequence[Axes], BytesIO]]:
    """Axes to draw on, and the buffer that will hold the picture afterwards."""
    with rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        figure, drawn = Figure(figsize=(8, 3.2 * panels), layout="constrained"), BytesIO()
        column = list(figure.subplots(panels, squeeze=False)[:, 0])
    yield column, drawn
    for axes in column:
        axes.grid(alpha=0.25)
        legend = axes.get_legend()
        labels = [axes.title, axes.xaxis.label, axes.yaxis.label]
        for text in [*labels, *(legend.get_texts() if legend else ())]:
            text.set_parse_math(False)  # A `$` in a user's name is not TeX.
            text.set_text("".join(filter(str.isprintable, text.get_text())))  # Nor valid in XML.
        if legend:
            legend.set_frame_on(False)
    figure.savefig(drawn, format=kind, dpi=110)
