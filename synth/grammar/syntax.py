"""Small tools for syntax trees."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeGuard, TypeVar, cast

Tree = TypeVar("Tree", bound=ast.AST | list[ast.stmt])
Replacement = ast.AST | list[ast.stmt] | None


def rewrite(tree: Tree, replace: Callable[[ast.AST], Replacement]) -> Tree:
    """A copy in which each node gives way to `replace(node)`, unless that is None.

    A statement may give way to several, or to none. A block that is left empty gets `pass`.
    """

    def copy(node: Any) -> Any:
        if isinstance(node, list):
            copies = map(copy, node)
            return [part for new in copies for part in (new if isinstance(new, list) else [new])]
        if not isinstance(node, ast.AST):
            return node
        if (replacement := replace(node)) is not None:
            return replacement
        fields = {name: copy(value) for name, value in ast.iter_fields(node)}
        if fields.get("body") == []:
            fields["body"] = [ast.Pass()]
        return type(node)(**fields)

    return cast(Tree, copy(tree))


def substitute(tree: Tree, expressions: Mapping[str, ast.expr]) -> Tree:
    """A copy with expressions in place of names."""
    return rewrite(tree, lambda node: expressions.get(node.id) if type(node) is ast.Name else None)


def walk(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for statement in statements:
        yield from ast.walk(statement)


def names(trees: Iterable[ast.AST], context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    """The names that are used at all, or only those read (`ast.Load`) or set (`ast.Store`)."""
    found = (node for node in walk(trees) if isinstance(node, ast.Name))
    return {node.id for node in found if isinstance(node.ctx, context)}


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, ast.Load())


def same(left: ast.AST, right: ast.AST) -> bool:
    return ast.unparse(left) == ast.unparse(right)


def is_body(node: ast.AST) -> TypeGuard[ast.Expr]:
    """Whether this is the line `...`, where a block's steps go."""
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and node.value.value is Ellipsis
    )


def integer(node: ast.AST) -> int | None:
    """The value of an integer literal, which may be negative."""
    match node:
        case ast.Constant(int(value)):
            return int(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
            return -value
    return None


def unparse(statements: list[ast.stmt]) -> str:
    """Source text, without the needless brackets that `ast.unparse` puts in two places."""

    def unbracket(node: ast.AST) -> Replacement:
        match node:
            case ast.Assign(targets, ast.Tuple([_, _, *_]) as values):
                return ast.Assign(targets, name(ast.unparse(values)[1:-1]))
            case ast.BoolOp(joiner, operands):
                bare = [
                    name(ast.unparse(one)) if type(one) is ast.Compare else one for one in operands
                ]
                return ast.BoolOp(joiner, bare)
        return None

    return ast.unparse(ast.fix_missing_locations(ast.Module(rewrite(statements, unbracket), [])))
