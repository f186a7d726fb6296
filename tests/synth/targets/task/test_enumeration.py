import ast
import logging
from contextlib import closing
from dataclasses import replace
from itertools import accumulate
from random import Random

import numpy as np
import pytest

import synth
from sandbox import Limits, source_of
from synth import Cores, Grammar, Task, TaskTarget, Turn
from synth.grammar import Expression, Frame, operations
from synth.targets.task.enumeration import Choice, bank, enumerator
from synth.targets.task.enumeration.choosing import Fit
from synth.targets.task.enumeration.writing import function

GENERAL = Grammar.load("general")
TURN = Turn(1, np.random.default_rng(0), Cores(1))


def number(rng):
    return rng.randint(-60, 60)


def numbers(rng):
    return [rng.randint(-9, 20) for _ in range(rng.randint(1, 7))]


def word(rng):
    return "".join(rng.choices("abcdefghij", k=rng.randint(2, 7)))


def words(rng):
    return "".join(word(rng) + rng.choice("  ;!") for _ in range(rng.randint(2, 4))) + word(rng)


def examples(reference, draws, count=30, seed=0):
    rng = Random(seed)
    inputs = [tuple(draw(rng) for draw in draws) for _ in range(count)]
    return [(each, reference(*each)) for each in inputs]


def first_turn(pairs, **settings):
    with closing(TaskTarget(Task(examples=pairs), held_out=0, **settings)) as target:
        return target.enumerate(target.enumeration_due(), TURN)[0]


@pytest.mark.parametrize(
    ("reference", "draws"),
    [
        (lambda s, t: f"<{t.upper()}: {s[0]}>", [word, word]),
        (lambda s: s.replace(";", " and ").replace("!", "?"), [words]),
        (lambda s: s[7:12], [lambda rng: words(rng) * 2]),
        (lambda a: "/".join(str(x * x) for x in a), [numbers]),
        (lambda a, k: [x for x in a if x > k], [numbers, lambda rng: rng.randint(0, 9)]),
        (lambda a, b: [x - y for x, y in zip(a, b, strict=False)], [numbers, numbers]),
        (lambda a: 37 * max(a) - 114, [numbers]),
        (lambda a: sum(a) % 11 + 65, [numbers]),
        (lambda f: 1.75 * f + 32.5, [lambda rng: rng.uniform(-50, 50)]),
        (min, [number] * 4),
        (lambda k: "low" if k < 0 else "even" if k % 2 == 0 else "odd", [number]),
        (lambda k, m: k > 0 and m % 2 == 0, [number, number]),
        (lambda a: list(accumulate(a, lambda t, x: x - t)), [numbers]),
        (lambda a: min(x * x for x in a), [numbers]),
        (lambda a: [max(a[i:]) for i in range(len(a))], [numbers]),
        (lambda a: next((i for i, x in enumerate(a) if x < 0), -1), [numbers]),
        (lambda a: 19 * max(a) - 7 * len(a) + 3, [numbers]),
        (lambda k: k // 37, [lambda rng: rng.randint(0, 5000)]),
        (lambda s: s[11:15] + s[6:9], [lambda rng: words(rng) * 3]),
        (lambda k: 99 if k == 0 else 41 * k - 7, [lambda rng: rng.randint(0, 12)]),
        (lambda a: [x for i, x in enumerate(a) if i < x], [numbers]),
    ],
    ids=[
        *("pieces", "replacements", "slice", "joined", "filter", "pairs", "line", "modulus"),
        *("float line", "bounds", "branches", "conjunction", "scan", "wrapped loop", "suffixes"),
        *("first place", "two terms", "divisor", "fixed slices", "edge case"),
        "filter by place",
    ],
)
def test_the_first_turn_finds_what_is_right_on_new_inputs(reference, draws):
    found, new = first_turn(examples(reference, draws)), examples(reference, draws, 100, seed=1)
    exec(found.source, namespace := {})  # Built-in operations only.
    assert [namespace["solve"](*inputs) for inputs, _ in new] == [
        pytest.approx(output) if isinstance(output, float) else output for _, output in new
    ]


def test_a_loop_that_carries_a_value_is_written_as_one():
    pairs = examples(
        lambda a: list(accumulate(a, lambda t, x: t * x + 1, initial=1))[-1], [numbers]
    )
    others = {each.name for each in GENERAL.expressions} - {"one", "plus", "times", "fold"}
    found = first_turn(pairs, grammar=GENERAL.extend(remove=others))
    assert "    total = 1\n    for x in a:\n        total = " in found.source


def test_a_loop_inside_another_has_a_variable_of_its_own():
    pairs = examples(lambda a: [sum(y > x for y in a) for x in a], [numbers], count=8)
    others = {each.name for each in GENERAL.expressions} - {"map", "less", "how_many"}
    found = first_turn(pairs, grammar=GENERAL.extend(remove=others))
    assert "for y in a) for x in a]" in found.source


def test_a_turn_that_runs_out_of_time_keeps_what_it_found(monkeypatch):
    monkeypatch.setattr(enumerator, "TURNS", (10**9,))
    monkeypatch.setattr(enumerator, "seconds_left", lambda: enumerator.CHECKING_SECONDS + 3)
    pairs = examples(lambda s: f"{'<' * 30}{s}|{s[0]}{'>' * 30}", [word], count=3)
    with closing(TaskTarget(Task(examples=pairs))) as target:
        monkeypatch.setattr(enumerator, "source_of", patient)
        assert target.enumerate(10**9, TURN)[0].verdict == "fits"
        assert target.enumeration_due() == 10**9


def patient(module):
    return source_of(module).replace("GRACE, LEAST_GRACE = 2,", "GRACE, LEAST_GRACE = 1e9,")


def test_the_modules_that_share_a_namespace_share_no_name():
    bodies = [ast.parse(source_of(module)).body for module in enumerator._MODULES]
    own = [node for body in bodies for node in body]
    names = [node.name for node in own if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    targets = [node.targets[0] for node in own if isinstance(node, ast.Assign)]
    names += [each.id for node in targets for each in ast.walk(node) if type(each) is ast.Name]
    assert len(names) == len(set(names))


def test_operations_come_from_the_grammar():
    pairs = examples(lambda k, m: k ^ m, [number, number])
    xor = Expression("xor", "X ^ Y", holes={"X": "int", "Y": "int"})
    found = first_turn(pairs, grammar=GENERAL.extend(xor))
    assert found.source == "def solve(k, m):\n    return k ^ m\n"

    without = GENERAL.extend(remove="total")
    assert "sum(a)" not in getattr(
        first_turn(examples(sum, [numbers]), grammar=without), "source", ""
    )


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        ("[x + K for x in L]", lambda a: [x + 7 for x in a]),
        ("[x + K for x in L]", lambda a: [x + x for x in a]),
        ("[K + x * F for x in L]", lambda a: [7 + x * x for x in a]),
        ("sum(x > K for x in L)", lambda a: sum(x > 7 for x in a)),
        ("min(L, key=lambda x: abs(x - K))", lambda a: min(a, key=lambda x: abs(x - 7))),
        (
            "list(itertools.accumulate(L, lambda t, x: K * t + x))",
            lambda a: list(accumulate(a, lambda t, x: 3 * t + x)),
        ),
    ],
)
def test_a_part_of_a_loops_body_may_be_a_constant_or_use_its_variable(code, reference):
    holes = {"L": "list[int]", "K": "int"} | ({"F": "int"} if "F" in code else {})
    grammar = replace(GENERAL, expressions=[Expression("own", code, holes=holes)])
    assert first_turn(examples(reference, [numbers]), grammar=grammar).facts["expressions"] == [
        "own"
    ]


def test_a_loops_variables_keep_their_order_whatever_the_hash_seed():
    """The rules for working backwards know them by their places."""
    code = "[F for p, q, r, s, t, u in zip(L, L, L, L, L, L)]"
    loop = Expression("six", code, holes={"L": "list[int]", "F": "int"})
    [operation] = operations(Grammar(expressions=[loop]))
    assert "".join(operation.scopes["F"]) == "pqrstu"


def test_lists_with_one_hash_are_told_apart():
    assert hash(-1) == hash(-2)
    seen = {bank._list_key(([-1],), {}): ([-1],)}
    assert [bank._list_key(([k],), seen) in seen for k in (-1, -2)] == [True, False]


def test_a_loop_variable_does_not_hide_a_parameter():
    pairs = examples(lambda a, k: [x * k for x in a], [numbers, number])
    loop = Expression("map", "[F for k in L]", holes={"L": "list[int]", "F": "int"})
    found = first_turn(pairs, grammar=GENERAL.extend(loop))
    assert (found.verdict, "for k2 in a" in found.source) == ("fits", True)


def test_an_operation_that_never_ends_costs_only_its_turn(monkeypatch, caplog):
    monkeypatch.setattr(enumerator, "LIMITS", Limits(timeout_s=0.3))
    endless = Expression("endless", "sum(range(10 ** 12)) + X", holes={"X": "int"})
    with caplog.at_level(logging.WARNING, "synth"):
        found = first_turn(examples(abs, [number]), grammar=GENERAL.extend(endless))
    assert (found, "An enumeration was given up" in caplog.text) == (None, True)


def test_long_examples_alone_are_left_to_the_search_over_statements():
    pairs = [(list(range(k, k + 1500)), k) for k in range(5)]
    assert TaskTarget(Task(examples=pairs)).enumeration_due() == 0
    assert TaskTarget(Task(examples=[*pairs, ([3], 3)]), held_out=0).enumeration_due() > 0


def search(pairs, **options):
    return synth.search(TaskTarget(Task(examples=pairs)), **options)


def test_the_default_enumerates_unless_told_not_to():
    pairs = examples(sum, [numbers])
    assert search(pairs, evaluations=50_000).source == "def solve(a):\n    return sum(a)\n"
    assert "for " in search(pairs, evaluations=50_000, settings={"expressions": False}).source


def test_an_expression_is_preferred_to_a_loop_that_only_runs_to_its_end():
    pairs = examples(lambda s: s.split()[-1].upper(), [words])
    assert "for " not in search(pairs, evaluations=50_000, workers=1).source


def test_a_run_repeats_on_any_cores_and_across_a_resume_in_mid_turn():
    pairs = examples(lambda a: min(a) * len(a) - max(a) * a[0], [numbers])
    whole = search(pairs, evaluations=30_000, workers=1)
    assert not search(pairs, evaluations=2000, workers=2, out="run").found
    resumed = synth.resume("run", evaluations=30_000)
    assert whole.found
    assert (resumed.source, resumed.evaluations) == (whole.source, whole.evaluations)


def parsed(text):
    return ast.parse(text, mode="eval").body


@pytest.mark.parametrize(
    ("code", "outputs"),
    [("a[k]", [None, None, 3, 4]), ("a[k]", [7, 7, 7, 7]), ("a[0]", [4, 3, 2, 1])],
    ids=["fails", "never varies", "ignores an input"],
)
def test_a_cheaper_fit_loses_if_it_behaves_oddly_on_new_inputs(code, outputs):
    task = Task(examples=[(([k, 1], 0), k) for k in range(4)])
    fits = [Fit(parsed(code), 6, outputs), Fit(parsed("max(a) + k"), 8, [1, 2, 3, 4])]
    assert "max(a) + k" in Choice(task, fits, task.examples, task.examples).source


@pytest.mark.parametrize(
    ("code", "body"),
    [
        ("1 + k + -2", "return k + 1 - 2"),
        ("min(min(k, 1), max(k, 2))", "return min(k, 1, max(k, 2))"),
        ("k + -2 * len(s)", "return k - 2 * len(s)"),
        ("[2 * x for x in [y for y in range(k) if y]]", "return [2 * y for y in range(k) if y]"),
        (
            "[x * x for x in [y + 1 for y in range(k)]]",
            "return [x * x for x in [y + 1 for y in range(k)]]",
        ),
        ("[x + k for x in [k for k in range(3)]]", "return [x + k for x in [k for k in range(3)]]"),
        ("'{:,}'.format(int(s))", "return f'{int(s):,}'"),
        ("float(s) / float(len(s))", "return float(s) / len(s)"),
        ("float(k) * float(len(s))", "return k * float(len(s))"),
        ("not 3 < k", "return k <= 3"),
        ("sum([ord(x) for x in list(s)])", "return sum(ord(x) for x in s)"),
        ("s.split()[1] + s.split()[0]", "parts = s.split()\nreturn parts[1] + parts[0]"),
        (
            "int(s[1:3]) * int(s[1:3]) if s else 0",
            "if s:\n    number = int(s[1:3])\n    return number * number\nreturn 0",
        ),
    ],
)
def test_an_expression_is_written_plainly(code, body):
    source = function(parsed(code), Frame.plain("solve", {"k": "int", "s": "str"}, {}, "k"))
    assert source == "def solve(k, s):\n    " + body.replace("\n", "\n    ") + "\n"


def test_little_is_enumerated_once_a_program_is_too_short_to_better():
    rng = Random(0)
    task = Task(examples=[(a, a[::2] * 2) for a in (numbers(rng) for _ in range(60))])
    grammar = GENERAL.extend(synth.Action("twice", "return a[::2] * 2"))
    outcome = synth.search(TaskTarget(task, grammar=grammar), workers=1)
    assert (outcome.verdict, outcome.stopped) == ("passed", "solved")
    assert outcome.evaluations < enumerator.TURNS[0] / 2
