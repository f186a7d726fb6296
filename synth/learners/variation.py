"""Small random edits to tables, for the learners that search by changing what they have."""

import numpy as np
from numpy.typing import NDArray

from synth.compiled import inline, kernel
from synth.contract import Space, Table, Tables

NEW_HOLE, NEW_ROW, NEW_ACTION, INSERT, COPY, DELETE, MOVE, RENAME = range(8)

# How often each kind of edit is drawn.
_SEQUENCE_ODDS = np.cumsum([0.30, 0.10, 0.06, 0.22, 0.05, 0.15, 0.08, 0.04])
_FIXED_ROW_ODDS = np.cumsum([0.3, 0.7])


def mutate(tables: Tables, space: Space, rng: np.random.Generator, *, edits: float = 1.5) -> Tables:
    """Copies of the tables, each edited at least once and `edits` times on average."""
    children = np.array(tables, dtype=np.int32, order="C")
    opens = np.zeros(space.actions, np.bool_)
    opens[list(space.blocks)] = True
    odds = _SEQUENCE_ODDS if space.sequence else _FIXED_ROW_ODDS
    _mutate(children, space.choices, opens, space.sequence, odds, 1 - 1 / edits, rng)
    return children


@inline
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)


@kernel
def _insert_blank(table: Table, at: int) -> None:
    for row in range(len(table) - 1, at - 1, -1):
        for column in range(table.shape[1]):
            table[row, column] = table[row - 1, column] if row > at else 0


@kernel
def _delete(table: Table, at: int) -> None:
    for row in range(at, len(table)):
        for column in range(table.shape[1]):
            table[row, column] = table[row + 1, column] if row + 1 < len(table) else 0


@kernel
def _matching_end(table: Table, opens: NDArray[np.bool_], at: int) -> int:
    depth = 0
    for row in range(at, len(table)):
        depth += opens[table[row, 0]] - (table[row, 0] == 0)
        if depth == 0:
            return row
    return len(table)


@kernel
def _mutate(
    tables: Tables,
    choices: NDArray[np.int32],
    opens: NDArray[np.bool_],
    sequence: bool,
    odds: NDArray[np.float64],
    again: float,
    rng: np.random.Generator,
) -> None:
    rows, columns = tables.shape[1:]
    held = np.empty(columns, np.int32)
    for table in tables:
        while True:
            length = rows
            while sequence and length > 1 and table[length - 1, 0] == 0:
                length -= 1
            draw, edit = rng.random(), 0
            while edit < len(odds) - 1 and draw > odds[edit]:
                edit += 1
            at = _below(length, rng)
            hole = _below(columns - 1, rng)
            for _ in range(columns - 1):
                if choices[table[at, 0], hole] == 1:
                    hole = (hole + 1) % (columns - 1)
            size = choices[table[at, 0], hole] if columns > 1 else 1
            if size == 1 and edit in (NEW_HOLE, RENAME):
                edit = NEW_ROW

            if edit == NEW_HOLE:
                table[at, hole + 1] = (table[at, hole + 1] + 1 + _below(size - 1, rng)) % size
            elif edit == RENAME:
                # Holes of one size usually share a domain: change every use of the value at once.
                old, new = table[at, hole + 1], _below(size, rng)
                for row in range(length):
                    for other in range(columns - 1):
                        if choices[table[row, 0], other] == size and table[row, other + 1] == old:
                            table[row, other + 1] = new
            elif edit == DELETE:
                if opens[table[at, 0]] and rng.random() < 0.8:
                    _delete(table, _matching_end(table, opens, at))
                _delete(table, at)
            else:
                for column in range(columns):
                    held[column] = table[at, column]
                if edit == MOVE:
                    _delete(table, at)
                if edit in (INSERT, COPY, MOVE):
                    # Past the last row lie the places outside the blocks that are still open.
                    at = min(_below(length + 1 + (opens.any() and edit != MOVE), rng), rows - 1)
                    _insert_blank(table, at)
                if edit not in (COPY, MOVE):
                    held[0] = _below(len(choices), rng)
                keep_holes = edit in (NEW_ACTION, MOVE) or (edit == COPY and rng.random() < 0.5)
                table[at, 0] = held[0]
                for other in range(columns - 1):
                    size = choices[held[0], other]
                    table[at, other + 1] = (
                        held[other + 1] % size if keep_holes else _below(size, rng)
                    )
                if edit == INSERT and opens[held[0]] and rng.random() < 0.5:
                    _insert_blank(table, at + 2 + _below(max(length - at, 1), rng))
            if rng.random() >= again:
                break
