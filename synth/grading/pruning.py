"""Blanking what an answer never runs, so that the policy does not refuse it for that.

Models leave demonstrations behind: a `main` that opens a file, an `import doctest`, a class of unit
tests. Under human-eval these do no harm.
"""

import ast
import sys
from collections.abc import Iterator

from sandbox.allowed import MODULES
from synth.source.cutting import Cut, blanked, is_main_guard, names_defined, needed
from synth.source.syntax import Import, names_bound, names_read, parse

_INSTALLED = sys.stdlib_module_names | {"numpy"}  # human-eval itself needs numpy
_BY_NAME = {"eval", "exec", "globals", "locals", "vars"}


def prune(source: str, wanted: set[str]) -> str | None:
    """The source less what `wanted` cannot reach, on the same lines. None if nothing goes."""
    try:
        body = parse(source, checked=True).body
    except SyntaxError:
        return None
    used = names_reached(body, wanted)
    cuts = [] if used & _BY_NAME else list(_cuts(body, used))
    return blanked(source, cuts) if cuts else None


def names_reached(body: list[ast.stmt], wanted: set[str]) -> set[str]:
    """The names that are read by what runs at the top level, and by all that it or a test calls."""
    deferred: list[ast.stmt] = []
    running: list[ast.AST] = []
    for statement in body:
        if is_main_guard(statement):
            running += statement.orelse
        elif isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
            deferred.append(statement)
            running += filter(None, (statement.args, statement.returns))
        else:
            (deferred if _is_unit_test(statement) else running).append(statement)
    used = wanted | names_read(running)
    called = needed(used, deferred, gives=names_defined, reads=lambda s: names_read([s]))
    return used | names_read(called)


def _is_unit_test(statement: ast.stmt) -> bool:
    bases = statement.bases if isinstance(statement, ast.ClassDef) else []
    return any(getattr(base, "attr", getattr(base, "id", "")) == "TestCase" for base in bases)


def _cuts(body: list[ast.stmt], used: set[str]) -> Iterator[Cut]:
    for statement in body:
        if is_main_guard(statement):
            yield statement.body, ""
        elif isinstance(statement, Import):
            yield from _without_unused(statement, used)
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            if statement.name in used or statement.decorator_list:
                continue
            if isinstance(statement, ast.FunctionDef):
                yield statement.body, ""
            elif _is_unit_test(statement):
                yield [statement], ""


def _without_unused(statement: Import, used: set[str]) -> Iterator[Cut]:
    """An import that CPython would fail on stays, and so does one of the allowed modules."""

    def is_idle(alias: ast.alias) -> bool:
        module = alias.name
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
        is_foreign = module not in MODULES and module.partition(".")[0] in _INSTALLED
        return is_foreign and not names_bound([alias]) & (used | {"*"})

    kept = [alias for alias in statement.names if not is_idle(alias)]
    if kept != statement.names:
        statement.names = kept
        yield [statement], f"{ast.unparse(statement)}; " if kept else ""
