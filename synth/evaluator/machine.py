"""The bytecode, and the one kernel that links and runs it.

The machine has integer registers and a heap of list cells. Every index is checked and every loop
turn is paid for, so no table can make it read astray or run for ever.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.contract import Table, Tables
from synth.support.deadline import Flag
from synth.support.kernels import allocation_free, inline, kernel

OK, ERROR, OUT_OF_STEPS, TOO_BIG = range(4)
"""How a run ends. TOO_BIG: an integer or a list outgrew the machine, so only Python can tell."""

STEPS, COMPARISONS, SWAPS = range(3)
"""The first columns of the counts. Action N has column SWAPS + N."""

LIMIT = 2**61
"""Values stay below this in size, so that adding four of them cannot wrap around."""

# Each instruction starts by working out two terms, x = r[xp] + xs * r[xq] and likewise y. Most
# indices are such terms, so a whole comparison, exchange or loop turn is one instruction.
WORDS = ("op", "action", "when", "target", "dest", "extra", "xp", "xq", "xs", "yp", "yq", "ys")
INSTRUCTION = np.dtype([(word, np.int32 if word in ("xs", "ys") else np.uint32) for word in WORDS])

# Go to `target` if the outcome is among those in `when`.
BRANCH = 0  # compares x and y; `extra` is 1 if that counts as comparing cells
BRANCH_CELLS = 1  # compares cells x and y of list `extra`
BRANCH_INSIDE = 2  # the same, or OUTSIDE unless 0 <= x, y < r[dest]
LESS, EQUAL, GREATER, OUTSIDE = 1, 2, 4, 8
ALWAYS = 15

FOR_START = 3  # r[dest], r[dest + 1] = x, y; go to `target`; the stride r[extra] must not be 0
FOR_NEXT = 4  # if counter x has not reached y: r[dest] = x, add the stride r[extra], go to `target`
SWAP, LOAD, STORE, INSERT = 5, 6, 7, 8  # on list `extra`; cell x, and cell or value y
RETURN, RETURN_LIST = 9, 10
ADD, MULTIPLY, DIVIDE, MODULO, POWER, MIN, MAX, AND, OR, XOR, LEFT, RIGHT = range(11, 23)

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
    lists: NDArray[np.int64]  # [list]: its registers, which hold its length and then its address
    shown: int  # the list that the caller can see even if the run fails, or -1


class Inputs(NamedTuple):
    registers: NDArray[np.int64]  # [case, named register]
    cells: NDArray[np.int64]  # [cell]: each case's lists, one after another, with room to grow
    offsets: NDArray[np.int64]  # [case + 1]: running total of the room that one list has
    budgets: NDArray[np.int64]  # [case]: steps; -1 where the input itself is too big
    give_up: bool


class Runs(NamedTuple):
    """What a batch of programs did on a set of cases."""

    status: NDArray[np.uint8]
    """[program, case]"""
    values: NDArray[np.int64]
    """[program, case]: the integer returned, or the length of the list."""
    cells: NDArray[np.int64]
    """[program, cell]: the lists returned; that of a case starts at `Cases.offsets[case]`.
    Where the result is a parameter, a run that fails leaves that list as it then was."""
    steps: NDArray[np.int64]
    """[program, case]: runs of actions, plus turns of loops."""
    counts: NDArray[np.int64]
    """[program, counter]: totals over the cases, in the order of `Evaluator.counters`."""
    fingerprints: NDArray[np.uint64]
    """[program]: a hash of how each run ended, and of every variable and list at that time."""


@inline
def _unsigned(index: Any) -> Any:
    # Numba tests a signed index for being negative, which costs the interpreter a third.
    return np.uint64(index)


@inline
def _outcome(x: int, y: int) -> int:
    return 1 << ((x >= y) + (x > y))


@inline
def _power(x: int, y: int) -> int:
    if y < 0 or abs(float(x)) ** float(y) > 2.0 * LIMIT:  # Python's answer to y < 0 is a float
        return LIMIT
    value = 1
    for _ in range(y if y < 64 else 64 + y % 2):  # only -1, 0 and 1 have larger powers
        value *= x
    return value


@allocation_free
def _execute(
    code: Any, r: NDArray[np.int64], heap: NDArray[np.int64], room: int, budget: int, tally: Any
) -> tuple[int, int, int, int, int]:
    """Returns the status, the steps, the last instruction, the value, and the list or -1."""
    pc = steps = 0
    while True:
        now = code[_unsigned(pc)]
        pc += 1
        op = now.op
        if op == FOR_NEXT:  # the commonest by far, and it needs no terms
            x, y, stride = r[now.xp], r[now.yp], r[now.extra]
            if x < y if stride > 0 else x > y:
                r[now.dest], r[now.xp] = x, x + stride
                steps += 1
                if steps > budget:
                    return OUT_OF_STEPS, steps, pc, 0, -1
                pc = int(now.target)
            continue
        if now.action:
            tally[_unsigned(SWAPS + now.action)] += 1
            steps += 1
        x = r[now.xp] + now.xs * r[now.xq]
        y = r[now.yp] + now.ys * r[now.yq]

        if op == BRANCH:
            tally[COMPARISONS] += now.extra
            if not now.when & _outcome(x, y):
                continue
        elif op == FOR_START:
            if r[now.extra] == 0:
                return ERROR, steps, pc, 0, -1
            if max(abs(x), abs(y)) >= LIMIT:
                return TOO_BIG, steps, pc, 0, -1
            r[now.dest] = x
            r[_unsigned(now.dest + 1)] = y
        elif op == BRANCH_INSIDE and ((x | y) < 0 or max(x, y) >= r[now.dest]):
            if not now.when & OUTSIDE:
                continue
        elif op <= STORE:
            length, address = r[now.extra], r[_unsigned(now.extra + 1)]
            x += length if x < 0 else 0
            if _unsigned(x) >= _unsigned(length):
                return ERROR, steps, pc, 0, -1
            first = _unsigned(address + x)
            if op == LOAD:
                r[now.dest] = heap[first]
                continue
            if op == STORE:
                if abs(y) >= LIMIT:
                    return TOO_BIG, steps, pc, 0, -1
                heap[first] = y
                continue
            y += length if y < 0 else 0
            if _unsigned(y) >= _unsigned(length):
                return ERROR, steps, pc, 0, -1
            second = _unsigned(address + y)
            if op == SWAP:
                tally[SWAPS] += 1
                heap[first], heap[second] = heap[second], heap[first]
                continue
            tally[COMPARISONS] += 1
            if not now.when & _outcome(heap[first], heap[second]):
                continue
        elif op == INSERT:
            length = r[now.extra]
            if length == room or abs(y) >= LIMIT:
                return TOO_BIG, steps, pc, 0, -1
            address, place = r[_unsigned(now.extra + 1)], min(max(x + length * (x < 0), 0), length)
            for cell in range(address + length, address + place, -1):
                heap[_unsigned(cell)] = heap[_unsigned(cell - 1)]
            heap[_unsigned(address + place)] = y
            r[now.extra] = length + 1
            continue
        elif op == RETURN:
            return (OK if abs(x) < LIMIT else TOO_BIG), steps, pc, x, -1
        elif op == RETURN_LIST:
            return OK, steps, pc, 0, int(now.extra)
        else:
            if op == ADD:
                value = x + y
            elif op == MULTIPLY:
                value = x * y if abs(float(x) * float(y)) < 2.0 * LIMIT else LIMIT
            elif op in (DIVIDE, MODULO):
                if y == 0:
                    return ERROR, steps, pc, 0, -1
                value = x // y if op == DIVIDE else x % y
            elif op == POWER:
                if x == 0 and y < 0:
                    return ERROR, steps, pc, 0, -1
                value = _power(x, y)
            elif op == MIN:
                value = min(x, y)
            elif op == MAX:
                value = max(x, y)
            elif op == AND:
                value = x & y
            elif op == OR:
                value = x | y
            elif op == XOR:
                value = x ^ y
            elif y < 0:
                return ERROR, steps, pc, 0, -1
            elif op == LEFT:
                value = x << min(y, 63) if abs(x) <= LIMIT >> min(y, 63) else LIMIT
            else:
                value = x >> min(y, 63)
            if abs(value) >= LIMIT:
                return TOO_BIG, steps, pc, 0, -1
            r[now.dest] = value
            continue

        # Only taken branches get here. Loops test at the bottom, so going back is a turn.
        if now.target < pc:
            steps += 1
            if steps > budget:
                return OUT_OF_STEPS, steps, pc, 0, -1
        pc = int(now.target)


@allocation_free
def _link(library: Library, table: Table, words: Any, stack: Any, added: Any) -> int:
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
            source = _unsigned(start + offset)
            place = _unsigned(head + offset if offset < head_size else pc + offset - head_size)
            for word in range(len(WORDS)):
                words[place, word] = library.words[source, word] + added[library.tags[source, word]]
        pc += tail_size
        if last:
            return int(pc)


@inline
def _mix(fingerprint: Any, value: Any) -> Any:
    return (fingerprint ^ (fingerprint >> np.uint64(29)) ^ np.uint64(value)) * np.uint64(
        0x9E3779B97F4A7C15
    )


@kernel
def run_programs(
    library: Library,
    inputs: Inputs,
    tables: Tables,
    runs: Runs,
    linked: NDArray[np.bool_],
    code: Any,
    words: NDArray[np.int32],
    start: int,
    stop: int,
    time_up: Flag,
) -> None:
    """Run normalized tables `start` to `stop`. `code` and `words` are one scratch buffer."""
    privates = (tables.shape[1] + 1) * library.templates[:, PRIVATES].max()
    r = np.concatenate((library.registers, np.zeros(privates, np.int64)))
    lists, offsets = library.lists, inputs.offsets
    heap = np.empty(len(lists) * offsets[-1], np.int64)
    stack = np.empty((tables.shape[1] + 1, 4), np.int64)
    added = np.zeros(LEAF + library.leaves.shape[1] * library.leaves.shape[3], np.int64)
    tally = np.empty(runs.counts.shape[1], np.int64)
    named = inputs.registers.shape[1]

    for program in range(start, stop):
        size = _link(library, tables[program], words, stack, added)
        linked[program] = size > 0
        if size == 0:
            continue
        tally[:] = 0
        fingerprint, given_up = np.uint64(1), False
        for case in range(len(inputs.budgets)):
            if time_up[0]:
                return
            room = offsets[case + 1] - offsets[case]
            for register in range(named):
                r[register] = inputs.registers[case, register]
            for which in range(len(lists)):
                for cell in range(r[lists[which]]):
                    at = which * room + cell
                    heap[_unsigned(at)] = inputs.cells[_unsigned(len(lists) * offsets[case] + at)]

            status, steps, pc, value, result = TOO_BIG, 0, 0, 0, -1
            if inputs.budgets[case] >= 0:
                budget = 0 if given_up else inputs.budgets[case]
                status, steps, pc, value, result = _execute(code, r, heap, room, budget, tally)
                given_up |= inputs.give_up and status == OUT_OF_STEPS
            if status != OK:
                value, result = 0, library.shown

            # A program that has returned early cannot be carried on as one that has not.
            digest = _mix(np.uint64(value), 2 * status + (pc == size))
            for register in range(named):
                digest = _mix(digest, r[register])
            for which in range(len(lists)):
                length = r[lists[which]]
                if lists[which] == result:
                    value = length
                for cell in range(length):
                    element = heap[_unsigned(which * room + cell)]
                    digest = _mix(digest, element)
                    if lists[which] == result:
                        runs.cells[program, _unsigned(offsets[case] + cell)] = element
            fingerprint = _mix(fingerprint, digest)
            runs.status[program, case] = status
            runs.values[program, case] = value
            runs.steps[program, case] = steps
            tally[STEPS] += steps
        runs.fingerprints[program] = fingerprint
        for counter in range(runs.counts.shape[1]):
            runs.counts[program, counter] = tally[counter]
