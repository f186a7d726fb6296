"""Looking for a fair input on which one function goes wrong, and making that input small."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Literal

from synth.spec.examples import UNKNOWN, Arguments, Example
from synth.spec.mutation import Mutator
from synth.spec.places import items_of, magnitude
from synth.spec.shrinking import Shrinker, deletions, inside, plainer, smaller
from synth.spec.specification import Specification
from synth.verification.functions.corpus import CALL_STEPS, Case, Corpus, Frontier
from synth.verification.functions.function import Observation, SandboxedFunction
from synth.verification.inside.observer import MOST_ITEMS

Fault = Literal["wrong", "arguments", "raises", "hangs"]

SLOWER = 5
"""A call may take this many times the reference's limit before it is suspected of hanging."""
_ROUND_CALLS = 6
_MOST_SUSPECTS = 4
_SHRINKING_JOBS = 80


@dataclass(frozen=True)
class Mismatch:
    fault: Fault
    case: Case
    actual: Observation
    earlier: Sequence[Arguments] = ()
    """Calls that must come first, where the function keeps something from one to the next."""
    first_found: Example | None = None
    """The example before it was shrunk."""


@dataclass
class Explorer:
    """Without a corpus, the inputs are those of the specification's strategy."""

    function: SandboxedFunction
    specification: Specification
    corpus: Corpus | None = None
    compares_arguments: bool = True
    rounding: float = 1e-13
    """The share of an input's largest number that floating-point sums may lose."""
    compared: int = 0
    features: set[int] = field(default_factory=set)
    slow: list[Case] = field(default_factory=list)
    """The inputs on which it ran out of steps, memory or stack."""
    _parents: list[Arguments] = field(default_factory=list)
    _suspects: int = 0

    def explore(self, *, seed: int, rounds: int) -> Mismatch | None:
        """Try the shared inputs, and then so many rounds led by this function's own branches."""
        for cases in self._rounds(seed, rounds):
            if mismatch := self.check(cases):
                return mismatch
        if not self.slow:
            return None
        # A slow function finishes soon after the limit on the smallest input that passes it.
        least = min(self.slow, key=lambda case: case.magnitude)
        return self._confirmed(self._shrunk(least, hangs=True))

    def check(self, cases: list[Case]) -> Mismatch | None:
        observations = self._call(cases, most_exhausted=3)
        for at, (case, actual) in enumerate(zip(cases, observations, strict=True)):
            if actual.kind == "refused":
                raise self.function.refusal(actual.output)
            if actual.kind == "exhausted":
                self.slow.append(case)
            elif actual.kind != "skipped":
                self.compared += 1
                if self.fault(case, actual) and self._suspects < _MOST_SUSPECTS:
                    self._suspects += 1
                    if mismatch := self._examined(case, cases[:at]):
                        return replace(mismatch, first_found=case.example)
                if actual.features:
                    self.features.update(actual.features)
                    self._parents += [case.example.arguments] * (case.expected.steps < CALL_STEPS)
        return None

    @property
    def is_inconclusive(self) -> bool:
        """After finding nothing: whether it gave up on differences that did not repeat."""
        return self._suspects >= _MOST_SUSPECTS

    def first_difference(self, cases: list[Case]) -> Case | None:
        pairs = zip(cases, self._call(cases, most_exhausted=1), strict=True)
        return next((case for case, actual in pairs if self.fault(case, actual)), None)

    def fault(self, case: Case, actual: Observation) -> Fault | None:
        if actual.kind != "value":
            faults: dict[str, Fault] = {"error": "raises", "exhausted": "hangs"}
            return faults.get(actual.kind)
        example, specification = case.example, self.specification
        output = actual.output
        is_lazy = actual.is_lazy or case.expected.is_lazy
        if is_lazy and isinstance(output, list) and isinstance(example.output, list):
            output = output[:MOST_ITEMS]
            example = replace(example, output=example.output[:MOST_ITEMS])
        if not specification.accepts(example, output) and not self._is_rounding(example, output):
            return "wrong"
        if self.compares_arguments and actual.changed != case.expected.changed:
            left, right = (each.changed or example.arguments for each in (actual, case.expected))
            return None if specification.equality.holds(left, right) else "arguments"
        return None

    def _is_rounding(self, example: Example, output: Any) -> bool:
        equality = self.specification.equality
        if not equality.relative or example.output is UNKNOWN:
            return False
        has_only_integers = all(isinstance(each, int) for each in example.arguments)
        if has_only_integers or isinstance(example.output, int):  # No sum of floats was needed.
            return False
        lost = self.rounding * min(magnitude(example.arguments), sys.float_info.max)
        return replace(equality, absolute=lost).holds(output, example.output)

    def _rounds(self, seed: int, rounds: int) -> Iterator[list[Case]]:
        specification, corpus = self.specification, self.corpus
        if corpus is None:
            yield list(map(Case, specification.given))
            if specification.strategy:
                yield list(map(Case, specification.draw(seed=seed, count=500)))
                edgy = specification.draw_edgy(seed=seed, attempts=400 * rounds)
                distinct = {example.key: example for example in edgy}.values()
                yield [Case(each) for each in sorted(distinct, key=lambda each: len(each.key))]
            return
        yield from corpus.rounds
        constants = [*corpus.reference.constants, *self.function.constants]
        mutator = Mutator(corpus.seeds, constants, Random(f"{seed} for one function"))
        frontier = Frontier(mutator, self._parents, set(corpus.frontier.tried))
        for _ in range(rounds):
            yield corpus.cases(corpus.draw(frontier))

    def _call(self, cases: list[Case], **options: Any) -> list[Observation]:
        least = self.corpus.steps if self.corpus else 10 * CALL_STEPS
        steps = [SLOWER * max(least, case.expected.steps) for case in cases]
        allowance = _ROUND_CALLS * max(steps, default=0) + 1000 * len(cases)
        inputs = [case.example.arguments for case in cases]
        return self.function.call(
            inputs, steps, allowance=allowance, known=self.features, **options
        )

    def _examined(self, case: Case, before: list[Case]) -> Mismatch | None:
        """The smallest form of a suspected fault that stands up, if any does."""
        if mismatch := self._confirmed(case):
            return self._confirmed(self._shrunk(case, hangs=False)) or mismatch
        earlier = [each.example.arguments for each in before]
        if not earlier or not self._confirmed(case, earlier):
            return None

        def first_failing(batch: list[list[Arguments]]) -> list[Arguments] | None:
            return next((calls for calls in batch if self._confirmed(case, calls)), None)

        shrinker = Shrinker(earlier, first_failing, _countdown(), batch_bytes=1)
        return self._confirmed(case, shrinker.shrink(deletions))

    def _confirmed(self, case: Case, earlier: Sequence[Arguments] = ()) -> Mismatch | None:
        """The fault as the code shows it when it is run as written, in a process of its own."""
        inputs = [*earlier, case.example.arguments]
        actual = self.function.call_as_written(inputs, deep=True)[-1]
        if (fault := self.fault(case, actual)) is None:
            return None
        if self.corpus:
            # A reference that answers by chance, or by what came before, refutes nothing.
            again = self.corpus.reference.call_as_written(inputs + inputs[-1:] * 7, seed=1)
            if any(self.fault(case, each) for each in again[len(earlier) :]):
                return None
        return Mismatch(fault, case, actual, earlier)

    def _shrunk(self, case: Case, *, hangs: bool) -> Case:
        best = case

        def first_failing(cases: list[Case]) -> Case | None:
            nonlocal best
            observations = self._call(cases, most_exhausted=1 if hangs else 3, reload=True)
            for each, actual in zip(cases, observations, strict=True):
                if (fault := self.fault(each, actual)) and (fault == "hangs") == hangs:
                    return (best := each)
            return None

        if (corpus := self.corpus) is None:
            self.specification.shrink(
                case.example,
                lambda batch: (found := first_failing(list(map(Case, batch)))) and found.example,
            )
            return best

        def first_failing_input(batch: list[Arguments]) -> Arguments | None:
            found = first_failing(corpus.cases(list(filter(corpus.allows, batch)), reload=True))
            return found.example.arguments if found else None

        def fewer(arguments: Arguments) -> Iterator[Arguments]:
            # `*args` takes as few as any example or hint gives it.
            if len(arguments) > min(map(len, corpus.seeds)):
                for at in range(len(corpus.reference.parameters), len(arguments)):
                    yield arguments[:at] + arguments[at + 1 :]
            for shorter in inside(smaller)(arguments):
                yield corpus.mended(shorter)
                # An index or a count may have to go down with the length.
                gone = sum(map(len, map(items_of, arguments))) - sum(
                    map(len, map(items_of, shorter))
                )
                if gone and any(type(each) is int for each in shorter):
                    yield tuple(each - gone if type(each) is int else each for each in shorter)

        moves = [fewer, *([_scaled_down] if hangs else []), plainer]
        Shrinker(case.example.arguments, first_failing_input, _countdown(), 4000).shrink(*moves)
        return best


def _scaled_down(value: Any) -> Iterator[Any]:
    """With one integer far smaller. Only some of each size may be slow, as the primes are."""
    if type(value) is int:
        for bits in range(12, value.bit_length() - 1, 2):
            yield from range(2**bits + 1, 2**bits + 64, 2)
    yield from inside(_scaled_down)(value)


def _countdown() -> Callable[[], bool]:
    jobs = iter(range(_SHRINKING_JOBS))
    return lambda: next(jobs, None) is not None
