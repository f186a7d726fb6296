"""Pasting a sketch's pieces and a grammar's templates into the program that a table spells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.contract import Table
from synth.evaluator.machine.memory import unsigned
from synth.evaluator.machine.ops import WORDS
from synth.support.kernels import without_call

# What linking adds to a word. LEAF + n is the n-th variable or literal of the holes, and
# `Library.first_piece` + n is where the n-th piece starts.
LITERAL, PRIVATE, HEAD, TAIL, LEAF = range(5)
START, HEAD_SIZE, TAIL_SIZE, PRIVATES, MENTIONS = range(5)
SIZE, NEEDS, GAP = range(1, 4)


class Library(NamedTuple):
    """A language's bytecode.

    The written part is cut into pieces, which a gap may follow. Each action has a template for
    each combination of its holes' shapes.
    """

    words: NDArray[np.int32]  # [instruction, word]
    tags: NDArray[np.uint16]  # [instruction, word]
    pieces: NDArray[np.int64]  # [piece, START..GAP]; left out unless a row mentions what it NEEDS
    first_piece: int
    privates: NDArray[np.int64]  # [gap, (start, stop)]: the registers that its rows may use
    templates: NDArray[np.int64]  # [template, START..MENTIONS]; START is -1 if it was not lowered
    first: NDArray[np.int64]  # [action]: its first template
    variant: NDArray[np.int64]  # [action, hole, choice]: what the choice adds to `first`
    mentions: NDArray[np.int64]  # [action, hole, choice]: a bit for each spare variable, or a call
    leaves: NDArray[np.int32]  # [action, hole, choice, leaf]: registers
    opens: NDArray[np.bool_]  # [action]
    gap_of: NDArray[np.int32]  # [action]
    registers: NDArray[np.int64]  # [register]: each function's, then the constants
    text: NDArray[np.int64]  # [cell]: that of the constants, to be put after that of the inputs
    texts: NDArray[np.int64]  # [constant text]: its register
    kinds: NDArray[np.int64]  # [named register]: those that a case gives values to
    lists: NDArray[np.int64]  # [named list]: its register
    results: NDArray[np.int64]  # [result]: its kind
    shown: int  # the register of the list that the caller can see even if the run fails, or -1
    is_written: bool  # if so, a fingerprint shows decisions in the place of variables


class Scratch(NamedTuple):
    words: NDArray[np.int32]  # [instruction, word]: the linked program
    added: NDArray[np.int64]  # [tag]
    templates: NDArray[np.int64]  # [row]
    places: NDArray[np.int64]  # [gap]: its size, and then where it starts
    blocks: NDArray[np.int64]  # [open block, (row, place, first private)]


@without_call
def _paste(library: Library, scratch: Scratch, start: int, place: int, size: int) -> None:
    for offset in range(size):
        source, to = unsigned(start + offset), unsigned(place + offset)
        scratch.words[to, len(WORDS)] = scratch.words[to, len(WORDS) + 1] = 0  # its runs
        for word in range(len(WORDS)):
            added = scratch.added[library.tags[source, word]]
            scratch.words[to, word] = library.words[source, word] + added


@without_call
def _measure_rows(library: Library, table: Table, scratch: Scratch) -> tuple[int, int]:
    """Find each row's template and each gap's size.

    Returns the rows' mentions, or -1; and how many rows there are, up to the last action.
    """
    mentioned = rows = 0
    for gap in range(len(scratch.places)):
        scratch.places[gap] = 0
    for row in range(len(table)):
        action = unsigned(table[row, 0])
        if action == 0:
            continue
        template, rows = library.first[action], row + 1
        for hole in range(library.variant.shape[1]):
            choice = unsigned(table[row, hole + 1])
            template += library.variant[action, hole, choice]
            mentioned |= library.mentions[action, hole, choice]
        scratch.templates[row] = template
        found = library.templates[unsigned(template)]
        if found[START] < 0:
            return -1, rows
        mentioned |= found[MENTIONS]
        scratch.places[unsigned(library.gap_of[action])] += found[HEAD_SIZE] + found[TAIL_SIZE]
    return mentioned, rows


@without_call
def _paste_pieces(library: Library, scratch: Scratch, mentioned: int) -> int:
    """With room between them for the gaps. Returns the size of the whole."""
    pieces, starts, pc = library.pieces, scratch.added[library.first_piece :], 0
    for piece in range(len(pieces)):
        starts[piece], needs, gap = pc, pieces[piece, NEEDS], pieces[piece, GAP]
        if needs == 0 or needs & mentioned:
            pc += pieces[piece, SIZE]
        if gap >= 0:
            scratch.places[gap], pc = pc, pc + scratch.places[gap]
    for piece in range(len(pieces)):  # Only now, since one may jump to a later one.
        if pieces[piece, NEEDS] == 0 or pieces[piece, NEEDS] & mentioned:
            _paste(library, scratch, pieces[piece, START], starts[piece], pieces[piece, SIZE])
    return pc


@without_call
def link(library: Library, table: Table, scratch: Scratch) -> int:
    """Write the program of a normalized table. Returns its size, or 0 if it cannot be linked."""
    mentioned, rows = _measure_rows(library, table, scratch)
    if mentioned < 0:
        return 0
    size, added = _paste_pieces(library, scratch, mentioned), scratch.added
    holes, leaves = library.leaves.shape[1], library.leaves.shape[3]
    pc = depth = row = free = 0
    gap = -1
    while row < rows or depth:
        action = unsigned(table[unsigned(row), 0] if row < rows else 0)
        if action != 0:
            if gap != library.gap_of[action]:
                gap = library.gap_of[action]
                pc, free = scratch.places[gap], library.privates[gap, 0]
            block, depth = scratch.blocks[unsigned(depth)], depth + 1
            block[0], block[1], block[2] = row, pc, free
            found = library.templates[unsigned(scratch.templates[unsigned(row)])]
            pc, free = pc + found[HEAD_SIZE], free + found[PRIVATES]
            if free > library.privates[unsigned(gap), 1]:
                return 0
        row += 1
        if depth == 0 or library.opens[action]:
            continue

        # The row on top is complete, and only now is it known where its tail goes.
        depth -= 1
        block = scratch.blocks[unsigned(depth)]
        opened, head, free = unsigned(block[0]), block[1], block[2]
        added[PRIVATE], added[HEAD], added[TAIL] = free, head, pc
        for hole in range(holes):
            action, choice = unsigned(table[opened, 0]), unsigned(table[opened, hole + 1])
            for leaf in range(leaves):
                register = library.leaves[action, hole, choice, leaf]
                added[unsigned(LEAF + leaf * holes + hole)] = register
        found = library.templates[unsigned(scratch.templates[opened])]
        _paste(library, scratch, found[START], head, found[HEAD_SIZE])
        _paste(library, scratch, found[START] + found[HEAD_SIZE], pc, found[TAIL_SIZE])
        pc += found[TAIL_SIZE]
    return size
