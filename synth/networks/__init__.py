"""Comparator networks: their goals, proofs, readers and exports."""

from synth.networks.drawing import to_svg, to_text
from synth.networks.export import to_c, to_json, to_numpy, to_python
from synth.networks.goal import Goal
from synth.networks.known_sizes import best_known
from synth.networks.network import Network
from synth.networks.proof import count_inputs, refute
from synth.networks.reading import OverLimit, read_network

__all__ = [
    "Goal",
    "Network",
    "OverLimit",
    "best_known",
    "count_inputs",
    "read_network",
    "refute",
    "to_c",
    "to_json",
    "to_numpy",
    "to_python",
    "to_svg",
    "to_text",
]
