"""Writing statements into a sketch's text, and leaving the rest of it as it was."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from synth.grammar.checks import read_unset
from synth.grammar.sketch import flow
from synth.grammar.sketch.flow import Statements
from synth.grammar.sketch.model import Function, Gap, position_of
from synth.source import syntax

_OPERATIONS = ast.BinOp | ast.UnaryOp | ast.Compare | ast.BoolOp | ast.IfExp | ast.Starred
_ATOMS = ast.Name | ast.Constant | ast.Call | ast.Subscript | ast.List | ast.Attribute


class Filling(NamedTuple):
    statements: Statements
    value: ast.expr | None
    """What takes the place of a `...` that stands for a value."""


class _Edit(NamedTuple):
    start: int
    stop: int
    text: str


class Writer:
    """It works on bytes, as the columns of a syntax tree do."""

    def __init__(self, text: str, functions: Mapping[str, Function], gaps: Sequence[Gap]) -> None:
        self._text, self._functions, self._gaps = text.encode(), functions, gaps
        self._lines = [0, *accumulate(map(len, self._text.splitlines(keepends=True)))]
        self._tree = syntax.parse(text)
        self._blocks: dict[ast.stmt, Statements] = {}
        self._indents: dict[ast.stmt, str] = {}
        self._breaks: dict[ast.stmt, _Edit] = {}
        """What gives a line of its own to a statement that follows a `:` or a `;`."""
        firsts = (each.body[0] for each in self._tree.body if isinstance(each, ast.FunctionDef))
        self._unit = next(filter(str.isspace, map(self._before, firsts)), "    ")
        """One level of indentation."""
        self._survey(self._tree, "")
        hosts = {
            position_of(dots): (one, dots) for one in self._blocks for dots in flow.dots_in(one)
        }
        self._hosts = [hosts[gap.position] for gap in gaps]
        self._definitions = {
            each.lineno: each for each in self._blocks if isinstance(each, ast.FunctionDef)
        }

    def write(self, fillings: Sequence[Filling]) -> str:
        """With only the spare variables and the starts that the statements need."""
        needed: dict[str, set[str]] = {gap.function: set() for gap in self._gaps}
        above: dict[ast.stmt, list[str]] = {}
        dropped: set[ast.stmt] = set()
        edits: list[_Edit] = []
        for gap, (host, dots), filling in zip(self._gaps, self._hosts, fillings, strict=True):
            statements, value = filling
            ends = bool(statements) and isinstance(statements[-1], ast.Return)
            code = syntax.unparse(statements)
            whole = code if ends or value is None else f"{code}\n{ast.unparse(value)}"
            names = [*self._functions[gap.function].variables, *gap.starts, "math"]
            unset = read_unset(_outer_scope(syntax.parse(whole).body), names, cautious=True)
            needed[gap.function] |= unset
            above.setdefault(host, []).extend([*_setup(gap.starts, unset), *code.split("\n")])
            if value is None or ends or _is_idle(host, value):
                dropped.add(host)
            else:
                edits.append(self._value(host, dots, value))
        for name, unset in needed.items():
            node = self._definitions[self._functions[name].line]
            first = node.body[ast.get_docstring(node) is not None]
            above[first] = _setup(self._functions[name].variables, unset) + above.get(first, [])
        above = {host: list(filter(None, lines)) for host, lines in above.items()}
        for host in above:
            block = self._blocks[host]
            if host is block[0] and all(one in dropped and not above[one] for one in block):
                above[host] = ["pass"]
        touched = [host for host, lines in above.items() if lines or host in dropped]
        breaks = {self._breaks.get(one) for host in touched for one in self._blocks[host]}
        edits += [self._above(host, above[host], drop=host in dropped) for host in touched]
        edits += filter(None, breaks)
        edits += self._import() if any("math" in unset for unset in needed.values()) else []
        return self._edited(edits)

    def _survey(self, node: ast.AST, indent: str) -> None:
        if isinstance(node, ast.match_case):  # It is indented, although it is no statement.
            line = self._text[self._lines[node.pattern.lineno - 1] :]
            indent = line[: len(line) - len(line.lstrip())].decode()
        for _, children in ast.iter_fields(node):
            block = children if isinstance(children, list) else []
            if block and isinstance(block[0], ast.stmt):
                inner = indent + self._unit * (node is not self._tree)
                for statement in block:
                    start, before = self._start(statement), self._before(statement)
                    if before.strip():
                        gap = len(before) - len(before.rstrip().removesuffix(";").rstrip())
                        self._breaks[statement] = _Edit(start - gap, start, f"\n{inner}")
                    else:
                        inner = before
                    self._blocks[statement], self._indents[statement] = block, inner
            for child in block:
                if isinstance(child, ast.AST):
                    self._survey(child, self._indents.get(child, indent))  # type: ignore[call-overload]

    def _before(self, statement: ast.stmt) -> str:
        """What stands before it on its line."""
        start = self._start(statement)
        return self._text[self._text.rfind(b"\n", 0, start) + 1 : start].decode()

    def _start(self, node: ast.stmt | ast.expr) -> int:
        if decorators := getattr(node, "decorator_list", None):
            return self._text.rfind(b"@", 0, self._start(decorators[0]))
        return self._lines[node.lineno - 1] + node.col_offset

    def _stop(self, node: ast.stmt | ast.expr) -> int:
        return self._lines[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)

    def _value(self, host: ast.stmt, dots: ast.expr, value: ast.expr) -> _Edit:
        parts = value.elts if isinstance(value, ast.Tuple) else [value]
        text = ", ".join(map(ast.unparse, parts))
        is_operand = any(dots in _operands(node) for node in syntax.walk(flow.header(host)))
        text = f"({text})" if is_operand and not isinstance(value, _ATOMS) else text
        text = f"return {text}" if syntax.is_body(host) else text
        return _Edit(self._start(dots), self._stop(dots), text)

    def _above(self, host: ast.stmt, lines: list[str], *, drop: bool) -> _Edit:
        """Put the lines above the statement, or in its place. A comment after it goes first."""
        start, newline = self._start(host), f"\n{self._indents[host]}"
        lines = [re.sub(r"^( {4})+", lambda m: self._unit * (len(m[0]) // 4), x) for x in lines]
        if not drop:
            return _Edit(start, start, newline.join([*lines, ""]))
        stop = self._stop(host)
        if comment := re.compile(rb"[ \t]*;?[ \t]*(#.*)").match(self._text, stop):
            lines, stop = [comment[1].decode(), *lines], comment.end()
        elif not lines:
            rest = re.compile(rb"[ \t]*(;[ \t]*)?(?=\n|$)").match(self._text, stop)
            if host in self._breaks or not rest:
                return _Edit(start, stop, "pass")
            return _Edit(self._text.rfind(b"\n", 0, start), rest.end(), "")
        return _Edit(start, stop, newline.join(lines))

    def _import(self) -> list[_Edit]:
        body = self._tree.body[ast.get_docstring(self._tree) is not None :]
        imported = (one for each in body if isinstance(each, ast.Import) for one in each.names)
        if any(one.name == "math" and one.asname in (None, "math") for one in imported):
            return []
        first = next(each for each in body if getattr(each, "module", "") != "__future__")
        start = self._start(first)
        comments = re.search(rb"(^#(?!!).*\n)*\Z", self._text[:start], re.MULTILINE)
        start = comments.start() if comments else start
        return [
            _Edit(start, start, "import math\n" + "\n\n" * (not isinstance(first, syntax.Import)))
        ]

    def _edited(self, edits: list[_Edit]) -> str:
        ordered = [_Edit(0, 0, ""), *sorted(edits), _Edit(len(self._text), len(self._text), "")]
        kept = (self._text[one.stop : other.start].decode() for one, other in pairwise(ordered))
        return "".join(edit.text + text for edit, text in zip(ordered, kept, strict=False))


def _setup(starts: Mapping[str, str], needed: set[str]) -> list[str]:
    return [f"{name} = {start}" for name, start in starts.items() if name in needed]


def _operands(node: ast.AST) -> Iterable[ast.AST]:
    """Those of its parts that need brackets, unless they are atoms."""
    if isinstance(node, ast.Subscript | ast.Attribute):
        return [node.value]
    return ast.iter_child_nodes(node) if isinstance(node, _OPERATIONS) else ()


def _is_idle(host: ast.stmt, value: ast.expr) -> bool:
    """Whether it would be `x = x`."""
    match host:
        case ast.Assign([target], dots) | ast.AnnAssign(target, _, dots) if dots:
            return flow.is_dots(dots) and syntax.same(target, value)
    return False


def _outer_scope(statements: Statements) -> Statements:
    """Without the variables of comprehensions, which need no start."""

    def hidden(node: ast.AST) -> ast.AST | None:
        if not isinstance(node, ast.ListComp | ast.GeneratorExp):
            return None
        own = syntax.names((loop.target for loop in node.generators), ast.Store)
        inner = syntax.substitute(node, dict.fromkeys(own, ast.Constant(0)))
        return ast.Tuple([node.generators[0].iter, inner])

    return syntax.rewrite(statements, hidden)
