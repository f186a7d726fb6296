"""The fast simulator against a plain reading of the rules."""

from contextlib import closing
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robby import Alphabet, Policy, World, load_policy, record
from robby.alphabet import MOVES
from robby.simulator import Episodes
from synth import Cores, InputError


def plain_situation(world, cans, row, column):
    number = 0
    for down, right in (-1, 0), (1, 0), (0, 1), (0, -1), (0, 0):
        cell = row + down, column + right
        inside = 0 <= cell[0] < world.height and 0 <= cell[1] < world.width
        number = 3 * number + (cell in cans if inside else 2)
    return number


def plain_outcomes(world, script, cans, row, column, score):
    """Everything that may come of one action."""
    for outcome in script.split("|"):
        left, y, x, total = set(cans), row, column, score
        for step in outcome.split(","):
            if "pick_up" in step:
                total += world.can_reward if (y, x) in left else -world.miss_penalty
                left.discard((y, x))
                continue
            to = y + ("south" in step) - ("north" in step), x + ("east" in step) - ("west" in step)
            if 0 <= to[0] < world.height and 0 <= to[1] < world.width:
                y, x = to
            else:
                total -= world.wall_penalty
        yield left, y, x, total


def states_of(episodes):
    sight = episodes.look()
    cans = [set(map(tuple, np.argwhere(grid).tolist())) for grid in episodes.cans()]
    return list(zip(cans, sight.row, sight.column, sight.score, strict=True)), sight.memory


def assert_follows_the_rules(policy, key):
    world, scripts = policy.world, list(policy.alphabet.scripts.values())
    simulator = policy.simulator()
    episodes = Episodes(simulator, key, lanes=3)
    for _ in range(world.steps):
        states, memories = states_of(episodes)
        episodes.step(policy.table)
        for state, memory, after, new_memory in zip(
            states, memories, *states_of(episodes), strict=True
        ):
            action, next_memory = policy.choices[memory, plain_situation(world, *state[:3])]
            assert after in plain_outcomes(world, scripts[action], *state)
            assert new_memory == next_memory
    with closing(Cores(1)) as cores:
        scores = simulator.play(policy.table[None], key, episodes.lanes, cores)
    assert scores[0].tolist() == episodes.look().score.tolist()


worlds = st.builds(
    World,
    width=st.integers(1, 7),
    height=st.integers(1, 7),
    density=st.sampled_from([0.5, 0.2, 1.0, 0.0]),
    steps=st.integers(1, 30),
    can_reward=st.integers(0, 1000),
    miss_penalty=st.integers(0, 1000),
    wall_penalty=st.integers(0, 1000),
    start=st.sampled_from(["random", "corner", "south-west"]),
)
outcomes = st.lists(st.sampled_from([*MOVES, "pick_up"]), min_size=1, max_size=3).map(", ".join)
scripts = st.lists(outcomes, min_size=1, max_size=3).map(" | ".join)


@settings(max_examples=100)
@given(
    worlds, st.dictionaries(st.sampled_from("abc"), scripts), st.integers(1, 3), st.integers(0, 99)
)
def test_any_world_alphabet_and_memory_step_for_step(random_policy, world, extra, memory, seed):
    alphabet = Alphabet().extend(remove=["stay"], **extra)
    assert_follows_the_rules(
        random_policy(seed, world=world, alphabet=alphabet, memory=memory), seed
    )


@pytest.mark.parametrize("name", ["M", "G", "kuo"])
def test_published_policies_step_for_step(name):
    assert_follows_the_rules(load_policy(name), key=1)


def test_the_largest_grid_and_the_largest_scores():
    bumper = Policy(np.zeros((1, 243, 2), np.int32), Alphabet({"up": ", ".join(["north"] * 8)}))
    limits = {"width": 200, "height": 200, "steps": 10_000, "wall_penalty": 1000, "start": "corner"}
    assert bumper.in_world(**limits).score(worlds=2).score == -80_000_000
    assert_follows_the_rules(load_policy("kuo", width=200, height=200, steps=5), key=1)


@pytest.mark.parametrize(
    ("name", "start", "published"),
    [
        ("M", "corner", 347.3),
        ("M", "random", 343.1),
        ("G", "corner", 483.0),
        ("G", "random", 442.6),
        ("kuo", "random", 426.1),
    ],
)
def test_published_scores(name, start, published):
    score = load_policy(name, start=start).score(worlds=100_000)
    assert abs(score.score - published) < 4 * score.stderr


def test_cans_and_starts_are_uniform(g):
    simulator = g.in_world(width=4, height=3, density=0.3).simulator()
    deals = [Episodes(simulator, 7, lanes=256, number=number) for number in range(80)]
    cans = np.concatenate([deal.cans() for deal in deals])
    assert cans.mean(axis=0) == pytest.approx(0.3, abs=0.015)
    assert np.corrcoef(cans.reshape(-1, 12).T) == pytest.approx(np.eye(12), abs=0.03)
    starts = np.concatenate([4 * deal.look().row + deal.look().column for deal in deals])
    assert np.bincount(starts) / len(starts) == pytest.approx([1 / 12] * 12, abs=0.01)


@pytest.mark.parametrize(("start", "cell"), [("corner", (0, 0)), ("south-west", (2, 0))])
def test_fixed_starts(g, start, cell):
    first = next(record(g.in_world(width=4, height=3, start=start)))
    assert (first.row, first.column) == cell


def test_rolls_are_fair_and_independent_across_steps_and_worlds():
    alphabet = Alphabet({"roll": "stay | north | north, north", "other": "stay | stay"})
    world = World(width=1, height=1, steps=2, wall_penalty=1)
    policy = Policy(np.zeros((1, 243, 2), np.int32), alphabet, world)
    simulator, rolls = policy.simulator(), []
    for number in range(2000):
        episodes = Episodes(simulator, 0, lanes=3, number=number)
        episodes.step(policy.table)
        first = -episodes.look().score
        episodes.step(policy.table)
        rolls.append([*first, *-episodes.look().score - first])
    for one, other in combinations(np.array(rolls).T, 2):
        for a, b in product(range(3), repeat=2):
            assert np.mean((one == a) & (other == b)) == pytest.approx(1 / 9, abs=0.03)


def test_the_standard_error_is_the_spread_between_seeds():
    scores = [load_policy("kuo").score(worlds=300, seed=seed, workers=1) for seed in range(200)]
    spread = np.std([score.score for score in scores])
    assert spread == pytest.approx(np.mean([score.stderr for score in scores]), rel=0.15)


def test_a_score_depends_on_the_seed_and_not_the_workers(g):
    one, three = (g.score(worlds=5001, workers=workers) for workers in (1, 3))
    assert (one.score, one.stderr, one.worlds) == (three.score, three.stderr, 5001)
    assert g.score(worlds=5001, seed=1).score != one.score


def test_shared_worlds_own_worlds_and_shortfall(g):
    simulator, twins = g.simulator(), np.stack([g.table] * 2)
    with closing(Cores(2)) as cores:
        shared = simulator.play(twins, 5, 512, cores)
        own = simulator.play(twins, 5, 512, cores, shared=False)
        shortfall = simulator.play(twins, 5, 512, cores, shortfall=True)
    assert shared[0].tolist() == shared[1].tolist()
    assert own[0].tolist() != own[1].tolist()
    deals = [Episodes(simulator, 5, lanes=256, number=number) for number in (0, 1)]
    cans = np.concatenate([deal.cans().sum(axis=(1, 2)) for deal in deals])
    assert (shortfall == shared - 10 * cans).all()


@pytest.mark.parametrize("row", [(7, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_table_out_of_range_never_reaches_the_kernel(g, row):
    table = g.table
    table[5] = row
    with pytest.raises(ValueError, match="must be from 0"):
        Episodes(g.simulator(), 0).step(table)


@pytest.mark.parametrize(
    "field",
    [{"width": 0}, {"height": 201}, {"density": float("nan")}, {"steps": 1.5}, {"start": "top"}],
)
def test_a_bad_world_is_refused_by_name(field):
    with pytest.raises(InputError, match=next(iter(field))):
        World(**field)
