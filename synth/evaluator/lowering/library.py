"""Lowering a sketch and a grammar, once, into the arrays that the machine links programs from."""

import ast
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.evaluator.cases import results_of
from synth.evaluator.lowering.assembly import Assembly, Registers, Unsupported, Word, kind_of
from synth.evaluator.lowering.routines import PRIVATES, routines_of
from synth.evaluator.lowering.statements import lower
from synth.evaluator.lowering.values import Value
from synth.evaluator.lowering.written import Written
from synth.evaluator.machine import linking
from synth.grammar import Language
from synth.grammar.fragment import MAX_HOLES, Fragment, Shape, abstract
from synth.grammar.sketch.module import Module
from synth.grammar.types import SCALARS, Type, is_list
from synth.source import syntax

MAX_TEMPLATES = 4096
"""For one action. Each combination of its holes' shapes is lowered separately."""
MAX_LEAVES = 16
"""Variables and literals in one choice of a hole."""
WRITTEN = ""
"""In the place of an action's name, it stands for the sketch's written part."""
_FIRST_PIECE = linking.LEAF + MAX_LEAVES * MAX_HOLES
_BOOLEANS = "a bool kept as a number, in a {} that turns numbers into text"


class _Hole(NamedTuple):
    shapes: list[Shape]
    variants: list[int]  # [choice]: the place of its shape
    mentions: list[int]  # [choice]
    leaves: list[list[int]]  # [choice, leaf]: registers


class Lowered:
    """A language's bytecode, and the reason for each action that has to use the sandbox.

    If the written part has to, there is no bytecode.
    """

    def __init__(self, language: Language) -> None:
        self._language, frame = language, language.frame
        self._registers = Registers(frame)
        self._routines = routines_of(language, self._registers)
        self.slow: dict[str, str] = {}
        self.library: linking.Library | None = None

        choices = language.space.choices
        self._variant = np.zeros((*choices.shape, choices.max(initial=1)), np.int64)
        self._mentions = np.zeros_like(self._variant)
        self._leaves: dict[tuple[int, int], list[list[int]]] = {}  # by action and hole
        self._known: dict[object, _Hole] = {}
        self._holes = choices.shape[1]

        self._written = self._lower_written()
        if obstacle := self._routines[frame.name].obstacle:
            place = f"{frame.origin}: line {obstacle.line}" if obstacle.line else frame.origin
            self.slow[WRITTEN] = f"{place}: the compiled path does not cover {obstacle}"
            return
        templates: list[list[Assembly | None]] = [[]]
        for action, fragment in language.fragments.items():
            try:
                templates.append(self._lower_action(action, fragment))
            except Unsupported as reason:
                self._variant[action] = 0
                self._note(fragment, reason)
                templates.append([None])
        self._keep_booleans_apart(templates)
        self.library = self._pack(templates)

    def _lower_written(self) -> list[Written]:
        """A function that the machine cannot run is an obstacle to those that call it."""
        registers, frame = self._registers, self._language.frame
        for name, value in frame.constants.items():
            with suppress(Unsupported):
                is_scalar = frame.globals[name] in SCALARS
                registers.constants[name] = (
                    Word(registers.constant(value)) if is_scalar else registers.reserve()
                )
        if registers.shown:
            parameter = self._routines[frame.name].variables[registers.shown]
            registers.shown_list = registers.reserve() if frame.source else parameter
        module = Module(syntax.parse(frame.runnable if frame.source else ""))
        bound = module.names - {"math"} if module.leaves_math_free else module.names
        outside = dict.fromkeys(bound) | dict(frame.globals)

        written: list[Written] = []
        for routine in self._routines.values():
            first_tag = _FIRST_PIECE + sum(len(each.code.pieces) for each in written)
            written.append(Written(registers, routine, outside, first_tag))
            written[-1].lower()
        for _ in written:
            for each in written:
                obstacles = filter(None, (one.obstacle for one in [each.routine, *each.callees]))
                each.routine.obstacle = next(obstacles, None)
        codes = [each.code for each in written if not each.routine.obstacle]
        keeps_booleans = any(code.keeps_booleans for code in codes)
        if keeps_booleans and any(code.writes_numbers for code in codes):
            self._routines[frame.name].obstacle = Unsupported(_BOOLEANS.format("sketch"))
        return written

    def _lower_action(self, action: int, fragment: Fragment) -> list[Assembly | None]:
        if self._routines[fragment.gap.function].obstacle:  # So no linked program can get there.
            return [Assembly()]
        shapes = [self._shapes(action, hole, fragment) for hole in range(len(fragment.holes))]
        if math.prod(map(len, shapes)) > MAX_TEMPLATES:
            raise Unsupported(f"holes that combine into more than {MAX_TEMPLATES} shapes")
        for hole in range(len(shapes)):
            self._variant[action, hole] *= math.prod(map(len, shapes[hole + 1 :]))
        return [self._lower_filling(fragment, combination) for combination in product(*shapes)]

    def _lower_filling(self, fragment: Fragment, shapes: tuple[Shape, ...]) -> Assembly | None:
        leaves = {
            f"H{hole}LEAF{leaf}": Value(Word(0, linking.LEAF + leaf * self._holes + hole), own)
            for hole, shape in enumerate(shapes)
            for leaf, own in enumerate(shape.leaves)
        }
        filling = {
            hole: syntax.name(f"({shape.code})")
            for hole, shape in zip(fragment.holes, shapes, strict=True)
        }
        statements = syntax.reparsed(syntax.substitute(fragment.statements, filling))
        routine = self._routines[fragment.gap.function]
        try:
            return lower(statements, fragment.gap, self._registers, routine, leaves)
        except Unsupported as reason:
            self._note(fragment, reason)
            return None

    def _shapes(self, action: int, hole: int, fragment: Fragment) -> list[Shape]:
        choices, visible = list(fragment.holes.values())[hole], fragment.visible()
        key = hole, fragment.gap.function, *choices, *visible.items()  # Actions share domains.
        if key not in self._known:
            self._known[key] = self._abstract(choices, visible, f"H{hole}", fragment)
        shapes, variants, mentions, self._leaves[action, hole] = self._known[key]
        self._variant[action, hole, : len(choices)] = variants
        self._mentions[action, hole, : len(choices)] = mentions
        return shapes

    def _abstract(
        self, choices: list[ast.expr], visible: dict[str, Type], prefix: str, fragment: Fragment
    ) -> _Hole:
        named, constant = self._routines[fragment.gap.function].variables, self._registers.constant

        def register(leaf: ast.expr) -> int:
            if isinstance(leaf, ast.Name):
                return named[leaf.id].value
            return constant(ast.literal_eval(leaf))

        parts = [abstract(choice, visible, prefix) for choice in choices]
        if any(len(leaves) > MAX_LEAVES for _, leaves in parts):
            raise Unsupported(f"a choice with more than {MAX_LEAVES} variables and literals")
        shapes: dict[Shape, int] = {}
        variants = [shapes.setdefault(shape, len(shapes)) for shape, _ in parts]
        mentions = [self._mentioned(fragment, [choice]) for choice in choices]
        return _Hole([*shapes], variants, mentions, [[*map(register, own)] for _, own in parts])

    def _mentioned(self, fragment: Fragment, trees: Iterable[ast.AST]) -> int:
        variables, bits = self._routines[fragment.gap.function].variables, self._registers.bits
        named = map(variables.get, syntax.names(trees)) if bits else ()
        return sum({bits[register] for register in named if register in bits})

    def _keep_booleans_apart(self, templates: list[list[Assembly | None]]) -> None:
        written = [each.code for each in self._written if not each.routine.obstacle]
        if not any(code and code.writes_numbers for code in chain(*templates, written)):
            return
        is_kept = any(code.keeps_booleans for code in written)
        for action, fragment in self._language.fragments.items():
            for at, code in enumerate(templates[action]):
                if code and (code.writes_numbers if is_kept else code.keeps_booleans):
                    templates[action][at] = None
                    self._note(fragment, Unsupported(_BOOLEANS.format("grammar")))

    def _note(self, fragment: Fragment, reason: Unsupported) -> None:
        holes = list(fragment.holes)
        text = re.sub(r"H(\d)LEAF\d+", lambda leaf: holes[int(leaf[1])], str(reason))
        text += f" (line {reason.line} of the sketch)" * bool(reason.line)
        self.slow.setdefault(fragment.action.name, f"the compiled path does not cover {text}")

    def _pack(self, templates: list[list[Assembly | None]]) -> linking.Library:
        words: list[list[Word]] = []
        pieces, privates = self._pack_written(words)
        places = []
        for action, fragment in self._language.fragments.items():
            mentioned = self._mentioned(fragment, fragment.statements)
            for code in templates[action]:
                if code is None:
                    places.append((-1, 0, 0, 0, 0))
                    continue
                finished = code.finish(action)
                head = code.pieces[-1].start or len(finished)
                places.append((len(words), head, len(finished) - head, code.privates, mentioned))
                words += finished
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(words)), np.int32)
        instructions = numbers.reshape(len(words), -1, 2)  # [instruction, word, (value, tag)]
        width = max(map(len, chain(*self._leaves.values())), default=0)
        leaves = np.zeros((*self._variant.shape, width), np.int32)
        for place, choices in self._leaves.items():
            leaves[place][: len(choices)] = [own + [0] * (width - len(own)) for own in choices]
        registers, frame = self._registers, self._language.frame
        kinds = [kind_of(frame.types[name]) for name in frame.names]
        lists = [at for at, name in enumerate(frame.names, 1) if is_list(frame.types[name])]
        return linking.Library(
            words=np.ascontiguousarray(instructions[..., 0]),
            tags=instructions[..., 1].astype(np.uint16),
            pieces=pieces,
            first_piece=_FIRST_PIECE,
            privates=privates,
            templates=np.array(places, np.int64),
            first=np.cumsum([0, *map(len, templates[:-1])], dtype=np.int64),
            variant=self._variant,
            mentions=self._mentions,
            leaves=leaves,
            opens=self._language.space.opens,
            gap_of=self._language.gap_of,
            registers=np.array(registers.words, np.int64),
            text=np.array(registers.text, np.int64),
            texts=np.array(list(registers.texts.values()), np.int64),
            kinds=np.array([0, *kinds], np.int64),
            lists=np.array(lists, np.int64),
            results=np.array(list(map(kind_of, results_of(frame))), np.int64),
            shown=registers.shown_list.value or -1,
            is_written=bool(frame.source),
        )

    def _pack_written(self, words: list[list[Word]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Adds its instructions to `words`, and returns `Library.pieces` and `privates`."""
        pieces, gaps = [], range(len(self._language.frame.gaps))
        privates = np.zeros((len(gaps), 2), np.int64)
        for each in self._written:
            code, routine = each.code, each.routine
            following = {piece: gap for gap, (piece, _) in each.gaps.items()}
            stops = [*(piece.start for piece in code.pieces[1:]), code.size]
            for at, ((start, needs), stop) in enumerate(zip(code.pieces, stops, strict=True)):
                size = 0 if routine.obstacle else stop - start
                pieces.append((len(words) + start, size, needs, following.get(at, -1)))
            for gap, (_, free) in each.gaps.items():
                privates[gap] = free, routine.first_private.value + PRIVATES
            words += code.finish()
        pieces += [(0, 0, 0, gap) for gap in gaps if not privates[gap, 0]]
        return np.array(pieces, np.int64), privates
