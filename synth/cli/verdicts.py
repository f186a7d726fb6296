"""The verdicts of `synth verify` on the terminal: one alone, a table, or CSV."""

import csv
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

from rich.text import Text

from synth.cli.terminal import printable, results, say
from synth.support.outputs import inert
from synth.verification import FileReport, Report
from synth.verification.sorts.profile import HEADLINE_LENGTH
from synth.verification.sorts.wording import cells

COLOURS = {
    "proved": "green",
    "passed": "green",
    "stalled": "red",
    "refuted": "red",
    "error": "yellow",
}
COLUMNS = ["file", *cells(Report("passed", ""))]
NOT_IN_TABLE = "length", "unmet", "counterexample"


def print_verdict(verdict: str, description: str) -> None:
    """The description starts with the verdict."""
    say((verdict, f"bold {COLOURS[verdict]}"), description.removeprefix(verdict))


def _cells(row: FileReport) -> dict[str, Any]:
    found = cells(row.report) if row.report else {"verdict": "error", "remarks": row.error}
    return {**dict.fromkeys(COLUMNS), "file": row.file, **found}


def count_verdicts(rows: Iterable[FileReport]) -> dict[str, int]:
    counts = Counter(dict.fromkeys([*COLOURS, "unmet"], 0))
    for row in rows:
        counts[row.report.verdict if row.report else "error"] += 1
        counts["unmet"] += bool(row.report and row.report.unmet)
    return counts


def print_csv(rows: list[FileReport]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        texts = ("" if cell is None else printable(str(cell)) for cell in _cells(row).values())
        writer.writerow(map(inert, texts))


def print_table(rows: list[FileReport]) -> None:
    records = [_cells(row) for row in rows]
    names = [n for n in COLUMNS if n not in NOT_IN_TABLE and any(r[n] for r in records)]
    header = [Text(name.replace("_", " "), "bold") for name in names]
    lines = [header, *([_shown(name, record) for name in names] for record in records)]
    # Not a rich Table, which would fold a file's row over several lines.
    for name, column in zip(names, zip(*lines, strict=True), strict=True):
        numeric = any(isinstance(record[name], int | float) for record in records)
        width = max(text.cell_len for text in column)
        for text in column:
            text.align("right" if numeric else "left", width)
    for texts in lines:
        line = Text("  ").join(texts)
        line.rstrip()
        results.print(line, soft_wrap=True)
    say("\n", ", ".join(f"{n} {verdict}" for verdict, n in count_verdicts(rows).items() if n))
    if "comparisons" in names:
        say(f"Costs are for a shuffle of {HEADLINE_LENGTH}, unless they say otherwise.")


def _shown(name: str, record: dict[str, Any]) -> Text:
    cell = record[name]
    if cell is None:
        return Text()
    text = format(cell, {int: ",", float: ".2f"}.get(type(cell), ""))
    if name == "comparisons" and record["length"] != HEADLINE_LENGTH:
        text += f" (of {record['length']})"
    return Text(" ".join(printable(text).split()), COLOURS[cell] if name == "verdict" else "")
