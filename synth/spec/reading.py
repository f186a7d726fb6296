"""Files of examples: JSON, JSON Lines and CSV, perhaps gzipped, and Parquet."""

import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from synth.spec.cells import INTEGER, Cell, column_values, require_filled_in, spelled
from synth.spec.columns import Columns, NoHeader, only_labels
from synth.spec.delimited import data_rows, find_header
from synth.spec.examples import MAX_EXAMPLES, Example, brief
from synth.support.errors import InputError
from synth.support.files import read_text
from synth.support.parquet import parquet_rows
from synth.support.records import json_values, opens_as_json

FILE_LIMIT_MB = 16
MOST_STORED_VALUES = FILE_LIMIT_MB * 2**19
MOST_LISTED_ARGUMENTS = 6

_UNREAD = {".zip", ".xlsx", ".xls", ".ods", ".bz2", ".xz", ".zst", ".arrow", ".feather"}


class Examples(NamedTuple):
    examples: list[Example]
    names: list[str]
    """What the file calls the inputs, as far as it does."""


def read_named_examples(path: Path, parameters: Sequence[str] = ()) -> Examples:
    """Raises InputError, naming the place, for any fault.

    Given a function's `parameters`, it reads no outputs. Inputs that are called after them come
    as one argument, a dict.
    """
    format, text = format_and_text(path)
    try:
        if format == "parquet":
            return _from_parquet(path, parameters)
        return (_from_json if format == "json" else _from_csv)(text, parameters)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def format_and_text(path: Path) -> tuple[Literal["json", "csv", "parquet"], str]:
    """The suffix tells the format. Parquet has no text."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREAD:
        raise InputError(
            f"{path} is a {suffix} file; save it as CSV or JSON, plain or gzipped (a spreadsheet "
            'calls it "CSV UTF-8")'
        )
    if suffix == ".parquet":
        return "parquet", ""
    text = read_text(path, limit_mb=FILE_LIMIT_MB)
    # A pipe has no suffix, and a .txt may hold either.
    is_json = suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and opens_as_json(text))
    return "json" if is_json else "csv", text


def _within_limit(entries: Iterator[Any]) -> list[Any]:
    if len(first := list(islice(entries, MAX_EXAMPLES + 1))) > MAX_EXAMPLES:
        raise InputError(f"it has more than the limit of {MAX_EXAMPLES:,} examples")
    return first


def _from_parquet(path: Path, parameters: Sequence[str]) -> Examples:
    rows = _within_limit(parquet_rows(path, most_values=MOST_STORED_VALUES))
    if not rows:
        return Examples([], [])
    if not (columns := Columns(list(rows[0]), parameters)).is_header:
        raise NoHeader(f"it needs {columns.wanted}, but has {brief(list(rows[0]))}")
    stored = zip(*(_as_stored([row[name] for row in rows]) for name in rows[0]), strict=True)
    placed = [(f"row {at}", list(values)) for at, values in enumerate(stored, 1)]
    return _tabled(columns, placed, columns.table_arguments(placed))


def _as_stored(values: list[Any]) -> list[Any]:
    """A table library may have stored integers as floats, or lists as text."""
    if all(isinstance(value, str) for value in values):
        lists = list(map(spelled, values))
        return lists if all(isinstance(each, list) for each in lists) else values
    return list(map(_whole_if_it_is, values))


def _whole_if_it_is(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_whole_if_it_is, value))
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value


def _from_json(text: str, parameters: Sequence[str]) -> Examples:
    entries, labels = [], defaultdict(list)
    for place, entry in _within_limit(_json_entries(text)):
        columns = Columns(list(entry) if isinstance(entry, dict) else [], parameters)
        if not columns.is_header:
            raise NoHeader(f"{place}: expected {columns.wanted}, but found {brief(entry)}")
        entries.append((place, columns, values := list(entry.values())))
        for at in columns.labels:
            labels[columns.names[at]].append(values[at])
    if not entries:
        return Examples([], [])
    if not (first := entries[0][1]).inputs:
        rows = _by_name(
            [
                (place, dict(zip(keys.names, values, strict=True)))
                for place, keys, values in entries
            ],
            "keys",
        )
        return _tabled(first, rows, first.table_arguments(rows))
    ignored = {name for name, values in labels.items() if only_labels(values, loosely=True)}
    examples = []
    for place, keys, values in entries:
        if not keys.inputs:
            raise InputError(
                f"{place}: expected `input` and `output`, but found {brief(keys.names)}"
            )
        passed_over = [at for at in keys.labels if keys.names[at] in ignored]
        examples.append(keys.example(values, place, keys.arguments(values, place, passed_over)))
    if all(type(example.output) is dict for example in examples):
        outputs = _by_name([(example.place, example.output) for example in examples], "outputs")
        examples = [
            replace(example, output=tuple(own) if len(own) != 1 else own[0])
            for example, (_, own) in zip(examples, outputs, strict=True)
        ]
    read = Examples(examples, first.parameter_names(first.inputs))
    is_numbered = first.names[first.inputs[0]][-1].isdigit()
    is_packed = not is_numbered and all(len(example.arguments) == 1 for example in examples)
    return _with_arguments_spread(read) if is_packed and not parameters else read


def _by_name(objects: list[tuple[str, dict[str, Any]]], what: str) -> list[tuple[str, list[Any]]]:
    """The place and the values of each, in the order that the first has."""
    names = objects[0][1].keys()
    for place, named in objects:
        if named.keys() != names:
            raise InputError(f"{place}: the {what} are not {brief(list(names))}")
    return [(place, [named[name] for name in names]) for place, named in objects]


def _json_entries(text: str) -> Iterator[tuple[str, Any]]:
    """An object that is no example itself may hold lists of them."""
    decoder = json.JSONDecoder(parse_float=_whole_if_exact, object_pairs_hook=_without_repeats)
    for place, value in json_values(io.StringIO(text), decoder):
        is_holder = isinstance(value, dict) and not Columns(list(value)).outputs
        groups = [key for key in value if _holds_objects(value[key])] if is_holder else []
        for key in groups:
            yield from ((f"item {at} of {key!r}", each) for at, each in enumerate(value[key], 1))
        if not groups:
            yield place, value


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(entry, dict) for entry in value)


def _whole_if_exact(text: str) -> int | float:
    return int(whole[1]) if (whole := INTEGER.fullmatch(text)) else float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entry := dict(pairs)) < len(pairs):
        raise InputError("an object has the same key twice")
    return entry


def _with_arguments_spread(read: Examples) -> Examples:
    """`input` may be the only argument, or hold them all: `[[1, 2], 3]` or `{"a": [], "k": 3}`."""
    examples, names = read.examples, []
    inputs = [example.arguments[0] for example in examples]
    if all(type(each) is dict for each in inputs):
        names = list(inputs[0])
        placed = [(example.place, example.arguments[0]) for example in examples]
        inputs = [values for _, values in _by_name(placed, "inputs")]
    elif not all(type(each) is list for each in inputs) or not _are_argument_lists(inputs):
        return read
    pairs = zip(examples, inputs, strict=True)
    return Examples([replace(example, arguments=tuple(own)) for example, own in pairs], names)


def _are_argument_lists(lists: list[list[Any]]) -> bool:
    """They are if they hold lists, or are all of one length that a signature could have."""
    lengths = set(map(len, lists))
    are_nested = any(type(value) is list for values in lists for value in values)
    return are_nested or (len(lengths) == 1 and 0 < min(lengths) <= MOST_LISTED_ARGUMENTS)


def _from_csv(text: str, parameters: Sequence[str]) -> Examples:
    header = find_header(text, parameters)
    columns, width = Columns(header.names, parameters), len(header.names)
    rows = [
        [Cell(place, text, spelled(text)) for text in texts]
        for place, texts in _within_limit(data_rows(text, header))
    ]
    table = [(row[0].place, [*map(_loosely, row), *[None] * (width - len(row))]) for row in rows]
    arguments = columns.table_arguments(table)
    for at in (*arguments, *columns.outputs) if rows else ():
        name = columns.names[at]
        if short := next((row for row in rows if len(row) <= at), None):
            raise InputError(f"{short[0].place} has no value for {brief(name)}")
        cells = [row[at] for row in rows]
        decided = column_values(name, cells, columns.declared[at], header.delimiter)
        if at in columns.outputs and not columns.declared[at]:
            require_filled_in(name, cells)
        for (_, values), value in zip(table, decided, strict=True):
            values[at] = value
    return _tabled(columns, table, arguments)


def _loosely(cell: Cell) -> Any:
    """What it seems to be, before its column has decided."""
    return (cell.text.strip() or None) if cell.value is None else cell.value


def _tabled(columns: Columns, rows: list[tuple[str, list[Any]]], arguments: list[int]) -> Examples:
    examples = [columns.example(values, place, arguments) for place, values in rows]
    return Examples(examples, columns.parameter_names(arguments))
