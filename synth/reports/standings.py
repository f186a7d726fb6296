"""The result of `compare`: every trial, and a row of statistics for each learner on each target."""

import csv
from dataclasses import dataclass, field, fields, replace
from io import StringIO
from math import comb, inf
from pathlib import Path
from statistics import median_low
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from synth.contract import Verdict
from synth.reports import statistics
from synth.runs.codec import as_plain
from synth.runs.history import Point
from synth.runs.outcome import Stopped
from synth.support.outputs import inert, picture_format, write_output

Refusal = tuple[str, str, str]
"""A target and a learner that cannot work together, and the reason."""


@dataclass(frozen=True)
class Trial:
    """One learner on one target with one seed."""

    target: str
    learner: str
    seed: int
    budget: Literal["seconds", "evaluations"]
    """What its budget was counted in, and so what it is ranked and tested on."""
    solved: bool
    stopped: Stopped | None
    verdict: Verdict
    evaluations: int
    seconds: float
    score: float | None
    """Of the best verified program."""
    curve: list[Point] = field(repr=False)


@dataclass(frozen=True)
class Standing:
    target: str
    learner: str
    runs: int
    solved: int
    interval: tuple[float, float]
    """Of the success rate, at 95%."""
    median_evaluations: float | None
    """To solve it; None if fewer than half would within the budget."""
    median_seconds: float | None
    median_score: float | None
    """None if half the runs or more verified nothing."""
    p_value: float | None = None
    """Against the target's first row, which is its best."""
    test: str | None = None
    fits: int = 0
    """Of the runs that count as solved, those whose verdict is only `fits`."""


@dataclass(frozen=True)
class Comparison:
    trials: list[Trial]
    refused: list[Refusal]
    interrupted: bool = False

    @property
    def rows(self) -> list[Standing]:
        return [each for learners in self._grouped().values() for each in _ranked(learners)]

    def bands(self, points: int = 200) -> dict[str, dict[str, tuple[NDArray[Any], NDArray[Any]]]]:
        """By target and learner: evaluations [point], and quartiles of the best score so far
        [quartile, point], which are NaN until every seed has finished its first round."""
        bands = {}
        for target, learners in self._grouped().items():
            trials = [trial for trials in learners.values() for trial in trials if trial.curve]
            first = min((trial.curve[0].evaluations for trial in trials), default=1)
            last = max((trial.evaluations for trial in trials), default=1)
            spent = np.geomspace(first, last, points).round()
            bands[target] = {
                learner: (spent, np.quantile(_best_by(trials, spent), [0.25, 0.5, 0.75], axis=0))
                for learner, trials in learners.items()
            }
        return bands

    def write_plot(self, path: Path | str) -> None:
        """The best-so-far curves, as a PNG, SVG or PDF."""
        from synth.reports.charts import comparison_chart

        solved = {(r.target, r.learner): f"{r.solved} of {r.runs} solved" for r in self.rows}
        write_output(Path(path), comparison_chart(self.bands(), solved, picture_format(Path(path))))

    def write_csv(self, path: Path | str) -> None:
        """A row for each trial."""
        columns = [each.name for each in fields(Trial) if each.name != "curve"]
        writer = csv.writer(text := StringIO())
        writer.writerow(columns)
        for trial in self.trials:
            writer.writerow(inert(getattr(trial, column)) for column in columns)
        write_output(Path(path), text.getvalue().encode())

    def as_json(self) -> dict[str, Any]:
        return {"rows": as_plain(self.rows), **as_plain(self)}

    def _grouped(self) -> dict[str, dict[str, list[Trial]]]:
        grouped: dict[str, dict[str, list[Trial]]] = {}
        for trial in self.trials:
            grouped.setdefault(trial.target, {}).setdefault(trial.learner, []).append(trial)
        return grouped


def _ranked(learners: dict[str, list[Trial]]) -> list[Standing]:
    """One target's rows, best first."""
    everyone = [trial for trials in learners.values() for trial in trials]
    budget = everyone[0].budget

    def efforts(learner: str, measure: str) -> statistics.Efforts:
        # A learner that ran out of ideas would not have solved it later, so it is censored last.
        most = max(getattr(trial, measure) for trial in everyone)
        return [
            (most if trial.stopped == "exhausted" else getattr(trial, measure), trial.solved)
            for trial in learners[learner]
        ]

    def scores(learner: str) -> list[float]:
        return [-inf if trial.score is None else trial.score for trial in learners[learner]]

    def standing_of(learner: str, trials: list[Trial]) -> Standing:
        solved, score = sum(trial.solved for trial in trials), median_low(scores(learner))
        return Standing(
            target=trials[0].target,
            learner=learner,
            runs=len(trials),
            solved=solved,
            interval=statistics.success_interval(solved, len(trials)),
            median_evaluations=statistics.median_effort(efforts(learner, "evaluations")),
            median_seconds=statistics.median_effort(efforts(learner, "seconds")),
            median_score=None if score == -inf else score,
            fits=sum(trial.solved and trial.verdict == "fits" for trial in trials),
        )

    def order(standing: Standing) -> tuple[float, ...]:
        effort = standing.median_seconds if budget == "seconds" else standing.median_evaluations
        return (
            -standing.solved / standing.runs,
            inf if effort is None else effort,
            -median_low(scores(standing.learner)),
        )

    best, *others = sorted((standing_of(*each) for each in learners.items()), key=order)
    if best.solved:
        ours, test = efforts(best.learner, budget), f"log-rank on {budget}"
        tests = [statistics.efforts_differ(ours, efforts(o.learner, budget)) for o in others]
    else:
        test = "Mann-Whitney on scores"
        tests = [statistics.scores_differ(scores(best.learner), scores(o.learner)) for o in others]
    # The same runs picked the best, so any pair of learners might have been among those tested.
    adjusted = zip(others, statistics.holm(tests, tests=comb(len(learners), 2)), strict=True)
    return [best, *(replace(other, p_value=p, test=test) for other, p in adjusted)]


def _best_by(trials: list[Trial], spent: NDArray[Any]) -> NDArray[Any]:
    """[trial, point]: the best verified score or, until there is one, the leading score."""
    best = []
    for curve in (trial.curve for trial in trials):
        scores = [np.nan, *(p.leading if p.verified is None else p.verified for p in curve)]
        best.append(
            np.take(scores, np.searchsorted([p.evaluations for p in curve], spent, "right"))
        )
    return np.array(best)
