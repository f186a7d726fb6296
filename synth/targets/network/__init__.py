"""Sorting, selection and merging networks: search, proof, export and drawing."""

from synth.targets.network.goal import Goal
from synth.targets.network.network import Network
from synth.targets.network.proof import count_inputs, refute
from synth.targets.network.reading import read_network

__all__ = ["Goal", "Network", "count_inputs", "read_network", "refute"]
