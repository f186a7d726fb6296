"""The worst case that `nlogn` looks for."""

import pytest

from synth.verification.sorts import profile

pytestmark = pytest.mark.usefixtures("fewer_lists")

QUICK = """
import heapq, random
def quicksort(a, depth=None):
    depth = 2 * len(a).bit_length() if depth is None else depth
    if len(a) < 2{done}:
        return a
    if {give_up}:
        heapq.heapify(a)
        return [heapq.heappop(a) for _ in range(len(a))]
    pivot = {pivot}
    low = quicksort([x for x in a if x{field} < pivot{field}], depth - 1)
    high = quicksort([x for x in a if x{field} > pivot{field}], depth - 1)
    return low + [x for x in a if x{field} == pivot{field}] + high
"""


def quick(pivot="a[len(a) // 2]", give_up=False, field="", done=""):
    return QUICK.format(pivot=pivot, give_up=give_up, field=field, done=done)


@pytest.fixture
def up_to_512(monkeypatch):
    monkeypatch.setattr(profile, "LENGTHS", profile.LENGTHS[:9])


def test_the_worst_input_is_slow_as_a_plain_list(verify, example, up_to_512):
    report = verify(example("quick"), require="nlogn")
    assert report.unmet == {"nlogn": "its work grows as n^2 on adversarial input"}
    worst, comparisons = report.as_json()["profile"]["worst"], []
    assert sorted(worst["input"]) == list(range(512))

    class Counted(int):
        def __lt__(self, other):
            comparisons.append(1)
            return int(self) < int(other)

    exec(example("quick") + "quicksort(a, 0, 511)", {"a": list(map(Counted, worst["input"]))})
    assert len(comparisons) == worst["cost"]["comparisons"] > 512**2 / 8


@pytest.mark.parametrize(
    "source",
    [
        quick("sorted([a[0], a[len(a) // 2], a[-1]])[1]"),
        quick("random.Random(1).choice(a)"),
        quick(done=" or all(x <= y for x, y in zip(a, a[1:]))"),
        quick(field="['age']"),
    ],
    ids=["median of three", "fixed seed", "check for a sorted list", "records"],
)
def test_a_quicksort_whose_pivots_can_be_foreseen_is_quadratic(verify, source, up_to_512):
    report = verify(source, require="nlogn")
    assert report.unmet["nlogn"].endswith("adversarial input")
    assert (report.profile.worst.shape, report.profile.randomized) == ("adversarial", False)


@pytest.mark.parametrize(
    ("source", "randomized"),
    [
        (quick("random.choice(a)"), True),
        (quick(give_up="depth == 0"), False),
        ("def sort(a): return sorted(a)", False),
    ],
    ids=["random pivots", "introsort", "sorted"],
)
def test_sorts_that_withstand_the_adversary(verify, source, randomized):
    report = verify(source, require="nlogn")
    assert (report.unmet, report.profile.randomized) == ({}, randomized)
    assert report.profile.growths["adversarial"] in ("n", "n log n")
