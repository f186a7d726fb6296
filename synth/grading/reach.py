"""What an answer could do to its tests, read from its source.

Most answers can do nothing, and meet their tests just as CPython would run them. To reach a name
or an operator, a program has to spell it, or to spell a way of looking names up. Reading too much
into a word costs only time.
"""

import ast
import re
import symtable
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from synth.grading.harness import Harness
from synth.grading.outline import HOOK, statements
from synth.source.cutting import names_defined
from synth.source.syntax import Import, names_read, parse, rewrite, symbol_table, walk


def _words(words: str) -> str:
    """A pattern for any of them. With `\\b` in front, a search would be several times as slow."""
    return "|".join(rf"{word}(?<!\w{word})\b" for word in words.split())


_HARMLESS = "init|post_init|name|main|future|doc|slots|repr|str|hash|len|iter|next|[gs]etitem"
_OPERATORS = re.compile(
    rf"__(?<!\w__)(?!(?:{_HARMLESS})__)\w+__|{_words('type mro exec eval globals')}"
    r"|Type\b|Meta|Enum|Flag|getattr|setattr|attrgetter|methodcaller"
)
_ANY_NAME = re.compile(
    rf"{_words('exec eval globals locals vars builtins')}|numpy import \*|{HOOK}"
)
_STEERS = re.compile(r"seed|setstate|getcontext|setcontext|localcontext|getattr")
_STEERABLE = re.compile(r"random|[Dd]ecimal")


@dataclass(frozen=True, kw_only=True)
class Reach:
    operators: bool = False
    """It may make an object with operators of its own."""
    names: bool = False
    """It may replace what the tests rely on, or read what they keep to themselves."""
    steers: bool = False
    """It may seed `random` or set the decimal context, and the tests use those."""
    defined: frozenset[str] = frozenset()
    """Which of the names that the tests rely on it sets, in whatever way."""
    replaced: frozenset[str] = frozenset()
    """Which of those it sets to something of its own."""
    copies: Sequence[ast.stmt] = ()
    """Its statements that only repeat a helper of the prompt."""


def reach_of(source: str, harness: Harness) -> Reach:
    text = unicodedata.normalize("NFKC", source.removeprefix(harness.problem.prompt))
    try:
        defined, reads_private = _globals_touched(source, harness)
        copies, own = _split_copies(source, harness) if defined or harness.classes else ([], [])
        replaced, patches = _replaced(own, harness), _patches(own, harness)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # The sandbox may manage what is too deep to read here, so it gets every guard.
        return Reach(operators=True, names=True, steers=True, replaced=harness.relied_on)
    steers = bool(_STEERS.search(text) and _STEERABLE.search(harness.tests))
    return Reach(
        operators=bool(_OPERATORS.search(text)),
        names=bool(replaced or patches or reads_private or steers or _ANY_NAME.search(text)),
        steers=steers,
        defined=frozenset(defined),
        replaced=frozenset(replaced),
        copies=copies,
    )


def _globals_touched(source: str, harness: Harness) -> tuple[set[str], bool]:
    """Which of the tests' names it sets, and whether it reads any that they keep to themselves."""
    spelling, shared = unicodedata.normalize("NFKC", source), harness.relied_on | harness.given
    if not any(name in spelling for name in shared | harness.private):
        return set(), False
    try:
        top = symbol_table(source)
    except (SyntaxError, ValueError):
        return set(), False  # The sandbox will not run it either.
    symbols = map(top.lookup, shared & set(top.get_identifiers()))
    defined = {s.get_name() for s in symbols if s.is_local() or s.is_declared_global()}
    spells_private = any(name in spelling for name in harness.private)
    return defined, spells_private and not harness.private.isdisjoint(_globals_used(top))


def _split_copies(source: str, harness: Harness) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The answer's faithful copies of the prompt's helpers, and its other statements."""
    unseen = list(harness.helpers)
    copies, own = list[ast.stmt](), list[ast.stmt]()
    for statement in statements(source) or []:
        defined = frozenset(names_defined(statement))
        alike = (
            text
            for names, text in unseen
            if names == defined and _essence(text) == _essence(ast.unparse(statement))
        )
        if not isinstance(statement, Import) and (text := next(alike, None)):
            unseen.remove((defined, text))
            copies.append(statement)
        else:
            own.append(statement)
    return copies, own


@lru_cache(maxsize=256)
def _essence(text: str) -> str:
    """The statement less its docstrings and placeholders."""

    def idle(node: ast.AST) -> list[ast.stmt] | None:
        is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return [] if is_constant or isinstance(node, ast.Pass) else None

    return ast.unparse(rewrite(parse(text).body[0], idle) or ast.Pass())


def _replaced(own: list[ast.stmt], harness: Harness) -> set[str]:
    """An import under its true name replaces nothing."""
    found = set[str]()
    for statement in own:
        names = names_defined(statement) & harness.relied_on
        found |= names - _truly_imported(statement) if isinstance(statement, Import) else names
    for node in walk(own):
        if isinstance(node, ast.Global):
            found |= set(node.names) & (harness.relied_on - harness.variables | harness.given)
        elif isinstance(node, ast.NamedExpr):
            found |= {node.target.id} & harness.relied_on
    return found


def _patches(own: list[ast.stmt], harness: Harness) -> bool:
    """Whether it may change a class of the prompt before the guards have seen that class."""
    members = {member for each in harness.classes.values() for member in each}
    classes = set(harness.classes)
    # In a function, `node.next = ...` is an instance's. The guards see it if that is not so.
    deferred = set(walk(n for n in walk(own) if members and isinstance(n, ast.FunctionDef)))
    return bool(members) and any(
        (isinstance(node, ast.Name) and node.id in ("setattr", "delattr"))
        or (
            isinstance(node, ast.Attribute)
            and not isinstance(node.ctx, ast.Load)
            and node.attr in members
            and (node.attr.startswith("__") or node not in deferred or names_read([node]) & classes)
        )
        for node in walk(own)
    )


def _truly_imported(statement: Import) -> set[str]:
    return {alias.name.partition(".")[0] for alias in statement.names if not alias.asname}


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _globals_used(child)
