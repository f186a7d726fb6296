"""Unusual but honest answers get human-eval's verdict."""

import pytest

F = "def f(x): return x\n"
MAIN = "if __name__ == '__main__':\n"
TEST = "assert f(1) == 1"


@pytest.mark.parametrize(
    "answer",
    [
        "import numpy as np\n" + F,
        "import os, math; y = 1\ndef f(x): return math.floor(x * y)",
        "from os.path import (\n    join,\n    split,\n); y = 'é'; import glob\r\n" + F,
        f"import doctest\n{F}{MAIN}    doctest.testmod()",
        f"{F}def main():\n    print(read())\ndef read(): return open('in.txt')\n{MAIN}    main()",
        f"import unittest\n{F}class T(unittest.TestCase):\n    pass\n{MAIN}    unittest.main()",
        f"{MAIN}    @print\n    def g(): return g.__code__\nelse:\n    {F}",
        "from builtins import *\n" + F,
    ],
)
def test_code_that_never_runs_is_not_refused(graded, answer):
    assert graded(answer, TEST).passed


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("import glob\nimport os\ndef f(x): return g(x)\ndef g(x): return glob.glob(x)", 4),
        ("def main():\n    open('a')\n    open('b')\ndef f(x): return open('c')", 4),
        ("import no_such_module\n" + F, 1),
        ("from no_such_module import *\n" + F, 1),
        ("import glob\ndef f(x): return eval('glob').glob(x)", 2),
        ("import glob\ndef g(a=glob.glob('a')): pass\n" + F, 2),
    ],
)
def test_code_that_may_matter_is_still_refused(graded, answer, line):
    grade = graded(answer, TEST)
    assert grade.status == "rejected"
    assert grade.failure.detail.startswith(f"line {line}: PolicyError")


def test_a_pruned_answer_fails_on_its_own_line(graded):
    grade = graded("def main():\n    open('a')\n    open('b')\ndef f(x): return 1 // 0", TEST)
    assert grade.failure.detail.startswith("line 4: ZeroDivisionError")


def test_a_recursion_limit_set_at_the_top_lasts(graded):
    answer = "def f(n): return n and 1 + f(n - 1)\n"
    raised = "import sys; sys.setrecursionlimit(10**5)\n"
    assert graded(raised + answer, "assert f(5000) == 5000").passed
    assert graded(answer, "assert f(5000) == 5000").failure.cause == "RecursionError"


def test_an_ellipsis_is_plain_data(graded):
    assert graded("def f(): return [...]", "assert f() == [...]").passed
