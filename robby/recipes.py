"""The learners' settings for Robby."""

from typing import Any

from synth import Genetic

CLASSIC_WORLDS = 100
CLASSIC_EVALUATIONS = 200 * 400
BEST_EVALUATIONS = 1_220_000

BLIND_TRAITS = 6
"""Memory, Robby's own cell and the four walls: all but the cans beside him."""

TUNED: dict[str, dict[str, Any]] = {
    "policy": {"batch": 128, "queue": 8, "entropy": 0.16, "learning_rate": 0.2},
    "anneal": {"chains": 8, "tries": 32, "temperature": 0.5, "edits": 2},
}


def classic() -> Genetic:
    """Andrew Kuo's algorithm."""
    return Genetic(
        population=200,
        elites=0,
        selection="truncation",
        breeders=0.5,
        weight_power=2,
        crossover="uniform",
        crossover_rate=1,
        mutation_rate=0.01,
        patience=0,
    )


def best(memory: int) -> Genetic:
    """A knockout among small islands, whose mutations change whole rules."""
    return Genetic(
        population=64,
        selection="truncation",
        breeders=0.08,
        weight_power=0,
        crossover="uniform",
        crossover_rate=1,
        edits=0.5,
        rule_rate=1,
        islands=32,
        migrate_every=0,
        cull_every=400,
        sprint=400,
        coarse_traits=BLIND_TRAITS if memory > 2 else 0,
        patience=0,
    )
