"""`synth network`: search for a comparator network."""

import re
from typing import Literal

from synth.cli.searching import SearchOptions
from synth.support.errors import InputError


def command(
    inputs: int,
    /,
    *,
    median: bool = False,
    select: str | None = None,
    merge: str | None = None,
    minimize: Literal["size", "depth"] = "size",
    enough: int | None = None,
    keep_going: bool = False,
    options: SearchOptions = SearchOptions(),
) -> int:
    """Synthesize a sorting or selection network, and prove it.

    The run folder gets the network as Python, numpy, C, JSON and SVG.

    Args:
        inputs: How many values, from 2 to 32.
        median: Find only the median.
        select: Find only these ranks, where 0 is the smallest: 0-2, or 0,5,11.
        merge: A,B: the values arrive as two sorted runs of these lengths.
        minimize: The count of comparators, or of layers.
        enough: Stop at this size or depth, and not at the best known.
        keep_going: Use the whole budget, even after reaching the best known.
    """
    from synth.targets.network import NetworkTarget

    if keep_going and enough is not None:
        raise InputError("give --enough or --keep-going, not both")
    target = NetworkTarget(
        inputs,
        median=median,
        select=None if select is None else _ranks(select),
        merge=None if merge is None else _runs(merge),
        minimize=minimize,
        enough=0 if keep_going else enough,
    )
    return options.run(target)


def _ranks(text: str) -> list[int]:
    ranks: list[int] = []
    for part in re.split(r"[,\s]+", text.strip(", ")):
        span = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise InputError(f"--select takes ranks and ranges, such as 0-2,11, not {text!r}")
        ranks += range(int(span[1]), int(span[2] or span[1]) + 1)
    return ranks


def _runs(text: str) -> tuple[int, int]:
    if not (lengths := re.fullmatch(r"\s*(\d{1,3})\s*[,+ ]\s*(\d{1,3})\s*", text)):
        raise InputError(f"--merge takes two lengths, such as 4,8, not {text!r}")
    return int(lengths[1]), int(lengths[2])
