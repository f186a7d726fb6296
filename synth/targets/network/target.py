"""The search target: a network for a goal, as small or as shallow as can be found."""

import shutil
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synth.contract import Batch, Finding, Proposal, Table, Tables, Turn
from synth.networks import drawing, export
from synth.networks.goal import Goal
from synth.networks.known_sizes import best_known, lower_bound
from synth.networks.network import Measure, Network
from synth.networks.proof import count_inputs, refute
from synth.networks.spot_check import try_in_sandbox
from synth.support.conversion import convert
from synth.support.errors import InputError, unknown
from synth.targets.network.tables import TableLayout

if TYPE_CHECKING:
    from synth.targets.network.completer import Completer
    from synth.targets.network.improver import Improver


@dataclass(eq=False)
class NetworkTarget:
    """Sort `inputs` values, or find their `median`, or `select` some ranks (0 is the smallest).

    With `merge`, the values arrive as two sorted runs of those lengths. The search stops once the
    measure to `minimize` is down to `enough`, which by default is the best known; 0 never stops it.
    """

    name = "network"
    default_learner = "iterated"
    objectives = ("size", "depth")
    show_source = False

    inputs: int
    _: KW_ONLY
    median: bool = False
    select: Collection[int] | None = None
    merge: tuple[int, int] | None = None
    minimize: Measure = "size"
    enough: int | None = None

    def __post_init__(self) -> None:
        minimize, enough = self.minimize, self.enough
        if minimize not in get_args(Measure):
            raise unknown("measure", minimize, get_args(Measure))
        if enough is not None and enough < 0:
            raise InputError(f"enough is a {minimize}, and cannot be {enough}")
        select = None if self.select is None else tuple(self.select)
        self.goal = Goal(self.inputs, self.median, select, self.merge)
        self.sought = f"A network to {self.goal}"
        self.record = best_known(self.goal)
        self.default_seconds = 60.0 if self.record or enough else 10.0
        known: int = getattr(self.record or lower_bound(self.goal), minimize)
        self._stop_at = known if enough is None else enough
        self._layout = TableLayout(self.goal)
        self.space = self._layout.space

    @property
    def tuned(self) -> dict[str, dict[str, Any]]:
        """A large sorter's record lies in few families, so no family may keep the lead for long."""
        if not self._layout.is_large_sorter or self.minimize != "size":
            return {}
        turnover = {"patience": 0, "leaders": 3, "leader_patience": 4, "inherit": 0.3}
        return {"iterated": {"steps": 500_000, **turnover}}

    def network(self, table: Table) -> Network:
        """The network that a table, such as a finding's, stands for."""
        return self._layout.network(self._layout.pairs(table))

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        """A table is scored as the valid network that repairing it gives."""
        tables = self._with_baseline(proposal.tables) if turn.number == 0 else proposal.tables
        tables, sizes, depths = self._completer.complete(tables, turn.cores)
        return self._batch(tables, np.column_stack([sizes, depths]), sizes <= self.space.rows)

    def improve(self, proposal: Proposal, turn: Turn) -> Batch:
        layout, count = self._layout, len(proposal.tables)
        costs, valid = np.full((count, 2), self.space.rows), np.zeros(count, bool)
        if turn.number == 0:  # Have an answer at once, before anything is compiled.
            costs[0], valid[0] = (layout.baseline.size, layout.baseline.depth), True
            return self._batch(self._with_baseline(proposal.tables), costs, valid, evaluations=1)
        tables, evaluations = proposal.tables.copy(), np.zeros(count, np.int64)
        improver, streams = self._improver, turn.rng.spawn(count)

        def work(start: int, stop: int) -> None:
            for row in range(start, stop):
                found = improver.improve(layout.pairs(tables[row]), proposal.improve, streams[row])
                tables[row], evaluations[row] = layout.table(found.pairs), found.spent
                if found.valid:
                    network = layout.network(found.pairs)
                    costs[row] = network.size, network.depth
                    valid[row] = len(found.pairs) <= self.space.rows

        turn.cores.split(count, work)
        # A walk finishes its last mutant, and so may go a little over its budget.
        spent = int(evaluations.clip(max=proposal.improve).sum())
        return self._batch(tables, costs, valid, evaluations=spent)

    def render(self, table: Table) -> str:
        return export.to_python(self.network(table))

    def verify(self, table: Table, turn: Turn) -> Finding:
        network = self.network(table)
        source, facts = export.to_python(network), export.facts(network)
        if (counterexample := refute(network)) is not None:
            summary = (
                f"does not {self.goal}: {counterexample} gives {network.apply(counterexample)}"
            )
            return Finding(table, source, "refuted", summary, counterexample=counterexample)
        return Finding(
            table,
            source,
            "proved",
            f"size {network.size} and depth {network.depth} to {self.goal}, "
            f"right on all {count_inputs(self.goal):,} zero-one inputs",
            solved=getattr(network, self.minimize) <= self._stop_at,
            score=float(self._scores([network.size, network.depth])),
            costs=(network.size, network.depth),
            facts=facts | {"best_known": self.record and self.record._asdict()},
        )

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The proof is of the comparators. This runs the source that was written from them."""
        if finding.verdict != "proved":
            return finding
        if fault := try_in_sandbox(finding.source, self.goal, turn.rng):
            return replace(finding, verdict="refuted", summary=fault, solved=False)
        return finding

    def describe(self, finding: Finding) -> str:
        network, baseline = self.network(finding.table), self._layout.baseline
        rows = {"found": network, "best known": self.record, "Batcher": baseline}
        table = [f"{'':12}size  depth"] + [
            f"{name:12}{row.size:4}{row.depth:7}" for name, row in rows.items() if row
        ]
        diagram = drawing.to_text(network, width=shutil.get_terminal_size().columns - 2)
        pairs = [" ".join(f"({i},{j})" for i, j in layer) for layer in network.layers]
        return "\n".join(["", diagram, "", *pairs, "", *table, ""])

    def picture(self, finding: Finding) -> bytes:
        return drawing.to_svg(self.network(finding.table)).encode()

    def exports(self, finding: Finding) -> dict[str, str]:
        network = self.network(finding.table)
        return {
            "network.h": export.to_c(network),
            "network.json": export.to_json(network),
            "network.svg": drawing.to_svg(network),
            "network_numpy.py": export.to_numpy(network),
        }

    def settings(self) -> dict[str, Any]:
        return vars(self.goal) | {"minimize": self.minimize, "enough": self.enough}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cast(Self, convert(settings, cls, "the network"))

    @cached_property
    def _improver(self) -> "Improver":
        from synth.targets.network.improver import Improver

        return Improver(self._layout, self.minimize)

    @cached_property
    def _completer(self) -> "Completer":
        from synth.targets.network.completer import Completer

        return Completer(self._layout)

    def _with_baseline(self, tables: Tables) -> Tables:
        return np.concatenate([[self._layout.table(self._layout.baseline.comparators)], tables[1:]])

    def _scores(self, costs: ArrayLike) -> NDArray[np.float64]:
        """The other measure only breaks ties."""
        size, depth = np.asarray(costs, np.float64).T
        first, second = (size, depth) if self.minimize == "size" else (depth, size)
        scores: NDArray[np.float64] = -(first + second / 1000)
        return scores

    def _batch(
        self,
        tables: Tables,
        costs: NDArray[np.int64],
        valid: NDArray[np.bool_],
        evaluations: int | None = None,
    ) -> Batch:
        scores, floats = self._scores(costs), costs.astype(np.float64)
        return Batch(tables, scores, costs=floats, promising=valid, evaluations=evaluations)
