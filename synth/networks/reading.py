"""Reading a network as people write one down."""

import re

import msgspec

from synth.networks.goal import MOST_INPUTS, Goal
from synth.networks.network import Network, Pair
from synth.support.errors import InputError

MOST_COMPARATORS = 2000

_COMMENT = re.compile(r"(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z)")
_ERROR_CELL = re.compile(r"#N/A|#(?:DIV/0|NULL|NUM|REF|VALUE)!|#NAME\?")
_JSON_KEY = re.compile(r'"(?:comparators|nw)"\s*:')
_SUBSCRIPT = re.compile(r"\b[^\W\d]\w*\[\s*(\d+)\s*\]")
_PAIR = re.compile(r"[(\[{]\s*(\d+)(?:\s*[,;:]\s*|\s+)(\d+)\s*(?:,\s*)?[)\]}]")
_PAIR_BEGUN = re.compile(r"[(\[{]\s*\d+\s*,")
_TABLE_ROW = re.compile(r'[" ]*\d+[" ]*[,;\t]|[^,;\t]*[,;\t][" ]*\d+[" ]*$')
_HIGH_FIRST = re.compile(r"\W*(?:hi|high|max)\W+(?:lo|low|min)\W*", re.IGNORECASE)
_LABEL = re.compile(r"^.*[^\W\d].*?[:=]|^\s*\d+[.):]\s+(?=[(\[{])")
_WORD = re.compile(r"\b[^\W\d]\w*")
_FRACTION_OR_NEGATIVE = re.compile(r"\d\.\d|(?<![\d\s])-\d|^\s*-\d|[,;\d]\s+-\d")


class OverLimit(InputError):
    """The text is a network, but too large a one."""


class _Saved(msgspec.Struct):
    """Our JSON export, a search's `--json`, or SorterHunter's files (`N` and `nw`)."""

    comparators: list[Pair] | None = None
    inputs: int | None = None
    median: bool = False
    select: tuple[int, ...] | None = None
    merge: tuple[int, int] | None = None
    nw: list[Pair] | None = None
    N: int | None = None


def read_network(text: str) -> Network:
    """The network in a list of pairs, with any brackets and separators, or in a JSON object.

    Unless the JSON says otherwise, its goal is to sort as many wires as it mentions. Wires count
    from 0, or from 1 in a list that never mentions 0.
    """
    saved = _read_json(text) if _JSON_KEY.search(text) else _Saved(_read_pairs(text))
    pairs = saved.nw if saved.comparators is None else saved.comparators
    inputs = saved.N if saved.inputs is None else saved.inputs
    if pairs is None or (inputs is None and not pairs):
        raise InputError("found no comparators; write them as pairs of wires: (0,1), (1,2), (0,1)")
    if len(pairs) > MOST_COMPARATORS:
        raise OverLimit(f"{len(pairs):,} comparators are over the limit of {MOST_COMPARATORS:,}")
    if inputs is None:
        if min(map(min, pairs)) == 1:
            pairs = [(first - 1, second - 1) for first, second in pairs]
        inputs = max(2, max(map(max, pairs)) + 1)
    goal = Goal(inputs, median=saved.median, select=saved.select, merge=saved.merge)
    return Network(goal, tuple(pairs))


def _read_json(text: str) -> _Saved:
    """The object, whatever fence or note surrounds it."""
    start, stop = max(0, text.find("{")), text.rfind("}") + 1 or None
    try:
        return msgspec.json.decode(text[start:stop], type=_Saved, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"not a network in JSON: {error}") from None


def _read_pairs(text: str) -> list[Pair]:
    if cell := _ERROR_CELL.search(text):  # It would pass for a comment, and lose a comparator.
        number = text.count("\n", 0, cell.start()) + 1
        raise InputError(f"line {number} holds a spreadsheet's error, {cell[0]}")
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    text = _SUBSCRIPT.sub(r"\1", re.sub(r"(?<=\d)\.0+\b", "", text))
    # A pair that was wrapped over lines comes together on its first.
    text = _PAIR.sub(lambda pair: f"({pair[1]},{pair[2]})" + "\n" * pair[0].count("\n"), text)
    bracketed, high_first = bool(_PAIR.search(text)), False
    rows: list[tuple[int, list[int]]] = []  # Each with the number of its line.
    for number, line in enumerate(text.splitlines(), 1):
        body = _without_label(line)
        wires = re.findall(r"\d+", _WORD.sub("", body))
        wordy = _WORD.search(body) or (body != line and len(wires) == 1)
        begun = _PAIR_BEGUN.search(body) if bracketed else rows or _TABLE_ROW.match(body)
        if wordy and not begun:  # A title, a header, or the code around a list.
            high_first |= bool(_HIGH_FIRST.fullmatch(body))
            continue
        stray = bracketed and len(wires) != 2 * len(_PAIR.findall(body))
        if stray or len(wires) % 2 or _FRACTION_OR_NEGATIVE.search(body):
            raise InputError(f"line {number} is not a list of pairs of wires: {line[:60]!r}")
        if wires:
            rows.append((number, [int(wire[:20]) for wire in wires]))
    if not bracketed and _opens_with_counts([wires for _, wires in rows]):
        del rows[0]
    pairs: list[Pair] = []
    for number, row in rows:
        if max(row) > MOST_INPUTS:
            raise OverLimit(
                f"line {number} names wire {max(row)}, and the limit is {MOST_INPUTS} inputs"
            )
        pairs += zip(row[::2], row[1::2], strict=True)
    return [(second, first) for first, second in pairs] if high_first else pairs


def _opens_with_counts(rows: list[list[int]]) -> bool:
    """Whether the first line gives the numbers of wires and of comparators in the rest.

    Smaller numbers than 3 are more likely a comparator that happens to match.
    """
    rest = [wire for row in rows[1:] for wire in row]
    return (
        bool(rest)
        and min(rows[0]) >= 3
        and sorted(rows[0]) == sorted([len(set(rest)), len(rest) // 2])
    )


def _without_label(line: str) -> str:
    """Drop what introduces a line's pairs: `Layer 2:`, `3.` or `int network[19][2] =`."""
    first = _PAIR.search(line)
    head = line[: first.end() if first else None][:200]
    label = _LABEL.match(head)
    return line[label.end() :] if label else line
