"""The search loop: the budget, progress, checkpoints, and the reason for stopping."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

from msgspec import structs

from synth.contract import Finding, Target
from synth.runs.crew import Crew
from synth.runs.folder import RunFolder
from synth.runs.island import Charter, unchecked
from synth.runs.ledger import FOUND, Event, Ledger, pareto, rank
from synth.runs.outcome import Outcome, Stopped
from synth.runs.plan import Plan
from synth.runs.schedule import Schedule
from synth.support.compilation import Clock
from synth.support.deadline import OutOfTime, check_time, time_limit

LONGEST_UNSAVED_SECONDS = 4.0
SAVING_SHARE = 0.01
"""Checkpoints come sooner than that, as long as they take no more than this share of the time."""
SPARE_LOOKS = 2
"""Time for so many more last looks is kept, so that a busy machine still checks the best."""


@dataclass(frozen=True)
class Search:
    """A search that is ready to run."""

    plan: Plan
    target: Target
    crew: Crew
    charters: Sequence[Charter]
    folder: RunFolder | None
    progress: Callable[[Outcome], object] | None
    waited: Clock
    """How long the caller has been waiting, start-up included."""
    _interrupted: threading.Event = field(default_factory=threading.Event)
    _saved_rounds: dict[int, int] = field(default_factory=dict)

    def run(self) -> Outcome:
        clock = Clock(max(ledger.seconds for ledger in self.crew.ledgers))
        schedule = Schedule.of(self.plan.budget.seconds, clock(), start_up=self.waited())
        for ledger in self.crew.ledgers:
            ledger.log("resumed" if ledger.rounds else "started")
        try:
            with _ctrl_c(self._interrupted):
                self._play(clock, schedule)
                seconds = clock()
                stopped = self._reason(interrupted=self._interrupted.is_set())
                self._save(clock)
                findings = self._conclude(clock, schedule, only_leader=stopped == "solved")
                outcome = self._outcome(stopped, seconds, findings)
        except KeyboardInterrupt:
            # It may have come in the middle of a round, so the last checkpoint has to stand.
            outcome = self._outcome("interrupted", clock())
        if self.folder:
            self.folder.write_extras(_extras(self.target, outcome))
            self.folder.write_outcome(outcome)
        return outcome

    def _play(self, clock: Clock, schedule: Schedule) -> None:
        saving, next_save = self._save(clock)
        so_far = self._so_far(clock)
        while (busy := self._busy()) and not self._interrupted.is_set():
            stops = schedule.stops(closing=saving + self._seconds_to_conclude())
            if clock() >= stops.last_round:
                break
            with time_limit(clock, stops.give_up, partial(self._show, so_far, clock)):
                self.crew.advance(busy, clock, stops, self._horizon())
            so_far = self._so_far(clock)
            self._show(so_far, clock)
            if next_save <= clock() < stops.last_round:
                saving, next_save = self._save(clock)

    def _conclude(
        self, clock: Clock, schedule: Schedule, *, only_leader: bool
    ) -> list[list[Finding]]:
        """The best islands go first, in case the time runs out."""
        ledgers, end = self.crew.ledgers, schedule.end_of_last_looks(clock())
        order = sorted(range(len(ledgers)), key=lambda at: _standing(ledgers[at]), reverse=True)
        order = order[:1] if only_leader else order
        concluded: dict[int, list[Finding]] = {}
        tick = partial(self._show, self._so_far(clock), clock)
        with suppress(OutOfTime), time_limit(clock, end, tick):
            for index, own in zip(order, self.crew.conclude(order, end - clock()), strict=True):
                concluded[index] = own
                check_time()
        leader = ledgers[order[0]]
        if not concluded and (finding := leader.best or leader.closest):
            return [[unchecked(finding, self.target)]]
        return [concluded[index] for index in sorted(concluded)]

    def _seconds_to_conclude(self) -> float:
        programs = sum(len(each.front or each.bests[:1]) for each in self.crew.ledgers)
        spare = SPARE_LOOKS if programs else 0
        return (programs + spare) * getattr(self.target, "conclude_seconds", 0.0)

    def _so_far(self, clock: Clock) -> Outcome | None:
        return self._outcome(None, clock()) if self.progress else None

    def _show(self, so_far: Outcome | None, clock: Clock) -> None:
        """Another thread calls this in mid-round, so it reads no ledger."""
        if self.progress and so_far and not self._interrupted.is_set():
            self.progress(replace(so_far, seconds=round(clock(), 3)))

    def _horizon(self) -> float:
        """The island that solves it in the fewest evaluations wins, whichever is first in time."""
        ledgers = self.crew.ledgers
        return min((each.evaluations for each in ledgers if each.ended == "solved"), default=inf)

    def _busy(self) -> list[int]:
        horizon = self._horizon()
        islands = zip(self.charters, self.crew.ledgers, strict=True)
        return [
            charter.index for charter, ledger in islands if not charter.is_over(ledger, horizon)
        ]

    def _reason(self, *, interrupted: bool) -> Stopped:
        if interrupted and self._busy():
            return "interrupted"
        if self._horizon() < inf or any(each.grace_ends for each in self.crew.ledgers):
            return "solved"
        exhausted = all(ledger.ended == "exhausted" for ledger in self.crew.ledgers)
        return "exhausted" if exhausted else "budget"

    def _leader(self) -> int:
        ledgers = self.crew.ledgers
        return max(range(len(ledgers)), key=lambda index: _standing(ledgers[index]))

    def _save(self, clock: Clock) -> tuple[float, float]:
        """Returns how long it took, and when to save next."""
        if self.folder is None:
            return 0.0, inf
        began = clock()
        for index, ledger in enumerate(self.crew.ledgers):
            # An island whose last round was cut short keeps the checkpoint from before. Given a
            # larger budget, it replays that round whole, as a run that never stopped would have.
            idle = ledger.rounds == self._saved_rounds.get(index) and not ledger.ended
            if not ledger.cut and not idle:
                self.folder.write_checkpoint(self.plan, index, self.crew.snapshot(index))
                self._saved_rounds[index] = ledger.rounds
        self.folder.write_outcome(self._outcome(None, began))
        took = clock() - began
        return took, began + min(LONGEST_UNSAVED_SECONDS, took / SAVING_SHARE)

    def _outcome(
        self, stopped: Stopped | None, seconds: float, concluded: Sequence[list[Finding]] = ()
    ) -> Outcome:
        ledgers, horizon = self.crew.ledgers, self._horizon()
        leader = ledgers[self._leader()]
        findings = [finding for island in concluded for finding in island]
        if not concluded:
            findings = [finding for each in ledgers for finding in [*each.bests[:1], *each.front]]
        if not findings and (closest := leader.closest):
            source = closest.source or self.target.render(closest.table)
            leader.closest = replace(closest, source=source)  # Progress asks again and again.
            findings = [leader.closest]
        found = [finding for finding in findings if finding.verdict in FOUND]
        evaluations = int(sum(min(ledger.evaluations, horizon) for ledger in ledgers))
        seconds = round(seconds, 3)

        # The leading island tells the story, counting the work that the others did meanwhile.
        curve, events = list(leader.curve), list(leader.events)
        if len(ledgers) > 1:
            scale = evaluations / max(1, leader.evaluations)
            curve = [structs.replace(p, evaluations=round(p.evaluations * scale)) for p in curve]
            events = [structs.replace(e, evaluations=round(e.evaluations * scale)) for e in events]
        if stopped:
            events.append(Event("stopped", evaluations, seconds, stopped))
        return Outcome(
            stopped=stopped,
            evaluations=evaluations,
            seconds=seconds,
            best=max(found or findings, key=rank, default=None),
            front=pareto(found),
            objectives=list(getattr(self.target, "objectives", ())),
            curve=curve,
            replay_evaluations=len(ledgers) * max(max(e.asked, e.evaluations) for e in ledgers),
            remark=leader.remark,
            events=events,
            run=self.folder.path if self.folder else None,
        )


def _extras(target: Target, outcome: Outcome) -> dict[str, bytes]:
    """The files that this target wants beside the usual ones."""
    files = {}
    if outcome.best and outcome.found and hasattr(target, "exports"):
        files = {name: text.encode() for name, text in target.exports(outcome.best).items()}
    if outcome.curve and hasattr(target, "baselines"):
        from synth.reports.charts import learning_curve

        files["curve.png"] = learning_curve(outcome, target.baselines, kind="png")
    return files


def _standing(ledger: Ledger) -> tuple[object, ...]:
    if ledger.ended == "solved":
        return 3, -ledger.evaluations
    if ledger.best:
        return 2, rank(ledger.best)
    return (1, rank(ledger.closest)) if ledger.closest else (0,)


@contextmanager
def _ctrl_c(pressed: threading.Event) -> Iterator[None]:
    """The first Ctrl-C sets the event, so that the round can finish. The second raises."""
    usual = signal.default_int_handler
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)
        # Not `print`, which may be the very call that this signal has interrupted.
        os.write(2, b"\nStopping and saving. Press Ctrl-C again to stop at once.\n")

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
