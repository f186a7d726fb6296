"""How far the outputs of a batch lie from the right ones."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.support.kernels import inline, kernel

NO_OUTPUT = 1e30
"""The error of a run that failed: worse than that of any output."""

Encoded: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Words, [program, case], and cells, [program, cell]."""

WINDOW = 64
"""Strings are aligned this many characters at a time, a bit for each."""


class Right(NamedTuple):
    """The right outputs, and how near a float has to come."""

    words: NDArray[np.int64]  # [case]
    cells: NDArray[np.int64]  # [cell]
    offsets: NDArray[np.int64]  # [case + 1]: where its cells start, here and in the outputs
    absolute: float
    relative: float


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
def of_integers(ran: NDArray[np.bool_], outputs: Encoded, right: Right, marks: Marks) -> None:
    """Fill the marks. `ran` is [program, case].

    Both errors are the distance. The second counts it only for a multiple of the right output, so
    that a program which is out by a factor is not lost among those which are merely near.
    """
    values, expected, (errors, losses) = outputs[0], right.words, marks
    for program in range(len(values)):
        for case in range(len(expected)):
            got, wanted = values[program, case], expected[case]
            distance = float(abs(got - wanted)) if ran[program, case] else NO_OUTPUT
            is_multiple = got == wanted or (got != 0 and wanted != 0 and got % wanted == 0)
            errors[program, case, 0] = distance
            errors[program, case, 1] = distance if is_multiple else NO_OUTPUT
            losses[program, case] = _squashed(distance, 1.0 + abs(wanted))


@kernel
def of_integer_lists(ran: NDArray[np.bool_], outputs: Encoded, right: Right, marks: Marks) -> None:
    """As `of_integers`, with three errors for each case.

    They are the distance cell by cell, the elements that are missing, and those that are too many.
    The last two pass over a shift, so they reward a filter or an insertion that is partly right.
    """
    (lengths, cells), (errors, losses) = outputs, marks
    expected_lengths, expected, offsets = right.words, right.cells, right.offsets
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


@inline
def _float_gap(got: float, wanted: float, absolute: float, relative: float) -> float:
    """0 where `math.isclose` holds."""
    gap = abs(got - wanted)
    if not gap < NO_OUTPUT:  # NaN too
        return NO_OUTPUT
    return gap if gap > max(absolute, relative * max(abs(got), abs(wanted))) else 0.0


@inline
def _fit_line(
    own: NDArray[np.float64], wanted: NDArray[np.float64], errors: NDArray[np.float32]
) -> None:
    """Fill `errors`, [case], with what is left after the best line from `own` to `wanted`.

    A case in which either is not finite is left out, and keeps NO_OUTPUT.
    """
    count = own_sum = wanted_sum = spread = shared = 0.0
    for case in range(len(own)):
        if abs(own[case]) + abs(wanted[case]) < NO_OUTPUT:
            count, own_sum, wanted_sum = count + 1, own_sum + own[case], wanted_sum + wanted[case]
    for case in range(len(own)):
        if abs(own[case]) + abs(wanted[case]) < NO_OUTPUT:
            spread += (own[case] - own_sum / count) ** 2
            shared += (own[case] - own_sum / count) * (wanted[case] - wanted_sum / count)
    slope = shared / spread if spread > 0 else 0.0
    for case in range(len(own)):
        left = abs(wanted_sum / count + slope * (own[case] - own_sum / count) - wanted[case])
        # A line through a few points fits whatever they are.
        errors[case] = left if left < NO_OUTPUT and 2 * count > len(own) else NO_OUTPUT


@kernel
def of_floats(ran: NDArray[np.bool_], outputs: Encoded, right: Right, marks: Marks) -> None:
    """The distance, then what is left of it after the best line, and after the best power law.

    The last two favour a program that lacks only a last step, such as a factor or a root. The
    line is after Keijzer, "Improving Symbolic Regression with Interval Arithmetic and Linear
    Scaling", 2003.
    """
    values, expected = outputs[0].view(np.float64), right.words.view(np.float64)
    (errors, losses), own, logs = marks, np.empty(len(expected)), np.log(np.abs(expected))
    for program in range(len(values)):
        for case in range(len(expected)):
            own[case] = values[program, case] if ran[program, case] else np.nan
        _fit_line(own, expected, errors[program, :, 1])
        _fit_line(np.log(np.abs(own)), logs, errors[program, :, 2])
        for case in range(len(expected)):
            gap = _float_gap(own[case], expected[case], right.absolute, right.relative)
            errors[program, case, 0] = gap
            losses[program, case] = _squashed(gap, 1.0 + abs(expected[case]))
        if not losses[program].any():
            errors[program] = 0


@kernel
def of_float_lists(ran: NDArray[np.bool_], outputs: Encoded, right: Right, marks: Marks) -> None:
    """The same three errors as `of_integer_lists`."""
    lengths, (errors, losses) = outputs[0], marks
    cells, expected = outputs[1].view(np.float64), right.cells.view(np.float64)
    for program in range(len(lengths)):
        for case in range(len(right.words)):
            if not ran[program, case]:
                errors[program, case, :], losses[program, case] = NO_OUTPUT, 1.0
                continue
            start, got, wanted = right.offsets[case], lengths[program, case], right.words[case]
            apart, shared = float(abs(got - wanted)), 0
            for at in range(got):
                own = cells[program, start + at]
                if at < wanted:
                    gap = _float_gap(own, expected[start + at], right.absolute, right.relative)
                    apart += _squashed(gap, 16.0)
                if shared < wanted:
                    gap = _float_gap(own, expected[start + shared], right.absolute, right.relative)
                    shared += gap == 0
            errors[program, case, 0] = apart
            errors[program, case, 1] = wanted - shared
            errors[program, case, 2] = got - shared
            losses[program, case] = _squashed(apart, 1.0 + wanted)


@inline
def _shared_length(got: NDArray[np.int64], wanted: NDArray[np.int64], places: Any) -> int:
    """Of the longest common subsequence, where `wanted` fits a window. `places` is all zeros.

    After Hyyrö, "Bit-parallel LCS-length computation revisited", 2004. Characters are told apart
    by their low byte, which can only make a wrong output seem a little nearer.
    """
    for at in range(len(wanted)):
        places[wanted[at] & 255] |= np.uint64(1) << np.uint64(at)
    unmatched = ~np.uint64(0)
    for character in got:
        matches = unmatched & places[character & 255]
        unmatched = (unmatched + matches) | (unmatched - matches)
    shared = 0
    for at in range(len(wanted)):
        places[wanted[at] & 255] = 0
        shared += (unmatched >> np.uint64(at)) & np.uint64(1) == 0
    return shared


@kernel
def of_strings(ran: NDArray[np.bool_], outputs: Encoded, right: Right, marks: Marks) -> None:
    """The edit distance by insertions and deletions, the insertions alone, and what is left of
    the right output after the start that the two share."""
    (lengths, cells), (errors, losses) = outputs, marks
    places = np.zeros(256, np.uint64)
    for program in range(len(lengths)):
        for case in range(len(right.words)):
            if not ran[program, case]:
                errors[program, case, :], losses[program, case] = NO_OUTPUT, 1.0
                continue
            start = right.offsets[case]
            got = cells[program, start : start + lengths[program, case]]
            wanted = right.cells[start : start + right.words[case]]
            same = 0
            while same < min(len(got), len(wanted)) and got[same] == wanted[same]:
                same += 1
            shared = same
            for at in range(same, min(len(got), len(wanted)), WINDOW):
                end = at + WINDOW if at + WINDOW < len(wanted) else max(len(got), len(wanted))
                shared += _shared_length(got[at:end], wanted[at:end], places)
            is_wrong = same < max(len(got), len(wanted))
            apart = float(max(len(got) + len(wanted) - 2 * shared, int(is_wrong)))
            errors[program, case, 0] = apart
            errors[program, case, 1] = len(wanted) - shared
            errors[program, case, 2] = len(wanted) - same + is_wrong
            losses[program, case] = _squashed(apart, 1.0 + len(wanted))
