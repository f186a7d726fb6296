"""Random inputs for the sketches in this folder, as JSON Lines.

python make_inputs.py KIND COUNT [SEED] > inputs.jsonl
"""

import json
import sys
from random import Random


def uniform(rng):
    """For bin_packing.py, as in the OR-Library's third set."""
    return {"capacity": 150, "items": [rng.randint(20, 100) for _ in range(500)]}


def weibull(rng):
    """For bin_packing.py, with sizes like those of real loads."""
    sizes = (round(rng.weibullvariate(45, 3)) for _ in range(5000))
    return {"capacity": 100, "items": [min(max(size, 1), 100) for size in sizes]}


def scheduling(rng):
    lengths = [rng.randint(1, 100) for _ in range(30)]
    deadlines = [round(sum(lengths) * rng.uniform(0.2, 0.8)) for _ in lengths]
    weights = [rng.randint(1, 10) for _ in lengths]
    return {"lengths": lengths, "deadlines": deadlines, "weights": weights}


def knapsack(rng):
    weights = [round(rng.uniform(1, 20), 2) for _ in range(40)]
    volumes = [round(rng.uniform(0.2, 4), 2) for _ in weights]
    values = [round(weight + rng.uniform(0, 15), 2) for weight in weights]
    return {"values": values, "weights": weights, "volumes": volumes}


def tour(rng):
    return {axis: [round(rng.random(), 4) for _ in range(40)] for axis in ("xs", "ys")}


def controller(rng):
    offset, mass = round(rng.uniform(-4, 4), 2), round(rng.uniform(0.5, 2), 2)
    return {"offset": offset, "mass": mass, "gusts": [round(rng.gauss(1, 1), 2) for _ in range(80)]}


KINDS = {kind.__name__: kind for kind in (uniform, weibull, scheduling, knapsack, tour, controller)}


def inputs(kind, count, seed=0):
    rng = Random(seed)
    return [KINDS[kind](rng) for _ in range(count)]


if __name__ == "__main__":
    numbers = sys.argv[2:]
    if len(numbers) not in (1, 2) or sys.argv[1] not in KINDS or not "".join(numbers).isdigit():
        sys.exit(f"{__doc__}\nKIND is one of {', '.join(KINDS)}.")
    for record in inputs(sys.argv[1], *map(int, numbers)):
        print(json.dumps(record))
