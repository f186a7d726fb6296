"""A task: a specification of `solve`, as users write it, over the types that a search knows."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.spec.datatypes import TYPES, DataType, as_typed
from synth.spec.examples import MAX_EXAMPLES, UNKNOWN, Arguments, Example, distinct
from synth.spec.reading import read_examples
from synth.spec.specification import Specification
from synth.support.deadline import check_time
from synth.support.errors import InputError
from synth.targets.task.signature import Signature

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

DRAWN_EXAMPLES = 200


class Task(Specification):
    """What `solve` has to do. Give it one of:

    - `examples`: pairs of input and output. A tuple as the input holds several arguments.
    - `reference`: a function that gives the right output, with a `strategy`.
    - `properties`: functions of the arguments and then the output, which return whether it is
      right, with a `strategy` and the type that `solve` `returns`: int, bool or list.

    `strategy` is a Hypothesis strategy for the input, or a tuple of them, one for each argument.
    """

    def __init__(
        self,
        reference: Callable[..., object] | None = None,
        strategy: "SearchStrategy[Any] | Sequence[SearchStrategy[Any]] | None" = None,
        *,
        properties: Callable[..., object] | Sequence[Callable[..., object]] = (),
        returns: type | None = None,
        examples: Iterable[tuple[object, object] | Example] | None = None,
    ) -> None:
        checks = (properties,) if callable(properties) else tuple(properties)
        if (reference is not None) + bool(checks) + (examples is not None) != 1:
            raise InputError("a Task takes exactly one of reference, properties and examples")
        if not all(map(callable, checks if reference is None else [reference])):
            raise InputError("a reference or a property is a function; give pairs as examples=")
        if (strategy is None) != (examples is not None):
            raise InputError("a reference or properties need a strategy, and examples take none")
        if (returns in TYPES) != bool(checks):
            raise InputError("properties, and only they, need returns=int, bool or list")
        self._returns = returns
        self._first: Example | None = None
        inputs = None if strategy is None else _of_arguments(strategy)
        super().__init__(
            given=() if examples is None else self._given(list(examples)),
            reference=reference,
            properties=checks,
            strategy=None if inputs is None else lambda: inputs,
        )

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Task":
        """From a file of examples: JSON, JSON Lines or CSV, perhaps gzipped, or Parquet."""
        examples = read_examples(Path(path))
        try:
            return Task(examples=examples)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @cached_property
    def examples(self) -> Sequence[Example]:
        """Those given, or the same few drawn each time. No input is there twice."""
        return self.given or distinct(self.draw(seed=0, count=DRAWN_EXAMPLES))

    @cached_property
    def result(self) -> DataType:
        return TYPES[self._returns or type(self.examples[0].output)]

    @cached_property
    def signature(self) -> Signature:
        first = self.examples[0]
        parameters = tuple(TYPES[type(value)].name for value in first.arguments)
        try:
            return Signature(parameters, self.result.name)
        except InputError as error:
            raise InputError(f"{first.name}: {error}") from None

    @property
    def is_data(self) -> bool:
        """Whether it is only its examples, and holds none of the user's Python."""
        return self.strategy is None

    def example(self, arguments: Arguments) -> Example:
        check_time()
        return self._like_the_first(_typed(super().example(_typed(Example(arguments)).arguments)))

    def faults(self, example: Example, output: Any) -> list[bool]:
        check_time()
        return super().faults(example, output)

    def accepts(self, example: Example, output: Any) -> bool:
        return self.result.holds(output) and super().accepts(example, output)

    def _given(self, pairs: list[Any]) -> list[Example]:
        if not pairs:
            raise InputError("there are no examples")
        if len(pairs) > MAX_EXAMPLES:
            raise InputError(f"there are {len(pairs):,} examples; the limit is {MAX_EXAMPLES:,}")
        examples = (_typed(_from_pair(pair, at)) for at, pair in enumerate(pairs, 1))
        return distinct(map(self._like_the_first, examples))

    def _like_the_first(self, example: Example) -> Example:
        """Raises InputError unless it has the same types as the first that this task met."""
        first = self._first = self._first or example
        if len(example.arguments) != len(first.arguments):
            raise InputError(
                f"the number of inputs is {len(example.arguments)} in {example.name}, "
                f"but {len(first.arguments)} in {first.name}"
            )
        columns = ((*each.arguments, each.output) for each in (example, first))
        for number, values in enumerate(zip(*columns, strict=True), 1):
            if type(values[0]) is not type(values[1]):
                role = f"input {number}" if number <= len(first.arguments) else "the output"
                own, usual = ("missing" if v is UNKNOWN else TYPES[type(v)].noun for v in values)
                raise InputError(f"{role} is {own} in {example.name}, but {usual} in {first.name}")
        return example


def _typed(example: Example) -> Example:
    """Raises InputError for a value of a type that tasks do not support."""
    try:
        arguments = tuple(as_typed(value, "an input") for value in example.arguments)
        if any(type(value) is bool for value in arguments):
            raise InputError("an input is a Boolean; write it as 0 or 1")
        output = UNKNOWN if example.output is UNKNOWN else as_typed(example.output, "the output")
    except InputError as error:
        raise InputError(f"{example.name}: {error}") from None
    return Example(arguments, output, example.place)


def _from_pair(pair: Any, number: int) -> Example:
    if isinstance(pair, Example):
        return pair
    if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[1] is UNKNOWN:
        raise InputError(f"example {number} is not a pair of input and output")
    return Example(_as_arguments(pair[0]), pair[1], f"example {number}")


def _as_arguments(value: object) -> Arguments:
    return value if isinstance(value, tuple) else (value,)


def _of_arguments(strategy: Any) -> "SearchStrategy[Arguments]":
    from hypothesis import strategies

    if isinstance(strategy, strategies.SearchStrategy):
        return strategy.map(_as_arguments)
    parts = strategy if isinstance(strategy, tuple | list) else [strategy]
    if not all(isinstance(part, strategies.SearchStrategy) for part in parts):
        raise InputError(f"strategy must be a Hypothesis strategy or a tuple of them: {strategy!r}")
    return strategies.tuples(*parts)
