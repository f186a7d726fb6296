"""A target and a learner small enough to see through, written as an outsider would."""

from dataclasses import dataclass

import numpy as np

import synth


class Lock:
    """Guess a combination. Only the digits that have refuted a guess are scored."""

    default_evaluations = 50_000
    objectives = ("wrong", "sum")

    def __init__(self, digits=12):
        self.secret = np.arange(digits) * 7 % 10
        self.space = synth.Space(digits, np.ones((10, 0), dtype=np.int32), sequence=False)
        self.default_learner = Climber()
        self.known = np.arange(digits) < 2
        self.stale = False
        self.verified = []
        self.closed = False

    def score(self, proposal, turn):
        wrong = (proposal.tables[:, :, 0] != self.secret) & self.known
        stale, self.stale = self.stale, False
        return synth.Batch(
            proposal.tables, -1.0 * wrong.sum(axis=1), promising=~wrong.any(axis=1), stale=stale
        )

    def render(self, table):
        return f"def combination():\n    return {table[:, 0].tolist()}\n"

    def verify(self, table, turn):
        self.verified.append(table.tobytes())
        wrong = np.flatnonzero(table[:, 0] != self.secret)
        if not len(wrong):
            return synth.Finding(table, self.render(table), "proved", "it opens", solved=True)
        place = turn.rng.choice(wrong)
        self.known[place] = self.stale = True
        return synth.Finding(table, self.render(table), "refuted", counterexample={"place": place})

    def snapshot(self):
        return {"known": self.known, "stale": np.array(self.stale)}

    def restore(self, state):
        self.known, self.stale = state["known"], bool(state["stale"])

    def close(self):
        self.closed = True


class Hill:
    """Never solved: every table is right, the larger its noisy sum the better, the fewer
    non-zero digits the shorter."""

    default_evaluations = 2_000
    objectives = ("length", "shortfall")

    def __init__(self, digits=40):
        self.space = synth.Space(digits, np.ones((1000, 0), dtype=np.int32), sequence=False)
        self.default_learner = Climber()

    def score(self, proposal, turn):
        digits = proposal.tables[:, :, 0]
        total = digits.sum(axis=1).astype(float)
        costs = np.column_stack([(digits > 500).sum(axis=1), 1000 * digits.shape[1] - total])
        return synth.Batch(proposal.tables, total, costs=costs)

    def render(self, table):
        return f"digits = {table[:, 0].tolist()}\n"

    def verify(self, table, turn):
        return synth.Finding(table, self.render(table), "passed", facts={"first": table[0, 0]})


@dataclass
class Climber:
    population: int = 20
    rate: float = 0.1

    def start(self, space, rng):
        self.space = space
        self.best, self.score = space.sample(1, rng)[0], -np.inf

    def ask(self, rng):
        change = rng.random((self.population, self.space.rows, 1)) < self.rate
        return np.where(change, self.space.sample(self.population, rng), self.best)

    def tell(self, batch, rng):
        top = batch.scores.argmax()
        if batch.stale or batch.scores[top] >= self.score:
            self.best, self.score = batch.tables[top], batch.scores[top]

    def snapshot(self):
        return {"best": self.best, "score": np.array(self.score)}

    def restore(self, state):
        self.best, self.score = state["best"], float(state["score"])


def essence(outcome):
    """All of an outcome that no clock affects."""
    curve = [(point.evaluations, point.leading, point.verified) for point in outcome.curve]
    return outcome.as_json() | {"seconds": None, "run": None, "curve": curve}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
