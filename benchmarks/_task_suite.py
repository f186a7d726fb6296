"""Problems for `synth run`: a reference function for each, and a way to draw its inputs."""

from collections.abc import Callable
from itertools import accumulate, combinations, groupby, pairwise
from math import gcd
from random import Random
from typing import Any, NamedTuple

Draw = Callable[[Random], tuple[Any, ...]]


class Problem(NamedTuple):
    solve: Callable[..., Any]
    draw: Draw

    def examples(self, count: int, seed: int) -> list[tuple[tuple[Any, ...], Any]]:
        rng = Random(seed)
        return [(inputs, self.solve(*inputs)) for inputs in (self.draw(rng) for _ in range(count))]


def numbers(rng: Random, shortest: int = 0, longest: int = 12, low: int = -50, high: int = 50):
    return [rng.randint(low, high) for _ in range(rng.randint(shortest, longest))]


def a_list(**shape: int) -> Draw:
    return lambda rng: (numbers(rng, **shape),)


def list_and_value(low: int = -50, high: int = 50) -> Draw:
    return lambda rng: (numbers(rng, low=low, high=high), rng.randint(low, high))


def list_and_position(rng: Random):
    a = numbers(rng, shortest=1)
    return a, rng.randrange(len(a))


def two_of_a_length(rng: Random):
    a = numbers(rng)
    return a, numbers(rng, len(a), len(a))


def often(change: Callable[[list[int]], list[int]], **shape: int) -> Draw:
    """A third of the lists are random, a third changed, and a third changed and then disturbed."""

    def draw(rng: Random):
        a, kind = numbers(rng, **shape), rng.randrange(3)
        a = change(a) if kind else a
        if kind == 2 and a:
            a[rng.randrange(len(a))] = rng.randint(-50, 50)
        return (a,)

    return draw


def best_run(a):
    return max(sum(a[i:j]) for i in range(len(a) + 1) for j in range(i, len(a) + 1))


LISTS = {
    "reverse": Problem(lambda a: a[::-1], a_list()),
    "rotate left": Problem(lambda a: a[1:] + a[:1], a_list()),
    "rotate by k": Problem(lambda a, k: a[k:] + a[:k], list_and_position),
    "prefix sums": Problem(lambda a: list(accumulate(a)), a_list()),
    "argmax": Problem(lambda a: a.index(max(a)), a_list(shortest=1)),
    "count inversions": Problem(lambda a: sum(x > y for x, y in combinations(a, 2)), a_list()),
    "partition": Problem(
        lambda a, k: [x for x in a if x < k] + [x for x in a if x >= k], list_and_value()
    ),
    "running maximum": Problem(lambda a: list(accumulate(a, max)), a_list()),
    "differences": Problem(lambda a: [y - x for x, y in pairwise(a)], a_list()),
    "keep evens": Problem(lambda a: [x for x in a if x % 2 == 0], a_list()),
    "is sorted": Problem(lambda a: a == sorted(a), often(sorted)),
    "dot product": Problem(lambda a, b: sum(map(int.__mul__, a, b)), two_of_a_length),
    "index of k": Problem(lambda a, k: a.index(k) if k in a else -1, list_and_value(0, 9)),
    "squeeze repeats": Problem(lambda a: [x for x, _ in groupby(a)], a_list(low=0, high=4)),
    "best run sum": Problem(best_run, a_list()),
    # The grammar and the learner's settings were chosen without looking at the last five.
    "interleave": Problem(
        lambda a, b: [x for pair in zip(a, b, strict=True) for x in pair], two_of_a_length
    ),
    "count rises": Problem(lambda a: sum(x < y for x, y in pairwise(a)), a_list()),
    "spread": Problem(lambda a: max(a) - min(a), a_list(shortest=1)),
    "take while positive": Problem(
        lambda a: a[: next((i for i, x in enumerate(a) if x <= 0), len(a))], a_list(low=-10)
    ),
    "alternating sum": Problem(lambda a: sum(a[::2]) - sum(a[1::2]), a_list()),
}
UNTUNED = list(LISTS)[-5:]


def goes_negative(rng: Random):
    while min(accumulate(a := numbers(rng, 1, 20, -100, 100))) >= 0:
        pass
    return (a,)


def with_common_factor(rng: Random):
    factor = rng.choice([1, rng.randint(2, 1000)])
    return tuple(factor * rng.randint(1, 1_000_000 // factor) for _ in range(2))


def luhn(a):
    return sum(a[1::2]) + sum(2 * x - 9 * (x > 4) for x in a[::2])


# After Helmuth and Kelly, "PSB2: The Second Program Synthesis Benchmark Suite", 2021.
HARDER = {
    "basement": Problem(
        lambda a: next(i for i, total in enumerate(accumulate(a)) if total < 0), goes_negative
    ),
    "fuel cost": Problem(
        lambda a: sum(x // 3 - 2 for x in a), a_list(shortest=1, longest=20, low=6, high=100_000)
    ),
    "gcd": Problem(gcd, with_common_factor),
    "leaders": Problem(
        lambda a: [x for i, x in enumerate(a) if x == max(a[i:])],
        a_list(longest=20, low=0, high=1000),
    ),
}
LUHN = Problem(luhn, a_list(shortest=16, longest=16, low=0, high=9))
