"""Telling cheaply which programs behave alike, so that only one of them is run in earnest."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from synth.contract import Tables, Turn
from synth.evaluator import Cases
from synth.support.alike import first_alike
from synth.targets.objective.workload import Workload

FIRST_STEPS = 4000
AUDITS = 4
"""Pairs of twins that are run on real inputs in each round."""
TOLERATED, ALARM = 0.02, 3.0
"""The sample doubles once the audits have found ALARM false twins more than the TOLERATED share."""


class Twins:
    """Twins make the same decisions in the written part, on a small sample of the inputs.

    No size of sample suits every sketch, so it starts small, and grows if twins turn out to differ.
    """

    def __init__(self, workload: Workload, doublings: int = 0, doubt: float = 0.0) -> None:
        self._workload, self.doublings, self.doubt = workload, doublings, doubt

    @cached_property
    def _sample(self) -> Cases:
        workload = self._workload
        return workload.cases(workload.sample(workload.teaching, FIRST_STEPS << self.doublings))

    def marks(self, tables: Tables, turn: Turn) -> NDArray[np.uint64]:
        """[program]: equal for twins."""
        firsts = first_alike(tables, np.arange(len(tables)))
        distinct, copies = np.unique(firsts, return_inverse=True)
        return self._workload.run(tables[distinct], self._sample, turn.cores).fingerprints[copies]

    def audit(self, tables: Tables, marks: NDArray[np.uint64], cases: Cases, turn: Turn) -> bool:
        """Returns whether the sample has grown, which makes all earlier marks worthless."""
        if FIRST_STEPS << self.doublings >= self._workload.cost(self._workload.teaching):
            return False
        order = np.lexsort([turn.rng.random(len(marks)), marks])
        pairs = np.column_stack([order[:-1], order[1:]])[marks[order[:-1]] == marks[order[1:]]]
        pairs = pairs[(tables[pairs[:, 0]] != tables[pairs[:, 1]]).any(axis=(1, 2))]
        pairs = turn.rng.permutation(pairs)[:AUDITS]
        runs = self._workload.run(tables[pairs.ravel()], cases, turn.cores)
        outputs = np.nan_to_num(self._workload.outputs(runs), nan=np.inf)
        differing = (outputs[::2] != outputs[1::2]).any(axis=1).sum()
        self.doubt = max(0.0, self.doubt + differing - TOLERATED * len(pairs))
        if self.doubt < ALARM:
            return False
        self.doublings, self.doubt = self.doublings + 1, 0.0
        vars(self).pop("_sample", None)
        return True
