"""Trying a sort on every check, and deciding which faults refute it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from synth.verification.domains import Values
from synth.verification.inputs import SHAPES, Check, Effort, plan, strategy
from synth.verification.instrument import can_be_watched
from synth.verification.report import Tried
from synth.verification.shrink import Example, Shrinker
from synth.verification.subject import EXHAUSTED, WRONG, Outcome, Subject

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

    def run(self) -> Example | None:
        """The shrunk counterexample, if any check finds one."""
        for check, outcome in self._outcomes():
            lists = check.lists()
            longest = max(map(len, lists[: outcome.done]), default=0)
            self.tried.append(Tried(check.name, outcome.done, len(lists), longest))
            self.in_place &= outcome.in_place
            self.returns &= outcome.returns
            if outcome.fault in WRONG:
                example = Example(lists[: outcome.done + 1], outcome)
                if check.name == "Hypothesis":
                    example = self._shrunk_by_hypothesis() or example
                return self._shrunk(example)
            if outcome.fault and (hang := self._hang(lists[: outcome.done + 1], outcome)):
                return hang
        return None

    def _outcomes(self) -> Iterator[tuple[Check, Outcome]]:
        """In order. Most wrong sorts fall at the first check, so it runs alone; then come waves."""
        first, *rest = plan(self.subject.domain, self.effort, self.subject.seed)
        width = min(self.subject.sandbox.workers, WIDEST_WAVE)
        for wave in [first], *(rest[at : at + width] for at in range(0, len(rest), width)):
            cpu_s = max(self._left_s() / (3 + len(wave)), 0.05)
            runs = self.subject.together([partial(self._try, check, cpu_s) for check in wave])
            for check, run in zip(wave, runs, strict=True):
                if outcome := run.result():
                    yield check, outcome

    def _try(self, check: Check, cpu_s: float) -> Outcome | None:
        lists = check.lists()
        return self.subject.run(lists, steps=self.effort.steps, cpu_s=cpu_s) if lists else None

    @property
    def longest(self) -> int:
        reached = {tried.check: tried.longest for tried in self.tried}
        on_every_shape = min(reached.get(shape, 0) for shape in SHAPES)
        return max(on_every_shape, *(reached.get(name, 0) for name in ("shuffles", "orderings")))

    def _left_s(self) -> float:
        return self.effort.cpu_s - self.subject.spent_s

    def _shrunk(self, example: Example) -> Example:
        # Enough to replay the failing calls, and little enough that a hang is cheap.
        steps = 2 * example.outcome.last_steps + 50_000
        if not self.subject.run([example.values], steps=steps, cpu_s=self._retry_s).fault:
            steps += example.outcome.steps
        shrinker = Shrinker(self.subject, example, faults=WRONG, steps=steps, cpu_s=self._retry_s)
        return shrinker.shrink()

    def _shrunk_by_hypothesis(self) -> Example | None:
        from synth.spec.seeded import find_seeded

        deadline_s = self.subject.spent_s + self._retry_s / 2
        known: dict[str, Outcome] = {}

        def is_failing(values: Values) -> bool:
            # Remembered, since Hypothesis takes a changed answer for a flaky test.
            if repr(values) not in known:
                in_time = self.subject.spent_s < deadline_s
                outcome = self.subject.run([values], steps=100_000, cpu_s=1) if in_time else None
                known[repr(values)] = outcome or Outcome(0, None)
            return known[repr(values)].fault in WRONG

        lists = strategy(self.subject.domain)
        least = find_seeded(
            lists, is_failing, seed=self.subject.seed, examples=self.effort.examples
        )
        return None if least is None else Example([least], known[repr(least)])

    @property
    def _retry_s(self) -> float:
        return self.effort.cpu_s * 0.4

    def _hang(self, calls: list[Values], outcome: Outcome) -> Example | None:
        """Steps, time or memory ran out on the last of these. Is it stuck, or only slow?"""
        values = calls[-1]
        sudden = outcome.last_steps > CLIFF * outcome.costliest_steps
        if sudden and (endless := self._endless(values, outcome)):
            return endless
        if len(values) > SHORT and not sudden and outcome.fault != "memory":
            return None
        example = self._retried([values])
        if not example and sudden and len(calls) > 1:  # It may take earlier calls, or bad luck.
            example = self._retried(calls, outcome.steps)
            return example if example and example.outcome.done == outcome.done else None
        if not example or example.outcome.fault in WRONG:
            return example and self._shrunk(example)
        if len(self.tried) == 1:  # every shorter ordering has passed
            return example
        # Shrinking with all our patience would take too long, so what it finds is tried again.
        steps = CLIFF * outcome.costliest_steps + 20_000
        shrinker = Shrinker(
            self.subject, example, faults=EXHAUSTED, steps=steps, cpu_s=self._retry_s
        )
        least = shrinker.shrink()
        return (least.calls != example.calls and self._retried(least.calls)) or example

    def _retried(self, calls: list[Values], more_steps: int = 0) -> Example | None:
        steps = self.effort.patience_steps + more_steps
        retry = self.subject.run(calls, steps=steps, cpu_s=self._retry_s)
        return Example(calls, retry) if retry.fault else None

    def _endless(self, values: Values, outcome: Outcome) -> Example | None:
        """A loop that repeats its state will never end, however long the list."""
        if not can_be_watched(self.subject.module):
            return None
        usual = 2 * outcome.costliest_steps + 100
        steps = 4 * usual + 20_000
        watched = replace(self.subject, watch_after=usual)
        seen = watched.run([values], steps=steps, cpu_s=WATCH_S)
        self.subject.spent_s = watched.spent_s
        if seen.fault != "endless":
            return None
        example = Example([values], seen)
        return Shrinker(
            watched, example, faults={"endless"}, steps=steps, cpu_s=self._retry_s
        ).shrink()
