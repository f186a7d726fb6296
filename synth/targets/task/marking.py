"""Some of a task's examples, made ready to mark whole batches of programs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from synth.evaluator import LIMIT, OK, Cases, Runs
from synth.spec.datatypes import atoms, reading_effort
from synth.spec.distances import Marks, Right
from synth.spec.examples import UNKNOWN, Example
from synth.support.alike import first_alike
from synth.targets.task.task import Task

LONGEST_COUNT = 2000
"""No program is expected to count up to a larger input."""
MOST_STEPS = 5_000_000
REMEMBERED_OUTPUTS = 200_000


class Marker:
    """`patience` multiplies the steps that each example allows.

    With no more patience than 1, a program that overruns on one example fails those after it too.
    """

    def __init__(self, task: Task, examples: Sequence[Example], *, patience: int = 1) -> None:
        self._task, self.examples = task, examples
        frame, steps = task.signature.frame, task.steps or allowed_steps
        self.cases = Cases(
            frame,
            [frame.completed(example.arguments) for example in examples],
            steps=[min(MOST_STEPS, patience * steps(example)) for example in examples],
            room=[_room(example, task) for example in examples],
            give_up=patience == 1,
        )
        self._rights = list(map(self._right, range(len(task.types.results))))
        self._faults = lru_cache(REMEMBERED_OUTPUTS)(self._ask_properties)

    def mark(self, runs: Runs) -> Marks:
        """With several outputs, their errors lie side by side, and the loss is their mean."""
        if self._task.properties:
            return self._mark_by_properties(runs)
        shape, ran, every = runs.status.shape, runs.status == OK, []
        for at, (result, right) in enumerate(
            zip(self._task.types.results, self._rights, strict=True)
        ):
            every.append(Marks(np.empty((*shape, result.measures), np.float32), np.empty(shape)))
            values = np.ascontiguousarray(runs.values[:, self.cases.slots(at)])
            result.distances(ran, (values, runs.cells), right, every[-1])
        if len(every) == 1:
            return every[0]
        errors, losses = zip(*every, strict=True)
        return Marks(np.concatenate(errors, axis=2), np.mean(losses, axis=0))

    def _right(self, output: int) -> Right:
        task, slots = self._task, self.cases.slots(output)
        offsets = self.cases.offsets[slots.start : slots.stop + 1]
        words, cells = np.zeros(len(self.examples), np.int64), np.zeros(offsets[-1], np.int64)
        for case, (example, start) in enumerate(zip(self.examples, offsets, strict=False)):
            if example.output is not UNKNOWN and fits_machine(example):
                words[case], own = task.types.results[output].encode(example.outputs[output])
                cells[start : start + len(own)] = own
        return Right(words, cells, offsets, task.equality.absolute, task.equality.relative)

    def _mark_by_properties(self, runs: Runs) -> Marks:
        """The properties are Python, so they are asked only once about each output."""
        errors = np.full((*runs.status.shape, len(self._task.properties)), 2, np.float32)
        for case, start in enumerate(self.cases.offsets[:-1]):
            ran = runs.status[:, case] == OK
            end = self.cases.offsets[case + 1] if self._task.result.has_cells else start
            rows = np.column_stack([runs.values[ran, case], runs.cells[ran, start:end]])
            firsts, which = np.unique(first_alike(rows, np.arange(len(rows))), return_inverse=True)
            if faults := [self._faults(case, row.tobytes()) for row in rows[firsts]]:
                errors[ran, case] = np.array(faults)[which]
        return Marks(errors, (errors.any(axis=2) + errors.mean(axis=2, dtype=float) / 2) / 2)

    def _ask_properties(self, case: int, row: bytes) -> list[bool]:
        word, *cells = np.frombuffer(row, np.int64).tolist()
        return self._task.faults(self.examples[case], self._task.result.decode(word, cells))


def fits_machine(example: Example) -> bool:
    """Whether its integers are small enough for the compiled path."""
    values = atoms(*example.arguments, *example.outputs)
    return all(abs(value) < LIMIT for value in values if type(value) is int)


def allowed_steps(example: Example) -> int:
    """Enough for two nested loops over its lists and strings, or to count up to its integers."""
    values = *example.arguments, *example.outputs
    length = max((len(value) for value in values if isinstance(value, list | str)), default=0)
    counts = [abs(value) for value in example.arguments if isinstance(value, int)]
    count = max((k if k <= LONGEST_COUNT else k.bit_length() for k in counts), default=0)
    return 60 + 12 * length + 4 * length**2 + 6 * count + 4 * min(count, 8) ** 2


def difficulty(example: Example) -> tuple[int, int]:
    """Orders examples from the quickest to run, and then from the easiest to read."""
    return allowed_steps(example), reading_effort(*example.arguments)


def _room(example: Example, task: Task) -> int:
    results = task.types.results
    if not any(result.has_cells for result in results):
        return 0
    inputs = len(atoms(*example.arguments))
    if example.output is UNKNOWN:
        return 2 * inputs + 32
    pairs = zip(results, example.outputs, strict=True)
    return inputs + 2 + max(kind.encode(output)[0] for kind, output in pairs if kind.has_cells)
