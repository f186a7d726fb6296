"""What a function has to do, as one value."""

import marshal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from synth.spec.equality import Equality
from synth.spec.examples import UNKNOWN, Arguments, Example, brief
from synth.spec.shrinking import Shrinker
from synth.support.errors import InputError

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


@dataclass(frozen=True, kw_only=True, eq=False)
class Specification:
    """Inputs and outputs are plain data. Its functions are trusted, and get copies of them."""

    given: Sequence[Example] = ()
    reference: Callable[..., object] | None = None
    """Gives the right output."""
    properties: Sequence[Callable[..., object]] = ()
    """Each takes the arguments and then an output, and returns whether that is right."""
    preconditions: Sequence[Callable[..., object]] = ()
    """Each takes the arguments, and returns whether they are a fair input."""
    strategy: "Callable[[], SearchStrategy[Arguments]] | None" = None
    """Called only to draw, since Hypothesis is slow to import."""
    equality: Equality = field(default_factory=Equality)

    def allows(self, arguments: Arguments) -> bool:
        return all(holds(*_copy(arguments)) for holds in self.preconditions)

    def example(self, arguments: Arguments) -> Example:
        """With the output that the reference gives, or else that of a given example."""
        example = Example(arguments)
        if self.reference is None:
            return next((each for each in self.given if each.arguments == arguments), example)
        try:
            return Example(arguments, self.reference(*_copy(arguments)))
        except Exception as error:
            from hypothesis.errors import UnsatisfiedAssumption

            if isinstance(error, UnsatisfiedAssumption):
                raise
            raise InputError(
                f"{example.call}: the reference raised {type(error).__name__}: {error}; "
                "keep such inputs out of the strategy"
            ) from error

    def faults(self, example: Example, output: Any) -> list[bool]:
        """[property]: whether the output breaks it."""
        return [not _holds(each, *_copy((*example.arguments, output))) for each in self.properties]

    def accepts(self, example: Example, output: Any) -> bool:
        is_expected = example.output is UNKNOWN or self.equality.holds(output, example.output)
        return is_expected and not any(self.faults(example, output))

    def draw(self, *, seed: int, count: int) -> list[Example]:
        """Up to so many examples, as Hypothesis draws them."""
        from synth.spec.drawing import draw_seeded

        with _blaming_the_strategy():
            drawn = draw_seeded(self._fair_examples(), seed=seed, count=count)
        return [replace(example, choices=choices) for example, choices in drawn]

    def draw_edgy(self, *, seed: int, attempts: int) -> list[Example]:
        """Like `draw`, but much quicker, rich in ties and extremes, and with nothing to shrink."""
        from synth.spec.drawing import draw_edgy

        with _blaming_the_strategy():
            return draw_edgy(self._fair_examples(), seed=seed, attempts=attempts)

    def shrink(
        self, example: Example, first_failing: Callable[[list[Example]], Example | None]
    ) -> Example:
        """The simplest failing example that can be reached from one that `draw` gave.

        Only the strategy knows which inputs it allows. So it is the choices behind the input that
        are shrunk, and the strategy makes each candidate from them.
        """
        from synth.spec.drawing import redraw

        if not example.choices:
            return example
        strategy, tried = self._fair_examples(), {example.key}

        def try_choices(batch: list[list[Any]]) -> list[Any] | None:
            nonlocal example
            with _blaming_the_strategy():
                drawn = filter(None, (redraw(strategy, choices) for choices in batch))
                made = {each.key: replace(each, choices=choices) for each, choices in drawn}
            new = [each for key, each in made.items() if key not in tried]
            failing = first_failing(new) if new else None
            tried.update(each.key for each in (new[: new.index(failing) + 1] if failing else new))
            example = failing or example
            return failing.choices if failing else None

        Shrinker(example.choices, try_choices, batch_bytes=500).shrink()
        return example

    def _fair_examples(self) -> "SearchStrategy[Example]":
        from hypothesis import assume

        def fair(arguments: Arguments) -> Example:
            assume(self.allows(arguments))
            return self.example(arguments)

        assert self.strategy is not None
        return self.strategy().map(fair)


@contextmanager
def _blaming_the_strategy() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the strategy failed: {type(error).__name__}: {error}") from error


def _copy(values: Arguments) -> Any:
    """Far quicker than `deepcopy`, which matters to a search that is scored by properties."""
    return marshal.loads(marshal.dumps(values))


def _holds(check: Callable[..., object], *values: Any) -> bool:
    name = getattr(check, "__name__", "a property")
    try:
        answer = check(*values)
    except (ArithmeticError, AssertionError, LookupError, ValueError):
        return False  # A wrong output does this, as when an index is out of range.
    except Exception as error:
        raise InputError(f"the property {name} raised {type(error).__name__}: {error}") from error
    if isinstance(answer, bool):
        return answer
    import numpy as np  # Verifying a sort does without it, and starts sooner.

    if not isinstance(answer, np.bool_):
        # A distance is 0 where the output is right, so its truth would be the wrong way round.
        raise InputError(
            f"the property {name} returned {brief(answer)}; it must return True or False, "
            "as a comparison does"
        )
    return bool(answer)
