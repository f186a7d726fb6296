"""The search loop: the budget, progress, checkpoints, and the reason for stopping."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf

from msgspec import structs

from synth.compiling import Clock
from synth.contract import Finding, Target
from synth.runs.crew import Crew
from synth.runs.folder import RunFolder
from synth.runs.island import Charter
from synth.runs.ledger import FOUND, Event, Ledger, pareto, rank
from synth.runs.outcome import Outcome, Stopped
from synth.runs.plan import Plan

LONGEST_UNSAVED_SECONDS = 4.0
SAVING_SHARE = 0.01
"""Checkpoints come sooner than that, as long as they take no more than this share of the time."""


@dataclass(frozen=True)
class Search:
    """A search that is ready to run."""

    plan: Plan
    target: Target
    crew: Crew
    charters: Sequence[Charter]
    folder: RunFolder | None
    progress: Callable[[Outcome], object] | None

    def run(self) -> Outcome:
        clock = Clock(max(ledger.seconds for ledger in self.crew.ledgers))
        deadline = self.plan.budget.seconds or inf
        for ledger in self.crew.ledgers:
            ledger.log("resumed" if ledger.rounds else "started")
        try:
            with _ctrl_c() as interrupted:
                next_save = self._save(clock)
                while (busy := self._busy()) and clock() < deadline and not interrupted.is_set():
                    self.crew.advance(busy, clock, deadline, self._horizon())
                    if self.progress:
                        self.progress(self._outcome(None, clock()))
                    if clock() >= next_save:
                        next_save = self._save(clock)
                seconds = clock()
                stopped = self._reason(interrupted=interrupted.is_set())
                self._save(clock)
                reported = [self._leader()] if stopped == "solved" else range(self.plan.islands)
                findings = self.crew.conclude(list(reported))
                outcome = self._outcome(stopped, seconds, findings)
        except KeyboardInterrupt:
            # It may have come in the middle of a round, so the last checkpoint has to stand.
            outcome = self._outcome("interrupted", clock())
        if self.folder:
            self.folder.write_extras(_extras(self.target, outcome))
            self.folder.write_outcome(outcome)
        return outcome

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

    def _save(self, clock: Clock) -> float:
        """Returns when to save next."""
        if self.folder is None:
            return inf
        began = clock()
        for index, ledger in enumerate(self.crew.ledgers):
            # An island whose last batch was cut short keeps the checkpoint from before. Given a
            # larger budget, it replays that batch whole, as a run that never stopped would have.
            if not ledger.cut:
                self.folder.write_checkpoint(self.plan, index, self.crew.snapshot(index))
        self.folder.write_outcome(self._outcome(None, began))
        return began + min(LONGEST_UNSAVED_SECONDS, (clock() - began) / SAVING_SHARE)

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
        from synth.runs.charts import learning_curve

        files["curve.png"] = learning_curve(outcome, target.baselines, kind="png")
    return files


def _standing(ledger: Ledger) -> tuple[object, ...]:
    if ledger.ended == "solved":
        return 3, -ledger.evaluations
    if ledger.best:
        return 2, rank(ledger.best)
    return (1, rank(ledger.closest)) if ledger.closest else (0,)


@contextmanager
def _ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the round can finish. The second raises."""
    pressed = threading.Event()
    usual = signal.default_int_handler
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not usual:
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)
        # Not `print`, which may be the very call that this signal has interrupted.
        os.write(2, b"\nStopping and saving. Press Ctrl-C again to stop at once.\n")

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
