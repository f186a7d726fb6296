"""What an answer could do to its tests, read from its source.

Most answers can do nothing, and meet their tests just as CPython would run them. To reach a name
or an operator, a program has to spell it, or to spell a way of looking names up. Reading too much
into a word costs only time.
"""

import ast
import re
import symtable
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from synth.grading.harness import Harness
from synth.grading.outline import HOOK
from synth.source.cutting import names_defined
from synth.source.syntax import Import, parse, walk

_HARMLESS = "init|post_init|name|main|future|doc|slots|repr|str|hash|len|iter|next|[gs]etitem"
_OPERATORS = re.compile(
    rf"\b__(?!(?:{_HARMLESS})__)\w+__|\b(?:type|mro|exec|eval|globals)\b"
    r"|Type\b|Meta|Enum|Flag|[gs]etattr|attrgetter|methodcaller"
)
_ANY_NAME = re.compile(rf"\b(?:exec|eval|globals|locals|vars|builtins)\b|{HOOK}")
_STEERS = re.compile(r"seed|setstate|[gs]etcontext|localcontext|getattr")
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


def reach_of(source: str, harness: Harness) -> Reach:
    source = source.removeprefix("\ufeff")
    text = unicodedata.normalize("NFKC", source.removeprefix(harness.problem.prompt))
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(source, "<answer>", "exec")
        symbols = map(top.lookup, (harness.relied_on | harness.given) & set(top.get_identifiers()))
        defined = {s.get_name() for s in symbols if s.is_local() or s.is_declared_global()}
        replaced = _replaced(source, harness) if defined or harness.classes else set()
        pries = any(name in source for name in harness.private) or not source.isascii()
        pries = pries and not harness.private.isdisjoint(_globals_used(top))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # The sandbox may manage what is too deep to read here, so it gets every guard.
        return Reach(operators=True, names=True, steers=True, replaced=harness.relied_on)
    if spells_any_name := bool(_ANY_NAME.search(text)):
        replaced |= harness.classes.keys()
    steers = bool(_STEERS.search(text) and _STEERABLE.search(harness.tests))
    return Reach(
        operators=bool(_OPERATORS.search(text)),
        names=bool(replaced or pries or steers or spells_any_name),
        steers=steers,
        defined=frozenset(defined),
        replaced=frozenset(replaced),
    )


def _replaced(source: str, harness: Harness) -> set[str]:
    """An import under its true name, and a faithful copy of a helper, replace nothing."""
    helpers = {text for _, text in harness.helpers}
    own, found = [], set[str]()
    for statement in parse(source).body:
        names = names_defined(statement) & harness.relied_on
        if not names or isinstance(statement, Import) or ast.unparse(statement) not in helpers:
            own.append(statement)
            found |= names - _truly_imported(statement) if isinstance(statement, Import) else names
    for node in walk(own):
        if isinstance(node, ast.Global):
            found |= set(node.names) & (harness.relied_on - harness.variables | harness.given)
        elif isinstance(node, ast.Name) and node.id == "setattr":
            found |= harness.classes.keys()
        elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            found |= {
                name
                for name, methods in harness.classes.items()
                if node.attr in methods or node.attr.startswith("__")
            }
    return found


def _truly_imported(statement: Import) -> set[str]:
    return {alias.name.partition(".")[0] for alias in statement.names if not alias.asname}


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _globals_used(child)
