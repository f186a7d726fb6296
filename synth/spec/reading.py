"""Files of examples: JSON, JSON Lines and CSV, perhaps gzipped, and Parquet."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from synth.spec.columns import Columns, only_labels, table_examples
from synth.spec.examples import MAX_EXAMPLES, Example, brief
from synth.spec.parquet import read_parquet
from synth.support.errors import InputError
from synth.support.files import read_text
from synth.support.records import json_values

FILE_LIMIT_MB = 16
TITLE_ROWS = 50
MOST_LISTED_ARGUMENTS = 6

_UNREAD = {".zip", ".xlsx", ".xls", ".ods", ".bz2", ".xz", ".zst", ".arrow", ".feather"}

# Not "1.000", which is a thousand in half of the world.
_INTEGER = re.compile(r"([-+]?\d{1,2000})(\.00?)?")
_SCIENTIFIC = re.compile(r"[-+]?\d(\.\d+)?[eE]\+?\d{1,2}")


def read_examples(path: Path) -> list[Example]:
    """Raises InputError, naming the place, for any fault. The suffix tells the format."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREAD:
        raise InputError(f"{path} is a {suffix} file; give CSV or JSON, plain or gzipped")
    text = "" if suffix == ".parquet" else read_text(path, limit_mb=FILE_LIMIT_MB)
    # A pipe has no suffix, and a .txt may hold either.
    is_json = suffix in (".json", ".jsonl", ".ndjson") or (
        suffix != ".csv" and text.lstrip().startswith(("[", "{"))
    )
    try:
        if suffix == ".parquet":
            return _from_parquet(path)
        return _from_json(text) if is_json else _from_csv(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _within_limit(entries: Iterator[tuple[str, Any]]) -> list[tuple[str, Any]]:
    if len(first := list(islice(entries, MAX_EXAMPLES + 1))) > MAX_EXAMPLES:
        raise InputError(f"it has more than the limit of {MAX_EXAMPLES:,} examples")
    return first


def _from_parquet(path: Path) -> list[Example]:
    rows = read_parquet(path, most_rows=MAX_EXAMPLES, most_values=FILE_LIMIT_MB * 2**19)
    if rows and not Columns(list(rows[0])).is_header:
        raise InputError(f"it needs inputs and a column `output`, but has {brief(list(rows[0]))}")
    placed = [(f"row {at}", list(map(_typed, row.values()))) for at, row in enumerate(rows, 1)]
    return table_examples(list(rows[0]), placed) if rows else []


def _typed(value: Any) -> Any:
    """A table library may have stored integers as floats, or lists as text."""
    if isinstance(value, list):
        return list(map(_typed, value))
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return _cell(value.strip()) if isinstance(value, str) else value


def _from_json(text: str) -> list[Example]:
    entries, labels = [], defaultdict(list)
    for place, entry in _within_limit(_json_entries(text)):
        columns = Columns(list(entry) if isinstance(entry, dict) else [])
        if not columns.inputs or not columns.outputs:
            raise InputError(f"{place}: expected `input` and `output`, but found {brief(entry)}")
        entries.append((place, columns, values := list(entry.values())))
        for at in columns.labels:
            labels[columns.names[at]].append(values[at])
    ignored = {name for name, values in labels.items() if only_labels(values, loosely=True)}
    examples = [
        keys.example(values, place, [at for at in keys.labels if keys.names[at] in ignored])
        for place, keys, values in entries
    ]
    is_packed = all(len(example.arguments) == 1 for example in examples)
    return _with_arguments_spread(examples) if is_packed else examples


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
    return int(whole[1]) if (whole := _INTEGER.fullmatch(text)) else float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entry := dict(pairs)) < len(pairs):
        raise InputError("an object has the same key twice")
    return entry


def _with_arguments_spread(examples: list[Example]) -> list[Example]:
    """`input` may be the only argument, or hold them all: `[[1, 2], 3]` or `{"a": [], "k": 3}`."""
    inputs = [example.arguments[0] for example in examples]
    if all(type(each) is dict for each in inputs):
        for example, named in zip(examples, inputs, strict=True):
            if named.keys() != inputs[0].keys():
                raise InputError(f"{example.place}: the inputs are not {brief(list(inputs[0]))}")
        inputs = [[named[name] for name in inputs[0]] for named in inputs]
    elif not all(type(each) is list for each in inputs) or not _are_argument_lists(inputs):
        return examples
    return [
        replace(example, arguments=tuple(own))
        for example, own in zip(examples, inputs, strict=True)
    ]


def _are_argument_lists(lists: list[list[Any]]) -> bool:
    """They are if they hold lists, or are all of one length that a signature could have."""
    lengths = set(map(len, lists))
    are_nested = any(type(value) is list for values in lists for value in values)
    return are_nested or (len(lengths) == 1 and 0 < min(lengths) <= MOST_LISTED_ARGUMENTS)


def _from_csv(text: str) -> list[Example]:
    delimiter, header_line, header = _find_header(text)
    examples = table_examples(header, _within_limit(_data(text, delimiter, header_line, header)))
    for example in examples:
        for value in (*example.arguments, example.output):
            if isinstance(value, str) or (type(value) is list and str in map(type, value)):
                raise InputError(
                    f"{example.place}: {brief(value) if value else 'an empty cell'} is not an "
                    "integer (digits alone), a list of them such as [1 2 3] or [], true or false"
                )
    return examples


def _data(
    text: str, delimiter: str, header_line: int, header: list[str]
) -> Iterator[tuple[str, list[Any]]]:
    """The place and the values of each row under the header."""
    for line, cells in _rows(text, delimiter):
        if line <= header_line or not any(cells) or cells == header or _is_comment(cells):
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has {len(cells)} values, but the header has {len(header)}"
            )
        cells += [""] * (len(header) - len(cells))
        yield f"line {line}", [_cell(cell) for cell in cells]


def _is_comment(cells: list[str]) -> bool:
    """And not a spreadsheet's #N/A."""
    return cells[0].startswith("#") and (cells[0].startswith("# ") or not any(cells[1:]))


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """Its delimiter, line and names. A title may look like one, so the last above the data wins."""
    # csv.Sniffer finds no delimiter in a file with a title, a comment or lists that hold commas.
    found = []
    for delimiter in ",;\t|":
        for line, cells in islice(_rows(text, delimiter), TITLE_ROWS):
            if Columns(cells).is_header:
                found.append((line, len(cells), delimiter, cells))
            elif sum(not isinstance(_cell(cell), str) for cell in cells) > 1:
                break
    if not found:
        raise InputError("it needs a header that calls one column `output`, as `a,k,output` does")
    line, _, delimiter, header = max(found)
    return delimiter, line, header


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells. A list may hold the delimiter without being quoted."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for pieces in reader:
            cells: list[list[str]] = []
            for piece in map(str.strip, pieces):
                if cells and cells[-1][0].startswith("[") and "]" not in cells[-1][-1]:
                    cells[-1].append(piece)
                else:
                    cells.append([piece])
            yield reader.line_num, [" ".join(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _cell(text: str) -> Any:
    """The value that the text spells, or else the text."""
    if text.startswith("[") and text.endswith("]"):
        return [_cell(word) for word in re.findall(r"\[+|[^\s,;\[]+", text[1:-1])]
    if whole := _INTEGER.fullmatch(text.replace("\N{MINUS SIGN}", "-")):
        return int(whole[1])
    # A spreadsheet's 1.2E+11 has lost digits, but its 1.200E+03 has not.
    if _SCIENTIFIC.fullmatch(text) and Decimal(text).as_tuple().exponent == 0:
        return int(Decimal(text))
    return {"true": True, "false": False}.get(text.lower(), text)
