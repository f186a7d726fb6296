"""Pasting a grammar's templates together into the program that a table spells."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.contract import Table
from synth.evaluator.machine.memory import unsigned
from synth.evaluator.machine.ops import WORDS
from synth.support.kernels import allocation_free

# What linking adds to a template's word. LEAF + n is the n-th variable or literal of the holes.
LITERAL, PRIVATE, HEAD, TAIL, LEAF = range(5)
START, HEAD_SIZE, TAIL_SIZE, PRIVATES = range(4)


class Library(NamedTuple):
    """A grammar's bytecode: a template for each action and combination of its holes' shapes."""

    words: NDArray[np.int32]  # [instruction, word]
    tags: NDArray[np.uint8]  # [instruction, word]
    templates: NDArray[np.int64]  # [template, START..PRIVATES]; START is -1 if it was not lowered
    first: NDArray[np.int64]  # [action]: its first template; that of `end` returns the result
    variant: NDArray[np.int64]  # [action, hole, choice]: what the choice adds to `first`
    leaves: NDArray[np.int32]  # [action, hole, choice, leaf]: registers
    opens: NDArray[np.bool_]  # [action]
    registers: NDArray[np.int64]  # [register]: the frame's, then the constants; privates follow
    text: NDArray[np.int64]  # [cell]: that of the constants, to be put after that of the inputs
    texts: NDArray[np.int64]  # [constant text]: its register
    kinds: NDArray[np.int64]  # [named register]
    lists: NDArray[np.int64]  # [named list]: its register
    results: NDArray[np.int64]  # [result]: its kind
    shown: int  # the register of the list that the caller can see even if the run fails, or -1


@allocation_free
def link(library: Library, table: Table, words: Any, stack: Any, added: Any) -> int:
    """Paste the table's templates into `words`. Returns the size, or 0 if one is missing."""
    holes, leaves = library.leaves.shape[1], library.leaves.shape[3]
    pc = depth = row = 0
    free = len(library.registers)
    while True:
        last = row >= len(table) and depth == 0
        action = table[row, 0] if row < len(table) else 0
        if action != 0 or last:
            template = library.first[action]
            for hole in range(0 if last else holes):
                template += library.variant[action, hole, table[row, hole + 1]]
            if library.templates[template, START] < 0:
                return 0
            stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = (
                row,
                template,
                pc,
                free,
            )
            depth += 1
            pc += library.templates[template, HEAD_SIZE]
            free += library.templates[template, PRIVATES]
        row += 1
        if depth == 0 or library.opens[action]:
            continue

        # The row on top is complete, and only now is it known where its tail goes.
        depth -= 1
        opened, template, head, free = (
            stack[depth, 0],
            stack[depth, 1],
            stack[depth, 2],
            stack[depth, 3],
        )
        added[PRIVATE], added[HEAD], added[TAIL] = free, head, pc
        for hole in range(0 if last else holes):
            for leaf in range(leaves):
                register = library.leaves[table[opened, 0], hole, table[opened, hole + 1], leaf]
                added[LEAF + leaf * holes + hole] = register
        start, head_size = (
            library.templates[template, START],
            library.templates[template, HEAD_SIZE],
        )
        tail_size = library.templates[template, TAIL_SIZE]
        for offset in range(head_size + tail_size):
            source = unsigned(start + offset)
            place = unsigned(head + offset if offset < head_size else pc + offset - head_size)
            for word in range(len(WORDS)):
                words[place, word] = library.words[source, word] + added[library.tags[source, word]]
        pc += tail_size
        if last:
            return int(pc)
