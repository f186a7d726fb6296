"""The target that fills a sketch so as to lower or raise the mean of what `solve` returns."""

import json
import logging
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from synth.contract import Batch, Finding, Proposal, State, Table, Tables, Turn
from synth.evaluator import Runs
from synth.grammar import Frame, Grammar, Language, tidy
from synth.spec.inputs import Parameters
from synth.support.deadline import OutOfTime, cancelled_jobs_as_out_of_time
from synth.support.errors import InputError, unknown
from synth.targets.editing import ITERATED, best_edits
from synth.targets.objective import assessment
from synth.targets.objective.assessment import Assessor
from synth.targets.objective.confining import confined
from synth.targets.objective.numbers import constants, neighbours
from synth.targets.objective.race import FAILED, Race
from synth.targets.objective.twins import Twins
from synth.targets.objective.workload import Workload, split
from synth.targets.programs import Programs

ROUND_STEPS = 120_000_000
"""A learner's batch is so large that one input each would take about so many steps."""
POLISH_STEPS = 300_000
STEPS_A_SECOND = 50_000_000
"""On a slow or busy machine."""


class _Settings(msgspec.Struct):
    sketch: str
    direction: Literal["minimize", "maximize"]
    grammar: dict[str, Any]
    max_length: int
    held_out: float
    inputs: str
    """As Python's JSON, which can spell infinity."""


class ObjectiveTarget:
    """Searches for the bodies of a sketch's gaps that give the best mean output.

    Args:
        inputs: A file, or the arguments of each call of `solve`. A tuple holds several.
        sketch: The path of the sketch, whose `solve` returns a number.
        minimize: `"output"`, to lower the mean of that number.
        maximize: `"output"`, to raise it.
        grammar: A built-in name, a file, or a `Grammar`.
        max_length: The most rows that the gaps may have in all, counting each `end`.
        held_out: The share of the inputs that only score the result.
    """

    name = "objective"
    default_learner = "archive"
    default_seconds = 60.0

    def __init__(
        self,
        inputs: Iterable[Any] | str | os.PathLike[str],
        sketch: str | os.PathLike[str] | Frame,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        grammar: str | os.PathLike[str] | Grammar = "heuristic",
        max_length: int = 14,
        held_out: float = 0.2,
    ) -> None:
        self._direction = _direction(minimize, maximize)
        frame = sketch if isinstance(sketch, Frame) else Frame.read(sketch, "solve")
        if frame.results not in (("int",), ("float",), ("bool",)):
            raise InputError(
                f"to {self._direction} its output, `solve` (line {frame.entry.line}) has to "
                "return one number: annotate it with `-> int` or `-> float`"
            )
        if not frame.parameters:
            raise InputError(f"`solve` (line {frame.entry.line}) needs a parameter, for the inputs")
        examples = Parameters(frame.parameters, frame.defaults).inputs(inputs)
        self._grammar, self._held_out = Grammar.load(grammar), held_out
        self._arguments = [example.arguments for example in examples]
        teaching, unseen = split(examples, held_out)
        self._programs = Programs(
            self._grammar, confined(frame), rows=max_length, constants=constants(teaching)
        )
        sign = 1 if self._direction == "maximize" else -1
        self._workload = workload = Workload(self._programs, teaching, unseen, sign=sign)
        self._assessor = Assessor(self._programs, workload)
        if fault := self._assessor.sketch_fault:
            logging.getLogger("synth").warning("The sketch does not work as it stands: %s", fault)

        self.space = replace(self.language.space, ranked=True, neighbours=neighbours(self.language))
        self._race = Race(workload, self.space, Twins(workload))
        self.sought = f"A sketch, filled to {self._direction} its output"
        self.baselines = {} if fault else {"the sketch": 0.0}
        self.tuned = _tuned(ROUND_STEPS // workload.cost_of_a_try)
        looks = 2 * workload.cost(workload.teaching) + self._assessor.cost
        self.conclude_seconds = 0.7 + looks / STEPS_A_SECOND

    @property
    def language(self) -> Language:
        return self._programs.language

    def render(self, table: Table) -> str:
        return self.language.render(table)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        tables = self.language.normalize(proposal.tables)
        return _batch(tables, *self._race.run(tables, proposal.floors, turn))

    def improve(self, proposal: Proposal, turn: Turn) -> Batch:
        return best_edits(self, proposal, turn)

    def verify(self, table: Table, turn: Turn) -> Finding:
        """On every input that teaches. Its score so far may have been a twin's, or a guess."""
        outputs, source = self._outputs(table), self.render(table)
        if np.isnan(outputs).any():
            example = self._workload.teaching[np.isnan(outputs).argmax()].example
            return Finding(table, source, "refuted", f"it fails on {example.place}")
        mean = assessment.rounded(self._workload.sign * outputs.mean())
        summary = f"mean output {mean} on the inputs that teach"
        return Finding(table, source, "fits", summary, score=self._race.score_of(table, outputs))

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The program with its score on the inputs held out; or the sketch, if that is better."""
        assess = self._assessor.finding
        if finding.verdict == "unverified":
            return self._closest(finding)
        looked = assess(finding)
        if looked.verdict != "refuted" and looked.table.any():
            with suppress(OutOfTime), cancelled_jobs_as_out_of_time():
                table = self._pruned(finding.table, turn)
                tidied = assess(replace(finding, table=table), self._polished(table))
                return looked if tidied.verdict == "refuted" else tidied
        return looked

    def achieved(self, finding: Finding) -> str:
        return assessment.achieved(finding.facts)

    def describe(self, finding: Finding) -> str:
        return assessment.describe(finding.facts)

    def close(self) -> None:
        self._programs.close()

    def _closest(self, finding: Finding) -> Finding:
        """No program has worked on every input, unless the sketch itself does."""
        workload, assessor = self._workload, self._assessor
        if not assessor.sketch_fault:
            finding = replace(finding, table=workload.blank, score=0.0)
        elif (fails := np.isnan(self._outputs(finding.table))).any():
            fault = assessor.fault(finding.source, workload.teaching[fails.argmax()])
            return replace(finding, summary=fault)
        looked = assessor.finding(finding)
        return replace(looked, verdict="unverified") if looked.verdict == "refuted" else looked

    def _outputs(self, table: Table) -> NDArray[np.float64]:
        """[input that teaches]"""
        runs = self._workload.run(table[None], self._race.all_cases)
        return np.asarray(self._workload.outputs(runs)[0])

    def _pruned(self, table: Table, turn: Turn) -> Table:
        """Without the rows that gain no more than luck could explain."""
        race = Race(self._workload, self.space, Twins(self._workload, self._race.twins.doublings))
        [own] = leading = race.run(table[None], None, turn)[0]

        def accept(tables: Tables) -> NDArray[np.bool_]:
            floors = leading.repeat(len(tables))
            return race.run(self.language.normalize(tables), floors, turn)[0] >= floors

        pruned = tidy.prune(self.language, table, accept)
        return pruned if race.score_of(pruned, self._outputs(pruned)) >= own else table

    def _polished(self, table: Table) -> tidy.Statements:
        """Its statements, made as plain as they can be without changing an output."""
        workload = self._workload
        few = workload.cases(workload.sample(workload.teaching, POLISH_STEPS // workload.step_cost))
        own = workload.run(table[None], few).fingerprints[0]

        def is_alike(runs: Runs) -> NDArray[np.bool_]:
            return np.asarray(runs.fingerprints == own)

        statements = self._programs.polish(table, few, is_alike)
        outputs = workload.outputs_of(statements, self._race.all_cases)
        is_same = np.array_equal(outputs, self._outputs(table))
        return statements if is_same else self.language.statements(table)

    # Checkpoints and run folders

    def snapshot(self) -> State:
        return self._race.snapshot()

    def restore(self, state: State) -> None:
        self._race.restore(state)

    def settings(self) -> dict[str, Any]:
        inputs = json.dumps(self._arguments, separators=(",", ":"))
        source, grammar = self.language.frame.source, self._grammar.as_data()
        settings = _Settings(
            source, self._direction, grammar, self.space.rows, self._held_out, inputs
        )
        return msgspec.structs.asdict(settings)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        stored = msgspec.convert(settings, _Settings)
        return cls(
            map(tuple, json.loads(stored.inputs)),
            Frame.parse(stored.sketch, "solve", "the run's sketch"),
            **{str(stored.direction): "output"},
            grammar=Grammar.from_data(stored.grammar),
            max_length=stored.max_length,
            held_out=stored.held_out,
        )


def _batch(tables: Tables, scores: NDArray[np.float64], merits: NDArray[np.float64]) -> Batch:
    """Few candidates run on every input, so there is one error for them all."""
    errors = np.exp(-merits[:, None]).astype(np.float32)
    return Batch(tables, scores, errors=errors, promising=scores > FAILED)


def _direction(minimize: str | None, maximize: str | None) -> Literal["minimize", "maximize"]:
    if (minimize is None) == (maximize is None):
        raise InputError("give one of minimize and maximize")
    direction: Literal["minimize", "maximize"] = "maximize" if minimize is None else "minimize"
    if (what := maximize if minimize is None else minimize) != "output":
        raise unknown(f"thing to {direction}", str(what), ["output"])
    return direction


def _tuned(affordable: int) -> dict[str, dict[str, Any]]:
    """The learners' settings, where a round can afford to run so many programs on one input."""
    batch = min(max(affordable, 8), 256)
    side = math.isqrt(batch)
    return {
        "archive": {"children": batch // 8},
        "genetic": {"population": batch, "selection": "tournament"},
        "anneal": {"chains": side, "tries": side, "temperature": 0.003},
        "layered": {"parents": 1 + batch // 32, "newcomers": batch // 8},
        "iterated": ITERATED | {"steps": max(2, batch // 8)},
        "knockout": {"population": max(4, batch // 8)},
        **{name: {"batch": batch} for name in ("random", "enumerate", "policy", "dqn")},
    }
