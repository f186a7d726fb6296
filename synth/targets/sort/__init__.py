"""Searching for sorts."""

from synth.targets.sort.target import SortTarget

__all__ = ["SortTarget"]
