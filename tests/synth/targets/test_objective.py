import ast
import json
import math
import runpy
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import pytest

import synth
from synth import Cores, InputError, ObjectiveTarget, Proposal, Turn
from synth.grammar import Frame
from synth.support.deadline import OutOfTime
from synth.targets.objective.confining import confined

SKETCHES = Path(__file__).parents[3] / "examples" / "sketches"
make_inputs = runpy.run_path(str(SKETCHES / "make_inputs.py"))["inputs"]

FIT = """
def guess(x: float) -> float:
    y = x
    ...
    return y


def solve(xs: list[float], ys: list[float]) -> float:
    error = 0.0
    for i in range(len(xs)):
        error += (guess(xs[i]) - ys[i]) ** 2
    return error
"""


def points(function, count=40):
    rng = Random(0)
    rows = ([rng.uniform(-3, 3) for _ in range(6)] for _ in range(count))
    return [(xs, [function(x, rng) for x in xs]) for xs in rows]


LINE = points(lambda x, rng: 3.3 * x + rng.gauss(0, 0.1))


def target(inputs=LINE, sketch=FIT, **settings):
    settings = settings if "maximize" in settings else {"minimize": "output", **settings}
    return ObjectiveTarget(inputs, Frame.parse(sketch), **settings)


def search(subject, evaluations=3000, **options):
    with closing(subject):
        return synth.search(subject, evaluations=evaluations, workers=1, **options)


def solver(source):
    namespace = {}
    exec(source, namespace)
    return namespace["solve"]


def turn(number=0):
    return Turn(number, np.random.default_rng(number), Cores(1))


def test_the_reported_scores_are_those_of_the_inputs_held_out():
    subject = target()
    unseen = [each.example.arguments for each in subject._workload.held_out]
    seen = [each.example.arguments for each in subject._workload.teaching]
    assert (len(seen), len(unseen)) == (32, 8)
    assert not any(each in seen for each in unseen)
    result = search(subject).as_json()
    for key, source in ("score", result["source"]), ("sketch_score", FIT):
        assert result[key] == pytest.approx(np.mean([solver(source)(*each) for each in unseen]))
    assert result["verdict"] == "passed"
    assert result["score"] < 0.2  # Only a tuned constant gets so near the noise, 0.06.


def test_the_inputs_held_out_do_not_steer_the_search():
    subject = target()
    held_out = {each.example.key for each in subject._workload.held_out}
    teaching = [each for each in LINE if repr(each) not in held_out]
    assert search(subject, 1000).curve[-1].verified == (
        search(target(teaching, held_out=0), 1000).curve[-1].verified
    )


def test_copies_of_an_input_fall_on_one_side():
    workload = target(LINE[:10] * 3)._workload
    sides = [{each.example.key for each in side} for side in (workload.teaching, workload.held_out)]
    assert list(map(len, sides)) == [7, 3]
    assert sides[0].isdisjoint(sides[1])


def test_noise_is_not_fitted():
    noisy = points(lambda x, rng: x + rng.gauss(0, 1), 540)
    solve, own = solver(search(target(noisy[:40]), 1500).source), solver(FIT)
    errors = [[function(*each) for each in noisy[40:]] for function in (solve, own)]
    assert np.mean(errors[0]) < 1.05 * np.mean(errors[1])


def test_the_sketch_stands_in_for_a_program_that_does_worse_on_unseen_inputs():
    with closing(target()) as subject:
        worse = subject.verify(subject.language.table("scale_float: y, -1.0"), turn())
        finding = subject.conclude(worse, turn())
    assert finding.facts["score"] == finding.facts["sketch_score"]
    assert "-1.0" not in finding.source
    assert "no better" in subject.describe(finding)


def test_a_needless_row_is_pruned_and_a_minus_tidied():
    rows = "shift_float: y, 0.1", "weigh_float: y, -2.0, x", "set_float: t, 1"
    with closing(target(points(lambda x, rng: -x))) as subject:
        finding = subject.conclude(subject.verify(subject.language.table(*rows), turn()), turn())
    assert "    y = x\n    y -= 2.0 * x\n    return y\n" in finding.source


def test_a_gap_cannot_tamper_with_the_score():
    sketch = """
def pick(a: list[int], i: int) -> int:
    y = a[i]
    ...
    return y


def solve(a: list[int]) -> int:
    n, total = len(a), 0
    for i in range(n):
        wanted = a[i] + 1
        up = 0
        down = 0
        ...
        total += abs(up - down - wanted) + abs(pick(a, i)) + abs(a[i])
    return total
"""
    helper, entry = target([[1, 2]], sketch).language.frame.gaps
    assert "a" not in helper.assignable
    assert {"up", "down"} == set(entry.assignable) & {"a", "n", "total", "wanted", "up", "down"}
    assert search(target([[3, 4], [5]], sketch, held_out=0), 1000).as_json()["score"] >= 6


STOCK = """
def simulate(demands: list[int]) -> int:
    stock = cost = 0
    costs = [0]
    for demand in demands:
        order = 10
        {}
        stock += order - demand
        cost += abs(stock)
    return cost + sum(costs)


def solve(demands: list[int]) -> float:
    {}
"""


@pytest.mark.parametrize(
    "entry",
    [
        "return simulate(demands)",
        "return sum(simulate(demands[i:]) for i in range(2)) / 2",
        "cost = 0; cost -= 0.5 * simulate(demands); return -cost",
    ],
)
def test_nor_can_one_in_a_function_that_measures_for_solve(entry):
    [gap] = confined(Frame.parse(STOCK.format("...", entry))).gaps
    assert set(gap.assignable) & {"demands", "stock", "cost", "costs", "order"} == {"order"}
    assert not gap.may_return


@pytest.mark.parametrize(
    "total", ["cost += 1", "cost = cost + 1", "cost = max(cost, stock)", "costs = costs + [1]"]
)
def test_a_gap_below_a_running_total_may_not_change_it(total):
    sketch = STOCK.format(f"{total}\n\n        ...", "return simulate(demands)")
    with pytest.raises(InputError, match="line 9: which variable"):
        confined(Frame.parse(sketch.replace("order = 10", "order = demand")))


@pytest.mark.parametrize(
    "copy", ["list(jobs)", "jobs[:]", "sorted(jobs)", "jobs.copy()", "list(range(len(jobs)))"]
)
def test_a_gap_that_could_change_the_jobs_that_it_is_to_order_is_asked_about(copy):
    sketch = f"def solve(jobs: list[int]) -> int:\n    order = {copy}\n    ...\n    return order[0]"
    with pytest.raises(InputError, match="line 3: is this gap to reorder `order`"):
        confined(Frame.parse(sketch))


ORDER = """
def arrange(jobs: list[int]){}:
    {}


def solve(jobs: list[int]) -> int:
    order = list(jobs)
    {}
    return sum(i * order[i] for i in range(len(order)))
"""


def arranging(lines, in_place=False):
    result, call = ("", "") if in_place else (" -> list[int]", "order = ")
    body = lines.replace("\n", "\n    ")
    return confined(Frame.parse(ORDER.format(result, body, call + "arrange(order)")))


@pytest.mark.parametrize(
    "copy",
    [
        *("jobs", "sorted(jobs)", "jobs[::-1]", "[*jobs]", "jobs[1:] + jobs[:1]", "jobs.copy()"),
        *("[job for job in jobs]", "list(range(len(jobs)))", "list(reversed(jobs))"),
    ],
)
def test_so_is_one_in_a_helper_that_returns_them(copy):
    with pytest.raises(InputError, match="line 4: is this gap to reorder `result`"):
        arranging(f"result: list[int] = {copy}\n...\nreturn result")


def test_and_one_that_could_change_them_in_place():
    with pytest.raises(InputError, match="line 3: which variable"):
        arranging("...", in_place=True)
    with pytest.raises(InputError, match="line 3: which variable"):
        confined(Frame.parse(ORDER.format("", "...", "arrange(jobs=order)")))


TRAIL = """
def deposit(trail: list[float], costs: list[int], at: int) -> None:
    {}

def solve(costs: list[int]) -> int:
    trail, total = [1.0] * len(costs), 0
    for _ in costs:
        at = trail.index(max(trail))
        total += costs[at]
        deposit(trail, costs, at)
    return total
"""


def test_a_helper_may_read_the_items_while_it_changes_another_list():
    [gap] = confined(Frame.parse(TRAIL.format("same = costs\n    ..."))).gaps
    assert {"trail", "costs", "same"} & set(gap.assignable) == {"trail"}
    with pytest.raises(InputError, match="line 3: which variable"):
        confined(Frame.parse(TRAIL.format("...\n    costs[0] = at")))


@pytest.mark.parametrize(
    ("lines", "free", "may_return"),
    [
        (
            "rest, result = list(jobs), []\nwhile rest:\n best = 0\n ...\n"
            " result.append(rest.pop(best))\nreturn result",
            {"best"},
            False,
        ),
        (
            "result = []\nfor job in jobs:\n best = job\n ...\n result += [best]\nreturn result",
            {"best"},
            False,
        ),
        ("best = 0\nresult = [0] * len(jobs)\n...\nreturn result", {"best", "result"}, True),
    ],
    ids=["picks the next", "changes each", "a list of its own"],
)
def test_a_helper_that_returns_a_list_changes_only_what_is_its_own(lines, free, may_return):
    [gap] = arranging(lines).gaps
    assert {"jobs", "job", "rest", "result", "best"} & set(gap.assignable) == free
    assert gap.may_return == may_return


def test_a_small_gain_counts_although_the_sketch_is_far_off():
    with closing(target(sketch=FIT.replace("y = x\n", "y = 1e6 * x\n"))) as subject:
        table = subject.language.table
        near, nearer = (
            subject.verify(table("set_float: y, x", *rows), turn()).score
            for rows in ([], ["scale_float: y, 3.3"])
        )
    assert nearer > near


def test_a_gap_cannot_change_its_callers_list_by_another_name_or_by_a_call():
    sketch = """
def place(loads: list[int], job: int) -> None:
    loads[0] += job
def twice(loads: list[int], job: int) -> int:
    place(loads, 2 * job)
    return 0
def spread(loads: list[int]) -> int:
    copy = loads[:]
    copy.sort()
    return copy[-1] - copy[0]
def choose(loads: list[int], job: int) -> int:
    best = 0
    alias = loads
    copy = loads[:]
    ...
    return best % 3
def solve(jobs: list[int]) -> int:
    loads = [0, 0, 0]
    for job in jobs:
        loads[choose(loads, job)] += job
    return max(loads)
"""
    [gap] = confined(Frame.parse(sketch)).gaps
    assert set(gap.assignable) & {"loads", "alias", "copy"} == {"copy"}
    assert gap.functions.keys() & {"place", "twice", "spread"} == {"spread"}


ROUTE = """
def appeal(distances: list[list[float]], here: int, city: int) -> float:
    score = 1.0 * distances[here][city]
    ...
    return score


def solve(distances: list[list[float]]) -> float:
    left, here, length = list(range(1, len(distances))), 0, 0.0
    while left:
        best = left[0]
        for city in left:
            if appeal(distances, here, city) > appeal(distances, here, best):
                best = city
        left.remove(best)
        length += distances[here][best]
        here = best
    return length
"""


def test_a_matrix_is_an_input_that_no_gap_changes():
    matrices = np.random.default_rng(0).uniform(1, 9, (30, 6, 6))
    subject = target(matrices, ROUTE)
    assert not subject._programs.evaluator.slow
    places = [own.holes.get("V", []) for own in subject.language.fragments.values()]
    assert all(isinstance(place, ast.Name) for own in places for place in own)
    unseen = [each.example.arguments for each in subject._workload.held_out]
    result = search(subject, 300).as_json()
    solve = solver(result["source"])
    assert result["score"] == pytest.approx(np.mean([solve(*each) for each in unseen]))
    assert result["score"] < 0.7 * result["sketch_score"]


def test_a_single_input_only_fits():
    outcome = search(target(LINE[:1]))
    assert outcome.verdict == "fits"
    assert "was fitted to" in outcome.best.summary


def test_infinity_and_nan_are_failures_and_never_gains():
    sketch = "def solve(x: float) -> float:\n    y = x\n    ...\n    return y * 1e98\n"
    result = search(target([1.0, 2.0, 3.0], sketch, maximize="output", held_out=0)).as_json()
    assert result["sketch_score"] < result["score"] < math.inf


def test_a_sketch_that_fails_as_it_stands_is_mended(caplog):
    sketch = "def solve(x: int) -> float:\n    y = 0\n    ...\n    return abs(x / y - 2)\n"
    result = search(target(range(1, 21), sketch)).as_json()
    assert "does not work as it stands" in caplog.text
    assert "ZeroDivisionError" in caplog.text
    assert (result["verdict"], result["sketch_score"]) == ("passed", None)
    assert result["score"] < 1


def test_a_sketch_that_cannot_be_mended_says_where_it_fails():
    sketch = "def solve(a: list[int]) -> int:\n    y = a[1]\n    ...\n    return y\n"
    outcome = search(target([[1, 2], [3, 4], [5], [6, 7]], sketch), 300)
    assert outcome.verdict == "unverified"
    assert "the arguments from input 3, `solve` raises IndexError" in outcome.best.summary


def test_a_better_program_may_run_for_much_longer_than_the_sketch():
    sketch = (
        "def solve(fuel: float) -> int:\n    use = 30.0\n    ...\n    turns = 0\n"
        "    while fuel > 0 and turns < 5000:\n        fuel -= use\n        turns += 1\n"
        "    return turns\n"
    )
    result = search(target(range(40, 60), sketch, maximize="output"), 500).as_json()
    assert (result["sketch_score"], result["score"]) == (2, 5000)


def test_a_sketch_whose_numbers_are_too_large_runs_in_the_sandbox(caplog):
    sketch = "def solve(x: int) -> int:\n    y = 9\n    ...\n    return abs(y - x**70 % 2)\n"
    result = search(target(range(10, 22), sketch), 100).as_json()
    assert "run in the sandbox, which is slower: the sketch needs" in caplog.text
    assert result["score"] < result["sketch_score"]


def test_the_sketch_is_reported_if_no_round_ends_in_time(monkeypatch):
    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr(ObjectiveTarget, "score", too_slow)
    result = search(target(), seconds=60).as_json()
    assert (result["verdict"], result["changed"], result["evaluations"]) == ("passed", False, 0)


def test_a_race_spares_poor_candidates_and_twins(monkeypatch):
    inputs = make_inputs("uniform", 40)
    subject = ObjectiveTarget(inputs, SKETCHES / "bin_packing.py", minimize="output")
    language, runs, run = subject.language, [], subject._workload.run
    for number in range(3):
        subject.score(Proposal(subject.space.sample(64, turn(number).rng)), turn(number))
    monkeypatch.setattr("synth.targets.objective.twins.AUDITS", 0)
    monkeypatch.setattr(
        subject._workload,
        "run",
        lambda tables, cases, cores: runs.append(len(tables) * len(cases)) or run(tables, cases),
    )

    def inputs_spent_on(*rows):
        runs.clear()
        subject.score(Proposal(language.table(*rows)[None]), turn())
        return sum(runs[1:])

    assert inputs_spent_on("wrap: score, 31", "weigh: score, 3, room", "wrap: score, 29") <= 4
    inputs_spent_on()
    assert inputs_spent_on("scale: score, 7", "shift: score, 5") == 0


def test_the_sample_for_twins_grows_until_it_tells_programs_apart():
    """Cut short, the list never reaches the gap."""
    sketch = (
        "def solve(a: list[int]) -> int:\n    total = 0\n    for i in range(len(a)):\n"
        "        x = a[i]\n        if i > 19_990:\n            y = 0\n            ...\n"
        "            total += abs(x - y)\n    return total\n"
    )
    inputs = [[k] * 20_000 for k in range(1, 4)]
    result = search(target(inputs, sketch), 1500).as_json()
    assert result["score"] < result["sketch_score"]


@pytest.mark.parametrize(
    ("name", "direction"),
    [("knapsack", "maximize"), ("controller", "minimize")],
)
def test_the_example_sketches_improve(name, direction):
    inputs, sketch = make_inputs(name, 60), SKETCHES / f"{name}.py"
    result = search(ObjectiveTarget(inputs, sketch, **{direction: "output"}), 800).as_json()
    assert result["gain"] > 2 * result["gain_error"]


@pytest.mark.parametrize("learner", ["anneal", "genetic", "layered", "iterated"])
def test_other_learners_work(learner):
    result = search(target(), 800, learner=learner).as_json()
    assert result["score"] < result["sketch_score"]


def test_it_keeps_the_contract():
    synth.check_target(target())


def test_a_run_resumes_exactly_and_is_reported():
    whole = search(target(), 1024)
    search(target(), 512, out="run")
    resumed = synth.resume("run", evaluations=1024)
    assert (resumed.source, resumed.best.facts) == (whole.source, whole.best.facts)
    assert "that the search never saw" in synth.report("run").read_text()


def test_the_command(synth_cli):
    Path("fit.py").write_text(FIT)
    Path("in.json").write_text(json.dumps([{"name": "a", "ys": y, "xs": x} for x, y in LINE]))
    words = "run in.json --sketch fit.py --minimize output --evaluations 500 --json"
    result = json.loads(synth_cli(*words.split())[1])
    assert result["score"] < result["sketch_score"]
    assert "add --minimize output" in synth_cli(*words.split()[:4])[2]
    assert "thing to minimize 'error'" in synth_cli(*words.split()[:5], "error")[2]


@pytest.mark.parametrize(
    ("sketch", "settings", "message"),
    [
        (FIT, {"maximize": "steps"}, "thing to maximize"),
        (FIT, {"maximize": "output", "minimize": "output"}, "one of minimize and maximize"),
        (FIT.replace("= 0.0", "= 0.0\n    ..."), {}, "line 10: which variable"),
        (FIT, {"held_out": 1}, "share held out"),
        ("def solve(a: list[float], b: list[float]):\n    ...\n    return a\n", {}, "one number"),
    ],
)
def test_a_mistake_is_named(sketch, settings, message):
    with pytest.raises(InputError, match=message):
        target(sketch=sketch, **settings)
