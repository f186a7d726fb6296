import json
import math
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import pytest

import synth
from synth import Cores, InputError, Task, TaskTarget, Turn
from synth.grammar import Frame
from synth.learners import LEARNERS

SPRING = """\
DT = 1 / 10  # seconds


def solve(x: float, v: float, steps: int = 3) -> tuple[float, float]:
    for _ in range(steps):
        v -= x * DT
        ...  # move
    return x, v


print(solve(1.0, 0.0), 1 / 0)
"""
TOTAL = "def solve(a: list[int]) -> int:\n    s = 0\n    for x in a:\n        {}\n    return s\n"


def spring(x, v):
    for _ in range(3):
        v -= x / 10
        x += v / 10
    return x, v


def totals(function=sum):
    draw = Random(0)
    lists = [[draw.randint(-9, 20) for _ in range(size % 7)] for size in range(1, 60)]
    return Task(examples=[(each, function(each)) for each in lists])


def search(task, sketch, **options):
    target = TaskTarget(task, sketch=Frame.parse(sketch, origin="my.py"))
    return synth.search(target, **{"evaluations": 200_000, "workers": 1, "seed": 0} | options)


def test_a_sketch_with_floats_several_outputs_a_default_and_demo_code(tmp_path):
    """The columns are in another order, the floats are written as integers, the tuple as a list."""
    rows = [{"v": v, "x": x, "output": spring(x, v)} for x in range(-3, 4) for v in range(-3, 4)]
    (tmp_path / "spring.json").write_text(json.dumps(rows))
    outcome = search(tmp_path / "spring.json", SPRING)
    assert outcome.best.verdict == "passed"
    assert outcome.best.source in {
        SPRING.replace("...  # move", f"# move\n        x += {step}")
        for step in ("v * DT", "DT * v")
    }


def test_a_recursive_sketch_calls_itself():
    pairs = [((a, b), math.gcd(a, b)) for a in range(0, 40, 3) for b in range(0, 20, 2)]
    sketch = (
        "def solve(a: int, b: int) -> int:\n    if b == 0:\n        return a\n    a %= b\n    ...\n"
    )
    best = search(Task(examples=pairs), sketch).best
    assert best.verdict == "passed"
    assert "solve(b, a)" in best.source


@pytest.fixture(scope="module")
def already_right():
    return TaskTarget(
        totals(), sketch=Frame.parse(TOTAL.format("...\n        s += x\n        ..."))
    )


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_starts_from_the_sketch_as_it_stands(already_right, learner):
    best = synth.search(already_right, learner=learner, evaluations=300, workers=1).best
    assert (best.verdict, best.source) == ("passed", TOTAL.format("s += x"))


@pytest.mark.parametrize(
    ("body", "rows", "reference", "plain"),
    [
        ("...", ["if_greater: k, 0", "flip: result"], lambda k: k > 0, "return k > 0"),
        (
            "...",
            ["if_greater: k, 0", "if_multiple: k, 2", "set_flag: result, True"],
            lambda k: k > 0 and k % 2 == 0,
            "return k > 0 and k % 2 == 0",
        ),
        (
            "found = False\n    ...\n    return found",
            ["if_greater: k, 0", "flip: found"],
            lambda k: k > 0,
            "found = False\n    if k > 0:\n        found = True\n    return found",
        ),
    ],
)
def test_a_boolean_is_set_plainly(body, rows, reference, plain):
    head, turn = "def solve(k: int) -> bool:\n    ", Turn(0, np.random.default_rng(0), Cores(1))
    task = Task(examples=[(k, reference(k)) for k in range(-20, 20)])
    with closing(TaskTarget(task, sketch=Frame.parse(head + body))) as target:
        assert target.verify(target.language.table(*rows), turn).source == f"{head}{plain}\n"


def test_the_closest_program_is_no_worse_than_the_sketch():
    task = totals(lambda a: sum(a) + (sum(a) % 5 == 0) * hash(tuple(a)) % 97)
    own = sum(sum(each.arguments[0]) != each.output for each in task.examples)
    best = search(task, TOTAL.format("s += x\n        ..."), evaluations=5000).best
    assert best.verdict == "unverified"
    assert 0 < best.facts["failed"] <= own


def test_a_run_holds_its_sketch_and_resumes_without_the_file(tmp_path):
    def run(folder, evaluations):
        Path(sketch := tmp_path / "my.py").write_text(TOTAL.format("..."))
        target = TaskTarget(totals(lambda a: sum(x * x for x in a if x > 2)), sketch=sketch)
        sketch.unlink()
        return synth.search(target, evaluations=evaluations, workers=1, seed=0, out=folder)

    assert run(tmp_path / "part", 3000).best.verdict == "unverified"
    resumed = synth.resume(tmp_path / "part", evaluations=20_000, workers=1)
    assert resumed.best.source == run(tmp_path / "whole", 20_000).best.source


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("(a: list[int], k: int) -> int", "has 2 parameters, but the examples have 1 input"),
        ("(a: list[str]) -> int", "takes `a` as a list of strings, but example 1 has "),
        ("(a: list[list[int]]) -> int", "takes `a` as a list of lists, which no example holds"),
        ("(a: list[int]) -> bool", "returns a Boolean, but example 1 has "),
        ("(a: list[int]) -> tuple[int, int]", "returns 2 values, but the examples have 1 output"),
        ("(a: list[int])", "needs to return a result"),
    ],
)
def test_a_sketch_that_does_not_suit_the_examples_is_named_with_its_line(signature, message):
    with pytest.raises(InputError, match=f"^my.py: line 2: `solve` {message}"):
        search(totals(), f"\ndef solve{signature}: ...")


def test_a_grammar_of_the_other_kind_is_refused():
    with pytest.raises(InputError, match="give one with --sketch"):
        TaskTarget(totals(), grammar="sketch")
    with pytest.raises(InputError, match="one for sketches extends sketch"):
        TaskTarget(totals(), grammar="general", sketch=Frame.parse(TOTAL.format("...")))
