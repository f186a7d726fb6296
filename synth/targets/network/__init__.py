"""Searching for comparator networks. Programs may import `synth.networks`' names from here too."""

from synth import networks
from synth.networks import *  # noqa: F403
from synth.targets.network.target import NetworkTarget

__all__ = ["NetworkTarget"]
__all__ += networks.__all__
