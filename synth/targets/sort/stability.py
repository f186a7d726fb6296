"""Whether programs keep equal elements in order, told on the compiled path.

The machine holds plain integers, so each element carries its first place in its high bits, and the
programs are run with every comparison made blind to those bits.
"""

import ast
from copy import copy
from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables
from synth.evaluator import Evaluator
from synth.grammar import Frame, Language
from synth.source import syntax
from synth.support.kernels import Cores
from synth.targets.programs import Programs
from synth.targets.sort.lists import ListSet

PLACE = 2**24
"""An element is its key, and this many times its place. Indices are far smaller."""
_LENGTHS = 2, 3, 4, 5, 6, 7, 9, 12, 17, 24, 40


class Stability:
    def __init__(self, programs: Programs) -> None:
        self._programs, rng = programs, Random(0)
        keys = [[0, 0], [1, 1, 0], [1, 0, 0], *(rng.choices(range(3), k=n) for n in _LENGTHS)]
        lists = [[key + PLACE * place for place, key in enumerate(own)] for own in keys]
        self._lists = ListSet(lists, frame=programs.language.frame)
        self._stable = np.concatenate([sorted(own, key=lambda one: one % PLACE) for own in lists])

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(_blind(self._programs.language), self._programs.sandbox)

    def lacking(self, tables: Tables, cores: Cores) -> NDArray[np.bool_]:
        """[program]: it put the keys in order, but not the elements that share one.

        A program that orders elements without comparing them, as by `min`, cannot be told here.
        """
        cells = self._evaluator.run(tables, self._lists.cases, cores).cells
        sorts_keys = (cells % PLACE == self._stable % PLACE).all(axis=1)
        return np.asarray(sorts_keys & (cells != self._stable).any(axis=1))


def _blind(language: Language) -> Language:
    """The same tables, spelling programs that compare keys alone."""
    blind, frame = copy(language), language.frame
    if frame.source:
        source = ast.unparse(syntax.rewrite(syntax.parse(frame.source), _by_key))
        spares = {"int": max(len(one.variables) for one in frame.functions.values())}
        blind.frame = Frame.parse(source, frame.name, frame.origin, spares=spares, typed=False)
    blind.fragments = {
        number: replace(
            fragment,
            gap=blind.frame.gaps[language.gap_of[number]],
            statements=syntax.rewrite(fragment.statements, _by_key),
            holes={
                hole: [syntax.rewrite(choice, _by_key) for choice in own]
                for hole, own in fragment.holes.items()
            },
        )
        for number, fragment in language.fragments.items()
    }
    return blind


def _by_key(node: ast.AST) -> ast.AST | None:
    if not isinstance(node, ast.Compare):
        return None
    operands = [node.left, *node.comparators]
    if any(isinstance(one, ast.Is | ast.IsNot | ast.In | ast.NotIn) for one in node.ops) or any(
        isinstance(one, ast.Constant | ast.List) or syntax.called(one) == "len" for one in operands
    ):
        return None
    first, *others = map(_key, operands)
    return ast.Compare(first, node.ops, others)


def _key(operand: ast.expr) -> ast.expr:
    """Shifted up, so that a negative index keeps its order too."""
    shifted = ast.BinOp(operand, ast.Add(), ast.Constant(PLACE // 2))
    return ast.BinOp(shifted, ast.Mod(), ast.Constant(PLACE))
