"""The types of the variables in a sketch's function, where its gaps hide some of the evidence."""

import ast
from collections.abc import Collection, Iterator, Mapping

from synth.grammar.inference import Scope, known_type
from synth.grammar.sketch.flow import Statements, dots_in, header, is_dots, own_statements
from synth.grammar.typecheck import check_types, private_types
from synth.grammar.types import EMPTY, TYPES, Type, TypeMismatch, Types, common, element_of, list_of
from synth.source import syntax

Results = tuple[Type | None, ...]


def returned_values(body: Statements) -> Iterator[list[ast.expr]]:
    """What each `return` gives, with a tuple taken apart."""
    for node in own_statements(body):
        if isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
            yield node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]


def result_types(body: Statements, scope: Scope) -> Results:
    """Of a function that has no annotation for them."""
    given = [values for values in returned_values(body) if not all(map(is_dots, values))]
    if len({len(values) for values in given}) != 1:
        return (None,) * any(returned_values(body))
    columns = zip(*given, strict=True)
    kinds = (common(*(known_type(value, scope) for value in column)) for column in columns)
    return tuple("list[int]" if kind == EMPTY else kind for kind in kinds)


def variable_types(body: Statements, shared: Scope, results: Results) -> Types:
    """`shared`, and the function's own variables.

    `total = 0` and `out = []` say little when only a gap adds to them, so their uses decide.
    """
    plain, settled = _followable(body), dict(shared)
    types = private_types(plain, settled)
    for name, wanted in {
        **_among_floats(plain, results, types),
        **_returned_as(body, results, types),
    }.items():
        widened = {"int": "float", "list[int]": "list[float]"}.get(str(types[name]))
        if name in shared:
            continue
        if types[name] == EMPTY or (wanted == widened and _is_only_literal(name, plain)):
            trial = private_types(plain, settled | {name: wanted})
            if types[name] == EMPTY or _agrees(plain, trial, results):
                settled[name], types = wanted, trial
    number = "float" if "float" in map(_element, types.values()) else "int"
    lists = {name: list_of(number) for name, kind in types.items() if kind == EMPTY}
    return private_types(plain, settled | lists) if lists else types


def possible_types(
    name: str, statements: Statements, scope: Scope, results: Results, among: Collection[Type]
) -> list[Type]:
    """Those that the statements let a variable have. A float does for any number.

    A list is meant only where no number would do.
    """
    uses = (one for one in own_statements(statements) if name in syntax.names(header(one)))
    plain = _followable([_without_blocks(each) for each in uses])
    fitting = [
        kind for kind in TYPES if kind in among and _agrees(plain, {**scope, name: kind}, results)
    ]
    if widest := common(*(kind for kind in fitting if not element_of(kind))):
        return [widest, *["str"] * ("str" in fitting)]
    return fitting


def _without_blocks(statement: ast.stmt) -> ast.stmt:
    def emptied(node: ast.AST) -> syntax.Replacement:
        return [] if isinstance(node, ast.stmt) and node is not statement else None

    return syntax.rewrite(statement, emptied)


def _element(kind: Type | None) -> Type | None:
    return element_of(kind) or kind


def _agrees(statements: Statements, scope: Scope, results: Results) -> bool:
    try:
        check_types(statements, scope, results, exact=True)
    except TypeMismatch:
        return False
    return True


def _followable(body: Statements) -> Statements:
    """Only statements that types are followed through, and none that sets a gap's value."""

    def plainer(node: ast.AST) -> syntax.Replacement:
        match node:
            case ast.Assign() | ast.AugAssign() | ast.Expr() if dots_in(node):
                return ast.Pass()
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return ast.Pass()
            case ast.Try(body, handlers, orelse, finalbody):
                handling = [statement for handler in handlers for statement in handler.body]
                return _followable([*body, *handling, *orelse, *finalbody])
            case ast.With(_, body):
                return _followable(body)
        return None

    return syntax.rewrite(body, plainer)


def _returned_as(body: Statements, results: Results, types: Scope) -> Mapping[str, Type]:
    """For each variable in what is returned, the type that would give the result's."""
    wanted: dict[str, Type] = {}
    for values in returned_values(body):
        for value, result in zip(values, results, strict=False):
            for name in sorted(syntax.names([value]) & types.keys()):
                holds_items = types[name] == EMPTY or element_of(types[name])
                if kind := list_of(_element(result)) if holds_items else _element(result):
                    wanted.setdefault(name, kind)
    return wanted


def _among_floats(statements: Statements, results: Results, types: Scope) -> Mapping[str, Type]:
    """The integers that go into arithmetic on floats, or that only a gap among floats can read."""
    if "float" not in map(_element, [*types.values(), *results]):
        return {}
    sums: list[ast.AST] = []
    for node in syntax.walk(statements):
        match node:
            case (ast.BinOp() as whole) | ast.AugAssign(whole):
                sums += [node] * (known_type(whole, types) == "float")
    others = syntax.names_read(statements) - syntax.names(sums)
    return {name: "float" for name in types if types[name] == "int" and name not in others}


def _is_only_literal(name: str, statements: Statements) -> bool:
    """Whether it is only ever set to such as `0` and `[0] * n`."""
    stores = [node for node in syntax.walk(statements) if syntax.bound_by(node) == name]
    literal = 0
    for node in syntax.walk(statements):
        if isinstance(node, ast.Assign):
            value = node.value.left if isinstance(node.value, ast.BinOp) else node.value
            is_list = isinstance(value, ast.List)
            if not syntax.names([value if is_list else node.value]):
                literal += sum(syntax.bound_by(each) == name for each in syntax.walk(node.targets))
    return literal == len(stores)
