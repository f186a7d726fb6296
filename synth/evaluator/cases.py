"""The inputs that programs are run on, packed once for the machine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.evaluator import machine
from synth.evaluator.assembly import Registers
from synth.grammar import Frame


class Cases:
    """Arguments for a frame's function, with the steps that each call may take.

    A list can grow to `room` elements, or to the length of the case's longest list if that is
    more. Both `steps` and `room` are one number for all the cases, or one for each.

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
        starts = [_starting_values(frame, case) for case in arguments]
        longest = [max((len(start[name]) for name in frame.lists), default=0) for start in starts]
        self.offsets = np.concatenate([[0], np.cumsum(np.maximum(longest, room))]).astype(np.int64)
        """[case + 1]: where each case's list starts in `Runs.cells`."""

        layout = Registers(frame)
        registers = np.zeros((len(starts), layout.named), np.int64)
        cells = np.zeros(len(frame.lists) * self.offsets[-1], np.int64)
        budgets = self.budgets.copy()
        for case, start in enumerate(starts):
            numbers = [start[name] for name in layout.integers]
            numbers += [element for name in layout.lists for element in start[name]]
            if max(map(abs, numbers), default=0) >= machine.LIMIT:
                budgets[case] = -1
                continue
            for name, register in layout.integers.items():
                registers[case, register] = start[name]
            for which, (name, register) in enumerate(layout.lists.items()):
                address = which * (self.offsets[case + 1] - self.offsets[case])
                registers[case, register : register + 2] = len(start[name]), address
                at = len(frame.lists) * self.offsets[case] + address
                cells[at : at + len(start[name])] = start[name]
        self.inputs = machine.Inputs(registers, cells, self.offsets, budgets, give_up)

    def __len__(self) -> int:
        return len(self.arguments)


def _starting_values(frame: Frame, arguments: Sequence[Any]) -> dict[str, Any]:
    values = dict(zip(frame.parameters, arguments, strict=True))
    for name, start in frame.variables.items():
        if start.startswith("len("):
            values[name] = len(values[start[4:-1]])
        else:
            values[name] = [] if start == "[]" else int(start)
    return values
