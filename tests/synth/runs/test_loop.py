import os
import signal
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import synth
from synth.runs import history

from .toys import Climber, Hill, Lock, essence


def test_counterexamples_teach_until_it_is_solved():
    outcome = synth.search(lock := Lock())
    assert (outcome.stopped, outcome.verdict, outcome.found) == ("solved", "proved", True)
    assert str(lock.secret.tolist()) in outcome.source
    assert len(outcome.counterexamples) == lock.known.sum() - 2 == len(lock.verified) - 1
    assert lock.closed
    assert outcome.run is None


def test_a_refutation_ends_the_rounds_verifying():
    events = synth.search(Lock(), settings={"population": 500}).events
    rounds = [event.evaluations for event in events if event.event == "refuted"]
    assert len(set(rounds)) == len(rounds) > 1


def test_the_seed_alone_fixes_the_result():
    first, again, other = (
        essence(synth.search(Hill(), seed=seed, workers=workers))
        for seed, workers in ((1, 1), (1, 3), (2, 1))
    )
    assert first == again != other


@pytest.mark.parametrize("islands", [1, 3])
@pytest.mark.parametrize("evaluations", [1, 19, 20, 1001])
def test_the_budget_is_kept_to_the_evaluation(evaluations, islands):
    outcome = synth.search(Hill(), evaluations=evaluations, islands=islands)
    assert (outcome.stopped, outcome.evaluations) == ("budget", evaluations)


def test_steps_of_improvement_are_kept_within_the_budget():
    class Polished(Hill):
        def improve(self, proposal, turn):
            steps = len(proposal.tables) * proposal.improve
            return replace(self.score(proposal, turn), evaluations=steps)

    class Polisher(Climber):
        needs = ("improve",)

        def ask(self, rng):
            return synth.Proposal(super().ask(rng), improve=100)

    assert synth.search(Polished(), learner=Polisher(), evaluations=2500).evaluations == 2500
    with pytest.raises(synth.InputError, match=r"Polisher needs a local improvement"):
        synth.search(Hill(), learner=Polisher())


def test_a_budget_in_time_replaces_the_default_one():
    hill = Hill()
    hill.default_evaluations = 1
    outcome = synth.search(hill, seconds=0.05)
    assert outcome.stopped == "budget"
    assert outcome.seconds >= 0.05
    assert outcome.evaluations > 1


def test_the_front_is_what_nothing_verified_beats():
    verified = []

    class Watched(Hill):
        def verify(self, table, turn):
            verified.append(self.score(synth.Proposal(table[None]), turn).costs[0])
            return super().verify(table, turn)

    outcome = synth.search(Watched())
    unbeaten = {
        tuple(mine)
        for mine in verified
        if not any((other <= mine).all() and (other < mine).any() for other in verified)
    }
    assert [finding.costs for finding in outcome.front] == sorted(unbeaten)
    assert len(unbeaten) > 3
    assert outcome.best.score == 40_000 - min(cost[1] for cost in verified)


def test_a_table_that_disappoints_is_not_verified_again():
    seen = []

    class Flattering(Hill):
        def verify(self, table, turn):
            seen.append(table.tobytes())
            return replace(super().verify(table, turn), score=0.0)

    assert synth.search(Flattering(), settings={"rate": 0}).best.score == 0
    assert len(seen) == 1


def test_with_nothing_found_the_closest_since_the_cases_changed_is_given():
    outcome = synth.search(Lock(40), learner="random", evaluations=5000, settings={"batch": 50})
    assert (outcome.found, outcome.verdict) == (False, "unverified")
    assert outcome.source.startswith("def combination")
    assert outcome.counterexamples
    assert outcome.best.score == outcome.curve[-1].leading < 0


def test_the_last_look_drops_what_it_refutes():
    plain = synth.search(Hill())

    class Strict(Hill):
        def conclude(self, finding, turn):
            verdict = "refuted" if finding.source == plain.source else "proved"
            return replace(finding, verdict=verdict)

    outcome = synth.search(Strict())
    assert outcome.verdict == "proved"
    assert outcome.best.score < plain.best.score
    assert plain.source not in [finding.source for finding in outcome.front]


@pytest.mark.parametrize(("grace", "ending"), [(1, "Stopped"), (10**6, "The budget ran out")])
def test_a_search_says_why_the_last_look_refuted_all_that_it_found(grace, ending):
    class Hopeful(Hill):
        def verify(self, table, turn):
            return replace(super().verify(table, turn), grace_rounds=grace)

        def conclude(self, finding, turn):
            refuted = replace(finding, verdict="refuted", summary="too deep")
            return finding if finding.verdict == "unverified" else refuted

    outcome = synth.search(Hopeful(), evaluations=2000)
    assert (outcome.verdict, outcome.best.summary) == ("unverified", "too deep")
    assert outcome.ending.startswith(ending)


@pytest.mark.parametrize(
    ("source", "grace", "ends"), [("a", 5, 15), ("a", 500, 100), ("b", 5, 100)]
)
def test_the_best_program_found_again_may_shorten_its_grace(source, grace, ends):
    first = synth.Finding(np.zeros((1, 1)), "a", "fits", score=1.0, grace_rounds=100)
    (record := history.History()).admit(first)
    record.rounds = 10
    record.admit(replace(first, source=source, grace_rounds=grace))
    assert (record.best, record.grace_ends) == (first, ends)


def test_a_solution_that_the_last_look_refutes_does_not_stop_the_search():
    class Doubtful(Hill):
        def verify(self, table, turn):
            return replace(super().verify(table, turn), solved=True)

        def conclude(self, finding, turn):
            return finding if turn.number >= 5 else replace(finding, verdict="refuted")

    outcome = synth.search(Doubtful())
    assert (outcome.stopped, outcome.verdict, outcome.evaluations) == ("solved", "passed", 120)


def test_until_stops_at_the_first_program_that_is_good_enough():
    outcome = synth.search(Hill(), until=lambda best: best.score > 25_000)
    assert outcome.stopped == "solved"
    assert outcome.curve[-2].verified <= 25_000 < outcome.best.score


def test_the_island_that_needs_least_work_wins_however_they_take_turns(monkeypatch):
    whole = essence(synth.search(Lock(), islands=4))
    monkeypatch.setattr("synth.runs.executors.LOCAL_SLICE_SECONDS", 0)
    assert essence(synth.search(Lock(), islands=4)) == whole
    assert whole["evaluations"] <= 4 * synth.search(Lock()).evaluations


def test_an_exhausted_learner_ends_the_search():
    class Brief(Climber):
        def tell(self, batch, rng):
            self.exhausted = True

    outcome = synth.search(Hill(), learner=Brief())
    assert (outcome.stopped, outcome.evaluations) == ("exhausted", 20)


def test_a_learner_that_needs_what_the_target_lacks_is_refused_and_leaves_no_run():
    class Picky(Climber):
        needs = ("errors",)

    with pytest.raises(synth.InputError, match="Picky needs `errors`"):
        synth.search(Hill(), learner=Picky(), out="run")
    assert synth.search(Hill(), out="run").found


def test_an_outsiders_tables_are_brought_into_range_or_refused():
    @dataclass
    class Wild(Climber):
        shape: tuple = (5, 40, 1)

        def ask(self, rng):
            return rng.integers(-(2**40), 2**40, self.shape)

    table = synth.search(Hill(), learner=Wild()).best.table
    assert table.dtype == np.int32
    assert 0 <= table.min() <= table.max() < 1000
    with pytest.raises(synth.InputError, match=r"shape \(programs, 40, 1\)"):
        synth.search(Hill(), learner=Wild(shape=(5, 40)))


def test_a_score_that_is_not_finite_is_refused():
    class Broken(Hill):
        def score(self, proposal, turn):
            return synth.Batch(proposal.tables, np.full(len(proposal.tables), np.nan))

    with pytest.raises(synth.InputError, match="finite"):
        synth.search(Broken())


@pytest.mark.parametrize(
    "option",
    [
        {"seed": -1},
        {"seconds": 0},
        {"seconds": float("nan")},
        {"seconds": float("inf")},
        {"evaluations": -5},
        {"workers": 0},
        {"islands": 10**9},
    ],
    ids=str,
)
def test_a_bad_option_is_named(option):
    with pytest.raises(synth.InputError, match=next(iter(option))):
        synth.search(Hill(), **option)


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_keeps_the_best_and_can_be_resumed(presses):
    class Pressed(Hill):
        def score(self, proposal, turn):
            for _ in range(presses * (turn.number == 30)):
                signal.raise_signal(signal.SIGINT)
            return super().score(proposal, turn)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        outcome = synth.search(Pressed(), evaluations=10**9, out="run")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert (outcome.stopped, outcome.found) == ("interrupted", True)
    assert (outcome.run / "best.py").read_text() == outcome.source

    presses, budget = 0, outcome.evaluations + 100
    resumed = synth.resume("run", target=Pressed(), evaluations=budget)
    assert essence(resumed) == essence(synth.search(Hill(), evaluations=budget))


def test_a_long_search_keeps_a_bounded_record():
    book, table = history.History(), np.zeros((1, 1), dtype=np.int32)
    for count in range(1, 20_001):
        book.evaluations = count
        book.closest = synth.Finding(table, "", "passed", score=float(count))
        book.admit(book.closest)
        book.remember(str(count))
        book.plot()
    assert (book.events[0].score, book.events[-1].score, book.curve[-1].verified) == (1, 2e4, 2e4)
    assert len(book.events) == history.KEPT_EVENTS
    assert len(book.examined) == history.KEPT_EXAMINED
    assert len(book.curve) < 1000


def test_compiling_is_announced_only_when_it_happens_and_is_not_timed(tmp_path):
    (tmp_path / "script.py").write_text(
        "import time\n"
        "from synth.support.compilation import Clock\n"
        "from synth import kernel\n"
        "@kernel\n"
        "def double(x): return 2 * x\n"
        "clock, began = Clock(), time.perf_counter()\n"
        "double(1), double(1.0)\n"
        "print(clock() < time.perf_counter() - began)\n"
    )
    cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (
        subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, env=cache)
        for _ in range(2)
    )
    assert (cold.stderr.count("Compiling"), cold.stdout, warm.stderr) == (1, "True\n", "")
