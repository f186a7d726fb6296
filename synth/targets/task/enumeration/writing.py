"""An expression that the enumeration found, as the function that a person would write."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from synth.grammar import Frame, Operation, Type, type_of
from synth.grammar.operations import MODULES
from synth.source import syntax
from synth.targets.task.enumeration.simplifying import plain, reparsed, without
from synth.targets.task.enumeration.vocabulary import loop_variable
from synth.targets.task.naming import as_text, unused

SHORTEST_NAMED = 9
"""In characters. A shorter part is as easy to read as its name would be."""

_NAMES = {"int": "number", "float": "number", "bool": "holds", "str": "text", "list[str]": "parts"}
_LOOP_NAMES = {"x": "xyz", "y": "yzw", "i": "ij", "t": ["total"]}


def expression(spelling: Any, operations: Sequence[Operation], taken: Collection[str]) -> ast.expr:
    """From `attempt.spelling`. Its loops keep clear of the names that are `taken`."""

    def build(spelling: Any, renamed: dict[str, str]) -> ast.expr:
        if isinstance(spelling, str):
            return syntax.name(renamed.get(spelling, spelling))
        if isinstance(spelling, tuple):
            return syntax.expression(repr(spelling[0]))
        operation = operations[spelling[0]]
        own, used = sorted(syntax.names_bound([operation.tree])), {*taken, *renamed.values()}
        fresh: dict[str, str] = {}
        for old in own:
            usual, taken_here = old.rstrip("_") or old, {*used, *fresh.values()}
            free = [name for name in _LOOP_NAMES.get(usual, ()) if name not in taken_here]
            fresh[old] = free[0] if free else unused(usual, taken_here)
        parts = {
            hole: build(
                part, renamed | {loop_variable(n): fresh[n] for n in operation.scopes[hole]}
            )
            for hole, part in zip(operation.holes, spelling[1:], strict=True)
        }

        def filled(node: ast.AST) -> ast.AST | None:
            if isinstance(node, ast.arg):
                return ast.arg(fresh[node.arg])
            if isinstance(node, ast.Name):
                return parts.get(node.id) or syntax.name(fresh.get(node.id, node.id))
            return None

        tree: ast.expr = syntax.rewrite(operation.tree, filled)
        return tree

    return build(spelling, {})


def function(tree: ast.expr, frame: Frame) -> str:
    tree = plain(tree, frame.parameters)
    [definition] = syntax.parse(f"def {frame.name}({', '.join(frame.parameters)}): ...").body
    assert isinstance(definition, ast.FunctionDef)
    definition.body = _returning(tree, frame.parameters, syntax.names([tree]))
    used = syntax.names(definition.body)
    imports = [ast.Import([ast.alias(module)]) for module in MODULES if module in used]
    return as_text([*imports, definition])


def _returning(tree: ast.expr, known: Mapping[str, Type], taken: set[str]) -> list[ast.stmt]:
    """What recurs gets a name, and a conditional becomes `if` statements."""
    for call in _unconditional(tree):
        match call:
            case ast.Call(ast.Attribute(_, "reduce"), [ast.Lambda() as step, items, start]):
                total, item = (parameter.arg for parameter in step.args.args)
                name = unused(total, known)
                body = syntax.substitute(step.body, {total: syntax.name(name)})
                loop = _loop(name, start, item, without("list", items), body)
                kinds = {**known, name: type_of(start, known) or "int"}
                if item not in known:
                    return [*loop, *_returning(_named(tree, call, name), kinds, taken)]
    if (part := _recurring(tree, known)) and (kind := type_of(part, known)):
        name = unused(_NAMES.get(kind, "items"), {*taken, *known})
        rest = _returning(_named(tree, part, name), {**known, name: kind}, taken)
        return [ast.Assign([syntax.name(name)], part), *rest]
    if not isinstance(tree, ast.IfExp):
        return [ast.Return(tree)]
    test, then, otherwise = tree.test, tree.body, tree.orelse
    if isinstance(then, ast.IfExp) and not isinstance(otherwise, ast.IfExp):
        test = plain(ast.UnaryOp(ast.Not(), test), known)
        then, otherwise = otherwise, then
    return [ast.If(test, _returning(then, known, taken), []), *_returning(otherwise, known, taken)]


def _named(tree: ast.expr, part: ast.expr, name: str) -> ast.expr:
    return reparsed(
        syntax.rewrite(tree, lambda n: syntax.name(name) if syntax.same(n, part) else None)
    )


def _loop(
    total: str, start: ast.expr, item: str, items: ast.expr, body: ast.expr
) -> list[ast.stmt]:
    item = item if item in syntax.names([body]) else "_"
    first, each, step = map(ast.unparse, (start, items, body))
    return syntax.parse(f"{total} = {first}\nfor {item} in {each}:\n {total} = {step}").body


def _recurring(tree: ast.expr, known: Mapping[str, Type]) -> ast.expr | None:
    """The longest part that is written twice, and that is sure to be worked out at least once."""
    counts = Counter(ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.expr))
    parts = [
        part
        for part in _unconditional(tree)
        if len(text := ast.unparse(part)) >= SHORTEST_NAMED
        and counts[text] > 1
        and type_of(part, known)
    ]
    return max(parts, key=lambda part: len(ast.unparse(part)), default=None)


def _unconditional(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call | ast.Subscript | ast.BinOp | ast.ListComp):
        yield node
    match node:
        case ast.IfExp(first) | ast.BoolOp(_, [first, *_]):
            yield from _unconditional(first)
        case ast.ListComp(_, [loop, *_]) | ast.GeneratorExp(_, [loop, *_]):
            yield from _unconditional(loop.iter)
        case _ if not isinstance(node, ast.Lambda):
            for child in ast.iter_child_nodes(node):
                yield from _unconditional(child)
