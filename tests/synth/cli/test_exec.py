import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest


@pytest.fixture
def run(synth_cli):
    def run(source, *flags):
        Path("p.py").write_bytes(source.encode())
        return synth_cli("exec", "p.py", *flags)

    return run


def test_a_script_runs_as_main_with_its_streams(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("é\n"))
    source = "\ufeffimport sys\r\nif __name__ == '__main__':\r\n  print(input())\r\n"
    assert run(source + "sys.stderr.write('[red]')") == (0, "é\n", "[red]")


@pytest.mark.parametrize(
    ("source", "flags", "said"),
    [
        ("1 / 0", [], "error: line 2: ZeroDivisionError"),
        ("while True: pass", ["--timeout", "0.05"], "timeout: "),
        ("bytes(10**8)", ["--memory-mb", "20"], "memory: line 2"),
        ("raise ValueError('\\x1b[2J')", [], "ValueError: \\x1b[2J"),
    ],
)
def test_a_failure_keeps_the_output_and_names_the_cause(run, source, flags, said):
    status, out, err = run("print(1)\n" + source, *flags)
    assert (status, out) == (1, "1\n")
    assert err.startswith("p.py: ")
    assert said in err


def test_json(run):
    status, out, _ = run("\nimport requests", "--json")
    result = json.loads(out)
    assert (status, result["status"], result["error"]["line"]) == (1, "rejected", 2)
    assert json.loads(run("[1, None]", "--json")[1])["value"] == [1, None]
    assert json.loads(run("{float('nan')}", "--json")[1])["value"] == "{nan}"
    assert "digits" in json.loads(run("10**9999", "--json")[1])["value"]


def test_calling_a_function(run):
    source = "def f(n, a): return n * a\nif __name__ == '__main__': print('demo')"
    assert run(source, "--call", "f", "--args", "-1, 2.5") == (0, "-2.5\n", "")


def test_output_that_the_locale_cannot_hold(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert (run("print('é')")[0], stream.buffer.getvalue()) == (0, b"\\xe9\n")


def test_a_program_cannot_drive_the_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("print('\\x1b[2J')")[1] == "\\x1b[2J\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--timeout", "0"], "timeout_s must be above 0"),
        (["--call", "f", "--args", "x +"], "Python literals"),
        (["--args", "1"], "--args needs --call"),
        (["--call", "f([1], 2)"], "write --call f --args '[1], 2'"),
        (["--modules", "not_installed"], "No module named"),
        (["--waive", "policy"], "only 'seccomp'"),
    ],
)
def test_bad_usage(run, flags, cause):
    status, out, err = run("1", *flags)
    assert (status, out) == (2, "")
    assert cause in err


def test_a_missing_file(synth_cli):
    assert synth_cli("exec", "absent.py")[0] == 2


def test_output_reaches_a_stream_that_has_no_encoding(run):
    with redirect_stdout(io.StringIO()) as stream:
        assert run("print('é')")[0] == 0
    assert stream.getvalue() == "é\n"
