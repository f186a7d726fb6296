"""Shrinking the calls on which a sort goes wrong: what the one shrinker needs to know of sorts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

from synth.spec.shrinking import Move, Shrinker, deletions, inside, plainer
from synth.verification.sorts.domains import Domain, Values
from synth.verification.sorts.inputs import TINY, shuffle
from synth.verification.sorts.subject import EXHAUSTED, SortAttempt, Subject

BUDGET_STEPS = 12_000_000
JOB_STEPS = 20_000
"""What a round trip to the sandbox is charged, so that one budget bounds both."""
RANDOM_TRIES = 8
MOST_CALLS = 4
"""The lists of a fault that needs more calls than this are left as they are."""
DEEP = 300
"""A list this long that overflows the stack does so by its length, and keeps its shape."""


@dataclass(frozen=True)
class FailingCalls:
    """Calls of which the last goes wrong."""

    calls: list[Values]
    attempt: SortAttempt

    @property
    def values(self) -> Values:
        return self.calls[-1]


def shrink(
    subject: Subject, best: FailingCalls, *, faults: Collection[str], steps: int, cpu_s: float
) -> FailingCalls:
    """`faults` count as failing. `steps` is the limit for each try, and `cpu_s` for all."""
    steps_left, deadline_s = BUDGET_STEPS, subject.spent_s + cpu_s
    tries = RANDOM_TRIES if subject.is_random else 1

    def first_failing(candidates: list[list[Values]]) -> list[Values] | None:
        nonlocal best, steps_left
        batch = [calls for calls in candidates for _ in range(tries)]
        left_s = deadline_s - subject.spent_s
        attempts = subject.run_each(batch, until=faults, steps=steps, cpu_s=left_s)
        steps_left -= JOB_STEPS + sum(attempt.steps for attempt in attempts)
        if not attempts or (last := attempts[-1]).fault not in faults:
            return None
        if last.fault == "timeout" and last.steps < steps:
            return None  # Our own time ran out, which says nothing of this input.
        best = FailingCalls(batch[len(attempts) - 1][: last.done + 1], last)
        return best.calls

    shrinker = Shrinker(
        best.calls,
        first_failing,
        has_budget=lambda: steps_left > 0 and subject.spent_s < deadline_s,
        batch_bytes=25_000 // tries,
    )
    _drop_earlier_calls(shrinker, is_random=subject.is_random)
    if len(best.calls) == 1:
        _cut_to_shortest_prefix(shrinker)
    is_deep = best.attempt.fault == "recursion" and len(best.values) > DEEP
    if is_deep or len(best.calls) > MOST_CALLS:
        return best
    moves: list[Move] = [deletions, partial(_shorter, domain=subject.domain)]
    if best.attempt.fault not in EXHAUSTED:  # Plainer values would only find our own limits.
        moves += partial(_ranked, domain=subject.domain), plainer
    shrinker.shrink(*map(inside, moves))
    return best


def _drop_earlier_calls(shrinker: Shrinker[list[Values]], *, is_random: bool) -> None:
    *earlier, last = shrinker.best
    if not earlier:
        return
    alone = [[last]] * (RANDOM_TRIES if is_random else 1)
    if not shrinker.take_first([*alone, [earlier[-1], last], [last, last]]) and not is_random:
        shrinker.shrink(lambda calls: ([*fewer, calls[-1]] for fewer in deletions(calls[:-1])))


def _cut_to_shortest_prefix(shrinker: Shrinker[list[Values]]) -> None:
    passing = 0
    while (length := (passing + len(values := shrinker.best[0])) // 2) > passing:
        if not shrinker.take_first([[values[:length]]]):
            passing = length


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
