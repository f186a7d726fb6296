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
    Finding,
    Learner,
    Proposal,
    Resumable,
    State,
    Table,
    Target,
    Turn,
)
from synth.learners import LEARNERS, name_of
from synth.runs.codec import from_json, to_json
from synth.runs.ledger import FOUND, Ledger, rank
from synth.runs.vetting import into_space, require_in_space, require_like
from synth.support.compilation import Clock
from synth.support.deadline import OutOfTime, cancelled_jobs_as_out_of_time
from synth.support.errors import InputError
from synth.support.kernels import Cores

VERIFIED_A_ROUND = 4

_START, _ROUND, _CONCLUSION = range(3)


class Mismatch(InputError):
    """This learner cannot work on this target."""


@dataclass(frozen=True)
class Charter:
    """All that sets one island's course, besides its target and learner."""

    seed: int
    index: int = 0
    evaluations: int | None = None
    until: Callable[[Finding], bool] | None = None

    def rng(self, *position: int) -> np.random.Generator:
        key = np.random.SeedSequence(self.seed, spawn_key=(self.index, *position))
        return np.random.Generator(np.random.PCG64(key))

    def is_over(self, ledger: Ledger, horizon: float = np.inf) -> bool:
        """`horizon` is the count of evaluations at which another island has solved it."""
        limit = horizon if self.evaluations is None else min(horizon, self.evaluations)
        return ledger.ended is not None or ledger.cut or ledger.evaluations >= limit


class Island:
    def __init__(self, target: Target, learner: Learner, charter: Charter, cores: Cores) -> None:
        self.target, self.learner, self.charter, self.cores = target, learner, charter, cores
        self.space = target.space
        self.ledger = Ledger()
        self._in_range = name_of(learner) in LEARNERS
        if "improve" in getattr(learner, "needs", ()) and not hasattr(target, "improve"):
            raise self._unmet("a local improvement (`improve`)")
        try:
            learner.start(self.space, charter.rng(_START))
        except InputError as refusal:
            raise Mismatch(str(refusal)) from None
        except MemoryError:
            raise InputError(f"these settings of {name_of(learner)} need too much memory") from None

    def advance(self, clock: Clock, deadline: float, horizon: float) -> None:
        """Play rounds until the clock reads `deadline`. Where it pauses changes nothing.

        A round that runs out of time does not count, and is the island's last.
        """
        while not self.charter.is_over(self.ledger, horizon):
            before = copy(self.ledger)
            try:
                with cancelled_jobs_as_out_of_time():
                    self.play_round(clock)
            except OutOfTime:
                before.closest = before.closest or self.ledger.closest  # Something to report.
                self.ledger, before.cut = before, True
                return
            self.ledger.remark = getattr(self.learner, "remark", "")
            if self.ledger.seconds >= deadline:
                break

    def play_round(self, clock: Callable[[], float]) -> None:
        """Ask, score, tell, and verify."""
        ledger = self.ledger
        turn = Turn(ledger.rounds, self.charter.rng(_ROUND, ledger.rounds), self.cores)
        asked = self._ask(turn)
        if asked is None:
            ledger.ended = "exhausted"
            return
        proposal = self._within_budget(asked)
        batch = self.cores.alongside(proposal.meanwhile, partial(self._score, proposal, turn))
        ledger.rounds += 1
        ledger.evaluations += max(1, int(batch.evaluations or len(batch.tables)))
        ledger.seconds = clock()
        # A target may answer without the tables, and then a lower budget costs it nothing.
        unspent = len(proposal.tables) == len(asked.tables) > (batch.evaluations or np.inf)
        ledger.cut = proposal is not asked and not (unspent and proposal.improve)
        if not ledger.cut:
            self.learner.tell(batch, turn.rng)
        self._keep_closest(batch)
        self._verify(batch, turn, clock)
        if ledger.grace_ends is not None and ledger.rounds >= ledger.grace_ends:
            ledger.ended = "solved"
        ledger.seconds = clock()
        ledger.plot()

    def conclude(self) -> list[Finding]:
        """The programs to report, after the target's last look. The ledger is left as it is.

        The best goes first. One that there is no time to look at is not reported as verified.
        """
        ledger = self.ledger
        looked: dict[bytes, Finding] = {}

        def stands(finding: Finding) -> bool:
            if (key := finding.table.tobytes()) not in looked:
                turn = Turn(ledger.rounds, self.charter.rng(_CONCLUSION), self.cores)
                looked[key] = finding if finding.solved else self._last_look(finding, turn)
            return looked[key].verdict in FOUND

        def found() -> list[Finding]:
            return [finding for finding in looked.values() if finding.verdict in FOUND]

        if ledger.closest is None:
            return []
        with suppress(OutOfTime), cancelled_jobs_as_out_of_time():
            any(stands(finding) for finding in ledger.bests)
            for finding in ledger.front:
                stands(finding)
            if not found():
                stands(replace(ledger.closest, source=self.target.render(ledger.closest.table)))
                return [looked[ledger.closest.table.tobytes()]]
        unseen = (each for each in ledger.bests if each.table.tobytes() not in looked)
        return found() or [unchecked(next(unseen, ledger.closest), self.target)]

    def snapshot(self) -> State:
        state = ledger_state(self.ledger)
        for part, owner in self._resumable():
            state |= {f"{part}.{name}": array for name, array in owner.snapshot().items()}
        return state

    def restore(self, state: State) -> None:
        self.ledger = ledger = ledger_in(state)
        require_in_space([*ledger.bests, *ledger.front, ledger.closest], self.space)
        for part, owner in self._resumable():
            names = (name for name in state if name.startswith(f"{part}."))
            own = {name.partition(".")[2]: state[name] for name in names}
            if part == "learner" and name_of(owner) in LEARNERS:
                require_like(own, owner.snapshot(), self.space)
            owner.restore(own)
        self._in_range = False  # What it asks now rests on weights and counts from a file.

    def _resumable(self) -> list[tuple[str, Resumable]]:
        parts = {"learner": self.learner, "target": self.target} if self.ledger.rounds else {}
        return [(part, owner) for part, owner in parts.items() if isinstance(owner, Resumable)]

    def _ask(self, turn: Turn) -> Proposal | None:
        if getattr(self.learner, "exhausted", False):
            return None
        asked = self.learner.ask(turn.rng)
        proposal = asked if isinstance(asked, Proposal) else Proposal(asked)
        if not len(proposal.tables):
            return None
        if self._in_range:
            return proposal
        return replace(proposal, tables=into_space(proposal.tables, self.space))

    def _within_budget(self, proposal: Proposal) -> Proposal:
        ledger, budget = self.ledger, self.charter.evaluations
        asked = ledger.evaluations + len(proposal.tables) * max(1, proposal.improve)
        if budget is None or asked <= budget:
            ledger.asked = max(ledger.asked, asked)
            return proposal
        left = budget - ledger.evaluations
        fields = vars(proposal).items()
        shorter: dict[str, Any] = {k: v[:left] for k, v in fields if isinstance(v, np.ndarray)}
        improve = min(proposal.improve, left // len(shorter["tables"]))
        return replace(proposal, **shorter, improve=improve)

    def _score(self, proposal: Proposal, turn: Turn) -> Batch:
        score = self.target.score
        batch = (getattr(self.target, "improve", score) if proposal.improve else score)(
            proposal, turn
        )
        if np.shape(batch.scores) != (len(batch.tables),) or not np.isfinite(batch.scores).all():
            raise InputError("the target must give one finite score for each table")
        for need in getattr(self.learner, "needs", ()):
            if need != "improve" and getattr(batch, need, None) is None:
                raise self._unmet(f"`{need}`")
        return batch

    def _unmet(self, need: str) -> Mismatch:
        learner = name_of(self.learner)
        return Mismatch(f"the learner {learner} needs {need}, which this target does not give")

    def _keep_closest(self, batch: Batch) -> None:
        top, closest = int(batch.scores.argmax()), self.ledger.closest
        if batch.stale or closest is None or batch.scores[top] > rank(closest)[1]:
            table, score = batch.tables[top].astype(np.int32), float(batch.scores[top])
            self.ledger.closest = Finding(table, "", "unverified", score=score)

    def _verify(self, batch: Batch, turn: Turn, clock: Callable[[], float]) -> None:
        """Best first, a few at most, and none after a refutation, which makes the scores stale."""
        ledger = self.ledger
        if batch.promising is not None and not batch.promising.any():
            return
        wanted = ledger.would_gain(batch.scores, batch.costs)
        rows = np.flatnonzero(wanted if batch.promising is None else wanted & batch.promising)
        verified = 0
        for row in rows[np.argsort(-batch.scores[rows], kind="stable")]:
            if not wanted[row] or (digest := _digest(batch.tables[row])) in ledger.examined:
                continue
            finding = self.target.verify(batch.tables[row].astype(np.int32), turn)
            costs = None if batch.costs is None else batch.costs[row]
            finding = _completed(finding, batch.scores[row], costs)
            if finding.solved and finding.verdict in FOUND:
                finding = replace(self._last_look(finding, turn), solved=True)
            ledger.seconds = clock()
            ledger.remember(digest)
            if finding.verdict == "refuted":
                ledger.log("refuted", finding.summary, counterexample=finding.counterexample)
                return
            if finding.verdict in FOUND:
                ledger.admit(finding)
                if ledger.best is finding and (finding.solved or self._is_enough(finding)):
                    ledger.ended = "solved"
                    return
                wanted = ledger.would_gain(batch.scores, batch.costs)
            if (verified := verified + 1) == VERIFIED_A_ROUND:
                return

    def _is_enough(self, finding: Finding) -> bool:
        return self.charter.until is not None and self.charter.until(finding)

    def _last_look(self, finding: Finding, turn: Turn) -> Finding:
        if not hasattr(self.target, "conclude"):
            return finding
        return _completed(self.target.conclude(finding, turn), finding.score, finding.costs)


def unchecked(finding: Finding, target: Target) -> Finding:
    """How a program is reported if there was no time for its last look."""
    source, summary = target.render(finding.table), "the time ran out before its last check"
    return Finding(finding.table, source, "unverified", summary, score=finding.score)


def ledger_state(ledger: Ledger) -> State:
    return {"ledger": np.frombuffer(to_json(ledger), dtype=np.uint8)}


def ledger_in(state: State) -> Ledger:
    return from_json(state["ledger"].tobytes(), Ledger)


def _digest(table: Table) -> str:
    return blake2b(table.tobytes(), digest_size=8).hexdigest()


def _completed(finding: Finding, score: ArrayLike | None, costs: ArrayLike | None) -> Finding:
    """With these for what it leaves unsaid, and as JSON would give it back after a checkpoint."""
    score = score if finding.score is None else finding.score
    costs = costs if finding.costs is None else finding.costs
    finite = [None if each is None else np.nan_to_num(each).tolist() for each in (score, costs)]
    return from_json(to_json(replace(finding, score=finite[0], costs=finite[1])), Finding)
