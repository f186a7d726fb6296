"""`synth exec`: run one file in the sandbox."""

import ast
import json as json_format
import re
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, TextIO

from cyclopts import Parameter

from sandbox import Job, Limits, Result, Sandbox
from synth.cli.options import Json, Modules, Waive
from synth.cli.terminal import print_json, printable
from synth.support.errors import InputError
from synth.support.files import read_text

DEFAULTS = Limits()
EXAMPLE_ARGS = "\"[3, 1], 'text'\""


def command(
    file: Path,
    /,
    *,
    timeout: Annotated[float, Parameter(alias="--timeout-s")] = DEFAULTS.timeout_s,
    memory_mb: float = DEFAULTS.memory_mb,
    output_kb: float = DEFAULTS.output_kb,
    value_kb: float = DEFAULTS.value_kb,
    source_kb: float = DEFAULTS.source_kb,
    call: str | None = None,
    args: Annotated[str, Parameter(show_default=False, allow_leading_hyphen=True)] = "",
    seed: int = 0,
    modules: Modules = (),
    waive: Waive = (),
    json: Json = False,
) -> int:
    """Run a Python file in the sandbox, as a script.

    If the program names input or stdin, standard input is first read to its end and passed on.

    Args:
        file: The program.
        timeout: Seconds of CPU time.
        memory_mb: Memory, beyond what an idle worker has.
        output_kb: Standard output and standard error together.
        value_kb: The returned value.
        source_kb: The length of the program.
        call: Call this function and print its value, instead of running the file as __main__.
        args: Its arguments, as Python literals with commas between: "[3, 1, 2], 'a'".
        seed: Seeds the random module.
    """
    if args and not call:
        raise InputError("--args needs --call, with the name of the function that takes them")
    if call and (written := re.fullmatch(r"\s*([\w.]+)\((.*)\)\s*", call, re.DOTALL)):
        flags = shlex.join(["--call", written[1], "--args", written[2]])
        raise InputError(f"--call takes only the function's name; write {flags}")
    try:
        limits = Limits(
            timeout_s=timeout,
            memory_mb=memory_mb,
            output_kb=output_kb,
            value_kb=value_kb,
            source_kb=source_kb,
        )
        # A file that is only too long for the limit is the sandbox's to reject.
        source = read_text(file, limit_mb=max(64, source_kb / 1024))
        stdin = _read_stdin(limits) if re.search(r"\b(input|stdin)\b", source) else ""
        job = Job(source, call=call, args=_literals(args), stdin=stdin, main=not call, seed=seed)
        with Sandbox(limits, workers=1, modules=modules, waive=waive) as box:
            result = box.run(job)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    if json:
        print_json(_as_json(result))
    else:
        _show(result, file, called=bool(call))
    return int(not result.ok)


def _literals(text: str) -> list[Any]:
    try:
        return list(ast.literal_eval(f"[{text}]"))
    except (SyntaxError, TypeError, ValueError, MemoryError, RecursionError):
        raise InputError(
            f"--args must be Python literals, as in {EXAMPLE_ARGS}, not {text!r}"
        ) from None


def _read_stdin(limits: Limits) -> str:
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        print("Type the program's input, then Ctrl-D.", file=sys.stderr)
    most = int(limits.memory_mb * 2**20)
    if len(text := sys.stdin.read(most + 1)) > most:
        raise InputError(f"standard input is larger than --memory-mb, {limits.memory_mb:g} MB")
    return text.removeprefix("\ufeff")


def _show(result: Result, file: Path, *, called: bool) -> None:
    _pass_on(result.stdout, sys.stdout)
    if called and result.ok:
        _pass_on(_repr(result.value) + "\n", sys.stdout)
    _pass_on(result.stderr, sys.stderr)
    if result.error:
        print(printable(f"{file}: {result.status}: {result.error}"), file=sys.stderr)


def _pass_on(text: str, stream: TextIO) -> None:
    """Unchanged into a pipe or a file, and without its control characters to a terminal."""
    print(printable(text) if stream.isatty() else text, end="", file=stream, flush=True)


def _as_json(result: Result) -> dict[str, Any]:
    """A value that JSON cannot hold is given as its repr."""
    try:
        value = json_format.loads(json_format.dumps(result.value, allow_nan=False))
    except (TypeError, ValueError):
        value = _repr(result.value)
    return {
        "status": result.status,
        "value": value,
        "stdout": result.stdout,
        "stderr": result.stderr,
        "error": asdict(result.error) if result.error else None,
        "cpu_s": result.cpu_s,
    }


def _repr(value: object) -> str:
    try:
        return repr(value)
    except ValueError:
        return f"<a value with an integer of over {sys.get_int_max_str_digits()} digits>"
