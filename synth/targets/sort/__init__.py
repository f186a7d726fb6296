"""Searching for sorts."""

from synth.targets.sort.classic import ClassicTarget
from synth.targets.sort.target import SortTarget

__all__ = ["ClassicTarget", "SortTarget"]
