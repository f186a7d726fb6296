"""The examples that a user gives beside a reference, fitted to its parameters."""

import ast
import csv
import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from synth.spec.columns import Columns
from synth.spec.examples import UNKNOWN, Arguments, Example, brief
from synth.spec.reading import FILE_LIMIT_MB, read_examples
from synth.support.errors import InputError
from synth.support.files import read_text
from synth.support.records import json_values
from synth.verification.functions.function import Function

MOST_EXAMPLES = 2000
"""Those after so many are not used."""


def given_examples(
    examples: Iterable[Any] | str | os.PathLike[str], reference: Function
) -> list[Example]:
    if isinstance(examples, str | os.PathLike):
        found = _read(Path(examples), list(reference.defaults))
    else:
        inputs = (each if isinstance(each, tuple) else (each,) for each in examples)
        found = (Example(each, place=f"example {at}") for at, each in enumerate(inputs, 1))
        return [_fitting(each, reference) for each in islice(found, MOST_EXAMPLES)]
    if not (first := list(islice(found, MOST_EXAMPLES))):
        raise InputError(f"{examples} holds no examples")
    return [_fitting(each, reference) for each in _unpacked(first, reference)]


def _read(path: Path, parameters: list[str]) -> Iterator[Example]:
    """Unlike a task's, these may hold any plain data and need no outputs."""
    if path.suffix.lower() == ".parquet":
        yield from read_examples(path)
        return
    text = read_text(path, limit_mb=FILE_LIMIT_MB)
    is_json = text.lstrip().startswith(("[", "{")) or ".json" in path.name.lower()
    decoder = json.JSONDecoder()
    entries = json_values(io.StringIO(text), decoder, prefix=f"{path}, ") if is_json else None
    for place, entry in entries or _rows(path, text):
        if not isinstance(entry, dict):
            raise InputError(f"{place}: expected an object with `input`, but found {brief(entry)}")
        columns, values = Columns(list(entry)), list(entry.values())
        named = [at for name in parameters for at, key in enumerate(entry) if key.strip() == name]
        inputs = (
            named or columns.inputs or [at for at in columns.others if at not in columns.labels]
        )
        outputs = [values[at] for at in columns.outputs if at not in inputs]
        output = outputs[0] if len(outputs) == 1 else UNKNOWN
        yield Example(tuple(values[at] for at in inputs), output, place)


def _rows(path: Path, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    with suppress(InputError):  # A task's table may have titles, and lists that are not quoted.
        examples = read_examples(path)
        values = (value for example in examples for value in (*example.arguments, *example.outputs))
        # What is text to a task may spell a tuple, a dict or None.
        if not any(isinstance(value, str | float) for value in values):
            for example in examples:
                fields = {f"input{at}": value for at, value in enumerate(example.arguments)}
                yield f"{path}, {example.place}", fields | {"output": example.output}
            return
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader if any(cells)]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    header = rows[0][1] if rows else []
    outputs, are_text = Columns(header).outputs, dict[str, bool]()
    for line, cells in rows[1:]:
        place, fields = f"{path}, line {line}", {}
        if len(cells) != len(header):
            raise InputError(f"{place} has {len(cells)} values, but the header has {len(header)}")
        for at, (name, cell) in enumerate(zip(header, cells, strict=True)):
            if cell or at not in outputs:
                fields[name] = _value(cell)
                if are_text.setdefault(name, type(fields[name]) is str) != (
                    type(fields[name]) is str
                ):
                    raise InputError(
                        f"{place}: with {brief(cell)}, the column {brief(name)} holds both text "
                        "and other values; if that is meant, give the examples as JSON Lines"
                    )
        yield place, fields


def _value(cell: str) -> Any:
    """The value that a cell spells in JSON or in Python, or else its text."""
    for decode in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = decode(cell)
            return cell if type(value) is tuple and not cell.startswith("(") else value
    return cell


def _unpacked(examples: list[Example], reference: Function) -> list[Example]:
    """`input` may hold all the arguments, in a list or by name."""
    names, inputs = list(reference.defaults), [example.arguments for example in examples]
    if any(len(arguments) != 1 for arguments in inputs):
        return examples
    packed, spread = [arguments[0] for arguments in inputs], list[Arguments]()
    if all(type(each) is dict and each and each.keys() == {*names[: len(each)]} for each in packed):
        spread = [tuple(each[name] for name in names[: len(each)]) for each in packed]
    elif all(type(each) is list for each in packed):
        is_wrapped = len(packed) > 1 and all(len(each) == 1 for each in packed)
        is_wrapped |= all(len(each) == 1 and type(each[0]) is list for each in packed)
        spread = list(map(tuple, packed)) if is_wrapped or reference.required > 1 else []
    pairs = zip(examples, spread or inputs, strict=True)
    return [Example(arguments, each.output, each.place) for each, arguments in pairs]


def _fitting(example: Example, reference: Function) -> Example:
    count, names = len(example.arguments), reference.defaults
    most = count if reference.definition.args.vararg else len(names)
    if not reference.required <= count <= most:
        raise InputError(
            f"{example.place}: the arguments {brief(list(example.arguments))} do not fit "
            f"{reference.name}({', '.join(names)})"
        )
    return example
