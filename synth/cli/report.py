"""`synth report`."""

from pathlib import Path

from synth.cli.options import Json
from synth.cli.terminal import print_json, say


def command(
    run: Path, /, *, out: Path | None = None, target: str | None = None, json: Json = False
) -> int:
    """Write a run's report as one self-contained HTML page, and print its path.

    Args:
        run: The run folder. The search may still be going.
        out: The page; by default report.html in the run folder.
        target: FILE.py:NAME, for the picture of a target or task that came from your own Python.
    """
    from synth.reports.page import report

    page = report(run, out=out, target=target)
    if json:
        print_json({"report": str(page)})
    else:
        say(str(page))
    return 0
