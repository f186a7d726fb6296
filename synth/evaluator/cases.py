"""The inputs that programs are run on, packed once for the machine."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synth.evaluator.machine.floats import HELD_LIMIT, HELD_ZERO
from synth.evaluator.machine.memory import ADDRESS_SHIFT, FIRST_ADDRESS, HEADER_SIZE, LIMIT
from synth.evaluator.machine.running import LIMITS, Inputs
from synth.grammar import Frame
from synth.grammar.types import Type, element_of, is_list
from synth.source import syntax
from synth.spec.datatypes import TYPES

SPARE_LENGTH = 128
"""A text or a list may be twice as long as the room for a result, and this much more."""
CELLS_PER_STEP, SCANS_PER_CELL, MOST_CELLS = 16, 8, 2**22
"""What a run may make and scan grows with its steps, so no method is a way round that budget."""
SKETCH_CELLS = 2**16
"""A sketch may also make a table of this size, however small its input."""


def shown_by(frame: Frame) -> str | None:
    """The list that the entry changes in place, which its caller sees even if the run fails."""
    name = frame.result if frame.results else next(iter(frame.parameters), "")
    is_kept = name not in syntax.names_bound(frame.entry.body)
    return name if is_kept and is_list(frame.parameters.get(name)) else None


def results_of(frame: Frame) -> tuple[Type, ...]:
    """Where the entry returns nothing, the list that it changes stands for its result."""
    return (frame.types[shown],) if (shown := shown_by(frame)) else frame.results


class Cases:
    """Arguments for a frame's function, with the steps that each call may take.

    A text or a list that is returned can have `room` cells, or as many as the case's largest input
    if that is more. Both `steps` and `room` are one number for all the cases, or one for each.

    With `give_up`, a program that runs out of steps gets none for the later cases.
    """

    def __init__(
        self,
        frame: Frame,
        arguments: Sequence[Sequence[Any]],
        *,
        steps: ArrayLike,
        room: ArrayLike = 0,
        give_up: bool = False,
    ) -> None:
        self.arguments = arguments
        self.budgets = np.broadcast_to(steps, len(arguments)).astype(np.int64)
        packing = _Packing(frame, arguments)
        limits = np.empty(len(arguments), LIMITS)
        limits["steps"] = np.where(packing.fits, self.budgets, -1)
        limits["room"] = room = np.maximum(packing.largest, room)
        longest = 2 * room + SPARE_LENGTH
        cells = CELLS_PER_STEP * (self.budgets + longest)
        if frame.source:
            longest, cells = longest + self.budgets + SKETCH_CELLS, cells + 2 * SKETCH_CELLS
        limits["longest"], limits["work"] = longest, SCANS_PER_CELL * cells
        limits["cells"] = np.minimum(cells, MOST_CELLS)

        rooms = [room * (element_of(result) is not None) for result in results_of(frame)]
        self.offsets = np.concatenate([[0], np.cumsum(rooms)]).astype(np.int64)
        """[slot + 1]: where each text or list that is returned starts in `Runs.cells`."""
        registers = _words(packing.registers).reshape(len(arguments), 1 + len(frame.names))
        text, cells, starts = map(_words, (packing.text, packing.cells, packing.starts))
        self.inputs = Inputs(registers, text, cells, starts, limits, self.offsets, give_up)
        self.highest_code_point = int(text.max(initial=0))
        lists = [element_of(own) for name in frame.names if is_list(own := frame.types[name])]
        rows = sum(map(is_list, lists)) * HEADER_SIZE * packing.largest
        laid = len(lists) * (HEADER_SIZE + room) + rows
        self.heap_cells = int((laid + limits["cells"]).max(initial=0))
        """The most that a run needs, after the text."""

    def __len__(self) -> int:
        return len(self.arguments)

    def slots(self, result: int) -> slice:
        """Where one of several results lies along `Runs.values`, and starts along `offsets`."""
        return slice(result * len(self), (result + 1) * len(self))


class _Packing:
    def __init__(self, frame: Frame, arguments: Sequence[Sequence[Any]]) -> None:
        self.registers: list[int] = []
        self.text: list[int] = []
        self.cells: list[int] = []
        self.starts: list[int] = []
        self.fits: list[bool] = []
        self.largest = np.zeros(len(arguments), np.int64)
        for case, own in enumerate(arguments):
            self.starts.append(len(self.cells))
            self.fits.append(True)
            self.registers.append(0)
            for name, value in _starting_values(frame, own).items():
                before = len(self.text) + len(self.cells)
                self.registers.append(self._word(value, frame.types[name]))
                size = len(self.text) + len(self.cells) - before
                self.largest[case] = max(self.largest[case], size)

    def _word(self, value: Any, own: Type) -> int:
        if own == "str":
            address = FIRST_ADDRESS + len(self.text)
            self.text += map(ord, value)
            return address << ADDRESS_SHIFT | len(value)
        if is_list(element := element_of(own)):
            self.cells += map(len, value)
            for row in value:
                self._word(row, str(element))
            return len(value)
        if element:
            self.cells += [self._word(each, element) for each in value]
            return len(value)
        if own == "float" and isinstance(value, float):
            return TYPES["float"].encode(math.nan if math.isnan(value) else value)[0]  # a quiet NaN
        zero, limit = (HELD_ZERO, HELD_LIMIT) if own == "float" else (0, LIMIT)
        if abs(value) < limit:
            return zero + int(value)
        self.fits[-1] = False
        return 0


def _words(numbers: list[int]) -> NDArray[np.int64]:
    return np.array(numbers, np.int64)


_literal = cache(syntax.literal)


def _starting_values(frame: Frame, arguments: Sequence[Any]) -> dict[str, Any]:
    values = dict(zip(frame.parameters, arguments, strict=True))
    for name, start in frame.variables.items():
        values[name] = len(values[start[4:-1]]) if start.startswith("len(") else _literal(start)
    return values
