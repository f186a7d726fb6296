"""Running one linked program on one case."""

from typing import Any

from synth.evaluator.machine import floats, integers, lists, numerals, ops, sequences, texts
from synth.evaluator.machine.characters import Characters
from synth.evaluator.machine.memory import (
    ADDRESS,
    CAPACITY,
    COMPARED,
    DEPTH,
    ERROR,
    LENGTH,
    LIMIT,
    LIST,
    OK,
    OUT_OF_STEPS,
    STACK,
    STATUS,
    SWAPPED,
    TEXT,
    TOO_BIG,
    WORK,
    Heap,
    extent,
    keep,
    release,
    signed,
    text_at,
    trace,
    unsigned,
)
from synth.evaluator.machine.pointers import Words, copy, stay_apart
from synth.evaluator.machine.sequences import order, order_floats
from synth.support.kernels import allocation_free, without_call

STEPS, COMPARISONS, SWAPS = range(3)
"""The first columns of the counts. Action N has column SWAPS + N."""
MOST_NESTED_CALLS = 900
"""A deeper run is out of steps. CPython gives up at about 1,000."""
STACK_SIZE = 2**17
"""The registers below 0, where calls keep what they will need afterwards."""


@allocation_free
def _apply(heap: Heap, op: int, when: int, a: int, b: int, c: int, d: int) -> int:
    stay_apart()
    if op == ops.BRANCH_VALUES:
        return sequences.compare(heap, when, a, b)
    if op < ops.SLICE:
        return floats.apply(heap, op, when, a, b)
    if op < ops.NEW_LIST:
        return sequences.apply(heap, op, when, a, b, c, d)
    if op < ops.CHARACTER:
        return lists.apply(heap, op, when, a, b, c, d)
    return numerals.write(heap, when, a) if op == ops.WRITE_NUMBER else numerals.read(heap, when, a)


@without_call
def _cell(heap: Heap, header: int, index: int) -> int:
    """Its address, or -1."""
    address, length = extent(heap, LIST, header)
    index += length if index < 0 else 0
    return address + index if unsigned(index) < unsigned(length) else -1


@without_call
def _is_taken(heap: Heap, when: int, outcome: int) -> bool:
    taken = when & outcome != 0
    if when & ops.TRACED:
        trace(heap, taken)
    return taken


@allocation_free
def _skip_turns(now: Any, r: Words, heap: Heap, most: int) -> tuple[int, int]:
    """FOR_WHERE. Returns its turns, and 1 if a cell passed, 0 if none did, or -1 for an error."""
    stay_apart()
    x, stop, stride, other = r[now.xp], r[now.yp], r[now.extra], r[now.yq]
    address, length = extent(heap, LIST, r[now.xq])
    turns = found = 0
    while (x < stop if stride > 0 else x > stop) and turns <= most:
        place = x + length if x < 0 else x
        x, turns = x + stride, turns + 1
        if unsigned(place) >= unsigned(length):
            found = -1
            break
        if now.when & order(heap[address + place], other):
            found = 1
            break
    if turns:
        r[now.dest], r[now.xp] = x - stride, x
    return turns, found


@allocation_free
def execute(
    code: Any, r: Words, heap: Heap, table: Characters | None, budget: int
) -> tuple[int, int, int]:
    """Returns the status, the steps that are left, and the place after the last instruction.

    Without a table, Numba leaves out all that a program over integers does not need. Nothing in
    here has a loop of its own, since that would push `pc` out of the processor's registers.
    """
    stay_apart()
    pc, left = 0, budget
    while True:
        now = code[unsigned(pc)]
        pc += 1
        op = now.op
        if op == ops.FOR_NEXT:  # the commonest by far, and it needs no terms
            x, y, stride = r[now.xp], r[now.yp], r[now.extra]
            if x < y if stride > 0 else x > y:
                r[now.dest], r[now.xp] = x, x + stride
                left -= 1
                if left < 0:
                    return OUT_OF_STEPS, left, pc
                pc = int(now.target)
            continue
        now.runs += 1
        left -= now.action != 0
        x = r[now.xp] + now.xs * r[now.xq]
        y = r[now.yp] + now.ys * r[now.yq]

        if op == ops.BRANCH:
            heap[COMPARED] += now.extra
            if not _is_taken(heap, now.when, order(x, y)):
                continue
        elif op == ops.FOR_START:
            if r[now.extra] == 0:
                return ERROR, left, pc
            if max(abs(x), abs(y)) >= LIMIT:
                return TOO_BIG, left, pc
            r[now.dest], r[now.dest + 1], pc = x, y, int(now.target)
            continue
        elif op == ops.BRANCH_INSIDE:
            outcome = ops.UNORDERED
            if (x | y) >= 0 and max(x, y) < r[now.dest]:
                address, length = extent(heap, LIST, r[now.extra])
                if max(x, y) >= length:
                    return ERROR, left, pc
                heap[COMPARED] += 1
                outcome = order(heap[address + x], heap[address + y])
            if not _is_taken(heap, now.when, outcome):
                continue
        elif op == ops.BRANCH_CELLS:
            x, y = _cell(heap, r[now.extra], x), _cell(heap, r[now.extra], y)
            if (x | y) < 0:
                return ERROR, left, pc
            heap[COMPARED] += 1
            if not _is_taken(heap, now.when, order(heap[x], heap[y])):
                continue
        elif op == ops.BRANCH_CELL:
            x = _cell(heap, r[now.extra], x)
            if x < 0:
                return ERROR, left, pc
            heap[COMPARED] += 1
            if not _is_taken(heap, now.when, order(heap[x], y)):
                continue
        elif op == ops.SWAP:
            x, y = _cell(heap, r[now.extra], x), _cell(heap, r[now.extra], y)
            if (x | y) < 0:
                return ERROR, left, pc
            heap[x], heap[y] = heap[y], heap[x]
            heap[SWAPPED] += 1
            continue
        elif op == ops.LOAD:
            x = _cell(heap, r[now.extra], x)
            if x < 0:
                return ERROR, left, pc
            r[now.dest] = heap[x]
            continue
        elif op == ops.STORE:
            x = _cell(heap, r[now.extra], x)
            if x < 0:
                return ERROR, left, pc
            heap[x] = y
            continue
        elif op == ops.INSERT:
            header = r[now.extra]
            length = heap[header + LENGTH]
            if x >= length and length < heap[header + CAPACITY]:
                heap[heap[header + ADDRESS] + length], heap[header + LENGTH] = y, length + 1
            elif not lists.insert(heap, header, x, y):
                return TOO_BIG, left, pc
            continue
        elif op == ops.NEXT:
            address, length = extent(heap, signed(now.when), r[now.extra])
            if unsigned(x) < unsigned(length):
                r[now.dest] = text_at(address + x, 1) if now.when == TEXT else heap[address + x]
                r[now.xp] = x + y
                continue
        elif op == ops.EACH:
            address, length = extent(heap, signed(now.when), r[now.extra])
            if unsigned(x) >= unsigned(length):
                continue
            r[now.yq] = x
            r[now.dest] = text_at(address + x, 1) if now.when == TEXT else heap[address + x]
            r[now.xp] = x + y
        elif op == ops.MOVE:
            r[now.dest] = x
            continue
        elif op == ops.ADD:
            if abs(x + y) >= LIMIT:
                return TOO_BIG, left, pc
            r[now.dest] = x + y
            continue
        elif op == ops.LENGTH:
            r[now.dest] = extent(heap, signed(now.when), x)[1]
            continue
        elif op == ops.TURN:
            left -= 1
            if left < 0:
                return OUT_OF_STEPS, left, pc
            continue
        elif op == ops.FOR_WHERE:
            turns, found = _skip_turns(now, r, heap, max(left, 0))
            left -= turns
            cut_off = turns > 0 and left < 0
            heap[COMPARED] += now.xs * (turns - (cut_off or found < 0))
            if cut_off or found < 0:
                return OUT_OF_STEPS if cut_off else ERROR, left, pc
            trace(heap, turns)
            pc = int(now.target) if found else pc
            continue
        elif op == ops.CALL:
            left -= 1
            if left < 0 or heap[DEPTH] == MOST_NESTED_CALLS:
                return OUT_OF_STEPS, left, pc
            r[heap[STACK]], pc = pc, int(now.target)
            heap[STACK], heap[DEPTH] = heap[STACK] + 1, heap[DEPTH] + 1
            r[now.extra], r[now.extra + 1] = x, y
            if now.when:
                copy(r, now.dest, r, now.extra + 2, now.when)
            continue
        elif op == ops.RETURN:
            if heap[DEPTH] == 0:
                return OK, left, pc
            heap[STACK], heap[DEPTH] = heap[STACK] - 1, heap[DEPTH] - 1
            pc = r[heap[STACK]]
            dest = code[unsigned(pc - 1)].dest
            if now.when == 1:
                r[dest] = r[now.extra]
            elif now.when:
                copy(r, now.extra, r, dest, now.when)
            continue
        elif op == ops.SAVE:
            count = signed(now.extra) - signed(now.dest)
            if heap[STACK] + count > -MOST_NESTED_CALLS:  # Calls need the rest.
                return TOO_BIG, left, pc
            copy(r, now.dest, r, heap[STACK], count)
            heap[STACK] += count
            continue
        elif op == ops.RESTORE:
            count = signed(now.extra) - signed(now.dest)
            heap[STACK] -= count
            copy(r, heap[STACK], r, now.dest, count)
            continue
        elif op == ops.RELEASE:
            r[now.dest] = release(heap, x)
            continue
        elif op == ops.KEEP:
            keep(heap, x)
            continue
        elif op == ops.TRACE:
            trace(heap, x)
            continue
        elif op == ops.STOP:
            return signed(now.when), left, pc
        elif op >= ops.BRANCH_VALUES:
            outcome = 0
            if table is not None:
                if op <= ops.BRANCH_FLOATS:
                    heap[COMPARED] += now.extra
                    if op == ops.BRANCH_FLOATS:
                        outcome = order_floats(x, y)
                    else:
                        outcome = _apply(heap, signed(op), signed(now.dest), x, y, x, y)
                elif op == ops.CONCATENATE:
                    r[now.dest] = sequences.concatenate(heap, signed(now.when), x, y)
                elif op == ops.HOLD_INTEGER:
                    r[now.dest] = floats.hold(heap, x)
                elif op <= ops.TRUE_DIVIDE:
                    r[now.dest] = floats.arithmetic(heap, signed(op), x, y)
                else:
                    variant, c, d = signed(now.when), r[now.extra], r[now.target]
                    if ops.CHARACTER <= op < ops.WRITE_NUMBER:
                        r[now.dest] = texts.apply(heap, table, signed(op), variant, x, y, c, d)
                    else:
                        r[now.dest] = _apply(heap, signed(op), variant, x, y, c, d)
            if heap[STATUS] or heap[WORK] < 0:
                return heap[STATUS] or TOO_BIG, left, pc
            if not (outcome and _is_taken(heap, now.when, outcome)):
                continue
        else:
            is_defined, value = integers.apply(signed(op), x, y)
            if not is_defined or abs(value) >= LIMIT:
                return TOO_BIG if is_defined else ERROR, left, pc
            r[now.dest] = value
            continue

        # Only taken branches get here. Loops test at the bottom, so going back is a turn.
        is_turn = now.target < pc
        left -= is_turn
        if left < 0 and is_turn:
            return OUT_OF_STEPS, left, pc
        pc = int(now.target)
