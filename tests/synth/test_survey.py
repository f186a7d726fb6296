import json
from pathlib import Path

import numpy as np
import pytest

import synth
from synth.grammar import Grammar, Language
from synth.grammar.frame import SORT
from synth.grammar.language import lengths

SLICES = """
extends = "classic"
[actions.flip]
doc = "Turn over [bold]the\\u001b[2J top."
holes = { X = "index" }
code = "a[X::-1] = a[: X + 1]"
"""


@pytest.mark.parametrize("name", ["classic", "standard", "primitive", "general"])
def test_the_built_in_grammars_are_valid_and_compiled(synth_cli, name):
    status, out, _ = synth_cli("grammar", name, "--json")
    survey = json.loads(out)
    assert status == 0
    assert {action["path"] for action in survey["actions"]} == {"compiled"}
    assert len(survey["samples"]) == 3
    assert (survey["signature"] is None) == (name != "general")


def test_it_shows_each_action_with_its_path_and_why(synth_cli):
    Path("mine.toml").write_text(SLICES)
    status, out, _ = synth_cli("grammar", "mine.toml", "--samples", 1)
    assert status == 0
    assert "swap  1 expansion, compiled" in out
    assert "flip  2 expansions, sandbox: the compiled path does not cover `a[X::-1] =" in out
    assert "Turn over [bold]the\\x1b[2J top.\n    a[X::-1] = a[: X + 1]\n  X: i, j\n" in out
    assert out.count("def sort(a):") == 1


def test_the_size_of_the_space_is_the_number_of_different_programs():
    language = Language(Grammar.load("classic"), SORT, rows=5)  # Room for three steps.
    every = np.indices([7] * 5).reshape(5, -1).T[..., None]
    counts = np.bincount(lengths(np.unique(language.normalize(every), axis=0)))
    assert list(synth.survey_grammar("classic").programs.values())[:3] == counts[1:4].tolist()


def test_a_signature_decides_which_actions_are_left():
    survey = synth.survey_grammar("general", signature="int, int -> bool")
    assert "each" in survey.left_out
    assert all(sample.startswith("def solve(k, m):") for sample in survey.samples)


def test_a_helper_named_sort_does_not_make_a_sketch_a_sort():
    helper = "def sort(a: list[int]) -> list[int]:\n    return sorted(a)\n"
    Path("mine.py").write_text(
        f"{helper}def solve(a: list[int]) -> int:\n    a = sort(a)\n    ...\n"
    )
    assert synth.survey_grammar("sketch", sketch="mine.py", samples=0).actions


def test_the_seed_chooses_the_samples():
    first, again, other = (synth.survey_grammar("classic", seed=seed).samples for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["standrad"], "did you mean 'standard'?"),
        (["gone.toml"], "cannot read gone.toml"),
        (["classic", "--samples", "1000"], "from 0 to 100"),
        (["classic", "--seed=-1"], "seed must not be negative"),
        (["general", "--signature", "text"], "a signature is written like"),
    ],
)
def test_bad_usage(synth_cli, arguments, cause):
    status, out, err = synth_cli("grammar", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


def test_a_grammar_for_sketches_is_fitted_to_each_gap(tmp_path):
    (tmp_path / "my.py").write_text("def solve(n: int) -> int:\n    ...\n    n += 1\n    ...\n")
    survey = synth.survey_grammar("sketch", sketch=tmp_path / "my.py")
    assert {"add", "add@2"} <= {action.name for action in survey.actions}
    assert "add_text" in survey.left_out
    assert {action.path for action in synth.survey_grammar("sketch").actions} == {"compiled"}
