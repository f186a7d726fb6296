"""Measurements beside their targets and peers. Run them with `make bench`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("SYNTH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """One row of the table."""

    what: str
    target: str
    measured: str
    met: bool | None = None
    """None where the figure is only reported."""
    ratio: float | None = None
    """Ours against the peer, where there is one. Above 1 is in our favour."""


class Skip(Exception):
    """The benchmark's data or peer is absent."""


def print_rows(name: str, benchmark: Callable[[], Iterator[Figure]]) -> None:
    try:
        for figure in benchmark():
            ratio = "" if figure.ratio is None else f"{figure.ratio:.3g}"
            met = {None: "", True: "yes", False: "**no**"}[figure.met]
            cells = f"`{name}`", figure.what, figure.target, figure.measured, ratio, met
            print("|", " | ".join(cells), "|", flush=True)
    except Skip as reason:
        print(f"| `{name}` | skipped: {reason} | | | | |", flush=True)


def run_command(program: str, *arguments: object) -> tuple[dict[str, Any], float]:
    """Run `synth` or `robby` as a user would. Returns its `--json` object and the wall seconds."""
    output, seconds = _run(program, *arguments, "--json")
    return json.loads(output), seconds


def wall_seconds(program: str, *arguments: object) -> float:
    """How long a command takes, start-up included."""
    return _run(program, *arguments)[1]


def _run(program: str, *arguments: object) -> tuple[str, float]:
    line = [Path(sys.executable).with_name(program), *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:
        raise RuntimeError(f"{line} failed:\n{done.stderr}")
    return done.stdout, time.perf_counter() - began
