"""The values that a table's cells spell. A whole column decides, or else the message asks."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import dropwhile
from typing import Any, NamedTuple

from synth.source import syntax
from synth.spec.datatypes import FLOAT, INT, STR, DataType
from synth.spec.examples import brief
from synth.support.errors import InputError

# Not "1.000", which is a thousand in half of the world.
INTEGER = re.compile(r"([-+]?\d{1,2000})(\.00?)?")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.?\d+)([eE][-+]?\d{1,3})?")
_SCIENTIFIC = re.compile(r"[-+]?\d(\.\d+)?[eE]\+?\d{1,2}")
_PADDED = re.compile(r"0\d+")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?")
    for mark, other in (",.", ".,")
}
_THOUSANDS_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
_GAP = re.compile(r"|#[A-Z/0]+[!?]?|n/?a|nan|null|none|-|-?inf(inity)?", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")
_PLAIN_LIST = re.compile(r"\[(-?[0-9]{1,18}(,? |,|(?=\])))*\]")
"""The commonest kind, which is quicker to read at once."""
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*{mark}" for mark in "\"'")
_ELEMENT = re.compile(rf"{_QUOTED}|[^\s,;]+", re.DOTALL)
_ROW = re.compile(rf"""\[(?:{_QUOTED}|[^][\"'])*\]""", re.DOTALL)
_ROWS = re.compile(rf"\[\s*(?:{_ROW.pattern}[\s,;]*)+\]", re.DOTALL)


class Cell(NamedTuple):
    place: str
    text: str
    value: Any
    """What it spells by itself, or None."""


def spelled(text: str) -> Any:
    """The number, Boolean or list that the text spells by itself, or else None."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return _scalar(text)
    if _PLAIN_LIST.fullmatch(text):
        return list(map(int, text[1:-1].replace(",", " ").split()))
    if _ROWS.fullmatch(text):
        elements = list(map(spelled, _ROW.findall(text[1:-1])))
    else:
        elements = list(map(_element, _ELEMENT.findall(text[1:-1])))
    return None if None in elements else elements


def _scalar(text: str) -> Any:
    text = text.replace("\N{MINUS SIGN}", "-")
    if whole := INTEGER.fullmatch(text):
        return int(whole[1])
    # A spreadsheet's 1.2E+11 has lost digits, but its 1.200E+03 has not.
    if _SCIENTIFIC.fullmatch(text) and Decimal(text).as_tuple().exponent == 0:
        return int(Decimal(text))
    if _FLOAT.fullmatch(text):
        return float(text)
    return {"true": True, "false": False}.get(text.lower())


def _element(word: str) -> Any:
    """A string in a list is quoted, as in JSON or in Python."""
    if word[0] not in "\"'":
        return _scalar(word)
    with suppress(ValueError):
        return json.loads(word, strict=False)
    with suppress(ValueError, SyntaxError):
        return value if type(value := syntax.literal(word)) is str else None
    return None


def column_values(
    name: str, cells: Sequence[Cell], declared: DataType | None, delimiter: str
) -> list[Any]:
    """`declared` is the type that the header gives, as in `price:float`."""
    if declared is STR:
        return [cell.text for cell in cells]
    if declared:
        return _as_declared(name, cells, declared)
    values = [cell.value for cell in cells]
    if None in values and (numbers := _with_marks(cells, delimiter)):
        return numbers
    if doubt := _doubt(cells, values, delimiter):
        cell, problem = doubt
        raise InputError(
            f"{cell.place}: {brief(cell.text) if cell.text else 'an empty cell'} {problem}. Mend "
            f"it, or give the column's type in the header: `{name}:str`, `{name}:int` or "
            f"`{name}:float`"
        )
    is_text = None in values or any(_PADDED.fullmatch(cell.text) for cell in cells)
    return [cell.text for cell in cells] if is_text else values


def require_filled_in(name: str, outputs: Sequence[Cell]) -> None:
    """People type the first few answers into a spreadsheet, and leave the rest to the search."""
    rest = list(dropwhile(lambda cell: cell.text, outputs))
    if 1 < len(rest) < len(outputs) and not any(cell.text for cell in rest):
        raise InputError(
            f"{brief(name)} is empty from {rest[0].place} on. Fill in or delete those rows, or "
            f"write `{name}:str` in the header if their answer is the empty text"
        )


def _with_marks(cells: Sequence[Cell], delimiter: str) -> list[Any] | None:
    """Numbers such as 1,234.5 or 1,5, if there is only one way to read them."""
    by_point, by_comma = ([_in_convention(cell.text, mark) for cell in cells] for mark in ".,")
    if any("." in cell.text and "," in cell.text for cell in cells):
        return next((values for values in (by_point, by_comma) if None not in values), None)
    has_decimal_commas = delimiter != "," and not any("." in cell.text for cell in cells)
    return by_comma if has_decimal_commas and None not in by_comma and None in by_point else None


def _doubt(cells: Sequence[Cell], values: list[Any], delimiter: str) -> tuple[Cell, str] | None:
    """A cell that the rest of its column does not settle, and what is wrong with it."""
    texts = [cell for cell, value in zip(cells, values, strict=True) if value is None]
    if not texts:
        return _doubt_about_numbers(cells, values, delimiter)
    if errors := [cell for cell in texts if _FORMULA_ERROR.fullmatch(cell.text)]:
        return errors[0], "is a spreadsheet's error"
    marks = ".," if delimiter != "," or any("," in cell.text for cell in cells) else "."
    numerals = [cell.text for cell in cells]
    if not all(map(_THOUSANDS_SPACE.search, numerals)):  # If all have one, they may be codes.
        numerals = [_THOUSANDS_SPACE.sub("", text) for text in numerals]
    if any(all(_in_convention(text, mark) is not None for text in numerals) for mark in marks):
        return texts[0], "could be text, or a number with a mark for thousands or for decimals"
    if all(cell.text.startswith("[") and cell.text.endswith("]") for cell in cells):
        return texts[0], 'is not a list such as [1 2 3] or ["a", "b"]'
    others = len(cells) - len(texts)
    is_rare = others >= (2 if len(texts) == 1 else 9 * len(texts))
    if is_rare or all(_GAP.fullmatch(cell.text.strip()) for cell in texts):
        return texts[0], "is not a number, a Boolean or a list, and its column has no other text"
    return None


def _doubt_about_numbers(
    cells: Sequence[Cell], values: list[Any], delimiter: str
) -> tuple[Cell, str] | None:
    padded = [cell for cell in cells if _PADDED.fullmatch(cell.text)]
    if padded and len({len(cell.text) for cell in cells}) == 1:
        return padded[0], "could be text, or a number that is padded with zeros"
    floats = [cell for cell, value in zip(cells, values, strict=True) if type(value) is float]
    if floats and all(_SCIENTIFIC.fullmatch(c.text.strip()) and c.value % 1 == 0 for c in floats):
        return floats[0], "could be a float, or an integer that has lost digits"
    # Where a point marks thousands, a comma marks decimals, and so it does not part the cells.
    if floats and delimiter != "," and all(_GROUPED["."].fullmatch(c.text.strip()) for c in floats):
        return floats[0], "could have a point for thousands or for decimals"
    return None


def _in_convention(text: str, decimal_mark: str) -> int | float | None:
    """The number, if the other mark is only used between thousands."""
    text, thousands_mark = text.strip(), ",.".replace(decimal_mark, "")
    if thousands_mark in text and not _GROUPED[thousands_mark].fullmatch(text):
        return None
    number = _scalar(text.replace(thousands_mark, "").replace(decimal_mark, "."))
    return number if type(number) in (int, float) else None


def _as_declared(name: str, cells: Sequence[Cell], declared: DataType) -> list[Any]:
    readings = [[cell.value for cell in cells]]
    if declared in (INT, FLOAT):
        marks = ".," if declared is INT or any("." in cell.text for cell in cells) else ",."
        numerals = [_THOUSANDS_SPACE.sub("", cell.text) for cell in cells]
        readings += [[_in_convention(text, mark) for text in numerals] for mark in marks]
    for values in readings:
        if all(map(declared.admits, values)):
            return list(map(declared.exactly, values))
    cell = next(
        c for c, value in zip(cells, readings[0], strict=True) if not declared.admits(value)
    )
    raise InputError(f"{cell.place}: {brief(cell.text)} is not {declared.noun}, as {name} must be")
