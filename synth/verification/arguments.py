"""What to pass for each parameter of a sort."""

import ast
import re
from dataclasses import dataclass
from typing import NamedTuple

# These stand in a call for arguments that the verifier varies.
KEY, DESCENDING, ASCENDING = "<key>", "<descending>", "<ascending>"
IDENTITY = "lambda x: x"

_START = r"l|lo|low|lower|left|lt|lb|start|st|s|begin|beg|first|p|i|si|head|from|min|inicio"
_END = r"r|h|hi|high|higher|upper|right|rt|ub|end|e|en|stop|last|q|j|ei|tail|to|max|fim|fin"
_LENGTH = r"size|len|length|count|cnt|num|(arr|array|list|heap)_?(size|len|length)"
_INDEX = r"_?(i|idx|ind|index|pos|bound|mark|ptr)?"

# By the parameter's name. Where there are several, the sort is asked.
ARGUMENTS = {
    re.compile(f"({_START}){_INDEX}"): ("0",),
    re.compile(f"({_END}){_INDEX}"): ("len(a) - 1", "len(a)"),
    re.compile(_LENGTH): ("len(a)",),
    re.compile("n"): ("len(a)", "len(a) - 1"),
    re.compile(r"(sort_?)?key(_?(fn|func|function))?"): (KEY,),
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
    re.compile(r"(cmp|comp|compare|comparator|less)(_?(fn|func))?"): (
        "lambda x, y: x < y",
        "lambda x, y: x > y",
        "lambda x, y: (x > y) - (x < y)",
        "lambda x, y: (x < y) - (x > y)",
    ),
}


@dataclass(frozen=True)
class Call:
    """An expression that sorts `a`, by any key and in either order if the sort can."""

    template: str
    defaults: tuple[str, ...] = ()
    """Arguments that go without saying, such as `reverse=False`."""

    @property
    def takes_key(self) -> bool:
        return KEY in self.template

    @property
    def takes_order(self) -> bool:
        return DESCENDING in self.template or ASCENDING in self.template

    def within(self, expression: str) -> "Call":
        """The expression, with this call in place of its `{}`."""
        return Call(expression.replace("{}", self.template, 1), self.defaults)

    def text(self, key: str | None = None, reverse: bool = False) -> str:
        text = self.template.replace(DESCENDING, str(reverse)).replace(ASCENDING, str(not reverse))
        text = text.replace(KEY, key or IDENTITY)
        for argument in self.defaults:
            text = re.sub(rf"(, )?\b{re.escape(argument)}(?=[,)])", "", text).replace("(, ", "(")
        return text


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
        other_use = isinstance(self.default, ast.Constant) and isinstance(self.default.value, str)
        return self.options in ((KEY,), (DESCENDING,), (ASCENDING,)) and not other_use

    @property
    def is_fixed_bound(self) -> bool:
        """As `hi=0`, with which a sort may do nothing at all."""
        number = self.default and re.fullmatch(r"-?\d+", ast.unparse(self.default))
        return bool(number) and "len(a)" in self.options

    @property
    def as_default(self) -> str | None:
        """The argument that asks for what it does anyway."""
        match self.default:
            case ast.Constant(value):
                return self.prefix + (IDENTITY if KEY in self.options else str(bool(value)))
            case ast.Lambda(ast.arguments(args=[ast.arg(given)]), ast.Name(name)) if name == given:
                return self.prefix + IDENTITY
        return None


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
