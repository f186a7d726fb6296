"""From source to code, by way of the policy."""

import ast
import warnings
from collections.abc import Container
from types import CodeType
from typing import Any, Literal

from sandbox import allowed
from sandbox.model import Error
from sandbox.policy.checks import Checks, location
from sandbox.policy.plain import compile_plain
from sandbox.policy.restrictions import Restrictions
from sandbox.policy.rules import FILENAMES, PolicyError, describe_refusal

Mode = Literal["exec", "eval", "keep value", "skip errors"]
Translation = tuple[list[CodeType], bool]
"""The parts to run in turn, and whether they hold placeholders. Only "keep value" makes two, so
that the second gives the value of a last expression."""

_TOO_DEEP = "the source is too large or too deeply nested to compile"


def translate(
    source: str, filename: str, mode: Mode, modules: Container[str], *, main: bool, exposed: bool
) -> Translation:
    """Raises SyntaxError or PolicyError."""
    source = (source.lstrip(" \t") if mode == "eval" else source).removeprefix("\ufeff")
    if mode != "skip errors" and (
        parts := compile_plain(source, filename, mode, () if exposed else modules)
    ):
        return parts, False
    kind = "eval" if mode == "eval" else "exec"
    try:
        trees = [(tree := _parse(source, filename, kind), kind)]
        rules = Restrictions(modules, main=main, exposed=exposed, hold="__del__" not in source)
        rules.apply(tree)
        if mode == "keep value" and tree.body and type(tree.body[-1]) is ast.Expr:
            trees.append((ast.Expression(tree.body.pop().value), "eval"))
        elif mode == "skip errors":
            tree.body = [_forgiving(statement, rules.checks) for statement in tree.body]
        parts = [compile(tree, filename, kind, 0, True) for tree, kind in trees]
    except RecursionError:
        raise SyntaxError(_TOO_DEEP) from None
    return parts, rules.checks.has_placeholders


def refusal(source: str) -> Error | None:
    """Check and compile the source in this process, and throw the code away."""
    source, filename = source.removeprefix("\ufeff"), FILENAMES[0]
    try:
        with warnings.catch_warnings(action="ignore"):
            if not compile_plain(source, filename, "exec", allowed.MODULES):
                Restrictions(allowed.MODULES, main=False).apply(_parse(source, filename, "exec"))
                compile(source, filename, "exec", dont_inherit=True)
    except (SyntaxError, PolicyError) as error:
        return Error(*describe_refusal(error))
    except (RecursionError, MemoryError):
        return Error("SyntaxError", _TOO_DEEP)
    return None


def _parse(source: str, filename: str, kind: str) -> Any:
    try:
        return compile(source, filename, kind, ast.PyCF_ONLY_AST, True)
    except ValueError as error:  # A null byte, or a lone surrogate.
        raise SyntaxError(str(error)) from None
    except (RecursionError, MemoryError):
        raise SyntaxError(_TOO_DEEP) from None
    except SystemError:  # Before 3.11.8, if another of the caller's threads parsed (gh-106905).
        return compile(source, filename, kind, ast.PyCF_ONLY_AST, True)


def _forgiving(statement: ast.stmt, checks: Checks) -> ast.stmt:
    match statement:
        case ast.ImportFrom("__future__") | ast.Expr(ast.Constant()):
            return statement
    at = location(statement)
    handler = ast.ExceptHandler(None, None, [checks.checkpoint(statement)], **at)
    return ast.Try([statement], [handler], [], [], **at)
