"""The compiled machine against CPython in the sandbox, on random programs and inputs."""

import random
from textwrap import indent

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from synth.evaluator import ERROR, OK, OUT_OF_STEPS, TOO_BIG, Cases, Evaluator
from synth.grammar import Action, Frame, Grammar, Language
from synth.grammar.frame import SORT

FRAME = Frame.plain(
    "solve",
    {"a": "list[int]", "p": "int"},
    {"n": "len(a)", "x": "0", "y": "1", "out": "[]"},
    result="x",
)
LIST_FRAME = Frame.plain("solve", FRAME.parameters, FRAME.variables, result="out")

edges = [sign * 2**bits + by for bits in (31, 60, 61, 63, 64) for sign in (1, -1) for by in (-1, 0)]
small = st.integers(-4, 8)
numbers = st.one_of(small, small, small, small, st.sampled_from(edges))


def compare(evaluator, tables, cases):
    """Asserts that the two paths agree, and returns the machine's statuses."""
    assert not evaluator.slow
    ours, theirs = evaluator.run(tables, cases), evaluator.run_in_sandbox(tables, cases)
    for program, case in np.argwhere(ours.status != TOO_BIG):
        if (ours.status[program] == TOO_BIG).any() and not theirs.steps[program].any():
            continue  # Another case's huge integers ran the whole job out of time or memory.
        seen = [
            (
                runs.status[program, case],
                runs.steps[program, case],
                evaluator.result(runs, cases, program, case),
            )
            for runs in (ours, theirs)
        ]
        assert seen[0] == seen[1], (
            evaluator.language.render(tables[program]),
            cases.arguments[case],
        )
    clean = np.isin(ours.status, (OK, OUT_OF_STEPS)).all(axis=1)
    assert ours.counts[clean].tolist() == theirs.counts[clean].tolist()
    return ours.status


@pytest.mark.parametrize("name", ["classic", "standard", "primitive"])
def test_builtin_grammars(box, name):
    evaluator = Evaluator(Language(Grammar.load(name), SORT, rows=9), lambda _: box)
    statuses = set()

    @settings(max_examples=12)
    @given(st.integers(0, 2**32), st.lists(st.lists(numbers, max_size=7), min_size=1, max_size=4))
    def check(seed, lists):
        tables = evaluator.language.space.sample(25, np.random.default_rng(seed))
        # The machine cannot give up over a case that it declines to run.
        give_up = seed % 2 == 1 and all(abs(value) < 2**61 for values in lists for value in values)
        arguments = [(values,) for values in [*lists, [3, 1, 2, 0]]]
        cases = Cases(SORT, arguments, steps=120, give_up=give_up)
        statuses.update(compare(evaluator, tables, cases).flat)

    check()
    assert {OK, ERROR, OUT_OF_STEPS} <= statuses


ATOMS = ["x", "y", "p", "n", "X", "Y", "len(out)", "True", "(-4)", "(-1)", "0", "1", "2", "7"]
COMPARATORS = ["<", "<=", "==", "!=", ">=", ">"]
EXPRESSIONS = [
    *(f"({{e}} {op} {{e}})" for op in ["+", "-", "*", "//", "%", "&", "|", "^", ">>"]),
    "({e} and {e})", "({e} or {e})", "({e} << {e} % 70)", "({e} ** ({e} % 5))", "(-{e})",
    "(~{e})", "(+{e})", "(not {e})", "a[{e}]", "a[{e}]", "out[{e}]", "({e} {c} {e})",
    "({e} {c} {e} {c} {e})", "(a[{e}] {c} a[{e}])", "({e} if {e} else {e})", "abs({e})",
    "min({e}, {e})", "max({e}, {e}, {e})", "bool({e})", "int({e})", "({e} if out else {e})",
    "(0 <= {i} < n and 0 <= {j} < n and a[{i}] {c} a[{j}])",
]  # fmt: skip
SIMPLE = [
    "{t} = {e}", "{t} += {e}", "{t} -= {e}", "{t} //= {e}", "{t} = {t} = {e}", "V, x = x, V",
    "a[{i}], a[{j}] = a[{j}], a[{i}]", "out.append({e})", "out.insert({e}, {e})",
    "{t}, {t} = {e}, {e}", "t = {e}; {t} = t + {e}", "pass",
]  # fmt: skip
COMPOUND = [
    "if {e}:\n{b}", "if {e}:\n{b}\nelse:\n{b}", "if {e}:\n return\n{s}", "while {e}:\n{b}",
    "while {e}:\n if {e}:\n  break\n{b}\nelse:\n{b}", "for V in range({e}):\n{b}",
    "for y in range({e}, {e}):\n if {e}:\n  continue\n{b}", "for x in range({e}, {e}, {e}):\n{b}",
    "for V in a:\n{b}\n if {e}:\n  break\nelse:\n{b}", "for y in out:\n{b}",
]  # fmt: skip


def random_action(rng):
    """Each field of a form is drawn afresh, but for the indices `i` and `j`."""
    bodies = ["..."] * (rng.random() < 0.5)

    def fill(forms, depth):
        class Fields(dict):
            def __missing__(self, letter):
                if letter in "ij":
                    return self.setdefault(letter, self["e"])
                if letter == "e":
                    is_atom = depth <= 0 or rng.random() < 0.6
                    return rng.choice(ATOMS) if is_atom else fill(EXPRESSIONS, depth - 1)
                if letter == "b":
                    inner = bodies.pop() if bodies else fill(SIMPLE + COMPOUND * (depth > 1), 1)
                    return indent(inner, " ")
                options = {"c": COMPARATORS, "s": SIMPLE, "t": [*"xyVn", "a[{e}]"]}
                return fill(options[letter], depth - 1)

        return rng.choice(forms).format_map(Fields())

    return fill(COMPOUND if bodies else SIMPLE + COMPOUND, 2)


HOLES = {"V": ["x", "y"], "X": ["x", "y + 1", "-2", "a[x]"], "Y": ["p", "x - y"]}


@settings(max_examples=120, phases=[Phase.generate])  # A seed does not shrink.
@given(
    st.sampled_from([FRAME, LIST_FRAME]),
    st.lists(st.tuples(st.lists(numbers, max_size=6), numbers), min_size=1, max_size=3),
    st.integers(0, 2**32),
)
def test_random_grammars(box, frame, arguments, seed):
    rng = random.Random(repr((seed, arguments)))  # Hypothesis often draws a seed again.
    codes = [random_action(rng) for _ in range(rng.randint(1, 3))]
    actions = [
        Action(
            f"action{at}", code, holes={hole: own for hole, own in HOLES.items() if hole in code}
        )
        for at, code in enumerate(codes)
    ]
    evaluator = Evaluator(Language(Grammar(actions), frame, rows=3), lambda _: box)
    tables = evaluator.language.space.sample(6, np.random.default_rng(seed))
    compare(evaluator, tables, Cases(frame, [*arguments, ([2, 0, 1, 3, 1], 2)], steps=12, room=30))


@pytest.mark.parametrize("operator", ["+", "-", "*", "//", "%", "**", "<<", ">>", "&", "|", "^"])
def test_arithmetic_is_right_or_declines(operator):
    """Against Python itself, at the edges of 64 bits. Only a huge or fractional result may go."""
    language = Language(Grammar([Action("it", f"x = p {operator} a[0]")]), FRAME, rows=1)
    rights = [-3, -1, 0, 1, 2, 30, 60, 61, 62, 64, 201] + edges * (operator not in ("**", "<<"))
    pairs = [(left, right) for left in [*range(-3, 4), *edges] for right in rights]
    runs = Evaluator(language, None).run(
        language.table("it")[None],
        Cases(FRAME, [([right], left) for left, right in pairs], steps=9),
    )
    for (left, right), status, value in zip(pairs, runs.status[0], runs.values[0], strict=True):
        try:
            expected = OK, eval(f"({left}) {operator} ({right})")
        except (ZeroDivisionError, ValueError):
            expected = ERROR, 0
        beyond = (
            isinstance(expected[1], float) or max(map(abs, (left, right, expected[1]))) >= 2**61
        )
        assert (status, value) == ((TOO_BIG, 0) if beyond else expected), (left, right)
