"""How far the outputs of a batch lie from the right ones."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.support.kernels import inline, kernel

NO_OUTPUT = 1e30
"""The error of a run that failed: worse than that of any output."""

Encoded: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Words, [program, case], and cells, [program, cell]. The right outputs lack the first axis."""


class Marks(NamedTuple):
    errors: NDArray[np.float32]
    """[program, case, measure]: lower is better."""
    losses: NDArray[np.float64]
    """[program, case]: 0 where the output is right, and otherwise from 0.5 to 1."""


@inline
def _squashed(distance: float, scale: float) -> float:
    """From 0.5 for the least of misses up to 1; and 0 for a hit."""
    return 0.5 * (distance > 0) + 0.5 * distance / (distance + scale)


@kernel
def integer_distances(
    ran: NDArray[np.bool_], outputs: Encoded, right: Encoded, _: NDArray[np.int64], marks: Marks
) -> None:
    """Fill the marks. `ran` is [program, case].

    Both errors are the distance. The second counts it only for a multiple of the right output, so
    that a program which is out by a factor is not lost among those which are merely near.
    """
    values, expected, (errors, losses) = outputs[0], right[0], marks
    for program in range(len(values)):
        for case in range(len(expected)):
            got, wanted = values[program, case], expected[case]
            distance = float(abs(got - wanted)) if ran[program, case] else NO_OUTPUT
            is_multiple = got == wanted or (got != 0 and wanted != 0 and got % wanted == 0)
            errors[program, case, 0] = distance
            errors[program, case, 1] = distance if is_multiple else NO_OUTPUT
            losses[program, case] = _squashed(distance, 1.0 + abs(wanted))


@kernel
def list_distances(
    ran: NDArray[np.bool_],
    outputs: Encoded,
    right: Encoded,
    offsets: NDArray[np.int64],
    marks: Marks,
) -> None:
    """As `integer_distances`, with three errors for each case. A case's cells start at its offset.

    They are the distance cell by cell, the elements that are missing, and those that are too many.
    The last two pass over a shift, so they reward a filter or an insertion that is partly right.
    """
    (lengths, cells), (expected_lengths, expected), (errors, losses) = outputs, right, marks
    for program in range(len(lengths)):
        for case in range(len(expected_lengths)):
            if not ran[program, case]:
                for measure in range(errors.shape[2]):
                    errors[program, case, measure] = NO_OUTPUT
                losses[program, case] = 1.0
                continue
            start = np.uint64(offsets[case])
            got, wanted = np.uint64(lengths[program, case]), np.uint64(expected_lengths[case])
            apart = float(max(got, wanted) - min(got, wanted))
            for cell in range(start, start + min(got, wanted)):
                apart += _squashed(float(abs(cells[program, cell] - expected[cell])), 16.0)
            found = kept = np.uint64(0)
            for cell in range(start, start + got):
                if found < wanted:
                    found += np.uint64(cells[program, cell] == expected[start + found])
            for cell in range(start, start + wanted):
                if kept < got:
                    kept += np.uint64(cells[program, start + kept] == expected[cell])
            shared = max(found, kept)
            errors[program, case, 0] = apart
            errors[program, case, 1] = wanted - shared
            errors[program, case, 2] = got - shared
            losses[program, case] = _squashed(apart, 1.0 + wanted)
