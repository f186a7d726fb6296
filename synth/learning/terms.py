"""A program as a tree of terms, each of which a hole could stand for."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass

from synth.grammar import Type, TypeMismatch
from synth.grammar.inference import Scope, known_type, scope_inside
from synth.source import syntax

_NO_VALUES = ast.Slice | ast.Starred | ast.Tuple | ast.Lambda | ast.GeneratorExp
"""They stay in the form of the term that holds them."""


@dataclass(eq=False)
class Term:
    """An expression, or a statement together with the rest of its block."""

    template: ast.AST
    """Its own code, in which the name `$0` stands for its first part, and so on."""
    form: str
    """That as text."""
    parts: list["Term"]
    """The last part of a statement is the rest of its block."""
    text: str
    """Its whole code, or for a block none."""
    type: Type | None = None
    is_variable: bool = False

    @property
    def is_block(self) -> bool:
        return not isinstance(self.template, ast.expr)

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def code(self, names: Mapping["Term", str]) -> list[ast.stmt]:
        """With a name in place of each of those terms. The empty name leaves a block out."""
        if self in names:
            return [ast.Expr(syntax.name(names[self]))] if names[self] else []
        if not self.form:
            return []
        codes = {f"${at}": part.code(names) for at, part in enumerate(self.parts)}

        def filled(node: ast.AST) -> syntax.Replacement:
            match node:
                case ast.Expr(ast.Name(name)) if name in codes:
                    return codes[name]
                case ast.Name(name) if name in codes:
                    return next(ast.iter_child_nodes(codes[name][0]))
            return None

        own = syntax.rewrite(self.template, filled)
        if isinstance(own, ast.stmt):
            return [own, *codes[f"${len(self.parts) - 1}"]]
        return [ast.Expr(own)]  # type: ignore[arg-type]


def block_term(statements: list[ast.stmt], scope: dict[str, Type | None]) -> Term:
    """`scope` has the types of the variables, and takes in those that the statements assign."""
    if not statements:
        return Term(ast.Pass(), "", [], "")
    first = copy(statements[0])
    blocks = {field: own for field in ("body", "orelse") if (own := vars(first).get(field))}
    vars(first).update({field: [] for field in blocks})
    parts: list[Term] = []
    template = _template(first, scope, parts)
    for name in syntax.names_bound([first]) - scope.keys():
        scope[name] = known_type(first.value, scope) if isinstance(first, ast.Assign) else None
    for field, inner in blocks.items():
        vars(template)[field] = [ast.Expr(syntax.name(f"${len(parts)}"))]
        parts.append(block_term(inner, scope))
    parts.append(block_term(statements[1:], scope))
    return Term(template, ast.unparse(template), parts, "")


def expression_term(node: ast.expr, scope: Scope) -> Term:
    parts: list[Term] = []
    is_whole = isinstance(node, ast.JoinedStr) or syntax.integer(node) is not None
    template = node if is_whole else _template(node, scope, parts)
    is_variable = isinstance(node, ast.Name) and node.id in scope
    kind = known_type(node, scope)
    return Term(template, ast.unparse(template), parts, ast.unparse(node), kind, is_variable)


def _template(root: ast.AST, scope: Scope, parts: list[Term]) -> ast.AST:
    """Moves the values within it to `parts`."""
    kept, scopes = {root}, {root: scope}

    def taken_out(node: ast.AST) -> syntax.Replacement:
        own = scopes[node]
        is_value = isinstance(node, ast.expr) and not isinstance(node, _NO_VALUES)
        if isinstance(node, ast.expr) and is_value and node not in kept:
            parts.append(expression_term(node, own))
            return syntax.name(f"${len(parts) - 1}")
        match node:
            case (
                ast.Call(inner)
                | ast.Expr(inner)
                | ast.Attribute(ast.Name("math" | "dict") as inner)
            ):
                kept.add(inner)
            case ast.comprehension(target):
                kept.update(ast.walk(target))
            case ast.Lambda(arguments):
                own = {**dict.fromkeys(syntax.names_bound([arguments])), **own}
            case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
                with suppress(TypeMismatch):
                    own = scope_inside(loops, own)
        scopes.update(dict.fromkeys(ast.iter_child_nodes(node), own))
        return None

    return syntax.rewrite(root, taken_out)
