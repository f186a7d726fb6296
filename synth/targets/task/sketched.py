"""The search for a task whose `solve` a person has sketched."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from synth.contract import Finding, Turn
from synth.evaluator import OUT_OF_STEPS, WRITTEN
from synth.grammar import Frame, Grammar
from synth.grammar.sketch.domains import worth_calling
from synth.spec.datatypes import TYPES, DataType
from synth.spec.examples import Example, brief
from synth.spec.inference import Types, may_stand_for
from synth.support.errors import InputError
from synth.targets.editing import ITERATED
from synth.targets.programs import Programs
from synth.targets.task.marking import Marker, allowed_steps, difficulty, fits_machine
from synth.targets.task.signature import Signature
from synth.targets.task.single import SingleOutput
from synth.targets.task.task import Task

MEASURED_EXAMPLES, MEASURING_PATIENCE = 8, 300
STEPS_PER_WRITTEN_STEP = 8
DEEPEST_BRANCHING = 12
SANDBOX_SETTINGS: dict[str, dict[str, float]] = {
    "layered": {"parents": 10, "brood": 2, "newcomers": 40, "tries": 400},
    "genetic": {"population": 40},
    "anneal": {"chains": 8, "tries": 16},
    "iterated": ITERATED | {"steps": 16},
    "enumerate": {"batch": 256},
}
"""Small rounds, for a sketch whose programs are scored at a few hundred a second."""


class Sketched(SingleOutput):
    """It has the sketch's names and types, and finds all of its outputs together."""

    def __init__(
        self,
        task: Task,
        grammar: Grammar,
        frame: Frame,
        *,
        max_length: int,
        held_out: float,
        minimize: str | None = None,
    ) -> None:
        try:
            task = _with_types_of(frame, task)
        except InputError as error:
            raise InputError(f"{frame.origin}: line {frame.entry.line}: {error}") from None
        grammar = replace(grammar, expressions=())  # An expression would leave the sketch out.
        super().__init__(task, grammar, max_length=max_length, held_out=held_out, minimize=minimize)

    def _fit(self, grammar: Grammar, rows: int) -> Programs:
        frame = self._counted(self.task.signature.frame)
        programs = Programs(grammar, frame, rows=rows, constants=self._pool.constants())
        recurses = any(
            frame.functions[gap.function].short_name in worth_calling(gap, frame.functions)
            for gap in frame.gaps
        )
        factor = _step_factor(self.task, programs, self._pool.teaching)
        self.task.steps = partial(_allowed_steps, factor=factor, recurses=recurses)
        return programs

    @property
    def is_slow(self) -> bool:
        return WRITTEN in self._programs.evaluator.slow

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The closest program did well on a few cases. On all, the sketch itself may do better."""
        finding = super().conclude(finding, turn)
        if finding.verdict == "unverified" and not finding.facts["failed"]:  # Tidying mended it.
            checked = self._checked(finding.table, finding.source, self._bits(finding.table))
            return finding if checked.verdict == "refuted" else super().conclude(checked, turn)
        if finding.verdict != "unverified" or not finding.table.any():
            return finding
        own = super().conclude(replace(finding, table=np.zeros_like(finding.table)), turn)
        return own if own.facts["failed"] < finding.facts["failed"] else finding

    def named(self, source: str) -> str:
        return source

    def rounded(self, source: str) -> str:
        """What the sketch returns is the user's to say."""
        return source


@dataclass(frozen=True)
class _SketchSignature(Signature):
    sketch: Frame

    def __post_init__(self) -> None:
        """A sketch names its own parameters, so it may have any number of each type."""

    @property
    def names(self) -> list[str]:
        return list(self.sketch.parameters)[: len(self.parameters)]

    @property
    def frame(self) -> Frame:
        return self.sketch


def _with_types_of(frame: Frame, task: Task) -> Task:
    """The same task, as `solve` takes and returns it. Raises InputError if it cannot."""
    names, results = list(frame.parameters), tuple(TYPES[kind] for kind in frame.results)
    if task.is_data:
        task = Task(examples=[_arranged(each, task.names, frame) for each in task.examples])
    inputs, outputs = len(task.parameters), len(task.types.results)
    if inputs > len(names) or not frame.defaults.keys() >= set(names[inputs:]):
        has, given = _count(len(names), "parameter"), _count(inputs, "input")
        raise InputError(f"`solve` has {has}, but the examples have {given}")
    if not results:
        raise InputError("`solve` needs to return a result, with a type such as `-> int`")
    if len(results) != outputs:
        has, given = _count(len(results), "value"), _count(outputs, "output")
        raise InputError(f"`solve` returns {has}, but the examples have {given}")
    if nested := [name for name in names[:inputs] if frame.parameters[name] not in TYPES]:
        raise InputError(f"`solve` takes `{nested[0]}` as a list of lists, which no example holds")
    parameters = tuple(TYPES[frame.parameters[name]] for name in names[:inputs])
    for example in task.examples:
        _require(example, [f"takes `{name}` as" for name in names], parameters, example.arguments)
        _require(example, ["returns"] * outputs, results, example.outputs)
    task = copy(task)
    task.retype(Types(parameters, results))
    task.signature = _SketchSignature(parameters, results, frame)
    return task


def _arranged(example: Example, columns: Sequence[str], frame: Frame) -> Example:
    """Columns with the parameters' names go by those. JSON has only a list to write a tuple as."""
    if sorted(columns) == sorted(names := list(frame.parameters)[: len(columns)]) and columns:
        arguments = tuple(example.arguments[columns.index(name)] for name in names)
        example = replace(example, arguments=arguments)
    if type(example.output) is list and len(example.output) == len(frame.results) > 1:
        example = replace(example, output=tuple(example.output))
    return example


def _require(
    example: Example, roles: Sequence[str], kinds: Sequence[DataType], values: Sequence[object]
) -> None:
    for role, kind, value in zip(roles, kinds, values, strict=False):
        if not may_stand_for(value, kind):
            raise InputError(f"`solve` {role} {kind.noun}, but {example.name} has {brief(value)}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _step_factor(task: Task, programs: Programs, examples: Sequence[Example]) -> int:
    """How many times the usual steps the written part calls for, as it stands."""
    usable = sorted(filter(fits_machine, examples), key=difficulty)
    few = usable[:: -(-len(usable) // MEASURED_EXAMPLES)]
    cases = Marker(task, few, patience=MEASURING_PATIENCE).cases
    cases.inputs = cases.inputs._replace(give_up=True)
    runs = programs.evaluator.run(np.zeros((1, *programs.language.space.shape), np.int32), cases)
    ended = runs.status[0] != OUT_OF_STEPS  # A loop that only its gap can end tells nothing.
    shares = np.where(ended, runs.steps[0] / list(map(allowed_steps, few)), 1)
    return max(1, int(np.ceil(STEPS_PER_WRITTEN_STEP * shares.max())))


def _allowed_steps(example: Example, *, factor: int, recurses: bool) -> int:
    """A function that calls itself twice takes twice the steps for each unit of its input."""
    sizes = (len(one) if isinstance(one, list | str) else abs(one) for one in example.arguments)
    size = sum(int(one) for one in sizes if isinstance(one, int))
    branching = STEPS_PER_WRITTEN_STEP << min(size, DEEPEST_BRANCHING) if recurses else 0
    return factor * allowed_steps(example) + branching
