"""The local improvement that any target over a grammar can offer: the best of some random edits."""

from dataclasses import replace
from typing import Any

import numpy as np

from synth.contract import Batch, Proposal, Target, Turn
from synth.grammar.variation import mutate

ITERATED = {"steps": 256, "patience": 4.0}
"""The settings of the learner `iterated` that suit this improvement."""


def best_edits(target: Target, proposal: Proposal, turn: Turn) -> Batch:
    """For each table, the best of it and its edited copies. An edit wins a tie."""
    tries = proposal.improve
    tables = mutate(proposal.tables.repeat(tries, axis=0), target.space, turn.rng)
    tables[tries - 1 :: tries] = proposal.tables
    batch = target.score(Proposal(tables), turn)
    best = batch.scores.reshape(-1, tries).argmax(axis=1) + np.arange(0, len(tables), tries)
    arrays = ((name, each) for name, each in vars(batch).items() if isinstance(each, np.ndarray))
    chosen: dict[str, Any] = {name: array[best] for name, array in arrays}
    return replace(batch, **chosen, evaluations=batch.evaluations or len(tables))
