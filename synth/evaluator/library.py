"""Lowering a whole grammar, once, into the arrays that the machine links programs from."""

import ast
import math
import re
from itertools import product

import numpy as np

from synth.evaluator import machine
from synth.evaluator.assembly import Assembly, Registers, Unsupported, Word
from synth.evaluator.lowering import lower
from synth.grammar import Language
from synth.grammar.fragment import Fragment, abstract
from synth.source import syntax

MAX_TEMPLATES = 4096
"""For one action. Each combination of its holes' shapes is lowered separately."""
MAX_LEAVES = 16
"""Variables and literals in one choice of a hole."""


class Lowered:
    """A language's bytecode, and the reason for each action that has to use the sandbox."""

    def __init__(self, language: Language) -> None:
        self._frame = frame = language.frame
        self.registers = Registers(frame)
        self.slow: dict[str, str] = {}
        self._instructions: list[list[Word]] = []
        self._templates: list[tuple[int, int, int, int]] = []

        choices = language.space.choices
        self._variant = np.zeros((*choices.shape, choices.max(initial=1)), np.int64)
        self._leaves: dict[tuple[int, int, int], list[int]] = {}  # by action, hole and choice
        self._holes = choices.shape[1]

        self._add_template(0, self._lower(ast.parse(f"return {frame.result}").body, {}))
        first = [0]
        for action, fragment in language.fragments.items():
            first.append(len(self._templates))
            try:
                self._add_action(action, fragment)
            except Unsupported as reason:
                self._variant[action] = 0
                self._give_up(fragment, reason)
        self.library = self._pack(language, first)

    def _add_action(self, action: int, fragment: Fragment) -> None:
        shapes = [
            self._shapes(action, hole, own) for hole, own in enumerate(fragment.holes.values())
        ]
        if math.prod(map(len, shapes)) > MAX_TEMPLATES:
            raise Unsupported(f"holes that combine into more than {MAX_TEMPLATES} shapes")
        for hole in range(len(shapes)):
            self._variant[action, hole] *= math.prod(map(len, shapes[hole + 1 :]))
        leaves = {
            f"H{hole}LEAF{leaf}": Word(0, machine.LEAF + leaf * self._holes + hole)
            for hole, leaf in product(range(len(shapes)), range(MAX_LEAVES))
        }
        for combination in product(*shapes):
            filling = dict(zip(fragment.holes, combination, strict=True))
            try:
                code = self._lower(syntax.substitute(fragment.statements, filling), leaves)
            except Unsupported as reason:
                self._give_up(fragment, reason)
            else:
                self._add_template(action, code)

    def _shapes(self, action: int, hole: int, choices: list[ast.expr]) -> list[ast.expr]:
        shapes: dict[str, int] = {}
        for at, choice in enumerate(choices):
            shape, leaves = abstract(choice, self._frame, f"H{hole}")
            if len(leaves) > MAX_LEAVES:
                raise Unsupported(f"a choice with more than {MAX_LEAVES} variables and numbers")
            if set(shape.leaves) - {"int", "bool"}:
                raise Unsupported(f"`{ast.unparse(choice)}`")
            self._variant[action, hole, at] = shapes.setdefault(shape.code, len(shapes))
            self._leaves[action, hole, at] = [
                self.registers.integers[leaf.id]
                if isinstance(leaf, ast.Name)
                else self.registers.constant(int(ast.literal_eval(leaf)))
                for leaf in leaves
            ]
        return [ast.parse(shape, mode="eval").body for shape in shapes]

    def _lower(self, statements: list[ast.stmt], leaves: dict[str, Word]) -> Assembly:
        returns_list = self._frame.result in self._frame.lists
        return lower(statements, self.registers, leaves, returns_list=returns_list)

    def _add_template(self, action: int, code: Assembly) -> None:
        instructions = code.finish(action)
        tail_size = len(instructions) - code.head_size
        self._templates.append((len(self._instructions), code.head_size, tail_size, code.privates))
        self._instructions += instructions

    def _give_up(self, fragment: Fragment, reason: Unsupported) -> None:
        holes = list(fragment.holes)
        text = re.sub(r"H(\d)LEAF\d+", lambda leaf: holes[int(leaf[1])], str(reason))
        self.slow.setdefault(fragment.action.name, f"the compiled path does not cover {text}")
        self._templates.append((-1, 0, 0, 0))

    def _pack(self, language: Language, first: list[int]) -> machine.Library:
        instructions = np.array(self._instructions, np.int32)  # [instruction, word, (value, tag)]
        width = max(map(len, self._leaves.values()), default=0)
        leaves = np.zeros((*self._variant.shape, width), np.int32)
        for place, own in self._leaves.items():
            leaves[place][: len(own)] = own
        registers = np.zeros(self.registers.size, np.int64)
        registers[list(self.registers.constants.values())] = list(self.registers.constants)
        result = self._frame.result
        return machine.Library(
            words=np.ascontiguousarray(instructions[..., 0]),
            tags=instructions[..., 1].astype(np.uint8),
            templates=np.array(self._templates, np.int64),
            first=np.array(first, np.int64),
            variant=self._variant,
            leaves=leaves,
            opens=language.space.opens,
            registers=registers,
            lists=np.array(list(self.registers.lists.values()), np.int64),
            shown=self.registers.lists.get(result, -1) if result in self._frame.parameters else -1,
        )
