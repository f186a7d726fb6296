"""Policies as strings of 243 genes, in a published encoding or in one that is described."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robby.alphabet import STANDARD_SCRIPTS
from robby.policy import Policy
from robby.words import meaning, plain_name
from robby.world import CELLS, SENSES, SITUATIONS
from synth import InputError, unknown

GENES = len(SITUATIONS)
MITCHELL = "N S E W here; empty can wall; N S E W stay pick_up random"
HOW_TO_DESCRIBE = (
    "To describe your own, give the sides (most significant first), the cell digits and the "
    f'action digits, as in "{MITCHELL}"'
)

_LABEL = re.compile(r"^[a-z_]+[=:]")
_ITEM = re.compile(
    r"(?:(\d+)[_=:]*)?(?:(?:move|go)_)?"
    r"((?:pick_?up(?:_can)?|stay_put|do_nothing|[^\W\d_]+)(?:_move)?)|\d+"
)
"""A name in a description, after the digit that stands for it, if that is given."""


@dataclass(frozen=True)
class Encoding:
    senses: tuple[str, ...]
    """Most significant first."""
    cells: tuple[str, ...]
    """What the digits 0, 1 and 2 of a situation's number mean."""
    actions: tuple[str, ...]
    symbols: str
    """The gene for each action."""

    @staticmethod
    def read(description: str) -> "Encoding":
        parts = [part for part in re.split(r"[;/|\n]", description) if part.strip()]
        if len(parts) != 3:
            raise InputError(
                f"an encoding has 3 parts, with semicolons between them, but this has "
                f"{len(parts)}. {HOW_TO_DESCRIBE}"
            )
        senses = _digits(parts[0], "side", SENSES)
        cells = _digits(parts[1], "cell", CELLS)
        actions = _digits(parts[2], "action", STANDARD_SCRIPTS)
        return Encoding(tuple(senses), tuple(cells), tuple(actions), "".join(actions.values()))

    @property
    def places(self) -> NDArray[np.intp]:
        """[situation]: the place of its gene."""
        digits = np.array([self.cells.index(cell) for cell in CELLS])
        order = [SENSES.index(sense) for sense in self.senses]
        return np.asarray(digits[SITUATIONS[:, order]] @ 3 ** np.arange(len(SENSES))[::-1])

    @property
    def alleles(self) -> str:
        """The genes in the order of the standard alphabet."""
        return "".join(self.symbols[self.actions.index(name)] for name in STANDARD_SCRIPTS)


def _digits(part: str, kind: str, names: Collection[str]) -> dict[str, str]:
    """The digit of each name in one part of a description, the lowest first."""
    part = plain_name(part)
    if re.search(r"\d\W*$", part):  # Each digit follows its name, as in "empty=0".
        part = re.sub(r"([^\W\d]+)[=:]_?(\d+)", r"\2=\1,", part)
    part = _LABEL.sub("", part)
    if len(part) == len(names) and all(meaning(initial, names) for initial in part):
        part = ",".join(part)
    digits: dict[str, str] = {}
    following = 0
    for item in _ITEM.finditer(part):
        digit, word = str(item[1] or following), item[2] or item[0]
        if (name := meaning(word, names)) is None:
            raise InputError(f"{unknown(kind, word, names)}\n{HOW_TO_DESCRIBE}")
        if name in digits:
            raise InputError(f"the encoding has the {kind} {name} twice")
        if digit in digits.values() or len(digit) > 1:
            raise InputError(f"the {kind} {name} needs a single digit of its own, not {digit}")
        digits[name], following = digit, int(digit) + 1
    if missing := [name for name in names if name not in digits]:
        raise InputError(f"the encoding's {kind}s lack {', '.join(missing)}")
    return dict(sorted(digits.items(), key=lambda item: item[1]))


ENCODINGS = {
    "mitchell": Encoding.read(MITCHELL),
    "kuo": Encoding.read("N E S W here; wall empty can; N E S W stay random pick_up"),
    "netlogo": replace(
        Encoding.read("N E S W here; empty can wall; N E S W random stay pick_up"),
        symbols="↑→↓←+x●",
    ),
}


def decode(genes: str, encoding: str) -> Policy:
    """The policy of exactly 243 genes. `load_policy` takes them as people paste them."""
    scheme = encoding_of(encoding)
    if len(genes) != GENES:
        raise InputError(f"a policy has {GENES} genes, but this has {len(genes)}")
    alleles = scheme.alleles
    for place, gene in enumerate(genes, 1):
        if gene not in alleles:
            hint = '. To count the actions from 1, describe them as in "1=N S E W ..."'
            raise InputError(
                f"gene {place} is {gene!r}, but {_called(encoding)} uses {scheme.symbols}"
                + hint * (gene == "7" and "0" not in genes)
            )
    choices = np.zeros((1, GENES, 2), np.int32)
    choices[0, :, 0] = [alleles.index(genes[place]) for place in scheme.places]
    return Policy(choices)


def encode(policy: Policy, encoding: str) -> str:
    scheme = encoding_of(encoding)
    if not policy.is_standard:
        raise InputError(f"{_called(encoding)} has no room for memory or for other actions")
    alleles = scheme.alleles
    return "".join(alleles[action] for action in policy.choices[0, scheme.places.argsort(), 0])


def encoding_of(encoding: str) -> Encoding:
    """The one that is named or described."""
    if encoding in ENCODINGS:
        return ENCODINGS[encoding]
    if re.fullmatch(r"[\w.-]*", encoding):
        raise InputError(f"{unknown('encoding', encoding, ENCODINGS)}\n{HOW_TO_DESCRIBE}")
    return Encoding.read(encoding)


def _called(encoding: str) -> str:
    return f"the {encoding} encoding" if encoding in ENCODINGS else "that encoding"
