"""Ways to choose parents within each group of programs. Each gives [group, child, parent]."""

import numpy as np
from numpy.typing import NDArray

from synth.support.alike import first_alike
from synth.support.deadline import Flag, check_time, time_up
from synth.support.kernels import allocation_free, kernel

Parents = NDArray[np.intp]


def tournament(
    scores: NDArray[np.float64], children: int, rng: np.random.Generator, *, size: int
) -> Parents:
    """Each parent is the best of `size` drawn at random. `scores` is [group, program]."""
    groups, population = scores.shape
    ranks = np.full((groups, 2 * children), population)
    for _ in range(size):
        check_time()
        np.minimum(ranks, rng.integers(population, size=ranks.shape), out=ranks)
    return np.take_along_axis(ranking(scores, rng), ranks, axis=1).reshape(groups, children, 2)


def truncation(
    scores: NDArray[np.float64],
    children: int,
    rng: np.random.Generator,
    *,
    breeders: int,
    power: float,
) -> Parents:
    """Two distinct parents of the best `breeders`, weighted by (score - their lowest) ** power."""
    best = ranking(scores, rng)[:, :breeders]
    leads = np.take_along_axis(scores, best, axis=1)
    leads = leads - leads[:, -1:]
    # The trace of weight lets equals breed, and leaves a second parent where only one leads.
    weights = (leads / np.maximum(leads[:, :1], 1e-300)) ** power + 1e-9
    weights = (weights / weights.sum(axis=1, keepdims=True)).ravel()
    ends = weights.cumsum()  # Group i spans i to i + 1.
    group = np.arange(len(scores))[:, None]

    def at(points: NDArray[np.float64]) -> Parents:
        places: Parents = ends.searchsorted(points)
        return places.clip(group * breeders, (group + 1) * breeders - 1)

    first = at(group + rng.random((len(scores), children)))
    points = group + rng.random(first.shape) * (1 - weights[first])
    second = at(points + weights[first] * (points >= ends[first] - weights[first]))
    return best.ravel()[np.stack([first, second], axis=2)]


def lexicase(
    errors: NDArray[np.float32],
    scores: NDArray[np.float64],
    children: int,
    rng: np.random.Generator,
) -> Parents:
    """Each parent is the last one left when the cases, in a random order, each keep their best.

    Helmuth, Spector and Matheson, "Solving Uncompromising Problems with Lexicase Selection", 2015.
    `errors` is [group, program, case]. Scores lean the choice among programs with equal errors.
    """
    groups, population = scores.shape
    starts = population * np.arange(groups + 1)
    ranked = (ranking(scores, rng) + starts[:-1, None]).ravel()
    flat = errors.reshape(groups * population, errors.shape[2])
    parents = lexicase_among(flat, ranked, starts, 2 * children, rng)
    parents -= starts[:-1, None]
    return parents.reshape(groups, children, 2)


def lexicase_among(
    errors: NDArray[np.float32],
    programs: Parents,
    starts: Parents,
    count: int,
    rng: np.random.Generator,
    *,
    shuffle: bool = False,
) -> Parents:
    """[group, choice], where a group is the `programs` from one of `starts` to the next.

    `errors` is [program, case]. Among equal errors, the earlier in a group is likelier.
    """
    chosen = np.empty((len(starts) - 1, count), np.intp)
    errors = np.ascontiguousarray(errors, np.float32)
    kinds = np.empty(len(errors), np.intp)
    kinds[programs] = first_alike(errors, programs)
    _lexicase_among(errors, kinds, programs, starts, shuffle, rng, chosen, time_up())
    check_time()
    return chosen


def ranking(scores: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    """[group, rank]: the programs, best first, with ties in a random order."""
    shuffled = rng.permutation(scores.shape[1])
    return shuffled[np.argsort(-scores[:, shuffled], axis=1, kind="stable")]


@kernel
def _lexicase_among(
    errors: NDArray[np.float32],
    kinds: Parents,
    programs: Parents,
    starts: Parents,
    shuffle: bool,
    rng: np.random.Generator,
    chosen: Parents,
    time_up: Flag,
) -> None:
    places = np.zeros(len(programs), np.intp)
    for group in range(len(chosen)):
        own = programs[starts[group] : starts[group + 1]].copy()
        if shuffle:
            rng.shuffle(own)
        members, bounds = _by_kind(own, kinds, places)
        _lexicase(errors, members, bounds, rng, chosen[group], time_up)


@kernel
def _by_kind(programs: Parents, kinds: Parents, places: Parents) -> tuple[Parents, Parents]:
    """The programs, kind after kind, and where each kind starts. `places`, [kind], stays 0."""
    for program in programs:
        places[kinds[program]] -= 1
    members, bounds, met = np.empty_like(programs), np.zeros(len(programs) + 1, np.intp), 0
    for program in programs:
        kind = kinds[program]
        if places[kind] < 0:
            bounds[met + 1], places[kind] = bounds[met] - places[kind], bounds[met]
            met += 1
        members[places[kind]] = program
        places[kind] += 1
    for program in programs:
        places[kinds[program]] = 0
    return members, bounds[: met + 1]


@kernel
def _lexicase(
    errors: NDArray[np.float32],
    members: Parents,
    bounds: Parents,
    rng: np.random.Generator,
    chosen: Parents,
    time_up: Flag,
) -> None:
    # Programs with equal errors stand or fall together, so each such kind competes once.
    cases, kinds = errors.shape[1], len(bounds) - 1
    by_case = np.empty((cases, kinds), np.float32)
    for kind in range(kinds):
        for case in range(cases):
            by_case[case, kind] = errors[members[bounds[kind]], case]

    # The first case of each choice looks at every kind, so that step is done once for each case.
    everyone = np.arange(kinds).astype(np.uint32)
    winners, counts = np.empty((cases, kinds), np.uint32), np.zeros(cases, np.intp)
    order, pool = np.arange(cases), everyone.copy()
    for choice in range(len(chosen)):
        if time_up[0]:
            return
        left = 1
        for turn in range(cases):
            other = turn + int(rng.random() * (cases - turn))
            case = order[other]
            order[other], order[turn] = order[turn], case
            if turn > 0:
                left = _keep_best(by_case, case, pool, left, pool)
            else:
                if counts[case] == 0:
                    counts[case] = _keep_best(by_case, case, everyone, kinds, winners[case])
                left = counts[case]
                for place in range(left):
                    pool[place] = winners[case, place]
            if left == 1:
                break
        start, stop = bounds[pool[0]], bounds[pool[0] + 1]
        chosen[choice] = members[start + int(min(rng.random(), rng.random()) * (stop - start))]


@allocation_free
def _keep_best(
    by_case: NDArray[np.float32],
    case: int,
    pool: NDArray[np.uint32],
    size: int,
    kept: NDArray[np.uint32],
) -> int:
    least = np.float32(np.inf)
    for place in range(size):
        least = min(least, by_case[case, pool[place]])
    count = np.uint64(0)
    for place in range(size):
        kind = pool[place]
        kept[count] = kind
        count += np.uint64(not by_case[case, kind] > least)
    return int(np.intp(count))
