"""What makes one right program better than another: its length, or a count of its work."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables
from synth.evaluator import Evaluator
from synth.grammar.language import lengths
from synth.support.errors import InputError, unknown

Cost: TypeAlias = Callable[[Mapping[str, int]], float]
"""Takes `length`, `steps`, `comparisons`, `swaps` and each action's runs. Lower is better."""


class CostMeter:
    def __init__(self, minimize: str | Cost, evaluator: Evaluator) -> None:
        self._minimize, self._counters = minimize, evaluator.counters
        if isinstance(minimize, str) and minimize not in (names := ("length", *self._counters)):
            raise unknown("thing to minimize", minimize, names)
        self.name = "cost" if callable(minimize) else "steps" if minimize == "length" else minimize
        """What the front sets against length."""
        self.is_work = minimize != "length"

    def cost(self, tables: Tables, counts: NDArray[np.int64]) -> NDArray[np.float64]:
        """[program], from counts of shape [program, counter]."""
        counters = self._counters
        if isinstance(self._minimize, str):
            return counts[:, counters.index(self.name)].astype(np.float64)
        rows = np.column_stack([lengths(tables), counts]).tolist()
        named = (dict(zip(("length", *counters), row, strict=True)) for row in rows)
        try:
            return np.array([float(self._minimize(counts)) for counts in named])
        except KeyError as error:
            raise unknown("count", str(error.args[0]), ("length", *counters)) from None
        except (TypeError, ValueError, ArithmeticError) as error:
            raise InputError(f"the objective failed: {type(error).__name__}: {error}") from error
