"""The best known sizes and depths, from the tables of Bert Dobbelaere's SorterHunter.

They are those of February 2026. The size and the depth may belong to different networks.
"""

from typing import NamedTuple

from synth.networks.goal import Goal

# fmt: off
_SORTS = {
    2: (1, 1), 3: (3, 3), 4: (5, 3), 5: (9, 5), 6: (12, 5), 7: (16, 6),
    8: (19, 6), 9: (25, 7), 10: (29, 7), 11: (35, 8), 12: (39, 8), 13: (45, 9),
    14: (51, 9), 15: (56, 9), 16: (60, 9), 17: (71, 10), 18: (77, 11), 19: (85, 11),
    20: (91, 11), 21: (99, 12), 22: (106, 12), 23: (114, 12), 24: (120, 12), 25: (130, 13),
    26: (138, 13), 27: (147, 13), 28: (155, 13), 29: (164, 14), 30: (172, 14), 31: (180, 14),
    32: (185, 14),
}
_MEDIANS = {
    3: (3, 3), 4: (4, 2), 5: (7, 5), 6: (10, 4), 7: (13, 6), 8: (16, 5),
    9: (19, 7), 10: (22, 6), 11: (25, 8), 12: (29, 7), 13: (32, 9), 14: (38, 8),
    15: (41, 9), 16: (46, 8), 17: (49, 10), 18: (55, 10), 19: (58, 11), 20: (63, 10),
    21: (66, 12), 22: (74, 11), 23: (77, 12), 24: (82, 11), 25: (85, 13), 26: (94, 12),
    27: (97, 13), 28: (104, 12), 29: (107, 14), 30: (118, 13), 31: (121, 14), 32: (128, 13),
}
# fmt: on


class Costs(NamedTuple):
    size: int
    depth: int


def best_known(goal: Goal) -> Costs | None:
    """The record for this goal, where the tables have one."""
    table = _SORTS if goal.sorts else _MEDIANS if goal.median and not goal.merge else {}
    return Costs(*table[goal.inputs]) if goal.inputs in table else None


def lower_bound(goal: Goal) -> Costs:
    """What it takes for one wire to depend on every input, as a selected one does without runs."""
    return Costs(1, 1) if goal.merge else Costs(goal.inputs - 1, (goal.inputs - 1).bit_length())
