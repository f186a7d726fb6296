"""The commands that look at a policy, and the Gymnasium environment."""

import ast
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

import robby
import synth


def test_robby_uses_only_synths_public_names(root):
    taken = set()
    for path in (root / "robby").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("synth"):
                assert node.module == "synth", path
                taken |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("synth") for alias in node.names), path
    assert "Batch" in taken
    assert taken <= set(synth.__all__)


def test_help_and_converting_do_not_load_numba():
    code = """
import robby.cli.train, robby.cli.score, sys
robby.render(robby.load_policy("G"))
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("start", ["corner", "south-west", "random"])
def test_watch_follows_robby_in_a_world_larger_than_the_terminal(robby_cli, monkeypatch, start):
    terminal = Console(force_terminal=True, color_system=None, width=60, height=12)
    monkeypatch.setattr("robby.cli.watch.results", terminal)
    world = "--width", 200, "--height", 200, "--start", start, "--steps", 1
    _, shown, _ = robby_cli("watch", "G", "--fps", 1000, *world)
    assert "step 1 " in shown
    assert "R" in shown or "@" in shown


def test_score(robby_cli):
    status, out, _ = robby_cli("score", "G", "--start", "corner", "--worlds", 20_000, "--json")
    result = json.loads(out)
    assert (status, set(result)) == (0, {"score", "stderr", "worlds", "seconds"})
    assert result["score"] == pytest.approx(483, abs=2)
    status, out, _ = robby_cli("score", "G", "--start", "corner", "--worlds", 20_000)
    assert f"{result['score']:.2f} ± {result['stderr']:.2f} on 20,000 worlds" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score H", "published policy (M, G, kuo)"),
        ("score G --worlds 0", "worlds is 0"),
        ("score G --seed -1", "seed is -1"),
        ("score G --workers -1", "workers"),
        ("score G --density 2", "density is 2"),
        ("score .", "cannot read best.py"),
        ("watch G --fps 0", "fps is 0"),
        ("watch G --gif missing/g.gif", "cannot write"),
        ("explain G --worlds 1", "worlds is 1"),
        ("train --memory 0", "memory is 0"),
        ("train --actions none.toml", "cannot read none.toml"),
    ],
)
def test_bad_input(robby_cli, arguments, message):
    status, out, err = robby_cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("form", ["kuo", "netlogo", "python", "json"])
def test_convert(robby_cli, g, form):
    Path("converted").write_text(robby_cli("convert", "G", "--to", form)[1], encoding="utf-8")
    loaded = robby.load_policy("converted", encoding="kuo" if form == "kuo" else None)
    assert (loaded.table == g.table).all()


def test_watch_prints_the_ends_of_an_episode(robby_cli):
    _, out, _ = robby_cli(
        "watch", "kuo", "--width", 3, "--height", 1, "--density", 1, "--start", "corner"
    )
    assert out.startswith("@ o o\nstep 0  score 0  cans left 3\n\n")
    assert out.endswith("cans left 0\n")


def test_watch_animates_on_a_terminal(robby_cli, monkeypatch):
    monkeypatch.setattr("robby.cli.watch.results", Console(force_terminal=True, _environ={}))
    _, out, _ = robby_cli("watch", "G", "--steps", 3, "--fps", 1000)
    assert all(f"step {step}" in out for step in range(4))


@pytest.mark.parametrize(("steps", "frames"), [(20, 21), (1001, 334)])
def test_watch_writes_a_gif(robby_cli, steps, frames):
    assert robby_cli("watch", "G", "--steps", steps, "--width", 2, "--gif", "g.gif")[0] == 0
    with Image.open("g.gif") as image:
        assert image.n_frames == frames


def test_g_leaves_markers_and_m_does_not(robby_cli):
    def explained(name):
        return json.loads(
            robby_cli("explain", name, "--start", "corner", "--worlds", 1000, "--json")[1]
        )

    markers = explained("G")["markers"]
    assert markers["used"]
    assert markers["left"] > markers["fetched"] > 0.9 * markers["left"]
    assert explained("M")["markers"] == {
        "used": False,
        "left": 0,
        "fetched": 0,
        "loss": {"points": 0, "stderr": 0},
    }
    assert "Markers: yes" in robby_cli("explain", "G", "--worlds", 500)[1]


def test_rules_are_counted_and_priced():
    source = "def act(n, e, s, w, here): return 'pick_up' if here == 'can' else 'east'"
    policy = robby.load_policy(source, width=4, height=1, density=1.0, steps=10, start="corner")
    explanation = robby.explain(policy, worlds=10)
    assert explanation.score == 4 * 10 - 3 * 5
    uses = [(use.action, use.fires, use.loss.points) for use in explanation.rules]
    # Without `east` he stays after one can. Without `pick_up` he walks into the wall 7 times.
    assert uses == [("east", 6, 25 - 10), ("pick_up", 4, 25 + 35)]


def test_explain_with_memory_and_without_stay(random_policy):
    alphabet = robby.Alphabet({"grab": "pick_up, east", "wander": "north | south | west"})
    policy = random_policy(alphabet=alphabet, memory=2, world=robby.World(steps=20))
    explanation = robby.explain(policy, worlds=100)
    assert sum(use.fires for use in explanation.rules) == pytest.approx(20)
    assert sum(use.loss is None for use in explanation.rules) == 2
    assert explanation.markers.loss is None


def test_the_gymnasium_environment(g):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make("robby.gym:Robby-v0").unwrapped)
    world = replace(g.world, start="corner")
    env, totals = gymnasium.make("Robby-v0", world=world), []
    for seed in range(20):
        situation, _ = env.reset(seed=seed)
        rewards, truncated = [], False
        while not truncated:
            situation, reward, _, truncated, info = env.step(g.choices[0, situation, 0])
            rewards.append(reward)
        assert (len(rewards), sum(rewards)) == (200, info["score"])
        totals.append(info["score"])
    assert np.mean(totals) == pytest.approx(483, abs=40)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(("name", "least"), [("best", 488), ("corner", 486), ("memory", 494)])
def test_the_example_policies(root, name, least):
    policy = robby.load_policy(root / "examples" / "robby" / f"{name}.py")
    assert policy.score(worlds=100_000).score > least


def test_the_example_actions(root):
    assert "grab_east" in robby.Alphabet.read(root / "examples" / "robby" / "actions.toml").names
