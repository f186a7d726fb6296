import errno
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

from sandbox import Sandbox, SandboxError
from synth import InputError
from synth.grading import LIMITS, evaluate, grade, pass_at_k, read_problems, running
from synth.grading.samples import Sample
from synth.support import records

SAMPLES, PROBLEMS = Path("samples.jsonl"), Path("problems.jsonl")
RESULTS, JOURNAL = Path("samples.jsonl_results.jsonl"), Path("samples.jsonl_results.jsonl.partial")
COMMAND = "eval", SAMPLES, "--problems", PROBLEMS, "--workers", 1


@pytest.fixture(autouse=True)
def _example(root, _in_scratch_folder):
    shutil.copytree(root / "examples" / "grading", ".", dirs_exist_ok=True)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def interrupt(after):
    def progress(done, total):
        if done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(SAMPLES, PROBLEMS, workers=1, progress=progress)


def test_samples_without_answers_are_told_their_keys():
    SAMPLES.write_text('{"task_id": "demo/0", "code": "pass"}')
    with pytest.raises(InputError, match=r'line 1: .* "solution", but its keys are task_id, code'):
        evaluate(SAMPLES, PROBLEMS, workers=1)


def test_swapped_files_are_pointed_out():
    with pytest.raises(InputError, match=r"line 1: .* looks like a problem"):
        evaluate(PROBLEMS, SAMPLES, workers=1)


def test_pass_at_k_is_the_share_of_draws_that_hold_a_pass():
    for passed in range(7):
        for k in range(1, 7):
            draws = [min(draw) < passed for draw in combinations(range(6), k)]
            assert pass_at_k(6, passed, k) == pytest.approx(sum(draws) / len(draws))
    assert pass_at_k(5000, 1, 2500) == 0.5


def test_results_are_human_evals_with_a_status(synth_cli):
    status, out, err = synth_cli(*COMMAND, "--k", "1,2,4", "--json")
    summary = json.loads(out)
    assert (status, summary["samples"], summary["passed"]) == (0, 6, 1)
    assert (summary["pass@1"], summary["pass@2"]) == pytest.approx((1 / 6, 1 / 3))
    assert "pass@4" not in summary
    assert "No pass@4" in err
    assert "--extract" in err
    assert summary["failures"] == {"wrong answer": 2, "IndexError": 1, "syntax error": 1}
    assert sum(summary["refusals"].values()) == 1
    results = rows(RESULTS)
    assert all(
        row.items() >= sample.items() for row, sample in zip(results, rows(SAMPLES), strict=True)
    )
    assert [(row["passed"], row["result"], row["status"]) for row in results[:4]] == [
        (True, "passed", "ok"),
        (False, "failed: ", "error"),
        (False, "failed: ", "error"),
        (False, "failed: string index out of range", "error"),
    ]
    assert results[1]["detail"] == "expected [1, 3, 6], got [0, 1, 3]"
    assert not JOURNAL.exists()


def test_extract_rescues_a_chat_reply(synth_cli):
    status, out, err = synth_cli(*COMMAND, "--extract", "--out", "out.jsonl.gz")
    assert (status, err) == (0, "")
    assert "2 of 6 samples passed" in out
    assert "Refused by the sandbox: 1" in out
    assert gzip.decompress(Path("out.jsonl.gz").read_bytes()).count(b"\n") == 6


def test_an_answers_words_cannot_drive_the_terminal(synth_cli):
    completion = "    raise type('\\x1b[2J', (Exception,), {})()"
    SAMPLES.write_text(json.dumps({"task_id": "demo/0", "completion": completion}))
    _, out, err = synth_cli(*COMMAND)
    assert "\x1b" not in out
    assert "Only 1 of 2 problems" in err


def test_files_are_read_however_they_were_saved():
    clean = [record.fields for record in records.read_records(SAMPLES)]
    clean[0]["note"] = "naïve \u2028 \x85"
    lines = "\r\n \r\n".join(json.dumps(row, ensure_ascii=False) for row in clean)
    for name, data in {
        "windows.jsonl": lines.encode("utf-8-sig"),
        "zipped.jsonl.gz": gzip.compress(lines.encode()),
        "array.json": json.dumps(clean, indent=2).encode(),
    }.items():
        Path(name).write_bytes(data)
        assert [record.fields for record in records.read_records(Path(name))] == clean


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"task_id": "demo/0", "completion": ', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("3", "expected an object"),
        ('{"completion": ""}', '"task_id" is missing'),
        ('{"task_id": "demo/7", "completion": ""}', "unknown task_id 'demo/7'"),
    ],
    ids=range(5),
)
def test_a_malformed_line_is_named_before_any_work(synth_cli, monkeypatch, line, reason):
    monkeypatch.setattr(running, "Sandbox", None)
    SAMPLES.write_text(f"{SAMPLES.read_text()}\n{line}\n")
    status, out, err = synth_cli(*COMMAND)
    assert (status, out) == (2, "")
    assert f"samples.jsonl, line 8: {reason}" in err


@pytest.mark.parametrize(
    "options",
    [
        ("--k", "0"),
        ("--k", "one"),
        ("--timeout", "0"),
        ("--out", SAMPLES),
        ("--out", PROBLEMS),
        ("--out", "."),
        ("--out", "nowhere/results.jsonl"),
    ],
)
def test_bad_options_lose_nothing(synth_cli, options):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert synth_cli(*COMMAND, *options)[:2] == (2, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_damaged_and_oversized_archives_are_refused(monkeypatch):
    monkeypatch.setattr(records, "LIMIT_MB", 1)
    whole = gzip.compress(b"a" * 2**22)
    for data, reason in [(whole, "limit of 1 MB"), (whole[:99], "cannot read"), (b"{}", "gzip")]:
        Path("a.gz").write_bytes(data)
        with pytest.raises(InputError, match=reason):
            evaluate("a.gz", PROBLEMS)


def test_a_sandbox_that_cannot_start_is_an_error(synth_cli, monkeypatch):
    monkeypatch.setattr(running, "Sandbox", Sandbox)
    monkeypatch.setattr(sys, "executable", "/nonexistent/python")
    status, out, _ = synth_cli(*COMMAND)
    assert (status, out, RESULTS.exists(), JOURNAL.exists()) == (2, "", False, False)
    with pytest.raises(SandboxError):
        grade(["pass"] * 2, PROBLEMS)


def test_an_interrupted_run_goes_on_to_the_same_results(monkeypatch):
    evaluate(SAMPLES, PROBLEMS, workers=1, out="unbroken.jsonl")
    interrupt(after=4)
    JOURNAL.write_bytes(JOURNAL.read_bytes()[:-9])  # as if killed in mid-write
    examined, grade_each = [], running.grade_each

    def listing(todo, *args, **kwargs):
        examined.extend(todo)
        return grade_each(examined, *args, **kwargs)

    monkeypatch.setattr(running, "grade_each", listing)
    assert evaluate(SAMPLES, PROBLEMS, workers=1).resumed == len(examined) == 3
    assert RESULTS.read_bytes() == Path("unbroken.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("edit", "options", "kept"),
    [
        ((SAMPLES, "return list(", "return tuple("), {}, 3),
        ((PROBLEMS, "[5, 0]", "[5, 1]"), {}, 1),
        (None, {"limits": replace(LIMITS, timeout_s=4)}, 0),
        (None, {"extract": True}, 0),
    ],
)
def test_only_verdicts_that_still_hold_are_kept(edit, options, kept):
    interrupt(after=4)
    if edit:
        path, old, new = edit
        path.write_text(path.read_text().replace(old, new))
    assert evaluate(SAMPLES, PROBLEMS, workers=1, **options).resumed == kept
    assert rows(RESULTS)[0]["passed"] == (edit is None)


@pytest.mark.parametrize("first", [None, "first.jsonl"])
def test_verdicts_follow_the_results_to_another_place(monkeypatch, first):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(InputError, match=r"No space.*--out"):
            evaluate(SAMPLES, PROBLEMS, workers=1, out=first)
    assert evaluate(SAMPLES, PROBLEMS, workers=1, out="second.jsonl").resumed == 6


def test_results_are_written_through_a_link():
    Path("kept.jsonl").write_text("stale")
    RESULTS.symlink_to("kept.jsonl")
    evaluate(SAMPLES, PROBLEMS, workers=1)
    assert (RESULTS.is_symlink(), len(rows(Path("kept.jsonl")))) == (True, 6)


@pytest.mark.parametrize("reference", ["    return 1", ""])
@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("import requests\n{test}", "cannot run: PolicyError: the module requests"),
        ("import socket\nsocket.socket()\n{test}", "cannot run: PolicyError: the module socket"),
        ("def check(candidate): candidate('a')  == 1", "check nothing"),
        ("def check(:", "are not Python"),
    ],
)
def test_tests_that_cannot_run_cost_only_their_own_problem(synth_cli, box, test, reason, reference):
    sound, broken = rows(PROBLEMS)
    broken |= {"test": test.format_map(broken), "canonical_solution": reference}
    PROBLEMS.write_text(json.dumps([sound, broken]))
    status, out, _ = synth_cli(*COMMAND, "--json")
    summary = json.loads(out)
    assert (status, summary["samples"], summary["unscored"], summary["passed"]) == (0, 3, 3, 1)
    assert reason in summary["faulty_problems"]["demo/1"]
    grades = grade(rows(SAMPLES), PROBLEMS, sandbox=box)
    causes = [each.failure and each.failure.cause for each in grades]
    assert causes == [row["cause"] for row in rows(RESULTS)]


def test_there_is_no_score_if_no_problem_can_run(synth_cli):
    problems = [row | {"test": f"import requests\n{row['test']}"} for row in rows(PROBLEMS)]
    PROBLEMS.write_text(json.dumps(problems))
    status, out, err = synth_cli(*COMMAND)
    assert (status, out, RESULTS.exists(), JOURNAL.exists()) == (2, "", False, False)
    assert "modules" in err


def test_an_error_in_reading_samples_comes_after_the_grades_before_it(box):
    def samples():
        yield from [Sample(read_problems(PROBLEMS)[0], "    return 1", False, False)] * 3
        raise OSError

    grades = running.grade_each(samples(), box, every_test=False)
    assert [next(grades).passed for _ in range(3)] == [False] * 3
    with pytest.raises(OSError):  # noqa: PT011
        next(grades)


def test_a_faulty_problem_is_named_and_counted_apart(synth_cli):
    sound, broken = rows(PROBLEMS)
    broken |= {"canonical_solution": "    return None"}
    PROBLEMS.write_text(json.dumps([sound, broken]))
    SAMPLES.write_text(SAMPLES.read_text() + '{"task_id": "demo/0", "completion": null}')
    summary = json.loads(synth_cli(*COMMAND, "--json")[1])
    assert (summary["samples"], summary["unscored"], summary["pass@1"]) == (4, 3, 1 / 4)
    assert (list(summary["faulty_problems"]), summary["failures"]["no answer"]) == (["demo/1"], 1)
    assert "demo/1: its reference fails" in synth_cli(*COMMAND)[1]


@pytest.mark.parametrize("as_array", [False, True])
def test_memory_is_flat_in_the_size_of_the_samples(as_array):
    lines = [json.dumps(rows(SAMPLES)[0] | {"raw": "🙂" + "a" * 100_000}, ensure_ascii=False)] * 200
    SAMPLES.write_text(f"[{','.join(lines)}]" if as_array else "\n".join(lines))
    tracemalloc.start()
    try:
        assert evaluate(SAMPLES, PROBLEMS, workers=1).passed == 200
        assert tracemalloc.get_traced_memory()[1] < SAMPLES.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_verdicts_survive_kill_9():
    script = (
        "import os, sys; from synth.grading import evaluate\n"
        "die = lambda done, total: done == 2 and os.kill(os.getpid(), 9)\n"
        "evaluate(*sys.argv[1:], workers=1, progress=die)"
    )
    killed = subprocess.run([sys.executable, "-c", script, SAMPLES, PROBLEMS], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert evaluate(SAMPLES, PROBLEMS, workers=1).resumed == 2


def test_two_runs_cannot_share_a_results_file():
    def progress(done, total):
        with pytest.raises(InputError, match="another evaluation"):
            evaluate(SAMPLES, PROBLEMS)

    assert evaluate(SAMPLES, PROBLEMS, workers=1, progress=progress).passed == 1


def test_a_cluster_that_loses_a_node_gives_the_local_results(two_nodes):
    lines = [
        json.dumps(row | {"completion": f"{row['completion']}\nserial = {number}"})
        for number, row in enumerate(rows(SAMPLES) * 25)
    ]
    SAMPLES.write_text("\n".join(lines))
    counts = []

    def progress(done, total):
        counts.append(done)
        if done == 1:
            two_nodes.kill_worker()

    evaluate(SAMPLES, PROBLEMS, ray=two_nodes.address, progress=progress)
    evaluate(SAMPLES, PROBLEMS, out="local.jsonl", workers=1)
    assert counts == list(range(151))
    assert RESULTS.read_bytes() == Path("local.jsonl").read_bytes()


def test_equal_samples_all_count():
    SAMPLES.write_text(SAMPLES.read_text() * 2)
    assert evaluate(SAMPLES, PROBLEMS, workers=2).passed == 2
    assert rows(RESULTS)[:6] == rows(RESULTS)[6:]


@pytest.mark.parametrize(
    ("name", "key", "tasks"),
    [
        ("HumanEval.jsonl.gz", "canonical_solution", [f"HumanEval/{n}" for n in (32, 33, 38, 50)]),
        ("mbpp.jsonl", "code", [126, 367, 533, 596, 601, 927]),
    ],
)
def test_the_awkward_public_problems(data, box, name, key, tasks):
    solutions = {r.fields["task_id"]: r.fields[key] for r in records.read_records(data / name)}
    grades = grade({task: solutions[task] for task in tasks}, data / name, sandbox=box)
    assert [g.failure for g in grades] == [None] * len(tasks)
