"""What the top-level statements of a prompt, an answer or a test amount to."""

import ast
import re
from typing import TypeGuard

from synth.syntax import Definition, names_bound, parse


def statements(source: str) -> list[ast.stmt] | None:
    """The top-level statements, or None if the source is not Python."""
    try:
        return parse(source).body
    except SyntaxError:
        return None


def finished_part(prompt: str) -> str:
    """The prompt, less its last definition if that breaks off in mid-statement."""
    starts = [match.start() for match in re.finditer(r"^(?:def|class|async|@)", prompt, re.M)]
    cuts = (prompt[:end] for end in [len(prompt), *reversed(starts)])
    return next((cut for cut in cuts if statements(cut) is not None), "")


def names_defined(statement: ast.stmt) -> set[str]:
    """The globals that a top-level statement sets."""
    return {statement.name} if isinstance(statement, Definition) else names_bound([statement])


def is_main_guard(statement: ast.stmt) -> TypeGuard[ast.If]:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def is_stub(statement: ast.stmt) -> bool:
    """Whether this is a function with no body yet, or a class that has such a method."""
    if isinstance(statement, ast.ClassDef):
        return any(map(is_stub, statement.body))
    return isinstance(statement, Definition) and all(
        isinstance(line, ast.Pass)
        or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in statement.body
    )
