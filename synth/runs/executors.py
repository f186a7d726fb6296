"""Where a search's islands live: in this process, or on a Ray cluster.

Islands share nothing, and an island's course does not depend on where or when it pauses. So both
executors end with the same histories, and work that dies with its machine is played again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING, Protocol, TypeVar

from synth.contract import Finding, Learner, State, Target
from synth.runs.history import History
from synth.runs.island import Island, IslandPlan
from synth.runs.schedule import Stops
from synth.runs.targets import close
from synth.support.compilation import Clock
from synth.support.deadline import OutOfTime, time_limit
from synth.support.kernels import Cores

if TYPE_CHECKING:
    from synth.support.cluster import Cluster

Value = TypeVar("Value")

LOCAL_SLICE_SECONDS = 0.1
TRY_SECONDS = 2.0
REMOTE_SLICE_SECONDS = 6.0
REPLY_SECONDS = 0.2
"""A node gives up this much sooner than the machine that waits for it."""


class Executor(Protocol):
    plans: Sequence[IslandPlan]
    histories: list[History]

    def advance(self, indices: list[int], clock: Clock, stops: Stops, solved_at: float) -> None:
        """Move some of these islands on by a slice of time. The caller sets the time limit here."""

    def snapshot(self, index: int) -> State: ...

    def restore(self, index: int, state: State) -> None: ...

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        """Each island's programs. The caller's time limit ends in `seconds`."""


class LocalExecutor:
    """The islands take turns, each using every core.

    Each is made at its first turn, since making many, or a large one, can outlast the budget.
    """

    def __init__(self, make: Callable[[IslandPlan], Island], plans: Sequence[IslandPlan]) -> None:
        self._make, self.plans = make, plans
        self._islands: dict[int, Island] = {}
        self.histories = [History() for _ in plans]

    def advance(self, indices: list[int], clock: Clock, stops: Stops, solved_at: float) -> None:
        behind = min(indices, key=lambda index: self.histories[index].evaluations)
        with suppress(OutOfTime):
            island = self._island(behind)
            island.advance(clock, min(stops.last_round, clock() + LOCAL_SLICE_SECONDS), solved_at)
            self.histories[behind] = island.history

    def snapshot(self, index: int) -> State:
        island = self._islands.get(index)
        return island.snapshot() if island else self.histories[index].to_state()

    def restore(self, index: int, state: State) -> None:
        self.histories[index] = History.from_state(state)
        if self.histories[index].rounds:
            self._island(index).restore(state)
            self.histories[index] = self._island(index).history

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        return (self._islands[at].conclude() if at in self._islands else [] for at in indices)

    def _island(self, index: int) -> Island:
        if index not in self._islands:
            self._islands[index] = self._make(self.plans[index])
            self._islands[index].history = self.histories[index]
        return self._islands[index]


@dataclass(frozen=True)
class IslandFactory:
    """Enough to restore an island from its checkpoint, on any machine."""

    make_target: Callable[[], Target]
    learner: Learner

    @contextmanager
    def restored(self, plan: IslandPlan, state: State) -> Iterator[Island]:
        target = self.make_target()
        try:
            with closing(Cores(1)) as cores:
                island = Island(target, deepcopy(self.learner), plan, cores)
                island.restore(deepcopy(state))  # Ray hands out read-only arrays.
                yield island
        finally:
            close(target)

    def try_next_round(self, plan: IslandPlan, state: State) -> None:
        """Play the next round on a copy, and keep nothing of it.

        Running out of memory, here or on a device, says nothing of the state. Nor does
        a round that is too slow to wait for.
        """
        unlimited, clock = replace(plan, evaluations=None, until=None), Clock()
        with (
            suppress(MemoryError, OSError, RuntimeError),
            self.restored(unlimited, state) as island,
            time_limit(clock, TRY_SECONDS),
        ):
            island.advance(clock, deadline=0, solved_at=inf)


class RayExecutor:
    """Each slice of time is a Ray task that turns one checkpoint into the next."""

    def __init__(
        self, cluster: "Cluster", factory: IslandFactory, plans: Sequence[IslandPlan]
    ) -> None:
        self._cluster, self._factory, self.plans = cluster, factory, plans
        self.histories = [History() for _ in plans]
        self._states = [history.to_state() for history in self.histories]

    def advance(self, indices: list[int], clock: Clock, stops: Stops, solved_at: float) -> None:
        indices = sorted(indices, key=lambda index: self.histories[index].evaluations)
        indices = indices[: self._cluster.cpus]
        # Slices start short, so that an easy search does not wait long for its other islands.
        now = clock()
        pause = min(stops.last_round, now + min(REMOTE_SLICE_SECONDS, 1 + 2 * now))

        def play(island: Island, remote_clock: Clock) -> State:
            with time_limit(remote_clock, stops.give_up - REPLY_SECONDS):
                island.advance(remote_clock, pause, solved_at)
            return island.snapshot()

        played = self._map(play, indices, now)
        with suppress(OutOfTime):  # An island that is late stays where it was.
            for index, state in zip(indices, played, strict=True):
                self._states[index], self.histories[index] = state, History.from_state(state)

    def snapshot(self, index: int) -> State:
        return self._states[index] | self.histories[index].to_state()

    def restore(self, index: int, state: State) -> None:
        with self._factory.restored(self.plans[index], state) as island:
            self._states[index], self.histories[index] = state, island.history

    def conclude(self, indices: list[int], seconds: float) -> Iterator[list[Finding]]:
        def look(island: Island, remote_clock: Clock) -> list[Finding]:
            with time_limit(remote_clock, seconds - REPLY_SECONDS):
                return island.conclude()

        return self._map(look, indices, now=0.0)

    def _map(
        self, work: Callable[[Island, Clock], Value], indices: list[int], now: float
    ) -> Iterator[Value]:
        """Do the work on a copy of each island, on a node whose clock starts at `now`."""
        factory = self._factory  # It travels, and `self` must not.

        def on_node(saved: tuple[IslandPlan, State]) -> Value:
            clock = Clock(now)
            with factory.restored(*saved) as island:
                return work(island, clock)

        return self._cluster.map(on_node, [(self.plans[at], self.snapshot(at)) for at in indices])
