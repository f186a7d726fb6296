"""Writing bytecode down: registers, labels, and templates that can be linked anywhere."""

from dataclasses import dataclass
from typing import NamedTuple

from synth.evaluator import machine
from synth.grammar import Frame


class Unsupported(Exception):
    """Code that the machine cannot run. It goes to the sandbox instead."""


class Word(NamedTuple):
    """A word of an instruction: `value`, plus whatever `tag` stands for at link time."""

    value: int
    tag: int = machine.LITERAL

    def following(self) -> "Word":
        return Word(self.value + 1, self.tag)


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
        self.integers = {name: at for at, name in enumerate(frame.integers, 1)}
        self.lists = {name: len(self.integers) + 1 + 2 * at for at, name in enumerate(frame.lists)}
        self.named = 1 + len(self.integers) + 2 * len(self.lists)
        self.constants = {0: 0}

    def constant(self, value: int) -> int:
        if abs(value) >= machine.LIMIT:
            raise Unsupported("an integer of more than 61 bits")
        return self.constants.setdefault(value, self.size)

    @property
    def size(self) -> int:
        return self.named + len(self.constants) - 1


class Assembly:
    """A template. Its head comes before the rows of its block, and its tail after them."""

    def __init__(self) -> None:
        self._instructions: list[list[Word | Label]] = []
        self._head_size: int | None = None
        self.privates = 0

    @property
    def head_size(self) -> int:
        return len(self._instructions) if self._head_size is None else self._head_size

    def private(self, count: int = 1) -> Word:
        """The first of `count` new registers."""
        self.privates += count
        return Word(self.privates - count, machine.PRIVATE)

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
        self.emit(machine.BRANCH, when=machine.ALWAYS, target=target)

    def bind(self, label: Label) -> None:
        size = len(self._instructions)
        in_head = self._head_size is None
        label.place = (
            Word(size, machine.HEAD) if in_head else Word(size - self.head_size, machine.TAIL)
        )

    def start_tail(self) -> None:
        self._ensure_head()
        self._head_size = len(self._instructions)

    def finish(self, action: int) -> list[list[Word]]:
        """The instructions, of which the first counts a run of the action."""
        self._ensure_head()
        self._instructions[0][machine.WORDS.index("action")] = Word(action)
        return [
            [word.place if isinstance(word, Label) else word for word in instruction]
            for instruction in self._instructions
        ]

    def _ensure_head(self) -> None:
        """An action needs one instruction to be counted on, even if it does nothing."""
        if not self._instructions:
            self.emit(machine.BRANCH)
