"""Making a failing input as small and as plain as it will go."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from synth.verification.domains import Domain, Values
from synth.verification.inputs import TINY, shuffle
from synth.verification.subject import EXHAUSTED, Outcome, Subject

Item = TypeVar("Item")

BUDGET_STEPS = 12_000_000
JOB_STEPS = 20_000
"""What a round trip to the sandbox is charged, so that one budget bounds both."""
BATCH_ELEMENTS = 5_000
RANDOM_TRIES = 8
DEEP = 300
"""A list this long that overflows the stack does so by its length, and keeps its shape."""


@dataclass(frozen=True)
class Example:
    """Calls of which the last goes wrong."""

    calls: list[Values]
    outcome: Outcome

    @property
    def values(self) -> Values:
        return self.calls[-1]


class Shrinker:
    def __init__(
        self, subject: Subject, best: Example, *, faults: Collection[str], steps: int, cpu_s: float
    ) -> None:
        """`faults` count as failing. `steps` is the limit for each try, and `cpu_s` for all."""
        self.subject, self.best, self.faults, self.steps = subject, best, faults, steps
        self.steps_left = BUDGET_STEPS
        self.visited = [best.calls]
        self.deadline_s = subject.spent_s + cpu_s

    def shrink(self) -> Example:
        if not self._isolate():
            return self.best
        domain = self.subject.domain
        if len(self.best.calls) == 1:
            self._shortest_prefix()
        if self.best.outcome.fault == "recursion" and len(self.best.values) > DEEP:
            return self.best
        before = None
        while before is not self.best:
            before = self.best
            for call in range(len(self.best.calls)):
                self._improve(call, deletions)
                self._improve(call, lambda values: _shorter(values, domain))
                # Plainer values would only find the edge of our own limits.
                if self.best.outcome.fault not in EXHAUSTED:
                    self._improve(call, lambda values: _ranked(values, domain))
                    self._improve(call, lambda values: _lowered(values, domain))
        return self.best

    def _isolate(self) -> bool:
        """Drop the earlier calls that the fault does not need. False if too many remain."""
        *earlier, last = self.best.calls
        if earlier:
            alone = [[last]] * (RANDOM_TRIES if self.subject.is_random else 1)
            if not self._take_first([*alone, [earlier[-1], last], [last, last]]):
                while not self.subject.is_random and self._take_first(
                    [*fewer, self.best.values] for fewer in deletions(self.best.calls[:-1])
                ):
                    pass
        return len(self.best.calls) <= 4

    def _shortest_prefix(self) -> None:
        passing = 0
        while (length := (passing + len(self.best.values)) // 2) > passing:
            if not self._take_first([[self.best.values[:length]]]):
                passing = length

    def _improve(self, call: int, variants: Callable[[Values], Iterable[Values]]) -> None:
        while call < len(calls := self.best.calls) and self._take_first(
            [*calls[:call], variant, *calls[call + 1 :]] for variant in variants(calls[call])
        ):
            pass

    def _take_first(self, scenarios: Iterable[list[Values]]) -> bool:
        """Make the first of these that fails the best. False if none does."""
        tries = RANDOM_TRIES if self.subject.is_random else 1
        fresh = (scenario for scenario in scenarios if scenario not in self.visited)
        for batch in _batches(scenario for scenario in fresh for _ in range(tries)):
            cpu_s = self.deadline_s - self.subject.spent_s
            if self.steps_left <= 0 or cpu_s <= 0:
                break
            outcomes = self.subject.run_each(
                batch, until=self.faults, steps=self.steps, cpu_s=cpu_s
            )
            self.steps_left -= JOB_STEPS + sum(outcome.steps for outcome in outcomes)
            if outcomes and (last := outcomes[-1]).fault in self.faults:
                if last.fault == "timeout" and last.steps < self.steps:
                    break  # our own time ran out, which says nothing of this input
                self.best = Example(batch[len(outcomes) - 1][: last.done + 1], last)
                self.visited.append(self.best.calls)
                return True
        return False


def deletions(items: list[Item]) -> Iterator[list[Item]]:
    """The list less a stretch of it, longest stretches first."""
    size = len(items)
    while size:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2


def _batches(scenarios: Iterable[list[Values]]) -> Iterator[list[list[Values]]]:
    batch, size = [], 0
    for scenario in scenarios:
        batch.append(scenario)
        size += sum(len(values) + 10 for values in scenario)
        if size >= BATCH_ELEMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _shorter(values: Values, domain: Domain) -> Iterator[Values]:
    """Fresh lists that are a little shorter: deleting from one list can miss a rare fault."""
    rng = Random(len(values))
    for length in range(max(TINY + 1, len(values) - 3), len(values)):
        for kind in range(2000 // length):
            yield shuffle(length, kind, domain, rng)


def _ranked(values: Values, domain: Domain) -> Iterator[Values]:
    """The same order in the plainest values, and then with fewer distinct ones."""
    yield domain.plainest(values)
    if len(distinct := sorted(set(values))) > 2:
        for cut in distinct[1:]:
            yield domain.from_ranks([int(value >= cut) for value in values])


def _lowered(values: Values, domain: Domain) -> Iterator[Values]:
    """One value made plainer: wherever it occurs, and then in one place."""
    for old in dict.fromkeys(values):
        if values.count(old) > 1:
            for new in domain.simpler(old):
                yield [new if value == old else value for value in values]
    for place, old in enumerate(values):
        for new in domain.simpler(old):
            yield [*values[:place], new, *values[place + 1 :]]
