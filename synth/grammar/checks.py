"""The rules that a fragment must keep, so that every table is a valid program."""

import ast
import builtins
from collections.abc import Collection
from difflib import get_close_matches

from synth.source import syntax
from synth.support.errors import InputError, unknown

_COMMON_BUILTINS = "abs", "len", "max", "min", "range", "reversed", "sum", "False", "True"


def check_structure(statements: list[ast.stmt]) -> None:
    nodes = list(syntax.walk(statements))
    if sum(map(syntax.is_body, nodes)) > 1:
        raise InputError("a fragment may have only one `...`")
    for node in nodes:
        if isinstance(node, syntax.Definition) and any(map(syntax.is_body, ast.walk(node))):
            raise InputError("`...` cannot stand inside a function or class")
        if isinstance(node, ast.Global | ast.Nonlocal):
            raise InputError("`global` and `nonlocal` would reach outside the action")
    for node in own_nodes(statements):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            raise InputError("`yield` would turn the whole program into a generator")


def own_nodes(trees: Collection[ast.AST]) -> list[ast.AST]:
    """The nodes that run in the program's own function, and not in one that it defines."""
    nested = [tree for tree in trees if not isinstance(tree, syntax.Definition | ast.Lambda)]
    inner = (node for tree in nested for node in own_nodes(list(ast.iter_child_nodes(tree))))
    return [*trees, *inner]


def private_names(statements: list[ast.stmt]) -> frozenset[str]:
    """Those that it binds in the program's function, but for the `a` of `import a.b`: no other
    name can be had for that, and it is the same in every use."""
    nodes = own_nodes(statements)
    dotted = {
        node for node in nodes if type(node) is ast.alias and "." in (node.asname or node.name)
    }
    return frozenset(filter(None, (syntax.bound_by(node) for node in nodes if node not in dotted)))


def check_names(statements: list[ast.stmt], shared: Collection[str]) -> None:
    """Every name is the frame's, a builtin, or private and surely assigned before it is read."""
    private = syntax.names_bound(statements) - set(shared)
    for name in sorted(syntax.names(statements) - set(shared)):
        if name.isupper():
            example = f"`holes = {{ {name} = ... }}`"
            raise InputError(f"{name} looks like a hole, but is not declared in {example}")
        if name in private and hasattr(builtins, name):
            raise InputError(f"assigning to {name!r} would hide the builtin from other actions")
        if name not in {*private, "math"} and not hasattr(builtins, name):
            near = get_close_matches(name, _COMMON_BUILTINS, n=1)
            raise unknown("name", name, [*shared, *private, *near])
    if early := read_unset(statements, private):
        raise InputError(f"{min(early)!r} may be read before it is assigned")


def read_unset(
    statements: list[ast.stmt], names: Collection[str], *, cautious: bool = False
) -> set[str]:
    """Those of the names that some path through the code reads before it assigns them.

    Paths through `try`, `match`, comprehensions and the like are not followed. What those assign
    counts as assigned in time, unless `cautious`.
    """
    early: set[str] = set()

    def binds(*nodes: ast.AST) -> set[str]:
        return set() if cautious else syntax.names_bound(nodes)

    def read(unset: set[str], *nodes: ast.AST) -> None:
        if not unset:
            return
        parts = list(syntax.walk(nodes))
        local = binds(*filter(_binds_as_it_goes, parts))
        updated = [part.target for part in parts if isinstance(part, ast.AugAssign)]
        early.update((syntax.names_read(nodes) | syntax.names(updated)) & unset - local)

    def follow(block: list[ast.stmt], unset: set[str]) -> set[str]:
        """Returns the names that may still be unset after the block."""
        for statement in block:
            match statement:
                case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                    read(unset, test)
                    unset = unset - binds(test)
                    after = follow(body, unset) | follow(orelse, unset)
                    unset = after if isinstance(statement, ast.If) else unset
                case ast.For(target, iterable, body, orelse):
                    read(unset, target, iterable)
                    follow(body, unset - assigned_by([target]))
                    follow(orelse, unset)
                case ast.Break() | ast.Continue() | ast.Return() | ast.Raise():
                    read(unset, statement)
                    return set()
                case ast.Assign(targets):
                    read(unset, statement)
                    unset = unset - assigned_by(targets) - binds(statement)
                case ast.AugAssign():
                    read(unset, statement)
                case _:
                    unset = unset - binds(statement)
                    read(unset, statement)
        return unset

    follow(statements, set(names))
    return early


def assigned_by(targets: Collection[ast.AST]) -> set[str]:
    """Without the variables of a comprehension in an index."""
    indices = [node for node in syntax.walk(targets) if isinstance(node, ast.Subscript)]
    return syntax.names_bound(targets) - syntax.names_bound(indices)


def _binds_as_it_goes(node: ast.AST) -> bool:
    return isinstance(node, ast.comprehension | ast.arguments | ast.NamedExpr)


def nesting(tree: ast.AST) -> tuple[int, int | None]:
    """How many compound statements deep the code goes, and how many of them enclose `...`."""
    inner = [nesting(child) for child in ast.iter_child_nodes(tree)]
    level = int(isinstance(tree, ast.stmt | ast.ExceptHandler) and hasattr(tree, "body"))
    around = [depth + level for _, depth in inner if depth is not None]
    deepest = level + max((depth for depth, _ in inner), default=0)
    return deepest, 0 if syntax.is_body(tree) else next(iter(around), None)
