"""The lists that a sort is tried on, and how much work each kind may take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import permutations, product
from random import Random

from synth.verification.sorts.domains import Domain, Values

TINY = 6
"""Up to this length every ordering is tried, and running out of time is a fault."""

SHAPES: dict[str, Callable[[int, Random], Sequence[int]]] = {
    "sorted": lambda n, _: range(n),
    "reversed": lambda n, _: range(n)[::-1],
    "all equal": lambda n, _: [0] * n,
    "random": lambda n, rng: rng.sample(range(n), n),
    "organ pipe": lambda n, _: [min(i, n - 1 - i) for i in range(n)],
    "sawtooth": lambda n, _: [i % (n // 5 + 2) for i in range(n)],
    "few values": lambda n, rng: rng.choices(range(4), k=n),
}
"""Each gives the ranks of a list of that length."""


@dataclass(frozen=True)
class Effort:
    exhaustive: int
    """Every permutation is tried up to this length."""
    binary: int
    """Every list of two values is tried up to this length."""
    examples: int
    """Lists from Hypothesis."""
    shuffles: int
    """Shuffles of each length."""
    every_length: int
    longest: int
    steps: int
    """For each check."""
    patience_steps: int
    """For one list, before it is said to hang."""
    cpu_s: float
    """For all checks together. It binds only where single steps are slow."""


EFFORTS = {
    "light": Effort(TINY, 9, 30, 2, 66, 257, 2_000_000, 4_000_000, cpu_s=5),
    "full": Effort(7, 11, 200, 8, 130, 4097, 3_500_000, 10_000_000, cpu_s=5),
}


def orderings(length: int) -> Iterator[tuple[int, ...]]:
    """Every way to order that many elements, ties included, as ranks from 0. Most ties first."""
    for distinct in range(length + 1):
        for ranks in product(range(distinct), repeat=length):
            if len(set(ranks)) == distinct:
                yield ranks


def shaped(shape: str, length: int, domain: Domain, seed: int) -> Values:
    return domain.from_ranks(SHAPES[shape](length, Random(f"{seed} {length}")))


def shuffle(length: int, kind: int, domain: Domain, rng: Random) -> Values:
    """A random list. Kinds take turns: distinct, tied, wide-ranging, and made of sorted runs."""
    match kind % 4:
        case 0:
            return domain.from_ranks(SHAPES["random"](length, rng))
        case 1:
            return domain.from_ranks(rng.choices(range(rng.randint(2, length + 2)), k=length))
        case 2:
            return [domain.draw(rng) for _ in range(length)]
    ranks: list[int] = []
    while room := length - len(ranks):
        run = rng.choices(range(2 * length), k=rng.randint(1, room))
        ranks += sorted(run, reverse=rng.random() < 0.5)
    return domain.from_ranks(ranks)


@lru_cache(maxsize=4)
def plan(domain: Domain, effort: Effort, seed: int) -> dict[str, Callable[[], list[Values]]]:
    """The lists of each check, with those most likely to give a small counterexample first.

    They are made on first use, since most wrong sorts fall at the first check. They are kept
    because a batch of sorts shares them, and nothing on this side of the sandbox changes them.
    """
    checks = {
        "orderings": partial(small_orderings, domain, TINY),
        "awkward values": partial(_awkward, domain),
        "permutations": partial(_permutations, domain, effort),
        "two values": partial(_binary, domain, effort),
        "Hypothesis": partial(_drawn, domain, effort, seed),
        "shuffles": partial(_shuffles, domain, effort, seed),
        **{shape: partial(_ladder, shape, domain, effort, seed) for shape in SHAPES},
    }
    return {name: cache(lists) for name, lists in checks.items()}


@lru_cache(maxsize=8)
def small_orderings(domain: Domain, longest: int) -> list[Values]:
    return [domain.from_ranks(ranks) for n in range(longest + 1) for ranks in orderings(n)]


def _awkward(domain: Domain) -> list[Values]:
    """Each value alone, and each ordered pair, plainest first; then all of them together."""
    values = list(domain.awkward)
    lists = []
    for count, newest in enumerate(values, 1):
        lists.append([newest])
        for other in values[:count]:
            lists += [newest, other], [other, newest]
    return [*lists, values, values[::-1], values * 2]


def _permutations(domain: Domain, effort: Effort) -> list[Values]:
    lengths = range(TINY + 1, effort.exhaustive + 1)
    return [list(values) for n in lengths for values in permutations(domain.ladder(n))]


def _binary(domain: Domain, effort: Effort) -> list[Values]:
    lengths = range(TINY + 1, effort.binary + 1)
    return [list(values) for n in lengths for values in product(domain.ladder(2), repeat=n)]


def _drawn(domain: Domain, effort: Effort, seed: int) -> list[Values]:
    drawn = domain.specification().draw(seed=seed, count=effort.examples)
    return sorted((example.arguments[0] for example in drawn), key=len)


def _shuffles(domain: Domain, effort: Effort, seed: int) -> list[Values]:
    rng = Random(seed)
    lengths = range(TINY + 1, effort.every_length + 1)
    return [shuffle(n, kind, domain, rng) for n in lengths for kind in range(effort.shuffles)]


def _ladder(shape: str, domain: Domain, effort: Effort, seed: int) -> list[Values]:
    """Lengths at and beside each power of two.

    One length of each size comes first, so that a slow sort still meets a list long enough to
    overflow the stack before its steps run out.
    """
    powers = [2**bits for bits in range(3, effort.longest.bit_length())]
    short = [power + offset for power in powers if power <= 128 for offset in (-1, 0, 1)]
    long = [power + offset for offset in (1, 0, -1) for power in powers if power > 128]
    return [shaped(shape, length, domain, seed) for length in short + long]
