"""The part that each example plays in a search: a case, a check on the cases, or held out."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from synth.contract import State
from synth.errors import InputError
from synth.targets.task.examples import Example, as_list
from synth.targets.task.task import Task
from synth.targets.task.trial import Trial, difficulty, fits_machine

FIRST_CASES = 16
MOST_CASES = 64
FREQUENT_CONSTANTS = 3
SCREENED_NUMBERS = 20_000
"""The compiled path screens examples up to this size in all. The sandbox runs every one."""


class Pool:
    """Examples teach the search, or are held out. A few that teach are the cases that score it."""

    def __init__(self, task: Task, held_out: float) -> None:
        if not 0 <= held_out < 1:
            raise InputError(f"the share held out must be at least 0 and below 1, not {held_out}")
        self._task = task
        # By a hash, so that neither the order of a file nor the seed changes which are held out.
        examples = sorted(
            task.examples, key=lambda each: hashlib.sha256(each.key.encode()).digest()
        )
        count = min(round(held_out * len(examples)), len(examples) - 1)
        self.held_out = sorted(examples[:count], key=difficulty)
        self.teaching = sorted(examples[count:], key=difficulty)
        self.cases = _first_cases([each for each in self.teaching if fits_machine(each)])
        if not self.cases:
            raise InputError("the search needs some examples whose integers all lie within 61 bits")
        self.lessons: list[Example] = []
        """The examples that have refuted a program, in order."""
        self.spent = 0
        """How many of those did not teach at first."""

    @cached_property
    def scoring(self) -> Trial:
        return Trial(self._task, self.cases)

    @cached_property
    def screening(self) -> Trial:
        """For refuting a program, so it waits for one that is slow but may be right."""
        return Trial(self._task, self._screened(), patience=1000)

    @cached_property
    def tidying(self) -> Trial:
        return Trial(self._task, self._screened(), patience=4)

    def _screened(self) -> list[Example]:
        examples = [example for example in self.teaching if fits_machine(example)]
        sizes = accumulate(10 + len(example.numbers) for example in examples)
        count = sum(size <= SCREENED_NUMBERS for size in sizes)
        rest = {example.key for example in examples[count:]}
        return examples[:count] + [example for example in self.cases if example.key in rest]

    def learn(self, example: Example) -> None:
        """Make a case of an example that refuted a program. It is then no longer held out."""
        if example in self.cases:
            return
        self.lessons.append(example)
        if example not in self.teaching:
            self.spent += 1
            self.held_out = [each for each in self.held_out if each != example]
            self.teaching = sorted([*self.teaching, example], key=difficulty)
        if fits_machine(example):
            self.cases = [*self.cases[1 - MOST_CASES :], example]
        for trial in ("scoring", "screening", "tidying"):
            vars(self).pop(trial, None)

    def constants(self) -> list[int]:
        """Numbers that keep turning up in outputs without being in the inputs, such as a default."""
        counts = Counter(
            number
            for example in self.teaching
            if fits_machine(example)
            for number in sorted(set(as_list(example.output)) - set(example.numbers))
        )
        often = max(3, len(self.teaching) // 8)
        common = counts.most_common(FREQUENT_CONSTANTS)
        return [int(number) for number, count in common if count >= often]

    def snapshot(self) -> State:
        text = json.dumps([example.arguments for example in self.lessons])
        return {"lessons": np.frombuffer(text.encode(), np.uint8)}

    def restore(self, state: State) -> None:
        known = {example.key: example for example in self._task.examples}
        for arguments in json.loads(state["lessons"].tobytes()):
            key = repr(tuple(arguments))
            self.learn(
                known[key] if key in known or self._task.is_data else self._task.example(arguments)
            )


def _first_cases(examples: Sequence[Example]) -> list[Example]:
    """Quick ones, spread over the easier half, with outputs as varied as can be."""
    count = FIRST_CASES * (1 + isinstance(examples[0].output, bool)) if examples else 0
    easier = examples[: max(2 * count, len(examples) // 2)]
    by_output: dict[str, list[Example]] = {}
    golden = (5**0.5 - 1) / 2
    for place in sorted(range(len(easier)), key=lambda place: place * golden % 1):
        by_output.setdefault(repr(easier[place].output), []).append(easier[place])
    turns = [(turn, each) for alike in by_output.values() for turn, each in enumerate(alike)]
    chosen = sorted(turns, key=lambda pair: pair[0])[:count]
    return sorted((example for _, example in chosen), key=difficulty)
