"""Which columns of a table, or keys of an object, are a task's inputs and its output."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from synth.spec.examples import Example, brief
from synth.support.errors import InputError

_INPUT = re.compile(r"(?<![a-z])(inputs?|in|args?|arguments?)(?![a-z])")
_OUTPUT = re.compile(r"(?<![a-z])(outputs?|out|expected|result|answer)(?![a-z])")
_LABEL = re.compile(r"(.*[\W_])?(id|#|no\.?|row|case|example)|unnamed: \d+|")
_NUMERAL = re.compile(r"[-+]?\d[\d.,\s]*")

TELLING_RUN = 5
"""Fewer numbers than this may follow one another by chance."""


class Columns:
    """What the names say. Those that might label the rows are left for the values to settle."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names = [name.strip().lower() for name in names]
        self.outputs = [at for at, name in enumerate(names) if _OUTPUT.search(name)]
        rest = [at for at in range(len(names)) if at not in self.outputs]
        self.inputs = [at for at in rest if _INPUT.search(names[at])]
        if all(re.search(r"\d", names[at]) for at in self.inputs):
            self.inputs.sort(key=lambda at: float(re.findall(r"\d+", names[at])[-1]))
        self.others = [at for at in rest if at not in self.inputs]
        self.labels = [at for at in self.others if _LABEL.fullmatch(names[at])]

    @property
    def is_header(self) -> bool:
        return bool(self.outputs) and any(self.names[at] for at in self.inputs + self.others)

    def example(self, values: Sequence[Any], place: str, ignored: Collection[int]) -> Example:
        """If no name says that it is an input, all are that are not `ignored`."""
        if len(self.outputs) > 1:
            names = " and ".join(brief(self.names[at]) for at in self.outputs)
            raise InputError(f"a task has one output, but there are {names}")
        others = [at for at in self.others if at not in ignored]
        for at in others if self.inputs else ():
            if isinstance(values[at], int | list):
                raise InputError(
                    f"{place}: is {brief(self.names[at])} an input? If so, put `input` in its "
                    "name; if not, remove it"
                )
        arguments = tuple(values[at] for at in self.inputs or others)
        return Example(arguments, values[self.outputs[0]], place)


def table_examples(header: Sequence[str], rows: Sequence[tuple[str, list[Any]]]) -> list[Example]:
    """`rows` holds the place and the values of each."""
    columns = Columns(header)
    labels = {at: [values[at] for _, values in rows] for at in columns.labels}
    ignored = [at for at in labels if only_labels(labels[at], loosely=bool(columns.inputs))]
    if not columns.inputs and ignored == columns.others:  # As in a table of a sequence's terms.
        ignored = [at for at in ignored if not _numbers(labels[at])]
    return [columns.example(values, place, ignored) for place, values in rows]


def only_labels(values: Sequence[Any], *, loosely: bool) -> bool:
    """Whether a column holds words, or only counts the rows.

    `loosely` is for one beside named inputs, where rows may since have been dropped or shuffled.
    """
    numbers = _numbers(values)
    is_numeric = (_NUMERAL.fullmatch(value) for value in values if isinstance(value, str))
    if any(type(number) is not int for number in numbers) or (not loosely and any(is_numeric)):
        return False
    gaps = {later - earlier for earlier, later in pairwise(numbers)}
    if loosely and min(gaps, default=1) > 0:
        return True
    if loosely:
        numbers = sorted(numbers)
    counts = all(later == earlier + 1 for earlier, later in pairwise(numbers))
    return counts and (not numbers or numbers[0] in (0, 1) or len(numbers) >= TELLING_RUN)


def _numbers(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if not isinstance(value, str | None)]
