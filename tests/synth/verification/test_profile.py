import io
import math

import pytest
from PIL import Image

from synth import InputError
from synth.verification import Cost, measure_cost, plot_profile, trace_picture
from synth.verification.sorts.profile import GROWTH, LENGTHS, fit_growth

RADIX = """
    def radix_sort(a):
        for place in (1, 32):
            buckets = [[] for _ in range(32)]
            for value in a:
                buckets[value // place % 32].append(value)
            a = [value for bucket in buckets for value in bucket]
        return a
"""


@pytest.mark.parametrize(
    ("name", "stable", "growth", "unmet"),
    [
        ("quick", False, "n log n", {"stable", "nlogn"}),
        ("merge", True, "n log n", {"in-place"}),
        ("runs", True, "n log n", set()),
        ("heap", False, "n log n", {"stable"}),
        ("insertion", True, "n^2", {"nlogn"}),
    ],
)
def test_examples_and_requirements(verify, example, monkeypatch, name, stable, growth, unmet):
    monkeypatch.setattr("synth.verification.sorts.profile.LENGTHS", LENGTHS[:10])
    report = verify(example(name), require="stable, In-Place,nlogn")
    assert (report.verdict, report.profile.stable, report.profile.growth) == (
        "passed",
        stable,
        growth,
    )
    assert set(report.unmet) == unmet
    assert report.ok == (not unmet)
    assert not report.only_builtin


@pytest.mark.parametrize("name", ["bubble", "selection", "shell"])
def test_the_other_examples_pass(verify, example, name):
    assert verify(example(name)).verdict == "passed"


def test_nlogn_is_required_of_ties_too(verify, fewer_lists, short_profile):
    source = """
        import random
        def quicksort(a, lo, hi):
            while lo < hi:
                chosen, i = random.randint(lo, hi), lo
                a[chosen], a[hi] = a[hi], a[chosen]
                for j in range(lo, hi):
                    if a[j] < a[hi]:
                        a[i], a[j], i = a[j], a[i], i + 1
                a[i], a[hi] = a[hi], a[i]
                quicksort(a, lo, i - 1)
                lo = i + 1
    """
    report = verify(source, require="nlogn")
    assert report.unmet == {"nlogn": "its work grows as n^2 on all equal input"}
    assert b"few values" in plot_profile(report.profile, format="svg")


def test_counts_are_exact(example, verify_box):
    def cost(name, shape):
        return measure_cost(example(name), 20, shape=shape, sandbox=verify_box)

    assert cost("bubble", "reversed") == Cost(20, comparisons=190, writes=380, steps=1 + 19 + 190)
    assert cost("bubble", "sorted") == Cost(20, comparisons=19, writes=0, steps=1 + 1 + 19)
    # At each of four levels: 16 sliced, 16 merged and 8 in leftovers. Then 16 lists of one.
    assert measure_cost(example("merge"), 16, shape="sorted", sandbox=verify_box).writes == 176
    assert Cost(20, 0, 0, 0).bound == pytest.approx(math.log2(math.factorial(20)))


def test_a_wrong_or_overlong_run_has_no_cost(example, verify_box):
    assert measure_cost("def sort(a): return a", 9, sandbox=verify_box) is None
    assert measure_cost(example("bubble"), 100, steps=500, sandbox=verify_box) is None


@pytest.mark.parametrize("name", GROWTH)
def test_each_growth_class_is_told_apart(name):
    curve = [Cost(n, round(3 * GROWTH[name](n)), 0, n // 2) for n in (64, 128, 256, 512)]
    assert fit_growth(curve) == name


def test_a_witness_of_instability_past_a_cutoff(verify, fewer_lists, short_profile):
    profile = verify(
        "def sort(a): return sorted(a if len(a) <= 16 else a[::-1])", profile=True
    ).profile
    assert profile.stable is False
    assert (profile.witness.input, profile.witness.origins) == ([0] * 17, list(range(17))[::-1])


def test_a_sort_that_checks_types_is_still_profiled(verify, fewer_lists, short_profile):
    source = """
        def sort(a):
            assert type(a) is list and all(type(x) is int for x in a)
            a.sort()
    """
    profile = verify(source, profile=True).profile
    assert (profile.stable, profile.growth) == (True, "n log n")


def test_a_sort_that_does_not_compare(verify, fewer_lists):
    profile = verify(RADIX, elements="naturals", profile=True).profile
    assert (profile.compares, profile.stable, profile.growth) == (False, True, "n")


def test_stability_is_not_claimed_for_rebuilt_values(verify, fewer_lists, short_profile):
    report = verify("def sort(a): return [x + 0 for x in sorted(a)]", require=["stable"])
    assert report.profile.stable is None
    assert "stable" in report.unmet


@pytest.mark.parametrize(
    ("source", "only"),
    [
        ("def sort(a): return sorted(a)", True),
        ("def sort(a): list.sort(a)", True),
        ("def helper(b): b.sort()\ndef my_sort(a): helper(a)", True),
        ("def sort(a):\n    for i, x in enumerate(sorted(a)): a[i] = x", True),
        (
            "from heapq import merge\ndef sort(a):\n    if len(a) < 9: return sorted(a)\n"
            "    return [x for x in merge(sort(a[::2]), sort(a[1::2]))]",
            False,
        ),
    ],
)
def test_leaning_on_the_builtin_is_reported(verify, fewer_lists, source, only):
    report = verify(source)
    assert (report.verdict, report.only_builtin) == ("passed", only)
    assert "`sorted`" in report.notes[0]


def test_pictures(verify, example, verify_box, fewer_lists, short_profile):
    profile = verify(example("merge"), profile=True).profile
    assert b"<svg" in plot_profile(profile, title="$", format="svg")
    image = Image.open(io.BytesIO(trace_picture(example("heap"), sandbox=verify_box)))
    assert len(image.getcolors(10_000)) > 48
    with pytest.raises(InputError, match="does not sort in place"):
        trace_picture(example("merge"), sandbox=verify_box)


@pytest.mark.parametrize("result", ["out", "tuple(out)", "iter(out)"])
def test_a_sort_that_empties_its_argument_is_read_to_the_end(verify, result):
    source = f"""
        def sort(a):
            out = []
            while a:
                out.append(min(a))
                a.remove(out[-1])
            return {result}
    """
    report = verify(source, profile=result == "out")
    assert report.verdict == "passed"
    assert result != "out" or (report.profile.growth, report.profile.headline.length) == (
        "n^2",
        512,
    )
