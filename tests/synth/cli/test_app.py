import subprocess
import sys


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
