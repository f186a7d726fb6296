"""Prints pip constraints that hold each library at the lowest version pyproject.toml allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
TOOLS = ("test", "bench")
"""Extras for work on the project. They promise users nothing."""


def lowest_versions(project):
    extras = [each for name, each in project["optional-dependencies"].items() if name not in TOOLS]
    for needed in (
        Requirement(line) for lines in [project["dependencies"], *extras] for line in lines
    ):
        lowest = [bound.version for bound in needed.specifier if bound.operator == ">="]
        if not lowest:
            raise SystemExit(f"{needed.name} has no lower bound (>=) in pyproject.toml")
        yield f"{needed.name}=={lowest[0]}"


if __name__ == "__main__":
    print(*lowest_versions(tomllib.loads(PYPROJECT.read_text())["project"]), sep="\n")
