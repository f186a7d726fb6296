"""The examples that a user gives beside a reference, fitted to its parameters."""

import io
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from synth.source import syntax
from synth.spec.cells import Cell, column_values, spelled
from synth.spec.columns import Columns
from synth.spec.delimited import Header, data_rows, find_header
from synth.spec.examples import UNKNOWN, Arguments, Example, brief
from synth.spec.reading import MOST_STORED_VALUES, format_and_text
from synth.support.errors import InputError
from synth.support.parquet import parquet_rows
from synth.support.records import json_values
from synth.verification.functions.function import SandboxedFunction

MOST_EXAMPLES = 2000
"""Those after so many are not used."""


def given_examples(
    examples: Iterable[Any] | str | os.PathLike[str], reference: SandboxedFunction
) -> list[Example]:
    if isinstance(examples, str | os.PathLike):
        found = _unpacked(_read(Path(examples), list(reference.defaults)), reference)
    else:
        inputs = (each if isinstance(each, tuple) else (each,) for each in examples)
        numbered = enumerate(islice(inputs, MOST_EXAMPLES), 1)
        found = [Example(each, place=f"example {at}") for at, each in numbered]
    return [_fitting(each, reference) for each in found]


def _read(path: Path, parameters: list[str]) -> list[Example]:
    """Unlike a task's, these may hold any plain data and need no outputs."""
    format, text = format_and_text(path)
    examples = []
    try:
        if format == "parquet":
            rows = enumerate(parquet_rows(path, most_values=MOST_STORED_VALUES), 1)
            entries: Iterable[tuple[str, Any]] = ((f"row {at}", row) for at, row in rows)
        elif format == "json":
            entries = json_values(io.StringIO(text), json.JSONDecoder())
        else:
            entries = _rows(text, parameters)
        for place, entry in islice(entries, MOST_EXAMPLES):
            if not isinstance(entry, dict):
                keys = ", ".join(f'"{name}": ...' for name in parameters or ["input"])
                raise InputError(
                    f"{place}: write each example as {{{keys}}}, not as {brief(entry)}"
                )
            values = list(entry.values())
            inputs, outputs = _roles(list(entry), parameters)
            output = values[outputs[0]] if len(outputs) == 1 else UNKNOWN
            examples.append(Example(tuple(values[at] for at in inputs), output, f"{path}: {place}"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not examples:
        raise InputError(f"{path} holds no examples")
    return examples


def _roles(names: list[str], parameters: list[str]) -> tuple[list[int], list[int]]:
    """Which of these are the inputs, and which the outputs."""
    columns = Columns(names)
    unlabelled = [at for at in columns.others if at not in columns.labels]
    named = [at for own in parameters for at, key in enumerate(columns.names) if key == own.lower()]
    if skipped := [own for own in parameters[: len(named)] if own.lower() not in columns.names]:
        raise InputError(f"an example has `{names[named[-1]]}`, so it also needs `{skipped[0]}`")
    inputs = named or columns.inputs or unlabelled
    return inputs, [at for at in columns.outputs if at not in inputs]


def _rows(text: str, parameters: list[str]) -> Iterable[tuple[str, dict[str, Any]]]:
    try:
        header = find_header(text)
    except InputError:
        header = find_header(text, parameters or ["input"])
    rows = list(islice(data_rows(text, header), MOST_EXAMPLES))
    inputs, outputs = _roles(header.names, parameters)
    fields: dict[str, dict[str, Any]] = {place: {} for place, _ in rows}
    for at in sorted(inputs + outputs) if rows else ():
        texts = ((place, "".join(own[at : at + 1])) for place, own in rows)
        cells = [Cell(place, own, spelled(own)) for place, own in texts if own or at in inputs]
        for cell, value in zip(cells, _values(cells, header, at), strict=True):
            fields[cell.place][header.names[at]] = value
    return fields.items()


def _values(cells: list[Cell], header: Header, at: int) -> list[Any]:
    """What is text to a task may spell a tuple, a dict or None."""
    columns = Columns(header.names)
    if any(cell.value is None for cell in cells) and not columns.declared[at]:
        with suppress(ValueError):
            return [_literal(cell.text) for cell in cells]
    return column_values(columns.names[at], cells, columns.declared[at], header.delimiter)


def _literal(text: str) -> Any:
    """The value that it spells in JSON or in Python. `1,5` is not taken for a tuple."""
    for decode in (json.loads, syntax.literal):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if type(value := decode(text)) is not tuple or text.startswith("("):
                return value
    raise ValueError(text)


def _unpacked(examples: list[Example], reference: SandboxedFunction) -> list[Example]:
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
        takes_several = reference.required > 1 or not names  # `*args` may be all that it has.
        spread = list(map(tuple, packed)) if is_wrapped or takes_several else []
    pairs = zip(examples, spread or inputs, strict=True)
    return [Example(arguments, each.output, each.place) for each, arguments in pairs]


def _fitting(example: Example, reference: SandboxedFunction) -> Example:
    count, names = len(example.arguments), reference.defaults
    most = count if reference.definition.args.vararg else len(names)
    if not reference.required <= count <= most:
        raise InputError(
            f"{example.place}: the arguments {brief(list(example.arguments))} do not fit "
            f"{reference.name}({', '.join(names)})"
        )
    return example
