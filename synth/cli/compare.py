"""`synth compare`."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter
from rich.table import Table
from rich.text import Text

from synth.cli.options import Json, Ray, Repeated, Workers
from synth.cli.searching import SearchOptions, parse_settings
from synth.cli.terminal import notices, notify, print_json, printable, results, say
from synth.support.errors import InputError, unknown
from synth.support.outputs import picture_format, require_writable

if TYPE_CHECKING:
    from synth.contract import Target
    from synth.reports.standings import Comparison

SEARCHES = "synthbox.searches"
BARS = "▁▂▃▄▅▆▇█"


def command(
    *targets: Annotated[str, Parameter(allow_leading_hyphen=True)],
    learners: Annotated[Repeated, Parameter(alias="--learner")] = (),
    seeds: int = 10,
    seed: int = 0,
    seconds: float | None = None,
    evaluations: int | None = None,
    goal: float | None = None,
    set: Repeated = (),
    sweep: Repeated = (),
    csv: Path | None = None,
    plot: Path | None = None,
    workers: Workers = None,
    ray: Ray = None,
    json: Json = False,
) -> int:
    """Compare learners on one or more targets, over several seeds and under one budget.

    Args:
        targets: Such as: sort --grammar classic, network 8, robby, a task's file, FILE.py:NAME.
        learners: Names or FILE.py:NAME, separated by commas. By default, each target's own.
        seeds: How many seeds each learner gets.
        seed: The first of them.
        seconds: Each run's budget in time. Each target has a default budget.
        evaluations: Each run's budget in candidates.
        goal: A verified score that counts as solved, as for Robby.
        set: KEY=VALUE, for every learner that has the setting. May be repeated.
        sweep: KEY=A,B,C: try each value. May be repeated, for every combination.
        csv: Write a row for each learner and seed to this file.
        plot: Draw the best-so-far curves in this .png, .svg or .pdf.
    """
    from synth.reports.compare import compare
    from synth.runs.codec import as_plain

    lines = split_targets(targets)
    chosen = [name for names in learners for name in _listed(names)]
    if plot:
        picture_format(plot)
    for path in filter(None, (csv, plot)):
        require_writable(path, inputs=chain(chosen, *lines))
    built = {" ".join(line).removeprefix("run "): build_target(line) for line in lines}
    with notices.status("comparing") as status:
        comparison = compare(
            built,
            chosen or [None],
            seeds=range(seed, seed + seeds),
            seconds=seconds,
            evaluations=evaluations,
            goal=goal,
            settings=parse_settings(set),
            sweep={key: _listed(values) for key, values in parse_settings(sweep).items()},
            workers=workers,
            ray=ray,
            progress=lambda done, total: status.update(f"{done} runs of {total} done"),
        )
    if json:
        print_json(as_plain(comparison.as_json()))
    else:
        _show(comparison)
    if csv and comparison.trials:
        comparison.write_csv(csv)
    if plot and comparison.trials:
        comparison.write_plot(plot)
    if comparison.interrupted:
        notify("Interrupted: only the runs that had finished are counted.")
        return 130
    return 0 if comparison.trials else 2


def split_targets(words: tuple[str, ...]) -> list[list[str]]:
    """A target starts at the name of a search, or at a file that is no flag's value."""
    searches = entry_points(group=SEARCHES)
    lines: list[list[str]] = []
    for word in words:
        previous = lines[-1][-1] if lines else ""
        awaited = previous == "run" or (previous.startswith("-") and "=" not in previous)
        is_file = _names_a_file(word)
        if word.partition(" ")[0] in searches.names and not is_file:
            lines.append(_words_of(word))
        elif is_file and not awaited:
            lines.append(["run", word])
        elif not lines:
            raise InputError(f"{unknown('target', word, searches.names)} (nor is it a file)")
        else:
            lines[-1].append(word)
    for line in lines:
        # A search of another package may be named by its whole command, as `robby train` is.
        subcommand = searches[line[0]].module.rpartition(".")[2]
        if line[1:2] == [subcommand] and subcommand != line[0]:
            del line[1]
    return lines


@dataclass(frozen=True, kw_only=True)
class _Collector(SearchOptions):
    """Handed to a search command in place of its options, to get its target instead of a search."""

    targets: list[Target] = field(default_factory=list)

    def run(self, target: Target, *, python: str | None = None) -> int:
        self.targets.append(target)
        return 0


def build_target(line: list[str]) -> Target:
    app = App(default_parameter=Parameter(negative=()), help_flags=(), version_flags=())
    app.default(search := entry_points(group=SEARCHES)[line[0]].load())
    _, bound, _ = app.parse_args(line[1:], exit_on_error=False, print_error=False)
    if bound.arguments.get("options", SearchOptions()) != SearchOptions():
        raise InputError(f"{shlex.join(line)}: a target takes its own flags, not a search's")
    bound.arguments["options"] = collector = _Collector()
    search(*bound.args, **bound.kwargs)
    return collector.targets[0]


def _names_a_file(word: str) -> bool:
    with suppress(OSError):
        return Path(word).is_file() or Path(word.rpartition(":")[0]).is_file()
    return False


def _words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"cannot read the target {line!r}: {error}") from None


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()] or [text]


def _show(comparison: Comparison) -> None:
    from synth.runs.outcome import number

    rows = comparison.rows
    for target, curves in _sparklines(comparison).items():
        table = Table(box=None, pad_edge=False)
        table.add_column(Text(printable(target)), overflow="fold")
        for heading in ("solved", "95%", "evaluations", "seconds", "score", "p", "so far"):
            table.add_column(heading, justify="right", no_wrap=True)
        for row in (row for row in rows if row.target == target):
            medians = row.median_evaluations, row.median_seconds, row.median_score
            table.add_row(
                Text(printable(row.learner)),
                f"{row.solved}/{row.runs}" + (f" ({row.fits} fits)" if row.fits else ""),
                "{:.0%}-{:.0%}".format(*row.interval).replace("%", "", 1),
                *("-" if median is None else number(median) for median in medians),
                "" if row.p_value is None else f"{row.p_value:.2g}",
                curves[row.learner],
            )
        results.print(table, "")
    for target, _, reason in comparison.refused:
        say(f"{target}: {reason}")
    if rows:
        tests = " or ".join(sorted({row.test for row in rows if row.test}))
        note = "Figures are medians; a dash means that too few runs got there."
        if any(row.fits for row in rows):
            note += " fits: solved, but with too little unseen evidence to have passed."
        if tests:
            note += f" p: {tests}, against the first row, with Holm's correction for all pairs."
        results.print(note, style="dim")


def _sparklines(comparison: Comparison) -> dict[str, dict[str, str]]:
    """Median best-so-far curves, on one scale for each target."""
    import numpy as np

    lines = {}
    for target, bands in comparison.bands(points=8).items():
        medians = np.array([quartiles[1] for _, quartiles in bands.values()])
        known = np.append(medians[np.isfinite(medians)], [] if np.isfinite(medians).any() else [0])
        levels = np.digitize(medians, np.linspace(known.min(), known.max(), len(BARS))[1:])
        bars = np.where(np.isnan(medians), " ", np.array(list(BARS))[levels])
        lines[target] = dict(zip(bands, map("".join, bars), strict=True))
    return lines
