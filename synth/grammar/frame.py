"""The sketch that a program's rows are written into."""

import ast
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from synth.grammar.inference import type_of
from synth.grammar.sketch.model import Function, Gap
from synth.grammar.sketch.reading import read_sketch
from synth.grammar.sketch.writing import Writer
from synth.grammar.types import EMPTY, Type
from synth.source import syntax
from synth.support.errors import InputError
from synth.support.files import read_text

FILE_LIMIT_MB = 1


@dataclass(frozen=True, eq=False)
class Frame:
    """A parsed sketch: its functions, one of which is the entry, and a gap for each `...`."""

    name: str
    """Of the entry."""
    runnable: str
    """Its text without the demo code."""
    functions: Mapping[str, Function]
    gaps: tuple[Gap, ...]
    """In the order of the text."""
    constants: Mapping[str, Any] = field(default_factory=dict)
    """The value of each global that never changes."""
    globals: Mapping[str, Type] = field(default_factory=dict)
    """The types of those constants and of the functions."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The values of the entry's, where they are constants."""
    source: str = ""
    """As a person wrote it. A plain frame has none."""
    origin: str = ""
    """The file that it came from, for messages."""
    counts_every_comparison: bool = False
    """And each `min` or `max` of two values. Otherwise only those with a list's cell count."""

    @staticmethod
    def parse(
        source: str,
        entry: str = "solve",
        origin: str = "the sketch",
        *,
        spares: Mapping[Type, int] | None = None,
        typed: bool = True,
    ) -> "Frame":
        """Raises InputError, naming the line, for any mistake in it. None of it is run.

        `spares` says how many spare variables of each type a function with a gap gets. By default
        it gets a few of the types that it works with. Unless it is `typed`, a type error is left to
        Python.
        """
        source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        source = source if source.endswith("\n") else f"{source}\n"
        try:
            parts = read_sketch(source, entry, spares, typed=typed)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        return Frame(entry, *parts, source=source, origin=origin)

    @staticmethod
    def read(path: str | os.PathLike[str], entry: str = "solve") -> "Frame":
        return Frame.parse(read_text(Path(path), limit_mb=FILE_LIMIT_MB), entry, str(path))

    @staticmethod
    def plain(
        name: str,
        parameters: Mapping[str, Type],
        variables: Mapping[str, str],
        result: str,
        declared: Mapping[str, Type] = {},
    ) -> "Frame":
        """The smallest sketch: one function, whose rows are followed by `return result`.

        Each of the `variables` starts as a literal, or as `len(P)` of a parameter P. `declared` has
        the types that a start does not show. Without one, `[]` holds integers.
        """
        starts = {
            own: _type(syntax.expression(start), parameters) for own, start in variables.items()
        }
        types, value = {**parameters, **starts, **declared}, syntax.expression(result)
        parts = value.elts if isinstance(value, ast.Tuple) else [value]
        results = tuple(_type(part, types) for part in parts)
        text = f"def {name}({', '.join(parameters)}):\n    ...\n"
        node, end = syntax.parse(f"...\nreturn {result}").body
        assert isinstance(node, ast.Expr)
        function = Function(name, 1, parameters, variables, types, results, result, [node, end])
        gap = Gap(name, node, (2, 4), types, types, tuple(types), results, result, value=result)
        return Frame(name, text, {name: function}, (gap,))

    def completed(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """With the entry's defaults for those that are left out."""
        rest = list(self.parameters)[len(arguments) :]
        return *arguments, *(self.defaults[name] for name in rest)

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.source or self.runnable, self.functions, self.gaps)

    @cached_property
    def runnable_writer(self) -> Writer:
        return Writer(self.runnable, self.functions, self.gaps)

    # The entry's own

    @property
    def entry(self) -> Function:
        return self.functions[self.name]

    @property
    def parameters(self) -> Mapping[str, Type]:
        return cast(Mapping[str, Type], self.entry.parameters)

    @property
    def variables(self) -> Mapping[str, str]:
        return self.entry.variables

    @property
    def names(self) -> list[str]:
        return [*self.parameters, *self.variables]

    @cached_property
    def types(self) -> dict[str, Type]:
        return {name: kind for name, kind in self.entry.types.items() if kind}

    @property
    def result(self) -> str:
        return self.entry.result

    @property
    def results(self) -> tuple[Type, ...]:
        return cast(tuple[Type, ...], self.entry.results)


def _type(node: ast.expr, scope: Mapping[str, Type]) -> Type:
    if (kind := type_of(node, scope)) is None:
        raise ValueError(f"a frame needs to know the type of `{ast.unparse(node)}`")
    return "list[int]" if kind == EMPTY else kind


SORT = Frame.plain(
    "sort", {"a": "list[int]"}, {"n": "len(a)", "i": "0", "j": "0", "k": "0"}, result="a"
)
