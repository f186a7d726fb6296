"""Rewriting a problem's tests so that each reports its outcome, and a failure its values.

    assert f(x) == 3

becomes

    with _grader_test(0):
        assert (_grader_actual := f(x)) == 3, _grader_miss(actual=_grader_actual, expected=3)
"""

import ast
import re
from collections.abc import Iterator
from textwrap import dedent

from synth.grading.outline import HOOK, hook
from synth.source import syntax
from synth.source.syntax import Definition, called, names_bound, names_read


def instrument(
    module: ast.Module, source: str, from_answer: set[str], counters: set[str]
) -> list[str]:
    """Rewrite the module in place, given the names that lead to the answer. Returns each test.

    A test is a statement of `check`, or of the module, that can fail: a loop counts as one.
    `counters` hold only integers, which no call can change.
    """
    functions = {s.name: s for s in module.body if isinstance(s, ast.FunctionDef)}
    scopes: list[ast.Module | ast.FunctionDef] = [module]
    if called(module.body[-1]) == "check" and "check" in functions:
        scopes.insert(0, functions.pop("check"))
    checkers = {name for name, function in functions.items() if holds_check(function)}
    others = (s for s in module.body if isinstance(s, ast.AsyncFunctionDef | ast.ClassDef))
    checkers |= {s.name for s in others if any(isinstance(n, ast.Assert) for n in ast.walk(s))}
    for _ in functions:
        checkers |= {name for name, each in functions.items() if checkers & names_read([each])}
    tests = [
        statement
        for scope in scopes
        for statement in scope.body
        if not isinstance(statement, Definition)
        and (holds_check(statement) or (checkers and checkers & names_read([statement])))
    ]
    lines = re.split(r"\r\n?|\n", source)
    texts = [dedent("\n".join(lines[test.lineno - 1 : test.end_lineno])).strip() for test in tests]
    if not tests and len(scopes) > 1 and not _only_reckons(scopes[0]):
        tests, texts = module.body[-1:], [ast.unparse(module.body[-1])]

    numbers = {test: number for number, test in enumerate(tests)}
    for scope in scopes:
        scope.body = [_marked(s, numbers[s]) if s in numbers else s for s in scope.body]
    _explain_asserts(module.body, from_answer, counters)
    return texts


def holds_check(root: ast.AST) -> bool:
    """Whether it raises, asserts something other than `True`, or calls an `assert_...`."""
    return any(
        isinstance(node, ast.Raise)
        or (isinstance(node, ast.Assert) and not _is_true(node.test))
        or (isinstance(node, ast.Call) and (called(node) or "").startswith("assert_"))
        for node in ([root] if isinstance(root, ast.Assert) else ast.walk(root))
    )


def names_fed_by(answer: set[str], nodes: list[ast.AST]) -> set[str]:
    """These names, and the variables and parameters that are given values made from them."""
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    flows: list[tuple[set[str], set[str]]] = []
    for node in nodes:
        match node:
            case ast.Assign(targets, value):
                flows.append((names_read([value]), names_bound(targets)))
            case ast.Call(ast.Name(name), arguments) if name in functions:
                pairs = zip(arguments, functions[name].args.args, strict=False)
                flows += [(names_read([value]), {parameter.arg}) for value, parameter in pairs]
    fed = set(answer)
    while more := {name for read, bound in flows if read & fed for name in bound} - fed:
        fed |= more
    return fed


def _only_reckons(check: ast.AST) -> bool:
    """Whether it works out a verdict that nothing looks at: returned, or simply dropped."""
    nodes = list(ast.walk(check))
    if any("assert" in (called(node) or "").lower() for node in nodes):
        return False
    returned = any(isinstance(node, ast.Return) and node.value for node in nodes)
    return returned or any(type(n) is ast.Expr and type(n.value) is ast.Compare for n in nodes)


def _is_true(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and bool(node.value)


def _marked(statement: ast.stmt, number: int) -> ast.With:
    return ast.With([ast.withitem(hook("test", ast.Constant(number)))], [statement], lineno=0)


def _explain_asserts(body: list[ast.stmt], answer: set[str], counters: set[str]) -> None:
    rewritten: list[ast.stmt] = []
    for statement in body:
        # A marked assert is explained among its neighbours, one of which may make its value.
        is_marked = isinstance(statement, ast.With) and statement.lineno == 0
        block: list[ast.stmt] = statement.body if is_marked else [statement]  # type: ignore[attr-defined]
        if isinstance(check := block[0], ast.Assert):
            if not _is_true(check.test):
                block += _explain(check, rewritten, answer, counters)
        else:
            clauses = [*getattr(statement, "handlers", []), *getattr(statement, "cases", [])]
            for holder in [statement, *clauses]:
                for field in ("body", "orelse", "finalbody"):
                    _explain_asserts(getattr(holder, field, []), answer, counters)
        rewritten += [statement] if is_marked else block
    body[:] = rewritten


def _explain(
    check: ast.Assert, earlier: list[ast.stmt], answer: set[str], counters: set[str]
) -> list[ast.stmt]:
    """Make a failure of the assert carry its values. Returns the statements to put after it."""
    message, values, recheck = [check.msg] if check.msg else [], {}, list[ast.stmt]()
    if sides := _sides(check.test):
        # A direct call is better evidence than a variable that was once given a result.
        left, right = (2 * (called(s) in answer) or bool(names_read([s]) & answer) for s in sides)
        actual, expected = sides if left >= right else sides[::-1]
        roles = ("left", "right") if left == right else ("actual", "expected")
        values = dict(zip(roles, (actual, expected), strict=True))
        recheck += _recheck(
            check.test, actual, expected, earlier, answer, counters, HOOK + roles[0]
        )
    else:
        match check.test:
            case ast.UnaryOp(ast.Not(), ast.Call() as call) if called(call) in answer:
                values = {"actual": call, "expected": ast.Constant(False)}
            case ast.Call() as call if called(call) in answer:
                values = {"actual": call, "expected": ast.Constant(True)}
            case ast.Compare(ast.Call() as call) if called(call) in answer:
                values = {"actual": call}
    kept = {role: node for role, node in values.items() if not isinstance(node, ast.Constant)}
    _Namer({node: HOOK + role for role, node in kept.items()}).visit(check)
    check.msg = hook("miss", *message, **values | {role: syntax.name(HOOK + role) for role in kept})
    return recheck


def _sides(test: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two values that a test wants equal, or close."""
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return left, right
        case ast.Compare(
            ast.Call(args=[ast.BinOp(left, ast.Sub(), right)]) as call, [ast.Lt() | ast.LtE()]
        ) if called(call) in ("abs", "fabs"):
            return left, right
        case ast.Call(args=[left, right]) if called(test) in ("isclose", "allclose"):
            return None if ast.Starred in (type(left), type(right)) else (left, right)
    return None


def _recheck(
    test: ast.expr,
    actual: ast.expr,
    expected: ast.expr,
    earlier: list[ast.stmt],
    answer: set[str],
    counters: set[str],
    kept_as: str,
) -> Iterator[ast.stmt]:
    """The test again with the arguments as they were, if the call has wiped them out.

    Otherwise `xs.clear(); return []` would pass `f(xs) == sorted(xs)`. The statements that take
    snapshots are added to `earlier`.
    """
    if _only_reads(expected) or not (inputs := names_read([expected])):
        return
    last = next((s for s in reversed(earlier) if not _only_checks(s)), None)
    source = last if isinstance(last, ast.Assign) else None
    if source and not names_bound([source]) & names_read([actual]):
        source = None
    if source and not names_read([source]) & answer:
        source = None
    calls = [n for n in syntax.walk([source or actual, actual]) if isinstance(n, ast.Call)]
    calls = [call for call in calls if called(call) in answer or names_read([call.func]) & answer]
    given = {each for call in calls for each in (*call.args, *call.keywords)}
    arguments = (inputs & names_read(given)) - names_bound([actual, expected, source or actual])
    arguments -= {called(node) for node in ast.walk(expected)} | counters
    if not arguments:
        return
    before = {name: f"{HOOK}before_{name}" for name in sorted(arguments)}
    wiped = []
    is_sort = ast.Constant(called(expected) == "sorted" and len(given) == 1)
    for name, old in before.items():
        snapshot = ast.Assign([ast.Name(old, ast.Store())], hook("snapshot", syntax.name(name)))
        snapshot.lineno = 0
        earlier.insert(earlier.index(source) if source else len(earlier), snapshot)
        wiped.append(hook("is_wiped", syntax.name(old), syntax.name(name), is_sort))
    original = syntax.substitute(expected, {name: syntax.name(old) for name, old in before.items()})
    sides: dict[ast.AST, ast.expr] = {actual: syntax.name(kept_as), expected: original}
    again = syntax.rewrite(test, lambda node: sides.get(node))
    failure = hook("miss", actual=syntax.name(kept_as), expected=original)
    condition = ast.BoolOp(ast.Or(), [*wiped]) if len(wiped) > 1 else wiped[0]
    yield ast.If(condition, [ast.Assert(again, failure)], [])


def _only_checks(statement: ast.stmt) -> bool:
    is_block = isinstance(statement, ast.With | ast.If)
    return isinstance(statement.body[0] if is_block else statement, ast.Assert)  # type: ignore[attr-defined]


def _only_reads(node: ast.expr) -> bool:
    """Whether it only looks at what a call left behind, as `len(a)` and `a[:k]` do."""
    match node:
        case ast.Call(ast.Name("len" | "list" | "tuple"), [inner]):
            return _only_reads(inner)
        case ast.Call(ast.Attribute(inner, "copy")) | ast.Attribute(inner):
            return _only_reads(inner)
        case ast.Subscript(inner, index):
            return _only_reads(inner) and getattr(index, "step", None) is None
    return isinstance(node, ast.Name | ast.Constant)


class _Namer(ast.NodeTransformer):
    """Wraps chosen expressions in `name := ...`."""

    def __init__(self, names: dict[ast.AST, str]) -> None:
        self.names = names

    def visit(self, node: ast.AST) -> ast.AST:
        if node in self.names and isinstance(node, ast.expr):
            return ast.NamedExpr(ast.Name(self.names[node], ast.Store()), node)
        return self.generic_visit(node)
