"""The words that books and programs use for Robby's sides, cells and actions."""

import re
from collections.abc import Collection

_OTHER_NAMES = {
    "north": "n up above top",
    "south": "s down below bottom",
    "east": "e right",
    "west": "w left",
    "here": "h c current centre center",
    "empty": "e nothing blank",
    "can": "c",
    "wall": "w",
    "stay": "stay_put do_nothing",
    "pick_up": "pick pickup pick_up_can pickup_can",
}
_FILLERS = "move", "go"


def plain_name(words: str) -> str:
    """Reads "Pick up", "PickUp" and "pick-up" as "pick_up"."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", words.strip()).lower()


def meaning(words: str, names: Collection[str]) -> str | None:
    """Which of the names is meant, as "north" is by "N", "up" and "MoveNorth"."""
    for name in words, words.lower(), plain_name(words):
        if name in names:
            return name
    bare = "_".join(word for word in plain_name(words).split("_") if word not in _FILLERS)
    meant = (name for name in names if bare in (name, *_OTHER_NAMES.get(name, "").split()))
    return next(meant, None)
