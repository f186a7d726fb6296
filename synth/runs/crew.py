"""Where a search's islands live: in this process, or on a Ray cluster.

Islands share nothing, and an island's course does not depend on where or when it pauses. So both
crews end with the same ledgers, and a leg that dies with its machine is simply played again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Protocol

from synth.contract import Finding, Learner, State, Target
from synth.runs.island import Charter, Island, ledger_in, ledger_state
from synth.runs.ledger import Ledger
from synth.runs.plan import close
from synth.runs.schedule import Stops
from synth.support.compilation import Clock
from synth.support.deadline import OutOfTime, time_limit
from synth.support.kernels import Cores

if TYPE_CHECKING:
    from synth.support.cluster import Cluster

LOCAL_LEG_SECONDS = 0.1
REHEARSAL_SECONDS = 2.0
REMOTE_LEG_SECONDS = 6.0
REPLY_SECONDS = 0.2
"""A node gives up this much sooner than the machine that waits for it."""


class Crew(Protocol):
    @property
    def ledgers(self) -> list[Ledger]: ...

    def advance(self, indices: list[int], clock: Clock, stops: Stops, horizon: float) -> None:
        """Move some of these islands on by one leg. The caller sets the time limit here."""

    def snapshot(self, index: int) -> State: ...

    def restore(self, index: int, state: State) -> None: ...

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        """Each island's programs. The caller's time limit ends in `seconds`."""


class LocalCrew:
    """The islands take turns, each using every core.

    Each is made at its first turn, since making many, or a large one, can outlast the budget.
    """

    def __init__(self, make: Callable[[Charter], Island], charters: Sequence[Charter]) -> None:
        self._make, self._charters = make, charters
        self._islands: dict[int, Island] = {}
        self.ledgers = [Ledger() for _ in charters]

    def advance(self, indices: list[int], clock: Clock, stops: Stops, horizon: float) -> None:
        behind = min(indices, key=lambda index: self.ledgers[index].evaluations)
        with suppress(OutOfTime):
            island = self._island(behind)
            island.advance(clock, min(stops.last_round, clock() + LOCAL_LEG_SECONDS), horizon)
            self.ledgers[behind] = island.ledger

    def snapshot(self, index: int) -> State:
        island = self._islands.get(index)
        return island.snapshot() if island else ledger_state(self.ledgers[index])

    def restore(self, index: int, state: State) -> None:
        self.ledgers[index] = ledger_in(state)
        if self.ledgers[index].rounds:
            self._island(index).restore(state)
            self.ledgers[index] = self._island(index).ledger

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        return (self._islands[at].conclude() if at in self._islands else [] for at in indices)

    def _island(self, index: int) -> Island:
        if index not in self._islands:
            self._islands[index] = self._make(self._charters[index])
            self._islands[index].ledger = self.ledgers[index]
        return self._islands[index]


@dataclass(frozen=True)
class Recipe:
    """Enough to bring an island back to life anywhere."""

    make_target: Callable[[], Target]
    learner: Learner

    @contextmanager
    def revive(self, charter: Charter, state: State) -> Iterator[Island]:
        target = self.make_target()
        try:
            with closing(Cores(1)) as cores:
                island = Island(target, deepcopy(self.learner), charter, cores)
                island.restore(deepcopy(state))  # Ray hands out read-only arrays.
                yield island
        finally:
            close(target)

    def rehearse(self, charter: Charter, state: State) -> None:
        """Play the next round on a copy, and keep nothing of it.

        Running out of memory, here or on a device, says nothing of the state. Nor does
        a round that is too slow to wait for.
        """
        unlimited, clock = replace(charter, evaluations=None, until=None), Clock()
        with (
            suppress(MemoryError, OSError, RuntimeError),
            self.revive(unlimited, state) as island,
            time_limit(clock, REHEARSAL_SECONDS),
        ):
            island.advance(clock, deadline=0, horizon=inf)


class RemoteCrew:
    """Each leg is a Ray task that turns one checkpoint into the next."""

    def __init__(self, cluster: "Cluster", recipe: Recipe, charters: Sequence[Charter]) -> None:
        self._cluster, self._recipe, self._charters = cluster, recipe, charters
        self.ledgers = [Ledger() for _ in charters]
        self._states = [ledger_state(ledger) for ledger in self.ledgers]

    def advance(self, indices: list[int], clock: Clock, stops: Stops, horizon: float) -> None:
        indices = sorted(indices, key=lambda index: self.ledgers[index].evaluations)
        indices = indices[: self._cluster.cpus]
        # Legs start short, so that an easy search does not wait long for its other islands.
        now = clock()
        pause = min(stops.last_round, now + min(REMOTE_LEG_SECONDS, 1 + 2 * now))
        leg = partial(_play_leg, self._recipe, now, pause, stops.give_up - REPLY_SECONDS, horizon)
        played = self._cluster.map(leg, self._each(indices))
        with suppress(OutOfTime):  # An island that is late stays where it was.
            for index, state in zip(indices, played, strict=True):
                self._states[index], self.ledgers[index] = state, ledger_in(state)

    def snapshot(self, index: int) -> State:
        return self._states[index] | ledger_state(self.ledgers[index])

    def restore(self, index: int, state: State) -> None:
        with self._recipe.revive(self._charters[index], state) as island:
            self._states[index], self.ledgers[index] = state, island.ledger

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        look = partial(_conclude, self._recipe, seconds - REPLY_SECONDS)
        return self._cluster.map(look, self._each(indices))

    def _each(self, indices: list[int]) -> list[tuple[Charter, State]]:
        return [(self._charters[index], self.snapshot(index)) for index in indices]


def _play_leg(
    recipe: Recipe,
    now: float,
    pause: float,
    give_up: float,
    horizon: float,
    saved: tuple[Charter, State],
) -> State:
    clock = Clock(now)
    with recipe.revive(*saved) as island:
        with time_limit(clock, give_up):
            island.advance(clock, pause, horizon)
        return island.snapshot()


def _conclude(recipe: Recipe, seconds: float, saved: tuple[Charter, State]) -> list[Finding]:
    clock = Clock()
    with recipe.revive(*saved) as island, time_limit(clock, seconds):
        return island.conclude()
