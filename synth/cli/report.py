"""`synth report`."""

from json import dumps
from pathlib import Path


def command(
    run: Path, /, *, out: Path | None = None, target: str | None = None, json: bool = False
) -> int:
    """Write a run's report as one self-contained HTML page, and print its path.

    Args:
        run: The run folder. The search may still be going.
        out: The page; by default report.html in the run folder.
        target: FILE.py:NAME, for the picture of a target or task that came from your own Python.
        json: Print one JSON object.
    """
    from synth.reports.page import report

    page = report(run, out=out, target=target)
    print(dumps({"report": str(page)}) if json else page)
    return 0
