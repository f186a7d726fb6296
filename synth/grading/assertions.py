"""Rewriting a problem's tests so that each reports its outcome, and a failure its values.

    assert f(x) == 3

becomes

    with _grader_test(0):
        assert (_grader_actual := f(x)) == 3, _grader_miss(actual=_grader_actual, expected=3)
"""

import ast
import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from synth.grading.outline import HOOK, hook, is_assert_method
from synth.source import syntax
from synth.source.syntax import Definition, called, names_bound, names_read

_SAMENESS = re.compile(r"assert(?:(?!Not|Less|Greater)\w*Equals?|Is)")


def instrument(
    module: ast.Module,
    source: str,
    from_answer: set[str],
    counters: set[str],
    *,
    beside_units: bool,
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
    if beside_units:  # What only prepares unit tests is no test, and fails the whole run.
        tests = [test for test in tests if test not in module.body or _is_claim(test)]
    lines = re.split(r"\r\n?|\n", source)
    texts = [dedent("\n".join(lines[test.lineno - 1 : test.end_lineno])).strip() for test in tests]
    if not tests and len(scopes) > 1 and not _drops_its_verdict(scopes[0]):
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


def _is_claim(statement: ast.stmt) -> bool:
    if any(isinstance(node, Definition) for node in ast.walk(statement)):
        return False
    return any(isinstance(node, ast.Assert) for node in ast.walk(statement)) or (
        called(statement) or ""
    ).startswith(("check", "test"))


def _variable(node: ast.AST) -> str | None:
    """The name of a variable, where one such as `self.items` counts too."""
    match node:
        case ast.Attribute(ast.Name("self" | "cls"), attribute):
            return f"self.{attribute}"
        case ast.Name(name) if name not in ("self", "cls"):
            return name
    return None


def _variables(trees: Iterable[ast.AST], context: type[ast.expr_context] = ast.Load) -> set[str]:
    nodes = (n for n in syntax.walk(trees) if isinstance(getattr(n, "ctx", None), context))
    return set(filter(None, map(_variable, nodes)))


def oracle_classes(nodes: list[ast.AST], from_answer: set[str]) -> set[str]:
    """The classes whose methods the tests call for themselves, and never show to the answer."""
    oracles = set()
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for kind in (node for node in nodes if isinstance(node, ast.ClassDef)):
        made = names_fed_by({kind.name}, nodes)
        methods = {s.name for s in kind.body if isinstance(s, ast.FunctionDef)}
        is_asked = is_shown = False
        for call in calls:
            owners = _variables([call.func])
            if owners & from_answer or called(call) == "isinstance":
                is_shown |= bool(_variables([*call.args, *call.keywords]) & made)
            elif owners & made:
                is_asked |= called(call) in methods or "__call__" in methods
        if is_asked and not is_shown and not ("__eq__" in methods or kind.decorator_list):
            oracles.add(kind.name)
    return oracles


def names_fed_by(answer: set[str], nodes: list[ast.AST]) -> set[str]:
    """These names, and the variables and parameters that are given values made from them."""
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    flows: list[tuple[set[str], set[str]]] = []
    for node in nodes:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                sides = zip(targets, values, strict=True)
                flows += [(_variables([v]), _variables([t], ast.Store)) for t, v in sides]
            case ast.Assign(targets, value):
                flows.append((_variables([value]), _variables(targets, ast.Store)))
            case ast.FunctionDef(name) if "fixture" in "".join(
                map(ast.unparse, node.decorator_list)
            ):
                flows.append((_variables(node.body), {name}))
            case ast.Call(ast.Name(name), arguments) if name in functions:
                pairs = zip(arguments, functions[name].args.args, strict=False)
                flows += [(names_read([value]), {parameter.arg}) for value, parameter in pairs]
    fed = set(answer)
    while more := {name for read, bound in flows if read & fed for name in bound} - fed:
        fed |= more
    return fed


def _drops_its_verdict(check: ast.AST) -> bool:
    """Whether it works out a verdict that nothing looks at: returned, or simply dropped."""
    nodes = list(ast.walk(check))
    if any("assert" in (called(node) or "").lower() for node in nodes):
        return False
    returned = any(isinstance(node, ast.Return) and node.value for node in nodes)
    return returned or any(type(n) is ast.Expr and type(n.value) is ast.Compare for n in nodes)


def _is_true(node: ast.expr) -> bool:
    """`assert (claim, "message")` is a common slip, and cannot fail."""
    return bool(node.elts if type(node) is ast.Tuple else type(node) is ast.Constant and node.value)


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
        elif isinstance(check, ast.Expr) and is_assert_method(check.value):
            block += _explain_method(check.value, rewritten, answer, counters)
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
        left, right = (_evidence(side, answer) for side in sides)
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


def _explain_method(
    call: ast.Call, earlier: list[ast.stmt], answer: set[str], counters: set[str]
) -> list[ast.stmt]:
    """The same for `self.assertEqual`, which takes its first value for the answer's unless told."""
    sides = _sides(call.args[0]) if called(call) == "assertTrue" and call.args else None
    if _SAMENESS.fullmatch(called(call) or "") and len(call.args) >= 2:
        sides = call.args[0], call.args[1]
    if not sides or ast.Starred in map(type, sides):
        return []
    is_second = _evidence(sides[1], answer) > _evidence(sides[0], answer)
    actual, expected = sides[::-1] if is_second else sides
    recheck = list(_recheck(call, actual, expected, earlier, answer, counters, HOOK + "actual"))
    if recheck:
        _Namer({actual: HOOK + "actual"}).visit(call)
    if is_second and called(call) != "assertTrue":
        call.args[1] = hook("result", call.args[1])
    return recheck


def _evidence(side: ast.expr, answer: set[str]) -> int:
    """A direct call is better evidence than a variable that was once given a result."""
    return 2 * (called(side) in answer) or bool(_variables([side]) & answer)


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
    if _only_reads(expected) or not (inputs := _variables([expected])):
        return
    last = next((s for s in reversed(earlier) if not _only_checks(s)), None)
    source = last if isinstance(last, ast.Assign) else None
    if source and not names_bound([source]) & names_read([actual]):
        source = None
    if source and not _variables([source]) & answer:
        source = None
    calls = [n for n in syntax.walk([source or actual, actual]) if isinstance(n, ast.Call)]
    calls = [call for call in calls if called(call) in answer or _variables([call.func]) & answer]
    given = {each for call in calls for each in (*call.args, *call.keywords)}
    arguments = (inputs & _variables(given)) - names_bound([actual, expected, source or actual])
    arguments -= {called(node) for node in ast.walk(expected)} | counters
    if not arguments:
        return
    before = {name: f"{HOOK}before_{name.replace('.', '_')}" for name in sorted(arguments)}
    wiped = []
    for name, old in before.items():
        is_sort = _is_sort(name, given, expected)
        taking = hook("copy" if is_sort else "snapshot", syntax.name(name))
        snapshot = ast.Assign([ast.Name(old, ast.Store())], taking)
        snapshot.lineno = 0
        earlier.insert(earlier.index(source) if source else len(earlier), snapshot)
        wiped.append(hook("is_replaced" if is_sort else "is_wiped", *map(syntax.name, (old, name))))
    olds: dict[str | None, ast.expr] = {name: syntax.name(old) for name, old in before.items()}
    original = syntax.rewrite(expected, lambda node: olds.get(_variable(node)))
    sides: dict[ast.AST, ast.expr] = {actual: syntax.name(kept_as), expected: original}
    again = syntax.rewrite(test, lambda node: sides.get(node))
    failure = hook("miss", actual=syntax.name(kept_as), expected=original)
    condition = ast.BoolOp(ast.Or(), [*wiped]) if len(wiped) > 1 else wiped[0]
    check = ast.Expr(again) if is_assert_method(test) else ast.Assert(again, failure)
    yield ast.If(condition, [check], [])


def _is_sort(name: str, given: set[ast.AST], expected: ast.expr) -> bool:
    """Whether the call is only to sort this variable. A further value may be one to insert."""
    sorts = [n for n in ast.walk(expected) if isinstance(n, ast.Call) and called(n) == "sorted"]
    if not any(sort.args and _variable(sort.args[0]) == name for sort in sorts):
        return False
    values = [each.value if isinstance(each, ast.keyword) else each for each in given]
    others = [value for value in values if _variable(value) != name]
    options = {ast.unparse(option.value) for sort in sorts for option in sort.keywords}
    bounds = f"len({name})", f"len({name}) - 1", "0"
    if any(ast.unparse(other) in bounds[:2] for other in others):
        options.update(bounds)
    return all(ast.unparse(other) in {*options, "True", "False", "None"} for other in others)


def _only_checks(statement: ast.stmt) -> bool:
    is_block = isinstance(statement, ast.With | ast.If)
    first = statement.body[0] if is_block else statement  # type: ignore[attr-defined]
    return isinstance(first, ast.Assert) or (
        type(first) is ast.Expr and is_assert_method(first.value)
    )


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
