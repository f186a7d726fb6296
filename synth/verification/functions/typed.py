"""Adding what a function's type hints say to a specification."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from synth.spec.specification import Specification
from synth.verification.functions.function import SandboxedFunction


def with_hints(
    specification: Specification, functions: Sequence[SandboxedFunction]
) -> Specification:
    """Each parameter takes the first hint that these functions have, and that fits the examples.

    Where a hint is missing or vague, the examples' own arguments are drawn. An optional parameter
    may be a function's own business, so it is drawn only if it is a flag that they all have.
    """
    inputs = [example.arguments for example in specification.given]
    passed = count = max([functions[0].required, *map(len, inputs)])
    while len(functions) > 1 and all(_is_flag(function, count) for function in functions):
        count += 1
    is_hinted = any(each.annotation for function in functions for each in function.parameters)
    if not is_hinted and count == passed:
        return specification  # Hypothesis is slow to import.
    from hypothesis import strategies

    from synth.spec.hints import read_hint

    hints, parts = {}, []
    for at in range(passed):
        values = [arguments[at] for arguments in inputs if at < len(arguments)]
        written = (
            read_hint(parameter.annotation, function.file.variables)
            for function in functions
            for parameter in function.parameters[at : at + 1]
        )
        if hint := next((each for each in written if each and all(map(each.holds, values))), None):
            hints[at] = hint
        if hint and not (hint.is_vague and values):
            parts.append(hint.strategy)
        elif values:
            parts.append(strategies.sampled_from(values))
        else:
            return specification
    parts += [strategies.booleans()] * (count - passed)

    def is_typed(*arguments: Any) -> bool:
        return all(hints[at].holds(value) for at, value in enumerate(arguments) if at in hints)

    return replace(
        specification,
        strategy=lambda: strategies.tuples(*parts),
        preconditions=[*specification.preconditions, is_typed],
    )


def _is_flag(function: SandboxedFunction, at: int) -> bool:
    defaults = list(function.defaults.values())[at : at + 1]
    return any(isinstance(each, ast.Constant) and type(each.value) is bool for each in defaults)
