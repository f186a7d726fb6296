"""The compiled machine against CPython, over texts, floats and lists of every type.

In a form, each field is an operand: {i} {b} {f} {s} are an int, a bool, a float and a str, and the
capitals are lists of those.
"""

import math
import re
from itertools import cycle, product

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from synth.evaluator import ERROR, OK, OUT_OF_STEPS, TOO_BIG, Cases, Evaluator
from synth.grammar import Action, Frame, Grammar, Language

TYPES = {"i": "int", "b": "bool", "f": "float", "s": "str"}
TYPES |= {letter.upper(): f"list[{name}]" for letter, name in TYPES.items()}
NAMES = {
    "i": ["i", "j", "k"], "b": ["b"], "f": ["f", "g"], "s": ["s", "t", "u"],
    "I": ["ints", "more"], "B": ["bools"], "F": ["floats"], "S": ["words"],
}  # fmt: skip
PARAMETERS = {name: TYPES[letter] for letter, names in NAMES.items() for name in names}


def each(form, *parts):
    return [form.replace("@", part) for part in parts]


SEQUENCES = "{s}", "{I}", "{F}", "{S}"
NUMERIC = "+", "-", "*", "/", "//", "%", "**"
FORMS = {
    "i": [
        *each("len(@)", *SEQUENCES, "set({s})", "set({I})", "range({i}, {i}, {i})"),
        *each("{s}.@({s})", "find", "rfind", "index", "rindex", "count"),
        *each("{s}.@({s}, {i})", "find", "index", "count"),
        *each("@({f})", "int", "round", "math.floor", "math.ceil", "math.trunc"),
        *each("@({I})", "sum", "min", "max"),
        *each("math.@({i}, {i})", "gcd", "lcm"),
        "{I}.index({i})", "{I}.index({i}, {i})", "{S}.count({s})", "{F}.index({f})", "{I}[{i}]",
        "{I}.pop()", "{I}.pop({i})", "int({s})", "ord({s})", "sum({B})", "math.isqrt({i})",
        "sum(e.isalpha() for e in {s})", "sum(map(ord, {s}))", "max({I}, key=abs)",
        "min({I}, key=lambda e: e % 3)", "sum(range({i}))", "({b} + {i})", "round({i})",
    ],
    "b": [
        *(f"({one} {test} {one})" for one in ("{f}", *SEQUENCES)
          for test in ("<", "==", "!=", ">=")),
        *each("{s}.is@()", "alpha", "digit", "alnum", "space", "upper", "lower"),
        *each("{s}.@with({s})", "starts", "ends"),
        *each("math.is@({f})", "nan", "inf", "finite"),
        *each("bool(@)", "{f}", *SEQUENCES),
        *each("any(@)", "{B}", "{S}", "{F}", "e > {i} for e in {I}"),
        *each("all(@)", "{I}", "{S}", "{s}", "e < w for e, w in zip({s}, {S})"),
        "({s} in {s})", "({s} not in {S})", "({i} in {I})", "({i} in {F})", "({i} < {f} <= {f})",
        "(not {f} < {f})", "({i} in (1, {i}))", "({s} in {{'a', ''}})", "({I} == [])", "{B}[{i}]",
        "({i} in range({i}))", "({s}[{i}] < {s}[0])", "({F}[{i}] > {F}[{i}])", "({b} ^ {b})",
    ],
    "f": [
        *each("({f} @ {f})", *NUMERIC), *each("({f} @ {i})", *NUMERIC),
        *each("({i} @ {f})", "-", "**"),
        *each("math.@({f})", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan",
          "atan", "fabs", "radians", "degrees", "expm1", "log1p", "erf", "asin", "acos", "sinh",
          "cosh", "tanh"),
        *each("@({f}, {f})", "min", "max", "math.log", "math.pow", "math.atan2", "math.hypot",
          "math.copysign"),
        *each("@({F})", "sum", "min", "max"),
        *each("float(@)", "{i}", "{f}", "{s}", "{b}"),
        "({i} / {i})", "(-{f})", "(+{f})", "abs({f})", "round({f}, {i})", "round({f}, 2)",
        "{F}[{i}]",
        "max({i}, {f}, 0)", "({f} or {i})", "({f} if {b} else {i})", "(math.pi * {f})",
        "math.sqrt({i})", "sum(e * e for e in {F})", "divmod({f}, {f})[1]", "({i} ** -{i})",
        "({f} + -10**9)", "({f} + float('-inf'))",
        "max({F}, default={i})", "min(-e for e in {F})", "min(zip({F}, {S}))[0]",
    ],
    "s": [
        *each("{s}.@()", "upper", "lower", "title", "capitalize", "swapcase", "strip",
          "lstrip", "rstrip"),
        *each("{s}.@({s})", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "join"),
        *each("{s}.@({i})", "ljust", "rjust", "center", "zfill"),
        *each("{s}[@]", "{i}", "{i}:", ":{i}", "{i}:{i}", "::{i}", "{i}:{i}:{i}", "{i}::-1"),
        *each("str(@)", "{i}", "{b}", "{f}", "{s}", "max({f}, {i}) * 2", "sum({F})",
          "round({f}, 1)"),
        "({s} + {s} + {s})", "({s} * {i})", "({i} * {s})", "{s}.replace({s}, {s})", "{S}[{i}]",
        "{s}.replace({s}, {s}, {i})", "{s}.join({S})", "chr({i})", "({s} or {s})", "max({s})",
        "min({s}, {s})", "max({S}, key=len)", "''.join(sorted({s}))", "''.join(reversed({s}))",
        "' '.join(map(str, {I}))", "{s}.rjust({i}, {s})", "{S}.pop({i})",
        "''.join(dict.fromkeys({s}))",
    ],
    "I": [
        "{I}[{i}:{i}:{i}]", "{I}[{i}:]", "({I} + {I})", "({I} * {i})", "[{i}, {i}]", "{I}.copy()",
        "list(range({i}, {i}, {i}))", "sorted({I})", "sorted(set({I}), reverse={b})",
        "list(reversed({I}))", "[e * 2 for e in {I} if e > {i}]",
        "[i for i in reversed(range({i}))]",
        "[e + w for e in {I} for w in range(e % 3)]",
        "[w for w, e in enumerate({s}, {i}) if e < 'b']", "[w for w, _ in enumerate({F}, start=1)]",
        "list(map(len, {S}))", "({I} if {b} else [])",
        "sorted({I}, key=lambda e: e % 2, reverse={b})",
        "[e - w for e, w in zip({I}, reversed({I}))]", "[e for e in map(ord, {s})]",
    ],
    "B": ["[e > {f} for e in {F}]", "sorted({B})", "([{b}] * {i})"],
    "F": [
        "sorted({F})", "[e / 2 for e in {I}]", "({F} + [{i}, {f}])", "{F}[::-1]",
        "sorted(set({F}))",
    ],
    "S": [
        "{s}.split()", "{s}.split({s})", "{s}.split({s}, {i})", "list({s})", "sorted({S})",
        "sorted({S}, key=len)", "[e.upper() for e in {S}]", "({S} + [{s}])", "{S}[{i}:{i}]",
        "list(dict.fromkeys({S}))",
    ],
}  # fmt: skip
STATEMENTS = [
    "i = {i}", "j += {i}", "b = {b}", "f = {f}", "g = {i}", "f += {f}", "g *= {i}", "s = {s}",
    "t += {s}", "ints = {I}", "more = ints", "ints += {I}", "words = {S}", "words += {s}",
    "floats = {F}", "bools = {B}", "s, t = t, {s}", "ints, more = more, {I}", "f = g = {f}",
    "words.append({s})", "floats.append({i})", "floats.insert({i}, {f})", "ints.extend({I})",
    "ints.extend(e for e in more[:] if e not in ints)", "ints.remove({i})", "words.reverse()",
    "words.sort(reverse={b})", "ints.sort()",
    "ints[{i}:{i}] = {I}", "words[:{i}] = words", "ints[i:] = reversed({I})",
    "del floats[{i}:]", "more.clear()",
    "ints.sort(key=lambda e: len(more) - e)", "i, (f, s) = {i}, ({f}, {s})",
    "ints.pop()", "del words[{i}]", "words[{i}] = {s}",
    "floats[{i}] += {f}", "ints[{i}] -= {i}", "words[i], words[j] = words[j], words[i]",
    "own = []; own.append({s}); words = own", "own = 0; own += {f}; f = own", "floats = [0] * {i}",
    "s = f'<{{i}}{{t}}{{b}}>'", "words = []", "u = X", "i = len([X for s in words if X])",
    "if {b}:\n ...", "if {s}:\n return", "while {b}:\n ...", "for u in {s}:\n ...",
    "for i, u in enumerate({S}):\n ...", "for f, k in zip({F}, {I}):\n ...",
    "for k in reversed(ints):\n ...", "for f in range({i}):\n ...", "for u in words:\n ...",
    "for c in {s}:\n if {b}:\n  break\n t += c\nelse:\n ...",
]  # fmt: skip
HOLES = {"X": ["s", "'é'", "t[i:]", "s + 'x'", "words[0]"]}

small = st.integers(-4, 7)
integers = st.one_of(
    small, small, small, st.sampled_from([97, -(2**50), 2**53 + 1, 2**61 - 1, 0x10FFFF])
)
floats = st.one_of(
    small.map(lambda half: half / 2),
    st.integers(-(10**5), 10**5).map(lambda thousandths: thousandths / 1000),
    st.sampled_from(
        [-0.0, 2.675, 0.125, 1e-4, 9e-5, 1e15, 1e16, 1e308, 5e-324, math.inf, math.nan]
    ),
    st.floats(),
)
texts = st.one_of(
    st.text("ab", max_size=2),
    st.text("abA ,", max_size=8),
    st.text("aZ1 \n\x1cßéİǅΣς²٣中\xa0\ud800😀ﬃ", max_size=4),
    st.text("0129+-. _e", max_size=4),
    st.one_of(integers, floats).map(str),
    st.text(max_size=3),
)
VALUES = {"int": integers, "bool": st.booleans(), "float": floats, "str": texts}
VALUES |= {f"list[{name}]": st.lists(own, max_size=4) for name, own in VALUES.items()}
arguments = st.tuples(*(VALUES[own] for own in PARAMETERS.values()))
PLAIN = [
    (1, 2, 1, True, 2.5, 1.5, "a, b a", "a", "-", [3, 1, 1], [2], [True] * 3, [2.5, 1, 0.5],
      ["b", "a"]),
    (0, 1, 2, False, 0.5, 2.0, "7", "7", "7", [0, 2], [0], [False], [0.5, 2.0], ["7", ""]),
]  # fmt: skip


def fill(form, operand):
    return re.sub(
        r"\{\{|\}\}|\{(\w)\}", lambda field: operand(field[1]) if field[1] else field[0][0], form
    )


def with_names(form):
    names = {letter: cycle(own) for letter, own in NAMES.items()}
    return fill(form, lambda letter: next(names[letter]))


def is_ordinary(value):
    """With no NaN and no large number, so that there is little cause to decline."""
    if isinstance(value, tuple | list):
        return all(map(is_ordinary, value))
    return isinstance(value, str) or abs(value) < 60  # the room that a result has


def as_result(value, letter):
    """As text, in which NaN equals itself and the zeros differ."""
    if letter in "fF":
        value = float(value) if letter == "f" else list(map(float, value))
    return repr(value)


@pytest.fixture(scope="module")
def inputs():
    """Drawing them takes longer than running them, so all the operations share these."""
    drawn = []

    @settings(max_examples=25)
    @given(st.lists(arguments, min_size=8, max_size=8))
    def draw(more):
        drawn.extend(more)

    draw()
    return PLAIN + drawn


@pytest.mark.parametrize("letter", FORMS)
def test_each_operation_is_right_or_declines(letter, inputs):
    codes = [with_names(form) for form in FORMS[letter]]
    frame = Frame.plain("solve", PARAMETERS, {}, NAMES[letter][0] + "[:]" * letter.isupper())
    actions = [Action(f"a{at}", f"return {code}") for at, code in enumerate(codes)]
    evaluator = Evaluator(Language(Grammar(actions), frame, rows=1), None)
    assert not evaluator.slow
    tables = np.array([evaluator.language.table(action.name) for action in actions])
    functions = [eval(f"lambda {', '.join(PARAMETERS)}: {code}") for code in codes]
    cases = Cases(frame, inputs, steps=500, room=60)
    runs = evaluator.run(tables, cases)
    for program, case in np.argwhere(np.isin(runs.status, (OK, ERROR))):
        copies = [list(value) if type(value) is list else value for value in inputs[case]]
        try:
            expected = OK, as_result(functions[program](*copies), letter)
        except (ArithmeticError, ValueError, IndexError, TypeError):
            expected = ERROR, None
        status = runs.status[program, case]
        got = repr(evaluator.result(runs, cases, program, case)) if status == OK else None
        assert (status, got) == expected, (codes[program], inputs[case])

    plain = runs.status[:, : len(PLAIN)]
    assert [code for code, own in zip(codes, plain, strict=True) if OK not in own] == []
    assert (runs.status[:, list(map(is_ordinary, inputs))] == TOO_BIG).mean() < 0.03


def expression(letter, depth, rng):
    if depth == 0 or rng.random() < 0.3:
        literals = {"i": ["0", "2", "(-1)"], "f": ["0.5"], "s": ["' '", "'a'"]}.get(letter, [])
        return rng.choice(NAMES[letter] + literals)
    return fill(rng.choice(FORMS[letter]), lambda inner: expression(inner, depth - 1, rng))


def test_random_programs(box):
    """Every variable is a result. Steps and counts have to agree too."""
    frame = Frame.plain("solve", PARAMETERS, {}, ", ".join(PARAMETERS))
    statuses = []

    @settings(max_examples=33, phases=[Phase.generate])  # A seed does not shrink.
    @given(st.randoms(use_true_random=True), st.lists(arguments, min_size=2, max_size=2))
    def check(rng, inputs):
        forms = rng.sample(STATEMENTS, 8)
        codes = [fill(form, lambda letter: expression(letter, 2, rng)) for form in forms]
        actions = [
            Action(f"a{at}", code, holes=HOLES if "X" in code else {})
            for at, code in enumerate(codes)
        ]
        evaluator = Evaluator(Language(Grammar(actions), frame, rows=3), lambda _: box)
        assert not evaluator.slow
        tables = evaluator.language.space.sample(8, np.random.default_rng(rng.getrandbits(32)))
        cases = Cases(frame, [*PLAIN, *inputs], steps=40, room=80)
        ours = evaluator.run(tables, cases)
        statuses.extend(ours.status.flat)
        # Only these cases, since one that the machine declines may take Python for ever.
        for program, wanted in product(range(len(tables)), ([OK], [ERROR, OUT_OF_STEPS])):
            [places] = np.nonzero(np.isin(ours.status[program], wanted))
            if not len(places):
                continue
            some = Cases(frame, [cases.arguments[case] for case in places], steps=40, room=80)
            seen = []
            for run in evaluator.run, evaluator.run_in_sandbox:
                runs = run(tables[[program]], some)
                seen.append([runs.status[0].tolist(), runs.steps[0].tolist()])
                if wanted == [OK]:
                    results = [evaluator.result(runs, some, 0, at) for at in range(len(some))]
                    seen[-1] += repr(results), runs.counts[0].tolist()
            assert seen[0] == seen[1], (evaluator.language.render(tables[program]), some.arguments)
            among_all = ours.status[program, places], ours.steps[program, places]
            assert np.array_equal(seen[0][:2], among_all)

    check()
    assert {OK, ERROR, OUT_OF_STEPS} <= set(statuses)
    assert statuses.count(OK) > 2 * statuses.count(TOO_BIG)
