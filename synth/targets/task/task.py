"""A task: what `solve` has to do, said by examples, a reference function or properties."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.support.deadline import check_time
from synth.support.errors import InputError
from synth.targets.task.examples import (
    Example,
    Value,
    brief,
    call_text,
    distinct,
    kind_of,
    require_same_types,
    signature_of,
)
from synth.targets.task.reading import read_examples
from synth.targets.task.signature import Kind, Signature

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

DRAWN_EXAMPLES = 200

_RETURNS: dict[type, Kind] = {int: "int", bool: "bool", list: "list"}


class Task:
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
        self.reference = reference
        self.properties = (properties,) if callable(properties) else tuple(properties)
        if (reference is not None) + bool(self.properties) + (examples is not None) != 1:
            raise InputError("a Task takes exactly one of reference, properties and examples")
        if not all(map(callable, self.properties if reference is None else [reference])):
            raise InputError("a reference or a property is a function; give pairs as examples=")
        if (strategy is None) != (examples is not None):
            raise InputError("a reference or properties need a strategy, and examples take none")
        if (returns in _RETURNS) != bool(self.properties):
            raise InputError("properties, and only they, need returns=int, bool or list")
        self._returns = _RETURNS[returns] if returns else None
        self._strategy = None if strategy is None else _of_arguments(strategy)
        if examples is not None:
            self.examples = distinct([_given(pair, at) for at, pair in enumerate(examples, 1)])

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Task":
        """From a file of examples: JSON, JSON Lines or CSV, perhaps gzipped, or Parquet."""
        return Task(examples=read_examples(Path(path)))

    @cached_property
    def examples(self) -> list[Example]:
        """Those given, or the same few drawn each time. No input is there twice."""
        return distinct(self._draw(seed=0, count=DRAWN_EXAMPLES))

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.examples[0], self._returns)

    @property
    def is_data(self) -> bool:
        """Whether it is only its examples, and holds none of the user's Python."""
        return self._strategy is None

    def draw(self, *, seed: int, count: int) -> list[Example]:
        """More examples from the strategy, if there is one."""
        return [] if self.is_data else distinct([*self.examples[:1], *self._draw(seed, count)])[1:]

    def draw_edgy(self, *, seed: int, attempts: int) -> list[Example]:
        """Like `draw`, but much quicker, rich in ties and extremes, and with nothing to shrink."""
        from synth.spec.drawing import draw_edgy

        assert self._strategy is not None
        with _blaming_the_strategy():
            drawn = draw_edgy(self._examples_strategy, seed=seed, attempts=attempts)
        return distinct([*self.examples[:1], *drawn])[1:]

    def shrink(self, fails: Callable[[Example], bool], *, seed: int, count: int) -> Example | None:
        """The simplest failing example that can be reached from those of `draw`."""
        from synth.spec.seeded import find_seeded

        return find_seeded(self._examples_strategy, fails, seed=seed, examples=count)

    def faults(self, example: Example, output: Value) -> list[bool]:
        """[property]: whether the output breaks it."""
        return [not _holds(each, example, output) for each in self.properties]

    def has_result_type(self, output: Any) -> bool:
        """Exactly: 1 is not True, and 1.0 is not 1."""
        elements = output if type(output) is list else ()
        return kind_of(output) == self.signature.returns and all(type(e) is int for e in elements)

    def accepts(self, example: Example, output: Any) -> bool:
        if not self.has_result_type(output):
            return False
        if self.properties:
            return not any(self.faults(example, output))
        return bool(output == example.output)

    def example(self, arguments: Sequence[object]) -> Example:
        """The example for an input. Raises KeyError if only examples were given, and not that."""
        if self.is_data:
            return self._by_key[repr(tuple(arguments))]
        example = self._example(arguments)
        require_same_types(example, self.examples[0])
        return example

    @cached_property
    def _by_key(self) -> dict[str, Example]:
        return {example.key: example for example in self.examples}

    @property
    def _examples_strategy(self) -> "SearchStrategy[Example]":
        assert self._strategy is not None
        return self._strategy.map(self._example)

    def _draw(self, seed: int, count: int) -> list[Example]:
        from synth.spec.seeded import draw_seeded

        with _blaming_the_strategy():
            return draw_seeded(self._examples_strategy, seed=seed, examples=count)

    def _example(self, arguments: Sequence[object]) -> Example:
        from hypothesis.errors import UnsatisfiedAssumption

        check_time()
        place = call_text(arguments)
        example = replace(Example.of(arguments, 0, place), output=None)
        if self.reference is None:
            return example
        try:
            output = self.reference(*example.fresh_arguments())
        except UnsatisfiedAssumption:
            raise
        except Exception as error:
            raise InputError(
                f"{place}: the reference raised {type(error).__name__}: {error}; "
                "keep such inputs out of the strategy"
            ) from error
        return Example.of(arguments, output, place)


@contextmanager
def _blaming_the_strategy() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the strategy failed: {type(error).__name__}: {error}") from error


def _given(pair: Any, number: int) -> Example:
    if isinstance(pair, Example):
        return pair
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"example {number} is not a pair of input and output")
    return Example.of(_as_arguments(pair[0]), pair[1], f"example {number}")


def _as_arguments(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


def _of_arguments(strategy: Any) -> "SearchStrategy[tuple[object, ...]]":
    from hypothesis import strategies

    if isinstance(strategy, strategies.SearchStrategy):
        return strategy.map(_as_arguments)
    parts = strategy if isinstance(strategy, tuple | list) else [strategy]
    if not all(isinstance(part, strategies.SearchStrategy) for part in parts):
        raise InputError(f"strategy must be a Hypothesis strategy or a tuple of them: {strategy!r}")
    return strategies.tuples(*parts)


def _holds(check: Callable[..., object], example: Example, output: Value) -> bool:
    check_time()
    name = getattr(check, "__name__", "a property")
    try:
        answer = check(*example.fresh_arguments(), list(output) if type(output) is list else output)
    except (ArithmeticError, AssertionError, LookupError, ValueError):
        return False  # A wrong output does this, as when an index is out of range.
    except Exception as error:
        raise InputError(f"the property {name} raised {type(error).__name__}: {error}") from error
    if not isinstance(answer, bool | np.bool_):
        # A distance is 0 where the output is right, so its truth would be the wrong way round.
        raise InputError(
            f"the property {name} returned {brief(answer)}; it must return True or False, "
            "as a comparison does"
        )
    return bool(answer)
