"""The calls that a file spells out: in its asserts, its demo code and its docstrings."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from synth.source.syntax import Definition, called, parse, substitute

_LONGEST_CALL = 5000


def example_calls(
    tree: ast.Module,
    names: Collection[str],
    parameters: Mapping[str, ast.expr | None],
    keywords: Collection[str] = (),
) -> list[tuple[Any, ...]]:
    """The arguments of each call of one of these names that is made of literals alone.

    `parameters` have their defaults, and the `keywords` among them are passed only by name. A
    function's calls of itself are not examples.
    """
    found = {}
    for call, variables in calls_of(tree, names):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError):
            nodes = substitute(_by_position(call, parameters, keywords), variables)
            arguments = tuple(ast.literal_eval(nodes))
            found[repr(arguments)] = arguments
    return list(found.values())


def constants_in(tree: ast.AST) -> list[Any]:
    """The numbers and strings that code works with: not its docstrings, nor its messages."""
    found, unvisited = [], [tree]
    while unvisited:
        match node := unvisited.pop():
            case ast.Expr(ast.Constant()) | ast.Raise():
                pass
            case ast.Assert(test):
                unvisited.append(test)
            case ast.AnnAssign(value=value):
                unvisited += filter(None, [value])
            case ast.Constant(value) if type(value) in (int, float, str):
                found.append(value)
            case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))):
                found.append(base**power if base <= 16 and power <= 64 else base)
            case _:
                unvisited += ast.iter_child_nodes(node)
    return found


def calls_of(
    tree: ast.Module, names: Collection[str]
) -> Iterator[tuple[ast.Call, dict[str, ast.expr]]]:
    """In the order of the file, each with the latest value of every variable."""
    variables: dict[str, ast.expr] = {}

    def visit(node: ast.AST) -> Iterator[tuple[ast.Call, dict[str, ast.expr]]]:
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Expr(ast.Constant(str(text))):
                children = list(_code_in(text, names))
            case ast.Call() if called(node) in names:
                yield node, variables
            case _ if isinstance(node, Definition) and node.name in names:
                children = [line for line in node.body[:1] if isinstance(line, ast.Expr)]
        for child in children:
            yield from visit(child)
        match node:
            case ast.Assign([ast.Name(name)], value):
                variables[name] = value

    return visit(tree)


def _code_in(docstring: str, names: Collection[str]) -> Iterator[ast.AST]:
    """A doctest's assignments, and the calls, with or without `>>>` before them."""
    calls = "|".join(map(re.escape, names))
    for start in re.finditer(rf">>> *(\w+ *= .*)|\b(?:{calls}) *\(", docstring):
        rest = docstring[start.start() : start.start() + _LONGEST_CALL]
        rest = re.sub(r"\n *\.\.\. ", "\n", rest)
        cuts = (rest[: end.end()] for end in re.finditer(r"\)", rest))
        for text in [start[1]] if start[1] else cuts:
            with suppress(SyntaxError):
                yield parse(text)
                break


def _by_position(
    call: ast.Call, parameters: Mapping[str, ast.expr | None], keywords: Collection[str]
) -> ast.Tuple:
    nodes, named = list(call.args), {each.arg: each.value for each in call.keywords}
    for at, (name, default) in enumerate(parameters.items()):
        if name in keywords or (named and at >= len(nodes)):
            if (node := named.pop(name, default)) is None:
                raise TypeError("the call lacks an argument")
            nodes.insert(at, node)
    if named or len(nodes) < sum(default is None for default in parameters.values()):
        raise TypeError("the call does not fit the parameters")
    return ast.Tuple(nodes, ast.Load())
