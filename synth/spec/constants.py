"""The constants that examples suggest, best first: what keeps turning up, and what divides them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import groupby, islice, pairwise
from os.path import commonprefix
from typing import Any

from synth.spec.examples import UNKNOWN, Example

MOST_NUMBERS, MOST_THRESHOLDS, MOST_LABELS, MOST_SEPARATORS, MOST_STRINGS = 3, 4, 8, 6, 16
MOST_LETTERS, MOST_KEYWORDS = 6, 4
STUDIED_EXAMPLES, STUDIED_STRINGS, STUDIED_CHARACTERS = 60, 8, 200
LEAST_COPY = 3
"""A shorter stretch of an output may match its input by chance."""

Constants = dict[str, list[Any]]
"""For the name of a domain, its values."""


def mined_constants(examples: Sequence[Example]) -> Constants:
    return {
        "integers": _defaults(examples, int),
        "thresholds": _thresholds(examples),
        "floats": _defaults(examples, float),
        **_of_strings(examples),
    }


def _of_strings(examples: Sequence[Example]) -> Constants:
    studied = examples[:: max(1, len(examples) // STUDIED_EXAMPLES)]
    inputs = [_texts(example.arguments) for example in studied]
    outputs = [_texts(example.outputs) for example in studied]
    labels, separators = _labels(examples), _separators([*inputs, *outputs], outputs)
    start, end = _affixes(examples)
    cores = [[text.removeprefix(start).removesuffix(end) for text in own] for own in outputs]
    ranked = [start, end, *separators[:2], *_additions(inputs, cores), *separators, *labels]
    ranked += [*_alphabet(inputs), *_keywords(inputs)]
    strings = list(dict.fromkeys(filter(None, ranked)))[:MOST_STRINGS]
    return {"strings": strings, "separators": separators, "labels": labels}


def _within(values: Iterable[Any], kind: type) -> list[Any]:
    """Those of the type, whether they stand alone or in lists."""
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [each for own in lists for each in own if type(each) is kind]


def _texts(values: Iterable[Any]) -> list[str]:
    return [text[:STUDIED_CHARACTERS] for text in _within(values, str)[:STUDIED_STRINGS]]


def _defaults(examples: Sequence[Example], kind: type) -> list[Any]:
    """Numbers that keep turning up in outputs but not in their inputs."""
    counts = Counter(
        number
        for each in examples
        for number in sorted(set(_within(each.outputs, kind)) - set(_within(each.arguments, kind)))
    )
    often = max(3, len(examples) // 8)
    return [number for number, count in counts.most_common(MOST_NUMBERS) if count >= often]


def _thresholds(examples: Sequence[Example]) -> list[int | float]:
    """The ends of a stretch, of an input's values or lengths, that one output has to itself."""
    outputs = [repr(each.output) for each in examples if each.output is not UNKNOWN]
    counts, found = Counter(outputs), []

    def is_stretch(run: list[tuple[float, str]]) -> bool:
        return len(run) == counts[run[0][1]] >= max(4, len(outputs) // 20)

    for column in zip(*(each.arguments for each in examples), strict=True) if outputs else ():
        sizes = (len(value) if isinstance(value, str | list) else value for value in column)
        ordered = groupby(sorted(zip(sizes, outputs, strict=True)), key=lambda pair: pair[1])
        for lower, upper in pairwise(list(run) for _, run in ordered):
            if (is_stretch(lower) or is_stretch(upper)) and lower[-1][0] < upper[0][0]:
                found.append(_roundest(lower[-1][0], upper[0][0]))
    return list(dict.fromkeys(found))[:MOST_THRESHOLDS]


def _roundest(low: float, high: float) -> int | float:
    """A multiple of the largest of ... 100, 50, 10, 5, 1, 0.5 ... that has one in this range."""
    for power in range(len(str(int(max(abs(low), abs(high))))), -7, -1):
        for step in Fraction(10) ** power, Fraction(10) ** power / 2:
            if (number := Fraction(high) // step * step) >= low:
                return int(number) if number.denominator == 1 else float(number)
    return high


def _labels(examples: Sequence[Example]) -> list[str]:
    """Whole outputs that recur, and that are no input of their example."""
    counts = Counter(
        text
        for each in examples
        for text in dict.fromkeys(_within(each.outputs, str))
        if not text or text not in _within(each.arguments, str)
    )
    often = max(2, len(examples) // 40)
    return [text for text, count in counts.most_common(MOST_LABELS) if count >= often]


def _affixes(examples: Sequence[Example]) -> tuple[str, str]:
    """The start and the end that the different outputs share, but for a few."""
    texts = {text for each in examples for text in _within(each.outputs, str) if text}
    return _shared_start(texts), _shared_start({text[::-1] for text in texts})[::-1]


def _shared_start(texts: set[str]) -> str:
    ordered, exceptions = sorted(texts), len(texts) // 5
    if len(ordered) < 2:
        return ""
    # What the two ends of a sorted stretch share, all of it does.
    stretches = zip(ordered, ordered[-1 - exceptions :], strict=False)
    return max((commonprefix(ends) for ends in stretches), key=len)  # noqa: RUF071 (not paths)


def _separators(texts: Sequence[list[str]], outputs: Sequence[list[str]]) -> list[str]:
    """Characters other than letters and digits. Random text has many, so rare ones are left out."""
    counts = Counter(
        character
        for own in (*texts, *outputs)
        for character in "".join(own)
        if not character.isalnum()
    )
    commonest = counts.most_common(MOST_SEPARATORS)
    return [character for character, count in commonest if 20 * count >= commonest[0][1]]


def _alphabet(inputs: Sequence[list[str]]) -> list[str]:
    """All the characters, where the inputs are written in only a few."""
    counts = Counter(character for own in inputs for text in own for character in text)
    is_small = len(counts) <= MOST_LETTERS and counts.total() >= 4 * len(counts)
    return [character for character, _ in counts.most_common()] if is_small else []


def _keywords(inputs: Sequence[list[str]]) -> list[str]:
    """Words, and runs of signs, that the inputs of many examples have, in either case."""
    counts: Counter[str] = Counter()
    for own in inputs:
        tokens = [token for text in own for token in re.findall(r"[^\W\d_]{2,}|\W{2,}", text)]
        counts.update(dict.fromkeys([*tokens, *map(str.lower, tokens)], 1))
    often = max(2, len(inputs) // 4)
    commonest = (token for token, count in counts.most_common() if count >= often)
    return [*islice(commonest, MOST_KEYWORDS)]


def _additions(inputs: Sequence[list[str]], outputs: Sequence[list[str]]) -> list[str]:
    """Stretches of outputs that are not copied from the inputs, and that recur."""
    counts: Counter[str] = Counter()
    for sources, texts in zip(inputs, outputs, strict=True):
        pieces = [piece for text in texts for piece in _uncopied(text, sources)]
        counts.update(dict.fromkeys(pieces, 1))
    often = max(2, len(inputs) // 12) if len(inputs) > 3 else 1
    wholes = {text for texts in outputs for text in texts}  # One of those is no rule by itself.
    return [piece for piece, n in counts.most_common() if n >= max(often, 2 * (piece in wholes))]


def _uncopied(text: str, sources: Sequence[str]) -> list[str]:
    """What is left of the text once its longest matches with the sources are taken out."""
    matches = (
        (SequenceMatcher(None, text, source, autojunk=False).find_longest_match(), source)
        for source in sources
    )
    copies = [m for m, source in matches if m.size >= max(1, min(LEAST_COPY, len(source)))]
    if not copies:
        return [text] if text else []
    at, _, size = max(copies, key=lambda match: match.size)
    return _uncopied(text[:at], sources) + _uncopied(text[at + size :], sources)
