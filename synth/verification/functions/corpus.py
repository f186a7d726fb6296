"""Fair inputs with what the reference makes of them, grown towards the branches not yet taken."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random
from statistics import median_low
from typing import NamedTuple

from sandbox import Error
from synth.source.syntax import names_read
from synth.spec.assumptions import Assumption, assumptions_from, bounds_from
from synth.spec.examples import Arguments, Example
from synth.spec.mutation import Mutator
from synth.spec.places import magnitude
from synth.spec.specification import Specification
from synth.support.errors import InputError
from synth.verification.functions.function import Observation, SandboxedFunction

ROUND = 300
"""Inputs that are drawn together, and go to the sandbox in one job."""
CALL_STEPS = 10_000
"""For the reference on a drawn input, unless the examples take more."""
EXAMPLE_STEPS = 300_000
ROUND_CALLS = 12
"""A round may take as many steps as this many calls that run out."""
_FROM_HINTS = 120
_OTHER_TYPES = {"float": float, "int": int, "bool": bool, "str": str}


class Case(NamedTuple):
    """A fair input, and the reference's call on it."""

    example: Example
    expected: Observation = Observation("value")

    @property
    def magnitude(self) -> float:
        return magnitude(self.example.arguments)


@dataclass
class Frontier:
    """Where one line of exploration has got to."""

    mutator: Mutator
    parents: list[Arguments]
    """The inputs that took a new branch, which others are made from."""
    tried: set[str]


class Corpus:
    """Drawn once, from the seed. Any number of functions are then tried on it."""

    def __init__(
        self,
        specification: Specification,
        reference: SandboxedFunction,
        *,
        seed: int,
        rounds: int,
        cautious: bool = False,
    ) -> None:
        """The specification's preconditions are the stated ones, beside the reference's own.

        `cautious` also keeps within the examples' bounds.
        """
        self.specification, self.reference, self.seed = specification, reference, seed
        self.rounds: list[list[Case]] = []
        self.discarded = Counter[str]()
        self.first_error: Error | None = None
        """What the reference, or its precondition, first raised."""
        self.features: set[int] = set()
        self.steps = CALL_STEPS
        self.assumptions: list[Assumption] = []
        self._common: list[Assumption] = []

        given = [example.arguments for example in specification.given]
        self.examples = self._add(list(filter(specification.allows, given)), [], EXAMPLE_STEPS)
        fair = [case.example.arguments for case in self.examples]
        if fair:
            typical = median_low(case.expected.steps for case in self.examples)
            self.steps = min(max(CALL_STEPS, 3 * typical), EXAMPLE_STEPS)
        self._common = assumptions_from(fair, list(reference.defaults), reference.constants)
        bounds = bounds_from(fair, list(reference.defaults)) if cautious else ()
        self.assumptions = [each for each in (*self._common, *bounds) if self._is_needed(each)]

        drawn = self._from_hints()
        self.seeds = (fair or given) + drawn
        if not self.seeds:
            raise InputError(
                f"nothing shows what {reference.name} takes; give it type hints, or add an "
                f"example such as `assert {reference.callee.name}(...) == ...`, or pass --examples"
            )
        cheap = [c.example.arguments for c in self.examples if c.expected.steps < self.steps]
        self.frontier = Frontier(
            Mutator(self.seeds, reference.constants, Random(seed)), cheap, set(map(repr, given))
        )
        self._grow(self._new(map(self.mended, drawn), self.frontier, self.assumptions))
        for number in range(rounds):
            self._grow(self.draw(self.frontier))
            if number == rounds // 2:
                self._drop_disproved_assumptions()
        if types := self._other_types():
            mutator, parents = self.frontier.mutator, self.frontier.parents or self.seeds
            mixed = (mutator.retyped(each, types) for each in mutator.rng.choices(parents, k=ROUND))
            self._add(self._new(mixed, self.frontier, self.assumptions), [], self.steps)

    def draw(
        self, frontier: Frontier, assumptions: Sequence[Assumption] | None = None
    ) -> list[Arguments]:
        """A round of new inputs that meet the assumptions: by default, all that are in force."""
        mutator, rng = frontier.mutator, frontier.mutator.rng

        def drawn() -> Iterable[Arguments]:
            for _ in range(4 * ROUND):
                arguments = mutator.mutated(rng.choice(frontier.parents or self.seeds))
                yield self.mended(arguments) if rng.random() < 0.6 else arguments

        return self._new(
            drawn(), frontier, self.assumptions if assumptions is None else assumptions
        )

    def all_cases(self) -> Iterator[Case]:
        return chain.from_iterable(self.rounds)

    def allows(self, arguments: Arguments) -> bool:
        is_assumed = all(each.holds(*arguments) for each in self.assumptions)
        return is_assumed and self.specification.allows(arguments)

    def cases(self, inputs: Sequence[Arguments], *, reload: bool = False) -> list[Case]:
        """Those on which the reference answers."""
        return self._fair(inputs, self._observe(inputs, self.steps, reload=reload))

    def _observe(
        self, inputs: Sequence[Arguments], steps: int, *, reload: bool = False
    ) -> list[Observation]:
        return self.reference.call(
            inputs,
            [steps] * len(inputs),
            allowance=ROUND_CALLS * steps + 300 * len(inputs),
            known=self.features,
            reload=reload,
        )

    def _fair(self, inputs: Sequence[Arguments], observations: list[Observation]) -> list[Case]:
        cases = (
            Case(Example(arguments, seen.output), seen)
            for arguments, seen in zip(inputs, observations, strict=True)
            if seen.kind == "value"
        )
        accepts = self.specification.accepts
        return [case for case in cases if accepts(case.example, case.example.output)]

    def _add(self, inputs: list[Arguments], parents: list[Arguments], steps: int) -> list[Case]:
        observations = self._observe(inputs, steps)
        self.discarded.update(o.kind for o in observations if o.kind not in ("value", "skipped"))
        errors = (o.output for o in observations if o.kind in ("error", "undecided"))
        self.first_error = self.first_error or next(errors, None)
        self.rounds.append(cases := self._fair(inputs, observations))
        for case in cases:
            if case.expected.features:
                self.features.update(case.expected.features)
                parents.append(case.example.arguments)
        return cases

    def _grow(self, inputs: list[Arguments]) -> None:
        cases = self._add(inputs, self.frontier.parents, self.steps)
        # A few that took no new branch keep the parents varied. The smallest come first.
        smaller = cases[: len(cases) * 3 // 4]
        some = self.frontier.mutator.rng.sample(smaller, min(len(smaller), 6))
        self.frontier.parents += [case.example.arguments for case in some]

    def _new(
        self, inputs: Iterable[Arguments], frontier: Frontier, assumptions: Sequence[Assumption]
    ) -> list[Arguments]:
        """Smallest first, so that it is the largest which are skipped when the steps run out."""
        found = []
        for arguments in inputs:
            if (key := repr(arguments)) in frontier.tried:
                continue
            if all(each.holds(*arguments) for each in assumptions):
                frontier.tried.add(key)
                found += [arguments] * self.specification.allows(arguments)
                if len(found) == ROUND:
                    break
        return sorted(found, key=magnitude)

    def mended(self, arguments: Arguments) -> Arguments:
        """Even a stated precondition is most often met by being like the examples."""
        for assumption in self._common:
            arguments = assumption.mended(arguments)
        return arguments

    def _is_needed(self, assumption: Assumption) -> bool:
        """Not beside a stated precondition, nor where the reference's own asserts speak."""
        body = self.reference.definition.body
        asserts = [s for s in body if isinstance(s, ast.Assert)] if isinstance(body, list) else []
        asserted = [name in names_read(asserts) for name in self.reference.defaults]
        is_asserted = all(any(asserted[at : at + 1]) for at in assumption.parameters)
        return assumption.is_type or not (self.reference.precondition or is_asserted)

    def _drop_disproved_assumptions(self) -> None:
        """A line of the reference that runs only if one is broken was written for such inputs."""
        doubtful = [each for each in self.assumptions if not each.is_type]
        if not doubtful or not self.reference.lines_missed(self.features):
            return
        broken = {}
        for arguments in self.beyond_assumptions():
            if len(failed := [each for each in doubtful if not each.holds(*arguments)]) == 1:
                broken[repr(arguments)] = arguments, failed[0]
        for case in self.cases([arguments for arguments, _ in broken.values()]):
            arguments, assumption = broken[case.example.key]
            if self.reference.probes.lines.keys() & case.expected.features:
                self.assumptions = [each for each in self.assumptions if each is not assumption]
                self.frontier.parents.append(arguments)
                self._add([arguments], [], self.steps)

    def beyond_assumptions(self) -> list[Arguments]:
        """Inputs of the right types that are unlike the examples."""
        frontier = replace(self.frontier, tried=set(self.frontier.tried))
        types = [each for each in self.assumptions if each.is_type]
        inputs = self.draw(frontier, types) + self.draw(frontier, types)
        return sorted((each for each in inputs if not self.allows(each)), key=magnitude)

    def _from_hints(self) -> list[Arguments]:
        if self.specification.strategy is None:
            return []
        inputs = Specification(strategy=self.specification.strategy)
        return [each.arguments for each in inputs.draw_edgy(seed=self.seed, attempts=_FROM_HINTS)]

    def _other_types(self) -> list[type]:
        """A precondition that checks types is taken to refuse all that are unfair."""
        named = names_read(self.reference.precondition)
        if named.isdisjoint({"isinstance", "type"}):
            return []
        return [kind for name, kind in _OTHER_TYPES.items() if name in named | {"float"}]
