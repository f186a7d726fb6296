"""Rewriting an expression that was put together from typed parts, so that it reads plainly."""

import ast
from collections.abc import Mapping

from synth.grammar import Type, type_of
from synth.source import syntax

_MIRRORED = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}
_MIRRORED |= {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_NEGATED = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In}
_NEGATED |= {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt}
_TAKE_GENERATORS = "sum", "min", "max", "any", "all", "join", "prod"
_READ_ITEMS = *_TAKE_GENERATORS, "sorted", "set", "enumerate", "zip", "groupby", "accumulate"


def plain(tree: ast.expr, known: Mapping[str, Type]) -> ast.expr:
    tree = reparsed(tree)
    while not syntax.same(tree, plainer := syntax.rewrite(tree, _plainer)):
        tree = reparsed(plainer)
    return reparsed(_with_elements_first(_without_floats(tree, known)))


def _without_floats(tree: ast.expr, known: Mapping[str, Type]) -> ast.expr:
    """Arithmetic converts an integer by itself, if it divides or has a float on the other side."""

    def bare(node: ast.AST) -> ast.AST | None:
        if not isinstance(node, ast.BinOp):
            return None
        sides = [_without_floats(side, known) for side in (node.left, node.right)]
        for at in 0, 1:
            converts = isinstance(node.op, ast.Div) or type_of(sides[1 - at], known) == "float"
            if converts and type_of(inner := without("float", sides[at]), known) == "int":
                sides[at] = inner
        return ast.BinOp(sides[0], node.op, sides[1])

    rewritten: ast.expr = syntax.rewrite(tree, bare)
    return rewritten


def _with_elements_first(tree: ast.expr) -> ast.expr:
    """A loop's `k < x` becomes `x > k`."""
    elements = syntax.names_bound([tree])

    def mirrored(node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Compare(left, [test], [right]) if type(test) in _MIRRORED:
                if syntax.names([right]) & elements and not syntax.names([left]) & elements:
                    return ast.Compare(right, [_MIRRORED[type(test)]()], [left])
        return None

    rewritten: ast.expr = syntax.rewrite(tree, mirrored)
    return rewritten


def reparsed(tree: ast.expr) -> ast.expr:
    return syntax.expression(ast.unparse(tree))


def _is_number(node: ast.expr) -> bool:
    value = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(value, ast.Constant) and isinstance(value.value, int | float)


def _plainer(node: ast.AST) -> ast.AST | None:
    return _plainer_operator(node) or _plainer_call(node) or _plainer_loop(node)


def _plainer_loop(node: ast.AST) -> ast.AST | None:
    """One comprehension for two, where that works out nothing twice."""
    match node:
        case ast.ListComp(element, [outer]) | ast.GeneratorExp(element, [outer]):
            inner, name = outer.iter, ast.unparse(outer.target)
            if not (isinstance(inner, ast.ListComp) and isinstance(outer.target, ast.Name)):
                return None
            parts = [element, *outer.ifs]
            uses = sum(isinstance(n, ast.Name) and n.id == name for n in syntax.walk(parts))
            # Neither may hide a variable of the other, nor repeat it in a further loop.
            clashes = (syntax.names(parts) - {name}) & syntax.names_bound(inner.generators)
            is_cheap = uses == 1 or isinstance(inner.elt, ast.Name)
            is_bare = without("list", inner.elt) is inner.elt  # Or it may lose that conversion.
            if is_cheap and is_bare and not clashes and not syntax.names_bound(parts):
                element, *tests = [syntax.substitute(part, {name: inner.elt}) for part in parts]
                *before, last = inner.generators
                last = ast.comprehension(last.target, last.iter, [*last.ifs, *tests], 0)
                if len(last.ifs) > 1:
                    last.ifs = [ast.BoolOp(ast.And(), last.ifs)]
                return type(node)(element, [*before, last])
    return None


def _plainer_operator(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.BinOp(left, ast.Add(), right) if _is_number(left) and not _is_number(right):
            return ast.BinOp(right, ast.Add(), left)
        case ast.BinOp(left, ast.Add(), ast.UnaryOp(ast.USub(), right)):
            return ast.BinOp(left, ast.Sub(), right)
        case ast.BinOp(left, ast.Add(), ast.BinOp(ast.UnaryOp(ast.USub(), k), ast.Mult(), right)):
            product = right if ast.unparse(k) in ("1", "1.0") else ast.BinOp(k, ast.Mult(), right)
            return ast.BinOp(left, ast.Sub(), product)
        case ast.BinOp(left, ast.Sub(), ast.UnaryOp(ast.USub(), right)):
            return ast.BinOp(left, ast.Add(), right)
        case ast.BinOp(left, ast.Add(), ast.BinOp(middle, ast.Add(), right)):
            return ast.BinOp(ast.BinOp(left, ast.Add(), middle), ast.Add(), right)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as sign, right):
            first, second = syntax.integer(left), syntax.integer(right)
            if first is not None and second is not None:
                results = {ast.Add: first + second, ast.Sub: first - second}
                return ast.Constant(results.get(type(sign), first * second))
        case ast.Compare(ast.Constant() | ast.UnaryOp(_, ast.Constant()) as left, [test], [right]):
            if type(test) in _MIRRORED and syntax.names([right]):
                return ast.Compare(right, [_MIRRORED[type(test)]()], [left])
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [test], right)) if type(test) in _NEGATED:
            return ast.Compare(left, [_NEGATED[type(test)]()], right)
        case ast.BoolOp(sign, [*others, ast.BoolOp(inner, last)]) if type(sign) is type(inner):
            return ast.BoolOp(sign, [*others, *last])
    return None


def _plainer_call(node: ast.AST) -> ast.AST | None:
    """Without the conversions that only served to give each part one type."""
    match node:
        case ast.Subscript(ast.Call(ast.Name("list"), [items]), index) if not isinstance(
            index, ast.Slice
        ) and not isinstance(items, ast.Call):
            return ast.Subscript(items, index)
        case ast.Call(ast.Name("len"), [ast.ListComp(_, [ast.comprehension(_, items, [])])]):
            return ast.Call(node.func, [items], []) if isinstance(items, ast.Name) else None
        case ast.Call(ast.Name("float"), [ast.Constant(int(number))]):
            return ast.Constant(float(number))
        case ast.Call(ast.Attribute(ast.Constant(str(form)), "format"), [value]):
            if form.count("{:") == 1 and set(code := ast.unparse(value)).isdisjoint("'\"\\:"):
                return syntax.expression("f" + repr(form.replace("{:", f"{{{code}:")))
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
            flat = [operand for each in arguments for operand in _operands(name, each)]
            return ast.Call(node.func, flat, []) if flat != arguments else None
        case ast.comprehension(target, ast.Call(ast.Name("list"), [items]), tests):
            return ast.comprehension(target, items, tests, 0)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments) if name in _READ_ITEMS:
            lone = len(arguments) == 1 and name in _TAKE_GENERATORS and not node.keywords
            if lone and isinstance(only := arguments[0], ast.ListComp):
                return ast.Call(node.func, [ast.GeneratorExp(only.elt, only.generators)], [])
            if len(arguments) == 1 or name == "zip":
                bare = [without("list", each) for each in arguments]
                return ast.Call(node.func, bare, node.keywords) if bare != arguments else None
    return None


def _operands(function: str, node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name == function:
            return arguments
    return [node]


def without(conversion: str, node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name(name), [inner]) if name == conversion:
            return inner
    return node
