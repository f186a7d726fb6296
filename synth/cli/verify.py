"""`synth verify`: check a function against a reference, or check sorts and measure their cost."""

from pathlib import Path
from typing import Any

from rich.progress import track

from sandbox import Sandbox
from synth.cli.options import Json, Modules, Repeated, Workers
from synth.cli.terminal import notices, notify, print_json
from synth.cli.verdicts import count_verdicts, print_csv, print_table, print_verdict
from synth.support.errors import InputError
from synth.support.outputs import picture_format, require_writable, write_output
from synth.verification import FileReport, Report, plot_profile, trace_picture, verify_files
from synth.verification.sorts.batch import expand
from synth.verification.sorts.domains import Elements
from synth.verification.sorts.verify import EffortName
from synth.verification.sorts.wording import describe
from synth.verification.sources import read_location, split_location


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
    modules: Modules = (),
    seed: int = 0,
    workers: Workers = None,
    csv: bool = False,
    json: Json = False,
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
        seed: Chooses the inputs.
        csv: Print one row for each file, as CSV.
    """
    if against or spec:
        for_sorts = {"reverse": reverse, "key": key, "require": require, "plot": plot, "csv": csv}
        for_sorts |= {"trace": trace, "elements": elements != "ints", "effort": effort != "full"}
        if flags := [f"--{name}" for name, value in for_sorts.items() if value]:
            raise InputError(f"leave out {' and '.join(flags)}: such options are for sorts")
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
        print_csv(rows)
    elif single:
        _print_one(rows[0], json)
    elif json:
        print_json({"files": [row.as_json() for row in rows], **count_verdicts(rows)})
    else:
        print_table(rows)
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
        print_json({"file": code, **report.as_json()})
    else:
        print_verdict(report.verdict, str(report))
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
        notify("no plot: only a program that passes has a profile")
    if trace and report.call:
        source, _ = read_location(spec)
        format = picture_format(trace)
        with Sandbox(workers=1, modules=modules) as box:
            drawn = trace_picture(
                source, function=report.call, format=format, sandbox=box, **options
            )
        write_output(trace, drawn)
    elif trace:
        notify("no trace: that is for programs")


def _print_one(row: FileReport, json: bool) -> None:
    if row.report is None:
        place = "" if row.error_names_file else f"{row.file}: "
        raise InputError(f"{place}{row.error}")
    if json:
        print_json(row.as_json())
        return
    print_verdict(row.report.verdict, describe(row.report))
