"""Calls of guarded builtins that go straight to Python's own, where that is safe.

    setattr(x, name, 1)

becomes

    real_setattr(guard(x), free[name], 1) if name in free and setattr is guarded_setattr else ...

The condition is only a hint. What makes it safe is that `free` yields none but free names, and
that an owner which needs a check gets one. The real builtin is never a value of the program's.
"""

import ast
from collections.abc import Callable
from copy import copy, deepcopy
from functools import partial

from sandbox.policy.checks import LOAD, Checks, choice, location
from sandbox.policy.rules import CHECKED_ATTRIBUTES, attribute_rule, is_free_name

_BY_NAME = "getattr", "setattr", "delattr"
_NAMESPACES = "globals", "locals", "vars"
BUILTINS = frozenset(_BY_NAME + _NAMESPACES)
DEEPEST = 3
"""A shortcut spells its parts twice, so each one around another doubles the code."""


def rewrite_for(node: ast.expr) -> Callable[[Checks], None] | None:
    """What adds the node's shortcut in place, once its parts have been through the policy.

    It has one if it calls one of these builtins, or looks one name up in what that returns.
    """
    if lookup := _lookup_in(node):
        return partial(_add_to_lookup, node, *lookup)
    return partial(_add_to_call, node) if _builtin_in(node) else None


def _add_to_lookup(
    node: ast.expr, call: ast.Call, function: ast.Name, key: ast.expr, checks: Checks
) -> None:
    if found := _safe_name(key, checks):
        swapped = {id(call): checks.call(f"real {function.id}", call), id(key): found[0]}
        _branch(node, function, deepcopy(node, swapped), checks, found[1])


def _add_to_call(node: ast.expr, checks: Checks) -> None:
    match node:
        case ast.Call(ast.Name("vars") as function, [owner]):
            _branch(node, function, checks.call("real vars", node, checks.guard(owner)), checks)
        case ast.Call(ast.Name("locals" | "vars") as function, []) if checks.scope == "function":
            quick = checks.call(f"real {function.id}", node)
            checks.unless_hiding.append(partial(_branch, node, function, quick, checks))
        case ast.Call(ast.Name("globals") as function, []) if checks.scope == "function":
            _branch(node, function, checks.once(copy(node), "globals"), checks)
        case ast.Call(ast.Name(name) as function, [_, _, *_]) if name in _BY_NAME:
            _add_to_access(node, function, checks)


def _add_to_access(call: ast.Call, function: ast.Name, checks: Checks) -> None:
    owner, name, *rest = call.args
    hint: list[ast.expr] = []
    # The hint works the name out first. Where the order could matter, the owner goes before it.
    parts = (part for operand in (owner, name) for part in ast.walk(operand))
    has_effects = any(type(part) in (ast.Call, ast.NamedExpr) for part in parts)
    if type(name) is not ast.Constant and (has_effects or type(name) is not ast.Name):
        keeps_owner = has_effects or type(owner) is not ast.Name
        if not checks.may_hold or (keeps_owner and checks.scope != "function"):
            return  # At the top level, a driver would take the owner for one of the globals.
        if keeps_owner:
            kept, owner = checks.kept(owner)
            never = checks.placeholder("free", call)
            hint.append(ast.Compare(kept, [ast.IsNot()], [never], **location(call)))
        name, again = checks.kept(name)
        call.args = [owner, again, *rest]
    is_private = isinstance(name, ast.Constant) and _is_private(name.value)
    if found := (name, []) if is_private else _safe_name(name, checks):
        if function.id != "getattr" or is_private:
            owner = checks.guard(owner)
        quick = checks.call(f"real {function.id}", call, owner, found[0], *rest)
        _branch(call, function, quick, checks, hint + found[1])


def _is_private(name: object) -> bool:
    """Whether it needs no check on an instance of a class of the program's own."""
    is_checked = isinstance(name, str) and attribute_rule(name) == "checked"
    return is_checked and name not in CHECKED_ATTRIBUTES


def _builtin_in(node: ast.expr) -> ast.Name | None:
    if type(node) is ast.Call and type(node.func) is ast.Name and node.func.id in BUILTINS:
        return None if node.keywords or ast.Starred in map(type, node.args) else node.func
    return None


def _lookup_in(node: ast.expr) -> tuple[ast.Call, ast.Name, ast.expr] | None:
    """For such as `globals()[key]`: the call, its builtin, and the key."""
    match node:
        case (
            ast.Subscript(ast.Call(args=[]) as call, key, ast.Load())
            | ast.Compare(key, [ast.In() | ast.NotIn()], [ast.Call(args=[]) as call])
            | ast.Call(ast.Attribute(ast.Call(args=[]) as call, "get"), [key, *_], [])
        ) if type(key) in (ast.Name, ast.Constant):
            function = _builtin_in(call)
            return (call, function, key) if function and function.id in _NAMESPACES else None
    return None


def _safe_name(name: ast.expr, checks: Checks) -> tuple[ast.expr, list[ast.expr]] | None:
    """A form of the name that can only be a free one, and the test that it has such a form."""
    if isinstance(name, ast.Constant):
        is_free = isinstance(name.value, str) and is_free_name(name.value)
        return (name, []) if is_free else None
    at, free = location(name), checks.placeholder("free", name)
    again = ast.Name(name.target.id, LOAD, **at) if isinstance(name, ast.NamedExpr) else name
    return ast.Subscript(free, again, LOAD, **at), [ast.Compare(name, [ast.In()], [free], **at)]


def _branch(
    node: ast.expr,
    function: ast.Name,
    quick: ast.expr,
    checks: Checks,
    hint: list[ast.expr] | None = None,
) -> None:
    """Make the node into `quick if hint and function is still the builtin else node`."""
    at = location(node)
    guarded = checks.placeholder(f"guarded {function.id}", node)
    test: ast.expr = ast.Compare(function, [ast.Is()], [guarded], **at)
    if hint:
        test = ast.BoolOp(ast.And(), [*hint, test], **at)
    chosen = choice(test, quick, copy(node))
    node.__class__ = ast.IfExp
    vars(node).update(test=chosen.test, body=chosen.body, orelse=chosen.orelse)
