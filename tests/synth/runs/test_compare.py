import csv
import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from scipy import stats

import synth
from synth.cli.compare import split_targets
from synth.reports import statistics

from .toys import Climber, Hill, Lock

TOYS = Path(__file__).with_name("toys.py")


def test_each_trial_is_the_search_that_its_seed_gives():
    comparison = synth.compare(Lock(), ["random", None], seeds=6, evaluations=5000)
    climber, random = comparison.rows
    alone = sorted(synth.search(Lock(), seed=seed).evaluations for seed in range(6))
    assert (climber.learner, climber.solved, climber.median_evaluations) == ("Climber", 6, alone[2])
    assert (random.solved, random.median_evaluations, random.median_score) == (0, None, None)
    assert random.interval == pytest.approx((0, 0.3903), abs=1e-4)
    assert (climber.p_value, random.test) == (None, "log-rank on evaluations")
    assert random.p_value < 0.01


def test_unsolved_runs_are_censored_and_not_dropped():
    assert statistics.median_effort([(1, True), (2, True), (3, True), (9, False), (9, False)]) == 3
    assert statistics.median_effort([(1, True), (9, False), (9, False)]) is None
    assert statistics.median_effort([(9, False)]) is None
    assert statistics.efforts_differ([(5, True)], [(5, True)]) == 1
    assert statistics.holm([0.04, 0.01, 0.03], tests=3) == pytest.approx([0.06, 0.03, 0.06])


def test_where_nothing_is_solved_scores_are_compared():
    comparison = synth.compare(Hill(), sweep={"rate": [0.9, 0.1]}, seeds=5)
    assert [row.learner for row in comparison.rows] == ["Climber rate=0.1", "Climber rate=0.9"]
    scores = [trial.score for trial in comparison.trials]
    assert comparison.rows[1].p_value == stats.mannwhitneyu(scores[:5], scores[5:]).pvalue


def test_p_values_allow_for_the_best_having_been_picked_from_all_pairs():
    comparison = synth.compare(Hill(), sweep={"rate": [0.9, 0.5, 0.3, 0.1]}, seeds=4)
    best, *_, worst = comparison.rows
    scores = [[t.score for t in comparison.trials if t.learner == r.learner] for r in (best, worst)]
    assert worst.p_value == pytest.approx(6 * stats.mannwhitneyu(*scores).pvalue)


def test_a_learners_file_is_not_overwritten_by_the_results(synth_cli):
    Path("mine.py").write_text("precious")
    status, _, error = synth_cli("compare", "sort", "--learners", "mine.py:L", "--csv", "mine.py")
    assert (status, "one of the inputs" in error) == (2, True)


def test_under_a_budget_in_time_it_is_time_that_is_tested():
    comparison = synth.compare(Hill(), [None, "random"], goal=0, seconds=60, seeds=2)
    assert comparison.rows[1].test == "log-rank on seconds"


def test_a_goal_says_what_counts_as_solved():
    assert synth.compare(Hill(), goal=25_000, seeds=2).rows[0].solved == 2
    assert synth.compare(Hill(), goal=41_000, seeds=2).rows[0].solved == 0


def test_a_refused_learner_is_listed_and_the_rest_go_on():
    @dataclass
    class Frugal(Climber):
        needs = ("costs",)

    comparison = synth.compare({"lock": Lock(), "hill": Hill()}, [Frugal()], seeds=2)
    assert [row.target for row in comparison.rows] == ["hill"]
    assert [refusal[:2] for refusal in comparison.refused] == [("lock", "Frugal")]


def test_ctrl_c_keeps_the_finished_trials():
    def press(done, total):
        if done == 3:
            raise KeyboardInterrupt

    comparison = synth.compare(Lock(), [None, "random"], evaluations=100, progress=press)
    assert comparison.interrupted
    assert sorted(row.runs for row in comparison.rows) == [1, 2]


def test_names_stay_text_in_a_spreadsheet_and_a_plot():
    comparison = synth.compare({"=1+$\\bad{$": Lock()}, seeds=2)
    comparison.write_csv("out.csv")
    comparison.write_plot("out.png")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [(row["target"], row["seed"]) for row in rows] == [("'=1+$\\bad{$", s) for s in "01"]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        ("sort --grammar g.toml network 8", ["sort --grammar g.toml", "network 8"]),
        ("network 9 --median robby train", ["network 9 --median", "robby"]),
        ("a.json run b.json m.py:T", ["run a.json", "run b.json", "run m.py:T"]),
        (["sort --grammar 'g.toml'", "robby train"], ["sort --grammar g.toml", "robby"]),
    ],
)
def test_targets_are_written_as_their_commands_are(words, lines):
    for name in ("g.toml", "a.json", "b.json", "m.py"):
        Path(name).touch()
    words = words.split() if isinstance(words, str) else words
    assert [" ".join(line) for line in split_targets(words)] == lines


def test_the_command_compares_a_users_learner_on_several_targets(synth_cli):
    line = "compare", f"{TOYS}:Lock", "network", 4, "--learners", f"random,{TOYS}:Climber"
    line += "--seeds", 2, "--evaluations", 3000, "--sweep", "rate=0.1,0.2"
    status, out, _ = synth_cli(*line, "--csv", "trials.csv", "--json")
    assert (status, len(json.loads(out)["rows"])) == (0, 6)
    assert len(Path("trials.csv").read_text().splitlines()) == 1 + 12
    status, out, _ = synth_cli(*line)
    assert (status, "network 4" in out, "0/2" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("netwrok 4", "did you mean 'network'"),
        ("", "at least one target"),
        ("network 4 --seeds 0", "one seed"),
        ("network 4 --learners random --sweep bacth=1,2", "did you mean 'batch'"),
        ("network 4 --set batch", "KEY=VALUE"),
        ("network 4 --out here", "its own flags"),
        ("network 4 --csv absent/out.csv", "cannot write"),
        ("network 4 --plot out.txt", ".png"),
    ],
)
def test_bad_usage_is_refused_before_any_search(synth_cli, arguments, message):
    status, out, error = synth_cli("compare", *arguments.split())
    assert (status, out) == (2, "")
    assert message in error
