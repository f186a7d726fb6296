"""Finding a policy's genes in text as people paste it."""

import re

from robby.encodings import ENCODINGS, GENES
from synth import InputError

_COMMENT = re.compile(r"(#|//).*|/\*[^*]*\*/")
_CODE = re.compile(r"(?<=\w)\[\d{0,3}\]|\b(np\.)?(u?int|float)\d+\b|(?<=\d)\.0*(?!\d)")
"""Digits that are no genes: `genes[243]`, `np.int64`, and the end of `2.0`."""
_BETWEEN = r"""\s,;|"'`‘’“”\[\](){}\\"""  # noqa: RUF001
_DIGITS = re.compile(rf"(?<![^\W_])[0-9][0-9+{_BETWEEN}]*")
_SYMBOLS = re.compile(rf"(?:[↑→↓←+●]|(?<![a-wyzA-Z])x)[↑→↓←+x●{_BETWEEN}]*")
_NETLOGO_NAMES = "move-north move-east move-south move-west move-random stay-put pick-up-can"


def find_genes(text: str) -> str:
    """The genes, without the labels, quotes, brackets and spaces around them."""
    text = _CODE.sub(" ", _COMMENT.sub("", text))
    symbols = ENCODINGS["netlogo"].symbols
    for name, symbol in zip(_NETLOGO_NAMES.split(), symbols, strict=True):
        text = text.replace(name, symbol)
    text = "\n".join(line for line in text.splitlines() if not _is_title(line))
    runs = [re.sub("[^0-9]", "", run) for run in _DIGITS.findall(text)]
    runs += [re.sub(f"[^{symbols}]", "", run) for run in _SYMBOLS.findall(text)]
    if (policies := sum(len(run) > GENES // 2 for run in runs)) > 1:
        raise InputError(f"this holds {policies} policies; give one at a time")
    return max(runs, key=len, default="")


def _is_title(line: str) -> bool:
    """Words with at most a few digits, such as "Best of generation 400"."""
    has_words = re.match(r"\s*[^\W\dx]", line) and not re.search(r"[\[{\"↑→↓←●]", line)
    return bool(has_words) and sum(map(str.isdigit, line)) < 20
