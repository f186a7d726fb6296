"""Policies that others have published, to compare with. No search reads them."""

import numpy as np

from robby.alphabet import Alphabet
from robby.encodings import decode
from robby.policy import Policy
from robby.world import CAN, SENSES, SITUATIONS, WALL

# Both are from Melanie Mitchell, "Complexity: A Guided Tour", 2009. She wrote M, and evolved G.
_M = (
    "656353656252353252656353656151353151252353252151353151656353656252353252656353656"
    "050353050252353252050353050151353151252353252151353151050353050252353252050353050"
    "656353656252353252656353656151353151252353252151353151656353656252353252656353454"
)
_G = (
    "254355153256235251056355461151336154151034156110550150052030256256132252350325112"
    "052333054055231255051336154150665264150266506012264453605631520256431054354632404"
    "350334153250253251352352045150130156213436252353223135051260513356201524514343432"
)
_OPPOSITE = {"north": "south", "east": "west", "south": "north", "west": "east"}


def _kuo_action(sight: dict[str, int]) -> str:
    """The benchmark that Andrew Kuo wrote for his tutorial."""
    if sight["here"] == CAN:
        return "pick_up"
    towards_cans = [side for side in _OPPOSITE if sight[side] == CAN]
    from_walls = [away for side, away in _OPPOSITE.items() if sight[side] == WALL]
    return [*towards_cans, *from_walls, "random"][0]


def _kuo() -> Policy:
    actions = [_kuo_action(dict(zip(SENSES, cells, strict=True))) for cells in SITUATIONS]
    names = Alphabet().names
    return Policy(np.array([[(names.index(action), 0) for action in actions]], np.int32))


PUBLISHED = {"M": decode(_M, "mitchell"), "G": decode(_G, "mitchell"), "kuo": _kuo()}
TITLES = {"M": "Mitchell's M", "G": "Mitchell's G", "kuo": "Kuo's benchmark"}
