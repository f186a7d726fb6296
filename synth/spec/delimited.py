"""The header and the rows of a CSV file, as people type it and as spreadsheets save it."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from synth.spec.cells import spelled
from synth.spec.columns import Columns, NoHeader
from synth.spec.examples import brief
from synth.support.errors import InputError

TITLE_ROWS = 50


class Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str
    is_spaced: bool
    """Its names stand apart from the delimiters, so spaces around a cell are not part of it."""


def find_header(text: str, parameters: Sequence[str] = ()) -> Header:
    """A title may look like one, and so may a row of text."""
    # csv.Sniffer finds no delimiter in a file with a title, a comment or lists that hold commas.
    ranked = [each for mark in ",;\t|" for each in _possible_headers(text, mark, parameters)]
    if not ranked and parameters:
        raise InputError(f"it needs a header that names the inputs: `{','.join(parameters)}`")
    if not ranked:
        first = text.lstrip().partition("\n")[0]
        raise NoHeader(
            "it needs a header that calls one column `output`, as `a,k,output` does, but it starts "
            f"with {brief(first)}; rename the column of answers"
        )
    return max(ranked)[1]


def _possible_headers(
    text: str, delimiter: str, parameters: Sequence[str]
) -> Iterator[tuple[tuple[int, ...], Header]]:
    """Each with its rank. The best is as wide as the rows under it, and has no gap there."""
    rows = list(islice(_rows(text, delimiter, is_spaced=False), TITLE_ROWS))
    counts = [sum(spelled(cell) is not None for cell in cells) for _, cells in rows]
    data = next((at for at, count in enumerate(counts) if count > 1), len(rows))
    has_text = data == len(rows) or counts[data] < sum(map(bool, rows[data][1]))
    for at, (line, cells) in enumerate(rows[:data]):
        names = [cell.strip().strip('"') for cell in cells]
        if not (columns := Columns(names, parameters)).is_header or (has_text and counts[at]):
            continue
        under = [own for _, own in rows[at + 1 :]]
        suits = 2 * sum(len(own) == len(cells) for own in under) >= sum(map(bool, under))
        has_no_gap = any(under[0]) if under else False
        rank = suits, sum(map(bool, names)), has_no_gap, -line if has_text else line
        is_spaced = any(cell != cell.lstrip() for cell in cells[1:])
        yield (len(columns.named), *rank), Header(line, names, delimiter, is_spaced)


def data_rows(text: str, header: Header) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of each row under the header. A row may lack its last cells."""
    width = len(header.names)
    rows = _rows(text, header.delimiter, is_spaced=header.is_spaced)
    above = ""
    for line, cells in rows:
        bare = [cell.strip() for cell in cells]
        if line <= header.line or bare == header.names or not any(cells if cells[1:] else bare):
            continue
        if _is_comment(bare, above):
            continue
        if any(bare[width:]):
            raise InputError(f"line {line} has {len(cells)} values, but the header has {width}")
        above = cells[0]
        yield f"line {line}", cells[:width]


def _is_comment(cells: list[str], above: str) -> bool:
    """And not #N/A, nor text. `above` is the first cell of the last row of data."""
    if not cells[0].startswith("#"):
        return False
    is_plain = cells[0].startswith("# ") or not any(cells[1:])
    return len(cells) == 1 or (is_plain and spelled(above) is not None)


def _rows(text: str, delimiter: str, *, is_spaced: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=is_spaced)
    try:
        for pieces in reader:
            cells = _with_lists_whole(pieces, delimiter)
            yield reader.line_num, [cell.strip() for cell in cells] if is_spaced else cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _with_lists_whole(pieces: list[str], delimiter: str) -> list[str]:
    """A list may hold the delimiter without being quoted."""
    cells: list[str] = []
    opened: list[int] = []  # Where the last lists start. They nest two deep.
    joiner = "," if delimiter == "," else " "
    for piece in pieces:
        bare = piece.strip(' "').replace(" ", "")
        opened = [*opened, *[len(cells)] * (len(bare) - len(bare.lstrip("[")))][-2:]
        cells.append(piece)
        for _ in range(min(len(opened), len(bare) - len(bare.rstrip("]")))):
            whole = joiner.join(cells[(start := opened.pop()) :]).strip(' "')
            if whole != cells[-1] and spelled(whole) is not None:
                cells[start:] = [whole]
    return cells
