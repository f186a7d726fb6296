"""Lowering tests, as branches."""

import ast
from abc import ABC, abstractmethod

from synth.evaluator import patterns
from synth.evaluator.lowering.assembly import ZERO, Label, Term, Word, compared_kind, kind_of
from synth.evaluator.lowering.expressions import Expressions
from synth.evaluator.lowering.values import WHOLE, Value, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.ops import ALWAYS, EQUAL, GREATER, LESS, UNORDERED
from synth.grammar.inference import type_of
from synth.grammar.types import NUMBERS, common, is_list, without_empty

_OUTCOMES = {
    ast.Lt: LESS,
    ast.LtE: LESS | EQUAL,
    ast.Eq: EQUAL,
    ast.NotEq: LESS | GREATER,
    ast.GtE: GREATER | EQUAL,
    ast.Gt: GREATER,
}
_MIRRORED = {LESS: GREATER, EQUAL: EQUAL, GREATER: LESS}


class Conditions(Expressions, ABC):
    @abstractmethod
    def _contains(self, container: ast.expr, element: ast.expr) -> Word:
        """A register that holds where it is found, or -1."""

    def branch(self, test: ast.expr, target: Label, *, when: bool) -> None:
        """Go to `target` if the truth of the test equals `when`, and otherwise fall through."""
        skip = Label()
        match test:
            case _ if (
                (guarded := patterns.guarded_comparison(test))
                and self._fused(*guarded[:2])
                and not self.counts_every_comparison
            ):
                cells, operator, bound = guarded
                outcomes = _outcomes(operator, test, when)
                self.on_cells(ops.BRANCH_INSIDE, cells, outcomes, target, self.register(bound))
            case ast.UnaryOp(ast.Not(), operand):
                self.branch(operand, target, when=not when)
            case ast.BoolOp(joiner, [*earlier, last]):
                decisive = isinstance(joiner, ast.Or)
                for operand in earlier:
                    self.branch(operand, target if decisive == when else skip, when=decisive)
                self.branch(last, target, when=when)
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
                found = Term(self._contains(right, left))
                outcomes = EQUAL | GREATER if when == isinstance(operator, ast.In) else LESS
                counted = self._counted(left, right)
                self.code.emit(ops.BRANCH, found, when=outcomes, target=target, extra=counted)
            case ast.Compare(left, [operator], [right]) if (
                pair := patterns.two_cells(left, right)
            ) and self._fused(pair, operator):
                self.on_cells(ops.BRANCH_CELLS, pair, _outcomes(operator, test, when), target)
            case ast.Compare() if tested := self.cell_test(test, when=when):
                sequence, index, other, outcomes = tested
                items = self.value(sequence).register
                x, y = self.term(index), self.term(other)
                self.code.emit(ops.BRANCH_CELL, x, y, when=outcomes, target=target, extra=items)
            case ast.Compare():
                self._compare(test, target, skip, when=when)
            case _ if self.type_of(test) in WHOLE:
                outcomes = LESS | GREATER if when else EQUAL
                self.code.emit(ops.BRANCH, self.term(test), when=outcomes, target=target)
            case _:
                self._branch_on(self.value(test), target, when=when)
        self.code.bind(skip)

    def cell_test(
        self, test: ast.expr, *, when: bool
    ) -> tuple[ast.expr, ast.expr, ast.expr, int] | None:
        """For a whole number compared with a cell: the list, index, number and cell's outcomes."""
        match test:
            case ast.Compare(left, [operator], [right]) if type(operator) in _OUTCOMES:
                outcomes = _outcomes(operator, test, when)
                mirrored = sum(_MIRRORED[each] for each in _MIRRORED if outcomes & each)
                for cell, other, wanted in (left, right, outcomes), (right, left, mirrored):
                    if (
                        isinstance(cell, ast.Subscript)
                        and self.counts_comparisons
                        and is_list(type_of(cell.value, self.types))
                        and {self.type_of(cell), self.type_of(other)} <= set(WHOLE)
                        and patterns.is_plain(test)
                    ):
                        return cell.value, cell.slice, other, wanted
        return None

    def _branch_on(self, value: Value, target: Label, *, when: bool) -> None:
        register, own = value
        if own not in NUMBERS:
            register = self.apply(ops.LENGTH, register, when=kind_of(own))
        op = ops.BRANCH_FLOATS if own == "float" else ops.BRANCH
        outcomes = ALWAYS ^ EQUAL if when else EQUAL
        self.code.emit(op, Term(register), when=outcomes, target=target)

    def _compare(self, test: ast.Compare, target: Label, skip: Label, *, when: bool) -> None:
        shared = common(*map(self.type_of, [test.left, *test.comparators]))
        if shared is None or shared != without_empty(shared):
            raise unsupported(test)
        op = ops.BRANCH_FLOATS if shared == "float" else ops.BRANCH_VALUES
        op = ops.BRANCH if shared in WHOLE else op
        left, x = test.left, self.term(test.left, shared)
        for link, (operator, right) in enumerate(zip(test.ops, test.comparators, strict=True), 1):
            y, final = self.term(right, shared), link == len(test.ops)
            outcomes = _outcomes(operator, test, when and final)
            self.code.emit(
                op,
                x,
                y,
                when=outcomes ^ (UNORDERED if isinstance(operator, ast.NotEq) else 0),
                target=skip if when and not final else target,
                dest=Word(compared_kind(shared)),
                extra=self._counted(left, right),
            )
            left, x = right, y

    def _counted(self, left: ast.expr, right: ast.expr) -> Word:
        of_cells = self.counts_comparisons and patterns.compares_cells(left, right)
        return Word(of_cells or self.counts_every_comparison)

    @property
    def counts_every_comparison(self) -> bool:
        return self.counts_comparisons and self.registers.frame.counts_every_comparison

    def _fused(self, cells: patterns.Cells, operator: ast.cmpop) -> bool:
        """Whether one instruction can compare them."""
        return type(operator) in _OUTCOMES and self.type_of(cells.sequence) == "list[int]"

    def on_cells(
        self,
        op: int,
        cells: patterns.Cells,
        when: int = 0,
        target: Label | Word = ZERO,
        dest: Word = ZERO,
    ) -> None:
        sequence = self.mutable(cells.sequence).register
        x, y = self.term(cells.first), self.term(cells.second)
        self.code.emit(op, x, y, when=when, target=target, dest=dest, extra=sequence)


def _outcomes(operator: ast.cmpop, test: ast.expr, when: bool) -> int:
    if type(operator) not in _OUTCOMES:
        raise unsupported(test)
    return _OUTCOMES[type(operator)] ^ (0 if when else ALWAYS)
