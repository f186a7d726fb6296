"""Any function against a reference, or against a specification."""

import json
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import strategies as st

import synth
from synth import InputError


@pytest.fixture(autouse=True)
def _few_rounds(monkeypatch):
    monkeypatch.setattr("synth.verification.functions.verify.SHARED_ROUNDS", 2)
    monkeypatch.setattr("synth.verification.functions.verify.OWN_ROUNDS", 2)


@pytest.fixture
def against(verify_box):
    def run(function, reference, **options):
        sources = (dedent(each).lstrip() + "\n" for each in (function, reference))
        return synth.verify(*sources, sandbox=verify_box, **options)

    return run


def assert_test_tells_them_apart(report, wrong, right):
    def run(source):
        names = {}
        exec(dedent(source) + "\n" + report.test, names)
        names["test_f"]()

    run(right)
    with pytest.raises((AssertionError, ArithmeticError, LookupError)):
        run(wrong)


@pytest.mark.parametrize(
    ("wrong", "right", "counterexample", "fault"),
    [
        ("def f(a): return sum(set(a))", "def f(a: list[int]): return sum(a)", [[1, 1]], "wrong"),
        ("def f(n): return n * (n != 48611)", "def f(n: int): return n", [48611], "wrong"),
        ("def f(n): return n * (3 * n != 5106)", "def f(n: int): return n", [1702], "wrong"),
        ("def f(n): return n * n // n", "def f(n: 'int'): return n", [0], "raises"),
        (
            "def f(s): return s.replace('needle', '')",
            "def f(s: str): return s",
            ["needle"],
            "wrong",
        ),
        (
            "def f(n):\n    yield from range(min(n, 5))",
            "def f(n):\n    '''>>> list(f(2))'''\n    yield from range(n)",
            [6],
            "wrong",
        ),
        (
            "def f(a):\n    a.sort()\n    return a[0]",
            "def f(a): return min(a)\nassert f([3, 0, 2]) == 0",
            [[1, 0]],
            "arguments",
        ),
        (
            "def f(d): return [v / 2 for v in d.values() if v]",
            "def f(d): return [v / 2 for v in d.values()]\ndata = {'a': -1}\nprint(f(d=data))",
            [{"a": 0}],
            "wrong",
        ),
    ],
)
def test_a_counterexample_is_small_and_comes_with_a_test(
    against, wrong, right, counterexample, fault
):
    report = against(wrong, right)
    assert (report.counterexample, report.mismatch.fault) == (counterexample, fault)
    assert_test_tells_them_apart(report, wrong, right)


def test_large_values_are_tried(against, monkeypatch):
    monkeypatch.setattr("synth.verification.functions.explorer._SHRINKING_JOBS", 5)
    report = against("def f(n): return int(n / 2)", "def f(n): return n // 2", examples=[4])
    assert report.counterexample[0] > 2**53


def test_a_hang_refutes(against, monkeypatch):
    monkeypatch.setattr("synth.verification.functions.function.PATIENCE_S", 0.2)
    report = against("def f(n):\n    while n > 20: pass\n    return n", "def f(n: int): return n")
    assert (report.counterexample, report.mismatch.fault) == ([21], "hangs")


@pytest.mark.parametrize(
    ("rewrite", "reference"),
    [
        ("def f(n): return n and n + f(n - 1)", "def f(n): return n * (n + 1) // 2\nf(4)"),
        ("def f(n): return sum(range(n + 1))", "def f(n): return n * (n + 1) // 2\nf(4)"),
        (
            "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)",
            "def f(n):\n a, b = 0, 1\n for _ in range(n): a, b = b, a + b\n return a\nf(4)",
        ),
        (
            "def f(n): return n > 1 and all(n % d for d in range(2, n))",
            "def f(n): return n > 1 and all(n % d for d in range(2, int(n**0.5) + 1))\nf(7)",
        ),
    ],
)
def test_a_slow_or_deep_function_is_not_wrong(against, rewrite, reference):
    report = against(rewrite, reference)
    assert report.ok
    assert "far more steps or stack" in str(report)


def test_floats_may_round_differently(against):
    reference = "def f(a: list[float]): return [sum(a) / 3]"
    assert against("def f(a): return [sum(x / 3 for x in a[::-1])]", reference).ok
    assert not against("def f(a): return [sum(a) * 0.3333]", reference).ok


def test_tiny_floats_are_told_apart(against):
    right = "def f(hertz): return 6.626e-34 * hertz\nf(5e14)"
    assert against("def f(hertz): return hertz * 6626 / 1e37", right).ok
    wrong = right.replace("e-34", "e-33")
    assert_test_tells_them_apart(against(wrong, right), wrong, right)


SEARCH = """
    def f(a, x):
        lo, hi = 0, len(a)
        while lo < hi:
            mid = (lo + hi) // 2
            lo, hi = (mid + 1, hi) if a[mid] < x else (lo, mid)
        return a[lo : lo + 1] == [x]
"""


def test_what_the_examples_share_is_kept_and_said(against):
    report = against(SEARCH, "def f(a, x): return x in a", examples=[([1, 3, 5], 3)])
    assert report.ok
    assert {"a is sorted", "x is positive"} <= set(report.assumed)
    assert "unlike the examples" in str(report)


@pytest.mark.parametrize(
    ("function", "reference", "examples"),
    [
        ("def f(a): return a[0] + sum(a[1:])", "def f(a): return sum(a)", [[2, 1]]),
        ("def f(n): return n * n // n", "def f(n): return abs(n)", [3, 5]),
        (
            "def f(a, b): return [a[i] + b[i] for i in range(len(b))]",
            "def f(a, b): return [x + y for x, y in zip(a, b)]",
            [([2, 1], [4, 3])],
        ),
        (
            "def f(s): return len(s) - s.count('0')",
            "def f(s): return sum(c == '1' for c in s)",
            ["0110", "100101"],
        ),
        ("def f(p): return [b for a, b in p]", "def f(p): return [q[1] for q in p]",
         [[("a", 1), ("b", 2)]]),
    ],
)  # fmt: skip
def test_an_input_unlike_the_examples_refutes_nothing(against, function, reference, examples):
    assert against(function, reference, examples=examples).ok


def test_a_line_of_the_reference_shows_that_an_input_is_fair(against):
    reference = "def f(a):\n    if not a:\n        return 0\n    return max(a)\nf([2, 1])"
    assert against("def f(a): return max(a)", reference).counterexample == [[]]


def test_a_stated_precondition_replaces_the_assumptions(against, monkeypatch):
    monkeypatch.setattr("synth.verification.functions.verify.SHARED_ROUNDS", 4)
    function, reference = "def f(n): return n * n // n", "def f(n): return n\nf(3)"
    assert against(function, reference, assume="n >= 0").counterexample == [0]
    assert against(function, reference, assume=["n != 0", "n < 99"]).assumed == ()
    asserting = "def f(n):\n    assert n >= 0\n    return n\nf(3)"
    assert against(function, asserting).counterexample == [0]
    hinted = "def f(a: list[int], x: int): return x in a"
    assert against(SEARCH, hinted, assume="a == sorted(a)").inputs > 1000
    assert not against(SEARCH, hinted).ok


def test_hints_bound_the_inputs(against):
    reference = "def f(mode: Literal['up', 'down'], n: Optional[int]): return mode == 'up'"
    assert against("def f(mode, n): return mode != 'down'", reference).ok
    wrong = "def f(mode, n): return mode == 'up' and n is not None"
    assert against(wrong, reference).counterexample == ["up", None]


def test_flags_are_varied_and_other_defaults_are_named(against):
    reference = "def f(a, reverse=False, key=None): return sorted(a, reverse=reverse)\nf([2, 1])"
    assert against("def f(a, reverse=False): return sorted(a)", reference).counterexample[1] is True
    assert against(reference, reference).notes == ("Left at their defaults: key.",)


@pytest.mark.parametrize(
    ("wrong", "right", "call"),
    [
        ("def f(n, *, k): return n", "def f(n: int, *, k: bool): return n + k", "f(0, k=True)"),
        ("def f(*, k, j): return j", "def f(*, j: int, k: bool): return j + k", "f(j=0, k=True)"),
        ("def f(n, m=0, k=0): return n", "def f(n, m=0, *, k): return n + (m and k)\nf(1, 1, k=1)",
         "f(1, 1, k=1)"),
        ("def f(*, a): a.clear()", "def f(*, a: list[int]): a.sort()", "f(a=[0])"),
        ("def f(*a): return len(a[:2])", "def f(*a: int): return len(a)", "f(0, 0, 0)"),
        ("def f(s, *a: bool, k): return 0", "def f(s: str, *a, k: int): return sum(a)",
         "f('', True, k=0)"),
    ],
)  # fmt: skip
def test_keywords_and_starred_arguments(against, wrong, right, call):
    report = against(wrong, right)
    assert report.summary.startswith(call)
    assert_test_tells_them_apart(report, wrong, right)


def test_starred_arguments_may_be_fewer_or_more_than_the_examples(against):
    right = "def f(*a: int): return len(a)\nf(3, 4)"
    assert against("def f(*a): return len(a) or 1", right).counterexample == []
    assert len(against("def f(*a): return min(len(a), 3)", right).counterexample) == 4


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("def f(*a): return sum(a)", '{"input": [1, 2, 3], "output": 6}'),
        ("def f(a, *, k): return a[:k]", '{"input": [[1, 2], 1], "output": [1]}'),
        ("def f(a, b=0, *, k): return a[b:k]", '{"k": 1, "a": [1, 2], "output": [1]}'),
    ],
)
def test_a_file_gives_keywords_and_starred_arguments(against, source, line):
    Path("examples.jsonl").write_text(line)
    assert against(source, source, examples="examples.jsonl").examples == 1


def test_both_are_called_as_the_reference_is(against):
    reference = "def f(a: int, *rest: int, j: int, k: int): return a + min(rest) + j - k"
    function = "def f(a, *more, k, j): return a + sorted([*more, 9])[0] + j - k"
    report = against(function, reference, assume="max(rest, default=10) < 9")
    assert (report.ok, report.notes) == (True, ())
    with pytest.raises(InputError, match="needs `k` by keyword"):
        against("def f(n, *, k): return n", "def f(n: int, k: int): return n")


def test_a_precondition_that_raises_is_not_called_false(against):
    source = "def f(n: int): return n"
    report = against(source, source, assume="n >= 0 or len(n) > 1")
    assert set(report.discarded) == {"undecided"}
    assert "made the precondition raise" in str(report)


def test_an_array_is_its_list(against):
    function = "import numpy as np\ndef f(*a): return np.array(a, float)"
    assert against(function, "def f(*a): return list(a)\nf(1.5, 2.0)").ok


def test_state_between_calls_is_shown(against):
    wrong = "def f(x, seen=[]):\n    seen.append(x)\n    return len(seen)"
    report = against(wrong, right := "def f(x: int): return 1")
    assert len(report.mismatch.earlier) == 1
    assert_test_tells_them_apart(report, wrong, right)


def test_objects_are_compared_by_their_attributes(against):
    source = "class P:\n    def __init__(self, x): self.x = x\ndef f(n: int): return [P({})]"
    assert against(source.format("n + n"), source.format("2 * n")).ok
    report = against(source.format("n * n"), source.format("2 * n"))
    assert not report.ok
    assert report.test is None  # No `==` on these objects would pass for the reference.
    assert "shown by their attributes" in str(report)
    long = source.replace("[P({})]", "[P(0)] * 1001 + [P({})]")
    assert not against(long.format(1), long.format(2), examples=[0], assume="n == 0").ok


@pytest.mark.parametrize("kind", ["collections.deque([{}])", "fractions.Fraction({}, 3)"])
def test_the_test_to_paste_imports_what_it_needs(against, kind):
    source = f"import collections, fractions\ndef f(n: int): return {kind}"
    wrong, right = source.format("n * n"), source.format("2 * n")
    assert_test_tells_them_apart(against(wrong, right), wrong, right)


def test_a_result_repeats_and_names_the_lines_that_never_ran(against):
    function = "def f(s):\n    if s is None:\n        return 0\n    return len(s)"
    first, second = (against(function, "def f(s: set[str]): return len(s)") for _ in range(2))
    assert first == second
    assert first.lines_never_run == (3,)


@pytest.mark.parametrize(
    ("reference", "options", "message"),
    [
        ("def f(n): return n", {}, "add an example"),
        ("def f(n: int): return n", {"assume": "n == 0.5"}, "no verdict"),
        ("def f(n: int): return 1 // 0", {}, "made the reference raise; .* ZeroDivisionError"),
        ("def f(n: int): return n", {"assume": "len(n) > 0"}, "precondition raise; .* has no len"),
        ("def f(n: int, *, k): return n", {}, "give it type hints"),
        ("def f(n: int): return n", {"assume": "m > 0"}, "unknown parameter 'm'"),
        ("def f(n: int): return n", {"assume": "n >"}, "a Python expression"),
        ("import random\ndef f(n: int): return random.random()", {}, "depends on chance"),
        ("def g(n): return n\ndef h(n): return n", {}, r"several functions \(g, h\)"),
        ("import socket\ndef f(n: int): return socket", {}, "the sandbox refuses it"),
        ("def f(n): return n", {"examples": [(1, 2)]}, "do not fit"),
    ],
)
def test_there_is_no_verdict(against, reference, options, message):
    with pytest.raises(InputError, match=message):
        against("def f(n): return n", reference, **options)


@pytest.mark.parametrize(
    "source",
    [
        "def f(n: int): print(n {} 1)",
        "def f(n: int): return lambda x: x {} n",
        "class Total:\n value = 0\n def add(self, n: int): self.value {}= n",
    ],
)
def test_nothing_passes_where_nothing_can_be_compared(against, source):
    with pytest.raises(InputError, match="nothing to compare"):
        against(source.format("-"), source.format("+"))


def test_a_function_that_both_files_have_is_not_compared_with_its_caller(against):
    half = "def half(n: int): return n // 2\n"
    shows, counts = half + "def show(n): return str(half(n))", half + "def count(n): half(n)"
    assert against(half, shows).summary.startswith("half is right")
    assert against(shows, half).summary.startswith("half is right")
    with pytest.raises(InputError, match=r"several functions \(half, show\)"):
        against(counts, shows)


def double(n: int):
    return 2 * n


def test_a_lambda_is_refused_with_advice():
    with pytest.raises(InputError, match="write it with `def`"):
        synth.assert_equivalent(lambda n: n + n, double)


def test_assert_equivalent_takes_functions(verify_box):
    def added(n):
        return n + n

    def squared(n):
        return n * n

    assert synth.assert_equivalent(added, double, sandbox=verify_box).inputs > 500
    with pytest.raises(AssertionError, match=r"squared\(1\) returns 1; expected 2"):
        synth.assert_equivalent(squared, double, sandbox=verify_box)


def test_a_task_is_a_specification(verify_box):
    def is_largest(a, output):
        return output in a and all(output >= x for x in a)

    lists = st.lists(st.integers(-9, 9), min_size=2)
    task = synth.Task(properties=is_largest, strategy=lists, returns=int)
    report = synth.verify("def solve(a): return max(0, *a)", spec=task, sandbox=verify_box)
    assert report.counterexample == [[-1, -1]]
    assert "assert is_largest([-1, -1], output)" in report.test


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"input": ["ab", 2.0]}\n{"input": ["c", 1.5], "output": 1.5}\n'),
        ("b.json", '[{"input1": "ab", "input2": 2.0}]'),
        ("c.jsonl", '{"id": 7, "x": 2.0, "s": "ab"}\n'),
        ("d.jsonl", '{"input": {"x": 2.0, "s": "ab"}}\n'),
        ("e.csv", "\ufeffs;x:float\r\nab;2.0\r\n"),
        ("g.csv", "Saved from a spreadsheet;;\n;;\nS;X;Notes\nab;2,0;n/a\nc;1,5;3\n"),
        ("f.csv", "input1,input2,output\nab,2.0,4.0\nc,1.5,\n"),
    ],
)
def test_a_file_of_examples(against, name, text):
    Path(name).write_text(text)
    report = against(
        "def g(s, x): return len(s) * int(x)", "def f(s, x): return len(s) * x", examples=name
    )
    text, number = report.counterexample
    assert (len(text), type(number)) == (1, float)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;c\n1;2\n", "has `c`, so it also needs `b`"),
        ("a;b\n1;2,5\n2;1 200,75\n", "line 2: '2,5' could be text, or a number"),
        ("a;b:float;output\n1;1 200,75;0\n", r"gives 1200.75 for f\(1, 1200.75\)"),
    ],
)
def test_examples_are_not_misread(against, text, message):
    Path("a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        against(*["def f(a, b=0, c=0): return b"] * 2, examples="a.csv")


def test_parquet_examples_need_no_outputs_and_keep_their_floats(against):
    arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
    parquet.write_table(arrow.table({"x": [2.0]}), "inputs.parquet")
    assert not against(
        "def f(x): return int(x)", "def f(x): return x", examples="inputs.parquet"
    ).ok


def test_the_command_reads_examples_in_which_a_cell_may_spell_a_tuple(synth_cli):
    Path("mine.py").write_text("def g(pair): return pair[1] + 1\n")
    Path("trusted.py").write_text("def f(pair): return pair[0] + 1\n")
    Path("a.csv").write_text('input,output\n"(1, 2)",2\n"(4, 0)",5\n')
    command = "verify", "mine.py", "--against", "trusted.py::f", "--examples", "a.csv", "--json"
    status, output, _ = synth_cli(*command)
    assert (status, json.loads(output)["counterexample"]) == (1, [[1, 0]])


def test_the_command_says_what_is_wrong_with_its_input(synth_cli):
    Path("f.py").write_text("def f(n): return n\n")
    Path("task.py").write_text("import synth\ntask = synth.Task(examples=[(1, 1), (2, 2)])\n")
    Path("wrong.csv").write_text("input,output\n1,2\n")
    Path("bare.json").write_text("[[1, 3], [2, 6]]")
    Path("mixed.csv").write_text("n\n1.5\nn/a\n")
    assert synth_cli("verify", "f.py", "--spec", "task.py")[0] == 0
    for options, message in [
        (["--against", "f.py", "--examples", "wrong.csv"], "the reference gives 1"),
        (["--against", "f.py", "--examples", "mixed.csv"], "line 3: 'n/a' is not a number"),
        (["--against", "f.py", "--examples", "bare.json"], 'as {"n": ...}, not as [1, 3]'),
        (["--against", "f.py", "--reverse"], "are for sorts"),
        (["--against", "f.py", "--spec", "task.py"], "exactly one"),
        (["--against", "gone.py"], "gone.py"),
        (["--assume", "n > 0"], "need a reference"),
    ]:
        status, _, error = synth_cli("verify", "f.py", *options)
        assert (status, message in " ".join(error.split())) == (2, True)


@pytest.mark.parametrize(
    ("function", "reference", "examples", "verdict"),
    [
        ("def f(n): yield from range(n)", "def f(n): return [*range(n)]", [3, 1500], "passed"),
        (
            "def f(d): return dict(sorted(d.items())).keys()",
            "def f(d): return d.keys()",
            [{"b": 1, "a": 2}],
            "passed",
        ),
        ("def f(n): return float(n) % 7", "def f(n): return n % 7", [3, 2**53 + 1], "refuted"),
        ("def f(n): return 0.5 if n < 1e15 else 7.0", "def f(n): return 0.5", [10**16], "refuted"),
    ],
)
def test_outputs_are_equal_when_python_would_say_so(
    against, function, reference, examples, verdict
):
    assert against(function, reference, examples=examples).verdict == verdict
