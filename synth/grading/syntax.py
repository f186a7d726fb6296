"""Questions about source that is parsed here, and never run here."""

import ast
import re
import warnings
from collections.abc import Iterable
from typing import TypeGuard

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom


def parse(source: str) -> ast.Module:
    """Like `ast.parse`, but quiet, and every way of failing is a `SyntaxError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too deeply nested") from None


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


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    return {
        node.id
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }


def names_bound(nodes: Iterable[ast.AST]) -> set[str]:
    """Every name that is given a value, in any scope."""
    names = set()
    for root in nodes:
        for node in ast.walk(root):
            if isinstance(node, ast.Name):
                if not isinstance(node.ctx, ast.Load):
                    names.add(node.id)
            elif isinstance(node, ast.arg):
                names.add(node.arg)
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name.partition(".")[0])
            elif name := getattr(node, "name", None):  # definitions, `except ... as`, patterns
                names.add(name)
    return names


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
