import numpy as np
import pytest

from synth import Action, Cores, Grammar
from synth.evaluator import ERROR, OK, OUT_OF_STEPS, Cases, Evaluator
from synth.grammar import Frame, Language
from synth.grammar.frame import SORT


def evaluator_for(*actions, open_sandbox=None):
    grammar = Grammar.load("standard").extend(*actions)
    return Evaluator(Language(grammar, SORT, rows=8), open_sandbox)


def run(evaluator, steps, values, budget=1000):
    cases = Cases(SORT, [(values,)], steps=budget)
    runs = evaluator.run(evaluator.language.table(*steps)[None], cases)
    counts = dict(zip(evaluator.counters, runs.counts[0], strict=True))
    return runs.status[0, 0], evaluator.result(runs, cases, 0, 0), counts


def test_counts():
    steps = "forwards: i", "up_to: j, i", "if: i, j", "swap: i, j"
    status, result, counts = run(evaluator_for(), steps, [2, 1, 3, 0])
    assert (status, result) == (OK, [0, 1, 2, 3])
    turns, action_runs = 4 + 6, 1 + 4 + 6 + 4
    assert (counts["comparisons"], counts["swaps"], counts["up_to"]) == (6, 4, 4)
    assert counts["steps"] == turns + action_runs


def test_a_failed_run_shows_the_list_as_it_was_left():
    assert run(evaluator_for(), ["forwards: i", "swap: i, i + 1"], [1, 2, 3])[:2] == (
        ERROR,
        [2, 3, 1],
    )


def test_an_endless_loop_is_cut_off():
    status, _, counts = run(evaluator_for(), ["while: i, i + 1"], [1, 2], budget=50)
    assert (status, counts["steps"]) == (OUT_OF_STEPS, 51)


def test_only_the_programs_with_an_uncovered_action_use_the_sandbox(box):
    flip = Action("flip", "a[X::-1] = a[:X + 1]", holes={"X": ["n", "i"]})
    assert "`a[X::-1] = a[:X + 1]`" in evaluator_for(flip).slow["flip"]
    assert run(evaluator_for(flip), ["swap: i, i + 1"], [1, 2, 3])[1] == [2, 1, 3]
    evaluator = evaluator_for(flip, open_sandbox=lambda _: box)
    status, result, counts = run(evaluator, ["swap: i, i + 1", "flip: n"], [1, 2, 3])
    assert (status, result, counts["flip"]) == (OK, [3, 1, 2], 1)


@pytest.mark.parametrize("code", ["a = sorted(a)[:1]", "a[0] = None", "return {}", "a[0] = 0.5"])
def test_a_result_of_the_wrong_kind_is_an_error(box, code):
    evaluator = evaluator_for(Action("odd", code), open_sandbox=lambda _: box)
    assert run(evaluator, ["odd"], [2, 1])[0] == ERROR


def test_any_integers_are_a_program_and_cores_change_nothing():
    evaluator = evaluator_for()
    tables = np.random.default_rng(0).integers(-(2**31), 2**31, (500, 8, 3)).astype(np.int32)
    cases = Cases(SORT, [([3, 1, 2],), ([],), ([5, 4, 3, 2, 1],)], steps=200)
    alone, shared = (evaluator.run(tables, cases, Cores(workers)) for workers in (1, 3))
    assert all(np.array_equal(*pair) for pair in zip(alone, shared, strict=True))
    assert len(set(alone.fingerprints)) > 100


def test_fingerprints_see_variables():
    evaluator = evaluator_for()
    programs = ["assign: i, j + 1"], ["assign: i, k + 1"], ["assign: j, k + 1"]
    tables = np.array([evaluator.language.table(*steps) for steps in programs])
    first, twin, other = evaluator.run(tables, Cases(SORT, [([1, 2],)], steps=9)).fingerprints
    assert first == twin != other


def test_a_list_that_failed_to_be_made_shows_nothing_of_an_earlier_program():
    frame = Frame.plain("solve", {"s": "str", "words": "list[str]"}, {}, "s")
    codes = "words = s.split('')", "s = s.upper() * 9"
    grammar = Grammar([Action(f"a{at}", code) for at, code in enumerate(codes)])
    evaluator = Evaluator(Language(grammar, frame, rows=1), None)
    fails, litters = (evaluator.language.table(name) for name in ("a0", "a1"))
    cases = Cases(frame, [("a b", [])], steps=9)
    runs = [evaluator.run(np.array(batch), cases) for batch in ([fails], [litters, fails])]
    assert runs[0].status[0, 0] == ERROR
    assert runs[0].fingerprints[0] == runs[1].fingerprints[1]


def test_a_text_is_hashed_by_what_it_holds_now():
    """Each of these puts a text of one length at one address."""
    frame = Frame.plain("solve", {"s": "str"}, {}, "s")
    codes = "s = s.upper()", "s = s[::-1]", "s = s.swapcase()", "s += 'x'", "s += 'y'"
    grammar = Grammar([Action(f"a{at}", code) for at, code in enumerate(codes)])
    evaluator = Evaluator(Language(grammar, frame, rows=1), None)
    tables = np.array([evaluator.language.table(action.name) for action in grammar.actions])
    cases = Cases(frame, [("ab",), ("cd",)], steps=9)
    together = evaluator.run(tables, cases).fingerprints.tolist()
    assert together == [evaluator.run(table[None], cases).fingerprints[0] for table in tables]
    assert together[0] == together[2]
    assert len(set(together)) == 4


@pytest.mark.parametrize(("kind", "cells"), [("int", [5, -1]), ("str", ["ab", ""])])
def test_an_input_may_be_a_list_of_lists(kind, cells):
    parameters = {"rows": f"list[list[{kind}]]", "more": f"list[{kind}]"}
    frame = Frame.plain("solve", parameters, {}, "more[:]")
    code = "rows[0].append(more[0])\nfor row in rows:\n    more += row"
    evaluator = Evaluator(Language(Grammar([Action("join", code)]), frame, rows=1), None)
    a, b = cells
    cases = Cases(frame, [([[a, b], [], [b]], [b]), ([[]] * 40, [a]), ([], [a])], steps=99, room=30)
    runs = evaluator.run(evaluator.language.table("join")[None], cases)
    assert runs.status.tolist() == [[OK, OK, ERROR]]
    assert [evaluator.result(runs, cases, 0, case) for case in (0, 1)] == [[b, a, b, b, b], [a, a]]
