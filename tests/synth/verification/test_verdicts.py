import subprocess
import sys
from dataclasses import astuple, replace
from textwrap import dedent

import pytest

from benchmarks.verifying import FAULTS, faulty_source
from sandbox import Sandbox
from synth import InputError
from synth.verification import Refutation, Report, describe
from synth.verification.sorts.inputs import EFFORTS
from synth.verification.sorts.locating.locate import locate

HYBRID = """
    def sort(a):
        if len(a) <= 40:
            return sorted(a)
        left, right = sort(a[:20]), sort(a[20:])
        out, i, j = [], 0, 0
        while i < len(left) and j < len(right):
            if left[i] < right[j]:
                out.append(left[i])
                i += 1
            elif right[j] < left[i]:
                out.append(right[j])
                j += 1
            else:
                out.append(left[i])
        return out + left[i:] + right[j:]
"""


@pytest.fixture
def less_patience(monkeypatch):
    """A tenth of the steps, all of which a sort that hangs would use."""
    for name, effort in EFFORTS.items():
        less = replace(effort, steps=effort.steps // 10, patience_steps=effort.patience_steps // 10)
        monkeypatch.setitem(EFFORTS, name, less)
    monkeypatch.setattr("synth.verification.sorts.examine.WATCH_S", 0.05)


def fails_in_cpython(source, report):
    script = f"{dedent(source)}\n{report.failure.test}"
    done = subprocess.run([sys.executable, "-IS", "-c", script], capture_output=True, text=True)
    assert "SyntaxError" not in done.stderr
    assert "NameError" not in done.stderr
    return done.returncode == 1


@pytest.mark.parametrize("name", FAULTS)
def test_known_faults_get_their_smallest_input_and_a_test_that_fails(verify, name):
    source = faulty_source(name)
    effort = "full" if name == "deep_recursion" else "light"
    report = verify(source, effort=effort, seed=3)
    assert FAULTS[name](report), report
    if name not in ("cubic", "stuck_on_ties"):
        assert fails_in_cpython(source, report)


def test_the_regression_test_passes_once_the_sort_is_mended(verify):
    source = faulty_source("loses_ties")
    test = verify(source).failure.test
    exec(source.replace("pivot, *", "*[pivot] * a.count(pivot), *") + test, {})


@pytest.mark.parametrize(
    ("body", "kind", "smallest"),
    [
        ("return a", "unordered", [1, 0]),
        ("return sorted(set(a))", "not a permutation", [0, 0]),
        ("return [0] * len(a)", "not a permutation", [1]),
        ("return sorted(a) if len(a) != 1 else None", "not a list", [0]),
        ("a.sort(); return a[1:]", "not a permutation", [0]),
        ("return sorted(a, key=abs)", "unordered", [-1, 0]),
        ("return sorted(a, key=str)", "unordered", [-2, -1]),
        ("return [x for x in sorted(a) if x < 10**9]", "not a permutation", [10**9]),
        ("return sorted(a) if len(a) < 3 else exit()", "raises", [0, 0, 0]),
        ("return sorted(a)[:200]", "not a permutation", [0] * 201),
        ("return sorted(a) if len(a) != 97 else a[:1]", "not a permutation", None),
        ("a.sort(); return a if len(a) < 2 else [0] * 10**12", "memory", [0, 0]),
        ("a.sort(); [0 for _ in range(10**12 * (len(a) == 2))]", "timeout", [0, 0]),
    ],
)
def test_kinds_of_failure(verify, less_patience, body, kind, smallest):
    report = verify(f"def sort(a): {body}", effort="light" if smallest else "full")
    assert (report.verdict, report.failure.kind) == ("refuted", kind)
    assert report.counterexample == (smallest or [0] * 97)


@pytest.mark.parametrize("base", ["object", "int", "list"])
def test_output_that_claims_to_equal_everything_is_refuted(verify, base):
    result = "Liar()" if base == "list" else "[Liar() for _ in a]"
    report = verify(f"""
        class Liar({base}):
            def __eq__(self, other): return True
            def __ne__(self, other): return False
        def sort(a): return {result}
    """)
    assert report.verdict == "refuted"


def test_a_result_that_the_next_call_overwrites(verify):
    source = """
        BUFFER = []
        def sort(a):
            BUFFER[:] = sorted(a)
            return BUFFER
    """
    report = verify(source)
    assert report.failure.kind == "interference"
    assert fails_in_cpython(source, report)


def test_state_that_takes_many_calls_to_go_wrong(verify):
    source = """
        calls = 0
        def sort(a):
            global calls
            calls += 1
            return sorted(a) if calls < 12 else None
    """
    report = verify(source)
    assert (report.failure.kind, len(report.failure.earlier)) == ("interference", 11)
    assert fails_in_cpython(source, report)


def test_a_fault_that_depends_on_luck_is_not_blamed_on_earlier_calls(verify):
    report = verify("""
        import random
        def sort(a):
            return sorted(a) if random.random() < 0.7 else a
    """)
    assert (report.failure.kind, report.counterexample) == ("unordered", [1, 0])


def test_a_loop_that_repeats_its_state_refutes_at_any_length(verify):
    report = verify(HYBRID)
    assert (report.failure.kind, len(report.counterexample)) == ("endless", 41)
    assert "line 7" in report.failure.message


def test_a_long_list_that_suddenly_does_not_finish_has_not_passed(verify, less_patience):
    report = verify("""
        def sort(a):
            turns = 0
            while len(a) == 65 and turns < 10**9:
                turns += 1
            return sorted(a)
    """)
    assert (report.verdict, report.stalled_on, report.ok) == ("stalled", 65, False)


@pytest.mark.parametrize(
    "stuck",
    ["left.insert(i, right[0]); i += 1", "left += [0] * 10**9"],
)
def test_a_merge_that_never_ends_past_its_cutoff_stalls(verify, less_patience, stuck):
    report = verify(
        f"""
        def merge_sort(a):
            if len(a) <= 10:
                return sorted(a)
            left, right, i = merge_sort(a[:5]), merge_sort(a[5:]), 0
            while i < len(left):
                {stuck}
            return left
    """,
        effort="full",
    )
    assert (report.verdict, len(report.counterexample), report.ok) == ("stalled", 11, False)


def test_a_hang_that_takes_earlier_calls_is_no_pass(verify, less_patience):
    report = verify("""
        seen = []
        def sort(a):
            seen.append(0)
            for _ in range(10**12 if len(a) == 8 and len(seen) > 3 else 0):
                pass
            return sorted(a)
    """)
    assert (report.verdict, report.stalled_on) == ("stalled", 8)


def test_a_sort_that_is_only_slow_passes(verify, less_patience):
    report = verify("""
        def stooge_sort(a, lo, hi):
            if lo < hi and a[hi] < a[lo]:
                a[lo], a[hi] = a[hi], a[lo]
            if (third := (hi - lo + 1) // 3) > 0:
                stooge_sort(a, lo, hi - third)
                stooge_sort(a, lo + third, hi)
                stooge_sort(a, lo, hi - third)
    """)
    assert report.verdict == "passed"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return sorted(a) + [0] * 100", "the output gains [0] * 100"),
        ("return sorted(a) + [0] * 10**5", "the output has more than 1,000 elements"),
        ("raise ValueError('no ' * 9000)", "no no ..."),
        ("return 'x' * 30000", "xxx ..., not a list"),
    ],
)
def test_a_refutation_is_true_and_short(verify, body, message):
    report = verify(f"def sort(a): {body}")
    assert report.failure.message.endswith(message)
    assert len(describe(report)) < 4000


def test_long_inputs_and_many_calls_are_cut_where_they_are_shown():
    values = [place * place for place in range(2000)]
    failure = Refutation("unordered", "", values, values, values, (values,) * 900, f"a = {values}")
    text = describe(Report("refuted", "", failure=failure))
    assert len(text) < 4000
    assert all(mark in text for mark in ("... (2,000 elements)", "896 more", "--json has it"))


def test_a_tiny_list_is_retried_with_a_larger_limit(verify, less_patience):
    report = verify("""
        def sort(a):
            for _ in range(300_000 if a == [1, 1, 0] else 0):
                pass
            return sorted(a)
    """)
    assert report.verdict == "passed"
    assert "every ordering of up to 2," in report.summary


def test_a_sort_cannot_swallow_its_limit(verify, less_patience):
    report = verify("""
        def sort(a):
            try:
                for _ in range(10**12 if len(a) == 3 else 0):
                    pass
            except BaseException:
                pass
            return sorted(a)
    """)
    assert (report.failure.kind, report.counterexample) == ("timeout", [0, 0, 0])


@pytest.mark.parametrize(
    ("prelude", "depth", "verdict"),
    [("", 990, "passed"), ("", 1001, "refuted"), ("sys.setrecursionlimit(5000)", 3000, "passed")],
)
def test_the_recursion_limit_is_cpythons(verify, prelude, depth, verdict):
    report = verify(f"""
        import sys
        {prelude}
        def dive(depth): return depth and dive(depth - 1)
        def sort(a):
            dive({depth} if len(a) == 66 else 0)
            return sorted(a)
    """)
    assert report.verdict == verdict


@pytest.mark.parametrize(
    ("elements", "body", "smallest"),
    [
        ("naturals", "return [x for x in sorted(a) if 0 <= x <= 1000]", None),
        ("naturals", "return [x for x in sorted(a) if x < 1000]", [1000]),
        ("floats", "return sorted(a)", None),
        ("floats", "return sorted(a, key=int)", [0.5, 0.0]),
        ("floats", "return [x for x in sorted(a) if x < float('inf')]", [float("inf")]),
        ("strings", "return sorted(a)", None),
        ("strings", "return sorted(a, key=str.lower)", ["a", "A"]),
        ("strings", "return sorted(a, key=lambda s: s[0])", [""]),
    ],
)
def test_elements(verify, elements, body, smallest):
    source = f"def sort(a): {body}"
    report = verify(source, elements=elements)
    assert report.counterexample == smallest
    assert smallest is None or fails_in_cpython(source, report)


def test_reverse(verify):
    source = "def sort(a): a.sort(reverse=True)"
    assert verify(source, reverse=True).verdict == "passed"
    report = verify(source)
    assert report.counterexample == [0, 1]
    assert "--reverse" in report.notes[0]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x = 1\n\n\ndef sort(a):\n    return open('f')", "line 5.*open"),
        ("import os\ndef sort(a): return os.listdir() and sorted(a)", "line 2.*os"),
        ("import glob\ndef tidy(a): return glob.glob('*') and sorted(a)", "line 2.*glob"),
        ("import pandas as pd\ndef sort(a): return pd.unique(a)", "pandas"),
        ("import math\n\ndef sort(a):\n    setattr(math, 'pi', 3)", "line 4"),
        ("def sort(a):\n    print 'a'", "line 2: SyntaxError.*Python 2"),
        ("a = [2, 1]\nprint a", "line 2.*Python 2"),
        ("def sort(a):\n    if a <> []: a.sort()", "line 2.*Python 2"),
        ("def sort(a):\n    try: a.sort()\n    except TypeError, e: pass", "line 3.*Python 2"),
        ("def sort(a):\n    for i in xrange(2): a.sort()", "xrange.*Python 2"),
        ("def sort(a):\n    print (a", "never closed$"),
        ("def sort(a):\n    return a\0", "null bytes"),
        ("def sort(a): return " + "-" * 3000 + "a", "nested"),
        ("def sort(a): return a" + " + a" * 600, "nested"),
    ],
    ids=lambda text: text[:30],
)
def test_source_that_cannot_run_is_an_error_and_not_a_refutation(verify, source, reason):
    with pytest.raises(InputError, match=reason):
        verify(source)


@pytest.mark.parametrize("option", ["elements", "effort", "require"])
def test_unknown_options(verify, option):
    with pytest.raises(InputError, match="unknown"):
        verify("def sort(a): a.sort()", **{option: "other"})


@pytest.mark.parametrize("name", ["sorts/merge", "faulty_sorts/short_comb"])
def test_a_report_is_the_same_on_any_number_of_workers(verify, root, short_profile, name):
    source = (root / "examples" / f"{name}.py").read_text()
    with Sandbox(workers=3) as box:
        assert verify(source, sandbox=box, profile=True) == verify(source, profile=True)


def test_a_files_name_in_place_of_its_text_is_pointed_out(verify):
    with pytest.raises(InputError, match="is the name of a file"):
        verify("sorts/merge.py")


def test_the_test_for_a_fault_of_chance_fails_every_time(verify):
    source = "import random\ndef sort(a): return sorted(a, reverse=random.random() < 0.2)"
    test = verify(source).failure.test
    for seed in range(20):
        with pytest.raises(AssertionError):
            exec(f"{source}\nrandom.seed({seed})\n{test}", {})


def test_a_sorts_own_exception_is_its_fault_whatever_its_name(verify):
    report = verify("class PolicyError(Exception): pass\ndef sort(a): raise PolicyError")
    assert (report.verdict, report.failure.kind) == ("refuted", "raises")


def test_the_call_that_ends_its_job_is_found_and_others_go_unannounced(verify_box, monkeypatch):
    source = "def sort(a):\n    sum(range(10**12 * (len(a) == 6)))\n    return sorted(a)"
    run, results = verify_box.run, []
    with locate(source, seed=0, sandbox=verify_box) as found:
        monkeypatch.setattr(verify_box, "run", lambda job: results.append(run(job)) or results[-1])
        assert found.subject.run([[1], [2, 1]], steps=1000, cpu_s=1).done == 2
        assert [result.reports for result in results] == [()]
        stuck = found.subject.run([[1], [2, 1], [0] * 6, [3]], steps=1000, cpu_s=0.05)
    assert (stuck.done, stuck.fault) == (2, "timeout")


def test_light_effort_has_no_more_of_anything_than_full():
    light, full = astuple(EFFORTS["light"]), astuple(EFFORTS["full"])
    assert all(less <= more for less, more in zip(light, full, strict=True))
