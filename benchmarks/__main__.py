"""`python -m benchmarks [MODULE[.FUNCTION] ...]`: run benchmarks, and print one table.

A benchmark is a function named `bench_*`, in any module here, that yields figures.
"""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import Figure, Skip


def selected(names: list[str]) -> Iterator[tuple[str, Callable[[], Iterator[Figure]]]]:
    for name in names or sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py")):
        module, _, only = name.partition(".")
        for attribute, function in vars(import_module(f"benchmarks.{module}")).items():
            short = attribute.removeprefix("bench_")
            if short != attribute and only in ("", short):
                yield f"{module}.{short}", function


def main() -> None:
    print("| Benchmark | What | Target | Measured | Ratio | Met |\n|---|---|---|---|---|---|")
    for name, benchmark in selected(sys.argv[1:]):
        try:
            for figure in benchmark():
                ratio = "" if figure.ratio is None else f"{figure.ratio:.3g}"
                met = {None: "", True: "yes", False: "**no**"}[figure.met]
                cells = f"`{name}`", figure.what, figure.target, figure.measured, ratio, met
                print("|", " | ".join(cells), "|", flush=True)
        except Skip as reason:
            print(f"| `{name}` | skipped: {reason} | | | | |")


main()
