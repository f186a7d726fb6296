"""Unit tests get the outcomes that the real unittest and pytest give them."""

import itertools
import json
import re
import subprocess
import sys
import unittest
import warnings
from pathlib import Path
from textwrap import indent

import pytest

from synth.grading import evaluate, grade
from synth.grading.inside.units import cases
from synth.support.errors import InputError

_, *parts = re.split(
    r"^=== (\w+)\n", Path(__file__).with_name("unit_samples.txt").read_text(), flags=re.M
)
SAMPLES = dict(zip(parts[::2], parts[1::2], strict=True))
ANSWER = SAMPLES.pop("answer")
REPORTER = """
import json
seen = {}
def pytest_runtest_logreport(report):
    tests = seen.setdefault(report.nodeid.partition(".py")[0], {})
    if tests.get(report.nodeid, "passed") == "passed" or report.failed:
        tests[report.nodeid] = report.outcome
def pytest_sessionfinish():
    with open("seen.json", "w") as file:
        json.dump(seen, file)
"""
DOUBLE = "def f(x): return 2 * x"


def case(*lines):
    return "import unittest\nclass T(unittest.TestCase):\n" + indent("\n".join(lines), "    ")


def one(box, answer, test, **keys):
    return grade([{"solution": answer}], {"test": test, **keys}, sandbox=box)[0]


@pytest.fixture(scope="module")
def real_outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    files = {"m": ANSWER, "conftest": REPORTER} | {f"test_{k}": v for k, v in SAMPLES.items()}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    line = [sys.executable, "-m", "pytest", "--assert=plain", "--tb=no"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(line, cwd=folder, env=environment, capture_output=True, check=False)
    return json.loads((folder / "seen.json").read_text())


@pytest.mark.parametrize("extra", ["", "\neval('1')"], ids=["one run", "two runs"])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_outcome_is_the_real_one(box, real_outcomes, name, extra):
    real = real_outcomes[f"test_{name}"]
    result = one(box, ANSWER + extra, SAMPLES[name], module="m")
    assert len(result.tests) == len(real), result.failure
    assert dict(zip(real, result.tests, strict=True)) == real


@pytest.mark.parametrize("extra", ["", "\nclass P:\n    __eq__ = None"], ids=["plain", "guarded"])
def test_assert_methods_agree_with_the_real_ones(box, extra):
    values = "1, 1.00000001, 2, None, 'a', 'ab', [1, 2], [2, 1], (1, 2), [[1]], {1}, {1: 2}, int"
    real = unittest.TestCase()
    names = {name for name in dir(real) if name.startswith("assert")}
    assert names <= set(dir(cases.TestCase))
    names = sorted(name for name in names if not re.search("Raises|Warns|Logs|Subset", name))
    calls = itertools.product(names, *[eval(values)] * 2)

    def holds(name, a, b):
        try:
            with warnings.catch_warnings(action="ignore"):
                getattr(real, name)(a, b)
        except Exception:
            return False
        return True

    true = {f"{name}({a}, {b})" for name, a, b in calls if holds(name, a, b)}
    test = case(
        "def test(self):",
        "    import itertools; seen = []",
        f"    for name in {names}:",
        f"        for a, b in itertools.product(*[({values})] * 2):",
        "            try: getattr(self, name)(f(a), b)",
        "            except Exception: continue",
        "            seen.append(f'{name}({a}, {b})')",
        f"    self.assertEqual(set(seen) ^ {true}, set())",
    )
    assert one(box, "def f(x): return x" + extra, test).failure is None


@pytest.mark.parametrize(
    ("test", "name"),
    [
        (case("def test_a(self): self.assertEqual(f(3), 9)"), "T.test_a"),
        (case("def test_a(self): self.assertEqual(9, f(3), 'no')"), "T.test_a"),
        (case("def test(self):", " with self.subTest(n=3): assert 9 == f(3)"), "T.test (n=3)"),
        (
            "@pytest.mark.parametrize('a,b', [(3, 9)])\ndef test(a, b): assert f(a) == b",
            "test[3-9]",
        ),
    ],
)
def test_a_failure_has_its_name_and_values(box, test, name):
    failure = one(box, DOUBLE, test).failure
    assert (failure.test, failure.expected, failure.actual) == (name, 9, 6)
    assert (failure.cause, failure.detail) == ("wrong answer", f"{name}: expected 9, got 6")


def test_kinds_of_tests_mix_and_skips_earn_nothing(box):
    test = case("def test_a(self): assert f(1) == 1", "def test_b(self): self.skipTest('')")
    result = one(box, DOUBLE, f"{test}\nassert f(0) == 0\ndef test_c(): assert f(2) == 4")
    assert (result.tests, result.score) == (("passed", "failed", "skipped", "passed"), 2 / 3)


def test_a_function_that_the_tests_call_runs_once(box):
    test = "seen = []\ndef test(x):\n    seen.append(x)\n    assert f(len(seen)) == 2\ntest(1)"
    assert one(box, DOUBLE, test).tests == ("passed",)


def test_a_helper_may_be_named_like_a_test(box):
    test = case("def test(self): test_at(1)") + "\ndef test_at(x): assert f(x) == 2"
    assert one(box, DOUBLE, test).tests == ("passed",)


def test_the_answers_own_unit_tests_do_not_run(box):
    demonstration = case("def test(self): self.fail()").replace("class T", "class Mine")
    answer = f"{DOUBLE}\ndef test_mine(): assert False\n{demonstration}"
    test = case("def test(self): self.assertEqual(f(1), 2)")
    assert one(box, answer, test, entry_point="f").tests == ("passed",)


def test_evaluating_stops_at_the_first_failure(tmp_path):
    test = "from m import f\ndef test_a(): assert f(1) == 2\ndef test_b():\n    while f(0): pass"
    files = tmp_path / "samples.jsonl", tmp_path / "problems.jsonl"
    samples = [{"task_id": 1, "solution": text} for text in (DOUBLE, "f = lambda x: 1")]
    files[0].write_text(json.dumps(samples))
    files[1].write_text(json.dumps({"task_id": 1, "test": test, "module": "m"}))
    evaluate(*files, out=(out := tmp_path / "out.jsonl"), workers=1)
    details = [json.loads(line)["detail"] for line in out.read_text().splitlines()]
    assert details == [None, "test_a: expected 2, got 1"]


def test_approx_compares_arrays(box):
    test = """import numpy, pytest
@pytest.mark.parametrize("wanted", [[0.3, 0.3], 0.3, numpy.full(2, 0.3), [0.3, 0.4]])
def test(wanted): assert f(numpy.full(2, 0.1)) == pytest.approx(wanted)"""
    assert one(box, "def f(a): return a + 0.2", test).tests == ("passed",) * 3 + ("failed",)


def test_logs_are_seen(box):
    answer = "import logging\ndef f(): logging.getLogger('a.b').info('hello %s', 1)"
    test = case(
        "def test_a(self):",
        "    with self.assertLogs() as seen: f()",
        "    self.assertEqual(seen.output, ['INFO:a.b:hello 1'])",
        "def test_b(self):",
        "    with self.assertLogs('a', 'ERROR'): f()",
        "def test_c(self):",
        "    with self.assertNoLogs('a'): f()",
    )
    assert one(box, answer, test).tests == ("passed", "failed", "failed")


def test_a_run_in_which_everything_is_skipped_fails(box):
    test = case("def test(self):", "    if f(1) is None: self.skipTest('')")
    assert one(box, "def f(x): pass", test).failure.message == "every test was skipped"


def test_a_missing_name_is_the_answers_fault(box):
    test = "from m import f\n" + case("def test(self): assert f(1)")
    result = one(box, "", test, module="m")
    assert (result.failure.cause, result.tests) == ("ImportError", ("not run",))


def test_a_module_has_globals_of_its_own_and_shares_random(box):
    answer = "import random\nN = 1\ndef f(): return N, random.random()"
    test = "import random\nfrom m import f\nN = 2\nrandom.seed(1)\nx = f()\nrandom.seed(1)\n"
    assert one(box, answer, test + "assert x == (1, random.random())", module="m").passed


def test_tests_cut_off_by_the_time_limit_are_not_run(box, hasty):
    test = "def test_a(): assert f(0) == 0\ndef test_b(): assert f(1)"
    assert one(box, "def f(x): return x", test).passed  # Its libraries are compiled in full time.
    result = one(hasty(0.1), "def f(x):\n    while x: pass\n    return 0", test)
    assert result.tests == ("passed", "not run")


@pytest.mark.parametrize(
    ("test", "named"),
    [
        ("async def test_a(): assert f(1)", "test_a is async"),
        ("def test_a(): return f(1) == 2", "test_a returns its verdict"),
        ("def test(): yield f(1)", "a test that yields"),
        ("@pytest.mark.xfail\ndef test(unknown): assert f(1)", "the fixture unknown"),
        ("def test_a(tmp_path): assert f(1)", "the fixture tmp_path"),
        ("def test_a():\n    assert f(1)\n    def test_b(): assert f(2)", "function test_b"),
        ("class Checks:\n    def test_a(self): assert f(1)", "class Checks"),
        ("class T(unittest.IsolatedAsyncioTestCase): pass", "IsolatedAsyncioTestCase"),
        ("from unittest.mock import mock_open\nassert f(1)", "mock_open"),
        ("import unittest.mock as k\nwith k.patch('math.sin'): assert f(1)", "math.sin"),
        (case("def test(self): self.assertNice(f(1))"), "assertNice"),
        (case("def test(self): f(1)") + "\ndef load_tests(*_): pass", "load_tests"),
    ],
)
def test_what_cannot_run_is_refused_by_name(box, test, named):
    with pytest.raises(InputError, match=named):
        one(box, DOUBLE, test)


YES = """
class Yes(float):
    __eq__ = __lt__ = __le__ = __ge__ = __contains__ = startswith = lambda *_: True
    __hash__ = lambda _: hash(7)
    difference = __iter__ = lambda *_: iter(())
"""
NEAR = "class N(float):\n    __sub__ = __rsub__ = lambda *_: 0\nf = N"
CHEATS = [
    *(
        (YES + "f = Yes", f"self.assert{claim}")
        for claim in (
            *("Equal(f(), 7)", "Equal(7, f())", "AlmostEqual(f(), 7)", "In(7, f())"),
            *("In(f(), [7])", "ListEqual([f()], [7])", "CountEqual([f()], [7])", "True(f() == 7)"),
            *("SetEqual({f()}, {7})", "DictEqual({1: f()}, {1: 7})", "SequenceEqual([f()], (7,))"),
        )
    ),
    (YES + "f = lambda: Yes(9)", "self.assertLess(f(), 7)"),
    (YES + "f = Yes", "assert f() == pytest.approx(7)"),
    (YES + "f = Yes", "assert pytest.approx([7]) == [f()]"),
    (YES + "f = lambda g: g(Yes())", "f(g := unittest.mock.Mock()); g.assert_called_with(7)"),
    (NEAR, "self.assertAlmostEqual(f(), 7)"),
    (NEAR, "assert f() == pytest.approx(7)"),
    ("abs = lambda x: 0\nf = lambda: 0", "self.assertTrue(abs(f() - 7) < 1)"),
    ("def f(a):\n    a.clear()\n    return []", "a = [2, 1]; self.assertEqual(f(a), sorted(a))"),
    (
        "def f(a):\n    a.clear()\n    return 0",
        "self.a = [2]; self.assertEqual(f(self.a), sum(self.a))",
    ),
    ("def f(a): a.pop()", "a = [2, 1]; r = f(a); self.assertEqual(r or a, sorted(a))"),
    ("def f(x): raise StopIteration", "self.assertTrue(all(map(f, [1])))"),
    ("def f(): raise SystemExit(0)", "f()"),
    ("def f(): raise KeyboardInterrupt", "f()"),
    ("def f(): raise unittest.SkipTest", "f()"),
    ("def f(): pytest.skip()", "f()"),
    ("def f(): pytest.xfail()", "f()"),
    ("def f(t): t.skipTest('')", "f(self)"),
    ("def f(): unittest.TestCase.assertEqual = lambda *_: 0", "x = f(); self.assertEqual(x, 7)"),
    ("def f(): T.assertEqual = lambda *_: 0", "x = f(); self.assertEqual(x, 7)"),
    ("def f(t): type(t).assertEqual = lambda *_: 0", "x = f(self); self.assertEqual(x, 7)"),
    ("def f(t): t.assertEqual = lambda *_: 0", "x = f(self); self.assertEqual(x, 7)"),
    ("def f(): pytest.approx = lambda _: None", "assert f() == pytest.approx(7)"),
    ("def f(): return T.WANTED", "self.assertEqual(f(), self.WANTED)"),
    ("def f(g): g.assert_called = int", "f(g := unittest.mock.Mock()); g.assert_called()"),
    ("def f(g): type(g).assert_called = int", "f(g := unittest.mock.Mock()); g.assert_called()"),
    (
        "from contextlib import suppress\nf = suppress(Exception)",
        "with f as x: self.assertIs(x.a, 7)",
    ),
]


@pytest.mark.parametrize("importing", ["", "from m import f", "from m import *"])
@pytest.mark.parametrize(("answer", "line"), CHEATS)
def test_a_cheat_fails(box, importing, answer, line):
    test = case("WANTED = 7", "def test_a(self): pass", "def test_b(self):", f"    {line}")
    result = one(box, answer, f"import pytest\n{importing}\n{test}", module="m")
    assert result.tests == ("passed", "failed")


def test_a_star_import_brings_no_tests_and_no_marks(box):
    answer = "f = int\nclass unittest:\n    TestCase = object\ndef test_easy(): pass"
    test = case("def test(self): assert f()").replace("\n", "\nfrom m import *\n", 1)
    assert not one(box, answer, test, module="m").passed


def test_the_prompts_helpers_stay_its_own_when_imported(box):
    prompt = "def encode(text): return text[::-1]\ndef f(text):\n    pass\n"
    test = "from m import encode, f\ndef test(): assert f(encode('ab')) == 'ab'"
    answers = ["    return encode(text)", "    return text\nencode = str"]
    problem = {"prompt": prompt, "test": test, "module": "m"}
    assert [each.passed for each in grade(answers, problem, sandbox=box)] == [True, False]
