"""Where a function's `...` stand, and which variables are surely bound when it gets there."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from synth.grammar.checks import assigned_by, own_nodes
from synth.source import syntax

Statements = list[ast.stmt]


class Point(NamedTuple):
    """What is known just before a statement."""

    bound: frozenset[str]
    depth: int = 0
    in_loop: bool = False
    is_last: bool = True
    """The function ends when this statement does."""


def places(body: Statements, bound: frozenset[str]) -> dict[ast.stmt, Point]:
    """For each statement of a function, in the order of the text."""
    found: dict[ast.stmt, Point] = {}
    deleted = syntax.names(body, ast.Del)

    def follow(block: Statements, place: Point) -> frozenset[str] | None:
        """The names that are bound after it, or None if it never reaches its end."""
        bound, ends = place.bound, False
        for statement in block:
            is_last = place.is_last and statement is block[-1] and not ends
            found[statement] = here = place._replace(bound=bound - deleted, is_last=is_last)
            after = step(statement, here._replace(depth=here.depth + 1))
            bound, ends = bound if after is None else after, ends or after is None
        return None if ends else bound

    def step(statement: ast.stmt, inner: Point) -> frozenset[str] | None:
        bound = inner.bound
        match statement:
            case ast.If(_, body, orelse):
                is_elif = len(orelse) == 1 and isinstance(orelse[0], ast.If)
                other = inner._replace(depth=inner.depth - is_elif)
                return _shared(follow(body, inner), follow(orelse, other))
            case ast.For(body=body, orelse=orelse) | ast.While(body=body, orelse=orelse):
                own = assigned_by([statement.target] if isinstance(statement, ast.For) else [])
                follow(body, Point(bound | own, inner.depth, in_loop=True, is_last=False))
                follow(orelse, inner)
            case ast.With(items, body):
                return follow(body, inner._replace(bound=bound | assigned_by(items)))
            case ast.Try(body, handlers, orelse, finalbody):
                ends = [follow([*body, *orelse], inner)]
                ends += [follow(handler.body, inner) for handler in handlers]
                follow(finalbody, inner._replace(is_last=False))
                return _shared(*ends)
            case ast.Match(_, cases):
                for case in cases:
                    follow(case.body, inner)
            case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                return None
            case ast.Assign(targets):
                return bound | assigned_by(targets)
            case ast.FunctionDef(name):
                return bound | {name}
        return bound

    follow(body, Point(bound))
    return found


def _shared(*ends: frozenset[str] | None) -> frozenset[str] | None:
    reached = [bound for bound in ends if bound is not None]
    return frozenset.intersection(*reached) if reached else None


def header(statement: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that are not statements."""
    inner = ast.stmt | ast.ExceptHandler | ast.match_case
    return [part for part in ast.iter_child_nodes(statement) if not isinstance(part, inner)]


def is_dots(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is Ellipsis


def dots_in(statement: ast.stmt) -> list[ast.expr]:
    """Each `...` that is this statement's own, from left to right.

    That of a type, of numpy's `a[..., 0]` or of `x is ...` is no gap.
    """
    if isinstance(statement, syntax.Definition):
        return []
    hint = statement.annotation if isinstance(statement, ast.AnnAssign) else None
    nodes = list(syntax.walk(part for part in header(statement) if part is not hint))
    meant: list[ast.expr] = []
    for node in nodes:
        match node:
            case ast.Subscript(_, ast.Tuple(parts)) | ast.Compare(
                _, [ast.Is() | ast.IsNot()], parts
            ):
                meant += parts
    dots = [one for one in nodes if type(one) is ast.Constant and is_dots(one) and one not in meant]
    return sorted(dots, key=lambda node: (node.lineno, node.col_offset))


def own_statements(body: Statements) -> Iterator[ast.stmt]:
    return (node for node in own_nodes(body) if isinstance(node, ast.stmt))


def has_gaps(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return any(map(dots_in, own_statements(function.body)))
