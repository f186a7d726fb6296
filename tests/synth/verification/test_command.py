import csv
import io
import json
import shlex
from pathlib import Path

import pytest

from sandbox import Sandbox
from synth import assert_sorts
from synth.networks.export import to_python
from synth.targets.network import read_network

GOOD = "def sort(a):\n    return sorted(a)\n"
BAD = "def sort(a):\n    return sorted(set(a))\n"
FOUR = "[(0,1),(2,3)]\n[(0,2),(1,3)]\n[(1,2)]\n"


@pytest.fixture
def run(synth_cli, fewer_lists, short_profile, verify_box, monkeypatch):
    """The command, in the session's sandbox unless it asks for another kind."""

    def sandbox(workers, modules):
        return Sandbox(workers=workers, modules=modules) if workers > 1 or modules else verify_box

    monkeypatch.setattr("synth.verification.sorts.batch.Sandbox", sandbox)
    monkeypatch.setattr(verify_box, "close", lambda: None)

    def run(*arguments, workers=1):
        return synth_cli("verify", *arguments, "--effort", "light", "--workers", workers)

    return run


@pytest.fixture
def pupils():
    Path("class/.venv").mkdir(parents=True)
    Path("class/.venv/hidden.py").write_text(GOOD)
    Path("class/ann.py").write_text(GOOD)
    Path("class/bob.py").write_text(BAD)
    Path("class/cy.py").write_bytes(b"\xff\xfe")
    Path("class/di.py").write_text("def sort(a): raise ValueError('\\x1b[2J[red]')")


def test_a_default_verification(synth_cli, root):
    status, out, _ = synth_cli("verify", root / "examples/sorts/runs.py", "--json")
    report = json.loads(out)
    assert (status, report["verdict"], report["counterexample"]) == (0, "passed", None)
    assert (report["longest"], report["profile"]["stable"]) == (4097, True)
    assert 1 < report["profile"]["times_bound"] < 1.2


def test_a_refutation_says_what_came_out_and_what_should_have(run):
    Path("a:b.py").write_bytes(("\ufeff" + BAD).replace("\n", "\r\n").encode())
    status, out, _ = run("a:b.py:sort")
    assert status == 1
    assert [" ".join(line.split()) for line in out.splitlines()] == [
        "refuted: the output loses [0]",
        "call sort(a) (returns a list)",
        "input [0, 0]",
        "output [0]",
        "expected [0, 0]",
        "test a = [0, 0]; assert list(sort(a)) == [0, 0]",
    ]


def test_json_is_strict_whatever_the_sort_returns(run):
    Path("s.py").write_text("def sort(a): return [float('nan'), b'x', {1}]")
    report = json.loads(run("s.py", "--json")[1], parse_constant=pytest.fail)
    assert report["failure"]["output"] == ["nan", "b'x'", [1]]


def test_an_unmet_requirement_fails_without_refuting(run):
    Path("s.py").write_text(GOOD)
    status, out, _ = run("s.py", "--require", "stable,in-place", "--json")
    report = json.loads(out)
    assert (status, report["verdict"], list(report["unmet"])) == (1, "passed", ["in-place"])


def test_a_sort_that_may_hang_fails_the_command_and_the_assertion(run, verify_box):
    source = "def sort(a):\n    while len(a) > 10: a *= 10**9\n    a.sort()"
    Path("s.py").write_text(source)
    status, out, _ = run("s.py")
    assert (status, out.split(":")[0]) == (1, "stalled")
    with pytest.raises(AssertionError, match="stalled"):
        assert_sorts(source, effort="light", sandbox=verify_box)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("def merge_sort(rows): return sorted(rows, key=lambda r: -r['grade'])", 0),
        ("def sort_pairs(rows): rows.sort(key=lambda r: (r[1], -r[0]))", 0),
        ("def sort_pairs(rows): rows[1:] = sorted(rows[1:], key=lambda r: -r[1])", 1),
        ("def sort_descending(a): a.sort(reverse=True)", 0),
        ("def sort_words(a): return sorted(w.strip('!') for w in a)", 0),
        ("def heap_sort(a): a.sort()\ndef shell_sort(a): pass", 0),
        ("def zany_sort(a): return sorted(set(a))", 1),
    ],
)
def test_the_command_that_is_shown_gives_a_verdict(run, source, status):
    Path("my work.py").write_text(source)
    first, _, err = run("my work.py")
    assert first == 2
    assert run(*shlex.split(err.rpartition("synth verify")[2]))[0] == status


def test_no_file_stops_a_batch(run, pupils):
    status, out, _ = run("class", "missing.py", "--json", workers=2)
    batch = json.loads(out)
    assert status == 2
    assert [row["verdict"] for row in batch["files"]] == [
        "passed",
        "refuted",
        None,
        "refuted",
        None,
    ]
    assert "UTF-8" in batch["files"][2]["error"]
    assert (batch["passed"], batch["refuted"], batch["error"]) == (1, 2, 2)


def test_a_table_has_one_line_for_each_file(run, pupils):
    lines = run("class")[1].splitlines()
    assert [line.split()[1] for line in lines[1:5]] == ["passed", "refuted", "error", "refuted"]
    assert "only calls sorted" in lines[1]
    assert lines[4].endswith(r"\x1b[2J[red]")


def test_csv_cells_are_not_formulas(run):
    Path("=1+1.py").write_text(BAD)
    status, out, _ = run("=1+1.py", "--csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (status, row["file"], row["counterexample"]) == (1, "'=1+1.py", "[0, 0]")


def test_pictures_are_written(run, root):
    assert run(root / "examples/sorts/quick.py", "--plot", "p.PNG", "--trace", "t.svg")[0] == 0
    assert Path("p.PNG").read_bytes().startswith(b"\x89PNG")
    assert b"<svg" in Path("t.svg").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "name a file"),
        (["missing.py"], "cannot read missing.py"),
        (["s.py"], "s.py: the sandbox refuses it: line 1"),
        (["s.py:srot"], "did you mean 'sort'"),
        (["s.py", "--require", "stabel"], "did you mean 'stable'"),
        (["s.py", "--plot", "s.py"], "must end in .png"),
        (["s.py", "s.py", "--trace", "t.png"], "name one file"),
        (["s.py", "--csv", "--json"], "choose one"),
    ],
)
def test_bad_input(run, arguments, reason):
    Path("s.py").write_text("import requests\ndef sort(a): requests.get(a)")
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert reason in err


@pytest.mark.parametrize("form", [str, lambda text: to_python(read_network(text))])
def test_networks_are_proved_or_refuted(verify, form):
    assert verify(form(FOUR)).verdict == "proved"
    failure = verify(form(FOUR.replace("[(1,2)]", ""))).failure
    assert len(failure.input) == 4
    assert failure.output == [0, 1, 0, 1]


def test_an_export_that_was_tampered_with_is_not_proved(verify):
    source = to_python(read_network(FOUR)).replace("x1, x2 = x2, x1", "x1, x2 = x2, x2")
    assert verify(source).verdict == "refuted"


def descending(a):
    return sorted(a, reverse=True)


def test_the_assertion(root, verify_box, fewer_lists):
    def local(a):
        return descending(a)[::-1]

    options = {"effort": "light", "sandbox": verify_box}
    assert assert_sorts(local, **options).function == "local"
    assert assert_sorts(root / "examples/sorts/shell.py", **options).function == "shell_sort"
    with pytest.raises(AssertionError, match=r"input +\[0, 1\]"):
        assert_sorts(descending, **options)
    with pytest.raises(AssertionError, match=r"unmet +in-place"):
        assert_sorts(GOOD, require="in-place", **options)


def test_a_row_carries_the_notes_that_a_marker_needs(run):
    Path("down.py").write_text("def sort(a): a.sort(reverse=True)")
    Path("helped.py").write_text(
        "def sort(a):\n m = len(a) // 2\n return sorted(sort(a[:m]) + sort(a[m:])) if m else a"
    )
    _, out, _ = run("down.py", "helped.py", "--csv")
    assert "pass --reverse" in out
    assert "calls sorted or list.sort along the way" in out


def test_a_sort_may_be_given_numpy(run):
    Path("sort.py").write_text("import numpy as np\ndef sort(a): return np.sort(a).tolist()")
    assert run("sort.py", "--elements", "naturals")[0] == 0
    assert run("sort.py", "--elements", "naturals", "--modules", "numpy")[0] == 0
