"""Sorting, selection and merging networks: search, proof, export and drawing."""

from synth.targets.network.drawing import to_svg, to_text
from synth.targets.network.export import to_c, to_json, to_numpy, to_python
from synth.targets.network.goal import Goal
from synth.targets.network.network import Network
from synth.targets.network.proof import count_inputs, refute
from synth.targets.network.reading import read_network
from synth.targets.network.records import best_known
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
