"""Adding what a function's type hints say to a specification."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from synth.spec.examples import Arguments
from synth.spec.specification import Specification
from synth.verification.functions.function import SandboxedFunction

_MOST_STARRED = 6
"""Arguments that are drawn for `*args`."""


def with_hints(
    specification: Specification, functions: Sequence[SandboxedFunction]
) -> Specification:
    """Each parameter takes the first hint that these functions have, and that fits the examples.

    Where a hint is missing or vague, the examples' own arguments are drawn. An optional parameter
    may be a function's own business, so it is drawn only if it is a flag that they all have.
    """
    inputs = [example.arguments for example in specification.given]
    first, named = functions[0], len(functions[0].parameters)
    passed = count = max([first.required, *map(len, inputs)])
    while len(functions) > 1 and all(_is_flag(function, count) for function in functions):
        count += 1
    starred = [(each, each.definition.args.vararg) for each in functions]
    is_hinted = any(each.annotation for function in functions for each in function.parameters)
    is_hinted |= any(parameter and parameter.annotation for _, parameter in starred)
    if not is_hinted and count == passed:
        return specification  # Hypothesis is slow to import.
    from hypothesis import strategies

    from synth.spec.hints import Hint, read_hint

    def fitting(
        parameters: Iterable[tuple[SandboxedFunction, ast.arg | None]], values: list[Any]
    ) -> Hint | None:
        written = (read_hint(p.annotation, each.file.variables) for each, p in parameters if p)
        return next((each for each in written if each and all(map(each.holds, values))), None)

    rest = None
    if first.definition.args.vararg and count >= named:
        values = [value for arguments in inputs for value in arguments[named:]]
        if (hint := fitting(starred, values)) and not (hint.is_vague and values):
            rest, passed, count = hint, min(passed, named), named
    hints, parts = {}, []
    for at in range(passed):
        values = [arguments[at] for arguments in inputs if at < len(arguments)]
        parameters = ((each, own) for each in functions for own in each.parameters[at : at + 1])
        if hint := fitting(parameters, values):
            hints[at] = hint
        if hint and not (hint.is_vague and values):
            parts.append(hint.strategy)
        elif values:
            parts.append(strategies.sampled_from(values))
        else:
            return specification
    parts += [strategies.booleans()] * (count - passed)

    more = strategies.lists(rest.strategy, max_size=_MOST_STARRED) if rest else None

    def strategy() -> strategies.SearchStrategy[Arguments]:
        fixed = strategies.tuples(*parts)
        return fixed if more is None else strategies.builds(lambda a, b: (*a, *b), fixed, more)

    def is_typed(*arguments: Any) -> bool:
        if rest and not all(map(rest.holds, arguments[named:])):
            return False
        return all(hints[at].holds(value) for at, value in enumerate(arguments) if at in hints)

    return replace(
        specification,
        strategy=strategy,
        preconditions=[*specification.preconditions, is_typed],
    )


def _is_flag(function: SandboxedFunction, at: int) -> bool:
    defaults = list(function.defaults.values())[at : at + 1]
    return any(isinstance(each, ast.Constant) and type(each.value) is bool for each in defaults)
