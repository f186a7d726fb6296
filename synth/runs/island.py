"""One learner searching one target, a round at a time."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.contract import (
    Batch,
    Enumerating,
    Finding,
    Finishing,
    Improving,
    Learner,
    LearnerStatus,
    Proposal,
    Resumable,
    State,
    Table,
    Target,
    Turn,
    with_defaults,
)
from synth.learners import LEARNERS, name_of
from synth.runs.bounds import into_space, require_in_space, require_like
from synth.runs.codec import from_json, to_json
from synth.runs.history import FOUND, History, rank
from synth.support.compilation import Clock
from synth.support.deadline import OutOfTime, cancelled_jobs_as_out_of_time
from synth.support.errors import InputError
from synth.support.kernels import Cores

VERIFIED_A_ROUND = 4

_START, _ROUND, _CONCLUSION = range(3)


class UnsuitedLearner(InputError):
    """This learner cannot work on this target."""


@dataclass(frozen=True)
class IslandPlan:
    """All that sets one island's course, besides its target and learner."""

    seed: int
    index: int = 0
    evaluations: int | None = None
    until: Callable[[Finding], bool] | None = None

    def rng(self, *position: int) -> np.random.Generator:
        key = np.random.SeedSequence(self.seed, spawn_key=(self.index, *position))
        return np.random.Generator(np.random.PCG64(key))

    def is_over(self, history: History, solved_at: float = np.inf) -> bool:
        """`solved_at` is the count of evaluations at which another island has solved it."""
        limit = solved_at if self.evaluations is None else min(solved_at, self.evaluations)
        return history.ended is not None or history.cut or history.evaluations >= limit


class Island:
    def __init__(self, target: Target, learner: Learner, plan: IslandPlan, cores: Cores) -> None:
        self.target, self.learner, self.plan, self.cores = target, learner, plan, cores
        self.space = target.space
        self.history = History()
        self._in_range = name_of(learner) in LEARNERS
        self._status = with_defaults(LearnerStatus, learner)
        self._improve = target.improve if isinstance(target, Improving) else target.score
        shares = self._status.expressions
        self._enumerating = target if shares and isinstance(target, Enumerating) else None
        if "improve" in self._status.needs and not isinstance(target, Improving):
            raise self._unmet("a local improvement (`improve`)")
        try:
            learner.start(self.space, plan.rng(_START))
        except InputError as refusal:
            raise UnsuitedLearner(str(refusal)) from None
        except MemoryError:
            raise InputError(f"these settings of {name_of(learner)} need too much memory") from None

    def advance(self, clock: Clock, deadline: float, solved_at: float) -> None:
        """Play rounds until the clock reads `deadline`. Where it pauses changes nothing.

        A round that runs out of time does not count, and is the island's last.
        """
        while not self.plan.is_over(self.history, solved_at):
            before = copy(self.history)
            try:
                with cancelled_jobs_as_out_of_time():
                    self.play_round(clock)
            except OutOfTime:
                before.closest = before.closest or self.history.closest or self._blank()
                self.history, before.cut = before, True
                return
            self.history.remark = self._status.remark
            if self.history.seconds >= deadline:
                break

    def _blank(self) -> Finding | None:
        """Something to report, if the time runs out before any program is scored."""
        table = np.zeros(self.space.shape, np.int32)
        return Finding(table, "", "unverified") if self.space.blank else None

    def play_round(self, clock: Callable[[], float]) -> None:
        """The learner's, or the target's own. The first is the learner's, to have a closest."""
        history, own = self.history, self._enumerating
        turn = Turn(history.rounds, self.plan.rng(_ROUND, history.rounds), self.cores)
        if own and history.rounds and (due := own.enumeration_due()):
            self._enumerate(own, due, turn, clock)
        elif (asked := self._ask(turn)) is not None:
            self._learn(asked, turn, clock)
        else:
            history.ended = "exhausted"
            return
        if history.grace_ends is not None and history.rounds >= history.grace_ends:
            history.ended = "solved"
        history.seconds = clock()
        history.plot()

    def _enumerate(
        self, target: Enumerating, due: int, turn: Turn, clock: Callable[[], float]
    ) -> None:
        history, budget = self.history, self.plan.evaluations
        allowed = due if budget is None else min(due, budget - history.evaluations)
        finding, spent = target.enumerate(allowed, turn)
        history.cut = allowed < due
        history.asked = max(history.asked, history.evaluations + allowed)
        history.rounds += 1
        is_found = finding is not None and finding.verdict in FOUND
        history.evaluations += allowed if history.cut and not is_found else max(1, spent)
        history.seconds = clock()
        if finding is not None:
            self._take_in(_completed(finding, None, None))

    def _learn(self, asked: Proposal, turn: Turn, clock: Callable[[], float]) -> None:
        """Score, tell, and verify."""
        history = self.history
        proposal = self._within_budget(asked)
        batch = self.cores.alongside(proposal.meanwhile, partial(self._score, proposal, turn))
        history.rounds += 1
        history.evaluations += max(1, int(batch.evaluations or len(batch.tables)))
        history.seconds = clock()
        # A target may answer without the tables, and then a lower budget costs it nothing.
        unspent = len(proposal.tables) == len(asked.tables) > (batch.evaluations or np.inf)
        history.cut = proposal is not asked and not (unspent and proposal.improve)
        if not history.cut:
            self.learner.tell(batch, turn.rng)
        self._keep_closest(batch)
        self._verify(batch, turn, clock)

    def conclude(self) -> list[Finding]:
        """The programs to report, after the target's last look. The history is left as it is.

        The best goes first. One that there is no time to look at is not reported as verified.
        """
        history = self.history
        looked: dict[tuple[bytes, str], Finding] = {}

        def stands(finding: Finding) -> bool:
            if (key := _program(finding)) not in looked:
                turn = Turn(history.rounds, self.plan.rng(_CONCLUSION), self.cores)
                looked[key] = finding if finding.solved else self._last_look(finding, turn)
            return looked[key].verdict in FOUND

        def found() -> list[Finding]:
            return [finding for finding in looked.values() if finding.verdict in FOUND]

        if history.closest is None:
            return []
        with suppress(OutOfTime), cancelled_jobs_as_out_of_time():
            any(stands(finding) for finding in history.bests)
            for finding in history.front:
                stands(finding)
            if not found():
                closest = replace(history.closest, source=self.target.render(history.closest.table))
                if not stands(closest) and history.best:  # Progress has shown it as passed.
                    return [replace(looked[_program(history.best)], verdict="unverified")]
                return [looked[_program(closest)]]
        unseen = (each for each in history.bests if _program(each) not in looked)
        return found() or [unchecked(next(unseen, history.closest), self.target)]

    def snapshot(self) -> State:
        state = self.history.to_state()
        for part, owner in self._resumable():
            state |= {f"{part}.{name}": array for name, array in owner.snapshot().items()}
        return state

    def restore(self, state: State) -> None:
        self.history = history = History.from_state(state)
        require_in_space([*history.bests, *history.front, history.closest], self.space)
        for part, owner in self._resumable():
            names = (name for name in state if name.startswith(f"{part}."))
            own = {name.partition(".")[2]: state[name] for name in names}
            if part == "learner" and name_of(owner) in LEARNERS:
                require_like(own, owner.snapshot(), self.space)
            owner.restore(own)
        self._in_range = False  # What it asks now rests on weights and counts from a file.

    def _resumable(self) -> list[tuple[str, Resumable]]:
        parts = {"learner": self.learner, "target": self.target} if self.history.rounds else {}
        return [(part, owner) for part, owner in parts.items() if isinstance(owner, Resumable)]

    def _ask(self, turn: Turn) -> Proposal | None:
        proposal = next_proposal(self.learner, turn.rng)
        if proposal and self.space.blank and not self.history.rounds:
            tables = np.concatenate([np.zeros_like(proposal.tables[:1]), proposal.tables[1:]])
            proposal = replace(proposal, tables=tables, improve=0)  # No edit may hide the sketch.
        if proposal is None or self._in_range:
            return proposal
        return replace(proposal, tables=into_space(proposal.tables, self.space))

    def _within_budget(self, proposal: Proposal) -> Proposal:
        history, budget = self.history, self.plan.evaluations
        asked = history.evaluations + len(proposal.tables) * max(1, proposal.improve)
        if budget is None or asked <= budget:
            history.asked = max(history.asked, asked)
            return proposal
        left = budget - history.evaluations
        fields = vars(proposal).items()
        shorter: dict[str, Any] = {k: v[:left] for k, v in fields if isinstance(v, np.ndarray)}
        improve = min(proposal.improve, left // len(shorter["tables"]))
        return replace(proposal, **shorter, improve=improve)

    def _score(self, proposal: Proposal, turn: Turn) -> Batch:
        batch = (self._improve if proposal.improve else self.target.score)(proposal, turn)
        if np.shape(batch.scores) != (len(batch.tables),) or not np.isfinite(batch.scores).all():
            raise InputError("the target must give one finite score for each table")
        for need in self._status.needs:
            if need != "improve" and vars(batch).get(need) is None:
                raise self._unmet(f"`{need}`")
        return batch

    def _unmet(self, need: str) -> UnsuitedLearner:
        learner = name_of(self.learner)
        return UnsuitedLearner(
            f"the learner {learner} needs {need}, which this target does not give"
        )

    def _keep_closest(self, batch: Batch) -> None:
        top, closest = int(batch.scores.argmax()), self.history.closest
        if batch.stale or closest is None or batch.scores[top] > rank(closest)[1]:
            table, score = batch.tables[top].astype(np.int32), float(batch.scores[top])
            self.history.closest = Finding(table, "", "unverified", score=score)

    def _verify(self, batch: Batch, turn: Turn, clock: Callable[[], float]) -> None:
        """Best first, a few at most, and none after a refutation, which makes the scores stale."""
        history = self.history
        if batch.promising is not None and not batch.promising.any():
            return
        wanted = history.would_gain(batch.scores, batch.costs)
        programs = np.flatnonzero(wanted if batch.promising is None else wanted & batch.promising)
        verified = 0
        for at in programs[np.argsort(-batch.scores[programs], kind="stable")]:
            if not wanted[at] or (digest := _digest(batch.tables[at])) in history.examined:
                continue
            finding = self.target.verify(batch.tables[at].astype(np.int32), turn)
            costs = None if batch.costs is None else batch.costs[at]
            finding = _completed(finding, batch.scores[at], costs)
            if finding.solved and finding.verdict in FOUND:
                finding = replace(self._last_look(finding, turn), solved=True)
            history.seconds = clock()
            history.remember(digest)
            self._take_in(finding)
            verified += 1
            if finding.verdict == "refuted" or history.ended or verified == VERIFIED_A_ROUND:
                return
            wanted = history.would_gain(batch.scores, batch.costs)

    def _take_in(self, finding: Finding) -> None:
        history = self.history
        if finding.verdict == "refuted":
            history.log("refuted", finding.summary, counterexample=finding.counterexample)
        elif finding.verdict in FOUND:
            history.admit(finding)
            if history.best is finding and (finding.solved or self._is_enough(finding)):
                history.ended = "solved"

    def _is_enough(self, finding: Finding) -> bool:
        return self.plan.until is not None and self.plan.until(finding)

    def _last_look(self, finding: Finding, turn: Turn) -> Finding:
        looked = with_defaults(Finishing, self.target).conclude(finding, turn)
        return _completed(looked, finding.score, finding.costs)


def next_proposal(learner: Learner, rng: np.random.Generator) -> Proposal | None:
    """None if the learner has nothing left."""
    if with_defaults(LearnerStatus, learner).exhausted:
        return None
    asked = learner.ask(rng)
    proposal = asked if isinstance(asked, Proposal) else Proposal(asked)
    return proposal if len(proposal.tables) else None


def unchecked(finding: Finding, target: Target) -> Finding:
    """How a program is reported if there was no time for its last look."""
    source = finding.source or target.render(finding.table)
    summary = "the time ran out before its last check"
    return Finding(finding.table, source, "unverified", summary, score=finding.score)


def _program(finding: Finding) -> tuple[bytes, str]:
    return finding.table.tobytes(), finding.source


def _digest(table: Table) -> str:
    return blake2b(table.tobytes(), digest_size=8).hexdigest()


def _completed(finding: Finding, score: ArrayLike | None, costs: ArrayLike | None) -> Finding:
    """With these for what it leaves unsaid, and as JSON would give it back after a checkpoint."""
    score = score if finding.score is None else finding.score
    costs = costs if finding.costs is None else finding.costs
    finite = [None if each is None else np.nan_to_num(each).tolist() for each in (score, costs)]
    return from_json(to_json(replace(finding, score=finite[0], costs=finite[1])), Finding)
