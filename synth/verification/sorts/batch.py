"""Verifying files, many at once."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os.path import exists, isdir
from pathlib import Path
from typing import Any

from sandbox import Sandbox, SandboxError
from synth.support.errors import InputError
from synth.verification.sorts.locating.questions import Question
from synth.verification.sorts.report import Report
from synth.verification.sorts.verify import parse_requirements, verify_sort
from synth.verification.sources import read_location, split_location


@dataclass(frozen=True)
class FileReport:
    """One file's report, or the reason that it has none."""

    file: str
    report: Report | None = None
    error: str | None = None
    error_names_file: bool = False

    def as_json(self) -> dict[str, Any]:
        fields = self.report.as_json() if self.report else {"verdict": None, "counterexample": None}
        return {"file": self.file, **fields, "error": self.error}


def expand(locations: Iterable[str | Path]) -> list[str]:
    """A folder stands for the Python files in it, at any depth, less hidden ones.

    A run folder stands for its best program.
    """
    files: list[str] = []
    for location in map(str, locations):
        pattern = "best.py" if exists(Path(location, "run.json")) else "*.py"  # noqa: PTH110
        found = sorted(Path(location).rglob(pattern)) if isdir(location) else []  # noqa: PTH112
        visible = [
            path for path in found if "/." not in f"/{path.relative_to(location).as_posix()}"
        ]
        files += [str(path) for path in visible if path.name != "__init__.py"] or [location]
    return files


def verify_files(
    files: Iterable[str | Path],
    *,
    function: str | None = None,
    workers: int | None = None,
    modules: Iterable[str] = (),
    **options: Any,
) -> Iterator[FileReport]:
    """A report for each `FILE[:FUNCTION]`, in order.

    `workers` and `modules` are the sandbox's. The other options are those of `verify_sort`.
    """
    options["require"] = parse_requirements(options.get("require", ()))

    def verify_file(location: str) -> FileReport:
        try:
            source, named = read_location(location)
        except InputError as error:
            return FileReport(location, error=str(error), error_names_file=True)
        try:
            report = verify_sort(source, function=named or function, sandbox=box, **options)
        except Question as question:
            return FileReport(
                location, error=question.about(split_location(location)[0]), error_names_file=True
            )
        except InputError as error:
            return FileReport(location, error=str(error))
        except SandboxError:
            raise
        except Exception as error:  # one odd file must not cost a class its marks
            return FileReport(
                location, error=f"could not be verified: {type(error).__name__}: {error}"
            )
        return FileReport(location, report)

    box = Sandbox(workers=workers, modules=modules)
    # On an interrupt the sandbox closes first, which ends the threads' work.
    with ThreadPoolExecutor(box.workers) as threads, box:
        yield from threads.map(verify_file, expand(files))
