import io
import json
import shlex
import subprocess
import sys

import pytest

from sandbox import seccomp


def test_a_missing_argument_is_explained(synth_cli):
    status, _, complaint = synth_cli("grammar")
    assert status == 2
    assert "give GRAMMAR\n  GRAMMAR: A grammar file" in complaint


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("eval a.jsonl b.jsonl", "give a value for --problems\n  --problems: The problems"),
        ("sort --seed", "give a value for --seed\n  --seed: The same seed"),
        ("sort --require stable in-place", "in-place belongs to no option"),
        ("serve problems.jsonl", "`synth serve --help` lists the options"),
        ("grammar learn run --output x", "--out?\n  `synth grammar learn --help` lists"),
        (
            "exec a.py --timeout 2s",
            "--timeout takes a number, such as 2.5, not '2s'",
        ),
        ("sort --evaluations 10,000", "--evaluations takes a whole number"),
        ("network 4 --minimize width", "Choose from"),
        ("serve --workers 0", "--workers"),
        ("verify a.py --against b.py --key abs", "leave out --key: such options are for sorts"),
    ],
)
def test_bad_usage_names_the_cause_and_the_next_step(synth_cli, line, said):
    status, out, complaint = synth_cli(*line.split())
    assert (status, out) == (2, "")
    assert said in complaint


def test_help_fills_its_lines(synth_cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    _, out, _ = synth_cli("sort", "--help")
    assert out.startswith("Usage: synth sort")
    assert "archive, random or FILE.py:NAME." in out


def test_json_is_valid_where_the_locale_cannot_hold_its_text(synth_cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    synth_cli("sort", "--learner", "random", "--evaluations", 1, "--out", "é", "--json")
    stream.flush()
    assert json.loads(stream.buffer.getvalue())["run"] == "é"


def test_a_mistyped_command_gets_the_nearest(synth_cli):
    status, _, complaint = synth_cli("sotr")
    assert status == 2
    assert "did you mean 'sort'?" in complaint


def test_a_mistyped_command_imports_no_other():
    code = """
import atexit, sys, synth.cli
atexit.register(lambda: print("numpy" in sys.modules))
synth.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", code, "sotr"], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (2, b"False\n")


def test_a_machine_without_a_system_call_filter_gets_a_message(synth_cli, root, monkeypatch):
    def unavailable():
        raise seccomp.Unavailable("there is none")

    monkeypatch.setattr(seccomp, "compiled_filter", unavailable)
    grammar = root / "examples" / "grammars" / "pancake.toml"
    status, _, complaint = synth_cli("sort", "--grammar", grammar)
    assert status == 2
    assert "cannot filter system calls: there is none" in complaint


def test_a_search_that_finds_nothing_says_how_to_go_on(synth_cli):
    status, out, _ = synth_cli("sort", "--learner", "random", "--evaluations", 1, "--out", "a b")
    assert status == 1
    assert "synth resume 'a b' --seconds 60" in out


def test_the_way_to_go_on_names_the_users_python(synth_cli, root):
    task, learner = root / "examples/tasks/leaders.py", root / "examples/plugins/cross_entropy.py"
    _, out, _ = synth_cli("run", task, "--learner", f"{learner}:CrossEntropy", "--evaluations", 1)
    words = shlex.split(out.rpartition("To search on: synth ")[2])
    status, out, _ = synth_cli(*words, "--evaluations", 2)
    assert (status, "after 2 evaluations" in out) == (1, True)
