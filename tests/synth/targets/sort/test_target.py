import json

import numpy as np
import pytest

from synth import (
    Action,
    Grammar,
    InputError,
    Proposal,
    SortTarget,
    Turn,
    search,
    verify_sort,
)

INSERTION = "forwards: i", "up_to: j, i", "if: i, j", "swap: i, j"
SHELL = "gaps: k", "forwards: i", "while: i, i - k", "swap: i, i - k", "assign: i, i - k"
COMB_PASS = "gaps: k", "forwards: i", "if: i, i - k", "swap: i, i - k"


@pytest.fixture
def make():
    made = []

    def target(grammar="standard", **options):
        made.append(SortTarget(grammar, **options))
        return made[-1]

    yield target
    for target in made:
        target.close()


def tables(target, *programs):
    return np.array([target.programs.language.table(*steps) for steps in programs])


def finish(target, steps, turn):
    return target.conclude(target.verify(tables(target, steps)[0], turn), turn)


def test_the_command_prints_and_saves_a_verified_sort(synth_cli, tmp_path, full_last_check):
    status, out, _ = synth_cli("sort", "--json", "--out", tmp_path / "run")
    result = json.loads(out)
    assert (status, result["stopped"], result["verdict"]) == (0, "solved", "passed")
    assert (tmp_path / "run" / "best.py").read_text() == result["source"]
    assert "lengths up to 4,097" in result["summary"]
    assert verify_sort(result["source"], seed=5, effort="light").style == "in place and returns it"
    assert result["work"][-1]["length"] == result["worst"]["length"] == 4096
    assert result["work"][-1]["comparisons"] <= result["worst"]["comparisons"] < 150_000


def test_workers_do_not_change_the_program():
    one, three = (
        search(SortTarget("standard"), learner="anneal", seed=3, evaluations=400_000, workers=n)
        for n in (1, 3)
    )
    assert one.found
    assert (one.source, one.evaluations) == (three.source, three.evaluations)


def test_tidying_leaves_what_a_person_would_write(make, turn):
    messy = (
        "assign: k, j + 1",
        "forwards: k",
        "if: k, i",
        "end",
        "up_to: j, i + k",
        "if: k, j",
        "swap: i + k, j",
    )
    assert finish(make(), messy, turn).source == (
        "def sort(a):\n"
        "    n = len(a)\n"
        "    for i in range(n):\n"
        "        for j in range(i):\n"
        "            if a[i] < a[j]:\n"
        "                a[i], a[j] = a[j], a[i]\n"
        "    return a\n"
    )


def test_tidying_keeps_a_guard_that_is_needed_and_names_no_unused_variable(make, turn):
    assert "while j >= i and a[j] < a[j - i]:" in finish(make(), SHELL, turn).source
    bubble = "backwards: k", "forwards: k", "if: k + 1, k", "swap: k, k + 1"
    assert "for _ in range(n):\n        for i in range(n):" in finish(make(), bubble, turn).source


def test_a_counterexample_joins_the_cases(make, turn):
    target = make(Grammar.load("standard").extend(Action("if_short", "if n < 30:\n    ...")))
    batch = tables(target, ("if_short", *INSERTION), INSERTION)
    assert target.score(Proposal(batch), turn).promising.all()
    finding = target.verify(batch[0], turn)
    assert (finding.verdict, len(finding.counterexample)) == ("refuted", 30)
    again = target.score(Proposal(batch), turn)
    assert again.stale
    assert again.promising.tolist() == [False, True]
    assert again.scores[0] < again.scores[1]


def test_the_sandbox_refutes_what_the_machine_lets_through(make, turn):
    lossy = Action("swap", "a[X], a[Y] = a[Y], min(a[X], 5000)", holes={"X": "index", "Y": "index"})
    target = make(Grammar.load("standard").extend(lossy))
    target.programs.polish = lambda table, *_: target.programs.language.statements(table)
    finding = finish(target, ("forwards: i", "up_to: j, i", "if: i, j", "swap: j, i"), turn)
    assert (finding.verdict, finding.solved) == ("refuted", False)
    assert max(finding.counterexample) > 5000
    assert not target.score(Proposal(finding.table[None]), turn).promising[0]


def test_a_fast_sort_scores_highest_and_the_way_to_it_runs_uphill(make, turn):
    target = make(minimize="comparisons")
    batch = target.score(Proposal(tables(target, (), INSERTION, COMB_PASS, SHELL)), turn)
    assert (np.diff(batch.scores) > 0).all()
    assert batch.promising.tolist() == [False, True, False, True]
    assert batch.costs[3, 1] < batch.costs[1, 1]


def test_reported_costs_come_from_long_lists(make, turn):
    finding = finish(make(minimize="comparisons"), SHELL, turn)
    short, long = finding.facts["work"]
    assert (short["length"], long["length"]) == (512, 4096)
    assert 43_000 < long["comparisons"] < 150_000
    assert finding.costs == (5, short["comparisons"])


def test_the_steps_reported_are_those_that_the_search_lowers(make, turn):
    finding = finish(make(minimize="steps"), SHELL, turn)
    same_seed = Turn(0, np.random.default_rng(0), turn.cores)
    by_name = finish(make(minimize=lambda counts: counts["steps"]), SHELL, same_seed)
    assert finding.costs == by_name.costs
    assert "steps" not in finding.facts["work"][0]


@pytest.mark.parametrize(
    "minimize", ["up_to", lambda counts: counts["up_to"] + 0 * counts["length"]]
)
def test_an_action_or_a_function_can_be_the_cost(make, turn, minimize):
    assert finish(make(minimize=minimize), INSERTION, turn).costs == (4, 512)


def test_minimizing_goes_on_after_the_first_sort():
    outcome = search(SortTarget(minimize="length"), evaluations=150_000, workers=1)
    assert (outcome.stopped, outcome.verdict, outcome.best.costs[0]) == ("budget", "passed", 4)


def test_an_unknown_objective_is_named():
    with pytest.raises(InputError, match="did you mean 'comparisons'"):
        SortTarget(minimize="comparison")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grammar", "standrd"], "did you mean 'standard'"),
        (["--learner", "polcy"], "did you mean 'policy'"),
        (["--device", "abacus"], "cannot use the device 'abacus'"),
        (["--max-length", "0"], "1 to 200 rows"),
        (["--sede", "1"], "--sede"),
    ],
)
def test_bad_usage(synth_cli, flags, message):
    status, out, err = synth_cli("sort", *flags)
    assert (status, out) == (2, "")
    assert message in err


def test_when_nothing_is_found_the_closest_program_is_shown_with_a_list_that_it_fails(synth_cli):
    status, out, _ = synth_cli(
        "sort", "--learner", "random", "--max-length", 1, "--evaluations", 99
    )
    assert status == 1
    assert "unverified: it does not sort [" in out


def test_a_run_folder_can_be_verified(synth_cli, tmp_path):
    synth_cli("sort", "--grammar", "classic", "--learner", "random", "--out", tmp_path / "run")
    (tmp_path / "run" / "notes.py").write_text("print('not a sort')")
    assert synth_cli("verify", tmp_path / "run", "--effort", "light")[0] == 0


def test_the_class_is_not_a_target():
    with pytest.raises(InputError, match=r"write SortTarget\(\.\.\.\)"):
        search(SortTarget)


def test_an_empty_loop_that_only_sets_its_variable_becomes_an_assignment(make, turn):
    steps = SHELL[0], "up_to: k, k - 1", "end", *SHELL[1:]
    source = finish(make(minimize="comparisons"), steps, turn).source
    assert "pass" not in source


def test_the_sort_that_is_shown_is_the_cheapest_on_the_front():
    outcome = search(SortTarget(minimize="comparisons"), evaluations=100_000)
    assert outcome.best.costs[1] == min(finding.costs[1] for finding in outcome.front)
