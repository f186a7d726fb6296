"""Taking out of a program whatever it can do without.

Nothing here knows what a program is for. Each edit is kept only if the caller's test accepts it.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise, product

import numpy as np
from numpy.typing import NDArray

from synth.contract import Table, Tables
from synth.grammar.checks import read_unset
from synth.grammar.language import END, Language, lengths
from synth.source import syntax

Statements = list[ast.stmt]

_OPPOSITE = {ast.Add: ast.Sub(), ast.Sub: ast.Add()}


def prune(language: Language, table: Table, accept: Callable[[Tables], NDArray[np.bool_]]) -> Table:
    """The table less as many rows as can go: singly, in pairs, or a whole block at a time."""
    table = language.normalize(table[None])[0]
    while cuts := list(_cuts(table, language.space.blocks)):
        shorter = np.zeros((len(cuts), *table.shape), np.int32)
        for candidate, cut in zip(shorter, cuts, strict=True):
            kept = np.delete(table, cut, axis=0)
            candidate[: len(kept)] = kept
        accepted = language.normalize(shorter[accept(shorter)])
        if not len(accepted):
            break
        table = accepted[lengths(accepted).argmin()]
    return np.asarray(table)


def _cuts(table: Table, blocks: Sequence[int]) -> Iterator[list[int]]:
    """Sets of rows to delete. A row that opens a block goes together with its `end`."""
    singles: list[list[int]] = []
    unclosed: list[list[int]] = []
    for row, action in enumerate(table[:, 0]):
        if action != END:
            singles.append([row])
            unclosed += singles[-1:] * (action in blocks)
        elif unclosed:
            unclosed[-1].append(row)
            yield list(range(unclosed.pop()[0], row + 1))
    yield from (list(range(single[0], len(table))) for single in unclosed)
    yield from singles
    yield from (one + other for one, other in combinations(singles, 2))


def without_idle(statements: Statements) -> Statements:
    """Without those that give cells their own values, such as a swap of a cell with itself."""

    def dropped(node: ast.AST) -> syntax.Replacement:
        match node:
            case ast.Assign([target], value) if ast.unparse(target) == ast.unparse(value):
                return None if any(isinstance(one, ast.Call) for one in ast.walk(value)) else []
        return None

    return syntax.rewrite(statements, dropped)


def polish(statements: Statements, accept: Callable[[Statements], bool]) -> Statements:
    """The statements without needless guards, terms and lines, and phrased as a person would."""
    for edits in (_simpler, _plainer):
        tried = {syntax.unparse(statements)}
        while (edited := _first_accepted(statements, edits, accept, tried)) is not None:
            statements = edited
    return statements


def _first_accepted(
    statements: Statements,
    edits: Callable[[ast.AST], Iterator[ast.AST | Statements]],
    accept: Callable[[Statements], bool],
    tried: set[str],
) -> Statements | None:
    statements = syntax.reparsed(statements)
    for old in syntax.walk(statements):
        for new, places in product(edits(old), _places(old, statements)):
            edited = syntax.rewrite(statements, dict.fromkeys(places, new).get)
            if (text := syntax.unparse(edited)) not in tried:
                tried.add(text)
                if accept(edited):
                    return edited
    return None


def _places(node: ast.AST, statements: Statements) -> list[list[ast.AST]]:
    """Where to make one edit: for an index, first all along its line, as in a swap."""
    if not isinstance(node, ast.BinOp):
        return [[node]]
    on_line = (
        other for other in syntax.walk(statements) if getattr(other, "lineno", 0) == node.lineno
    )
    return [
        [other for other in on_line if type(other) is ast.BinOp and syntax.same(node, other)],
        [node],
    ]


def _simpler(node: ast.AST) -> Iterator[ast.AST | Statements]:
    if isinstance(node, ast.stmt) and not syntax.is_body(node):
        yield []
    match node:
        case ast.If(_, body, orelse):
            yield from (body, orelse)
        case ast.For(variable, ast.Call(ast.Name("range"), [stop]), [ast.Pass()], []):
            last = ast.Assign([variable], ast.BinOp(stop, ast.Sub(), ast.Constant(1)))
            yield ast.If(ast.Compare(stop, [ast.Gt()], [ast.Constant(0)]), [last], [])
        case ast.While(test, body, []):
            yield from (body, ast.If(test, body, []))
        case ast.BoolOp(joiner, operands):
            for rest in combinations(operands, len(operands) - 1):
                yield ast.BoolOp(joiner, list(rest)) if len(rest) > 1 else rest[0]
        case ast.Compare(left, operators, [middle, *rest]) if rest:
            yield ast.Compare(middle, operators[1:], rest)
            yield ast.Compare(left, operators[:-1], [middle, *rest[:-1]])
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
            yield from (left, right)
        case ast.Call(ast.Name("abs"), [number], []):
            yield number
        case ast.Call(ast.Name("min" | "max"), [left, right], []):
            yield from (left, right)
        case ast.Assign([ast.Tuple([ast.Name(), ast.Name()] as targets)], ast.Tuple(values)):
            yield from (ast.Assign([name], new) for name, new in zip(targets, values, strict=False))


def _plainer(node: ast.AST) -> Iterator[ast.AST | Statements]:
    match node:
        case ast.Compare(ast.Constant(0), [ast.LtE()], [ast.BinOp(left, ast.Sub(), right)]):
            yield ast.Compare(left, [ast.GtE()], [right])
        case ast.Compare(ast.Constant(0) as zero, [ast.LtE()], [right]):
            yield ast.Compare(right, [ast.GtE()], [zero])
        case ast.Compare(ast.BinOp(left, ast.Sub(), right), [ast.Gt()], [ast.Constant(0)]):
            yield ast.Compare(left, [ast.Gt()], [right])
        case ast.BinOp(ast.BinOp(left, ast.Sub(), ast.Constant(1)), ast.Sub(), ast.Constant(1)):
            yield ast.BinOp(left, ast.Sub(), ast.Constant(2))
        case ast.Compare(left, [ast.GtE()], [ast.Constant(1)]):
            yield ast.Compare(left, [ast.Gt()], [ast.Constant(0)])
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right) if size := _unsigned(right):
            yield ast.BinOp(left, _OPPOSITE[type(sign)], size)
        case ast.AugAssign(left, ast.Add() | ast.Sub() as sign, right) if size := _unsigned(right):
            yield ast.AugAssign(left, _OPPOSITE[type(sign)], size)
        case ast.For(ast.Name(name), values, body, orelse):
            if name not in read_unset(body, [name], cautious=True):
                yield ast.For(syntax.name("_"), values, body, orelse)
            match values:
                case ast.Call(function, [ast.BinOp(stop, ast.Sub(), ast.Constant(1)), _, _]):
                    if name == "_":
                        yield ast.For(node.target, ast.Call(function, [stop], []), body, orelse)
        case ast.Assign([target], ast.UnaryOp(ast.Not(), flag)) if syntax.same(target, flag):
            yield from (ast.Assign([target], ast.Constant(value)) for value in (True, False))
        case ast.Assign([target], ast.BinOp(left, operator, right)):
            if syntax.same(target, left):
                yield ast.AugAssign(target, operator, right)  # type: ignore[arg-type]
            elif syntax.same(target, right) and isinstance(operator, ast.Add | ast.Mult):
                yield ast.AugAssign(target, operator, left)  # type: ignore[arg-type]


def with_else(statements: Statements, accept: Callable[[Statements], bool]) -> Statements:
    """An action has one block, so a search writes `else` as a second `if`."""
    for first, second in _neighbours(statements):
        if type(first) is ast.If and type(second) is ast.If and not (first.orelse or second.orelse):
            changes: dict[ast.AST, syntax.Replacement] = {
                first: ast.If(first.test, first.body, second.body),
                second: [],
            }
            if accept(edited := syntax.rewrite(statements, changes.get)):
                return with_else(edited, accept)
    return statements


def _neighbours(statements: Statements) -> Iterator[tuple[ast.stmt, ast.stmt]]:
    yield from pairwise(statements)
    for statement in statements:
        yield from _neighbours(getattr(statement, "body", []))


def _unsigned(term: ast.expr) -> ast.expr | None:
    """A term that begins with a minus, without it."""
    match term:
        case ast.UnaryOp(ast.USub(), size):
            return size
        case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right) if rest := _unsigned(left):
            return ast.BinOp(rest, operator, right)
    return None


def rename_in_order(statements: Statements, names: Sequence[str]) -> Statements:
    """Give interchangeable variables their names in the order in which they first appear."""
    nodes = syntax.walk(syntax.reparsed(statements))
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id in names]
    order = dict.fromkeys(
        use.id for use in sorted(uses, key=lambda use: (use.lineno, use.col_offset))
    )
    return syntax.rename(statements, dict(zip(order, names, strict=False)))
