"""Which top-level statements a name depends on: the one way in which a file is cut down."""

import ast
import symtable
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import TypeGuard, TypeVar

from synth.source.syntax import Definition, bound_by, names_read, symbol_table

Part = TypeVar("Part")

Cut = tuple[Sequence[ast.stmt], str]
"""A run of statements, and any text to put before the `pass` that takes their place."""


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


def blanked(source: str, cuts: Sequence[Cut]) -> str:
    """The source with these cuts made, which are in its order. All else stays on its line."""
    data = source.encode()  # Columns count bytes.
    starts = [0, 0, *accumulate(map(len, data.splitlines(keepends=True)))]
    for statements, text in reversed(cuts):
        first, last = statements[0], statements[-1]
        line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
        end_line, end_column = last.end_lineno or 0, last.end_col_offset or 0
        gap, rest = "\n" * (end_line - line), data[starts[end_line] + end_column :]
        # Only brackets can carry a statement down to the line of a semicolon.
        text += f"({gap})" if gap and rest.lstrip().startswith(b";") else f"pass{gap}"
        data = data[: starts[line] + first.col_offset] + text.encode() + rest
    return data.decode()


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
        tables = [symbol_table(ast.unparse(node))]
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
