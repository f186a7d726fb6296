"""The driver that asks a problem's own checker about an output, in a process of their own."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import Any

FILES = "input.txt", "correct_output.txt", "solution_output.txt"


def drive(program: Any, name: str, arguments: list[Any]) -> Any:
    if not name:
        printed = run_script(program, dict(zip(FILES, arguments, strict=True)))
        return float(printed.split()[0]) in (1, 100)  # The full score, on either scale.
    program.mute()
    check = program.load()[name]
    try:
        return check(*arguments)
    except (AssertionError, ArithmeticError, LookupError, ValueError, StopIteration):
        return False  # A malformed output does this.


def run_script(program: Any, files: dict[str, str]) -> Any:
    def open_file(file: str, mode: str = "r", *_: object, **__: object) -> Any:
        return io.BytesIO(files[file].encode()) if "b" in mode else io.StringIO(files[file], None)

    program.argv(*files)
    with suppress(SystemExit):
        program.load(into={"open": open_file})
    return program.output()
