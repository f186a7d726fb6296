import shlex
import subprocess
import sys

from sandbox import seccomp


def test_a_missing_argument_is_explained(synth_cli):
    status, _, complaint = synth_cli("grammar")
    assert status == 2
    assert "GRAMMAR: classic, standard" in complaint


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
