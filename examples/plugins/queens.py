"""A target from outside the project: place queens so that none attacks another.

synth run examples/plugins/queens.py:Queens
"""

import numpy as np

import synth


class Queens:
    """A table has a row for each rank of the board, and its action is the queen's file."""

    default_learner = "anneal"
    default_evaluations = 500_000

    def __init__(self, size=8):
        no_holes = np.ones((size, 0), np.int32)
        self.space = synth.Space(rows=size, choices=no_holes, sequence=False)

    def score(self, proposal, turn):
        files = proposal.tables[:, :, 0]  # [program, rank]
        upper, lower = np.triu_indices(self.space.rows, 1)
        apart = np.abs(files[:, upper] - files[:, lower])
        attacks = ((apart == 0) | (apart == lower - upper)).sum(axis=1)
        return synth.Batch(proposal.tables, scores=-1.0 * attacks, promising=attacks == 0)

    def render(self, table):
        return f"def queens():\n    return {table[:, 0].tolist()}\n"

    def verify(self, table, turn):
        queens = list(enumerate(table[:, 0].tolist()))
        lines = [{file + slope * rank for rank, file in queens} for slope in (-1, 0, 1)]
        if any(len(taken) < len(queens) for taken in lines):
            return synth.Finding(table, self.render(table), "refuted", "two queens share a line")
        summary = "each file and diagonal holds at most one queen"
        return synth.Finding(table, self.render(table), "proved", summary, solved=True)
