"""`synth verify`: check a function against a reference, or check sorts and measure their cost."""

import csv as csv_format
import json as json_format
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators
from rich.progress import track
from rich.text import Text

from sandbox import Sandbox
from synth.cli.app import Repeated, notices, printable, results
from synth.support.errors import InputError
from synth.support.outputs import inert, picture_format, require_writable, write_output
from synth.verification import FileReport, Report, plot_profile, trace_picture, verify_files
from synth.verification.sorts.batch import expand
from synth.verification.sorts.domains import Elements
from synth.verification.sorts.profile import HEADLINE_LENGTH
from synth.verification.sorts.verify import EffortName
from synth.verification.sorts.wording import cells, describe
from synth.verification.sources import read_location, split_location

COLOURS = {
    "proved": "green",
    "passed": "green",
    "stalled": "red",
    "refuted": "red",
    "error": "yellow",
}
COLUMNS = ["file", *cells(Report("passed", ""))]
SORT_OPTIONS = "--elements, --reverse, --require, --effort, --plot, --trace and --csv"
NOT_IN_TABLE = "length", "unmet", "counterexample"


def command(
    *files: str,
    function: str | None = None,
    against: str | None = None,
    spec: str | None = None,
    examples: Path | None = None,
    assume: Repeated = (),
    elements: Elements = "ints",
    reverse: bool = False,
    key: str | None = None,
    require: Repeated = (),
    effort: EffortName = "full",
    plot: Path | None = None,
    trace: Path | None = None,
    modules: Repeated = (),
    seed: int = 0,
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    csv: bool = False,
    json: bool = False,
) -> int:
    """Check any function against a reference, or check sorts and measure their cost.

    Args:
        files: FILE, FILE:FUNCTION, or a folder. A file holds Python, or a network's pairs of wires.
        function: The function to check in each file that names none.
        against: The reference, as FILE or FILE:FUNCTION. Without this or --spec, it is a sort.
        spec: A Task to check against, as FILE.py or FILE.py:NAME. That file is trusted.
        examples: A file of inputs for the reference, as `synth run` reads. Outputs are optional.
        assume: A precondition, as an expression over the reference's parameters.
        elements: What the lists hold. Naturals are 0 to 1,000.
        reverse: Expect descending order.
        key: The function by which the output must be in order, such as 'lambda r: r.age'.
        require: Any of stable, in-place and nlogn, with commas between.
        effort: light tries fewer and shorter lists, and takes no profile.
        plot: Draw cost against length, into a .png, .svg or .pdf file.
        trace: Draw an in-place sort at work, likewise.
        modules: A further module that the code may import, such as sympy.
        seed: Chooses the inputs.
        workers: Cores to use; all of them by default.
        csv: Print one row for each file, as CSV.
        json: Print one JSON object.
    """
    if against or spec:
        if reverse or require or plot or trace or csv or (elements, effort) != ("ints", "full"):
            raise InputError(f"{SORT_OPTIONS} are for sorts, not for --against or --spec")
        if len(files) != 1:
            raise InputError("name one file to verify: synth verify FILE[:FUNCTION] --against ...")
        code = (
            f"{files[0]}:{function}" if function and not split_location(files[0])[1] else files[0]
        )
        given = {"spec": spec, "examples": examples or (), "assume": assume, "seed": seed}
        return _verify_function(code, against, given, modules, json)
    if examples or assume:
        raise InputError("--examples and --assume need a reference; name it with --against")
    specs = expand(files)
    single = len(files) == 1 and specs == list(files)
    if not specs:
        raise InputError("name a file to verify: synth verify FILE[:FUNCTION] ...")
    if csv and json:
        raise InputError("choose one of --csv and --json")
    for picture in filter(None, (plot, trace)):
        if not single:
            raise InputError("--plot and --trace draw one sort, so name one file")
        picture_format(picture)
        require_writable(picture, inputs=specs)

    options: dict[str, Any] = {"elements": elements, "reverse": reverse, "key": key, "seed": seed}
    pending = verify_files(
        specs,
        function=function,
        workers=workers,
        modules=modules,
        require=require,
        effort=effort,
        profile=True if plot else None,
        **options,
    )
    if notices.is_terminal and not single:
        rows = list(track(pending, "verifying", len(specs), console=notices, transient=True))
    else:
        rows = list(pending)
    if csv:
        _print_csv(rows)
    elif single:
        _print_one(rows[0], json)
    elif json:
        print(json_format.dumps({"files": [row.as_json() for row in rows], **_counts(rows)}))
    else:
        _print_table(rows)
    if rows[0].report:
        _draw(rows[0].file, rows[0].report, plot, trace, modules, options)
    return max(2 if row.report is None else 0 if row.report.ok else 1 for row in rows)


def _verify_function(
    code: str, against: str | None, options: dict[str, Any], modules: Repeated, json: bool
) -> int:
    from synth.verification.functions.verify import verify

    with Sandbox(workers=1, modules=modules) as box:
        report = verify(Path(code), Path(against) if against else None, sandbox=box, **options)
    if json:
        print(json_format.dumps({"file": code, **report.as_json()}))
    else:
        _print_verdict(report.verdict, str(report))
    return 0 if report.ok else 1


def _draw(
    spec: str,
    report: Report,
    plot: Path | None,
    trace: Path | None,
    modules: Repeated,
    options: dict[str, Any],
) -> None:
    if plot and report.profile:
        title = f"The work that {report.function or 'the sort'} does on each shape of list"
        write_output(plot, plot_profile(report.profile, title=title, format=picture_format(plot)))
    elif plot:
        notices.print("no plot: only a program that passes has a profile")
    if trace and report.call:
        source, _ = read_location(spec)
        format = picture_format(trace)
        with Sandbox(workers=1, modules=modules) as box:
            drawn = trace_picture(
                source, function=report.call, format=format, sandbox=box, **options
            )
        write_output(trace, drawn)
    elif trace:
        notices.print("no trace: that is for programs")


def _print_one(row: FileReport, json: bool) -> None:
    if row.report is None:
        place = "" if row.error_names_file else f"{row.file}: "
        raise InputError(printable(f"{place}{row.error}"))
    if json:
        print(json_format.dumps(row.as_json()))
        return
    _print_verdict(row.report.verdict, describe(row.report))


def _print_verdict(verdict: str, description: str) -> None:
    text = Text(printable(description))
    text.stylize(f"bold {COLOURS[verdict]}", 0, len(verdict))
    results.print(text, soft_wrap=True)


def _cells(row: FileReport) -> dict[str, Any]:
    found = cells(row.report) if row.report else {"verdict": "error", "remarks": row.error}
    return {**dict.fromkeys(COLUMNS), "file": row.file, **found}


def _counts(rows: Iterable[FileReport]) -> dict[str, int]:
    counts = Counter(dict.fromkeys([*COLOURS, "unmet"], 0))
    for row in rows:
        counts[row.report.verdict if row.report else "error"] += 1
        counts["unmet"] += bool(row.report and row.report.unmet)
    return counts


def _print_csv(rows: list[FileReport]) -> None:
    writer = csv_format.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        texts = ("" if cell is None else printable(str(cell)) for cell in _cells(row).values())
        writer.writerow(map(inert, texts))


def _print_table(rows: list[FileReport]) -> None:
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
    results.print()
    results.print(", ".join(f"{count} {name}" for name, count in _counts(rows).items() if count))
    if "comparisons" in names:
        results.print(f"Costs are for a shuffle of {HEADLINE_LENGTH}, unless they say otherwise.")


def _shown(name: str, record: dict[str, Any]) -> Text:
    cell = record[name]
    if cell is None:
        return Text()
    text = format(cell, {int: ",", float: ".2f"}.get(type(cell), ""))
    if name == "comparisons" and record["length"] != HEADLINE_LENGTH:
        text += f" (of {record['length']})"
    return Text(" ".join(printable(text).split()), COLOURS[cell] if name == "verdict" else "")
