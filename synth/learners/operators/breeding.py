"""Ways to make children from parents. Each changes the children, [child, row, column], in place."""

import numpy as np
from numpy.typing import NDArray

from synth.contract import Space, Table, Tables
from synth.support.kernels import kernel

Places = NDArray[np.intp]

# The chance that a rule heeds a trait falls from each trait to the next, less telling one.
HEED_FIRST, HEED_FALL, HEED_LEAST = 0.95, 0.055, 0.45


def redraw_rows(children: Tables, space: Space, rate: float, rng: np.random.Generator) -> None:
    """Each row is drawn afresh with this chance."""
    rows = children.reshape(-1, space.shape[1])
    count = rng.binomial(len(rows), rate)
    fresh = space.sample(-(-count // space.rows), rng).reshape(-1, space.shape[1])
    rows[rng.choice(len(rows), count, replace=False)] = fresh[:count]


def impose_rules(children: Tables, space: Space, rate: float, rng: np.random.Generator) -> None:
    """With this chance, one new choice goes to all the rows that share some random traits.

    A habit such as "by the east wall, go south" spans many rows, and may pay only once they all
    have it. Changing one row at a time would seldom get there.
    """
    if space.traits is not None:
        heed = np.maximum(HEED_FIRST - HEED_FALL * np.arange(space.traits.shape[1]), HEED_LEAST)
        _impose_rules(children, space.choices, space.traits.T.copy(), heed, rate, rng)


@kernel
def _impose_rules(
    children: Tables,
    choices: NDArray[np.int32],
    traits: NDArray[np.int32],
    heed: NDArray[np.float64],
    rate: float,
    rng: np.random.Generator,
) -> None:
    rows, columns = children.shape[1:]
    alike, rule = np.empty(rows, np.bool_), np.empty(columns, np.int32)
    for child in children:
        if rng.random() >= rate:
            continue
        alike[:], model = True, int(rng.random() * rows)
        for trait in range(len(traits)):
            if rng.random() < heed[trait]:
                value = traits[trait, model]
                for row in range(rows):
                    alike[row] &= traits[trait, row] == value
        rule[0] = int(rng.random() * len(choices))
        has_holes = False
        for hole in range(columns - 1):
            rule[1 + hole] = int(rng.random() * choices[rule[0], hole])
            has_holes |= choices[rule[0], hole] > 1
        # The rule sets the action, the holes, or both.
        part = int(rng.random() * 3) if has_holes else 0
        for row in range(rows):
            if alike[row]:
                if part != 1:
                    child[row, 0] = rule[0]
                for hole in range(columns - 1):
                    choice = rule[1 + hole] if part != 0 else child[row, 1 + hole]
                    child[row, 1 + hole] = choice % choices[child[row, 0], hole]


@kernel
def cross_uniformly(
    children: Tables,
    crossed: Places,
    tables: Tables,
    donors: Places,
    coins: NDArray[np.bool_],
) -> None:
    """A `crossed` child takes its donor's row wherever `coins`, [crossed, row], is true."""
    # `np.where` takes 25 times as long.
    for index in range(len(crossed)):
        child, donor = children[crossed[index]], tables[donors[index]]
        for column in range(child.shape[1]):
            for row in range(len(child)):
                child[row, column] += coins[index, row] * (donor[row, column] - child[row, column])


@kernel
def cross_at_one_point(
    children: Tables,
    crossed: Places,
    tables: Tables,
    donors: Places,
    sequence: bool,
    rng: np.random.Generator,
) -> None:
    """Sequences are cut each at a point of its own, so that a row can change its place."""
    rows, columns = children.shape[1:]
    for index in range(len(crossed)):
        child, donor = children[crossed[index]], tables[donors[index]]
        if sequence:
            head = int(rng.random() * (_length(child) + 1))
            tail = int(rng.random() * _length(donor))
        else:
            head = tail = 1 + int(rng.random() * (rows - 1))
        for row in range(head, rows):
            source = row - head + tail
            for column in range(columns):
                child[row, column] = donor[source, column] if source < rows else 0


@kernel
def _length(table: Table) -> int:
    length = len(table)
    while length > 0 and table[length - 1, 0] == 0:
        length -= 1
    return length
