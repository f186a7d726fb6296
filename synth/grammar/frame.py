"""The function that a program's rows are written into."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Frame:
    """A signature, the variables that every action may use, and the result."""

    name: str
    parameters: Mapping[str, Literal["int", "list"]]
    variables: Mapping[str, str]
    """What each starts as: an integer, `[]`, or `len(P)` of a list parameter P."""
    result: str
    """The expression that is returned at the end, and by a bare `return`."""

    @property
    def names(self) -> list[str]:
        return [*self.parameters, *self.variables]

    @property
    def lists(self) -> list[str]:
        kinds = {**self.parameters, **self.variables}
        return [name for name, kind in kinds.items() if kind in ("list", "[]")]

    @property
    def integers(self) -> list[str]:
        return [name for name in self.names if name not in self.lists]


SORT = Frame("sort", {"a": "list"}, {"n": "len(a)", "i": "0", "j": "0", "k": "0"}, result="a")
