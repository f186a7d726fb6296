import pytest

import synth
from synth import InputError
from synth.grading.grader import grade_one
from synth.grading.grades import verdict_of
from synth.grading.pairing import paired

DOUBLE = {
    "task_id": "double",
    "prompt": "def double(x):\n",
    "entry_point": "double",
    "test": "def check(candidate):\n"
    "    assert True, 'not a test'\n"
    "    assert candidate(0) == 0\n"
    "    assert candidate(1) == 2, 'one'\n"
    "    for x in (2, 2):\n"
    "        assert candidate(x) == 2 * x\n",
}
RIGHT, SQUARE = "    return 2 * x", "    return x * x"


def mbpp(*tests, **fields):
    return {"task_id": 7, "text": "Prose.", "test_list": list(tests), **fields}


def test_each_test_has_an_outcome_and_the_first_failure_its_values(box):
    right, wrong = synth.grade([RIGHT, SQUARE], DOUBLE, sandbox=box)
    assert (right.passed, right.status, right.result, right.score) == (True, "ok", "passed", 1)
    assert (wrong.passed, wrong.status, wrong.result) == (False, "error", "failed: one")
    assert (wrong.tests, wrong.score) == (("passed", "failed", "passed"), 2 / 3)
    assert (wrong.failure.expected, wrong.failure.actual) == (2, 1)
    assert wrong.failure.test == "assert candidate(1) == 2, 'one'"


@pytest.mark.parametrize(
    ("test", "expected", "actual"),
    [
        ("assert (1, 2) == f([1, 2])", (1, 2), [1, 2]),
        ("x = f(3)\nassert 4 == x", 4, 3),
        ("assert abs(f(1.5) - 2) < 1e-6", 2, 1.5),
        ("import math\nassert math.isclose(f(1.5), 2)", 2, 1.5),
        ("assert f(0) is False", False, 0),
        ("assert f([])", True, []),
        ("assert not f('a')", False, "a"),
        ("assert f(5) in (1, 2)", None, 5),
        ("assert f(f) == 1", 1, "<function f>"),
        ("assert f('a' * 10**6) == ''", "", "'" + "a" * 9999 + "..."),
    ],
    ids=range(10),
)
def test_the_values_are_found_in_any_usual_assert(graded, test, expected, actual):
    failure = graded("def f(x): return x", test).failure
    assert (failure.cause, failure.expected, failure.actual) == ("wrong answer", expected, actual)


@pytest.mark.parametrize(
    ("answer", "status", "cause", "detail"),
    [
        ("    return 1 // x", "error", "ZeroDivisionError", "line 2: ZeroDivisionError"),
        (
            "    raise type('PolicyError', (Exception,), {})",
            "error",
            "program.PolicyError",
            "line 2",
        ),
        ("    assert x", "error", "AssertionError", "line 2: AssertionError"),
        ("    return (", "rejected", "syntax error", "line 2: SyntaxError"),
        ("    import requests", "rejected", "policy refusal", "line 2: PolicyError"),
        ("    return [0] * 10**10", "memory", "memory limit", ""),
    ],
)
def test_a_failure_names_its_cause(box, answer, status, cause, detail):
    (grade,) = synth.grade([answer], DOUBLE, sandbox=box)
    assert (grade.status, grade.failure.cause) == (status, cause)
    assert grade.failure.detail.startswith(detail)


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        SQUARE,
        "    return x and [x] * 9999",
        "    return x and print",
        "    return 1 // x",
        "    assert x",
        "    exit()",
        "    import requests",
        "    return [0] * 10**10",
        "    pass\ndel double",
    ],
)
def test_stopping_at_the_first_failure_gives_the_same_verdict(box, answer):
    (sample,) = paired([answer], DOUBLE, extract=False)
    quick, whole = (grade_one(sample, box, every_test) for every_test in (False, True))
    assert (verdict_of(quick), quick.failure) == (verdict_of(whole), whole.failure)


def test_the_entry_point_may_name_only_a_method(box):
    problem = {"test": "assert Solution().twice(2) == 4", "entry_point": "twice"}
    answers = [f"class Solution:\n    def twice(self, x): return {n} * x" for n in (2, 1)]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, False]


def test_code_may_begin_with_a_byte_order_mark(box):
    problem = DOUBLE | {"canonical_solution": RIGHT}
    problem |= {key: "\ufeff" + problem[key] for key in ("prompt", "test", "canonical_solution")}
    answers = ["\ufeff" + RIGHT, {"solution": "\ufeffabs = double = lambda x: x + x"}, SQUARE]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, True, False]


def test_problems_of_several_kinds_keep_their_order(box):
    code = {"test": "assert f(1) == 2"}
    calls = {"input_output": {"fn_name": "f", "inputs": [[1]], "outputs": [2]}}
    answers = [f"def f(x): return {n}" for n in (2, 3, 2, 3, 2, 3)]
    grades = synth.grade(answers, [code, code, calls, code, code, calls], sandbox=box)
    assert [grade.passed for grade in grades] == [True, False] * 3


def test_outcomes_before_a_hang_are_kept(hasty):
    (grade,) = synth.grade(["    while x: pass\n    return 0"], DOUBLE, sandbox=hasty(0.05))
    assert (grade.result, grade.tests) == ("timed out", ("passed", "not run", "not run"))


def test_answers_find_their_problems(box):
    other = mbpp("assert one() == 1")
    one = "def one(): return 1"
    for answers, problems in [
        ([RIGHT, one], [DOUBLE, other]),
        ({"double": RIGHT, 7: one}, [other, DOUBLE]),
        (
            [{"task_id": "double", "completion": RIGHT}, {"task_id": "Mbpp/7", "solution": one}],
            {7: other, "double": DOUBLE},
        ),
    ]:
        grades = synth.grade(answers, problems, sandbox=box)
        assert [(g.task_id, g.passed) for g in grades] == [("double", True), ("7", True)]
    with pytest.raises(InputError, match="cannot pair 3 answers with 2 problems"):
        synth.grade([RIGHT] * 3, [DOUBLE, other], sandbox=box)


@pytest.mark.parametrize(
    ("problem", "right", "wrong"),
    [
        (mbpp("assert sum(1, 2) == 3"), "def sum(a, b): return a + b", ""),
        (
            mbpp("assert len(max(1)) == 1", code="def max(a): ..."),
            "def max(a): return [a]",
            "max = len = lambda a: 1",
        ),
        (
            mbpp(
                "assert f() == Counter('a')", code="from collections import Counter\ndef f(): ..."
            ),
            "from collections import Counter\ndef f(): return {'a': 1}",
            "f = Counter = lambda *_: 1",
        ),
        (
            mbpp("assert f(p) == 1", test_setup_code="p = Pair() \r\np.a = 1"),
            "class Pair: pass\ndef f(p): return p.a",
            "def f(p): return 1",
        ),
        (
            mbpp("assert f() == m.pi", test_imports=["import math as m"], prompt="Prose."),
            "from math import pi\nf = lambda: pi",
            "class m: pi = 3\nf = lambda: 3",
        ),
    ],
)
def test_each_name_in_mbpp_tests_has_the_right_owner(box, problem, right, wrong):
    assert [g.passed for g in synth.grade([right, wrong], problem, sandbox=box)] == [True, False]


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (mbpp("assert f( == 1"), "are not Python: line"),
        (mbpp("assert 1 == 1"), "never use the answer"),
        (mbpp("f()"), "check nothing"),
        (mbpp("assert f()", "if f() != 2: print('FAIL'); exit(0)"), "a pass or a failure"),
        (mbpp("assert f()", "try: f(1)\nexcept TypeError: raise SystemExit(0)"), "or a failure"),
        (mbpp("assert (f() == 2, 'two')"), "check nothing"),
        (mbpp("def f(): return 2", "assert f() == 2"), "define f themselves"),
        (mbpp("def f(): pass", "def check(c): assert c()", entry_point="f"), "define f themselves"),
        (mbpp("assert f()", "def also(): assert f() == 2"), "the function also"),
        (mbpp("assert f()", "class F:\n def test(s): assert f()"), "class F"),
        (mbpp("assert f()", plus_input=[[-1]]), "plus_input"),
        ({"test": "def check(c): return c() == 2", "entry_point": "f"}, "check nothing"),
        ({"test": "def check(c): c() == 2", "entry_point": "f"}, "check nothing"),
        ({"test": "def check(c): assert c()", "entry_point": "f."}, "entry_point.*not a name"),
        (
            {"prompt": "def f():\n ...\n", "test": "def check(c): assert c()", "entry_point": "F"},
            "its prompt begins 'f'",
        ),
        (mbpp("import requests", "assert f() == 1"), "cannot run: PolicyError"),
        ({"test": "from solution import *\nassert f() == 1"}, 'name it under "module"'),
        (mbpp("from math import nothing", "assert f() == 1"), "cannot run: ImportError"),
        ({"test": "def check(candidate):\n    assert candidate() == f()"}, "entry_point"),
        ({"prompt": "def f():"}, "test_list"),
    ],
)
def test_a_faulty_problem_is_an_error_and_not_a_score(box, problem, reason):
    with pytest.raises(InputError, match=reason):
        synth.grade(["def f(): return 1"], problem, sandbox=box)


@pytest.mark.parametrize(
    "problem",
    [
        mbpp("assert f(0) == 0", test="assert f(2) == 4"),
        mbpp("assert f(0) == 0", test="def check(c): assert c(2) == 4", entry_point="f"),
        mbpp("assert f(0) == 0", challenge_test_list=["assert f(2) == 4"]),
        mbpp("assert f(0) == 0", "if __name__ == '__main__': assert f(2) == 4"),
        mbpp("assert f(0) == 0", "def test_two(): assert f(2) == 4", "test_two()"),
        mbpp("import sys", "def main():\n assert f(2) == 4\n sys.exit(0)", "main()"),
        mbpp("import sys", "if f(2) != 4: sys.exit(1)\nelse: sys.exit(0)"),
        mbpp("import sys", "if f(2) == 4: sys.exit(0)", "print('wrong')", "sys.exit(1)"),
        mbpp("def main():\n if f(2) == 4: exit(0)\n assert False", "main()"),
        mbpp("try:\n assert f(2) == 4\n exit(0)\nexcept AssertionError: pass", "exit('wrong')"),
        mbpp("assert f(0) == 0", "if f(2) != 4: exit()", "exit()"),
        mbpp("def check(): assert f(2) == 4", entry_point="f"),
        mbpp("def check(a, b): assert a == b", "check(f(2), 4)", entry_point="f"),
        mbpp("def check(x): assert f(x) == 2 * x", "check(2)", "check(0)", entry_point="f"),
        mbpp("def check(c): assert c(2) == 4", "check(f)", entry_point="f"),
        mbpp("def check(c): assert c(2) == 4", "check(lambda x: 4)", "f(0)", entry_point="f"),
        mbpp(
            "def run(c): assert c(2) == 4",
            "def check(c): run(c)",
            "try: check(f)\nexcept AssertionError: print('wrong')",
            entry_point="f",
        ),
        mbpp("assert candidate(2) == 4", entry_point="f"),
        {"prompt": "Task: `f` should double.", "test": "assert f(2) == 4"},
        {"prompt": "Check if a number doubles.", "test": "assert f(2) == 4"},
        {"prompt": "# Task\nWrite f, which doubles.", "test": "assert f(2) == 4"},
        mbpp("import sys", "def main(): assert f(2) == 4", "sys.exit(main())"),
        mbpp("assert f(2) == 4", "if __name__ == '__main__': raise SystemExit(0)"),
        mbpp("assert f(0) == 0", "exit(0 if f(2) == 4 else 1)"),
        mbpp("import sys", "def test_two(): assert f(2) == 4", "sys.exit(unittest.main())"),
        mbpp(
            "def test_two(): assert f(2) == 4",
            "exit(not unittest.main(exit=False).result.wasSuccessful())",
        ),
    ],
)
def test_every_test_in_a_record_counts(box, problem):
    answers = ["def f(x): return x", "def f(x): return 2 * x"]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [False, True]


@pytest.mark.parametrize(
    ("call", "detail"),
    [
        ("same(f(1), 2)", "expected 2, got 7"),
        ("same(2, f(1))", "expected 2, got 7"),
        ("same(f(1), f(2) + 1)", "7 is not 8"),
        ("assert 1 < 2 < f(1) < 3", "assert 1 < 2 < f(1) < 3 failed"),
    ],
)
def test_an_expected_value_is_claimed_only_where_it_is_known(box, call, detail):
    problem = mbpp("def same(a, b): assert a == b", call)
    assert synth.grade(["def f(x): return 7"], problem, sandbox=box)[0].failure.detail == detail


@pytest.mark.parametrize("test", ["assert f(1) == 3", "assert f(1) == two", "assert f( == 2"])
def test_tests_that_the_reference_fails_blame_nobody(box, test):
    problem = mbpp(test, code="def f(x): return 2 * x")
    for grade in synth.grade(["def f(x): return 2 * x", "f = lambda x: 3"], problem, sandbox=box):
        assert (grade.passed, grade.score, grade.failure.cause) == (False, 0, "faulty problem")


def test_a_refused_reference_says_nothing_of_the_tests(box):
    problem = mbpp("assert f() == '/'", code="import os\ndef f(): return os.sep")
    assert synth.grade(["f = lambda: '/'"], problem, sandbox=box)[0].passed


def test_a_sample_without_an_answer_fails_alone(box):
    both = {"completion": SQUARE, "solution": "def double(x): return 2 * x"}
    answers = [None, {"completion": ["a"]}, {"note": 1}, "\0", "'\ud800'", both]
    causes = [g.failure and g.failure.cause for g in synth.grade(answers, DOUBLE, sandbox=box)]
    assert causes == ["no answer"] * 3 + ["syntax error"] * 2 + [None]
    with pytest.raises(InputError, match="needs a string under"):
        synth.grade([{"response": RIGHT}], DOUBLE, sandbox=box)


def test_an_answer_cannot_have_the_tests_blamed(box):
    answer = "from functools import partial\nf = partial(exec, 'import requests', {})"
    assert not synth.grade([answer], mbpp("assert f() == 1"), sandbox=box)[0].passed


def test_it_starts_a_sandbox_of_its_own_and_extracts():
    reply = "Sure:\n```python\ndef double(x):\n    return x + x\n```"
    assert synth.grade([reply], DOUBLE, extract=True)[0].passed


def test_a_file_in_place_of_answers_is_pointed_out():
    with pytest.raises(InputError, match="use evaluate"):
        synth.grade("samples.jsonl", mbpp("assert f() == 1"))
