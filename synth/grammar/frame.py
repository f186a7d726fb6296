"""The function that a program's rows are written into."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from synth.grammar.inference import type_of
from synth.grammar.types import EMPTY, Type


@dataclass(frozen=True)
class Frame:
    """A signature, the variables that every action may use, and the result."""

    name: str
    parameters: Mapping[str, Type]
    variables: Mapping[str, str]
    """What each starts as: a literal, or `len(P)` of a parameter P."""
    result: str
    """The expression that is returned at the end, and by a bare `return`. A tuple gives several."""
    declared: Mapping[str, Type] = field(default_factory=dict)
    """The types that a variable's start does not show. Without one, `[]` holds integers."""

    @property
    def names(self) -> list[str]:
        return [*self.parameters, *self.variables]

    @cached_property
    def types(self) -> dict[str, Type]:
        starts = {
            name: _type(ast.parse(start, mode="eval").body, self.parameters)
            for name, start in self.variables.items()
        }
        return {**self.parameters, **starts, **self.declared}

    @cached_property
    def results(self) -> tuple[Type, ...]:
        result = ast.parse(self.result, mode="eval").body
        parts = result.elts if isinstance(result, ast.Tuple) else [result]
        return tuple(_type(part, self.types) for part in parts)


def _type(node: ast.expr, scope: Mapping[str, Type]) -> Type:
    if (kind := type_of(node, scope)) is None:
        raise ValueError(f"a frame needs to know the type of `{ast.unparse(node)}`")
    return "list[int]" if kind == EMPTY else kind


SORT = Frame("sort", {"a": "list[int]"}, {"n": "len(a)", "i": "0", "j": "0", "k": "0"}, result="a")
