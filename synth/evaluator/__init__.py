"""Running batches of programs: on the compiled machine, or in the sandbox where it must be."""

from synth.evaluator.cases import Cases
from synth.evaluator.evaluator import Evaluator
from synth.evaluator.machine import (
    COMPARISONS,
    ERROR,
    LIMIT,
    OK,
    OUT_OF_STEPS,
    STEPS,
    SWAPS,
    TOO_BIG,
    Runs,
)

__all__ = [
    "COMPARISONS",
    "ERROR",
    "LIMIT",
    "OK",
    "OUT_OF_STEPS",
    "STEPS",
    "SWAPS",
    "TOO_BIG",
    "Cases",
    "Evaluator",
    "Runs",
]
