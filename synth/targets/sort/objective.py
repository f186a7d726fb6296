"""What makes one correct sort better than another, and a slope that leads to the better ones."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from synth.compiled import Cores
from synth.contract import Tables
from synth.errors import InputError, unknown
from synth.evaluator import Evaluator
from synth.grammar.language import lengths
from synth.targets.sort.trials import Trial, linearithmic, quadratic, shuffled

Cost: TypeAlias = Callable[[Mapping[str, int]], float]
"""Takes `length`, `steps`, `comparisons`, `swaps` and each action's runs. Lower is better."""

UNDONE = 4
"""Each unit of disorder that a program leaves is charged as this much of every count."""
CLIMB = 1.0
"""The gain on one rung that earns a run on the next."""


class Objective:
    def __init__(self, minimize: str | Cost, evaluator: Evaluator) -> None:
        self._evaluator, self._minimize = evaluator, minimize
        if isinstance(minimize, str) and minimize not in (names := ("length", *evaluator.counters)):
            raise unknown("thing to minimize", minimize, names)
        self.name = "cost" if callable(minimize) else "steps" if minimize == "length" else minimize
        """What the front sets against length."""
        self.yardstick = Trial(shuffled(80))
        """Where the front's costs are measured during the search."""
        # A sort that is sparing with swaps may take many steps, so only a race is cut short.
        racing = minimize in ("steps", "comparisons")
        rungs = [] if minimize == "length" else [100, 700] if racing else [40, 120]
        self._ladder = [Trial(shuffled(n), linearithmic if racing else quadratic) for n in rungs]

    def cost(self, tables: Tables, counts: NDArray[np.int64]) -> NDArray[np.float64]:
        """[program], from counts of shape [program, counter]."""
        counters = self._evaluator.counters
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

    def gains(self, tables: Tables, cores: Cores) -> NDArray[np.float64]:
        """[program]: the log of how much cheaper it makes sorting ever longer lists, summed.

        What a program leaves unsorted is charged as if insertion sort had to finish the job. So a
        cheap pass that does most of the work is ahead of a slow sort, and the way to a fast sort
        runs uphill.
        """
        gains = np.zeros(len(tables))
        climbing = np.arange(len(tables))
        for rung in self._ladder:
            runs = self._evaluator.run(tables[climbing], rung.cases, cores)
            untouched = np.full_like(runs.counts, UNDONE * rung.at_first[0])
            charged = runs.counts + UNDONE * rung.disorder(runs).astype(np.int64)
            before, after = (self.cost(tables[climbing], counts) for counts in (untouched, charged))
            gain = np.arcsinh(before) - np.arcsinh(after) + 0.3 * rung.sorts_all(runs)
            gains[climbing] += gain
            climbing = climbing[gain > CLIMB]
        return gains
