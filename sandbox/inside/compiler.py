"""From source to code, by way of the policy."""

import ast
import marshal
import sys
from types import CodeType, FrameType
from typing import Literal, cast

from sandbox import policy
from sandbox.inside import clock, guards, library

PROGRAM, DRIVER, LOADED = FILENAMES = policy.FILENAMES
VALUE = "<value>"
"""The hidden global that receives the value of the last expression."""

Mode = Literal["exec", "eval", "keep value", "skip errors"]

_COMPILER_DEPTH = 3000
_CONSTANTS: dict[object, object] = {
    policy.TYPE: type,
    policy.OWN: guards.OWN,
    policy.GUARD: guards.guard,
    policy.CHECKED: lambda owner: guards.Checked((owner,)),
    policy.FORMAT: guards.guard_format,
    policy.PATTERNS: guards.Patterns,
    policy.CHECKPOINT: clock.checkpoint,
    policy.REQUIRE: library.require,
}


def compile_source(
    source: str,
    filename: str,
    mode: Mode = "exec",
    *,
    main: bool = False,
    exposed: bool = False,
) -> CodeType:
    """Raises SyntaxError or PolicyError."""
    code, guarded = _translate(source, filename, mode, main, exposed)
    return _link(code) if guarded else code


def dump(source: str, filename: str, mode: Mode, *, main: bool) -> bytes:
    """Compile the source for another process, which will `load` it."""
    return marshal.dumps(_translate(source, filename, mode, main, False))


def load(dumped: bytes) -> CodeType:
    code, guarded = marshal.loads(dumped)
    return _link(code) if guarded else cast(CodeType, code)


def _translate(
    source: str, filename: str, mode: Mode, main: bool, exposed: bool
) -> tuple[CodeType, bool]:
    """The code, and whether it holds placeholders."""
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _COMPILER_DEPTH))
    try:
        kind = "eval" if mode == "eval" else "exec"
        tree = policy.parse(source.lstrip(" \t") if mode == "eval" else source, filename, kind)
        rules = policy.Restrictions(
            library.views, main=main, exposed=exposed, hold="__del__" not in source
        )
        rules.apply(tree)
        if mode == "keep value" and tree.body and type(last := tree.body[-1]) is ast.Expr:
            at = policy.location(last)
            tree.body[-1] = ast.Assign([ast.Name(VALUE, ast.Store(), **at)], last.value, **at)
        elif mode == "skip errors":
            tree.body = [_forgiving(statement, rules) for statement in tree.body]
        return compile(tree, filename, kind, 0, True), rules.guarded
    except RecursionError:
        raise SyntaxError(policy.TOO_DEEP) from None
    finally:
        sys.setrecursionlimit(depth)


def _forgiving(statement: ast.stmt, rules: policy.Restrictions) -> ast.stmt:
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
