"""The functions of a file that might be its sort, and the ways in which each might be called."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeAlias, cast

from synth.syntax import names, parse
from synth.verification.source import Source, global_reads

Methods: TypeAlias = dict[str, ast.FunctionDef]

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
    re.compile(r"(temp|tmp|aux|buf|buffer|scratch)_?(arr|array|list)?"): ("[0] * len(a)",),
    re.compile(r"max_?(val|value|num|elem|element)|maximum"): (
        "max(a, default=0)",
        "max(a, default=0) + 1",
    ),
    re.compile(r"draw\w*|callback|on_\w+"): ("lambda *_, **__: None",),
    re.compile(r"delay|speed|time_?tick"): ("0",),
    re.compile(r"(cmp|comp|compare|comparator|less)(_?(fn|func))?"): (
        "lambda x, y: x < y",
        "lambda x, y: x > y",
        "lambda x, y: (x > y) - (x < y)",
    ),
}
GUESSES = "len(a)", "0", "len(a) - 1"
MOST_CALLS = 12
UNWRITTEN = re.compile(r"@(abc\.)?abstractmethod|\n    (raise NotImplementedError.*|pass|\.\.\.)$")

# First or last words of the names of functions that use a sort and are not one.
HARNESS = re.compile(
    r"_*(test|check|verify|validate|assert|is_|is[A-Z]|issorted|time|bench|measure|demo|main|print"
    r"|show|display|plot|draw|visuali|generate|random_?(list|arr)|compare)"
    r"|.*_(tests?|demo|time|timer|benchmark)$|Test|.*(nearly|almost)"
)
# "sort" is in these names too, but they do not put a list in order.
OTHER_SORTS = re.compile(r"sorted|(topo[a-z]*|top|arg|wiggle|wave)_?sort")
ALGORITHMS = re.compile(
    r"_*(bubble|quick|merge|heap|insertion|selection|shell|radix|counting|bucket|cocktail|comb"
    r"|gnome)\d*|qs|tri(_\w+|er)?|orden\w*"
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
    exchanges: bool = False
    """Its body compares one cell of a list with another, and assigns to a cell."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def named_as_sort(self) -> bool:
        return "sort" in OTHER_SORTS.sub("", self.short_name.lower())

    @property
    def looks_like_sort(self) -> bool:
        """Weaker evidence, for a file in which nothing sorts."""
        return self.exchanges or bool(ALGORITHMS.fullmatch(self.short_name.lower()))

    @property
    def is_harness(self) -> bool:
        return any(HARNESS.match(part) for part in self.name.split("."))


def candidates(source: Source, *, reverse: bool) -> dict[str, Candidate]:
    """Every function and method, by name. A later definition replaces an earlier one."""
    found: list[Candidate] = []
    classes: dict[str, Methods] = {}
    for statement in source.statements:
        match statement.node:
            case ast.FunctionDef(name, args) | ast.Assign([ast.Name(name)], ast.Lambda(args)):
                function = _candidate(name, name, _required(args), statement.reads)
                found.append(replace(function, exchanges=_exchanges(statement.node)))
            case ast.ClassDef(name, bases, body=body) as definition:
                methods: Methods = {}
                for base in reversed(bases):
                    methods |= classes.get(ast.unparse(base), {})
                own = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
                classes[name] = methods | _implied_constructor(definition) | own
                abstract = [b for b in map(ast.unparse, bases) if _is_abstract(classes.get(b, {}))]
                gone = tuple(f"{owner}." for owner in (name, *abstract))
                found = [old for old in found if not old.name.startswith(gone)]
                found += _methods(name, classes[name])
    order = {"ascending": not reverse, "descending": reverse}
    return {
        c.name: replace(c, calls=tuple(call.format(**order) for call in c.calls)) for c in found
    }


def _methods(owner: str, methods: Methods) -> Iterator[Candidate]:
    constructor = _required(methods["__init__"].args)[1:] if "__init__" in methods else []
    for name, method in methods.items():
        if name.startswith("__"):
            continue
        given = {each.arg for each in method.args.args} - {"self", "cls"}
        attributes = [node for node in ast.walk(method) if isinstance(node, ast.Attribute)]
        # `a.sort()` is the list's own method, and no call of one that this class has.
        own = {node.attr for node in attributes if ast.unparse(node.value) not in given}
        mentions = global_reads(ast.unparse(method)) | own
        full_name = f"{owner}.{name}"
        parameters = _required(method.args)
        decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
        unbound = len(method.args.args) == 1 and method.args.args[0].arg not in ("self", "cls")
        if "staticmethod" in decorators or unbound:
            yield _candidate(full_name, full_name, parameters, mentions)
        elif "classmethod" in decorators:
            yield _candidate(full_name, full_name, parameters[1:], mentions)
        elif not constructor:
            yield _candidate(full_name, f"{owner}().{name}", parameters[1:], mentions)
        else:
            options = [_options(parameter) or GUESSES for parameter in parameters[1:]]
            calls = _calls(f"{owner}(a).{name}", options, parameters[1:])
            # An object that copies the list may leave the result in its copy.
            for field in _fields_holding(constructor[0], methods["__init__"]):
                held = _calls(f"(it := {owner}(a)).{name}", options, parameters[1:])
                calls += tuple(f"({call} or it.{field})" for call in held)
            yield Candidate(full_name, calls if len(constructor) == 1 else (), True, mentions)


def _implied_constructor(definition: ast.ClassDef) -> Methods:
    """A dataclass's, as far as the arguments that it cannot do without."""
    if not any("dataclass" in ast.unparse(each) for each in definition.decorator_list):
        return {}
    fields = [node for node in definition.body if isinstance(node, ast.AnnAssign)]
    needed = dict.fromkeys(ast.unparse(field.target) for field in fields if field.value is None)
    [constructor] = parse(f"def __init__(self, {', '.join(needed)}): ...").body
    return {"__init__": cast(ast.FunctionDef, constructor)}


def _is_abstract(methods: Methods) -> bool:
    """Some method is left for a subclass to supply."""
    return any(map(UNWRITTEN.search, map(ast.unparse, methods.values())))


def _fields_holding(parameter: str, constructor: ast.FunctionDef) -> Iterator[str]:
    for node in constructor.body:
        match node:
            case ast.Assign([ast.Attribute(attr=field)], value) if parameter in names([value]):
                if not isinstance(value, ast.Name) and "len" not in names([value]):
                    yield field


def _exchanges(function: ast.AST) -> bool:
    compares = stores = False
    for node in ast.walk(function):
        match node:
            case ast.Compare(ast.Subscript(), [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                compares |= isinstance(node.comparators[0], ast.Subscript)
            case ast.Subscript(ctx=ast.Store()):
                stores = True
    return compares and stores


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
    only_bounds = len(options) == 2 and options == [_options("lo"), _options("hi")]
    # Short names such as `l` and `n` name lists too, when no other parameter does.
    options[options.index(()) if () in options else 0] = ("a",)
    guessed = only_bounds or () in options
    calls = _calls(callee, [option or GUESSES for option in options], parameters)
    return Candidate(name, calls, guessed, reads)


def _options(parameter: str) -> tuple[str, ...]:
    name = parameter.lower().rstrip("=").strip("_")
    return next((values for usual, values in ARGUMENTS.items() if usual.fullmatch(name)), ())


def _calls(callee: str, options: list[tuple[str, ...]], parameters: list[str]) -> tuple[str, ...]:
    if len(options) > 5:
        return ()
    keywords = [parameter if parameter.endswith("=") else "" for parameter in parameters]
    lists = (", ".join(map(str.__add__, keywords, values)) for values in product(*options))
    return tuple(f"{callee}({arguments})" for arguments in lists)[:MOST_CALLS]
