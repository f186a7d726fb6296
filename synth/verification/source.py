"""Cutting a file down to what one call needs, so that its demo code never runs."""

import ast
import builtins
import copy
import re
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module

from synth.source import syntax
from synth.source.syntax import Definition, Import, parse
from synth.support.errors import InputError

# LeetCode imports these for its users, whose files therefore do not.
LEETCODE = "random", "heapq", "bisect", "collections", "itertools", "functools", "math", "sys"

DEEPEST = 100
"""Levels of syntax. Copying and rewriting a tree take several stack frames for each."""

MAIN_GUARD = re.compile(r"__name__ (==|in|is) |== __name__")

PYTHON_2 = re.compile(r"\b(print|exec) *(>>|[\"']| [\w\[{])|^\s*(except|raise) +[\w.]+ *,|<>")
PYTHON_2_NAMES = {"xrange", "raw_input", "basestring", "unicode"}

# `def sort[T](a)` is only a type hint, but Python 3.11 cannot parse it.
TYPE_PARAMETERS = re.compile(r"^([ \t]*(?:def|class) +\w+)\[.*?\](?=[(:])", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    """A top-level statement, and the global names that it deals in."""

    node: ast.stmt
    reads: frozenset[str]
    gives: frozenset[str]
    """Names that it binds, or whose objects it may change."""


class Source:
    """A Python file, parsed and never run here."""

    def __init__(self, text: str) -> None:
        try:
            tree = parse(TYPE_PARAMETERS.sub(r"\1", text.removeprefix("\ufeff")))
            if _depth(tree) > DEEPEST:
                raise RecursionError
            self.statements = [_describe(node) for node in _top_level(_Unhint().visit(tree))]
            self._main_constants = dict(_main_constants(tree))
        except SyntaxError as error:
            place = f"line {error.lineno}: " if error.lineno else ""
            old = PYTHON_2.search(error.text or "")
            cause = "this is Python 2; convert it to Python 3" if old else error.msg
            raise InputError(f"{place}{type(error).__name__}: {cause}") from None
        except ValueError as error:  # As for a number too long to write out.
            raise InputError(f"not Python source: {error}") from None
        except (RecursionError, MemoryError):
            raise InputError("the source is nested too deeply") from None
        definitions = [s.node for s in self.statements if isinstance(s.node, Definition)]
        builtins_called = set(dir(builtins)) & set().union(*map(_callees, definitions))
        self._functions = {node.name for node in definitions} | builtins_called
        imports = [s for s in self.statements if isinstance(s.node, Import)]
        self._imported = {name for statement in imports for name in statement.gives}

    def needed_by(self, call: str) -> ast.Module:
        """A copy of the statements that the call depends on, in their order."""
        called = global_reads(call)
        usable = [s for s in self.statements if not self._is_demo(s, called)]
        kept = {s for s in usable if _sets_recursion_limit(s.node)}
        names = set(called).union(*(s.reads for s in kept))
        while more := {s for s in usable if s not in kept and s.gives & names}:
            kept |= more
            names.update(*(s.reads for s in more))

        missing = names.difference(dir(builtins), *(s.gives for s in kept))
        if old := missing & PYTHON_2_NAMES:
            raise InputError(f"it uses `{min(old)}`. This is Python 2; convert it to Python 3")
        if missing:
            kept |= {s for s in usable if "*" in s.gives}
        implied = _leetcode_imports(missing) if "Solution" in called else []
        implied += [copy.deepcopy(s) for name, s in self._main_constants.items() if name in missing]
        return ast.Module([*implied, *(copy.deepcopy(s.node) for s in usable if s in kept)], [])

    def _is_demo(self, statement: Statement, called: frozenset[str]) -> bool:
        """It runs the sort, or sets up a library, or reuses the name of a function for data."""
        node = statement.node
        if isinstance(node, Definition | Import) or _sets_recursion_limit(node):
            return False
        match node:
            case ast.Assign(value=ast.Lambda()):
                return False
            case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Name(wrapped)])):
                if name == wrapped and name in self._functions and not hasattr(builtins, name):
                    return False  # a decorator, applied by hand
        return bool(
            _callees(node) & called & self._functions
            or statement.gives & self._imported
            or statement.gives & syntax.names([node], ast.Store) & self._functions
        )


def global_reads(source: str) -> frozenset[str]:
    """The names that this source looks up in its module, at any depth."""
    tables = [symtable.symtable(source, "<sort>", "exec")]
    for table in tables:
        tables.extend(table.get_children())
    symbols = (symbol for table in tables for symbol in table.get_symbols())
    return frozenset(
        symbol.get_name()
        for symbol in symbols
        if symbol.is_declared_global() or (symbol.is_global() and symbol.is_referenced())
    )


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth


class _Unhint(ast.NodeTransformer):
    """Drops type hints, which often name things that the file never imports."""

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # Quoted rather than dropped, since a dataclass takes its fields from them.
        node.annotation = ast.Constant(ast.unparse(node.annotation))
        return node


def _top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """The statements, one import to each, and of a `__main__` block only what it defines."""
    for outer in tree.body:
        nodes = [outer]
        if main := _main_block(outer):
            nodes = [node for node in main if isinstance(node, Definition | Import)]
        for node in nodes:
            if not isinstance(node, Import):
                yield node
            elif getattr(node, "module", None) != "__future__":
                for alias in node.names:
                    single = copy.copy(node)
                    single.names = [alias]
                    yield single


def _main_constants(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Such as `swaps = 0`, for a sort that counts in a global which only `__main__` sets up."""
    for outer in tree.body:
        for node in _main_block(outer):
            match node:
                case ast.Assign(targets, ast.Constant()):
                    yield from ((ast.unparse(target), node) for target in targets)


def _main_block(node: ast.stmt) -> list[ast.stmt]:
    if isinstance(node, ast.If) and MAIN_GUARD.search(ast.unparse(node.test)):
        return node.body
    return []


def _describe(node: ast.stmt) -> Statement:
    try:
        reads = global_reads(ast.unparse(node))
    except SyntaxError as error:
        error.lineno = node.lineno
        raise
    return Statement(node, reads, frozenset(_given_names(node)))


def _given_names(node: ast.AST) -> Iterator[str]:
    match node:
        case _ if isinstance(node, Definition | ast.alias) and (name := syntax.bound_by(node)):
            yield name
        case (
            ast.Name(name, ast.Store())
            | ast.Subscript(ast.Name(name), ctx=ast.Store())
            | ast.Subscript(ast.Subscript(ast.Name(name)), ctx=ast.Store())
            | ast.Attribute(ast.Name(name), ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
        ):
            yield name
        case ast.comprehension() | ast.Lambda():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _given_names(child)


def _callees(node: ast.AST) -> set[str]:
    """The first name of everything that is called: `f` for `f()`, and `C` for `C().f()`."""
    calls = (inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call))
    owners = (call.value if isinstance(call, ast.Attribute) else call for call in calls)
    return {owner.id for owner in owners if isinstance(owner, ast.Name)}


def _sets_recursion_limit(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return name == "setrecursionlimit"
    return False


def _leetcode_imports(names: Iterable[str]) -> list[ast.stmt]:
    lines = []
    for name in sorted(names):
        if name in LEETCODE:
            lines.append(f"import {name}")
        elif homes := [module for module in LEETCODE if hasattr(import_module(module), name)]:
            lines.append(f"from {homes[0]} import {name}")
    return parse("\n".join(lines)).body
