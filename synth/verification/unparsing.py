"""A module that was cut down or instrumented, as text whose errors keep the user's lines."""

import ast
from dataclasses import replace
from typing import NamedTuple

from sandbox import Error
from synth.source.syntax import Import, parse


class Unparsed(NamedTuple):
    text: str
    lines: dict[int | None, int]
    """From a line of `text` to the line of the user's file."""

    def in_file(self, error: Error) -> Error:
        return replace(error, line=self.lines.get(error.line))


def unparse_with(module: ast.AST, addition: str) -> Unparsed:
    """`addition` is source of our own, which follows the module."""
    text = ast.unparse(module)
    new, old = (
        [node.lineno for node in ast.walk(tree) if isinstance(node, ast.stmt)]
        for tree in (parse(text), module)
    )
    return Unparsed(f"{text}\n{addition}\n", dict(zip(new, old, strict=True)))


def imported_modules(module: ast.Module) -> set[str]:
    imports = [node for node in ast.walk(module) if isinstance(node, Import)]
    return {getattr(node, "module", None) or alias.name for node in imports for alias in node.names}
