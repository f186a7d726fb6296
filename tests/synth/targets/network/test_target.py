import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import synth
from synth import Cores, InputError, Proposal, Turn
from synth.networks.batcher import batcher
from synth.targets.network import Goal, NetworkTarget, best_known, read_network, refute

KINDS = [
    {"inputs": 2},
    {"inputs": 2, "median": True},
    {"inputs": 3, "median": True},
    {"inputs": 7},
    {"inputs": 14},
    {"inputs": 31},
    {"inputs": 10, "median": True},
    {"inputs": 25, "median": True, "minimize": "depth"},
    {"inputs": 12, "select": [0, 1, 2]},
    {"inputs": 32, "select": [0, 31]},
    {"inputs": 12, "merge": (6, 6)},
    {"inputs": 9, "merge": (2, 7), "select": [4]},
]


@pytest.fixture
def turn():
    return Turn(1, np.random.default_rng(0), Cores(1))


@pytest.mark.parametrize("improve", [0, 3000])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_what_the_kernel_calls_valid_is_proved_at_the_stated_cost(kind, improve, turn):
    target = NetworkTarget(**kind)
    tables = target.space.sample(4, turn.rng)
    tables[:2] = 0
    tables[3] = target.score(Proposal(tables[:1]), replace(turn, number=0)).tables[0]
    for _ in range(2):
        batch = (target.improve if improve else target.score)(Proposal(tables, None, improve), turn)
        tables = batch.tables
        assert batch.promising.any()
        for row in np.flatnonzero(batch.promising):
            finding = target.verify(tables[row], turn)
            assert finding.verdict == "proved"
            assert (finding.costs, finding.score) == (tuple(batch.costs[row]), batch.scores[row])


def test_a_table_that_links_every_wire_at_once_does_not_exhaust_memory(turn):
    target = NetworkTarget(32)
    table = np.zeros(target.space.shape, np.int32)
    table[:31] = [(1, 0, wire) for wire in range(1, 32)]
    improved = target.improve(Proposal(table[None], improve=20_000), turn).tables[0]
    assert target.verify(improved, turn).verdict == "proved"


@pytest.mark.parametrize(
    ("kind", "measure", "best"),
    [
        ({"inputs": 12}, "size", 39),
        ({"inputs": 15}, "size", 56),
        ({"inputs": 19}, "size", 85),
        ({"inputs": 20}, "size", 91),
        ({"inputs": 12, "minimize": "depth"}, "depth", 8),
        ({"inputs": 9, "median": True}, "size", 19),
        ({"inputs": 6, "median": True}, "size", 10),
        ({"inputs": 6, "select": [0, 1, 2], "enough": 10}, "size", 10),
        ({"inputs": 13, "select": [12]}, "size", 12),
    ],
    ids=str,
)
def test_reaches_the_best_known_and_stops(kind, measure, best):
    target, settings = NetworkTarget(**kind), {"steps": 30_000, "walkers": 4}
    outcome = synth.search(target, settings=settings, evaluations=20_000_000, workers=1)
    assert (outcome.stopped, outcome.verdict) == ("solved", "proved")
    assert outcome.best.facts[measure] == best


@pytest.mark.parametrize("learner", ["iterated", "random"])
@pytest.mark.parametrize("inputs", [13, 32])
def test_the_first_answer_is_no_worse_than_batchers(inputs, learner):
    outcome = synth.search(NetworkTarget(inputs), learner=learner, evaluations=1, workers=1)
    baseline = batcher(Goal(inputs))
    assert (outcome.verdict, outcome.evaluations) == ("proved", 1)
    assert np.less_equal(outcome.best.costs, (baseline.size, baseline.depth)).all()


@pytest.mark.parametrize("learner", ["random", "anneal", "genetic", "policy"])
def test_other_learners_beat_batcher(learner):
    target = NetworkTarget(5, median=True)
    assert batcher(target.goal).size == 8
    outcome = synth.search(target, learner=learner, evaluations=20_000, workers=1)
    assert (outcome.stopped, outcome.best.facts["size"]) == ("solved", 7)


def test_workers_and_resuming_change_nothing(synth_cli):
    line = "network", 18, "--set", "steps=2000", "--json"
    whole = json.loads(synth_cli(*line, "--evaluations", 100_001, "--workers", 1)[1])
    synth_cli(*line, "--evaluations", 48_001, "--workers", 3, "--out", "half")
    resumed = json.loads(synth_cli("resume", "half", "--evaluations", 100_001, "--json")[1])
    assert whole["size"] < batcher(Goal(18)).size
    assert (resumed["comparators"], resumed["front"]) == (whole["comparators"], whole["front"])
    assert json.loads(Path("half/network.json").read_text())["comparators"] == whole["comparators"]


def test_a_wrong_table_is_refuted(turn):
    target = NetworkTarget(4)
    finding = target.verify(np.zeros(target.space.shape, np.int32), turn)
    assert (finding.verdict, finding.counterexample) == ("refuted", [0, 0, 1, 0])


def test_wrong_source_is_refuted_in_the_sandbox(turn):
    target = NetworkTarget(4)
    finding = synth.search(target).best
    wrong = replace(finding, source=finding.source.replace("<", ">", 1).replace("x3 <", "x3 >"))
    assert target.conclude(finding, turn).verdict == "proved"
    assert target.conclude(wrong, turn).verdict == "refuted"


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_settings_survive_json(kind):
    target = NetworkTarget(**kind)
    again = NetworkTarget.from_settings(json.loads(json.dumps(target.settings())))
    assert (again.goal, again.settings()) == (target.goal, target.settings())
    with pytest.raises(InputError, match="inputs"):
        NetworkTarget.from_settings(target.settings() | {"inputs": "many"})


def test_resuming_names_a_damaged_setting(tmp_path):
    synth.search(NetworkTarget(4), evaluations=1, out=tmp_path / "run")
    stored = json.loads((tmp_path / "run" / "run.json").read_text())
    stored["target"]["settings"]["inputs"] = "many"
    (tmp_path / "run.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=r"settings are not valid.*inputs"):
        synth.resume(tmp_path)


@pytest.mark.parametrize("median", [False, True])
def test_records_match_the_public_tables(median, data):
    with (data / f"best_known_{'median_' * median}networks.csv").open() as file:
        for row in csv.DictReader(file):
            record = best_known(Goal(int(row["n"]), median=median))
            assert record == (int(row["best_size"]), int(row["best_depth"]))


def test_command_shows_the_network_beside_the_best_known(synth_cli):
    status, out, _ = synth_cli("network", 9, "--out", "run")
    assert status == 0
    assert "proved: size 25" in out
    assert "best known    25      7" in out
    assert out.count("●") == 50
    assert refute(read_network(Path("run/network.json").read_text())) is None
    saved = {path.name for path in Path("run").iterdir()}
    assert saved >= {"best.py", "network.h", "network.svg", "network_numpy.py"}


def test_command_prints_json(synth_cli):
    result = json.loads(synth_cli("network", 5, "--median", "--json")[1])
    assert (result["verdict"], result["output"], len(result["comparators"])) == ("proved", 2, 7)
    assert result["depth"] == len(result["layers"])
    assert result["best_known"] == {"size": 7, "depth": 5}


def test_command_reads_ranks_and_runs_and_keeps_going(synth_cli):
    line = "network", 8, "--evaluations", 500, "--json"
    result = json.loads(synth_cli(*line, "--select", "7, 0-2,1", "--merge", "3,5")[1])
    assert (result["select"], result["merge"], result["best_known"]) == ([0, 1, 2, 7], [3, 5], None)
    assert json.loads(synth_cli(*line)[1])["stopped"] == "solved"
    assert json.loads(synth_cli(*line, "--keep-going")[1])["stopped"] == "budget"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1", "2 to 32 inputs"),
        ("33", "2 to 32 inputs"),
        ("8 --select 8", "run from 0"),
        ("8 --select 3-1", "ranks and ranges"),
        ("8 --select first", "ranks and ranges"),
        ("8 --select 1 --median", "not both"),
        ("8 --merge 4", "two lengths"),
        ("8 --merge 4,5", "add up to 8"),
        ("8 --merge 0,8", "positive"),
        ("8 --enough=-1", "cannot be -1"),
        ("8 --enough 20 --keep-going", "not both"),
    ],
)
def test_command_names_bad_usage(line, cause, synth_cli):
    status, out, error = synth_cli("network", *line.split())
    assert (status, out) == (2, "")
    assert cause in error


def test_a_budget_of_less_than_a_round_is_still_spent():
    def search(evaluations, **options):
        return synth.search(NetworkTarget(12, enough=0), evaluations=evaluations, **options)

    assert search(8_001, out="run").evaluations == 8_001
    assert synth.resume("run", evaluations=16_001).source == search(16_001).source
