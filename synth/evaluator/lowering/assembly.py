"""Writing bytecode down: registers, labels, and templates that can be linked anywhere."""

from dataclasses import dataclass
from typing import NamedTuple

from synth.evaluator.machine import linking, ops
from synth.evaluator.machine.floats import HELD_LIMIT, HELD_ZERO
from synth.evaluator.machine.memory import ABSENT, ADDRESS_SHIFT, FLOAT, INTEGER, LIMIT, LIST, TEXT
from synth.grammar import Frame
from synth.grammar.types import SCALARS, Type, is_list, list_of
from synth.spec.datatypes import TYPES

_KINDS: dict[Type | None, int] = {"int": INTEGER, "bool": INTEGER, "float": FLOAT, "str": TEXT}
_KINDS |= {list_of(scalar): LIST + _KINDS[scalar] for scalar in SCALARS}


def kind_of(own: Type) -> int:
    return _KINDS[own]


class Unsupported(Exception):
    """Code that the machine cannot run. It goes to the sandbox instead."""


class Word(NamedTuple):
    """A word of an instruction: `value`, plus whatever `tag` stands for at link time."""

    value: int
    tag: int = linking.LITERAL

    def following(self, by: int = 1) -> "Word":
        return Word(self.value + by, self.tag)


ZERO = Word(0)
"""Register 0 always holds 0."""


class Term(NamedTuple):
    """One register, plus or minus another."""

    base: Word
    other: Word = ZERO
    sign: int = 1


NOTHING = Term(ZERO)


@dataclass
class Label:
    place: Word = ZERO


class Registers:
    """The registers that all of a grammar's templates share: the frame's names, then constants."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.named = {name: at for at, name in enumerate(frame.names, 1)}
        self.words = [0] * (1 + len(self.named))
        """What each holds at first."""
        self.text: list[int] = []
        self.texts: dict[str, int] = {}
        self._numbers = {0: 0}
        in_place = frame.result in frame.parameters and is_list(frame.results[0])
        self.shown = frame.result if in_place else None
        """The list that the caller can see even if the run fails."""

    def constant(self, value: float | str | None) -> int:
        """None is an argument that was left out."""
        if isinstance(value, str):
            if value not in self.texts:
                self.texts[value] = len(self.words)
                self.words.append(len(self.text) << ADDRESS_SHIFT | len(value))
                self.text += map(ord, value)
            return self.texts[value]
        if isinstance(value, float):
            return self._holding(TYPES["float"].encode(value)[0])
        if value is not None and abs(value) >= LIMIT:
            raise Unsupported("an integer of more than 61 bits")
        return self._holding(ABSENT if value is None else int(value))

    def held(self, number: int) -> int:
        """For an integer in the place of a float."""
        if abs(number) >= HELD_LIMIT:
            raise Unsupported("an integer of more than 50 bits beside a float")
        return self._holding(HELD_ZERO + number)

    def _holding(self, word: int) -> int:
        if word not in self._numbers:
            self._numbers[word] = len(self.words)
            self.words.append(word)
        return self._numbers[word]


class Assembly:
    """A template. Its head comes before the rows of its block, and its tail after them."""

    def __init__(self) -> None:
        self._instructions: list[list[Word | Label]] = []
        self._head_size: int | None = None
        self.privates = 0
        self.keeps_booleans = self.writes_numbers = False
        """The machine takes True for 1, which shows only if a grammar does both of these."""

    @property
    def head_size(self) -> int:
        return len(self._instructions) if self._head_size is None else self._head_size

    def private(self, count: int = 1) -> Word:
        """The first of `count` new registers."""
        self.privates += count
        return Word(self.privates - count, linking.PRIVATE)

    def emit(
        self,
        op: int,
        x: Term = NOTHING,
        y: Term = NOTHING,
        *,
        when: int = 0,
        target: Label | Word = ZERO,
        dest: Word = ZERO,
        extra: Word = ZERO,
    ) -> None:
        terms = x.base, x.other, Word(x.sign), y.base, y.other, Word(y.sign)
        self._instructions.append([Word(op), ZERO, Word(when), target, dest, extra, *terms])

    def jump(self, target: Label) -> None:
        self.emit(ops.BRANCH, when=ops.ALWAYS, target=target)

    def bind(self, label: Label) -> None:
        size = len(self._instructions)
        in_head = self._head_size is None
        label.place = (
            Word(size, linking.HEAD) if in_head else Word(size - self.head_size, linking.TAIL)
        )

    def start_tail(self) -> None:
        self._ensure_head()
        self._head_size = len(self._instructions)

    def finish(self, action: int) -> list[list[Word]]:
        """The instructions, of which the first counts a run of the action."""
        self._ensure_head()
        self._instructions[0][ops.WORDS.index("action")] = Word(action)
        return [
            [word.place if isinstance(word, Label) else word for word in instruction]
            for instruction in self._instructions
        ]

    def _ensure_head(self) -> None:
        """An action needs one instruction to be counted on, even if it does nothing."""
        if not self._instructions:
            self.emit(ops.BRANCH)
