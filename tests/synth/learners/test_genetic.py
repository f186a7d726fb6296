from itertools import permutations

import numpy as np
import pytest

import synth
from synth import Batch, InputError, Space
from synth.learners.genetic import Genetic
from synth.learners.knockout import Knockout
from synth.learners.operators import breeding, selection

DIGITS = Space(20, np.ones((5, 0), np.int32), sequence=False)
STEPS = Space(8, np.array([[1], [3], [4]], np.int32))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def evolve(learner, space, errors_of, generations, rng):
    learner.start(space, rng)
    for _ in range(generations):
        proposal = learner.ask(rng)
        errors = errors_of(proposal.tables).astype(np.float32)
        learner.tell(Batch(proposal.tables, -errors.sum(axis=1, dtype=float), errors), rng)
        yield proposal, errors.sum(axis=1)


def shares(parents, count):
    return np.bincount(parents.ravel(), minlength=count) / parents.size


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "selection": "tournament",
            "crossover": "uniform",
            "subpopulations": 3,
            "migrate_every": 2,
        },
        {"selection": "truncation", "mutation_rate": 0.1, "subpopulations": 3, "cull_every": 1},
        {"patience": 1, "elites": 0},
    ],
)
def test_it_keeps_the_contract(settings):
    kind = Knockout if "cull_every" in settings else Genetic
    synth.check_learner(kind(population=12, **settings), rounds=12)


@pytest.mark.parametrize("space", [DIGITS, STEPS])
@pytest.mark.parametrize("crossover", ["uniform", "one_point"])
@pytest.mark.parametrize("choice", ["tournament", "truncation", "lexicase"])
def test_it_finds_a_hidden_table_and_keeps_it(space, crossover, choice, rng):
    hidden = space.sample(1, rng)
    learner = Genetic(population=100, selection=choice, crossover=crossover, crossover_rate=0.5)
    rounds = evolve(learner, space, lambda tables: (tables != hidden).any(axis=2), 80, rng)
    bests = [errors.min() for _, errors in rounds]
    assert bests[-1] == 0
    assert bests == sorted(bests, reverse=True)


def test_tournament_odds(rng):
    parents = selection.tournament(np.array([[1.0, 3, 2]]), 20_000, rng, size=2)
    assert shares(parents, 3) == pytest.approx([1 / 9, 5 / 9, 3 / 9], abs=0.01)


def test_truncation_draws_two_distinct_parents_by_squared_lead(rng):
    scores = np.array([[10.0, 13, 11, 12, 0, 9], [5, 5, 5, 5, -1, -1], [9, 1, 1, 1, 0, 0]])
    parents = selection.truncation(scores, 20_000, rng, breeders=4, power=2)
    assert (parents[..., 0] != parents[..., 1]).all()
    first = np.array([0, 9, 1, 4, 0, 0]) / 14
    second = first * ((first / (1 - first)).sum() - first / (1 - first))
    assert shares(parents[0, :, 0], 6) == pytest.approx(first, abs=0.01)
    assert shares(parents[0, :, 1], 6) == pytest.approx(second, abs=0.01)
    assert shares(parents[1], 6) == pytest.approx([0.25] * 4 + [0] * 2, abs=0.01)
    assert shares(parents[2], 6) == pytest.approx([1 / 2] + [1 / 6] * 3 + [0] * 2, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_lexicase_odds_are_those_of_every_order_of_cases(seed):
    rng = np.random.default_rng(seed)
    errors = rng.integers(3, size=(12, 4)).astype(np.float32)
    kinds, kind_of = np.unique(errors, axis=0, return_inverse=True)
    winners = [np.lexsort(kinds.T[list(order)])[0] for order in permutations(range(4))]
    parents = selection.lexicase(errors[None], np.zeros((1, 12)), 20_000, rng)
    expected = shares(np.array(winners), len(kinds))
    assert shares(kind_of[parents], len(kinds)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("errors", [np.zeros((2, 0)), np.ones((2, 3)), np.full((2, 3), np.nan)])
def test_lexicase_leans_on_scores_when_errors_tell_nothing(errors, rng):
    parents = selection.lexicase(errors[None], np.array([[0.0, 1.0]]), 5000, rng)
    assert shares(parents, 2) == pytest.approx([0.25, 0.75], abs=0.02)


def children_of_zeros_and_ones(rng, **settings):
    learner = Genetic(population=2000, elites=0, selection="tournament", tournament=1, **settings)
    learner.start(DIGITS, rng)
    tables = np.arange(2000, dtype=np.int32).repeat(20).reshape(2000, 20, 1) % 2
    learner.tell(Batch(tables, np.zeros(2000)), rng)
    return learner.ask(rng).tables[..., 0]


@pytest.mark.parametrize(("crossover", "switches"), [("uniform", 19 / 2), ("one_point", 1)])
def test_crossovers(crossover, switches, rng):
    children = children_of_zeros_and_ones(
        rng, crossover=crossover, crossover_rate=1, mutation_rate=0
    )
    # Half of the children have parents of both kinds.
    assert np.abs(np.diff(children)).sum(axis=1).mean() == pytest.approx(switches / 2, rel=0.08)


def test_the_mutation_rate_is_the_chance_of_a_redraw(rng):
    children = children_of_zeros_and_ones(rng, crossover_rate=0, mutation_rate=0.1)
    assert (children > 1).mean() == pytest.approx(0.1 * 3 / 5, rel=0.08)


def test_a_rule_changes_exactly_the_rows_that_share_some_traits(rng):
    traits = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.int32)
    space = Space(4, np.ones((1000, 0), np.int32), sequence=False, traits=traits)
    children = np.full((500, 4, 1), -1, np.int32)
    breeding.impose_rules(children, space, 1.0, rng)
    changed = {tuple(np.flatnonzero(child >= 0)) for child in children}
    assert changed == {(0,), (1,), (2,), (3,), (0, 1), (2, 3), (0, 2), (1, 3), (0, 1, 2, 3)}
    assert all(len(set(child[child >= 0])) == 1 for child in children)


@pytest.mark.parametrize("migrate_every", [0, 1])
def test_subpopulations_meet_only_by_migration(migrate_every, rng):
    learner = Genetic(population=4, subpopulations=3, migrate_every=migrate_every, mutation_rate=0)
    learner.start(DIGITS, rng)
    tables = np.arange(3, dtype=np.int32).repeat(80).reshape(12, 20, 1)
    learner.tell(Batch(tables, np.zeros(12)), rng)
    found = [set(subpopulation.ravel()) for subpopulation in learner.ask(rng).tables.reshape(3, -1)]
    assert found == ([{0, 2}, {0, 1}, {1, 2}] if migrate_every else [{0}, {1}, {2}])


def test_a_knockout_moves_the_work_to_the_best_subpopulation_and_begins_again(rng):
    learner = Knockout(
        population=2, subpopulations=4, cull_every=1, migrate_every=0, mutation_rate=0
    )
    learner.start(DIGITS, rng)
    tables = np.array([3, 3, 0, 0, 2, 2, 1, 1], np.int32).repeat(20).reshape(8, 20, 1)
    stages = []
    for _ in range(5):
        learner.tell(Batch(tables, -1.0 * tables.sum(axis=(1, 2))), rng)
        proposal = learner.ask(rng)
        tables = proposal.tables
        stages.append((len(tables) // 2, proposal.effort))
        assert tables[0].any() == (len(stages) >= 3)  # The zeros win, and then all is new.
    assert stages == [(2, 2), (1, 4), (4, 1), (4, 1), (2, 2)]


def test_a_coarse_stage_ties_alike_rows_and_then_frees_them(rng):
    traits = np.column_stack(np.divmod(np.arange(20, dtype=np.int32), 5))
    space = Space(20, DIGITS.choices, sequence=False, traits=traits)
    learner = Knockout(population=30, subpopulations=2, cull_every=15, coarse_traits=1)
    rounds = evolve(learner, space, lambda tables: tables[..., 0] != traits[:, :1].T, 16, rng)
    *coarse, fine = [proposal.tables.reshape(2, 30, 4, 5) for proposal, _ in rounds]
    assert not np.ptp(coarse, axis=-1).any()
    assert fine[0, 0].ravel().tolist() == traits[:, 0].tolist()
    assert np.ptp(fine[1], axis=-1).any()


@pytest.mark.parametrize("damage", [lambda tables: tables + 9, lambda tables: tables[:, :, 1:]])
def test_a_damaged_checkpoint_never_reaches_the_kernels(damage, rng):
    learner = Genetic(population=4)
    learner.start(STEPS, rng)
    state = learner.snapshot()
    with pytest.raises(ValueError, match="does not fit"):
        learner.restore(state | {"tables": damage(state["tables"])})


@pytest.mark.parametrize("stale", [False, True])
def test_a_stalled_subpopulation_restarts_unless_its_scores_are_stale(stale, rng):
    learner = Genetic(population=4, patience=2, mutation_rate=0)
    learner.start(DIGITS, rng)
    for _ in range(3):
        learner.tell(Batch(np.zeros((4, 20, 1), np.int32), np.zeros(4), stale=stale), rng)
    assert learner.ask(rng).tables.any() != stale


def test_settings_that_cannot_work():
    with pytest.raises(InputError, match="elites is 5"):
        Genetic(population=5, elites=5)
    with pytest.raises(InputError, match="at most 200,000"):
        Genetic(subpopulations=1000)
    assert Genetic(selection="lexicase", improve=1).needs == ("errors", "improve")
