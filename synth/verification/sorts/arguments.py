"""What to pass for each parameter of a sort."""

import ast
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from synth.source import syntax

# These stand in a call for arguments that the verifier varies.
KEY, DESCENDING, ASCENDING = "<key>", "<descending>", "<ascending>"
COMPARE = "<compare>"
IDENTITY = "lambda x: x"
FIELD = '"age"'
"""For a sort that is told the name of a field."""
OTHER_FIELD = '"rank"'
VARIED = (KEY,), (DESCENDING,), (ASCENDING,), (COMPARE,)
THREE_WAY = "-"

# What a call or a key may use without the file's importing it.
IMPORTS = {
    "SimpleNamespace": "types",
    "attrgetter": "operator",
    "cmp_to_key": "functools",
    "itemgetter": "operator",
}

_START = r"l|lo|low|lower|left|lb|start|st|s|begin|beg|first|p|i|si|head|from|min|inicio"
_END = r"r|h|hi|high|higher|upper|right|rt|ub|end|e|en|stop|last|q|j|ei|tail|to|max|fim|fin"
_LENGTH = r"size|len|length|count|cnt|num|(arr|array|list|heap)_?(size|len|length)"
_LESS = r"lt|(is_?)?(less(_?than)?|before|precedes)|comes_?(before|first)"
_LESS_OR_EQUAL = r"leq?|less_?(or_?)?eq(ual)?|in_?order"
_COMPARE = r"cmp|comp|compare|comparator|comparer|comparison|greater(_?than)?|should_?swap"
_FUNCTION = r"(_?(fn|func|function))?"
_INDEX = r"_?(i|idx|ind|index|pos|bound|mark|ptr)?"

_THREE_WAY_FROM_ANY = "f(y, x) - f(x, y) if type(f(x, y)) is bool else f(x, y)"

# By the parameter's name. Where there are several, the sort is asked.
ARGUMENTS = {
    re.compile("lt"): ("0", COMPARE),
    re.compile(f"({_START}){_INDEX}"): ("0",),
    re.compile(f"({_END}){_INDEX}"): ("len(a) - 1", "len(a)"),
    re.compile(_LENGTH): ("len(a)",),
    re.compile("n"): ("len(a)", "len(a) - 1"),
    re.compile(f"(sort_?|get_?)?key{_FUNCTION}"): (KEY,),
    re.compile(r"(sort_?|key_?)?(field|attr|attribute|by|prop|property)(_?name)?|key_?name"): (
        FIELD,
    ),
    re.compile(r"(sort_?|key_?)?(col|column)(_?name)?|(key|col|column|field|sort)_?(idx|index)"): (
        "1",
        FIELD,
    ),
    re.compile(r"(is_?)?(rev|reversed?|desc|descending|decreasing)(_?order)?"): (DESCENDING,),
    re.compile(r"(is_?)?(asc|ascending|up|increasing)(_?order)?"): (ASCENDING,),
    re.compile(r"dire?|direction"): ("True", "False"),
    re.compile(r"verbose|debug"): ("False",),
    re.compile(r"(temp|tmp|aux|buf|buffer|scratch)_?(arr|array|list)?"): ("[0] * len(a)", "a[:]"),
    re.compile(r"max_?(val|value|num|elem|element)|maximum"): (
        "max(a, default=0)",
        "max(a, default=0) + 1",
    ),
    re.compile(r"draw\w*|callback|on_\w+"): ("lambda *_, **__: None",),
    re.compile(r"delay|speed|time_?tick"): ("0",),
    re.compile(f"({_COMPARE}|{_LESS}|{_LESS_OR_EQUAL}){_FUNCTION}"): (COMPARE,),
}


@dataclass(frozen=True)
class Call:
    """An expression that sorts `a`, by any key and in either order if the sort can."""

    template: str
    defaults: tuple[str, ...] = ()
    """Arguments that go without saying, such as `reverse=False`."""
    operator: str | None = None
    """What its comparison function is to do: `<`, `<=`, `>`, `>=` or `THREE_WAY`, once known."""

    @property
    def takes_key(self) -> bool:
        return KEY in self.template or COMPARE in self.template

    @property
    def takes_order(self) -> bool:
        return self._has_flag or self._only_compares

    @property
    def _has_flag(self) -> bool:
        return DESCENDING in self.template or ASCENDING in self.template

    @property
    def _only_compares(self) -> bool:
        return COMPARE in self.template and KEY not in self.template

    def within(self, expression: str) -> "Call":
        """The expression, with this call in place of its `{}`."""
        return replace(self, template=expression.replace("{}", self.template, 1))

    def with_key(self, key: str) -> "Call":
        return replace(self, template=self.template.replace(KEY, key))

    def with_comparison(self, function: str) -> "Call":
        return replace(self, template=self.template.replace(COMPARE, function))

    def without_key(self) -> "Call":
        """With nothing to vary but a flag for the direction."""
        form = replace(self, template=self._without_defaults(self.with_key(IDENTITY).template))
        return form.with_comparison(self._comparison(None, False))

    def text(self, key: str | None = None, reverse: bool = False) -> str:
        text = self.template.replace(DESCENDING, str(reverse)).replace(ASCENDING, str(not reverse))
        text = text.replace(KEY, key or IDENTITY)
        backwards = reverse and not self._has_flag
        if self._only_compares and (key or backwards):
            text = text.replace(COMPARE, self._comparison(key, backwards))
        return self._without_defaults(text).replace(COMPARE, self._comparison(None, False))

    def _without_defaults(self, text: str) -> str:
        for argument in self.defaults:
            text = re.sub(rf"(, )?\b{re.escape(argument)}(?=[,)])", "", text).replace("(, ", "(")
        return text

    def _comparison(self, key: str | None, backwards: bool) -> str:
        x, y = (_applied(key or IDENTITY, name) for name in ("yx" if backwards else "xy"))
        body = f"(({x}) > ({y})) - (({x}) < ({y}))"
        if self.operator != THREE_WAY:
            body = f"({x}) {self.operator or '<'} ({y})"
        return ast.unparse(syntax.parse(f"lambda x, y: {body}"))


def _applied(key: str, name: str) -> str:
    """The key of the variable of that name, with a lambda written out."""
    match syntax.expression(key):
        case ast.Lambda(ast.arguments(args=[ast.arg(given)], defaults=[]), body):
            for node in ast.walk(body):
                if isinstance(node, ast.Name) and node.id == given:
                    node.id = name
            return ast.unparse(body)
    return f"({key})({name})"


class Parameter(NamedTuple):
    name: str
    prefix: str
    """`name=` if it is passed by keyword."""
    default: ast.expr | None

    @property
    def options(self) -> tuple[str, ...]:
        return options_for(self.name)

    @property
    def is_varied(self) -> bool:
        """It takes a key function or says which order. `key="age"` and `desc=""` do neither."""
        if isinstance(self.default, ast.Constant) and type(self.default.value) in (str, int):
            return self.options in ((DESCENDING,), (ASCENDING,)) and self.default.value in (0, 1)
        optional_comparison = COMPARE in self.options and bool(self.default)
        return optional_comparison or self.options in VARIED

    @property
    def other_field(self) -> str | None:
        """An argument that asks for another field, if it may be the name of one with a default."""
        if isinstance(self.default, ast.Constant) and {KEY, FIELD} & {*self.options}:
            value = self.default.value
            return self.prefix + (str(abs(value) + 1) if type(value) is int else OTHER_FIELD)
        return None

    @property
    def is_fixed_bound(self) -> bool:
        """As `hi=0`, with which a sort may do nothing at all."""
        number = self.default and re.fullmatch(r"-?\d+", ast.unparse(self.default))
        return bool(number) and "len(a)" in self.options

    @property
    def as_default(self) -> str | None:
        """The argument that asks for what it does anyway."""
        if COMPARE in self.options:
            return self.prefix + COMPARE if self.default else None
        match self.default:
            case ast.Constant(value):
                return self.prefix + (IDENTITY if KEY in self.options else str(bool(value)))
            case ast.Lambda(ast.arguments(args=[ast.arg(given)]), ast.Name(name)) if name == given:
                return self.prefix + IDENTITY
        return None


def boolean_operators(parameters: list[Parameter]) -> tuple[str, ...]:
    """What a Boolean comparison function may mean to a sort with these parameters.

    Some sorts ask it whether two elements are in order, and some whether to swap them.
    """
    for name, _, default in (p for p in parameters if COMPARE in p.options):
        name = re.sub(f"{_FUNCTION}$", "", name.lower())
        if re.fullmatch(_LESS, name):
            return ("<",)
        shown = ast.unparse(default) if default else ""
        if re.fullmatch(_LESS_OR_EQUAL, name) or re.search(r"[<>]=|\b[lg]e$", shown):
            return "<=", ">="
    return "<", ">"


def key_from_comparison(function: str) -> str:
    """The key of the order that a three-way or a Boolean comparison function gives."""
    return f"cmp_to_key(lambda x, y, f={function}: {_THREE_WAY_FROM_ANY})"


def imports_for(source: str) -> list[str]:
    used = (name for name in IMPORTS if re.search(rf"(?<![\w.]){name}\(", source))
    return [f"from {IMPORTS[name]} import {name}" for name in used]


def options_for(name: str) -> tuple[str, ...]:
    name = name.lower().strip("_")
    return next((values for usual, values in ARGUMENTS.items() if usual.fullmatch(name)), ())


def parameters_of(arguments: ast.arguments) -> list[Parameter]:
    """In order. The first is taken to be required, since a sort needs its list."""
    positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
    required = max(len(positional) - len(arguments.defaults), 1)
    optional = [*zip(positional[required:][::-1], arguments.defaults[::-1], strict=False)][::-1]
    keywords = zip((each.arg for each in arguments.kwonlyargs), arguments.kw_defaults, strict=True)
    return [
        *(Parameter(name, "", None) for name in positional[:required]),
        *(Parameter(name, f"{name}=", default) for name, default in [*optional, *keywords]),
    ]
