"""`python -m benchmarks [MODULE[.FUNCTION] ...]`: run benchmarks, and print one table.

A benchmark is a function named `bench_*`, in any module here, that yields figures.
"""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from benchmarks import Figure, print_rows


def selected(names: list[str]) -> Iterator[tuple[str, Callable[[], Iterator[Figure]]]]:
    for name in names or sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py")):
        module, _, only = name.partition(".")
        for attribute, function in vars(import_module(f"benchmarks.{module}")).items():
            short = attribute.removeprefix("bench_")
            if short != attribute and only in ("", short):
                yield f"{module}.{short}", function


def main() -> int:
    """Each benchmark gets a new interpreter, so that none inherits another's memory or caches."""
    print("| Benchmark | What | Target | Measured | Ratio | Met |\n|---|---|---|---|---|---|")
    status = 0
    for name, benchmark in selected(sys.argv[1:]):
        sys.stdout.flush()
        process = get_context("spawn").Process(target=print_rows, args=(name, benchmark))
        process.start()
        process.join()
        if process.exitcode:
            print(f"| `{name}` | failed to run | | | | **no** |")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
