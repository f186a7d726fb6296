"""Whether a program that is right on every example has `passed`, or only `fits`.

docs/tasks.md explains the rule, and `bench_verdicts` in benchmarks/tasks.py measures it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import log2
from typing import Any, Literal, TypeAlias

from synth.spec.datatypes import atoms
from synth.spec.examples import Example
from synth.targets.task.task import Task

LEAST_HELD_OUT = 2
AMPLE_HELD_OUT = 30
MOST_DISAGREEMENT = 0.01
FLOAT_BITS = 10.0
"""About three digits."""

Doubt: TypeAlias = Literal["few_held_out", "few_bits", "rivals", "out_of_time"]

DOUBTS: dict[Doubt, str] = {
    "few_held_out": "that is too few to show that it is right on other inputs",
    "few_bits": "their outputs say so little that a program this long could match them by luck",
    "rivals": "other programs, about as simple, fit too and differ from it on similar inputs",
    "out_of_time": "the time ran out before it had been tried on all the drawn inputs",
}


def doubt_about(
    task: Task, *, held_out: int, bits: float, disagreement: Callable[[], float]
) -> Doubt | None:
    """Why a program of so many bits, right on every example, may still be wrong.

    `disagreement` takes a search of its own, so it is called only if the answer depends on it.
    """
    if not task.is_data or held_out >= AMPLE_HELD_OUT:
        return None
    if held_out < LEAST_HELD_OUT:
        return "few_held_out"
    if bits >= output_bits(task.examples):
        return "few_bits"
    return "rivals" if disagreement() > MOST_DISAGREEMENT else None


def output_bits(examples: Sequence[Example]) -> float:
    """What it takes to say the outputs with no program, in the shorter of two ways.

    One lists each different output once, and then which goes where: a Boolean says at most a bit.
    The other points at the input that each number repeats: a median of three says about two bits.
    """
    counts = Counter(tuple(atoms(example.output)) for example in examples)
    numbers = [number for output in counts for number in output]
    spelling = _spelling_bits(numbers)
    listed = spelling * len(numbers) + sum(n * log2(len(examples) / n) for n in counts.values())
    pointed = 0.0
    for example in examples:
        inputs = set(atoms(*example.arguments))
        for number in atoms(example.output):
            pointed += log2(1 + len(inputs)) + spelling * (number not in inputs)
    return min(listed, pointed)


def _spelling_bits(values: list[Any]) -> float:
    """To say one of these, which are all numbers or all characters."""
    if any(type(value) is float for value in values):
        return FLOAT_BITS
    numbers = [ord(value) if isinstance(value, str) else value for value in values]
    return log2(1 + max(numbers, default=0) - min(numbers, default=0))


def summary(examples: int, held_out: int, spent: int, doubt: Doubt | None) -> str:
    text = f"right on all {examples:,} examples" if examples > 1 else "right on the one example"
    if held_out:
        text += f", of which {held_out:,} {'was' if held_out == 1 else 'were'} held out"
    else:
        text += ", but none was held out"
    if spent:
        text += f" (not counting {spent:,} that refuted other programs and so taught the search)"
    if doubt and not held_out:
        return f"{text}, so nothing shows that it is right on other inputs"
    return f"{text}; {DOUBTS[doubt]}" if doubt else text
