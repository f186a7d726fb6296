"""A call that the user spells out, such as `merge_sort(a, abs, True)`, and what it asks for."""

import ast
import re
from dataclasses import replace
from typing import NamedTuple

from synth.source.syntax import parse
from synth.support.errors import InputError, unknown
from synth.verification.sorts.arguments import (
    ASCENDING,
    COMPARE,
    DESCENDING,
    KEY,
    Call,
    Parameter,
    boolean_operators,
    key_from_comparison,
    options_for,
)
from synth.verification.sorts.locating.candidates import Candidate
from synth.verification.sorts.locating.probing import Probed, with_operator


class SpelledCall(NamedTuple):
    name: str
    """The first of the file's functions that it calls."""
    form: Call
    key: str | None
    reverse: bool
    comparing: Parameter | None
    """The parameter that takes its comparison function, with that function as the default."""

    def with_direction_settled(self, probed: Probed) -> Probed:
        """A sort that asks its comparison function whether to swap rightly goes the other way."""
        if not (self.comparing and self.comparing.default and probed.ever_opposite):
            return probed
        template = probed.subject.form.template.replace(
            ast.unparse(self.comparing.default), COMPARE
        )
        subject = replace(probed.subject, form=Call(template), layout=None)
        asked = with_operator(self.name, subject, boolean_operators([self.comparing]))
        if asked.form.operator not in (">", ">="):
            return probed
        return replace(probed, subject=replace(probed.subject, reverse=not self.reverse))


def read_call(text: str, known: dict[str, Candidate], reverse: bool) -> SpelledCall:
    """`reverse` holds unless the arguments say which way to go."""
    statement = parsed(text, f"{text!r} is neither a function's name nor a call")
    name = _function_called(ast.unparse(statement), known)
    comparing, direction = None, None
    key, node = None, getattr(statement, "value", None)
    # Anything around the call, such as `[::-1]`, may change the order again.
    while isinstance(node, ast.Call):
        callee = ast.unparse(node.func).rpartition(".")[2]
        names = [p.name for c in known.values() if c.short_name == callee for p in c.parameters]
        keywords = [(keyword.arg or "", keyword.value) for keyword in node.keywords]
        for parameter, value in [*zip(names, node.args, strict=False), *keywords]:
            options = options_for(parameter)
            if isinstance(value, ast.Constant):
                if options in ((DESCENDING,), (ASCENDING,)):
                    direction = bool(value.value) == (DESCENDING in options)
            elif COMPARE in options:
                comparing = Parameter(parameter, "", value)
            elif KEY in options and not key:
                key, slot = ast.unparse(value), ast.Name(KEY)
                node.args = [slot if each is value else each for each in node.args]
                for keyword in node.keywords:
                    keyword.value = slot if keyword.value is value else keyword.value
        node = node.func.value if isinstance(node.func, ast.Attribute) else None
    form = Call(ast.unparse(statement))
    if comparing and comparing.default:  # It says the whole order, whatever --reverse says.
        function = ast.unparse(comparing.default)
        if key:
            form, function = form.with_key(key), f"lambda x, y: ({function})(*map({key}, (x, y)))"
        key, reverse = key_from_comparison(function), False
    return SpelledCall(name, form, key, reverse if direction is None else direction, comparing)


def _function_called(call: str, known: dict[str, Candidate]) -> str:
    names: list[str] = re.findall(r"[\w.]+(?=\()", call.replace("().", ".")) or [call]
    for name in names:
        if any(f"{other}.".startswith(f"{name}.") for other in known):
            return name
    raise unknown("function", names[0], known)


def parsed(expression: str, complaint: str) -> ast.stmt:
    try:
        [statement] = parse(f"({expression})").body
    except (SyntaxError, ValueError):
        raise InputError(complaint) from None
    return statement
