"""From source to code, by way of the policy."""

import ast
import sys
from types import CodeType, FrameType
from typing import Any, Literal

from sandbox import policy
from sandbox.inside import clock, guards, library

# The file names of untrusted code. Errors give lines in the first.
PROGRAM, DRIVER, LOADED = FILENAMES = ("<program>", "<driver>", "<loaded>")
VALUE = "<value>"
"""The hidden global that receives the value of the last expression."""

_COMPILER_DEPTH = 3000
_CONSTANTS: dict[object, object] = {
    policy.TYPE: type,
    policy.OWN: guards.OWN,
    policy.GUARD: guards.guard,
    policy.CHECKED: lambda owner: guards.Checked((owner,)),
    policy.FORMAT: guards.guard_format,
    policy.PATTERNS: guards.Patterns,
    policy.CHECKPOINT: clock.checkpoint,
}


def compile_source(
    source: str,
    filename: str,
    mode: Literal["exec", "eval", "skip_errors"] = "exec",
    *,
    main: bool = False,
    exposed: bool = False,
    keep_value: bool = False,
) -> CodeType:
    """Raises SyntaxError or PolicyError."""
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _COMPILER_DEPTH))
    try:
        if mode == "eval":
            expression = ast.parse(source.lstrip(" \t"), filename, "eval")
            tree = ast.Module([ast.copy_location(ast.Expr(expression.body), expression.body)], [])
        else:
            tree = policy.parse(source, filename)
        rules = policy.Policy(library.views, main=main, exposed=exposed)
        rules.apply(tree)
        if keep_value and tree.body and isinstance(last := tree.body[-1], ast.Expr):
            at = policy.location(last)
            tree.body[-1] = ast.Assign([ast.Name(VALUE, ast.Store(), **at)], last.value, **at)
        if mode == "skip_errors":
            tree.body = [_forgiving(statement, rules) for statement in tree.body]
        code = compile(expression if mode == "eval" else tree, filename, _MODES[mode], 0, True)
        return _link(code) if rules.guarded else code
    except RecursionError:
        raise SyntaxError(policy.TOO_DEEP) from None
    finally:
        sys.setrecursionlimit(depth)


_MODES: dict[str, Any] = {"exec": "exec", "eval": "eval", "skip_errors": "exec"}


def _forgiving(statement: ast.stmt, rules: policy.Policy) -> ast.stmt:
    match statement:
        case ast.ImportFrom("__future__") | ast.Expr(ast.Constant()):
            return statement
    at = policy.location(statement)
    body: list[ast.stmt] = [ast.Expr(rules.call(policy.CHECKPOINT, statement), **at)]
    return ast.Try([statement], [ast.ExceptHandler(None, None, body, **at)], [], [], **at)


def _link(code: CodeType) -> CodeType:
    """Put the checks in their placeholders' places."""
    constants = [
        _link(value) if type(value) is CodeType else _CONSTANTS.get(value, value)
        for value in code.co_consts
    ]
    return code.replace(co_consts=tuple(constants))


def line_of(error: BaseException) -> int | None:
    """The innermost line of the job's source that the exception passed through."""
    line = None
    entry = vars(BaseException)["__traceback__"].__get__(error)
    while entry is not None:
        if entry.tb_frame.f_code.co_filename == PROGRAM:
            line = entry.tb_lineno
        entry = entry.tb_next
    return line


def line_running(frame: FrameType | None) -> int | None:
    while frame is not None and frame.f_code.co_filename != PROGRAM:
        frame = frame.f_back
    return None if frame is None else frame.f_lineno
