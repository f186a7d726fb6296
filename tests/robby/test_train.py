import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import robby
import synth
from robby import Alphabet, RobbyTarget, World
from synth.learners import choose_learner

SMALL = World(width=4, height=4, steps=20)


@pytest.fixture(autouse=True)
def _fewer_worlds(monkeypatch):
    """Most of a short search's time would go on making its scores precise."""
    for name in "VALIDATION_WORLDS", "FRESH_WORLDS", "BASELINE_WORLDS":
        monkeypatch.setattr(f"robby.target.{name}", 10_000)


@pytest.fixture
def turn():
    with closing(synth.Cores(2)) as cores:
        yield lambda number=0: synth.Turn(number, np.random.default_rng(number), cores)


@pytest.mark.parametrize(
    "settings", [{"classic": True}, {"memory": 2, "alphabet": Alphabet().extend(hop="east, east")}]
)
def test_it_keeps_the_contract(settings):
    synth.check_target(RobbyTarget(SMALL, **settings), rounds=2, batch=4)


def test_a_twentieth_of_the_default_budget_beats_the_published_policies():
    outcome = synth.search(RobbyTarget(), evaluations=20_000)
    assert (outcome.stopped, outcome.verdict) == ("budget", "passed")
    assert outcome.as_json()["score"] > 460


def test_the_torch_learner_trains_robby():
    target = RobbyTarget(World(width=3, height=1, steps=8, start="corner"))
    assert synth.search(target, learner="policy", evaluations=20_000).stopped == "solved"


def test_train_reports_what_its_files_score(robby_cli):
    line = "train --start corner --steps 20 --evaluations 3000 --out run --json"
    status, out, _ = robby_cli(*line.split())
    result = json.loads(out)
    assert status == 0
    assert result["source"] == Path("run/best.py").read_text()
    from_genes = robby.decode(result["genes"], "mitchell").in_world(start="corner", steps=20)
    for name in "run", "run/best.py", "run/policy.json":
        policy = robby.load_policy(name)
        assert (policy.world, policy.table.tolist()) == (
            from_genes.world,
            from_genes.table.tolist(),
        )
    again = from_genes.score(worlds=100_000)
    assert abs(result["score"] - again.score) < 4 * (again.stderr + result["stderr"])


def test_train_with_memory_and_an_action_of_ones_own(robby_cli):
    Path("more.toml").write_text('[actions]\ngrab_east = "pick_up, east"\n')
    world = "--width 8 --height 1 --steps 8 --density 1 --start corner --wall-penalty 0"
    search = "--memory 2 --actions more.toml --evaluations 3000 --set subpopulations=1 --out run"
    status, out, _ = robby_cli("train", *world.split(), *search.split())
    assert status == 0
    assert "scores 80.00 ± 0.00" in out  # The standard actions could fetch only half of the cans.
    assert "Genes" not in out
    assert json.loads(Path("run/result.json").read_text())["stopped"] == "solved"
    assert robby.load_policy("run").score(worlds=10).score == 80


def test_a_resumed_search_ends_as_an_unbroken_one_on_other_cores():
    target, settings = RobbyTarget(SMALL, memory=3), {"islands": 4, "cull_every": 4}
    whole = synth.search(target, settings=settings, evaluations=5000, workers=1)
    synth.search(target, settings=settings, evaluations=600, workers=2, out="run")
    resumed = synth.resume("run", evaluations=5000)
    assert (resumed.source, resumed.best.facts) == (whole.source, whole.best.facts)


def test_classic_is_kuos_algorithm(g, turn):
    target = RobbyTarget(classic=True)
    learner = choose_learner(target)
    assert (learner.population, target.default_evaluations / learner.population) == (200, 400)
    assert (learner.selection, learner.breeders, learner.weight_power) == ("truncation", 0.5, 2)
    assert (learner.crossover, learner.crossover_rate) == ("uniform", 1)
    assert (learner.mutation_rate, learner.rule_rate, learner.elites) == (0.01, 0, 0)
    # Copies of one robot differ as the means of 100 worlds of their own would.
    scores = target.score(synth.Proposal(np.stack([g.table] * 400)), turn()).scores
    assert scores.std() == pytest.approx(g.score(worlds=40_000).stderr * 400**0.5, rel=0.15)


def test_racing_spares_work_and_keeps_the_contenders(g, random_policy, turn):
    tables = np.stack([g.table, *(random_policy(seed).table for seed in range(9))])
    target = RobbyTarget(World(start="corner"))
    full = target.score(synth.Proposal(tables, effort=32), turn())
    raced = target.score(synth.Proposal(tables, np.full(10, 450.0), effort=32), turn())
    assert (full.evaluations, raced.evaluations) == (320, round(32 + 9 / 4))
    assert [full.scores[0], raced.scores[0]] == pytest.approx([483, 483], abs=2)
    assert (raced.scores[1:] < 450).all()


def test_the_reported_score_comes_from_new_worlds_and_chooses_nothing(g, turn):
    target = RobbyTarget(SMALL)
    finding = target.verify(g.table, turn())
    assert finding.facts["score"] is None
    one, other = (target.conclude(finding, turn(number)) for number in (1, 2))
    assert one.facts["score"] != other.facts["score"]
    assert one.score == other.score == finding.score


def test_a_wrong_rendering_is_refuted(g, turn):
    target = RobbyTarget()
    finding = target.verify(g.table, turn())
    broken = replace(finding, source=finding.source.replace('return "west"', 'return "east"', 1))
    assert target.conclude(broken, turn()).verdict == "refuted"


@pytest.mark.parametrize("change", [{"memory": 99}, {"memory": "x"}, {"actions": []}, {"extra": 1}])
def test_a_run_folders_settings_are_checked(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        RobbyTarget.from_settings(RobbyTarget().settings() | change)


def test_a_costly_world_is_judged_on_fewer_worlds():
    usual, huge = (
        RobbyTarget(world).policy(np.zeros((128, 2), np.int32)).simulator()
        for world in (World(), World(width=200, height=200, steps=10_000))
    )
    assert usual.affordable(1_000_000) == 1_000_000
    assert 1000 < huge.affordable(1_000_000) < 10_000
