"""A search on the terminal: its progress while it runs, and its result."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from synth.cli.terminal import notices, notify, print_json, printable, results, say
from synth.contract import Presentation, Target, with_defaults
from synth.runs.codec import as_plain
from synth.runs.outcome import Outcome, number

PREVIEW_LINES = 16
FIRST_LOG_SECONDS, LOG_EVERY_SECONDS = 1.0, 10.0

_STATUSES_AND_COLOURS = {"proved": (0, "green"), "passed": (0, "green"), "fits": (3, "yellow")}


@contextmanager
def showing_progress() -> Iterator[Callable[[Outcome], None]]:
    """A live display on a terminal; anywhere else a line now and then, ever more rarely."""
    if notices.is_terminal:
        spinner = Spinner("dots", "starting")
        with Live(spinner, console=notices, transient=True, redirect_stdout=False) as live:

            def update(outcome: Outcome) -> None:
                spinner.update(text=Text(_status(outcome)))
                lines = (outcome.source or "").splitlines()
                preview = "\n".join(lines) if len(lines) <= PREVIEW_LINES else ""
                live.update(Group(spinner, Text(printable(preview), style="dim")))

            yield update
        return
    due = FIRST_LOG_SECONDS

    def log(outcome: Outcome) -> None:
        nonlocal due
        if outcome.seconds >= due:
            due = max(outcome.seconds + LOG_EVERY_SECONDS, 1.1 * outcome.seconds)
            notify(_status(outcome))

    yield log


def show_outcome(
    outcome: Outcome, target: Target, *, as_json: bool, python: Mapping[str, str | None]
) -> int:
    """Print the result, and return the exit status.

    `python` has the user's own "target" and "learner", which a resumed run needs again.
    """
    status, colour = _STATUSES_AND_COLOURS.get(outcome.verdict, (1, "red"))
    if as_json:
        print_json(as_plain(outcome.as_json()))
        return status
    if best := outcome.best:
        if not outcome.found:
            say("Nothing was found. This came closest:\n", style="bold red")
        shown = with_defaults(Presentation, target)
        if shown.show_source:
            show_code(best.source)
            results.print()
        say((best.verdict, f"bold {colour}"), f": {best.summary}" if best.summary else "")
        if description := shown.describe(best):
            say(description)
    if len(outcome.front) > 1:
        results.print(_front(outcome))
    say(outcome.ending, style="dim")
    if outcome.run:
        say(f"Saved in {outcome.run}", style="dim")
        if outcome.stopped == "budget" and status:
            words = [str(outcome.run), "--seconds", f"{max(60, 4 * outcome.seconds):.0f}"]
            words += (f"--{role}={location}" for role, location in python.items() if location)
            say(f"To search on: synth resume {shlex.join(words)}", style="dim")
    return status


def show_code(code: str) -> None:
    code = printable(code.rstrip())
    coloured = Syntax(code, "python", theme="ansi_dark").highlight(code)
    coloured.rstrip()
    results.print(coloured, soft_wrap=True)


def _status(outcome: Outcome) -> str:
    rate = outcome.evaluations / max(outcome.seconds, 1e-3)
    status = f"{outcome.seconds:.0f} s, {outcome.evaluations:,} candidates, {rate:,.0f} a second"
    if outcome.best is None or outcome.best.score is None:
        return status
    return f"{status}; best so far scores {number(outcome.best.score)} ({outcome.verdict})"


def _front(outcome: Outcome) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column("front")
    for name in outcome.costs_of(outcome.front[0]):
        table.add_column(Text(printable(name)), justify="right")
    for finding in outcome.front:
        shown = "shown" if finding.source == outcome.source else ""
        table.add_row(shown, *map(number, finding.costs or ()))
    return table
