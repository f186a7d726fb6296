"""The types of expressions, told from the types of the names in them.

Outside the subset that has types, the answer is None. Only what is sure to be wrong is an error.
"""

import ast
import math
from collections.abc import Mapping
from contextlib import suppress

from synth.grammar.signatures import OPERATORS, returned
from synth.grammar.types import (
    EMPTY,
    NUMBERS,
    Type,
    TypeMismatch,
    Types,
    alike,
    common,
    element_of,
    is_list,
    keyed_by,
    list_of,
    may_hold,
    parts_of,
    signature_of,
    tuple_of,
    type_of_value,
)
from synth.source import syntax

Item = Type | tuple["Item", ...] | None
"""What one turn of a loop gives: a value, or several from `zip` and `enumerate`."""
Scope = Mapping[str, Type | None]

_READS_ITEMS = (
    *("list", "sorted", "sum", "min", "max", "any", "all"),
    *("math.prod", "math.fsum", ".join"),
)


def type_of(node: ast.expr, scope: Scope) -> Type | None:
    """Raises TypeMismatch, quoting the code, if it is sure to raise a TypeError."""
    match node:
        case ast.Name(name):
            return scope.get(name)
        case ast.Constant(value):
            return type_of_value(value)
        case ast.Attribute(ast.Name("math"), name):
            return type_of_value(getattr(math, name, None)) if name[0] != "_" else None
        case ast.JoinedStr(parts):
            for part in parts:
                type_of(part.value if isinstance(part, ast.FormattedValue) else part, scope)
            return "str"
        case ast.List(elements):
            return list_of(common(*types_of(elements, scope))) if elements else EMPTY
        case ast.Tuple(elements):
            return tuple_of(*types_of(elements, scope))
        case ast.Set(elements):
            return keyed_by("set", common(*types_of(elements, scope)))
        case ast.Dict(keys, values) if None not in keys:
            sides = (common(*types_of([*filter(None, each)], scope)) for each in (keys, values))
            return keyed_by("dict", *sides) if keys else "dict"
        case ast.DictComp(key, value, loops):
            return keyed_by("dict", *types_of([key, value], scope_inside(loops, scope)))
        case ast.Call(ast.Name("set" | "dict" as maker), [], []) if maker not in scope:
            return maker
        case ast.Call(ast.Name("set"), [items], []) if "set" not in scope:
            return keyed_by("set", as_type(item_of(items, scope)))
        case ast.ListComp():
            return list_of(as_type(item_of(node, scope)))
        case ast.UnaryOp(ast.Not(), operand):
            type_of(operand, scope)
            return "bool"
        case ast.UnaryOp(ast.Invert(), operand):
            return _apply(node, "operator.xor", type_of(operand, scope), "int")
        case ast.UnaryOp(operator, operand):
            return _apply(node, f"operator.{OPERATORS[type(operator)]}", type_of(operand, scope))
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            kinds = types_of([left, right], scope)
            if isinstance(operator, ast.Mod) and kinds[0] == "str":
                return "str"
            if isinstance(operator, ast.Add) and EMPTY in kinds:
                return common(*kinds)
            is_negated = isinstance(right, ast.UnaryOp) and isinstance(right.op, ast.USub)
            if isinstance(operator, ast.Pow) and is_negated and common(*kinds) in NUMBERS:
                return "float"
            if any(map(parts_of, kinds)):  # Its length may depend on a value.
                return None
            return _apply(node, f"operator.{OPERATORS[type(operator)]}", *kinds)
        case ast.BoolOp(_, operands):
            return common(*types_of(operands, scope))
        case ast.IfExp(test, body, orelse):
            return common(*types_of([test, body, orelse], scope)[1:])
        case ast.Compare(left, operators, comparators):
            kinds = types_of([left, *comparators], scope)
            for link, one, other in zip(operators, kinds, kinds[1:], strict=False):
                if isinstance(link, ast.In | ast.NotIn):
                    _apply(node, "operator.contains", other, one)
                    other = element_of(other)
                elif type(link) in OPERATORS:
                    _apply(node, f"operator.{OPERATORS[type(link)]}", one, other)
                if one and other and not alike(one, other):
                    raise mismatch(node, f"{one} never equals {other}", raises=False)
            return "bool"
        case ast.Subscript():
            return _subscript(node, scope)
        case ast.Call():
            return _call(node, scope)
    return None


def known_type(node: ast.expr, scope: Scope) -> Type | None:
    """The same, for code whose mistakes are named elsewhere."""
    with suppress(TypeMismatch):
        return type_of(node, scope)
    return None


def item_of(node: ast.expr, scope: Scope) -> Item:
    """What a loop over it gives."""
    match as_generator(node):
        case _ if isinstance(node, ast.Call) and scope.get(callee(node)[0]):
            pass  # The sketch's own, whichever builtin it hides.
        case ast.Call(ast.Name("range"), bounds, []):
            _apply(node, "range", *types_of(bounds, scope))
            return "int"
        case ast.Call(ast.Name("reversed" | "set"), [inner], []):
            return item_of(inner, scope)
        case ast.Call(ast.Attribute(ast.Name("dict"), "fromkeys"), [inner], []):
            return item_of(inner, scope)
        case ast.Call(ast.Attribute(ast.Name("itertools"), name), [first, *rest]):
            if name == "accumulate":
                item = item_of(first, scope)
                return "int" if item == "bool" else item
            if name in ("takewhile", "dropwhile") and rest:
                return item_of(rest[0], scope)
            if name == "combinations" and rest and (count := syntax.integer(rest[0])) in (2, 3):
                return (item_of(first, scope),) * count
            if name == "groupby" and not rest:
                return (item := item_of(first, scope)), list_of(as_type(item))
            return None
        case ast.Call(ast.Name("enumerate"), [inner, *_]):
            return "int", item_of(inner, scope)
        case ast.Call(ast.Name("zip"), inners) if not any(type(x) is ast.Starred for x in inners):
            return tuple(item_of(inner, scope) for inner in inners)
        case ast.Call(ast.Attribute(inner, "keys" | "values" | "items" as part), [], []):
            key, value, *_ = *parts_of(type_of(inner, scope), "dict"), None, None
            return key if part == "keys" else value if part == "values" else (key, value)
        case ast.Tuple(elements):
            return common(*types_of(elements, scope))
        case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
            return type_of(element, scope_inside(loops, scope))
    kind = type_of(node, scope)
    _apply(node, "list", kind)
    keys = parts_of(kind, "set") or parts_of(kind, "dict")
    return keys[0] if keys else element_of(kind) or common(*parts_of(kind))


def scope_inside(loops: list[ast.comprehension], scope: Scope) -> Types:
    """With the variables of a comprehension, in the order in which they are written."""
    inner = dict(scope)
    for loop in loops:
        item = item_of(loop.iter, inner)
        own = {one.id: kind for one, kind in unpacked(loop.target, item) if type(one) is ast.Name}
        inner |= own | dict.fromkeys(syntax.names_bound([loop.target]) - own.keys())
        types_of(loop.ifs, inner)
    return inner


def unpacked(target: ast.expr, item: Item) -> list[tuple[ast.expr, Type | None]]:
    """Each variable or cell of an assignment's target, with the type that it is given."""
    if not isinstance(target, ast.Tuple | ast.List):
        return [(target, as_type(item))]
    if isinstance(item, str):
        item = (element_of(item),) * len(target.elts) if is_list(item) else (*parts_of(item),)
    fits = isinstance(item, tuple) and len(item) == len(target.elts)
    items = item if isinstance(item, tuple) and fits else [None] * len(target.elts)
    return [pair for each in zip(target.elts, items, strict=True) for pair in unpacked(*each)]


def as_generator(node: ast.expr) -> ast.expr:
    """`map(f, L)` as `(f(item) for item in L)`, and anything else as it is."""
    match node:
        case ast.Call(ast.Name("map"), [ast.Name() as function, items], []):
            loop = ast.comprehension(ast.Name("item", ast.Store()), items, [], 0)
            return ast.GeneratorExp(ast.Call(function, [syntax.name("item")], []), [loop])
    return node


def callee(node: ast.Call) -> tuple[str, list[ast.expr]]:
    """Its name as `returned` takes it, and its arguments, with a method's object first."""
    match node.func:
        case ast.Name(name):
            return name, node.args
        case ast.Attribute(ast.Name("math"), name):
            return f"math.{name}", node.args
        case ast.Attribute(receiver, name):
            return f".{name}", [receiver, *node.args]
    return "", node.args


def lambda_of(node: ast.Call) -> tuple[ast.Lambda, ast.expr] | None:
    """The lambda that a call is given, and the items that it is applied to."""
    given = [*node.args, *(keyword.value for keyword in node.keywords)]
    functions = [each for each in given if isinstance(each, ast.Lambda) and each.args.args]
    others = [each for each in node.args if each not in functions]
    return (functions[0], others[0]) if functions and others else None


def _call(node: ast.Call, scope: Scope) -> Type | None:
    match node:
        case ast.Call(ast.Attribute(ast.Name("functools"), "reduce"), [_, _, start]):
            return type_of(start, scope)
        case ast.Call(ast.Name("next"), [items, otherwise]):
            return common(as_type(item_of(items, scope)), type_of(otherwise, scope))
    name, arguments = callee(node)
    if scope.get(name):
        return as_type(own_call(node, scope))
    if name in _READS_ITEMS and len(arguments) == 1 + (name == ".join"):
        kinds = [*types_of(arguments[:-1], scope), list_of(as_type(item_of(arguments[-1], scope)))]
    else:
        kinds = types_of(arguments, scope)
    if name == ".get" and kinds[0] and kinds[0].startswith("dict"):
        return common(*parts_of(kinds[0], "dict")[1:], *kinds[2:])
    if name in ("min", "max") and len(kinds) > 1:
        return common(*kinds) if node.keywords or _apply(node, name, *kinds) else None
    if name in ("len", "bool", "any", "all") and not all(kinds):
        return "int" if name == "len" else "bool"
    defaults = [keyword.value for keyword in node.keywords if keyword.arg == "default"]
    if name in ("min", "max") and defaults:
        return common(_apply(node, name, *kinds), *types_of(defaults, scope))
    if any(keyword.arg not in ("key", "reverse") for keyword in node.keywords):
        return None
    if name in (".format", ".format_map", ".translate"):  # What they take depends on the values.
        return "str" if kinds[0] == "str" else None
    return None if name in scope else _apply(node, name, *kinds)


def own_call(node: ast.Call, scope: Scope) -> Item:
    """Of one of a sketch's functions. Several results are a tuple."""
    name, arguments = callee(node)
    if (signature := signature_of(scope[name])) is None:
        raise mismatch(node, f"`{name}` is a variable here")
    parameters, results = signature
    for place, kind in zip(parameters, types_of(arguments, scope), strict=False):
        if place and kind and not may_hold(place, kind, exact=True):
            raise mismatch(node, f"it gives {kind} where {place} is wanted", raises=False)
    return results[0] if len(results) == 1 else results


def _subscript(node: ast.Subscript, scope: Scope) -> Type | None:
    kind, index = type_of(node.value, scope), node.slice
    if kind in NUMBERS:
        raise mismatch(node, f"a value of type {kind} has no elements")
    if kind and kind.startswith(("set", "dict")):
        return common(*parts_of(kind, "dict")[1:])
    bounds = [index.lower, index.upper, index.step] if isinstance(index, ast.Slice) else [index]
    for bound in types_of(list(filter(None, bounds)), scope):
        if kind and bound not in ("int", "bool", None):
            raise mismatch(node, f"an index must be an int, not a {bound}")
    if parts := parts_of(kind):
        if (at := syntax.integer(index)) is not None and -len(parts) <= at < len(parts):
            return parts[at]
        return parts[0] if len(set(parts)) == 1 and not isinstance(index, ast.Slice) else None
    return kind if isinstance(index, ast.Slice) else element_of(kind)


def types_of(nodes: list[ast.expr], scope: Scope) -> list[Type | None]:
    return [type_of(node, scope) for node in nodes]


def as_type(item: Item) -> Type | None:
    return tuple_of(*map(as_type, item)) if isinstance(item, tuple) else item


def _apply(node: ast.AST, function: str, *kinds: Type | None) -> Type | None:
    try:
        return returned(function, *kinds) if all(kinds) else None
    except TypeMismatch as error:
        # The samples were tried without the call's keywords, and a `key` may be what it lacked.
        raise mismatch(node, error, raises=not getattr(node, "keywords", ())) from None


def first_line(node: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(node)).splitlines()[0]


def mismatch(node: ast.AST, problem: object, *, raises: bool = True) -> TypeMismatch:
    error = TypeMismatch(f"type error in `{first_line(node)}`: {problem}")
    error.raises = raises
    return error
