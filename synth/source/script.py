"""A file as people write one: cut down to what a call needs, so that its demo code never runs."""

import ast
import builtins
import copy
import re
from collections.abc import Iterable, Iterator

from synth.source import syntax
from synth.source.cutting import blanked, global_reads, names_defined, needed
from synth.source.implied import implied_imports
from synth.source.syntax import Definition, Import, parse
from synth.support.errors import InputError

DEEPEST = 100
"""Levels of syntax. Copying and rewriting a tree take several stack frames for each."""

# Wider than `is_main_guard`: a block that is only meant as the demo is left out too.
MAIN_GUARD = re.compile(r"__name__ (==|in|is) |== __name__")

PYTHON_2 = re.compile(r"\b(print|exec) *(>>|[\"']| [\w\[{])|^\s*(except|raise) +[\w.]+ *,|<>")
PYTHON_2_NAMES = {"xrange", "raw_input", "basestring", "unicode"}

# `def sort[T](a)` is only a type hint, but Python 3.11 cannot parse it.
TYPE_PARAMETERS = re.compile(r"^([ \t]*(?:def|class) +\w+)\[.*?\](?=[(:])", re.MULTILINE)


class Script:
    """A Python file, parsed and never run here."""

    def __init__(self, text: str) -> None:
        self.tree = tree = _without_hints(text)
        self.statements = list(_top_level(tree))
        self.reads = {statement: global_reads(statement) for statement in self.statements}
        self._gives = {s: names_defined(s) | set(changed(s)) for s in self.statements}
        self._main_constants = dict(_main_constants(tree))
        definitions = [s for s in self.statements if isinstance(s, Definition)]
        builtins_called = set(dir(builtins)) & set().union(*map(_callees, definitions))
        self._functions = {node.name for node in definitions} | builtins_called
        self._imported = syntax.names_bound(s for s in self.statements if isinstance(s, Import))

    def needed_by(self, call: str) -> ast.Module:
        """A copy of the statements that the call depends on, in their order."""
        called, gives, reads = global_reads(parse(call)), self._gives, self.reads
        usable = [s for s in self.statements if not self._is_demo(s, called)]
        kept = set(filter(_sets_recursion_limit, usable))
        names = called.union(*(reads[s] for s in kept))
        kept.update(needed(names, usable, gives=gives.__getitem__, reads=reads.__getitem__))

        names.update(*(reads[s] for s in kept))
        missing = names.difference(dir(builtins), *(gives[s] for s in kept))
        if old := missing & PYTHON_2_NAMES:
            raise InputError(f"it uses `{min(old)}`. This is Python 2; convert it to Python 3")
        if missing:
            kept |= {s for s in usable if "*" in gives[s]}
        implied = parse("\n".join(implied_imports(missing))).body if "Solution" in called else []
        implied += [s for name, s in self._main_constants.items() if name in missing]
        return copy.deepcopy(ast.Module([*implied, *(s for s in usable if s in kept)], []))

    def _is_demo(self, statement: ast.stmt, called: set[str]) -> bool:
        """It makes the call, or sets up a library, or reuses the name of a function for data."""
        if isinstance(statement, Definition | Import) or _sets_recursion_limit(statement):
            return False
        match statement:
            case ast.Assign(value=ast.Lambda()):
                return False
            case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Name(wrapped)])):
                if name == wrapped and name in self._functions and not hasattr(builtins, name):
                    return False  # a decorator, applied by hand
        return bool(
            _callees(statement) & called & self._functions
            or self._gives[statement] & self._imported
            or self._gives[statement] & syntax.names([statement], ast.Store) & self._functions
        )


def without_demo(text: str, entry: str, names: Iterable[str] = ()) -> str:
    """The file with `pass` for each statement that neither the entry nor those names depend on.

    The rest keep their lines, their comments and their type hints.
    """
    tree = parse(text)
    # The docstring stays, since nothing else may stand above an import from `__future__`.
    statements = tree.body[ast.get_docstring(tree) is not None :]
    usable = [
        each
        for each in statements
        if not _main_block(each) and (isinstance(each, Definition) or entry not in _callees(each))
    ]
    always = [each for each in usable if _sets_recursion_limit(each) or _is_unnamed_import(each)]
    kept = needed(
        {entry, *names, *syntax.names_read(always)},
        usable,
        gives=lambda statement: [*names_defined(statement), *changed(statement)],
        reads=global_reads,
    )
    return blanked(text, [([each], "") for each in statements if each not in (*kept, *always)])


def _is_unnamed_import(node: ast.stmt) -> bool:
    """It matters although nothing reads a name that it shows."""
    return isinstance(node, ast.ImportFrom) and (
        node.module == "__future__" or node.names[0].name == "*"
    )


def parse_script(text: str, *, checked: bool = False) -> ast.Module:
    """Raises InputError, with the line, if it is not Python 3."""
    try:
        tree = parse(text, checked=checked)
        if _depth(tree) > DEEPEST:
            raise SyntaxError("it is nested too deeply")
        ast.unparse(tree)
    except ValueError as error:  # As for a number too long to write out.
        raise InputError(f"not Python source: {error}") from None
    except SyntaxError as error:
        place = f"line {error.lineno}: " if error.lineno else ""
        old = PYTHON_2.search(error.text or "")
        cause = "this is Python 2; convert it to Python 3" if old else error.msg
        raise InputError(f"{place}{type(error).__name__}: {cause}") from None
    return tree


def _without_hints(text: str) -> ast.Module:
    """The file's tree less its type hints, which often name things that it never imports."""
    tree = parse_script(TYPE_PARAMETERS.sub(r"\1", text.removeprefix("\ufeff")))
    for node in ast.walk(tree):
        match node:
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef():
                node.returns = None
            case ast.AnnAssign():  # Quoted and kept, since a dataclass takes its fields from them.
                node.annotation = ast.Constant(ast.unparse(node.annotation))
    return tree


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth


def _top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """The statements, one import to each, and of a `__main__` block only what it defines."""
    for outer in tree.body:
        for node in _main_block(outer) or [outer]:
            if not isinstance(node, Import):
                if node is outer or isinstance(node, Definition):
                    yield node
            elif getattr(node, "module", None) != "__future__":
                for alias in node.names:
                    single = copy.copy(node)
                    single.names = [alias]
                    yield single


def _main_constants(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Such as `swaps = 0`, for a sort that counts in a global which only `__main__` sets up."""
    for node in (node for outer in tree.body for node in _main_block(outer)):
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            yield from ((name, node) for name in names_defined(node))


def _main_block(node: ast.stmt) -> list[ast.stmt]:
    if isinstance(node, ast.If) and MAIN_GUARD.search(ast.unparse(node.test)):
        return node.body
    return []


def changed(node: ast.AST) -> Iterator[str]:
    """The names whose objects a statement plainly changes, outside what it defines."""
    match node:
        case (
            ast.Subscript(ast.Name(name) | ast.Subscript(ast.Name(name)), ctx=ast.Store())
            | ast.Attribute(ast.Name(name), ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
        ):
            yield name
        case _ if not isinstance(node, Definition | ast.Lambda | ast.comprehension):
            for child in ast.iter_child_nodes(node):
                yield from changed(child)


def _callees(node: ast.AST) -> set[str]:
    """The first name of everything that is called: `f` for `f()`, and `C` for `C().f()`."""
    calls = (inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call))
    owners = (call.value if isinstance(call, ast.Attribute) else call for call in calls)
    return {owner.id for owner in owners if isinstance(owner, ast.Name)}


def _sets_recursion_limit(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and syntax.called(node) == "setrecursionlimit"
