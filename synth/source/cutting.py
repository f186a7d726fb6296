"""Which top-level statements a name depends on: the one way in which a file is cut down."""

import ast
import symtable
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeGuard, TypeVar

from synth.source.syntax import Definition, bound_by, names_read

Part = TypeVar("Part")


def needed(
    names: Iterable[str],
    parts: Iterable[Part],
    *,
    gives: Callable[[Part], Iterable[str]],
    reads: Callable[[Part], Iterable[str]],
) -> list[Part]:
    """The parts that give these names, then those that give what they read, and so on."""
    givers = defaultdict[str, list[Part]](list)
    for part in parts:
        for name in gives(part):
            givers[name].append(part)
    found: dict[Part, None] = {}
    wanted = sorted(names)
    for name in wanted:
        for part in givers.pop(name, ()):
            if part not in found:
                found[part] = None
                wanted += sorted(reads(part))
    return list(found)


def names_defined(statement: ast.stmt) -> set[str]:
    """The globals that a top-level statement sets."""
    found, unvisited = set[str](), list[ast.AST]([statement])
    while unvisited:
        node = unvisited.pop()
        found.update(filter(None, [bound_by(node)]))
        if not isinstance(node, Definition | ast.Lambda | ast.comprehension):
            unvisited += ast.iter_child_nodes(node)
    return found


def global_reads(node: ast.AST) -> set[str]:
    """The names that this code looks up in its module, at any depth."""
    try:
        tables = [symtable.symtable(ast.unparse(node), "<source>", "exec")]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return names_read([node])  # Its scopes are unknown, so any name may be global.
    for table in tables:
        tables.extend(table.get_children())
    return {
        symbol.get_name()
        for table in tables
        for symbol in table.get_symbols()
        if symbol.is_declared_global()
        # In a class, `size = size` reads the global.
        or (symbol.is_referenced() and (symbol.is_global() or isinstance(table, symtable.Class)))
    }


def is_main_guard(statement: ast.stmt) -> TypeGuard[ast.If]:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False
