"""Trying a sort on every check, and deciding which faults refute it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from synth.verification.sorts.domains import Values
from synth.verification.sorts.inputs import SHAPES, Effort, plan
from synth.verification.sorts.instrument import can_be_watched
from synth.verification.sorts.report import Tried
from synth.verification.sorts.shrink import FailingCalls, shrink
from synth.verification.sorts.subject import EXHAUSTED, WRONG, SortAttempt, Subject

WIDEST_WAVE = 4
"""Checks that may run at once. With more, each would get too small a share of the time."""
SHORT = 100
"""A sort that cannot finish a list of this length has not passed, however it came to that."""
CLIFF = 20
"""A list that takes this many times the steps of any before it has met more than a slow sort."""
WATCH_S = 0.5
"""For a look at a loop's state, which is slow where the state keeps growing."""


@dataclass
class Examination:
    subject: Subject
    effort: Effort
    tried: list[Tried] = field(default_factory=list)
    in_place: bool = True
    """On every list so far, the argument ended up sorted."""
    returns: bool = True
    """On every list so far, the output was returned."""

    def run(self) -> FailingCalls | None:
        """The shrunk counterexample, if any check finds one."""
        for check, lists, attempt in self._attempts():
            longest = max(map(len, lists[: attempt.done]), default=0)
            self.tried.append(Tried(check, attempt.done, len(lists), longest))
            self.in_place &= attempt.in_place
            self.returns &= attempt.returns
            if attempt.fault in WRONG:
                return self._shrunk(FailingCalls(lists[: attempt.done + 1], attempt))
            if attempt.fault and (hang := self._hang(lists[: attempt.done + 1], attempt)):
                return hang
        return None

    def _attempts(self) -> Iterator[tuple[str, list[Values], SortAttempt]]:
        """In order. Most wrong sorts fall at the first check, so it runs alone; then come waves."""
        checks = plan(self.subject.domain, self.effort, self.subject.seed)
        first, *rest = checks
        width = min(self.subject.sandbox.workers, WIDEST_WAVE)
        for wave in [first], *(rest[at : at + width] for at in range(0, len(rest), width)):
            cpu_s = max(self._left_s() / (3 + len(wave)), 0.05)
            runs = self.subject.together([partial(self._try, checks[c], cpu_s) for c in wave])
            for check, run in zip(wave, runs, strict=True):
                if attempt := run.result():
                    yield check, checks[check](), attempt

    def _try(self, make_lists: Callable[[], list[Values]], cpu_s: float) -> SortAttempt | None:
        lists = make_lists()
        return self.subject.run(lists, steps=self.effort.steps, cpu_s=cpu_s) if lists else None

    @property
    def longest(self) -> int:
        reached = {tried.check: tried.longest for tried in self.tried}
        on_every_shape = min(reached.get(shape, 0) for shape in SHAPES)
        return max(on_every_shape, *(reached.get(name, 0) for name in ("shuffles", "orderings")))

    def _left_s(self) -> float:
        return self.effort.cpu_s - self.subject.spent_s

    def _shrunk(self, found: FailingCalls) -> FailingCalls:
        # Enough to replay the failing calls, and little enough that a hang is cheap.
        steps = 2 * found.attempt.last_steps + 50_000
        if not self.subject.run([found.values], steps=steps, cpu_s=self._retry_s).fault:
            steps += found.attempt.steps
        return shrink(self.subject, found, faults=WRONG, steps=steps, cpu_s=self._retry_s)

    @property
    def _retry_s(self) -> float:
        return self.effort.cpu_s * 0.4

    def _hang(self, calls: list[Values], attempt: SortAttempt) -> FailingCalls | None:
        """Steps, time or memory ran out on the last of these. Is it stuck, or only slow?"""
        values = calls[-1]
        sudden = attempt.last_steps > CLIFF * attempt.costliest_steps
        if sudden and (endless := self._endless(values, attempt)):
            return endless
        if len(values) > SHORT and not sudden and attempt.fault != "memory":
            return None
        found = self._retried([values])
        if not found and sudden and len(calls) > 1:  # It may take earlier calls, or bad luck.
            found = self._retried(calls, attempt.steps)
            return found if found and found.attempt.done == attempt.done else None
        if not found or found.attempt.fault in WRONG:
            return found and self._shrunk(found)
        if len(self.tried) == 1:  # every shorter ordering has passed
            return found
        # Shrinking with all our patience would take too long, so what it finds is tried again.
        steps = CLIFF * attempt.costliest_steps + 20_000
        least = shrink(self.subject, found, faults=EXHAUSTED, steps=steps, cpu_s=self._retry_s)
        return (least.calls != found.calls and self._retried(least.calls)) or found

    def _retried(self, calls: list[Values], more_steps: int = 0) -> FailingCalls | None:
        steps = self.effort.patience_steps + more_steps
        retry = self.subject.run(calls, steps=steps, cpu_s=self._retry_s)
        return FailingCalls(calls, retry) if retry.fault else None

    def _endless(self, values: Values, attempt: SortAttempt) -> FailingCalls | None:
        """A loop that repeats its state will never end, however long the list."""
        if not can_be_watched(self.subject.module):
            return None
        usual = 2 * attempt.costliest_steps + 100
        steps = 4 * usual + 20_000
        watched = replace(self.subject, watch_after=usual)
        seen = watched.run([values], steps=steps, cpu_s=WATCH_S)
        self.subject.spent_s = watched.spent_s
        if seen.fault != "endless":
            return None
        found = FailingCalls([values], seen)
        return shrink(watched, found, faults={"endless"}, steps=steps, cpu_s=self._retry_s)
