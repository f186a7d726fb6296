"""Rewriting a problem's tests so that each reports its outcome, and a failure its values.

    assert f(xs) == sorted(xs)

becomes

    _before_xs = _snapshot(xs)
    with _test(0):
        assert (_actual := f(xs)) == (_expected := sorted(_before_xs)), _miss(_actual, _expected)

The driver provides `_test`, `_snapshot`, `_miss` and `_returned`.
"""

import ast
import re
from textwrap import dedent

from synth import syntax
from synth.syntax import Definition, names_bound, names_read


def instrument(module: ast.Module, source: str, answer: set[str]) -> list[str]:
    """Rewrite the module in place, given the names that lead to the answer. Returns each test.

    A test is a statement of `check`, or of the module, that can fail: a loop counts as one.
    """
    functions = {s.name: s for s in module.body if isinstance(s, ast.FunctionDef)}
    scopes: list[ast.Module | ast.FunctionDef] = [module]
    if _called(module.body[-1]) == "check" and "check" in functions:
        scopes.insert(0, functions.pop("check"))
    checkers = {name for name, function in functions.items() if _holds_check(function)}
    tests = [
        statement
        for scope in scopes
        for statement in scope.body
        if _runs(statement)
        and (_holds_check(statement) or (checkers and checkers & names_read([statement])))
    ]
    lines = re.split(r"\r\n?|\n", source)
    texts = [dedent("\n".join(lines[test.lineno - 1 : test.end_lineno])).strip() for test in tests]
    if not tests and len(scopes) > 1 and not _only_reckons(scopes[0]):
        tests, texts = module.body[-1:], [ast.unparse(module.body[-1])]

    _explain_asserts(module.body, answer)
    numbers = {test: number for number, test in enumerate(tests)}
    for scope in scopes:
        scope.body = [_marked(s, numbers[s]) if s in numbers else s for s in scope.body]
    return texts


def _holds_check(root: ast.AST) -> bool:
    """Whether it raises, or asserts something other than `True`."""
    return any(
        isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and not _is_true(node.test))
        for node in ([root] if isinstance(root, ast.Assert) else ast.walk(root))
    )


def _only_reckons(check: ast.AST) -> bool:
    """Whether it works out a verdict that nothing looks at: returned, or simply dropped."""
    nodes = list(ast.walk(check))
    if any("assert" in (_called(node) or "").lower() for node in nodes):
        return False
    returned = any(isinstance(node, ast.Return) and node.value for node in nodes)
    return returned or any(type(n) is ast.Expr and type(n.value) is ast.Compare for n in nodes)


def _runs(statement: ast.stmt) -> bool:
    is_main_guard = isinstance(statement, ast.If) and "__name__" in names_read([statement.test])
    return not (is_main_guard or isinstance(statement, Definition))


def _is_true(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and bool(node.value)


def _marked(statement: ast.stmt, number: int) -> ast.With:
    return ast.With([ast.withitem(_call("_test", ast.Constant(number)))], [statement], lineno=0)


def _explain_asserts(body: list[ast.stmt], answer: set[str]) -> None:
    rewritten: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Assert):
            if not _is_true(statement.test):
                _explain(statement, rewritten, answer)
        else:
            clauses = [*getattr(statement, "handlers", []), *getattr(statement, "cases", [])]
            for holder in [statement, *clauses]:
                for field in ("body", "orelse", "finalbody"):
                    _explain_asserts(getattr(holder, field, []), answer)
        rewritten.append(statement)
    body[:] = rewritten


def _explain(check: ast.Assert, earlier: list[ast.stmt], answer: set[str]) -> None:
    """Make a failure of the assert carry its two values. Snapshots are added to `earlier`."""
    message = [check.msg] if check.msg else []
    sides = _sides(check.test)
    if sides is None:
        negated = isinstance(check.test, ast.UnaryOp) and isinstance(check.test.op, ast.Not)
        direct = _called(getattr(check.test, "operand", check.test)) in answer
        expected = ast.Constant(not negated if direct else None)
        check.msg = _call("_miss", _call("_returned"), expected, *message)
        return
    source = earlier[-1] if earlier and isinstance(earlier[-1], ast.Assign) else None
    if source and names_read([source]) & answer:
        answer = answer | names_bound([source])
    else:
        source = None
    actual, wanted = sides
    if _called(actual) not in answer and names_read([wanted]) & answer:
        actual, wanted = sides if names_read([actual]) & answer else (wanted, actual)
    _protect(actual, wanted, source, earlier, answer)
    _Namer({actual: "_actual", wanted: "_expected"}).visit(check)
    check.msg = _call("_miss", syntax.name("_actual"), syntax.name("_expected"), *message)


def _sides(test: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two values that a test wants equal, or close."""
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return left, right
        case ast.Compare(
            ast.Call(args=[ast.BinOp(left, ast.Sub(), right)]) as call, [ast.Lt() | ast.LtE()]
        ) if _called(call) in ("abs", "fabs"):
            return left, right
        case ast.Call(args=[left, right]) if _called(test) in ("isclose", "allclose"):
            return left, right
    return None


def _protect(
    actual: ast.expr,
    wanted: ast.expr,
    source: ast.Assign | None,
    earlier: list[ast.stmt],
    answer: set[str],
) -> None:
    """Have an expected value that is worked out from the arguments see them as they were.

    Otherwise `xs.clear(); return []` would pass `f(xs) == sorted(xs)`.
    """
    if isinstance(wanted, ast.Name | ast.Constant):
        return
    inputs = names_read([wanted])
    if not inputs or inputs & answer:
        return
    if source and not names_bound([source]) & names_read([actual]):
        source = None
    calls = [n for n in ast.walk(source or actual) if isinstance(n, ast.Call)]
    given = [[*call.args, *call.keywords] for call in calls if _called(call) in answer]
    given_names = {name for arguments in given for name in names_read(arguments)}
    shared = (inputs & given_names) - names_bound([actual, wanted, source or actual])
    for name in sorted(shared):
        target = ast.Name(f"_before_{name}", ast.Store())
        snapshot = ast.Assign([target], _call("_snapshot", syntax.name(name)), lineno=0)
        earlier.insert(len(earlier) - bool(source), snapshot)
    for node in ast.walk(wanted):
        if isinstance(node, ast.Name) and node.id in shared:
            node.id = f"_before_{node.id}"


class _Namer(ast.NodeTransformer):
    """Wraps chosen expressions in `name := ...`."""

    def __init__(self, names: dict[ast.AST, str]) -> None:
        self.names = names

    def visit(self, node: ast.AST) -> ast.AST:
        if node in self.names and isinstance(node, ast.expr):
            return ast.NamedExpr(ast.Name(self.names[node], ast.Store()), node)
        return self.generic_visit(node)


def _called(node: ast.AST) -> str | None:
    """The name of the function, if this is a call or a statement that is one."""
    match node:
        case ast.Expr(value):
            return _called(value)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return None


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(syntax.name(name), list(arguments), [])
