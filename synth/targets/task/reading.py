"""Files of examples: JSON, JSON Lines and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.files import read_text
from synth.targets.task.examples import MAX_EXAMPLES, Example, brief, distinct
from synth.targets.task.signature import NAMES

FILE_LIMIT_MB = 16
TITLE_ROWS = 50

_INPUT = re.compile(r"(?<![a-z])(inputs?|in|args?|arguments?)(?![a-z])")
_OUTPUT = re.compile(r"(?<![a-z])(outputs?|out|expected|result|answer)(?![a-z])")
_ROW_NUMBER = re.compile(r"(.*[\W_])?(id|#|no\.?|row|case|example)|unnamed: \d+|")
# Not "1.000", which is a thousand in half of the world.
_INTEGER = re.compile(r"([-+]?\d{1,2000})(\.00?)?")
_SCIENTIFIC = re.compile(r"[-+]?\d(\.\d+)?[eE]\+?\d{1,2}")
_BLANK = re.compile(r"(\s|(#|//).*)*")


class _Record(NamedTuple):
    place: str
    inputs: list[Any]
    output: Any


def read_examples(path: Path) -> list[Example]:
    """The distinct examples of a file. Raises InputError, naming the place, for any fault."""
    text = read_text(path, limit_mb=FILE_LIMIT_MB)
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or (
        path.suffix.lower() != ".csv" and text.lstrip().startswith(("[", "{"))
    )
    try:
        records = list(islice(_from_json(text) if is_json else _from_csv(text), MAX_EXAMPLES + 1))
        if len(records) > MAX_EXAMPLES:
            raise InputError(f"it has more than the limit of {MAX_EXAMPLES:,} examples")
        if is_json and all(len(record.inputs) == 1 for record in records):
            records = _with_arguments_spread(records)
        return distinct([Example.of(inputs, output, place) for place, inputs, output in records])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class _Columns:
    """Which of a header's names, or of an object's keys, are the inputs and the output.

    Names that are `ordered` need not say that they are inputs, if none does.
    """

    def __init__(self, names: Sequence[str], *, ordered: bool = False) -> None:
        self._names = names = [name.strip().lower() for name in names]
        self.outputs = [at for at, name in enumerate(names) if _OUTPUT.search(name)]
        self.inputs = [
            at for at, name in enumerate(names) if _INPUT.search(name) and at not in self.outputs
        ]
        if all(re.search(r"\d", names[at]) for at in self.inputs):
            self.inputs.sort(key=lambda at: float(re.findall(r"\d+", names[at])[-1]))
        if ordered and not self.inputs:
            others = (at for at, name in enumerate(names) if not _ROW_NUMBER.fullmatch(name))
            self.inputs = [at for at in others if at not in self.outputs]

    def record(self, values: Sequence[Any], place: str) -> _Record:
        if len(self.outputs) > 1:
            names = " and ".join(brief(self._names[at]) for at in self.outputs)
            raise InputError(f"a task has one output, but there are {names}")
        for at, name in enumerate(self._names):
            unused = at not in self.inputs + self.outputs and not _ROW_NUMBER.fullmatch(name)
            if unused and isinstance(values[at], int | list):
                raise InputError(
                    f"{place}: is {brief(name)} an input? If so, put `input` in its name; "
                    "if not, remove it"
                )
        return _Record(place, [values[at] for at in self.inputs], values[self.outputs[0]])


def _from_json(text: str) -> Iterator[_Record]:
    for place, entry in _json_entries(text):
        columns = _Columns(list(entry) if isinstance(entry, dict) else [])
        if not columns.inputs or not columns.outputs:
            raise InputError(f"{place}: expected `input` and `output`, but found {brief(entry)}")
        yield columns.record(list(entry.values()), place)


def _json_entries(text: str) -> Iterator[tuple[str, Any]]:
    """The examples of each JSON value in the text, wherever its lines break."""
    decoder = json.JSONDecoder(parse_float=_whole_if_exact, object_pairs_hook=_without_repeats)
    end = counted = number = 0
    line = 1
    while (start := _skip_blank(text, end)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {line}: {error}") from None
        groups = value.values() if isinstance(value, dict) else [value]
        listed = [entry for group in groups if _holds_objects(group) for entry in group]
        if value == [] or (listed and not _is_example(value)):
            for entry in listed:
                yield f"example {(number := number + 1)}", entry
        else:
            yield f"line {line}", value


def _skip_blank(text: str, start: int) -> int:
    return next(_BLANK.finditer(text, start)).end()


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(entry, dict) for entry in value)


def _is_example(value: object) -> bool:
    return isinstance(value, dict) and bool(_Columns(list(value)).outputs)


def _whole_if_exact(text: str) -> int | float:
    return int(whole[1]) if (whole := _INTEGER.fullmatch(text)) else float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entry := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return entry


def _with_arguments_spread(records: list[_Record]) -> list[_Record]:
    """`input` may be the only argument, or hold them all: `[[1, 2], 3]` or `{"a": [], "k": 3}`."""
    inputs = [record.inputs[0] for record in records]
    if all(type(each) is dict for each in inputs):
        for record, named in zip(records, inputs, strict=True):
            if named.keys() != inputs[0].keys():
                raise InputError(f"{record.place}: the inputs are not {brief(list(inputs[0]))}")
        inputs = [[named[name] for name in inputs[0]] for named in inputs]
    elif not all(type(each) is list for each in inputs) or not _are_argument_lists(inputs):
        return records
    return [record._replace(inputs=own) for record, own in zip(records, inputs, strict=True)]


def _are_argument_lists(lists: list[list[Any]]) -> bool:
    """They are if they hold lists, or are all of one length that a signature could have."""
    lengths = set(map(len, lists))
    are_nested = any(type(value) is list for values in lists for value in values)
    return are_nested or (len(lengths) == 1 and 0 < min(lengths) <= len(NAMES["int"]))


def _from_csv(text: str) -> Iterator[_Record]:
    delimiter, header_line, header = _find_header(text)
    columns = _Columns(header, ordered=True)
    for line, cells in _rows(text, delimiter):
        if line <= header_line or not any(cells) or cells == header or _is_comment(cells):
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has {len(cells)} values, but the header has {len(header)}"
            )
        cells += [""] * (len(header) - len(cells))
        record = columns.record([_cell(cell) for cell in cells], f"line {line}")
        for value in (*record.inputs, record.output):
            if isinstance(value, str):
                raise InputError(
                    f"line {line}: {brief(value) if value else 'an empty cell'} is not an integer "
                    "(digits alone), a list of them such as [1 2 3] or [], true or false"
                )
        yield record


def _is_comment(cells: list[str]) -> bool:
    """And not a spreadsheet's #N/A."""
    return cells[0].startswith("#") and (cells[0].startswith("# ") or not any(cells[1:]))


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """Its delimiter, line and names. A title may look like one, so the last above the data wins."""
    found = []
    for delimiter in ",;\t|":
        for line, cells in islice(_rows(text, delimiter), TITLE_ROWS):
            if (columns := _Columns(cells, ordered=True)).inputs and columns.outputs:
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
