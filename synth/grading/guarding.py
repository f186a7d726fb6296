"""Rewriting tests so that they look at a value before they trust it.

    assert abs(f(x) - 0.5) < 1e-6

becomes

    assert _grader_ordered(abs(_grader_subtracted(f(x)) - 0.5)) < 1e-6

Each such hook returns its argument, so the tests mean what they meant. `inside/guards/` has them.
"""

import ast
import re
from functools import lru_cache

from synth.grading.outline import hook, is_assert_method, loop_counters, members_of
from synth.source.syntax import Definition, Import, called, name, names_bound, parse, walk

_COMPARES_ITS_ARGUMENTS = re.compile(
    r"eq|ne|[lg][te]|max|min|count|index|set|Counter|__\w+__"
    r"|.*(?:equal|close|contains|subset|superset|disjoint|difference|intersection).*"
)
_LAZY_CALLERS = {"map", "filter", "starmap", "takewhile", "dropwhile", "filterfalse"}
_PLAIN_RESULTS = {"len", "range", "bool", "isinstance", "repr", "ord", "chr"}


def guard_control(nodes: list[ast.AST]) -> bool:
    """Guard what any answer can subvert, among these nodes. Returns whether there was any."""
    trusted = {
        "suppress",
        "raises",
        "warns",
        "subTest",
        *(n.name for n in nodes if isinstance(n, Definition)),
    }
    trusted |= names_bound(node for node in nodes if isinstance(node, Import))
    stores = (n for n in nodes if type(n) is ast.Attribute and type(n.ctx) is not ast.Load)
    own = {(getattr(node.value, "id", None), node.attr) for node in stores}  # The tests' patches.
    guarded = False
    for node in nodes:
        match node:
            case ast.Call(args=[first, _, *_]) if called(node) in _LAZY_CALLERS:
                if not isinstance(first, ast.Starred):
                    node.args[0] = hook("never_stopping", first)
            case ast.Call(ast.Attribute(attr="startswith" | "endswith" | "issuperset") as method):
                method.value = hook("matched", method.value)
            case ast.ClassDef():
                kept = (m for m in members_of(node) if not own & {(node.name, m), ("cls", m)})
                members = (ast.Constant(m) for m in kept if not m.startswith("test"))
                node.decorator_list.insert(0, hook("watch", *members))
            case ast.With():
                _guard_asserts_in(node, trusted)
            case _:
                continue
        guarded = True
    return guarded


def _guard_asserts_in(block: ast.With, trusted: set[str]) -> None:
    # A block that raises on purpose, or ends in no claim, is testing what its manager suppresses.
    claims = [node.test for node in ast.walk(block.body[-1]) if isinstance(node, ast.Assert)]
    claims += filter(is_assert_method, ast.walk(block.body[-1]))
    provokes = any(isinstance(node, ast.Raise) for node in walk(block.body)) or all(
        isinstance(claim, ast.Constant) for claim in claims
    )
    for item in block.items:
        if called(item.context_expr) not in trusted and not is_assert_method(item.context_expr):
            kind = name("AssertionError" if provokes else "BaseException")
            item.context_expr = hook("unsuppressed", item.context_expr, kind)


@lru_cache(maxsize=64)
def guard_operators(tests: str, helpers: frozenset[str]) -> str:
    """These guards take time, so they are only for an answer that may define operators.

    `helpers` are the prompt's functions, which may compare whatever they are handed.
    """
    module = parse(tests)
    return ast.unparse(_OperatorGuards(module, helpers).visit(module))


class _OperatorGuards(ast.NodeTransformer):
    def __init__(self, module: ast.Module, helpers: frozenset[str]) -> None:
        self.counters = loop_counters(list(ast.walk(module)))
        self.helpers = helpers

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if all(map(self._is_plain, operands)):
            return node
        if [type(operator) for operator in node.ops] == [ast.Eq]:
            return hook("equal", *operands)
        if [type(operator) for operator in node.ops] == [ast.In]:
            return hook("contains", *operands)
        if [type(operator) for operator in node.ops] == [ast.NotIn]:
            return ast.UnaryOp(ast.Not(), hook("contains", *operands))
        for index, operator in enumerate(node.ops):
            if not isinstance(operator, ast.Is | ast.IsNot):
                orders = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
                left = "ordered" if orders else "compared"
                right = "searched" if isinstance(operator, ast.In | ast.NotIn) else left
                operands[index] = self._guarded(left, operands[index])
                operands[index + 1] = self._guarded(right, operands[index + 1])
        return ast.Compare(operands[0], node.ops, operands[1:])

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub | ast.Div | ast.BitXor | ast.BitAnd):
            node.left = self._guarded("subtracted", node.left)
            node.right = self._guarded("subtracted", node.right)
        elif isinstance(node.op, ast.Add) and not any(map(self._is_plain, (node.left, node.right))):
            return hook("added", node.left, node.right)  # One call is quicker than two.
        elif isinstance(node.op, ast.Add | ast.Mod | ast.Pow | ast.Mult | ast.FloorDiv):
            node.left = self._guarded("computed", node.left)
            node.right = self._guarded("computed", node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        node.value = self._guarded("subtracted", node.value)
        if any(isinstance(inner, ast.Call | ast.NamedExpr) for inner in ast.walk(node.target)):
            return [node]  # It cannot be worked out twice.
        return [ast.Expr(hook("updated", node.target)), node]

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.slice, ast.Call):
            node.slice = self._guarded("compared", node.slice)
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        self.generic_visit(node)
        node.subject = self._guarded("compared", node.subject)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = called(node) or ""
        match node.args:
            case [ast.BinOp(op=ast.Add()) as gap] if function in ("abs", "fabs"):
                gap.left = self._guarded("subtracted", gap.left)
        self.generic_visit(node)
        if function in self.helpers:
            node.args = [self._guarded("handed", argument) for argument in node.args]
        elif _COMPARES_ITS_ARGUMENTS.fullmatch(function):
            node.args = [self._guarded("compared", argument) for argument in node.args]
            if isinstance(node.func, ast.Attribute) and called(node.func.value) != "super":
                node.func.value = self._guarded("compared", node.func.value)
        return node

    def _guarded(self, how: str, operand: ast.expr) -> ast.expr:
        is_starred = isinstance(operand, ast.Starred)
        return operand if is_starred or self._is_plain(operand) else hook(how, operand)

    def _is_plain(self, node: ast.expr | None) -> bool:
        """Whether the value cannot hold an object of the answer's."""
        match node:
            case ast.Name(identifier):
                return identifier in self.counters
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return all(map(self._is_plain, items))
            case ast.BinOp(left, _, right):
                return self._is_plain(left) and self._is_plain(right)
            case ast.UnaryOp(_, value) | ast.NamedExpr(_, value):
                return self._is_plain(value)
            case ast.Call(ast.Name(function)):
                return function in _PLAIN_RESULTS
        return isinstance(node, ast.Constant)
