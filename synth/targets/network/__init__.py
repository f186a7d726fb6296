"""Sorting, selection and merging networks: search, proof, export and drawing."""

from synth.networks.drawing import to_svg, to_text
from synth.networks.export import to_c, to_json, to_numpy, to_python
from synth.networks.goal import Goal
from synth.networks.network import Network
from synth.networks.proof import count_inputs, refute
from synth.networks.reading import read_network
from synth.networks.records import best_known
from synth.targets.network.target import NetworkTarget

__all__ = [
    "Goal",
    "Network",
    "NetworkTarget",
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
