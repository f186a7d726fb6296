"""Small tools for syntax trees. The source is parsed here, and never run."""

import ast
import gc
import os
import symtable
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeGuard, TypeVar, cast, get_args

Tree = TypeVar("Tree", bound=ast.AST | list[ast.stmt])
Node = TypeVar("Node", bound=ast.AST)
Replacement = ast.AST | list[ast.stmt] | None

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom

# A third of all nodes. They hold nothing, so copies can share them.
_MARKERS = ast.expr_context, ast.operator, ast.cmpop
_PLACED = ast.stmt, ast.expr

# Where a node keeps the name that it uses or binds. An import's alias is the one other case.
_NAME_FIELDS: dict[type, str] = {ast.Name: "id", ast.arg: "arg", ast.MatchMapping: "rest"}
_NAME_FIELDS |= dict.fromkeys(
    [*get_args(Definition), ast.ExceptHandler, ast.MatchAs, ast.MatchStar], "name"
)

_parsing = Lock()
os.register_at_fork(
    before=_parsing.acquire, after_in_parent=_parsing.release, after_in_child=_parsing.release
)


@contextmanager
def _quietly() -> Iterator[None]:
    """Parse without warnings, and with every way of failing as a `SyntaxError`.

    Garbage is not collected meanwhile. A finalizer would let another thread parse, and before
    3.11.8 CPython then raises SystemError in this one (gh-106905).
    """
    with _parsing, warnings.catch_warnings(action="ignore"):
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        except (RecursionError, MemoryError):
            raise SyntaxError("it is nested too deeply") from None
        finally:
            if was_collecting:
                gc.enable()


def parse(source: str, *, checked: bool = False) -> ast.Module:
    """With `checked` it also raises the errors that only compiling shows, as a stray `return`."""
    with _quietly():
        if checked:
            compile(source, "<source>", "exec", dont_inherit=True)
        return ast.parse(source)


def expression(source: str) -> ast.expr:
    with _quietly():
        return ast.parse(source, mode="eval").body


def literal(source: str) -> Any:
    return ast.literal_eval(expression(source.lstrip(" \t")))


def reparsed(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A copy in which each name is marked as read or assigned, and no node stands in two places."""
    return parse(unparse(statements)).body


def symbol_table(source: str) -> symtable.SymbolTable:
    with _quietly():
        return symtable.symtable(source, "<source>", "exec")


def rewrite(tree: Tree, replace: Callable[[ast.AST], Replacement]) -> Tree:
    """A copy in which each node gives way to `replace(node)`, unless that is None.

    A statement may give way to several, or to none. A block that is left empty gets `pass`.
    """

    def copy(node: Any) -> Any:
        if isinstance(node, list):
            copies: list[Any] = []
            for new in map(copy, node):
                copies += new if isinstance(new, list) else (new,)
            return copies
        if not isinstance(node, ast.AST) or isinstance(node, _MARKERS):
            return node
        if (replacement := replace(node)) is not None:
            return replacement
        old, new = vars(node), type(node).__new__(type(node))  # Its constructor is slow.
        fields = vars(new)
        for name in node._fields:
            if name in old:
                fields[name] = copy(old[name])
        if fields.get("body") == []:
            fields["body"] = [ast.Pass()]
        if isinstance(node, _PLACED):  # `ast.unparse` looks for a line.
            fields["lineno"], fields["col_offset"] = old.get("lineno", 0), old.get("col_offset", 0)
        return new

    return cast(Tree, copy(tree))


def replaced(tree: Tree, old: ast.AST, new: ast.AST) -> Tree:
    """A copy with one node in the place of another."""
    return rewrite(tree, lambda node: new if node is old else None)


def substitute(tree: Tree, expressions: Mapping[str, ast.expr]) -> Tree:
    """A copy with expressions in place of names."""
    return rewrite(tree, lambda node: expressions.get(node.id) if type(node) is ast.Name else None)


def rename(statements: list[ast.stmt], new: Mapping[str, str]) -> list[ast.stmt]:
    """A copy with new names in place of old, wherever those are used or bound, parameters aside."""

    def apply(node: ast.AST, new: Mapping[str, str]) -> None:
        if isinstance(node, ast.alias):
            node.asname = new.get(node.asname or node.name, node.asname)
        elif isinstance(node, ast.arg):
            pass  # A call may name it.
        elif (field := _NAME_FIELDS.get(type(node))) and (old := getattr(node, field)) in new:
            setattr(node, field, new[old])
        inner = new
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            inner = {old: new[old] for old in new.keys() - parameters}
        for child in ast.iter_child_nodes(node):
            apply(child, new if isinstance(child, ast.arguments) else inner)

    renamed = rewrite(statements, lambda _: None)
    for statement in renamed:
        apply(statement, new)
    return renamed


def walk(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for statement in statements:
        yield from ast.walk(statement)


def own_nodes(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node in the order of the source, but for those inside definitions and lambdas."""
    stack = list(trees)[::-1]
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, Definition | ast.Lambda):
            stack += reversed(list(ast.iter_child_nodes(node)))


def names(trees: Iterable[ast.AST], context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    """The names that are used at all, or only those read (`ast.Load`) or set (`ast.Store`)."""
    found = (node for node in walk(trees) if isinstance(node, ast.Name))
    return {node.id for node in found if isinstance(node.ctx, context)}


def names_read(trees: Iterable[ast.AST]) -> set[str]:
    return names(trees, ast.Load)


def names_bound(trees: Iterable[ast.AST]) -> set[str]:
    """Every name that is given a value, in whatever way and in any scope."""
    return set(filter(None, map(bound_by, walk(trees))))


def bound_by(node: ast.AST) -> str | None:
    """The name to which this node itself gives a value."""
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
        return None
    return getattr(node, field) if (field := _NAME_FIELDS.get(type(node))) else None


def called(node: ast.AST) -> str | None:
    """The name of the function, if this is a call or a statement that is one."""
    match node:
        case ast.Expr(value):
            return called(value)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return None


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, ast.Load())


def same(left: ast.AST, right: ast.AST) -> bool:
    return ast.unparse(left) == ast.unparse(right)


def is_body(node: ast.AST) -> TypeGuard[ast.Expr]:
    """Whether this is the line `...`, where a block's rows go."""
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
                return ast.Assign(targets, name(ast.unparse(values)[1:-1]), lineno=0)
            case ast.BoolOp(joiner, operands):
                bare = [
                    name(ast.unparse(one)) if type(one) is ast.Compare else one for one in operands
                ]
                return ast.BoolOp(joiner, bare)
        return None

    return ast.unparse(ast.Module(rewrite(statements, unbracket), []))
