"""Searching for comparator networks. The manual imports the networks' own tools from here too."""

from synth import networks
from synth.networks import *  # noqa: F403
from synth.targets.network.target import NetworkTarget

__all__ = ["NetworkTarget"]
__all__ += networks.__all__
