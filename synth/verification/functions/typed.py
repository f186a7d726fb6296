"""Adding what a function's type hints say to a specification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from synth.spec.specification import Specification
from synth.verification.functions.function import Function


def with_hints(specification: Specification, functions: Sequence[Function]) -> Specification:
    """Each parameter takes the first hint that these functions have, and that fits the examples.

    Where a hint is missing or vague, the examples' own arguments are drawn.
    """
    if not any(each.annotation for function in functions for each in function.parameters):
        return specification  # Hypothesis is slow to import.
    from hypothesis import strategies

    from synth.spec.hints import read_hint

    inputs = [example.arguments for example in specification.given]
    required = list(functions[0].defaults.values()).count(None)
    hints, parts = {}, []
    for at in range(max([required, *map(len, inputs)])):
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

    def is_typed(*arguments: Any) -> bool:
        return all(hints[at].holds(value) for at, value in enumerate(arguments) if at in hints)

    return replace(
        specification,
        strategy=lambda: strategies.tuples(*parts),
        preconditions=[*specification.preconditions, is_typed],
    )
