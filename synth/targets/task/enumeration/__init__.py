"""Finding `solve` as one expression: by enumeration, and by working backwards from the outputs."""

from synth.targets.task.enumeration.choosing import Choice
from synth.targets.task.enumeration.enumerator import Enumerator

__all__ = ["Choice", "Enumerator"]
