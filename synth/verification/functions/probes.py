"""Adding probes to a function's source, through which `inside/observer.py` follows its calls.

A step is one turn of a loop or one call of a function, as it is for a sort.
"""

import ast
import copy

from synth.source.syntax import called, name
from synth.verification.inside import observer


class Probes(ast.NodeTransformer):
    """A probe is known by its first feature."""

    def __init__(self, module: ast.Module) -> None:
        self.lines: dict[int, list[int]] = {}
        """For each probe at the start of some statements, their lines."""
        self._count = 0
        self.module = copy.deepcopy(module)
        for statement in self.module.body:
            # What runs as the file loads is no part of any call.
            if isinstance(statement, ast.FunctionDef | ast.ClassDef) or _is_lambda(statement):
                self.visit(statement)

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.FunctionDef() | ast.For() | ast.While():
                node.body = self._block(node.body, observer.STEP)
            case ast.If() | ast.ExceptHandler() | ast.match_case() | ast.Try() | ast.With():
                node.body = self._block(node.body, observer.BRANCH)
            case ast.Lambda():
                node.body = ast.BoolOp(ast.And(), [self._probe(observer.STEP), node.body])
            case ast.comprehension():
                node.ifs.insert(0, self._probe(observer.STEP))
            case ast.IfExp():
                node.body, node.orelse = self._branch(node.body), self._branch(node.orelse)
            case ast.BoolOp():
                node.values[1:] = map(self._branch, node.values[1:])
            case ast.Compare(left, [operator], [right]) if _name(operator) in observer.OPERATORS:
                return self._probe(observer.COMPARE, _number(operator), left, right)
            case ast.BinOp(left, operator, right) if _can_grow(node):
                return _call(observer.GROW, _number(operator), left, right)
            case ast.Call(args=arguments):
                node.args = [
                    _call(observer.CONSUME, each) if called(each) == "range" else each
                    for each in arguments
                ]
        if isinstance(node, ast.If | ast.For | ast.While | ast.Try) and node.orelse:
            node.orelse = self._block(node.orelse, observer.BRANCH)
        return node

    def _block(self, statements: list[ast.stmt], kind: str) -> list[ast.stmt]:
        """With a probe at its start, and another after each statement that may leave it."""
        probed: list[ast.stmt] = []
        for at, statement in enumerate(statements):
            if not at or hasattr(statements[at - 1], "body"):
                probe = self._probe(observer.BRANCH if at else kind)
                probed.append(ast.copy_location(ast.Expr(probe), statement))
                lines = self.lines[self._count * observer.FEATURES] = []
            if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Constant):
                lines.append(statement.lineno)
            probed.append(statement)
        return probed

    def _branch(self, value: ast.expr) -> ast.expr:
        return ast.BoolOp(ast.Or(), [self._probe(observer.BRANCH), value])

    def _probe(self, kind: str, *arguments: ast.expr) -> ast.Call:
        self._count += 1
        return _call(kind, ast.Constant(self._count * observer.FEATURES), *arguments)


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(name(function), list(arguments), [])


def _name(operator: ast.AST) -> str:
    return type(operator).__name__


def _number(operator: ast.AST) -> ast.Constant:
    return ast.Constant(observer.OPERATORS.index(_name(operator)))


def _is_lambda(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)


def _can_grow(node: ast.BinOp) -> bool:
    is_repeated = any(
        isinstance(side, ast.List) or (isinstance(side, ast.Constant) and type(side.value) is str)
        for side in (node.left, node.right)
    )
    is_product = isinstance(node.op, ast.Mult)
    return isinstance(node.op, ast.Pow | ast.LShift) or (is_product and is_repeated)
