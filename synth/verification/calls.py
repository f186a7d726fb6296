"""The functions of a file that might be its sort, and the ways in which each might be called."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from synth.verification.source import Source

_START = r"l|lo|low|lower|left|lt|lb|start|st|s|begin|beg|first|p|i|si|head|from|min|inicio"
_END = r"r|h|hi|high|higher|upper|right|rt|ub|end|e|en|stop|last|q|j|ei|tail|to|max|fim|fin"
_LENGTH = r"size|len|length|count|cnt|num|(arr|array|list|heap)_?(size|len|length)"
_INDEX = r"_?(i|idx|ind|index|pos|bound|mark|ptr)?"

# What to pass for a parameter, by its name. Where there are several, the sort is asked.
ARGUMENTS = {
    re.compile(f"({_START}){_INDEX}"): ("0",),
    re.compile(f"({_END}){_INDEX}"): ("len(a) - 1", "len(a)"),
    re.compile(_LENGTH): ("len(a)",),
    re.compile("n"): ("len(a)", "len(a) - 1"),
    re.compile(r"key(_?(fn|func))?"): ("lambda x: x",),
    re.compile(r"(is_?)?(rev|reversed?|desc|descending|decreasing)"): ("{descending}",),
    re.compile(r"(is_?)?(asc|ascending|up|increasing)"): ("{ascending}",),
    re.compile(r"dire?|direction"): ("True", "False"),
    re.compile(r"verbose|debug"): ("False",),
    re.compile(r"(cmp|comp|compare|comparator|less)(_?(fn|func))?"): (
        "lambda x, y: x < y",
        "lambda x, y: x > y",
        "lambda x, y: (x > y) - (x < y)",
    ),
}
GUESSES = "len(a)", "0", "len(a) - 1"
MOST_CALLS = 12

# First or last words of the names of functions that use a sort and are not one.
HARNESS = re.compile(
    r"_*(test|check|verify|validate|assert|is_|is[A-Z]|issorted|time|bench|measure|demo|main|print"
    r"|show|display|plot|draw|visuali|generate|random_?(list|arr)|compare)"
    r"|.*_(tests?|demo|time|timer|benchmark)$|Test"
)


@dataclass(frozen=True)
class Candidate:
    name: str
    """`function` or `Class.method`."""
    calls: tuple[str, ...]
    """Expressions that might sort `a`, likeliest first."""
    guessed: bool = False
    """The parameters' names did not say what to pass, so a failure may be ours."""
    mentions: frozenset[str] = frozenset()
    """The names that its body uses."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def named_as_sort(self) -> bool:
        return "sort" in self.short_name.lower().replace("sorted", "")

    @property
    def is_harness(self) -> bool:
        return any(HARNESS.match(part) for part in self.name.split("."))


def candidates(source: Source, *, reverse: bool) -> dict[str, Candidate]:
    """Every function and method, by name. A later definition replaces an earlier one."""
    found: list[Candidate] = []
    for statement in source.statements:
        match statement.node:
            case ast.FunctionDef(name, args) | ast.Assign([ast.Name(name)], ast.Lambda(args)):
                found.append(_candidate(name, name, _required(args), statement.reads))
            case ast.ClassDef(name):
                found = [old for old in found if not old.name.startswith(f"{name}.")]
                found += _methods(statement.node, statement.reads)
    order = {"ascending": not reverse, "descending": reverse}
    return {
        c.name: replace(c, calls=tuple(call.format(**order) for call in c.calls)) for c in found
    }


def _methods(owner: ast.ClassDef, reads: frozenset[str]) -> Iterator[Candidate]:
    methods = {node.name: node for node in owner.body if isinstance(node, ast.FunctionDef)}
    constructor = _required(methods["__init__"].args)[1:] if "__init__" in methods else []
    for name, method in methods.items():
        if name.startswith("__"):
            continue
        nodes = list(ast.walk(method))
        mentions = frozenset(
            {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            | {node.id for node in nodes if isinstance(node, ast.Name)} & reads
        )
        full_name = f"{owner.name}.{name}"
        parameters = _required(method.args)
        decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
        unbound = len(method.args.args) == 1 and method.args.args[0].arg not in ("self", "cls")
        if "staticmethod" in decorators or unbound:
            yield _candidate(full_name, full_name, parameters, mentions)
        elif "classmethod" in decorators:
            yield _candidate(full_name, full_name, parameters[1:], mentions)
        elif not constructor:
            yield _candidate(full_name, f"{owner.name}().{name}", parameters[1:], mentions)
        else:
            callee = f"{owner.name}(a).{name}"
            calls = _calls(callee, [_options(p) or GUESSES for p in parameters[1:]], parameters[1:])
            yield Candidate(full_name, calls if len(constructor) == 1 else (), True, mentions)


def _required(arguments: ast.arguments) -> list[str]:
    """The parameters that have no default. A keyword-only one ends in `=`."""
    positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    count = len(positional) - len(arguments.defaults)
    return (positional[:count] or positional[:1]) + [f"{k.arg}=" for k, d in keywords if d is None]


def _candidate(name: str, callee: str, parameters: list[str], reads: frozenset[str]) -> Candidate:
    if not parameters:
        return Candidate(name, (), mentions=reads)
    options = [_options(parameter) for parameter in parameters]
    # Short names such as `l` and `n` name lists too, when no other parameter does.
    options[options.index(()) if () in options else 0] = ("a",)
    guessed = () in options
    calls = _calls(callee, [option or GUESSES for option in options], parameters)
    return Candidate(name, calls, guessed, reads)


def _options(parameter: str) -> tuple[str, ...]:
    name = parameter.lower().rstrip("=").strip("_")
    return next((values for names, values in ARGUMENTS.items() if names.fullmatch(name)), ())


def _calls(callee: str, options: list[tuple[str, ...]], parameters: list[str]) -> tuple[str, ...]:
    if len(options) > 5:
        return ()
    keywords = [parameter if parameter.endswith("=") else "" for parameter in parameters]
    lists = (", ".join(map(str.__add__, keywords, values)) for values in product(*options))
    return tuple(f"{callee}({arguments})" for arguments in lists)[:MOST_CALLS]
