"""Following types through statements: what each variable holds, and whether that is right."""

import ast
from collections.abc import Callable, Iterator

from synth.grammar.inference import (
    Item,
    Scope,
    as_type,
    callee,
    item_of,
    mismatch,
    own_call,
    type_of,
    types_of,
    unpacked,
)
from synth.grammar.types import (
    EMPTY,
    Type,
    TypeMismatch,
    Types,
    common,
    is_list,
    keyed_by,
    list_of,
    may_hold,
    parts_of,
)
from synth.source import syntax


def _in_order(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those inside their loops and tests, but not those of a function that they define."""
    for statement in statements:
        yield statement
        if isinstance(statement, ast.If | ast.For | ast.While):
            yield from _in_order([*statement.body, *statement.orelse])


def _stores(node: ast.AST, scope: Scope) -> list[tuple[ast.expr, Type | None]]:
    """What the statement itself puts where. Adding to a list gives it that element's type."""
    match node:
        case ast.Assign(_, ast.Constant(None)):  # It says nothing of what else the name may hold.
            return []
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            parts = (ast.Assign([one], other) for one, other in zip(targets, values, strict=True))
            return [pair for part in parts for pair in _stores(part, scope)]
        case ast.Assign(targets, value):
            item: Item = tuple(types_of(value.elts, scope)) if type(value) is ast.Tuple else None
            if isinstance(value, ast.Call) and scope.get(callee(value)[0]):
                item = own_call(value, scope)
            return [
                pair for each in targets for pair in unpacked(each, item or type_of(value, scope))
            ]
        case ast.AugAssign(target, ast.Add(), value) if is_list(type_of(target, scope)):
            return [(target, list_of(as_type(item_of(value, scope))))]
        case ast.AugAssign(target, operator, value):
            return [(target, type_of(ast.BinOp(target, operator, value), scope))]
        case ast.For(target, items):
            return unpacked(target, item_of(items, scope))
        case ast.Expr(ast.Call(ast.Attribute(target, "append" | "insert"), [*_, value]) as call):
            type_of(call, scope)
            return [(target, list_of(type_of(value, scope)))]
        case ast.Expr(ast.Call(ast.Attribute(target, "extend"), [items]) as call):
            type_of(call, scope)
            return [(target, list_of(as_type(item_of(items, scope))))]
        case ast.Expr(ast.Call(ast.Attribute(target, "add"), [value]) as call):
            type_of(call, scope)
            return [(target, keyed_by("set", type_of(value, scope)))]
        case ast.Expr(value) | ast.If(value) | ast.While(value):
            type_of(value, scope)
    return []


def _holder(target: ast.expr, kind: Type | None, scope: Scope) -> tuple[str, Type | None]:
    """The variable that holds what is stored, and the type that this asks of the variable."""
    match target:
        case ast.Subscript(ast.Name(name), key) if str(scope.get(name)).startswith("dict"):
            return name, keyed_by("dict", type_of(key, scope), kind)
        case ast.Subscript(items, index):
            name, kind = _holder(items, kind if type(index) is ast.Slice else list_of(kind), scope)
            return name if is_list(scope.get(name)) else "", kind
        case ast.Name(name):
            return name, kind
    return "", None


def private_types(
    statements: list[ast.stmt], shared: Scope, merge: Callable[..., Type | None] = common
) -> Types:
    """`shared`, and each name of the statements' own, with all that it is given merged."""
    nodes = list(_in_order(statements))
    private = syntax.names_bound(statements) - shared.keys()
    # What a `try`, a function or the like assigns is not followed, and so has no known type.
    followed = ast.Assign | ast.AugAssign | ast.If | ast.For | ast.While | ast.Expr | ast.Return
    hidden = syntax.names_bound(node for node in nodes if not isinstance(node, followed))
    scope: Types = dict.fromkeys(hidden & private) | dict(shared)
    is_settled = False  # Until then, a type that is not known may just not be known yet.
    while private:
        before = dict(scope)
        for node in nodes:
            try:
                stores = [_holder(*store, scope) + store[:1] for store in _stores(node, scope)]
            except TypeMismatch:  # It may rest on a type that is not settled yet.
                continue
            for name, kind, target in stores:
                if name in private and (kind or (is_settled and isinstance(target, ast.Name))):
                    scope[name] = merge(scope.get(name, kind), kind)
        if scope == before and is_settled:
            break
        is_settled |= scope == before
    return dict.fromkeys(private) | scope


def check_types(
    statements: list[ast.stmt],
    shared: Scope,
    results: tuple[Type | None, ...] = (),
    *,
    exact: bool = False,
) -> None:
    """Raises TypeMismatch for a sure TypeError, or for storing or returning the wrong type."""
    scope = private_types(statements, shared, _same)
    for node in _in_order(statements):
        _check(node, scope, results, exact=exact)


def sure_errors(
    body: list[ast.stmt], parameters: Scope, around: Scope
) -> Iterator[tuple[ast.stmt, TypeMismatch]]:
    """The statements of a function at which Python would stop, if they were reached.

    Only a variable that keeps to one type has a type here, and that goes for a parameter too.
    """
    if syntax.names(body) & {"isinstance", "type", "hasattr"}:  # It allows for other types.
        return
    passed = [
        ast.Assign([ast.Name(name, ast.Store())], syntax.name(f"${name}")) for name in parameters
    ]
    shared = {**around, **{f"${name}": kind for name, kind in parameters.items()}}
    shared |= {node.target.id: None for node in syntax.walk(body) if type(node) is ast.NamedExpr}
    scope = private_types([*passed, *body], shared, _same)
    # What may be a float may also be an integer, as `min(n, math.inf)` and `[n, 0.5][0]` are.
    floats = _surely_floats([*passed, *body])
    scope |= {name: None for name in scope.keys() - floats if "float" in (scope[name] or "")}
    for node in _in_order(body):
        try:
            _check(node, scope, (), exact=False)
        except TypeMismatch as error:
            if error.raises:
                yield node, error


def _surely_floats(statements: list[ast.stmt]) -> set[str]:
    """Of the variables that may hold floats, those that only a quotient or a caller sets."""
    sure, others = set[str](), set[str]()
    for node in _in_order(statements):
        match node:
            case ast.Assign([ast.Name(name)], ast.BinOp(op=ast.Div())):
                sure.add(name)
            case ast.Assign([ast.Name(name)], ast.Name(given)) if given == f"${name}":
                sure.add(name)
            case ast.Assign(targets):
                others |= syntax.names_bound(targets)
            case ast.For(target):
                others |= syntax.names_bound([target])
    return sure - others


def _check(node: ast.stmt, scope: Scope, results: tuple[Type | None, ...], *, exact: bool) -> None:
    wanted = []
    for target, kind in _stores(node, scope):
        wanted.append((type_of(target, scope), kind))
        if isinstance(target, ast.Subscript) and type_of(target.value, scope) == "str":
            raise mismatch(node, "a str cannot be changed in place")
    if isinstance(node, ast.Return) and node.value:
        values = node.value.elts if type(node.value) is ast.Tuple else [node.value]
        kinds = types_of(values, scope)
        kinds = [*parts_of(kinds[0])] or kinds if len(kinds) == 1 else kinds
        if results and len(kinds) != len(results) and all(kinds):
            raise mismatch(node, f"the result is {', '.join(map(str, results))}", raises=False)
        # An integer for a Boolean result is judged by its value.
        wanted += zip(["int" if own == "bool" else own for own in results], kinds, strict=False)
    for place, kind in wanted:
        if place and kind and not may_hold(place, kind, exact=exact):
            raise mismatch(node, f"it gives {kind} where {place} is wanted", raises=False)


def _same(one: Type | None, other: Type | None) -> Type | None:
    return common(one, other) if one == other or EMPTY in (one, other) else None
