"""Sorts of records, and sorts that take a comparison function."""

import shlex

import pytest

from synth import InputError
from synth.verification import trace_picture
from synth.verification.sorts.locating.questions import Question

pytestmark = pytest.mark.usefixtures("fewer_lists", "short_profile")

BUBBLE = """
def bubble_sort(students):
    for end in range(len(students) - 1, 0, -1):
        for j in range(end):
            if students[j]["grade"] > students[j + 1]["grade"]:
                students[j], students[j + 1] = students[j + 1], students[j]
"""
MERGE = """
def merge_sort(items{parameters}):
    if len(items) < 2:
        return list(items)
    half = len(items) // 2
    left, right = merge_sort(items[:half]{passed}), merge_sort(items[half:]{passed})
    out = []
    while left and right:
        x, y = left[0], right[0]
        out.append(left.pop(0) if {take_left} else right.pop(0))
    return out + left + right
"""
STUDENT = """
from dataclasses import dataclass
@dataclass(order=True)
class Student:
    name: str
    age: int
"""
BY_AGE = """
def sort_students_by_age(students):
    for i in range(1, len(students)):
        current, j = students[i], i - 1
        while j >= 0 and students[j].age > current.age:
            students[j + 1] = students[j]
            j -= 1
        students[j + 1] = current
    return students
"""
QUICK = """
def quicksort(pairs):
    if len(pairs) < 2:
        return pairs
    _, pivot = pairs[len(pairs) // 2]
    low = [(name, score) for name, score in pairs if score < pivot]
    high = [(name, score) for name, score in pairs if score > pivot]
    return quicksort(low) + [p for p in pairs if p[1] == pivot] + quicksort(high)
"""
DECORATED = "def sort_people(people): return [p for _, p in sorted((p.age, p) for p in people)]"
COUNTING = """
def counting_sort(rows):
    buckets = [[] for _ in range(max((row["age"] for row in rows), default=0) + 1)]
    for row in rows:
        buckets[row["age"]].append(row)
    return [row for bucket in buckets for row in bucket]
"""


def merge(take_left, parameter=""):
    name = parameter.partition("=")[0]
    return MERGE.format(
        parameters=parameter and f", {parameter}", passed=name and f", {name}", take_left=take_left
    )


def answer(verify, source, question):
    """The report from the command in which the question ends."""
    _, _, spec, *flags = shlex.split(str(question)[str(question).rindex("synth verify") :])
    key = flags[flags.index("--key") + 1]
    return verify(source, function=spec.partition(":")[2], key=key, reverse="--reverse" in flags)


@pytest.mark.parametrize(
    ("source", "field", "stable"),
    [
        (BUBBLE, 'r["grade"]', True),
        (BUBBLE + "    return len(students)", 'r["grade"]', True),
        (
            "def gnome_sort(rows):\n assert all(isinstance(r, dict) and 'age' in r for r in rows)\n"
            " rows.sort(key=lambda row: row['age'])",
            'r["age"]',
            True,
        ),
        (BUBBLE.replace(" > ", " >= "), 'r["grade"]', False),
        (BY_AGE, "r.age", True),
        (merge("x['id'] < y['id']"), 'r["id"]', False),
        (
            "class Job:\n def __init__(self, due): self.due = due\n" + merge("x.due <= y.due"),
            "r.due",
            True,
        ),
        (STUDENT + DECORATED, "r.age", False),
        (QUICK, "r[1]", True),
        (merge("x[-1] < y[-1]"), "r[-1]", False),
        (merge("x.get_age() - y.get_age() <= 0"), "r.get_age()", True),
        (merge("x['home']['zip'] <= y['home']['zip']"), 'r["home"]["zip"]', True),
        (merge("x.name.lower() <= y.name.lower()"), "r.name.lower()", True),
        (merge("x[field] <= y[field]", "field"), 'r["age"]', True),
        (merge("getattr(x, key) <= getattr(y, key)", "key"), "r.age", True),
        (merge("x.get(key, 0) <= y.get(key, 0)", "key='mark'"), 'r["mark"]', True),
        (merge("x[column] <= y[column]", "column"), "r[1]", True),
        ("def sort_by_score_desc(rows): rows.sort(key=lambda r: -r.score)", "r.score", True),
        (
            "import copy\ndef sort(a): return sorted(copy.deepcopy(a), key=lambda r: r[0]), 0",
            "r[0]",
            True,
        ),
        (
            "def sort(rows, reverse=False): yield from sorted(rows, key=lambda r: r.x)"
            "[:: -1 if reverse else 1]",
            "r.x",
            False,
        ),
    ],
)
def test_a_right_sort_of_records_passes(verify, source, field, stable):
    report = verify(source, profile=True)
    assert (report.verdict, report.profile.stable) == ("passed", stable)
    assert report.order.endswith(f"lambda r: {field}")
    assert report.profile.compares


@pytest.mark.parametrize(
    ("right", "old", "new", "kind"),
    [
        (BUBBLE, "1, 0, -1", "1, 1, -1", "unordered"),
        (BUBBLE, "range(end)", "range(end + 1)", "raises"),
        (
            BUBBLE,
            "students[j], students[j + 1] = students[j + 1], students[j]",
            "x, y = students[j : j + 2]; x['grade'], y['grade'] = y['grade'], x['grade']",
            "not a permutation",
        ),
        (STUDENT + BY_AGE, "j >= 0", "j > 0", "unordered"),
        (QUICK, "[p for p in pairs if p[1] == pivot]", "[(_, pivot)]", "not a permutation"),
        (QUICK, "[p for p in pairs if", "[(_, pivot) for p in pairs if", "not a permutation"),
        (
            DECORATED.replace(
                "((p.age, p) for p in people)", "([(p.age, p) for p in people], key=lambda d: d[0])"
            ),
            ", key=lambda d: d[0]",
            "",
            "raises",
        ),
        (merge("x[field] <= y[field]", "field"), " + right", "", "not a permutation"),
        (
            merge("key(x) <= key(y)", "key"),
            "key(x) <= key(y)",
            "(key(x), x) <= (key(y), y)",
            "raises",
        ),
        (merge("cmp(x, y) <= 0", "cmp"), "cmp(x, y) <= 0", "cmp(x, y) > 0", "unordered"),
        (merge("cmp(x, y) <= 0", "cmp"), "cmp(x, y) <= 0", "x <= y", "unordered"),
        (merge("not less(y, x)", "less"), "not less", "less", "unordered"),
        (merge("not less(y, x)", "less=lambda p, q: p < q"), "half:], less", "half:]", "unordered"),
    ],
)
def test_a_wrong_one_is_refuted_with_a_test_that_the_right_one_passes(
    verify, right, old, new, kind
):
    wrong = right.replace(old, new)
    report = verify(wrong)
    assert (report.verdict, report.failure.kind) == ("refuted", kind)
    with pytest.raises((AssertionError, IndexError, TypeError)):
        exec(f"{wrong}\n{report.failure.test}", {"__name__": __name__})
    if "x <= y" not in new:  # Nothing then shows which kind of function the right one takes.
        exec(f"{right}\n{report.failure.test}", {"__name__": __name__})


def test_records_cost_what_plain_elements_do(verify):
    plain = verify(BY_AGE.replace(".age", ""), profile=True).profile
    assert verify(STUDENT + BY_AGE, profile=True).profile.headline == plain.headline


def test_a_counterexample_holds_records(verify):
    report = verify(BUBBLE.replace("1, 0, -1", "1, 1, -1"))
    assert report.as_json()["counterexample"] == [{"grade": 1, "id": 1}, {"grade": 0, "id": 0}]


@pytest.mark.parametrize(
    ("source", "reason", "command"),
    [
        (BUBBLE.replace(" > ", " < "), "the other way", "--reverse --key"),
        (
            "def heap_sort(staff): staff.sort(key=lambda p: (-p.salary, p.name.lower()))",
            "several fields",
            "(-r.salary, r.name.lower())",
        ),
        (
            "def sort(rows):\n rows.sort(key=lambda r: r[0])\n rows.sort(key=lambda r: r[2])",
            "several fields",
            "(r[2], r[0])",
        ),
    ],
)
def test_an_order_that_would_be_a_guess_is_asked_about(verify, source, reason, command):
    with pytest.raises(Question, match=reason) as raised:
        verify(source)
    assert command in str(raised.value)
    assert answer(verify, source, raised.value).verdict == "passed"


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("abs(r.x)", "lambda r: abs(r.x)"),
        ("len(r['name'])", "lambda r: len(r['name'])"),
        ("r.x * r.x + r.y * r.y", "lambda r: r.x**2 + r.y**2"),
        ("(len(r.name), r.age)", "lambda r: (len(r.name), r.age)"),
    ],
)
def test_a_computed_order_is_judged_only_by_a_key_that_is_given(verify, body, key):
    source = f"def sort(rows): return sorted(rows, key=lambda r: {body})"
    with pytest.raises(Question, match="--key"):
        verify(source)
    assert verify(source, key=key).verdict == "passed"
    assert verify(source, key=key, reverse=True).verdict == "refuted"


def test_another_field_than_its_name_says_is_asked_about(verify):
    source = BY_AGE.replace(".age", ".name")
    with pytest.raises(Question, match=r"compares r\.name.*sort by r\.age") as raised:
        verify(source)
    assert answer(verify, source, raised.value).verdict == "refuted"


def test_a_wrong_tie_break_is_refuted_by_the_key_that_is_given(verify):
    source = "def sort(rows): rows.sort(key=lambda r: (r['score'], r['name']), reverse=True)"
    assert verify(source, key="lambda r: (-r['score'], r['name'])").verdict == "refuted"


def test_values_that_a_field_may_never_hold_do_not_refute(verify):
    with pytest.raises(Question, match="--elements naturals") as raised:
        verify(COUNTING)
    assert answer(verify, COUNTING, raised.value).verdict == "refuted"
    assert verify(COUNTING, elements="naturals", require="stable,nlogn").ok


@pytest.mark.parametrize(
    "source",
    [
        "def sort_by_age(rows): return [r.name for r in sorted(rows, key=lambda r: r.age)]",
        "def sort_users(users): return sorted((u for u in users if u.active), key=lambda u: u.age)",
        "class P:\n def __lt__(self, other): return True\n" + DECORATED,
        "class S:\n def __init__(self, age, rank): self.age, self.rank = age, rank\n"
        "def sort(a):\n a.sort(key=lambda s: s.age)\n for i, s in enumerate(a): s.rank = i",
        "def top_three(rows): return sorted(rows, key=lambda r: r[1])[:3]",
        "def sort(jobs): jobs.sort(key=lambda job: {'high': 0, 'low': 1}[job['priority']])",
        "def sort(rows): rows.sort(key=lambda row: [int(x) for x in row['date'].split('-')])",
    ],
)
def test_another_job_on_records_gets_no_verdict(verify, source):
    with pytest.raises(Question):
        verify(source)


@pytest.mark.parametrize(
    ("take_left", "parameter", "stable"),
    [
        ("cmp(x, y) <= 0", "cmp", True),
        ("compare(x, y) < 0", "compare", False),
        ("(cmp(x, y) != 1 if cmp else x <= y)", "cmp=None", True),
        ("not less(y, x)", "less", True),
        ("lt(x, y)", "lt", False),
        ("not cmp(x, y) or cmp(x, y) < 0", "cmp", True),
        ("not comp(x, y)", "comp", True),
        ("comp(x, y)", "comp=lambda p, q: p <= q", True),
    ],
)
def test_a_comparison_function_of_either_kind(verify, take_left, parameter, stable):
    report = verify(merge(take_left, parameter), profile=True)
    assert (report.verdict, report.profile.stable) == ("passed", stable)


@pytest.mark.parametrize(
    ("take_left", "parameter", "argument"),
    [
        ("key(x) <= key(y)", "key", "lambda r: r['age']"),
        ("key(x) <= key(y)", "key", "itemgetter(2, 0)"),
        ("x[field] <= y[field]", "field", "'name'"),
        ("cmp(x, y) <= 0", "cmp", "lambda p, q: q.age - p.age"),
        ("not less(y, x)", "less", "lambda p, q: p > q"),
        ("not comp(x, y)", "comp", "lambda p, q: p[1] > q[1]"),
    ],
)
def test_a_call_is_judged_by_the_order_that_it_passes(verify, take_left, parameter, argument):
    source, call = merge(take_left, parameter), f"merge_sort(a, {argument})"
    assert verify(source, function=call, require="stable").ok
    assert verify(source.replace(" + right", ""), function=call).verdict == "refuted"


def test_a_key_that_is_no_expression(verify):
    with pytest.raises(InputError, match="not a Python expression"):
        verify(BUBBLE, key="lambda r:")


def test_a_sort_of_records_is_traced(verify_box):
    assert trace_picture(BY_AGE, sandbox=verify_box).startswith(b"\x89PNG")
