import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from synth import (
    Grammar,
    InputError,
    Proposal,
    SortTarget,
    Turn,
    check_target,
    search,
    verify_sort,
)
from synth.learners import LEARNERS
from synth.targets.sort.fast import GRACE_IF_FAST, PATIENCE
from synth.targets.sort.sketches import frame_of, with_roles

SKETCHES = Path(__file__).parents[4] / "examples" / "sketches"

MERGE = (
    "while_left: left, i",
    "while_smaller: right, j, left, i",
    "take: right, j, merged",
    "end",
    "take: left, i, merged",
    "end",
    "take_rest: right, j, merged",
)
UNSTABLE_MERGE = (MERGE[0], "while_no_larger: right, j, left, i", *MERGE[2:])
CALLS = "call: lo, mid", "call: mid, hi"
MOVING_MERGE = (*CALLS, "for: i, lo, hi", "if_out_of_order: i, j", "move: i, j", "advance: j")
QUICK = (
    *("swap: lo, mid", "for: j, lo, hi", "if_out_of_order: i, j", "move: i, j", "advance: i"),
    *("end", "end", "call: lo, i", "advance: i", "call: i, hi"),
)
INSERTION = (
    "for: j, lo, hi",
    "assign: i, lo",
    "while_in_order: i, j",
    "advance: i",
    "end",
    "move: i, j",
)

TWO_GAPS = """\
def sort(xs: list[int]) -> list[int]:
    if len(xs) <= 1:
        return xs
    left, right = sort(xs[: len(xs) // 2]), sort(xs[len(xs) // 2 :])
    out, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:  # Ties go left.
            ...
        else:
            ...
    return out + left[i:] + right[j:]
"""
LOMUTO = """\
def quicksort(a: list[int], lo: int, hi: int) -> None:
    if lo < hi:
        pivot, i = a[hi], lo
        for j in range(lo, hi):
            ...
        a[i], a[hi] = a[hi], a[i]
        quicksort(a, lo, i - 1)
        quicksort(a, i + 1, hi)
def sort(a: list[int]) -> None:
    quicksort(a, 0, len(a) - 1)
"""
BOTTOM_UP = """\
def merge(a: list[int], b: list[int], lo: int, mid: int, hi: int) -> None:
    {}
    i, j, k = lo, mid, lo
    ...
    {}
def sort(a: list[int]) -> None:
    n, width, b = len(a), 1, [0] * len(a)
    while width < n:
        for lo in range(0, n, 2 * width):
            merge(a, b, lo, min(lo + width, n), min(lo + 2 * width, n))
        {}
        width *= 2
"""
IN_ONE_FUNCTION = """\
def sort(a: list[int]) -> list[int]:
    width = 1
    while width < len(a):
        out = []
        for lo in range(0, len(a), 2 * width):
            mid, hi = min(lo + width, len(a)), min(lo + 2 * width, len(a))
            i, j = lo, mid
            ...
        a = out
        width *= 2
    return a
"""
SHELL = """\
def sort(a: list[int]) -> None:
    gap = len(a) // 2
    while gap > 0:
        for i in range(gap, len(a)):
            j = i
            ...
        gap //= 2
"""
SELECTION = """\
def sort(a: list[int]) -> None:
    for i in range(len(a)):
        ...
        for j in range(i + 1, len(a)):
            if a[j] < a[i]:
                a[i], a[j] = a[j], a[i]
"""


@pytest.fixture
def saved(tmp_path):
    def save(source):
        (path := tmp_path / "mine.py").write_text(source)
        return path

    return save


def scored(target, turn, *programs):
    tables = np.array([target.programs.language.table(*rows) for rows in programs])
    return target.score(Proposal(tables), turn)


def test_a_merge_is_found_and_meets_what_was_required(synth_cli, tmp_path, saved, full_last_check):
    flags = "--sketch", saved(TWO_GAPS), "--require", "stable,nlogn", "--evaluations", 6000
    status, out, _ = synth_cli("sort", *flags, "--json", "--out", tmp_path / "run")
    result = json.loads(out)
    assert (status, result["meets"]) == (0, ["stable", "nlogn"])
    assert "# Ties go left." in result["source"]
    assert result["worst"]["comparisons"] < 50_000
    assert verify_sort(result["source"], require="stable", effort="light").ok


@pytest.mark.parametrize(("require", "promising"), [((), [True, True]), ("stable", [True, False])])
def test_a_stable_sort_is_preferred_and_can_be_required(turn, require, promising):
    target = SortTarget(sketch=SKETCHES / "merge_sort.py", require=require)
    batch = scored(target, turn, MERGE, UNSTABLE_MERGE)
    assert batch.promising.tolist() == promising
    assert batch.scores[0] > batch.scores[1]


def test_stability_is_required_of_a_grammar_without_a_sketch_too(turn):
    exchange = "forwards: i", "forwards: j", "if: i, j", "swap: i, j"
    bubble = "forwards: i", "forwards: j", "if: j + 1, j", "swap: j, j + 1"
    batch = scored(SortTarget("standard", require="stable"), turn, bubble, exchange)
    assert batch.promising.tolist() == [True, False]


def test_the_verifier_has_the_last_word_on_a_requirement(turn):
    target = SortTarget(sketch=SKETCHES / "merge_sort.py", require="stable")
    target._scoring._stability.lacking = lambda tables, *_: np.zeros(len(tables), bool)
    finding = target.verify(target.programs.language.table(*UNSTABLE_MERGE), turn)
    assert finding.verdict == "passed"
    concluded = target.conclude(finding, turn)
    target.close()
    assert concluded.verdict == "refuted"
    assert "it is not stable: equal elements of" in concluded.summary


def test_a_sort_that_is_quadratic_on_any_shape_is_behind_an_unfinished_fast_one(turn):
    target = SortTarget("recursive", minimize="comparisons")
    unfinished = MOVING_MERGE[:-1]
    batch = scored(target, turn, MOVING_MERGE, unfinished, (), QUICK, INSERTION)
    assert batch.promising.tolist() == [True, False, False, True, True]
    assert batch.scores[0] > batch.scores[1] > batch.scores[2] > batch.scores[3:].max()


def test_nlogn_rules_out_shifting_cells():
    assert "move" in SortTarget("recursive").programs.language.names
    assert "move" not in SortTarget("recursive", require="nlogn").programs.language.names


def test_a_sketch_that_sorts_is_never_made_worse(saved):
    target = SortTarget(sketch=saved(SELECTION), minimize="comparisons")
    outcome = search(target, learner="random", evaluations=1, workers=1)
    assert (outcome.verdict, outcome.best.costs) == ("passed", (0, 512 * 511 // 2))


def test_every_learner_can_start_on_a_sketch(saved):
    class Unconcluded(SortTarget):
        def conclude(self, finding, turn):
            return finding

    target = Unconcluded(sketch=saved(SELECTION))
    for learner in LEARNERS:
        assert search(target, learner=learner, evaluations=40, workers=1).found, learner


def test_a_stored_target_plays_on_alike_without_the_file(saved, turn):
    target = SortTarget(sketch=(path := saved(SELECTION)), require="in-place")
    target.verify(target.programs.language.table(), turn)
    target.close()
    path.unlink()
    again = SortTarget.from_settings(json.loads(json.dumps(target.settings())))
    again.restore(target.snapshot())
    tables = target.space.sample(50, turn.rng)
    later = Turn(PATIENCE, turn.rng, turn.cores)
    first, second = (each.score(Proposal(tables), later) for each in (target, again))
    assert (first.stale, second.stale) == (True, True)
    assert first.scores.tolist() == second.scores.tolist()


@pytest.mark.parametrize(
    ("parameters", "call", "limit"),
    [
        ("root: int, end: int", "0, len(a)", "end"),
        ("size: int, root: int", "n, 0", "size"),
        ("root: int, last: int", "0, n - 1", "last + 1"),
    ],
)
def test_a_helper_is_kept_within_the_limit_that_it_is_given(saved, parameters, call, limit):
    source = (
        f"def sift(a: list[int], {parameters}) -> None:\n    ...\n"
        f"def sort(a: list[int]) -> None:\n    n = len(a)\n    sift(a, {call})\n"
    )
    language = SortTarget(sketch=saved(source)).programs.language
    table = language.table(f"if_less: a, root, root + 1, {limit}")
    assert f"root + 1 < {limit} and" in language.render(table)
    assert language.space.choices[table[0, 0], 3] == 1


@pytest.mark.parametrize(
    ("source", "roles"),
    [
        (BOTTOM_UP.format("", "", "a[:] = b"), {"parts": ["a"], "filled": ["b"]}),
        (BOTTOM_UP.format("b[lo:hi] = a[lo:hi]", "", ""), {"parts": ["b"], "filled": ["a"]}),
        (BOTTOM_UP.format("", "a[lo:hi] = b[lo:hi]", ""), {"parts": ["a"], "filled": ["b"]}),
        (IN_ONE_FUNCTION, {"cursors": ["i", "j"], "bounds": ["mid", "hi"], "parts": ["a"]}),
        (SHELL, {"cursors": ["j", "k"], "strides": ["gap"]}),
        (LOMUTO.replace("0, len(a) - 1", "lo=0, hi=len(a) - 1"), {"limits": ["hi + 1"]}),
    ],
    ids=["passed a blank", "copied before", "copied after", "in one function", "Shell", "keywords"],
)
def test_what_a_variable_is_for_is_read_off_the_sketch(source, roles):
    grammar = replace(Grammar.load("sort-sketch"), sketch=source)
    domains = with_roles(grammar, frame_of(grammar, "mine.py")).domains
    assert {role: domains[role] for role in roles} == roles


def test_the_rows_of_a_bottom_up_merge_and_of_a_shell_sort_are_on_offer(saved, turn):
    merge = (
        *("while_part_left: i, mid", "while_part_smaller: a, j, a, i, hi", "take: a, j, out"),
        *("end", "take: a, i, out", "end", "take_part: a, j, out, hi"),
    )
    shell = "while_less: a, j, j - gap, len(a)", "swap: a, j, j - gap", "assign: j, j - gap"
    for source, rows in (IN_ONE_FUNCTION, merge), (SHELL, shell):
        assert scored(SortTarget(sketch=saved(source)), turn, rows).promising[0]


def test_a_sketch_that_recurses_too_deeply_is_named_with_the_first_sort(saved, turn, caplog):
    target = SortTarget(sketch=saved(LOMUTO))
    table = target.programs.language.table("if_below: a, j, pivot", "swap: a, i, j", "advance: i")
    assert target.verify(table, turn).grace_rounds == GRACE_IF_FAST
    target.close()
    assert "mine.py: line 1: the sort found so far will fail its last check" in caplog.text


@pytest.mark.parametrize(
    ("source", "require", "message"),
    [
        ("def solve(a: list[int]) -> None:\n    ...\n", "", "mine.py: .*`?sort"),
        ("\ndef sort(a: list[int], n: int) -> None:\n    ...\n", "", "line 2: `sort` must take"),
        ("def sort(a: list[int]) -> int:\n    ...\n", "", "line 1: `sort` must take"),
        ("def sort(a: list[int]):\n    b = a[:]\n    ...\n    return b", "in-place", "a new list"),
        (SELECTION, "stabel", "did you mean 'stable'"),
    ],
)
def test_a_mistake_is_named_before_the_search(saved, source, require, message):
    with pytest.raises(InputError, match=message):
        SortTarget(sketch=saved(source), require=require)


def test_a_grammar_that_extends_recursive_keeps_its_helper():
    grammar = Grammar.load("recursive").extend(remove="move")
    language = SortTarget(grammar).programs.language
    assert "arrange(a, lo, mid)" in language.render(language.table(*CALLS))


def test_a_variable_may_have_the_name_of_a_hole(saved):
    lettered = TWO_GAPS.replace("left", "L").replace("right", "M").replace("out", "V")
    usual, other = (SortTarget(sketch=saved(source)).space for source in (TWO_GAPS, lettered))
    assert np.array_equal(usual.choices, other.choices)


@pytest.mark.parametrize("grammar", ["standard", "recursive"])
def test_a_grammar_for_other_variables_is_refused(grammar):
    with pytest.raises(InputError, match=r"heap_sort\.py does not have; .* extends sort-sketch"):
        SortTarget(grammar, sketch=SKETCHES / "heap_sort.py")


def test_a_race_keeps_the_contract():
    check_target(SortTarget("recursive", minimize="comparisons"))
