"""Going on after the first right program for a task, to find a shorter or a quicker one.

The quickest way to fit a few examples is often a wrong one. So the search first finds the simplest
program, as it always does. A quicker one then has to agree with that on made-up inputs too.
"""

import ast
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from synth.contract import Batch, Finding, State, Tables, Turn
from synth.evaluator import Runs
from synth.grammar.language import lengths
from synth.source import syntax
from synth.spec.examples import Example
from synth.support.kernels import Cores
from synth.targets.costs import CostMeter
from synth.targets.programs import Programs
from synth.targets.task.marking import Marker
from synth.targets.task.pool import Pool
from synth.targets.task.rivals import answered, similar_inputs
from synth.targets.task.task import Task

MINIMIZED = "length", "steps", "comparisons"
PATIENCE_ROUNDS = 600
"""The search ends after so many without a cheaper program."""
PROBE_BATCHES = 25


@dataclass
class _Simplest:
    source: str
    score: float
    cost: float | None
    settled_at: int
    """The round after which quicker programs are sought."""
    telling: list[int] = field(default_factory=list)
    """The made-up inputs on which a quicker program has disagreed with it."""


class Minimizing:
    """Work is the mean for a call, on examples that stay the same for the whole search."""

    def __init__(self, minimize: str, task: Task, pool: Pool, programs: Programs) -> None:
        self._task, self._programs, self._measuring = task, programs, pool.spread()
        self._meter = CostMeter(minimize, programs.evaluator)
        self._simplest: _Simplest | None = None

    def rewarded(self, batch: Batch, turn: Turn) -> Batch:
        """The cost is also a last column of errors, for the learners that go by those."""
        thrift, rewards = np.zeros((2, len(batch.tables)))
        right = np.flatnonzero(np.asarray(batch.promising))
        if not self._meter.is_work:
            thrift[right] = rewards[right] = _thrift(self._costs(batch.tables[right]))
        elif self._has_settled(turn):
            thrift[right] = _thrift(self._costs(batch.tables[right], turn.cores))
            quicker = np.flatnonzero(self._reward(thrift))
            runs = self._programs.evaluator.run(
                batch.tables[quicker], self._lessons.cases, turn.cores
            )
            thrift[quicker[self._lessons.mark(runs).losses.any(axis=1)]] = 0
            rewards = self._reward(thrift)
        return replace(
            batch,
            scores=batch.scores + rewards,
            errors=np.column_stack([np.asarray(batch.errors), 1 - thrift]).astype(np.float32),
            fingerprints=np.asarray(batch.fingerprints) ^ thrift.view(np.uint64),
        )

    def noted(self, finding: Finding, turn: Turn) -> Finding:
        """A right program, with the score and the further rounds that it earns."""
        score, grace, cost = finding.score or 0.0, finding.grace_rounds or 0, self.cost_of(finding)
        if not self._meter.is_work:
            score += float(_thrift(np.array(cost)))
        elif not self._has_settled(turn):
            if self._simplest is None or score > self._simplest.score:
                self._simplest = _Simplest(finding.source, score, cost, turn.number + grace)
        elif cost is not None and self._agrees(finding):
            score, grace = score + float(self._reward(_thrift(np.array(cost)))), 0
        return replace(finding, score=score, grace_rounds=grace + PATIENCE_ROUNDS)

    def cost_of(self, finding: Finding) -> float | None:
        """None for the work of an expression, since that of `sum` or `sorted` is not counted."""
        if not finding.facts.get("enumerated"):
            return float(self._costs(finding.table[None])[0])
        function = syntax.walk(syntax.parse(finding.source).body[-1:])
        statements = sum(isinstance(node, ast.stmt) for node in function) - 1
        return None if self._meter.is_work else statements

    def no_more_work(self, runs: Runs, than: Runs) -> NDArray[np.bool_]:
        """[program]. An early `return` changes no answer, and still must not be pruned."""
        column = self._programs.evaluator.counters.index(self._meter.name)
        is_cheap = runs.counts[:, column] <= than.counts[0, column]
        return np.asarray(is_cheap | (not self._meter.is_work))

    def snapshot(self) -> State:
        return {"simplest": np.frombuffer(msgspec.json.encode(self._simplest), np.uint8)}

    def restore(self, state: State) -> None:
        self._simplest = msgspec.json.decode(state["simplest"].tobytes(), type=_Simplest | None)

    def _has_settled(self, turn: Turn) -> bool:
        return self._simplest is not None and turn.number > self._simplest.settled_at

    def _costs(self, tables: Tables, cores: Cores | None = None) -> NDArray[np.float64]:
        if not self._meter.is_work:
            return lengths(tables).astype(np.float64)
        cases = self._measuring.cases
        runs = self._programs.evaluator.run(tables, cases, cores)
        return self._meter.cost(tables, runs.counts) / len(cases)

    def _reward(self, thrift: NDArray[np.float64]) -> NDArray[np.float64]:
        """By how much each passes the simplest program."""
        cost = self._simplest and self._simplest.cost
        usual = 0.0 if cost is None else _thrift(np.array(cost))
        return np.asarray(np.maximum(thrift - usual, 0))

    def _agrees(self, finding: Finding) -> bool:
        """An input on which it does not is tried on every later program."""
        assert self._simplest is not None
        runs = self._programs.evaluator.run(finding.table[None], self._probes.cases)
        if wrong := np.flatnonzero(self._probes.mark(runs).losses[0]).tolist():
            self._simplest.telling.append(wrong[0])
            vars(self).pop("_lessons", None)
        return not wrong

    @cached_property
    def _lessons(self) -> Marker:
        assert self._simplest is not None
        telling = [self._probes.examples[at] for at in self._simplest.telling]
        return Marker(self._task, [*self._measuring.examples, *telling], patience=4)

    @cached_property
    def _probes(self) -> Marker:
        """A task that can draw inputs needs none made up: it checks on thousands of its own."""
        assert self._simplest is not None
        task, examples = self._task, list(self._measuring.examples)
        probes: list[Example] = []
        for seed in range(PROBE_BATCHES * task.is_data):
            probes += similar_inputs(examples, task, margin=0, seed=seed)
        probes = answered(self._programs.sandbox(), task, self._simplest.source, probes)
        return Marker(task, [*examples, *probes], patience=4)


def _thrift(costs: NDArray[np.float64]) -> NDArray[np.float64]:
    """From a half for no cost, down to nothing."""
    return np.asarray(1 / (2 + np.arcsinh(costs)))
