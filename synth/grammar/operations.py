"""A grammar's expressions, parsed and typed: the operations that larger ones are built from."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sandbox
from synth.grammar import checks
from synth.grammar.fragment import MAX_HOLES, naming, parse_expression
from synth.grammar.inference import Scope, item_of, lambda_of, scope_inside, type_of
from synth.grammar.model import Expression, Grammar
from synth.grammar.types import SCALARS, TYPES, Type, TypeMismatch
from synth.source import syntax
from synth.support.errors import InputError, unknown

MAX_EXPRESSIONS = 400
MODULES = "functools", "itertools", "math"
_TYPE_VARIABLE = re.compile(r"\b[TU]\b")


@dataclass(frozen=True)
class Operation:
    """An expression, with one type for each of its holes."""

    name: str
    tree: ast.expr
    holes: dict[str, Type]
    scopes: dict[str, dict[str, Type]]
    """For each hole, the variables of comprehensions and lambdas that its filling may use."""
    result: Type
    cost: int

    def fill(self, fillings: Sequence[ast.expr]) -> ast.expr:
        return syntax.substitute(self.tree, dict(zip(self.holes, fillings, strict=True)))


def operations(grammar: Grammar) -> list[Operation]:
    """Raises InputError, naming the file and the expression, for any mistake in one."""
    if (size := len(grammar.expressions)) > MAX_EXPRESSIONS:
        raise InputError(
            f"grammar {grammar.name!r} has {size} expressions; the limit is {MAX_EXPRESSIONS}"
        )
    found: list[Operation] = []
    for expression in grammar.expressions:
        with naming(expression):
            found += _instances(expression)
    return found


def _instances(expression: Expression) -> list[Operation]:
    """One for each meaning of T and U with which it is well typed."""
    tree = _parse(expression)
    instances: list[Operation] = []
    problems: list[InputError] = []
    for holes in _typings(expression):
        try:
            result = type_of(tree, holes)
        except TypeMismatch as error:
            problems.append(error)
            continue
        if result in TYPES:
            scopes = _scopes(tree, holes)
            instances.append(
                Operation(expression.name, tree, holes, scopes, str(result), expression.cost)
            )
    if not instances:
        untyped = InputError(f"its value is not known to be one of {', '.join(TYPES)}")
        raise next(iter(problems), untyped)
    return instances


def _parse(expression: Expression) -> ast.expr:
    tree, holes = parse_expression(expression.code, "the code"), expression.holes
    if len(holes) > MAX_HOLES:
        raise InputError(f"it has {len(holes)} holes, and the limit is {MAX_HOLES}")
    if expression.cost < 1:
        raise InputError(f"its cost must be at least 1, not {expression.cost}")
    if unused := holes.keys() - syntax.names_read([tree]):
        raise InputError(f"hole {min(unused)} is declared, but the code does not use it")
    if bound := holes.keys() & syntax.names_bound([tree]):
        raise InputError(f"hole {min(bound)} is assigned, which an expression cannot do")
    checks.check_names([ast.Expr(tree)], [*holes, *MODULES])
    if refusal := sandbox.check(f"lambda {', '.join(holes)}: ({ast.unparse(tree)})"):
        raise InputError(f"the sandbox refuses it: {refusal.message}")
    return tree


def _typings(expression: Expression) -> Iterator[dict[str, Type]]:
    for kind in expression.holes.values():
        if _TYPE_VARIABLE.sub("int", kind) not in TYPES:
            raise unknown("type", kind, [*TYPES, "T", "U", "list[T]", "list[U]"])
    variables = sorted(set(_TYPE_VARIABLE.findall(" ".join(expression.holes.values()))))
    for meanings in product(SCALARS, repeat=len(variables)):
        holes = dict(expression.holes)
        for variable, meaning in zip(variables, meanings, strict=True):
            holes = {hole: kind.replace(variable, meaning) for hole, kind in holes.items()}
        yield holes


def _scopes(tree: ast.expr, holes: dict[str, Type]) -> dict[str, dict[str, Type]]:
    """A hole that stands in several places may use only the variables that they all share."""
    scopes: dict[str, dict[str, Type]] = {}

    def visit(node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Name(hole) if hole in holes:
                own = {name: kind for name, kind in scope.items() if kind and name not in holes}
                earlier = scopes.get(hole, own)
                scopes[hole] = {name: own[name] for name in own if earlier.get(name) == own[name]}
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                for loop in loops:
                    visit(loop.iter, scope)
                    scope = scope_inside([loop], scope)
                    for test in loop.ifs:
                        visit(test, scope)
                visit(element, scope)
            case ast.Call(_, arguments, keywords) if parts := lambda_of(node):
                function, items = parts
                for other in *arguments, *(keyword.value for keyword in keywords):
                    if other is not function:
                        visit(other, scope)
                item = item_of(items, scope)
                kind = item if isinstance(item, str) else None
                *carried, last = [parameter.arg for parameter in function.args.args]
                inner = dict.fromkeys(carried, type_of(node, scope) or kind) | {last: kind}
                visit(function.body, {**scope, **inner})
            case _:
                for child in ast.iter_child_nodes(node):
                    visit(child, scope)

    visit(tree, holes)
    return {hole: scopes[hole] for hole in holes}
