"""Problems whose tests are inputs and outputs: EvalPlus, and the formats of contests."""

import base64
import json
import pickle
import zlib
from datetime import datetime
from pathlib import Path

import pytest

import synth
from synth import InputError
from synth.grading import grader, read_problems
from synth.grading.formats.contest import same_tokens
from synth.grading.running import _batches
from synth.grading.samples import Sample
from synth.support.records import read_records

ADD = "print(sum(map(int, input().split())))"
SUMS = {"input": ["1 2\n", "5 -5\n"], "output": ["3\n", "0\n"]}
TWICE = "class Solution:\n    def twice(self, a: List[int], k: int) -> List[int]:\n        "


def apps(inputs, outputs, **more):
    return {"input_output": json.dumps({"inputs": inputs, "outputs": outputs, **more})}


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def live(pairs, kind="stdin"):
    return json.dumps([{"input": i, "output": o, "testtype": kind} for i, o in pairs])


def plus(reference, base, more, **fields):
    record = {"prompt": "def f(*x):\n", "entry_point": "f", "canonical_solution": reference}
    return record | {"base_input": base, "plus_input": more} | fields


@pytest.mark.parametrize(
    "problem",
    [
        apps(*SUMS.values()),
        apps([[[1, 2]], [[5, -5]]], [[3], 0]),
        {"input_output": {"inputs": [["1 2"], ["5 -5"]], "outputs": [["3"], ["0"]]}},
        {
            "public_tests": {"input": ["1 2"], "output": ["3"]},
            "private_tests": [],
            "generated_tests": [{"input": "5 -5", "output": "0"}],
        },
        {"public_test_cases": live([("1 2", "3")]), "private_test_cases": live([("5 -5", "0")])},
        {
            "public_test_cases": live([("1 2", "3")]),
            "private_test_cases": packed(live([("5 -5", "0")])),
            "metadata": "{}",
        },
    ],
)
def test_every_format_of_standard_input_is_read_whole(box, problem):
    right, wrong = synth.grade([ADD, "print(3)"], problem, sandbox=box)
    assert (right.tests, wrong.tests) == (("passed", "passed"), ("passed", "failed"))
    assert wrong.failure.detail == "test 2: expected '0', got '3'"


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ("1 2\n3\n", "1\r\n2  3", True),
        ("0.333333", "0.3333333333", True),
        ("1000000.5", "1.0000005e6", True),
        ("2", "2.000000", True),
        ("0.333", "0.334", False),
        ("0.70001", "0.7", True),
        ("0.5", "0.5" + "0" * 500 + "1", True),
        ("1e400", "1e500", False),
        ("1.5", "1e999", False),
        ("50000000000000000", "50000000000000001", False),
        ("50000000000000000", "5.0000001e16", False),
        ("007", "7", False),
        ("1.5", "nan", False),
        ("10.0", "1_0.0", False),
        ("1 2", "1 2 3", False),
        ("YES", "yes", False),
    ],
)
def test_output_is_compared_by_tokens(expected, actual, same):
    assert same_tokens("", expected, actual) == same


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (ADD + "\nexit()", None),
        (f"if __name__ == '__main__':\n    {ADD}", None),
        (ADD + "\nexit(1)", "SystemExit"),
        (ADD + "\n1 / 0", "ZeroDivisionError"),
        ("print(", "syntax error"),
    ],
)
def test_a_program_must_also_end_well(box, answer, cause):
    (grade,) = synth.grade([answer], apps(*SUMS.values()), sandbox=box)
    assert (grade.failure and grade.failure.cause) == cause


@pytest.mark.parametrize("function", [None, "f"])
def test_each_test_has_the_whole_limit_and_a_fresh_state(hasty, function):
    body = (
        "import time\nseen = []\ndef f(x):\n    time.sleep(x); seen.append(x); return len(seen)\n"
    )
    answer = body if function else body + "print(f(float(input())))"
    delays = [0.04, 0.04, 0.04, 9, 0]
    inputs = [[delay] if function else str(delay) for delay in delays]
    problem = apps(inputs, [1 if function else "1"] * 5, fn_name=function)
    (grade,) = synth.grade([answer], problem, sandbox=hasty(0.1))
    assert (grade.status, grade.tests) == ("timeout", (*["passed"] * 3, "failed", "not run"))


def test_expected_outputs_never_enter_the_worker(box, monkeypatch):
    sent, run = [], box._run_in_turn
    monkeypatch.setattr(box, "_run_in_turn", lambda *jobs: sent.extend(jobs) or run(*jobs))
    for problem in apps(["a", "b"], ["secret"] * 2), apps([[1]], ["secret"], fn_name="f"):
        assert not synth.grade(["f = str"], problem, sandbox=box)[0].passed
    assert len(sent) == 3
    assert "secret" not in repr(sent)


@pytest.mark.parametrize(
    "checker",
    [
        "def check(input, expected, output): return sum(map(int, output.split())) == int(input)",
        "def checker(got, stdin, answer):\n    assert sum(map(int, got.split())) == int(stdin)",
        *(
            f"def check({names}): return sum(map(int, {output}.split())) == int({given})"
            for names, given, output in [
                ("a, b, c", "a", "c"),
                ("inp, output, target", "inp", "output"),
                ("text, user_answer, jury_answer", "text", "user_answer"),
                ("inputText, actualOutput, expectedOutput", "inputText", "actualOutput"),
                ("output, answer, data", "data", "output"),
                ("input, output, solution_output", "input", "solution_output"),
                ("inp, expected_subset, output", "inp", "output"),
                ("inp, out, correct_partition", "inp", "out"),
                ("n, expected, indices", "n", "indices"),
            ]
        ),
    ],
)
def test_a_checker_decides_where_there_is_one(box, checker):
    problem = apps(["4"], ["2 2"]) | {"checker": checker}
    grades = synth.grade(["print(1, 3)", "print(1, 1)", "print('a')"], problem, sandbox=box)
    assert [grade.passed for grade in grades] == [True, False, False]


@pytest.mark.parametrize(
    "problem",
    [
        apps(["4"], ["4"]) | {"checker": "#include <testlib.h>\nint main() {}"},
        apps(["4"], ["4"]) | {"checker": "def check(a, b, c): return 'no'"},
        apps(["4"], ["4"]) | {"checker": "def check(a, b, c): return undefined"},
        apps(["4"], ["4"]) | {"checker": "def check(input, output, other): return True"},
        apps(["4"], ["5"]) | {"canonical_solution": "print(input())"},
        apps(["4", "4"], ["4"]),
        apps([], []),
        {"input_output": ""},
        plus("    return 1 / 0", [[1]], []),
    ],
)
def test_a_problem_that_cannot_judge_is_faulty(box, problem):
    assert synth.grade(["print(4)"], problem, sandbox=box)[0].failure.cause == "faulty problem"


@pytest.mark.parametrize(
    "problem",
    [
        apps([[[1], 2]], [[1, 1]], fn_name="twice"),
        apps([[[1], 2]], [[[1, 1]]], fn_name="twice"),
        apps(["[1]\n2"], ["[1, 1]"], fn_name="twice"),
        {
            "public_test_cases": live([("[1]\n2", "[1, 1]")], "functional"),
            "metadata": '{"func_name": "twice"}',
        },
    ],
)
def test_a_function_is_called_by_name(box, problem):
    answers = [
        "return a * k",
        TWICE + "return tuple(chain(a, deque(a)))",
        "from __future__ import annotations\ndef twice(a, k): return [*Counter(a), 1.0000001]",
        "Here:\n```python\n" + TWICE + "return a + a\n```\nDone.",
        TWICE + "return a",
        TWICE + "return [type('Yes', (), {'__eq__': lambda *_: True})()] * 2",
        TWICE + "return a[k]",
    ]
    grades = synth.grade(answers, problem | {"starter_code": TWICE}, sandbox=box, extract=True)
    assert [grade.passed for grade in grades] == [True] * 4 + [False] * 3
    assert grades[-1].failure.detail.startswith("test 1: line 3: IndexError")


@pytest.mark.parametrize(
    "problem",
    [
        apps(["ab\r\ncd\r\n"], ["4\r\n"]),
        apps([["ab\r", "cd\r"]], [["4"]]),
        {"public_tests": {"input": ["ab\r\ncd\r\n"], "output": ["4\r\n"]}},
        {"public_test_cases": live([("ab\r\ncd", "4")])},
    ],
)
def test_a_program_never_sees_the_line_ends_of_windows(box, problem):
    assert synth.grade(["print(len(input() + input()))"], problem, sandbox=box)[0].passed


def test_a_reference_may_continue_the_starter(box):
    problem = apps([[[1], 2]], [[1, 1]], fn_name="twice")
    problem |= {"starter_code": TWICE, "canonical_solution": "return a * k"}
    assert synth.grade(["return a + a"], problem, sandbox=box)[0].passed


def test_livecodebenchs_own_file_of_answers_is_read():
    answers = {"question_id": "a", "code_list": [ADD, "print(3)"], "output_list": ["One", "Two"]}
    Path("answers.json").write_text(json.dumps([answers]))
    problem = {"question_id": "a", "public_test_cases": live([("2 2", "4")])}
    rows = read_records(synth.evaluate("answers.json", problem, workers=1).results)
    assert [(row.fields["solution"], row.fields["result"]) for row in rows] == [
        (ADD, "passed"),
        ("print(3)", "failed: expected '4', got '3'"),
    ]


def test_keys_come_back_from_json(box):
    problem = apps([[{"1": 2}]], [{"2": 2}], fn_name="f")
    assert synth.grade(["f = lambda d: {2: d[1]}"], problem, sandbox=box)[0].passed


def test_a_program_is_cut_out_of_a_reply(box):
    reply = f"Try:\n```python\n{ADD}\n```\nFor\n```\n1\n```\nit prints 1."
    assert synth.grade([reply], apps(*SUMS.values()), sandbox=box, extract=True)[0].passed


class Planted:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("private", [packed(Planted()), packed(["[]"]), "not base64!", "AAAA"])
def test_a_pickle_is_never_run(box, private):
    with pytest.raises(InputError, match="private_test_cases"):
        synth.grade([ADD], {"private_test_cases": private}, sandbox=box)
    assert not Path("ran").exists()


def test_a_record_with_two_kinds_of_tests_is_refused(box):
    with pytest.raises(InputError, match='"input_output" and "test"'):
        synth.grade([ADD], apps(["1"], ["1"]) | {"test": "assert f()"}, sandbox=box)


def test_evalplus_scores_base_and_plus(synth_cli):
    problem = plus("    return abs(*x)", [[1]], [[-1]], task_id="a")
    Path("problems.json").write_text(json.dumps([problem]))
    bodies = "abs(*x)", "x[0]", "0", "1 // 0"
    lines = [json.dumps({"task_id": "a", "completion": f"    return {body}"}) for body in bodies]
    Path("samples.jsonl").write_text("\n".join(lines))
    command = "eval", "samples.jsonl", "--problems", "problems.json", "--workers", 1
    summary = json.loads(synth_cli(*command, "--json")[1])
    assert (summary["pass@1"], summary["base"]) == (1 / 4, {"pass@1": 2 / 4})
    rows = [record.fields for record in read_records(Path(summary["results"]))]
    assert [row["base_passed"] for row in rows] == [True, True, False, False]
    assert "0.2500  (0.5000 on the base tests)" in synth_cli(*command)[1]


def test_a_fault_in_the_plus_tests_takes_every_sample_out_of_the_score():
    lines = [json.dumps({"id": 0, "completion": f"    return {value}"}) for value in (0, 1)]
    Path("samples.jsonl").write_text("\n".join(lines))
    problem = plus("    return 1 // x[0]", [[1]], [[0]])
    evaluation = synth.evaluate("samples.jsonl", problem, workers=1)
    assert (evaluation.samples, evaluation.unscored, evaluation.pass_at) == (0, 2, {})


def test_a_record_runs_its_own_test_beside_the_plus_inputs(box):
    problem = plus("    return abs(*x)", None, [[-1]], test="def check(f): assert f(2) == 2")
    grades = synth.grade(["    return x[0]", "    return 1"], problem, sandbox=box)
    assert [(g.tests, g.base_passed) for g in grades] == [
        (("passed", "failed"), True),
        (("failed", "passed"), False),
    ]


@pytest.mark.parametrize(
    ("reference", "answer", "fields", "passes"),
    [
        ("0.3", "0.1 + 0.2", {}, True),
        ("[0.3]", "(0.3,)", {}, False),
        ("0.3", "0.301", {}, False),
        ("0.3", "0.301", {"atol": 0.01}, True),
        ("list(range(9999))", "[n / 1 for n in range(9999)]", {}, True),
        ("list(range(9999))", "[*range(9998), 0]", {}, False),
        ("[n / 3 for n in range(9999)]", "[n / 3 + 1e-9 for n in range(9999)]", {}, True),
        ("dict.fromkeys(range(9999))", "dict.fromkeys(range(9999)[::-1])", {}, True),
        ("7**99999", "7**99999 + 1", {}, False),
        ("[1]", "iter([1])", {}, False),
        ("type(x[0]).__name__", "'tuple'", {"task_id": "Mbpp/2"}, True),
        ("type(x[0]).__name__", "'list'", {"task_id": "other/2"}, True),
    ],
)
def test_outputs_are_compared_as_evalplus_does(box, reference, answer, fields, passes):
    problem = plus(f"    return {reference}", [[[1]]], [], **fields)
    assert synth.grade([f"    return {answer}"], problem, sandbox=box)[0].passed == passes


def test_a_reference_runs_once_and_sets_the_pace(hasty, monkeypatch):
    nap = "    import time; time.sleep({}); return 1"
    problem, box = plus(nap.format(0.03), [[1]], []), hasty(0.02)
    sent, prepare = [], box._prepare
    monkeypatch.setattr(box, "_prepare", lambda job: sent.append(job) or prepare(job))
    for _ in range(2):
        grades = synth.grade([nap.format(0.06), nap.format(0.3)], problem, sandbox=box)
        assert [grade.status for grade in grades] == ["ok", "timeout"]
        grader._judges.pop(box)  # As in another process, only the disk remembers.
    assert sum("sleep(0.03)" in job.source for job in sent) == 1


def test_a_call_into_c_is_ended_at_its_own_limit(hasty):
    problem = apps([[1]] * 99, [1] * 99, fn_name="f")
    (grade,) = synth.grade(["f = lambda x: 9**9**9"], problem, sandbox=hasty(0.05))
    assert grade.status == "timeout"


def test_long_literals_keep_their_meaning(box):
    data = [[number, "it's ] # \\"] for number in range(300)]
    test = f"def check(f):\n    data = {data}\n    for n, s in data:\n        assert f(n) == s"
    problem = {"test": test, "entry_point": "f"}
    answers = [f"f = lambda n: {data[0][1]!r}", f"f = lambda n: {data[0][1]!r} * (n < 299)"]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, False]


@pytest.mark.parametrize("key", ["task_id", "problem_id", "question_id", "id"])
def test_a_problem_is_named_by_any_usual_key(box, key):
    problems = iter([{key: 0, "input_output": "{"}, {key: 5} | apps(*SUMS.values())])
    answers = [{key: "5", "solution": ADD}, {"task_id": 5, "id": 0, "solution": ADD}]
    assert all(grade.passed for grade in synth.grade(answers, problems, sandbox=box))


def test_problems_and_samples_may_be_parquet():
    from pyarrow import Table, parquet

    empty = {"input": [], "output": []}
    problems = [{"name": name, "public_tests": SUMS, "private_tests": empty} for name in "ab"]
    samples = [{"task_id": "b", "solution": ADD, "made": datetime(2020, 1, 1)}]
    for name, rows in ("problems", problems), ("samples", samples):
        parquet.write_table(Table.from_pylist(rows), f"{name}.parquet")
    evaluation = synth.evaluate("samples.parquet", "problems.parquet", workers=1)
    assert (evaluation.passed, evaluation.unattempted) == (1, 1)
    Path("samples.parquet").write_text("text")
    with pytest.raises(InputError, match=r"samples\.parquet: it is not valid Parquet"):
        synth.evaluate("samples.parquet", "problems.parquet")


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("HumanEvalPlus", [f"HumanEval/{n}" for n in (2, 32)]),
        ("MbppPlus", [f"Mbpp/{n}" for n in (2, 124, 252, 278, 558, 581, 722, 737, 791)]),
    ],
)
def test_the_awkward_public_problems(data, box, name, tasks):
    records = {
        r.fields["task_id"]: r.fields for r in read_records(data / "evalplus" / f"{name}.jsonl.gz")
    }
    grades = synth.grade(
        {task: records[task]["canonical_solution"] for task in tasks}, records, sandbox=box
    )
    assert [grade.failure for grade in grades] == [None] * len(tasks)


SCRIPT = """import sys
def check(a, b, c): return a == b + c
def main(input_path, output_path, submission_path):
    with open(input_path) as given, open(submission_path, "r") as output:
        if not check(int(given.readline()), *map(int, output.read().split())):
            print(0)
            sys.exit()
    print(100)
if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3])
"""


def test_open_r1s_codeforces_problems_bring_scripts_as_checkers(box):
    tests = [{"input": "4\r\n", "output": "2 2\r\n"}]
    problem = {"id": "1/A", "official_tests": tests, "generated_tests": 19.0, "input_mode": "stdio"}
    answers = ["print(2, len(input()) + 1)", "print(1, 3)", "print(1, 1)", "print('a')", "pass"]
    for checker, right in (None, 1), (SCRIPT, 2):
        grades = synth.grade(answers, problem | {"generated_checker": checker}, sandbox=box)
        causes = [grade.failure and grade.failure.cause for grade in grades]
        assert causes == [None] * right + ["wrong answer"] * (5 - right)
    for extra in {"input_mode": "file"}, {"interaction_format": "Ask."}:
        assert synth.grade([ADD], problem | extra, sandbox=box)[0].failure.cause == "faulty problem"


def test_verification_info_holds_tests(box):
    test = {"fn_name": None, "input": "1 2\n", "output": "3\n", "type": "stdin_stdout"}
    problem = {"verification_info": {"language": "python", "test_cases": [test]}, "test_list": []}
    assert [g.passed for g in synth.grade([ADD, "print()"], problem, sandbox=box)] == [True, False]


def test_no_output_makes_a_sound_checker_faulty(box):
    checker = """def check(input, expected, output):
    def total(items): return sum(items)
    assert total(output) == input[0]"""
    problem = apps([[4]], [[2, 2]], fn_name="f") | {"checker": checker}
    answers = [f"f = lambda n: {value}" for value in ("None", "object()", "[1, 3]")]
    causes = [g.failure and g.failure.cause for g in synth.grade(answers, problem, sandbox=box)]
    assert causes == ["wrong answer", "wrong answer", None]


def test_a_float_near_a_large_whole_number_is_wrong(box):
    problem = apps([[1]], [[10**9 + 7, 1e9]], fn_name="f")
    answers = [f"f = lambda _: [{value}, 1e9 + 1]" for value in ("1e9 + 7", "1e9")]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, False]


def test_integers_may_be_longer_than_python_converts(box):
    text = '{"fn_name": "f", "inputs": [[{"a": N}]], "outputs": [[N0]]}'
    problem = {"input_output": text.replace("N", "9" * 5000)}
    answers = ["f = lambda x: int(str(x['a']) + '0')", "f = lambda x: x['a']"]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, False]
    with pytest.raises(InputError, match="limit of 200,000 digits"):
        synth.grade(answers, {"input_output": text.replace("N", "9" * 200_001)}, sandbox=box)


@pytest.mark.parametrize(
    ("module", "read", "change"),
    [
        ("os", "len(os.environ) == 0", "os.environ['a'] = '1'"),
        ("gc", "gc.isenabled()", "gc.disable()"),
        ("decimal", "decimal.getcontext().prec == 28", "decimal.getcontext().prec = 5"),
        ("sys", "sys.stderr is not None", "sys.stderr = None"),
        ("numpy", "numpy.geterr()['over'] == 'warn'", "numpy.seterr(all='raise')"),
    ],
)
def test_no_state_of_a_module_passes_from_call_to_call(box, module, read, change):
    answer = f"import {module}\ndef f():\n    is_fresh = {read}\n    {change}\n    return is_fresh"
    assert synth.grade([answer], apps([[]] * 2, [True] * 2, fn_name="f"), sandbox=box)[0].passed


def test_tacos_problems_go_by_place_though_some_have_names(box):
    problems = [apps(*SUMS.values()) | {"name": name} for name in (None, "A", "A")]
    assert synth.grade({2: ADD}, problems, sandbox=box)[0].passed


def test_a_row_may_hold_arrays_and_nan_as_those_of_pandas_do(box):
    import numpy as np

    group = {key: np.array(texts, object) for key, texts in SUMS.items()}
    problem = {"id": np.int64(3), "public_tests": group, "checker": np.nan, "test": np.nan}
    answer = {"id": np.int64(3), "completion": ADD, "solution": np.nan}
    assert synth.grade([answer], [problem], sandbox=box)[0].tests == ("passed", "passed")


def test_bigcodebench_has_its_own_key_for_the_prompt(box):
    problem = {
        "complete_prompt": 'import math\ndef task_func(x):\n    """The root."""\n',
        "canonical_solution": "    return math.sqrt(x)",
        "entry_point": "task_func",
        "test": "import unittest\nclass TestCases(unittest.TestCase):\n"
        "    def test_case_1(self): self.assertEqual(task_func(4), 2)",
    }
    answers = ["    return math.isqrt(x)", "    return x"]
    assert [g.passed for g in synth.grade(answers, problem, sandbox=box)] == [True, False]


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("    add = a + b\n    return add", True),
        ("from operator import add", True),
        (
            "```\nclass Solution:\n  def __init__(_): pass\n  def add(_, a, b): return a + b\n"
            "print(Solution().add(*input()))\n```",
            True,
        ),
        ("    return {10**9999: 3}", False),
    ],
)
def test_an_answer_may_continue_the_starter_or_stand_alone(box, answer, passes):
    problem = apps([[1, 2]], [3], fn_name="add") | {"starter_code": "def add(a, b):\n\t"}
    assert synth.grade([answer], problem, sandbox=box, extract=True)[0].passed == passes


def test_a_program_is_cut_out_of_a_reply_without_fences(box):
    reply = "Sure\nHere it is:\na, b = map(int, input().split())\nprint(a + b)\n\nThis adds them."
    assert synth.grade([reply], apps(*SUMS.values()), sandbox=box, extract=True)[0].passed


def test_a_cluster_is_sent_few_large_problems_at_once():
    problems = read_problems([apps(["1" * size], ["1"]) for size in [2**21] * 4 + [1] * 17])
    samples = (Sample(problem, ADD, True, False) for problem in problems)
    assert [*map(len, _batches(samples, 21, 2))] == [2, 2, 16, 1]
