"""The examples of extension, run from the command line."""

import json
from functools import partial
from itertools import permutations

import pytest

import synth
from sandbox import Sandbox


@pytest.fixture
def search(synth_cli, monkeypatch):
    """With a lighter last check, since each test runs what it gets."""
    light = partial(synth.verify_sort, effort="light")
    monkeypatch.setattr("synth.targets.sort.target.verify_sort", light)

    def run(*arguments):
        status, out, err = synth_cli(*arguments, "--workers", 1, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.fixture
def examples(root):
    return root / "examples"


# Notes each change to the list, so that a test can see what kind of move was made.
WATCH = """
def drive(program, lists):
    class Watched(list):
        def __setitem__(self, index, value):
            writes.append(index % len(self))
            super().__setitem__(index, value)

    sort, outcomes = program.load()["sort"], []
    for values in lists:
        writes = []
        outcomes.append((list(sort(Watched(values))), writes))
    return outcomes
"""


def watch(source):
    """The cells that it writes while it sorts each of many lists."""
    lists = [list(values) for values in permutations([3, 1, 4, 1, 5, 9])]
    with Sandbox(workers=1) as box:
        outcomes = box.run(source, driver=WATCH, args=(lists,)).value
    assert [result for result, _ in outcomes] == [[1, 1, 3, 4, 5, 9]] * len(lists)
    return [writes for _, writes in outcomes]


def only_flips(writes):
    while writes:
        last = writes[1]
        flip = [cell for low in range((last + 1) // 2) for cell in (low, last - low)]
        if not flip or writes[: len(flip)] != flip:
            return False
        writes = writes[len(flip) :]
    return True


def test_a_pancake_sort_is_found_and_only_flips(search, examples):
    found = search("sort", "--grammar", examples / "grammars/pancake.toml")
    assert all(map(only_flips, watch(found["source"])))


def test_flips_can_be_minimized(search, examples):
    pancake = examples / "grammars/pancake.toml"
    found = search("sort", "--grammar", pancake, "--minimize", "flip", "--evaluations", 60_000)
    assert all(map(only_flips, watch(found["source"])))
    assert (
        found["costs"]["flip"] == min(each["costs"]["flip"] for each in found["front"]) < 10 * 512
    )


def test_the_new_loop_gives_a_shortest_sort(search, examples):
    found = search("sort", "--grammar", examples / "grammars/pairs.toml", "--learner", "enumerate")
    assert "for j in range(i + 1, n):" in found["source"]
    assert "fewer than 3 actions" in found["remark"]
    watch(found["source"])


@pytest.mark.parametrize("name", ["pancake", "pairs"])
def test_the_grammars_run_on_the_compiled_path(examples, name):
    actions = synth.survey_grammar(examples / f"grammars/{name}.toml").actions
    assert {action.path for action in actions} == {"compiled"}


def test_the_plugins_keep_the_contract(examples):
    synth.check_target(synth.load_target(f"{examples}/plugins/queens.py:Queens"))
    synth.check_learner(f"{examples}/plugins/cross_entropy.py:CrossEntropy")


@pytest.mark.parametrize("learner", ["anneal", "{}/plugins/cross_entropy.py:CrossEntropy"])
def test_the_outside_target_from_the_command_line(search, examples, learner):
    target = f"{examples}/plugins/queens.py:Queens"
    found = search("run", target, "--learner", learner.format(examples))
    files = json.loads(found["source"].partition("return")[2])
    assert sorted(files) == list(range(8))
    assert all(abs(files[p] - files[q]) != p - q for p in range(8) for q in range(p))


def test_the_outside_learner_on_a_built_in_target(search, examples):
    learner = f"{examples}/plugins/cross_entropy.py:CrossEntropy"
    watch(
        search("sort", "--grammar", "classic", "--learner", learner, "--set", "elites=20")["source"]
    )
