"""Other programs that fit a task's examples, and the inputs that tell them from the one found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sandbox import Sandbox
from synth.contract import Space, Table, Tables
from synth.evaluator import OK
from synth.grammar.variation import description_bits, mutate
from synth.spec.datatypes import atoms
from synth.spec.examples import Example, brief
from synth.spec.inference import MAX_LENGTH
from synth.support.kernels import Cores
from synth.targets.programs import Programs
from synth.targets.task.checking import answers, failures
from synth.targets.task.marking import Marker, allowed_steps, difficulty, fits_machine
from synth.targets.task.phrasing import phrase
from synth.targets.task.task import Task

GENERATIONS = 3
MOST_PROGRAMS, MOST_IN_SANDBOX = 8000, 40
"""In one batch."""
MOST_STEPS = 100_000_000
"""That a batch may take, so that long lists do not make this slow."""
PROBES, PROBED_NUMBERS = 200, 10_000
PROBE_SECONDS = 0.05
MARGIN, MOST_BATCHES = 3, 6
"""How much further to look, if no simple rival differs on inputs like the examples'."""
CONFIRMATIONS = 3


class _Comparison(NamedTuple):
    tables: Tables
    differs: NDArray[np.bool_]  # [rival, input]
    ran: NDArray[np.bool_]  # [rival, input]


class Rivals:
    """The programs within a few edits of `table` that are right on the `examples` too.

    Its randomness is fixed, so a program's verdict does not depend on when it was found.
    """

    def __init__(
        self,
        task: Task,
        examples: Sequence[Example],
        programs: Programs,
        space: Space,
        table: Table,
        source: str,
        cores: Cores,
    ) -> None:
        self._task, self._examples, self._programs, self._space = task, examples, programs, space
        self._table, self._source, self._cores = table, source, cores

    def disagreement(self) -> float:
        """The chance that a fitting program answers otherwise, on an input like the examples'.

        Each bit that a program takes halves its weight.
        """
        if not self._probes:
            return 1.0  # It has no answer to any.
        if (simplest := next(self._comparisons(self._probes), None)) is None:
            return 0.0
        weights = self._weigh(simplest.tables)
        return float(weights @ simplest.differs.mean(axis=1) / (1 + weights.sum()))

    def witness(self) -> dict[str, Any] | None:
        """An input on which the program and a rival differ, both run in the sandbox, as JSON."""
        for margin, batches in (0, 1), (MARGIN, MOST_BATCHES):
            probes = self._probed(margin) if margin else self._probes
            for comparison in islice(self._comparisons(probes), batches):
                if witness := self._witness(probes, comparison):
                    return witness
        return None

    @cached_property
    def _tables(self) -> Tables:
        """Simplest first. Edits that change nothing are stepping stones to further ones."""
        rng, marker = np.random.default_rng(0), Marker(self._task, self._examples)
        fitting = self._table[None]
        for _ in range(GENERATIONS):
            chances = self._weigh(fitting) ** 0.25
            parents = rng.choice(fitting, self._affordable(marker), p=chances / chances.sum())
            children = self._programs.language.normalize(mutate(parents, self._space, rng))
            runs = self._programs.evaluator.run(children, marker.cases, self._cores)
            right = children[~marker.mark(runs).losses.any(axis=1)]
            fitting = np.array(list({each.tobytes(): each for each in [*fitting, *right]}.values()))
        return fitting[1:][np.argsort(-self._weigh(fitting[1:]), kind="stable")]

    @cached_property
    def _probes(self) -> list[Example]:
        return self._probed(margin=0)

    def _probed(self, margin: int) -> list[Example]:
        """New inputs with the program's own outputs, easiest first."""
        inputs = similar_inputs(self._examples, self._task, margin=margin)
        probes = answered(self._programs.sandbox(), self._task, self._source, inputs)
        return sorted(probes, key=difficulty)

    def _comparisons(self, probes: list[Example]) -> Iterator[_Comparison]:
        """A batch of rivals at a time, from the simplest on."""
        if not probes:
            return
        marker = Marker(self._task, probes, patience=2)
        for start in range(0, len(self._tables), size := self._affordable(marker)):
            tables = self._tables[start : start + size]
            runs = self._programs.evaluator.run(tables, marker.cases, self._cores)
            yield _Comparison(tables, marker.mark(runs).losses > 0, runs.status == OK)

    def _witness(self, probes: list[Example], comparison: _Comparison) -> dict[str, Any] | None:
        """The easiest of the most disputed inputs, with the simplest rival that disputes it."""
        disputes = comparison.differs & comparison.ran
        heat = self._weigh(comparison.tables) @ disputes
        order = np.argsort(-np.minimum(heat, heat.max() / 2), kind="stable")
        language, sandbox = self._programs.language, self._programs.sandbox()
        for at in islice((at for at in order if heat[at]), CONFIRMATIONS):
            probe, table = probes[at], comparison.tables[disputes[:, at].argmax()]
            source = phrase(language, language.statements(table))
            if witness := confirmed(sandbox, self._task, source, probe):
                return witness
        return None

    def _weigh(self, tables: Tables) -> NDArray[np.float64]:
        """[program]: against the program itself, which weighs 1."""
        own = description_bits(self._table[None], self._space)[0]
        return np.asarray(np.exp2(np.minimum(own - description_bits(tables, self._space), 64)))

    def _affordable(self, marker: Marker) -> int:
        most = MOST_IN_SANDBOX if self._programs.evaluator.slow else MOST_PROGRAMS
        return int(np.clip(MOST_STEPS // marker.cases.budgets.sum(), 8, most))


def confirmed(sandbox: Sandbox, task: Task, source: str, probe: Example) -> dict[str, Any] | None:
    """The rival as JSON, if in the sandbox it fits every example and differs from the probe."""
    [(output, fault)] = answers(sandbox, source, [probe])
    if fault or task.equality.holds(output, probe.output):
        return None
    if failures(sandbox, source, task, task.examples):
        return None
    return {
        "input": list(probe.arguments),
        "outputs": [probe.output, output],
        "source": source,
        "message": f"{probe.call} gives {brief(probe.output)}, but "
        f"{brief(output)} with another program that fits every example",
    }


def answered(sandbox: Sandbox, task: Task, source: str, inputs: list[Example]) -> list[Example]:
    """With the source's outputs, where it soon gives one that the compiled path can hold."""
    outputs = (output for output, _ in answers(sandbox, source, inputs, seconds=PROBE_SECONDS))
    probes = (
        replace(each, output=output)
        for each, output in zip(inputs, outputs, strict=True)
        if task.types.is_output(output) and len(atoms(output)) <= MAX_LENGTH
    )
    return list(filter(fits_machine, probes))


def similar_inputs(
    examples: Sequence[Example], task: Task, *, margin: int, seed: int = 0
) -> list[Example]:
    """Inputs with the examples' lengths and ranges, which `margin` widens. None has an output."""
    rng = Random(seed)
    columns = list(zip(*(example.arguments for example in examples), strict=True))
    kinds = zip(task.parameters, columns, strict=True)
    draws = [kind.imitate(own, margin, rng) for kind, own in kinds]
    inputs: list[Example] = []
    size = steps = 0
    while len(inputs) < PROBES and size < PROBED_NUMBERS and steps < MOST_STEPS / 8:
        inputs.append(Example(tuple(draw() for draw in draws)))
        size += len(atoms(*inputs[-1].arguments))
        steps += allowed_steps(inputs[-1])
    return task.make_consistent(inputs)
