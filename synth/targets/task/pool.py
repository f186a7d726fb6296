"""The part that each example plays in a search: a case, a check on the cases, or held out."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from synth.contract import State
from synth.spec.constants import mined_constants
from synth.spec.datatypes import BOOL, atoms
from synth.spec.examples import Example, distinct
from synth.support.errors import InputError
from synth.targets.task.evidence import LEAST_HELD_OUT
from synth.targets.task.marking import Marker, difficulty, fits_machine
from synth.targets.task.task import Task

FIRST_CASES, MOST_CASES = 16, 64
MEASURED_CASES = 32
FRESH_EXAMPLES = 500
EDGY_EXAMPLES, EDGY_BATCH, MOST_EDGY_BATCHES = 20_000, 1000, 50
MOST_EDGY_NUMBERS = 1_000_000
SCREENED_NUMBERS = 20_000
"""The compiled path screens examples up to this size in all. The sandbox runs every one."""


class Pool:
    """Examples teach the search, or are held out. A few that teach are the cases that score it."""

    def __init__(self, task: Task, held_out: float) -> None:
        require_share(held_out)
        self._task, examples = task, in_fixed_order(task.examples)
        count = min(round(held_out * len(examples)), len(examples) - 1)
        count *= count >= LEAST_HELD_OUT  # One alone would show nothing, and be sorely missed.
        self.held_out = sorted(examples[:count], key=difficulty)
        self.teaching = sorted(examples[count:], key=difficulty)
        usable = [example for example in self.teaching if fits_machine(example)]
        if not usable:
            raise InputError("the search needs some examples whose integers all lie within 61 bits")
        # A Boolean says little about a program, so it takes more of them.
        self._cases = varied(usable, FIRST_CASES + 8 * (task.types.results == (BOOL,)))
        self.lessons: list[Example] = []
        self._edgy: list[list[Example]] = []
        self.spent = 0
        """How many examples teach only because they refuted a program that had not seen them."""

    @cached_property
    def scoring(self) -> Marker:
        return Marker(self._task, sorted(self._cases, key=difficulty))

    @cached_property
    def screening(self) -> Marker:
        """For refuting a program, so it waits for one that is slow but may be right."""
        return Marker(self._task, self._screened(), patience=1000)

    @cached_property
    def tidying(self) -> Marker:
        return Marker(self._task, self._screened(), patience=4)

    @cached_property
    def fresh(self) -> list[Example]:
        """More to hold out, where the task can draw them. Once one has taught, all are redrawn."""
        if self._task.is_data:
            return []
        known = {example.key for example in (*self.teaching, *self.held_out)}
        drawn = distinct(self._task.draw(seed=1 + self.spent, count=FRESH_EXAMPLES))
        return [example for example in drawn if example.key not in known]

    def drawn(self) -> Iterator[list[Example]]:
        """The fresh examples, and then batches rich in ties and extremes, each drawn on demand."""
        yield self.fresh
        seen = {example.key for example in (*self.teaching, *self.held_out, *self.fresh)}
        count = size = 0
        for seed in range(0 if self._task.is_data else MOST_EDGY_BATCHES):
            if seed == len(self._edgy):
                self._edgy.append(distinct(self._task.draw_edgy(seed=seed, attempts=EDGY_BATCH)))
            new = {key: each for each in self._edgy[seed] if (key := each.key) not in seen}
            seen.update(new)
            yield list(new.values())
            count += len(new)
            size += sum(len(atoms(*each.arguments)) for each in new.values())
            if not new or count >= EDGY_EXAMPLES or size >= MOST_EDGY_NUMBERS:
                return

    def learn(self, example: Example) -> bool:
        """Make a case of an example that refuted a program. Returns whether the cases changed."""
        is_new, is_usable = example not in self.teaching, fits_machine(example)
        if example in self._cases or not (is_new or is_usable):
            return False
        self.lessons.append(example)
        if is_new:
            self.spent += 1
            self.held_out = [each for each in self.held_out if each != example]
            self.teaching = sorted([*self.teaching, example], key=difficulty)
        if is_usable:
            self._cases = [*self._cases[1 - MOST_CASES :], example]
        for outdated in ("scoring", "screening", "tidying") + ("fresh",) * is_new:
            vars(self).pop(outdated, None)
        return is_usable

    def sample(self) -> list[Example]:
        """As many examples as the compiled path can run quickly, held out or not."""
        return sorted(_first_few(self.held_out) + self._screened(), key=difficulty)

    def spread(self) -> Marker:
        """A few examples that teach, of every size."""
        screened = self._screened()
        return Marker(self._task, screened[:: 1 + len(screened) // MEASURED_CASES], patience=4)

    def constants(self) -> dict[str, list[Any]]:
        """For the name of each domain, those that the examples which teach suggest."""
        mined = mined_constants(self._screened())
        return mined | {"integers": list(dict.fromkeys([*self._task.integers, *mined["integers"]]))}

    def snapshot(self) -> State:
        text = json.dumps([example.arguments for example in self.lessons])
        return {"lessons": np.frombuffer(text.encode(), np.uint8)}

    def restore(self, state: State) -> None:
        for arguments in json.loads(state["lessons"].tobytes()):
            self.learn(self._task.example(tuple(arguments)))

    def _screened(self) -> list[Example]:
        screened = _first_few(self.teaching)
        keys = {example.key for example in screened}
        return screened + [example for example in self._cases if example.key not in keys]


def require_share(held_out: float) -> None:
    if not 0 <= held_out < 1:
        raise InputError(f"the share held out must be at least 0 and below 1, not {held_out}")


def in_fixed_order(examples: Sequence[Example]) -> list[Example]:
    """By a hash, so that neither the order of a file nor the seed changes which are held out."""
    return sorted(examples, key=lambda each: sha256(each.key.encode()).digest())


def _first_few(examples: list[Example]) -> list[Example]:
    """Of those that the compiled path can run, as many as it screens."""
    few, size = [], 0
    for example in filter(fits_machine, examples):
        if (size := size + 10 + len(atoms(*example.arguments))) > SCREENED_NUMBERS:
            break
        few.append(example)
    return few


def varied(examples: Sequence[Example], count: int) -> list[Example]:
    """Some from all over the easier half, with as many different outputs as can be."""
    easier = examples[: max(3 * count // 2, len(examples) // 2)]
    golden = (5**0.5 - 1) / 2  # Its multiples fall evenly, however few of them are taken.
    by_output: dict[str, list[Example]] = {}
    for place in sorted(range(len(easier)), key=lambda place: place * golden % 1):
        by_output.setdefault(repr(easier[place].output), []).append(easier[place])
    turns = [(turn, each) for alike in by_output.values() for turn, each in enumerate(alike)]
    return [example for _, example in sorted(turns, key=lambda pair: pair[0])[:count]]
