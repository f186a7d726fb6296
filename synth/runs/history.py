"""What one island's search has found so far. However long it runs, this stays small."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from synth.contract import Finding, State
from synth.runs.codec import from_json, to_json

FOUND = ("proved", "passed", "fits")

KEPT_EVENTS = 1000
KEPT_FALLBACKS = 4
KEPT_EXAMINED = 4096
CURVE_SPACING = 1.01

_CHECKPOINT_KEY = "ledger"


class Point(Struct, frozen=True, array_like=True):
    """A point of the learning curve."""

    evaluations: int
    seconds: float
    leading: float
    """The highest score since the target's cases last changed."""
    verified: float | None
    """The highest score of a verified program."""


class Event(Struct, frozen=True, omit_defaults=True):
    """A line of the event log."""

    event: Literal["started", "resumed", "improved", "refuted", "stopped"]
    evaluations: int
    seconds: float
    summary: str = ""
    score: float | None = None
    counterexample: Any = None


class History(Struct):
    """Until a round ends, fields are replaced and never changed, so a shallow copy undoes it."""

    rounds: Annotated[int, Meta(ge=0)] = 0
    evaluations: Annotated[int, Meta(ge=0)] = 0
    seconds: Annotated[float, Meta(ge=0)] = 0.0
    ended: Literal["solved", "exhausted"] | None = None
    grace_ends: int | None = None
    """The round after which the best program counts as the solution."""
    cut: bool = False
    """The budget ran out in the middle of a round."""
    asked: int = 0
    """The least budget that cuts none of its rounds. A target may count less than was asked."""
    bests: list[Finding] = []
    """Best first. The others stand in if the target's last look refutes it."""
    front: list[Finding] = []
    closest: Finding | None = None
    """The leading table, unverified. Its source is empty until someone wants to see it."""
    examined: dict[str, None] = {}
    """Digests of the tables lately verified, oldest first."""
    curve: list[Point] = []
    events: list[Event] = []
    remark: str = ""

    def to_state(self) -> State:
        return {_CHECKPOINT_KEY: np.frombuffer(to_json(self), dtype=np.uint8)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return from_json(state[_CHECKPOINT_KEY].tobytes(), cls)

    @property
    def best(self) -> Finding | None:
        return self.bests[0] if self.bests else None

    def would_gain(
        self, scores: NDArray[np.float64], costs: NDArray[np.float64] | None
    ) -> NDArray[np.bool_]:
        """[program]: whether it would beat the best or join the front, if it were verified."""
        gains = scores > (rank(self.best)[1] if self.best else -np.inf)
        if costs is None:
            return gains
        beaten = np.zeros(len(scores), dtype=bool)
        for member in self.front:
            beaten |= (costs >= _costs(member)).all(axis=1)
        return gains | ~beaten

    def admit(self, finding: Finding) -> None:
        """Take in a verified program."""
        self.front = pareto([*self.front, finding])
        grace_ends = None if finding.grace_rounds is None else self.rounds + finding.grace_rounds
        if self.best is None or rank(finding) > rank(self.best):
            self.bests, self.grace_ends = [finding, *self.bests[:KEPT_FALLBACKS]], grace_ends
            self.log("improved", finding.summary, score=finding.score)
        elif finding.source == self.best.source and grace_ends and self.grace_ends:
            self.grace_ends = min(self.grace_ends, grace_ends)  # Its target is now surer of it.

    def remember(self, digest: str) -> None:
        self.examined = self.examined | {digest: None}
        if len(self.examined) > KEPT_EXAMINED:
            del self.examined[next(iter(self.examined))]

    def log(self, event: Any, summary: str = "", **details: Any) -> None:
        seconds = round(self.seconds, 3)
        self.events = [*self.events, Event(event, self.evaluations, seconds, summary, **details)]
        if len(self.events) > KEPT_EVENTS:
            del self.events[KEPT_EVENTS // 2]  # How it began and how it is going both stay.

    def plot(self) -> None:
        """Extend the curve if a score has moved. Points are spaced evenly on a log scale."""
        assert self.closest is not None
        scores = rank(self.closest)[1], self.best.score if self.best else None
        curve = self.curve
        if curve and (curve[-1].leading, curve[-1].verified) == scores:
            return
        if len(curve) > 1 and curve[-1].evaluations < CURVE_SPACING * curve[-2].evaluations:
            curve.pop()
        curve.append(Point(self.evaluations, round(self.seconds, 3), *scores))


def rank(finding: Finding) -> tuple[bool, float, list[float]]:
    """Higher is better. Costs break ties."""
    score = -np.inf if finding.score is None else finding.score
    return finding.solved, score, [-cost for cost in finding.costs or ()]


def pareto(findings: Iterable[Finding]) -> list[Finding]:
    """Those whose costs nothing else matches or beats everywhere, in order of their first cost."""
    front: list[Finding] = []
    for finding in sorted((each for each in findings if each.costs), key=_costs):
        if not any(np.less_equal(_costs(member), _costs(finding)).all() for member in front):
            front.append(finding)
    return front


def _costs(finding: Finding) -> tuple[float, ...]:
    return finding.costs or ()
