"""What a policy's rules are worth, and whether it leaves cans as markers."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robby.policy import Policy, check_worlds, key_of
from robby.rules import Rule, rules_of
from robby.simulator import Episodes
from robby.world import CAN, SITUATIONS
from synth import Cores, Table

WATCHED_WORLDS = 4096
"""Counting needs fewer worlds than comparing scores does."""
MAX_WORLDS = 10_000_000


@dataclass(frozen=True)
class Loss:
    """The mean score that a change costs, on the same worlds with and without it."""

    points: float
    stderr: float

    def __str__(self) -> str:
        return f"{self.points:.1f} ± {self.stderr:.1f}"


@dataclass(frozen=True)
class RuleUse:
    number: int
    """Its place in the policy, from 1."""
    memory: int
    condition: str
    action: str
    next_memory: int
    fires: float
    """Times in an episode."""
    loss: Loss | None
    """If the later rules decide instead. A state's last rule gives way to `stay`, if any."""


@dataclass(frozen=True)
class Markers:
    used: bool
    """Robby walks away from cans, and would score clearly less if he picked them up."""
    left: float
    """Cans in an episode that he stands on and then walks away from."""
    fetched: float
    """How many of those he comes back for."""
    loss: Loss | None
    """If he always picked up the can under him; None if there is no `pick_up` action."""


@dataclass(frozen=True)
class Explanation:
    score: float
    stderr: float
    worlds: int
    rules: list[RuleUse]
    """The most used first."""
    markers: Markers


def explain(
    policy: Policy, *, worlds: int = 50_000, seed: int = 0, workers: int | None = None
) -> Explanation:
    check_worlds(worlds, most=MAX_WORLDS)
    simulator, key, rules = policy.simulator(), key_of(seed), rules_of(policy)
    visits, left, fetched = _observe(policy, key, min(worlds, WATCHED_WORLDS))
    with closing(Cores(workers)) as cores:

        def scores_of(table: Table) -> NDArray[np.int32]:
            return simulator.play(table[None], key, worlds, cores).ravel()

        def loss_of(table: Table | None) -> Loss | None:
            return None if table is None else Loss(*_mean(scores - scores_of(table)))

        scores = scores_of(policy.table)
        deciders, uses = _deciders(policy, rules), []
        for index, rule in enumerate(rules):
            action = policy.alphabet.names[rule.action]
            fires = float(visits[deciders == index].sum())
            loss = loss_of(_table_of(policy, rules[:index] + rules[index + 1 :]))
            uses.append(
                RuleUse(
                    index + 1, rule.memory, rule.condition, action, rule.next_memory, fires, loss
                )
            )
        greed = loss_of(_greedy(policy))
    used = left > 0 and greed is not None and greed.points > 3 * greed.stderr
    uses.sort(key=lambda use: -use.fires)
    return Explanation(*_mean(scores), worlds, uses, Markers(used, left, fetched, greed))


def _mean(values: NDArray[np.int32]) -> tuple[float, float]:
    """With its standard error."""
    return float(values.mean()), float(values.std(ddof=1) / len(values) ** 0.5)


def _observe(policy: Policy, key: int, worlds: int) -> tuple[NDArray[np.float64], float, float]:
    """In a mean episode: the visits to each row of the table, cans left, and those fetched."""
    simulator, table = policy.simulator(), policy.table
    visits, count, left, fetched = np.zeros(policy.choices.shape[:2]), 0, 0, 0
    while count < worlds:
        episodes = Episodes(simulator, key, lanes=worlds, number=count)
        lanes = np.arange(episodes.lanes)
        count += episodes.lanes
        passed, before = np.zeros_like(episodes.cans()), episodes.look()
        for _ in range(policy.world.steps):
            np.add.at(visits, (before.memory, before.situation), 1)
            episodes.step(table)
            after, cell = episodes.look(), (lanes, before.row, before.column)
            moved = (after.row != before.row) | (after.column != before.column)
            passed[cell] |= moved & (episodes.situations()[cell] % 3 == CAN)
            before = after
        left += int(passed.sum())
        fetched += int((passed & ~episodes.cans()).sum())
    return visits[:, policy.world.situations].ravel() / count, left / count, fetched / count


def _deciders(policy: Policy, rules: list[Rule]) -> NDArray[np.intp]:
    """[row]: the place of the first rule that matches, or -1."""
    deciders = np.full((policy.memory, len(policy.world.situations)), -1)
    for index, rule in reversed(list(enumerate(rules))):
        deciders[rule.memory, rule.matches] = index
    return deciders.ravel()


def _table_of(policy: Policy, rules: list[Rule]) -> Table | None:
    deciders, names = _deciders(policy, rules), policy.alphabet.names
    answers = [(rule.action, rule.next_memory) for rule in rules]
    if (deciders < 0).any():
        if "stay" not in names:
            return None
        state = int(deciders.argmin()) // len(policy.world.situations)
        answers.append((names.index("stay"), state))
    return np.array(answers, np.int32)[deciders]


def _greedy(policy: Policy) -> Table | None:
    """The policy, but picking up each can that it would have left."""
    if "pick_up" not in policy.alphabet.names:
        return None
    lifts = np.array(
        [all(moves[0] == "pick_up" for moves in outcomes) for outcomes in policy.alphabet.outcomes]
    )
    choices = policy.choices.copy()
    leaves = (SITUATIONS[:, -1] == CAN) & ~lifts[choices[..., 0]]  # [memory, situation]
    choices[leaves, 0] = policy.alphabet.names.index("pick_up")
    choices[leaves, 1] = np.nonzero(leaves)[0]
    return Policy(choices, policy.alphabet, policy.world).table
