"""Joining a gap's one-step assignments into expressions: `t = a`, `t *= b` and `x += t`."""

import ast
import builtins
import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from synth.grammar.checks import read_unset
from synth.grammar.inference import Scope, known_type
from synth.grammar.sketch.flow import Statements, header
from synth.grammar.sketch.model import Function, Gap, position_of
from synth.grammar.sketch.writing import Filling
from synth.grammar.types import SCALARS
from synth.source import syntax

LONGEST_LINE = 72
_READING_BUILTINS = set(dir(builtins)) - {"next", "setattr", "delattr"}
_SCOPES = ast.comprehension | ast.Lambda | ast.NamedExpr


def inlined(
    functions: Mapping[str, Function], gaps: Sequence[Gap], fillings: Sequence[Filling]
) -> list[Filling]:
    """The same program. A spare variable that carries a value from gap to gap keeps its lines."""
    bodies = [
        syntax.reparsed([*statements, *([] if value is None else [ast.Expr(value)])])
        for statements, value in fillings
    ]
    carried = {
        (gap.function, name)
        for gap, body in zip(gaps, bodies, strict=True)
        for name in read_unset(body, functions[gap.function].variables, cautious=True)
    }
    closures = {one.short_name for one in functions.values() if "." in one.name}
    harmless = _harmless(functions, gaps, bodies)
    plainer = []
    for at, (gap, body, filling) in enumerate(zip(gaps, bodies, fillings, strict=True)):
        spares = {
            one for one in functions[gap.function].variables if (gap.function, one) not in carried
        }
        unset = read_unset(body, gap.starts, cautious=True)
        starts = [f"{name} = {start}" for name, start in gap.starts.items() if name in unset]
        body, joiner = [*syntax.parse("\n".join(starts)).body, *body], _Joiner(gap, closures)
        if filling.value is None:
            plainer.append(Filling(joiner.block(body, spares), None))
            continue
        *rows, last = joiner.block(syntax.reparsed(body), spares | set(gap.value.split(", ")))
        assert isinstance(last, ast.Expr)
        beside = (other for other in range(at + 1, len(gaps)) if gaps[other].host is gap.host)
        if _may_wait(last.value, gap, [one for other in beside for one in bodies[other]], harmless):
            plainer.append(Filling(rows, last.value))
        else:
            plainer.append(Filling(joiner.block(body[:-1], spares), filling.value))
    return plainer


def _may_wait(value: ast.expr, gap: Gap, later_rows: Statements, harmless: Collection[str]) -> bool:
    """Whether the value does the same in the place of the `...` as above its line.

    There it follows the rows of the line's later gaps, and the rest of the line may come first.
    """
    between: list[ast.AST] = [*later_rows]
    for node in syntax.walk(header(gap.host) if gap.host else ()):
        if isinstance(node, ast.Call):
            inside = (position_of(one) for one in ast.walk(node) if type(one) is ast.Constant)
            between += [node] * (gap.position not in inside)
        elif isinstance(node, ast.Subscript | ast.NamedExpr | ast.BoolOp | ast.IfExp):
            between.append(node)
    if syntax.names([value]) & syntax.names_bound(between):
        return False
    return not (between and _may_change([value, *between], gap.types, harmless))


def _harmless(
    functions: Mapping[str, Function], gaps: Sequence[Gap], bodies: Sequence[Statements]
) -> set[str]:
    """The sketch's functions, if no call of one changes anything. Otherwise none of them."""
    code = {name: list(function.body) for name, function in functions.items()}
    for gap, body in zip(gaps, bodies, strict=True):
        code[gap.function] += body
    names = {one.short_name for one in functions.values()}
    read = syntax.names_read(chain(*code.values()))
    called = (name for name in functions if functions[name].short_name in read)
    changes = any(_may_change(code[name], functions[name].types, names) for name in called)
    return set() if changes else names


def _may_change(trees: Sequence[ast.AST], types: Scope, harmless: Collection[str]) -> bool:
    """Whether it may write into a list or an object, or set another function's variable."""

    def changes(node: ast.AST) -> bool:
        match node:
            case ast.Assign(targets) | ast.Delete(targets):
                return any(
                    isinstance(one, ast.Subscript | ast.Attribute) for one in syntax.walk(targets)
                )
            case ast.AugAssign(target):
                return types.get(ast.unparse(target)) not in SCALARS
            case ast.Call(ast.Attribute(attr=name)):
                return not (hasattr(str, name) or hasattr(math, name))
            case ast.Call(ast.Name(name)):
                return name not in harmless and (name in types or name not in _READING_BUILTINS)
        return isinstance(node, ast.Global | ast.Nonlocal)

    return any(map(changes, syntax.walk(trees)))


class _Joiner:
    """`closures` are the functions that may read or set the variables of another."""

    def __init__(self, gap: Gap, closures: set[str]) -> None:
        self._gap, self._closures = gap, closures

    def block(self, statements: Statements, dead: Collection[str]) -> Statements:
        """`dead` are the variables that nothing reads after the block."""
        done: Statements = []
        for at, statement in enumerate(statements):
            rest = statements[at + 1 :]
            unread = set(dead) - read_unset(rest, dead, cautious=True)
            if isinstance(statement, ast.If | ast.For | ast.While):
                again: Statements = [] if isinstance(statement, ast.If) else [statement]
                inner = (
                    unread
                    - read_unset(again, unread, cautious=True)
                    - syntax.names(statement.orelse)
                )
                inner -= syntax.names([statement.test] if type(statement) is ast.While else [])
                inner -= read_unset(statement.body if again else [], inner, cautious=True)
                statement.body = self.block(statement.body, inner)
            while done and (joined := self._joined(done[-1], statement, unread)):
                done, statement = done[:-1], joined
            done.append(statement)
        return done

    def _joined(self, first: ast.stmt, second: ast.stmt, dead: set[str]) -> ast.stmt | None:
        """The second statement with the first one's value in it, if that does the same."""
        name, value = _as_assignment(first)
        if not name or not value or self._gap.scope.get(name) not in SCALARS:
            return None
        if self._closures & syntax.names([first, second]):
            return None
        overwritten, new = _as_assignment(second)
        if overwritten == name and new:
            second, head = ast.Assign([syntax.name(name)], new, lineno=0), new
        elif tests := self._turning(name, value, second):
            head = ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0]
            head = ast.UnaryOp(ast.Not(), head) if ast.literal_eval(value) else head
            second = ast.Assign([syntax.name(name)], head, lineno=0)
        elif name in dead and isinstance(
            second, ast.Assign | ast.AugAssign | ast.Expr | ast.Return
        ):
            if not second.value or _reads(name, [second]) != _reads(name, [second.value]):
                return None
            head = second.value
        elif name in dead and isinstance(second, ast.If):
            if name in syntax.names([*second.body, *second.orelse]):
                return None
            head = second.test
        else:
            return None
        uses, is_leaf = _reads(name, [head]), isinstance(value, ast.Name | ast.Constant)
        whole = syntax.substitute(_without_zero(head, name, value), {name: value})
        if not (uses == 1 or is_leaf) or len(ast.unparse(whole)) > LONGEST_LINE:
            return None
        if any(isinstance(node, _SCOPES) for node in ast.walk(head)):
            return None
        if not is_leaf and self._has_effects([value, head]) and not _comes_first(name, second):
            return None
        [joined] = syntax.reparsed(syntax.replaced([second], head, whole))
        return joined

    def _turning(self, name: str, start: ast.expr, statement: ast.stmt) -> list[ast.expr]:
        """The tests, if it only turns a variable from False to True under them, or the reverse."""
        tests = []
        while isinstance(statement, ast.If) and len(statement.body) == 1 and not statement.orelse:
            tests.append(statement.test)
            [statement] = statement.body
        opposite = {"False": "True", "True": "False"}.get(ast.unparse(start))
        turns = opposite and ast.unparse(statement) in (
            f"{name} = {opposite}",
            f"{name} = not {name}",
        )
        are_booleans = all(known_type(test, self._gap.types) == "bool" for test in tests)
        return tests if turns and are_booleans else []

    def _has_effects(self, trees: list[ast.expr]) -> bool:
        """A method, or a function of the sketch, may change a list that another part reads."""
        calls = (node.func for node in syntax.walk(trees) if isinstance(node, ast.Call))
        return any(
            ast.unparse(each) in self._gap.functions or getattr(each, "attr", "") == "pop"
            for each in calls
        )


def _as_assignment(statement: ast.stmt) -> tuple[str | None, ast.expr | None]:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return name, value
        case ast.AugAssign(ast.Name(name), operator, operand):
            return name, ast.BinOp(syntax.name(name), operator, operand)
    return None, None


def _reads(name: str, trees: Sequence[ast.AST]) -> int:
    return sum(isinstance(node, ast.Name) and node.id == name for node in syntax.walk(trees))


def _without_zero(head: ast.expr, name: str, value: ast.expr) -> ast.expr:
    """`X` for `0 + X`, and `-X` for `0 - X`."""
    match head, value:
        case ast.BinOp(ast.Name(left), sign, right), ast.Constant(0 | "") if left == name:
            if isinstance(sign, ast.Add | ast.Sub):
                return right if isinstance(sign, ast.Add) else ast.UnaryOp(ast.USub(), right)
    return head


def _comes_first(name: str, statement: ast.stmt) -> bool:
    """Whether no cell is read, and no call made, before the statement reads the variable."""
    if isinstance(statement, ast.AugAssign) and not isinstance(statement.target, ast.Name):
        return False
    node = statement.test if isinstance(statement, ast.If) else getattr(statement, "value", None)
    while isinstance(node, ast.BinOp | ast.Compare | ast.Call):
        parts = list(ast.iter_child_nodes(node))[isinstance(node, ast.Call) :]
        first = (part for part in parts if _reads(name, [part]) or _does_more(part))
        node = next(first, None)
    return isinstance(node, ast.Name)


def _does_more(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Call | ast.Subscript) for node in ast.walk(tree))
