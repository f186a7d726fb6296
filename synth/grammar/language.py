"""A grammar fitted to a frame: which tables there are, and which program each one spells."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from inspect import unwrap
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth.contract import Space, Table, Tables
from synth.grammar.fitting import fitted
from synth.grammar.fragment import MAX_DEPTH, parse_expression, parse_fragment
from synth.grammar.frame import Frame
from synth.grammar.model import Action, Grammar
from synth.grammar.sketch.inlining import inlined
from synth.grammar.sketch.writing import Filling
from synth.source import syntax
from synth.support.errors import InputError, unknown
from synth.support.kernels import kernel

END = 0
MAX_ACTIONS = 200
MAX_ROWS = 200

Decorator = Callable[[int, list[ast.stmt]], list[ast.stmt]]
"""Given an action's number and its filled statements, returns the statements to use."""


class Language:
    """Action 0 is `end`, and the grammar's own follow in order, for one gap after another.

    `constants` join a sketch's own literals, and each is also a domain under its name. With
    `one_for_each_gap`, the first action is for the first gap alone, and so on.
    """

    def __init__(
        self,
        grammar: Grammar,
        frame: Frame,
        *,
        rows: int,
        constants: Mapping[str, Sequence[Any]] = {},
        one_for_each_gap: bool = False,
    ) -> None:
        if not 1 <= rows <= MAX_ROWS:
            raise InputError(f"a program may have 1 to {MAX_ROWS} rows, not {rows}")
        if not 1 <= len(grammar.actions) <= MAX_ACTIONS:
            size = len(grammar.actions)
            raise InputError(
                f"grammar {grammar.name!r} has {size} actions; it needs 1 to {MAX_ACTIONS}"
            )
        self.grammar, self.frame = grammar, frame
        if repeated := _repeated(grammar.actions):
            raise repeated.mistake("that name is built in, or already taken")
        if one_for_each_gap:
            pairs = zip(grammar.actions, frame.gaps, strict=True)
            by_gap = [[parse_fragment(action, gap, grammar.domains)] for action, gap in pairs]
        else:
            by_gap = fitted(grammar, frame, constants)
        numbered = [(gap, fragment) for gap, own in enumerate(by_gap) for fragment in own]
        self.fragments = {number: fragment for number, (_, fragment) in enumerate(numbered, 1)}
        self.gap_of = np.array([-1, *(gap for gap, _ in numbered)], np.int32)
        """[action]: the gap that it fills."""
        self.names = ["end"]
        self.names += [one.action.name + f"@{gap + 1}" * (gap > 0) for gap, one in numbered]

        fragments = self.fragments.items()
        holes = max(len(fragment.holes) for _, fragment in fragments)
        choices = np.ones((len(self.names), holes), np.int32)
        for number, fragment in fragments:
            choices[number, : len(fragment.holes)] = [len(own) for own in fragment.holes.values()]
        blocks = tuple(number for number, fragment in fragments if fragment.encloses is not None)
        weights = (1, *(fragment.action.weight for _, fragment in fragments))
        self.space = Space(rows, choices, weights=weights, blocks=blocks, blank=bool(frame.source))

    def table(self, *rows: str) -> Table:
        """The table for rows such as `"swap: i, j + 1"` and `"end"`."""
        table = np.zeros((max(len(rows), self.space.rows), self.space.shape[1]), np.int32)
        for row, line in zip(table, rows, strict=False):
            action, _, chosen = line.partition(":")
            if action not in self.names:
                raise unknown("action", action, self.names)
            row[0] = self.names.index(action)
            holes = self.fragments[row[0]].holes.values() if row[0] else ()
            texts = syntax.expression(f"[{chosen}]").elts  # type: ignore[attr-defined]
            for column, (choices, text) in enumerate(zip(holes, texts, strict=True), 1):
                row[column] = [syntax.same(choice, text) for choice in choices].index(True)
        return table

    def normalize(self, tables: Tables) -> Tables:
        """The same programs without the rows that do nothing, and with every choice in range.

        Those rows are a surplus `end`, and any action that would nest past the cap. The rows are
        in the order of their gaps, and a gap's blocks end before the next gap's rows.
        """
        tables = np.ascontiguousarray(tables, np.int32)
        if tables.shape[2:] != self.space.shape[1:]:
            raise InputError(f"tables of shape {tables.shape} do not fit {self.space.shape}")
        grouped, normalize = _grouped, _normalize
        if len(tables) == 1:  # As plain Python, so that showing a program loads no kernel.
            grouped, normalize = unwrap(grouped), unwrap(normalize)
        if len(self.frame.gaps) > 1:
            tables = grouped(tables, self.gap_of, self.space.opens)
        return normalize(tables, self.space.choices, self._depths, MAX_DEPTH)

    @cached_property
    def _depths(self) -> NDArray[np.int32]:
        """[action, (how deep it reaches, how deep its block lies or -1)]"""
        depths = [
            (
                fragment.gap.depth + fragment.reach,
                -1 if fragment.encloses is None else fragment.encloses,
            )
            for fragment in self.fragments.values()
        ]
        return np.array([(0, -1), *depths], np.int32)

    def statements(self, table: Table, decorate: Decorator | None = None) -> list[ast.stmt]:
        """Those that the table spells, without the frame. A line `...` parts gap from gap."""
        normal = self.normalize(table[None])[0]
        # An `end` belongs to the gap of the action above it.
        owners = np.maximum.accumulate(self.gap_of[normal[:, 0]])
        return joined(
            self._body(iter(normal[owners == at].tolist()), gap.reserved.union(gap.types), decorate)
            for at, gap in enumerate(self.frame.gaps)
        )

    def _body(
        self, rows: Iterator[list[int]], in_use: frozenset[str], decorate: Decorator | None
    ) -> list[ast.stmt]:
        def block(taken: frozenset[str]) -> list[ast.stmt]:
            statements: list[ast.stmt] = []
            for action, *choices in rows:
                if action == END:
                    break
                fragment = self.fragments[action]
                fresh = _fresh_names(fragment.private, taken)
                filled = fragment.fill(choices)
                if fresh:
                    filled = syntax.rename(filled, fresh)
                if decorate:
                    filled = decorate(action, filled)
                if fragment.encloses is not None:
                    inner = block(taken.union(fragment.private, fresh.values()))
                    filled = syntax.rewrite(filled, _put_in_block(inner))
                statements += filled
            return statements

        return block(in_use)

    def source(self, statements: list[ast.stmt], *, demo: bool = True) -> str:
        """The sketch with the statements in its gaps, and only the spare variables that they need.

        Without its `demo` code, it does nothing but define the entry when it is run.
        """
        writer = self.frame.writer if demo else self.frame.runnable_writer
        return writer.write(self._fillings(statements))

    def tidy_source(self, statements: list[ast.stmt]) -> str:
        """The same for people to read, with intermediate values written inline."""
        frame = self.frame
        return frame.writer.write(inlined(frame.functions, frame.gaps, self._fillings(statements)))

    def _fillings(self, statements: list[ast.stmt]) -> list[Filling]:
        return [
            Filling(body, parse_expression(gap.value, "the value") if gap.value else None)
            for gap, body in zip(self.frame.gaps, parted(statements), strict=True)
        ]

    def render(self, table: Table) -> str:
        return self.source(self.statements(table))


def lengths(tables: Tables) -> NDArray[np.int64]:
    """[program]: how many rows each normalized table has, not counting `end`."""
    return np.asarray(np.count_nonzero(tables[..., 0], axis=-1))


def joined(bodies: Iterable[list[ast.stmt]]) -> list[ast.stmt]:
    """The statements of several gaps as one list."""
    return [one for body in bodies for one in (ast.Expr(ast.Constant(...)), *body)][1:]


def parted(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    """The inverse of `joined`."""
    bodies: list[list[ast.stmt]] = [[]]
    for statement in statements:
        if syntax.is_body(statement):
            bodies.append([])
        else:
            bodies[-1].append(statement)
    return bodies


def _repeated(actions: Sequence[Action]) -> Action | None:
    names = ["end", *(action.name for action in actions)]
    return next((one for at, one in enumerate(actions, 1) if one.name in names[:at]), None)


def _put_in_block(inner: list[ast.stmt]) -> Callable[[ast.AST], syntax.Replacement]:
    return lambda node: inner if syntax.is_body(node) else None


def _fresh_names(private: frozenset[str], taken: frozenset[str]) -> dict[str, str]:
    """New names for the private ones that the sketch or an enclosing block is using."""
    fresh: dict[str, str] = {}
    for old in sorted(private & taken):
        used = taken.union(private, fresh.values())
        fresh[old] = next(new for n in count(2) if (new := f"{old}{n}") not in used)
    return fresh


@kernel
def _grouped(tables: Tables, gap_of: NDArray[np.int32], opens: NDArray[np.bool_]) -> Tables:
    """Each gap's rows together, with its blocks ended. Rows that no longer fit are lost."""
    grouped, rows = np.zeros_like(tables), tables.shape[1]
    owners, open_blocks = np.empty(rows, np.int32), np.empty(rows, np.int32)
    for program in range(len(tables)):
        blocks = kept = 0
        for row in range(rows):
            action = tables[program, row, 0] % len(gap_of)
            owners[row] = gap_of[action]
            if opens[action]:
                open_blocks[blocks] = owners[row]
                blocks += 1
            elif action == END and blocks:
                blocks -= 1
                owners[row] = open_blocks[blocks]
        for gap in range(gap_of[-1] + 1):
            for row in range(rows):
                if owners[row] == gap and kept < rows:
                    for column in range(tables.shape[2]):
                        grouped[program, kept, column] = tables[program, row, column]
                    kept += 1
            for block in range(blocks):
                kept += open_blocks[block] == gap
    return grouped


@kernel
def _normalize(
    tables: Tables, choices: NDArray[np.int32], depths: NDArray[np.int32], max_depth: int
) -> Tables:
    normal = np.zeros_like(tables)
    depth_inside = np.zeros(tables.shape[1] + 1, np.int64)  # [number of open blocks]
    for program in range(len(tables)):
        kept = blocks = 0
        for row in range(tables.shape[1]):
            action = tables[program, row, 0]
            if not 0 <= action < len(choices):
                action %= len(choices)
            if action == END:
                kept += blocks > 0
                blocks -= blocks > 0
            elif depth_inside[blocks] + depths[action, 0] <= max_depth:
                normal[program, kept, 0] = action
                for hole in range(choices.shape[1]):
                    choice, size = tables[program, row, hole + 1], choices[action, hole]
                    normal[program, kept, hole + 1] = (
                        choice if 0 <= choice < size else choice % size
                    )
                kept += 1
                if depths[action, 1] >= 0:
                    depth_inside[blocks + 1] = depth_inside[blocks] + depths[action, 1]
                    blocks += 1
    return normal
