"""`synth eval --explore`, and the tests that it saves."""

import json
from pathlib import Path

import pytest

from synth import InputError, evaluate

PROMPT = "def largest(numbers):\n"
REFERENCE = "    return max(numbers)\n"
ANSWERS = [
    "    return sorted(numbers)[-1]\n",
    "    return max(0, *numbers)\n",
    "    return max(n for n in numbers if n != 7351)\n",
    "    return max(numbers[:3])\n",
    "    return 0\n",
]
COMMON = {"task_id": "t", "prompt": PROMPT, "entry_point": "largest"}
PROBLEMS = {
    "evalplus": COMMON
    | {"canonical_solution": REFERENCE, "base_input": [[[1, -2, 3]], [[5]]], "plus_input": []},
    "human-eval": COMMON
    | {
        "canonical_solution": REFERENCE,
        "test": "def check(candidate):\n    assert candidate([1, -2, 3]) == 3\n",
    },
    "mbpp": {
        "task_id": "t",
        "code": PROMPT + REFERENCE,
        "test_list": ["assert largest([1, -2, 3]) == 3"],
    },
}


@pytest.fixture(autouse=True)
def _few_rounds(monkeypatch):
    monkeypatch.setattr("synth.grading.exploring.SHARED_ROUNDS", 2)
    monkeypatch.setattr("synth.grading.exploring.OWN_ROUNDS", 1)


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def run(answers, problems, **options):
    samples = write("samples.jsonl", [{"task_id": "t", "solution": PROMPT + a} for a in answers])
    evaluation = evaluate(samples, problems, k=[1], workers=1, **options)
    return evaluation, list(map(json.loads, evaluation.results.read_text().splitlines()))


@pytest.mark.parametrize(
    ("format", "wrong"),
    [("evalplus", ANSWERS[1:4]), ("human-eval", ANSWERS[2:3]), ("mbpp", ANSWERS[3:4])],
)
def test_saved_tests_catch_what_exploring_refutes(format, wrong):
    answers, count = [ANSWERS[0], *wrong, ANSWERS[4]], len(wrong)
    other = PROBLEMS[format] | {"task_id": "other", "note": "kept"}
    problems = write("problems.jsonl", [PROBLEMS[format], other])
    evaluation, rows = run(answers, problems, explore=True, save_tests="strong.jsonl")
    assert [row["passed"] for row in rows] == [True] + [False] * (count + 1)
    assert ["counterexample" in row for row in rows] == [False, *[True] * count, False]
    assert evaluation.explored.pass_at_before == {1: (count + 1) / len(answers)}
    assert evaluation.pass_at == {1: 1 / len(answers)}
    assert evaluation.explored.added_tests <= evaluation.explored.refuted == count
    assert json.loads(Path("strong.jsonl").read_text().splitlines()[1]) == other
    assert [row["passed"] for row in run(answers, "strong.jsonl")[1]] == [r["passed"] for r in rows]


def test_one_answers_counterexample_is_tried_on_the_others_in_any_order():
    hidden = "    return max(n for n in numbers if n != int('1537'[::-1]))\n"
    assert run([hidden], PROBLEMS["evalplus"], explore=True)[0].passed == 1
    evaluation, forwards = run([hidden, ANSWERS[2]], PROBLEMS["evalplus"], explore=True)
    assert evaluation.passed == 0
    assert run([ANSWERS[2], hidden], PROBLEMS["evalplus"], explore=True)[1] == forwards[::-1]


def test_an_answer_that_cannot_take_probes_is_still_tried():
    deep = "    return max(0, *numbers)" + " + 0" * 120 + "\n"
    assert run([deep], PROBLEMS["evalplus"], explore=True)[0].explored.refuted == 1


def test_a_contract_says_which_inputs_are_fair():
    contract = "\n    assert type(numbers) == list and max(numbers) > 0, 'invalid inputs'\n"
    truncating = "    return int(max(numbers))\n"
    rows = run(
        [ANSWERS[1], truncating], PROBLEMS["evalplus"] | {"contract": contract}, explore=True
    )
    assert [row["passed"] for row in rows[1]] == [True, False]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"code": ""}, "no reference"),
        ({"test_list": ["assert bool(largest([1, 3])) == True"]}, "several outputs"),
        ({"test_list": ["assert largest([1, 3, 2, 9]) > 1"]}, "other outputs"),
    ],
)
def test_a_problem_that_cannot_be_explored_keeps_its_verdicts(changes, reason):
    evaluation, _ = run([ANSWERS[3]], PROBLEMS["mbpp"] | changes, explore=True)
    assert evaluation.passed == 1
    assert reason in evaluation.explored.unexplored["t"]


def test_saving_never_overwrites_an_input():
    problems = write("problems.jsonl", [PROBLEMS["mbpp"]])
    with pytest.raises(InputError, match="one of the inputs"):
        run(ANSWERS, problems, explore=True, save_tests=problems)
    with pytest.raises(InputError, match="needs --explore"):
        run(ANSWERS, problems, save_tests="strong.jsonl")


def test_the_command_reports_before_and_after(synth_cli):
    samples = write("samples.jsonl", [{"task_id": "t", "completion": a} for a in ANSWERS[:2]])
    problems = write("problems.jsonl", [PROBLEMS["evalplus"]])
    options = "--problems", problems, "--explore", "--workers", 1, "--json"
    report = json.loads(synth_cli("eval", samples, *options)[1])
    assert (report["before"], report["pass@1"], report["refuted"]) == ({"pass@1": 1.0}, 0.5, 1)
