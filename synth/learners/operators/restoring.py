"""Taking a learner's arrays back from a checkpoint."""

from typing import Any

from numpy.typing import NDArray

from synth.contract import State


def side_by_side(state: State, *names: str) -> list[NDArray[Any]]:
    """Copies of arrays that have a row for each of the same things."""
    if len({len(state[name]) for name in names}) > 1:
        raise ValueError(f"the learner's {', '.join(names)} differ in length")
    return [state[name].copy() for name in names]
