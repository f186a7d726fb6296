"""The one kernel, which runs a batch of programs on a set of cases."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables
from synth.evaluator.machine import floats
from synth.evaluator.machine.characters import Characters
from synth.evaluator.machine.fingerprints import mix, mix_value, mix_variables
from synth.evaluator.machine.interpreter import COMPARISONS, STACK_SIZE, STEPS, SWAPS, execute
from synth.evaluator.machine.linking import Library, Scratch, link
from synth.evaluator.machine.memory import (
    ADDRESS,
    ADDRESS_SHIFT,
    CAPACITY,
    COMPARED,
    COMPOUND,
    DEPTH,
    END,
    ERROR,
    FIRST_ADDRESS,
    FLOAT,
    HEADER_SIZE,
    KEPT,
    LASTING,
    LENGTH,
    LIST,
    LONGEST,
    MARK,
    NONE,
    OK,
    OUT_OF_STEPS,
    PATH,
    RUN,
    STACK,
    STATUS,
    SWAPPED,
    TEXT,
    TOO_BIG,
    TOP,
    WORK,
    Heap,
    extent,
    unsigned,
)
from synth.evaluator.machine.pointers import Words, copy, first_word
from synth.spec.datatypes import END_OF_STRING
from synth.support.deadline import Flag
from synth.support.kernels import Function, allocation_free, kernel, without_call

LIMITS = np.dtype([(name, np.int64) for name in ("steps", "room", "longest", "cells", "work")])
"""What one run may use. `steps` is -1 where the input itself is beyond the machine."""


class Inputs(NamedTuple):
    registers: NDArray[np.int64]  # [case, named register]; that of a list holds its length
    text: NDArray[np.int64]  # [cell]: that of every case, which goes at FIRST_ADDRESS
    cells: NDArray[np.int64]  # [cell]: every case's lists. A list of lists has their lengths first
    starts: NDArray[np.int64]  # [case]: where its lists start in `cells`
    limits: NDArray[np.void]  # [case]: LIMITS
    offsets: NDArray[np.int64]  # [slot + 1]: where it starts in `Runs.cells`
    give_up: bool


class Runs(NamedTuple):
    """What a batch of programs did on a set of cases."""

    status: NDArray[np.uint8]
    """[program, case]"""
    values: NDArray[np.int64]
    """[program, slot]: the word of a result, which for a text or a list is how many cells it has.
    The slots are each case's first result, then each case's second, and so on."""
    cells: NDArray[np.int64]
    """[program, cell]: the texts and lists returned; a slot's starts at `Cases.offsets[slot]`.
    Where the result is a parameter, a run that fails leaves that list as it then was."""
    steps: NDArray[np.int64]
    """[program, case]: runs of actions, turns of loops, and calls of a sketch's functions."""
    counts: NDArray[np.int64]
    """[program, counter]: totals over the cases, in the order of `Evaluator.counters`."""
    fingerprints: NDArray[np.uint64]
    """[program]: a hash of how each run ended, and of every variable and list at that time.
    For a sketch, the decisions of its written part take the place of the variables: which way each
    test went, and which cells it changed."""


@without_call
def _lay_list(heap: Heap, header: int, cells: Words, source: int, length: int, room: int) -> int:
    """Returns the address after its room."""
    address = header + HEADER_SIZE
    heap[header + LENGTH], heap[header + ADDRESS], heap[header + CAPACITY] = length, address, room
    copy(cells, source, heap, address, length)
    return address + room


@without_call
def _start(library: Library, inputs: Inputs, case: int, r: Words, heap: Heap) -> None:
    """Set the named registers, and lay the case's lists out on an empty heap."""
    limits, source = inputs.limits[unsigned(case)], inputs.starts[unsigned(case)]
    top, cells = heap[LASTING], first_word(inputs.cells)
    copy(first_word(inputs.registers), case * len(library.kinds), r, 0, len(library.kinds))
    for which in range(len(library.lists)):
        register = unsigned(library.lists[which])
        length, address, r[register] = r[register], top + HEADER_SIZE, top
        top, source = _lay_list(heap, top, cells, source, length, limits.room), source + length
        if library.kinds[register] == LIST + COMPOUND:
            for row in range(address, address + length):
                size, heap[row] = heap[row], top
                top, source = _lay_list(heap, top, cells, source, size, size), source + size
    heap[STATUS], heap[TOP], heap[END] = OK, top, top + limits.cells
    heap[LONGEST], heap[WORK] = limits.longest, limits.work
    heap[MARK] = heap[KEPT] = heap[PATH] = heap[DEPTH] = 0
    heap[STACK], heap[RUN] = -STACK_SIZE, heap[RUN] + 1


@without_call
def _write_out(heap: Heap, kind: int, word: int, cells: Any, start: int, stop: int) -> int:
    """Returns the number of cells written, or -1 if they do not fit."""
    address, length = extent(heap, kind, word)
    if length > stop - start:
        return -1
    if kind != LIST + TEXT:
        copy(heap, address, cells, start, length)
        for cell in range(start, start + length if kind == LIST + FLOAT else start):
            cells[cell] = floats.word_of(floats.value_of(cells[cell]))
        return length
    at = start
    for part in range(address, address + length):
        first, size = extent(heap, TEXT, heap[part])
        if size >= stop - at:
            return -1
        copy(heap, first, cells, at, size)
        cells[at + size] = END_OF_STRING
        at += size + 1
    return at - start


@allocation_free
def _run_cases(
    library: Library,
    characters: Characters | None,
    inputs: Inputs,
    code: Any,
    r: Words,
    heap: Heap,
    runs: Runs,
    program: int,
    time_up: Flag,
) -> None:
    tally, cells, cases = runs.counts[program], first_word(runs.cells[program]), len(inputs.limits)
    fingerprint, given_up = np.uint64(1), False
    heap[COMPARED] = heap[SWAPPED] = 0
    for case in range(cases):
        if time_up[0]:
            return
        _start(library, inputs, case, r, heap)
        status, steps, pc, budget = TOO_BIG, 0, 0, inputs.limits[case].steps
        if budget >= 0:
            budget = 0 if given_up else budget
            status, left, pc = execute(code, r, heap, characters, budget)
            steps = budget - left
            given_up |= inputs.give_up and status == OUT_OF_STEPS
            status = ERROR if status == OK and r[code[pc - 1].extra] == NONE else status

        if library.is_written:
            digest = mix(np.uint64(status), heap[PATH])
        else:  # A program that has returned early cannot be carried on as one that has not.
            digest = mix_variables(np.uint64(2 * status + (pc == len(code))), library, r, heap)
        first = int(code[pc - 1].extra) if status == OK else library.shown
        for result in range(len(library.results) if first >= 0 else 0):
            kind, word, slot = library.results[result], r[first + result], result * cases + case
            if kind >= LIST and first < len(library.kinds) and not library.is_written:
                digest = mix(digest, first)  # A variable, mixed in already.
            else:
                digest = mix_value(digest, heap, kind, word)
            if kind == FLOAT:
                word = floats.word_of(floats.value_of(word))
            elif kind >= TEXT:
                word = _write_out(
                    heap, kind, word, cells, inputs.offsets[slot], inputs.offsets[slot + 1]
                )
                if word < 0:
                    status, word = status or TOO_BIG, 0
            runs.values[program, slot] = word
        fingerprint = mix(fingerprint, digest)
        runs.status[program, case] = status
        runs.steps[program, case] = steps
        tally[STEPS] += steps
    for now in code:
        tally[SWAPS + now.action] += now.runs
    tally[COMPARISONS], tally[SWAPS] = heap[COMPARED], heap[SWAPPED]
    runs.fingerprints[program] = fingerprint


@without_call
def _copy_row(array: Any, source: int, destination: int) -> None:
    words, size = first_word(array), array.shape[1]
    for column in range(size):
        words[destination * size + column] = words[source * size + column]


def _named_for_this_folder(function: Function) -> Function:
    """Numba's cache notices a change only to a kernel's own file, or to its name."""
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
    function.__qualname__ += f"_{hashlib.sha256(sources).hexdigest()[:12]}"
    return function


@kernel
@_named_for_this_folder
def run_programs(
    library: Library,
    characters: Characters | None,
    inputs: Inputs,
    tables: Tables,
    alike: NDArray[np.intp],
    runs: Runs,
    linked: NDArray[np.bool_],
    code: Any,
    words: NDArray[np.int32],
    registers: NDArray[np.int64],
    cells: NDArray[np.int64],
    start: int,
    stop: int,
    time_up: Flag,
) -> None:
    """Run normalized tables `start` to `stop`. `code` and `words` are one scratch buffer.

    `alike` says, for each of those, which of them is the first with its table.
    `registers` has room for the stack before the library's. The heap's `cells` already hold the
    text of the inputs, and then that of the library.
    """
    r, heap = first_word(registers[STACK_SIZE:]), first_word(cells)
    copy(first_word(library.registers), 0, r, 0, len(library.registers))
    heap[LASTING] = FIRST_ADDRESS + len(inputs.text) + len(library.text)
    for register in library.texts:
        r[register] += (FIRST_ADDRESS + len(inputs.text)) << ADDRESS_SHIFT
    scratch = Scratch(
        words,
        np.zeros(library.first_piece + len(library.pieces), np.int64),
        np.empty(tables.shape[1], np.int64),
        np.empty(len(library.privates), np.int64),
        np.empty((tables.shape[1], 3), np.int64),
    )
    for program in range(start, stop):
        first = start + alike[program - start]
        if first != program:
            linked[program], runs.fingerprints[program] = linked[first], runs.fingerprints[first]
            _copy_row(runs.status, first, program)
            for array in runs.values, runs.cells, runs.steps, runs.counts:
                _copy_row(array, first, program)
            continue
        size = link(library, tables[program], scratch)
        linked[program] = size > 0
        if size > 0:
            _run_cases(library, characters, inputs, code[:size], r, heap, runs, program, time_up)
        if time_up[0]:
            return
