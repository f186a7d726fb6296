"""Sorts that take a key, or a direction."""

import pytest

from synth import InputError

pytestmark = pytest.mark.usefixtures("fewer_lists", "short_profile")

KEYED = "def merge_sort(items, key, reverse=False): return sorted(items, key=key, reverse=reverse)"


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("return sorted(a)", "sort(a, reverse=True)"),
        ("return sorted(a, key=key)", "sort(a, reverse=True)"),
        ("return sorted(a, reverse=reverse)", "sort(a, key=lambda x: x % 3)"),
        ("return sorted(map(key or int, a), reverse=reverse)", "sort(a, key=lambda x: x % 3)"),
        (
            "return sorted(a, key=key) if key else sorted(a, reverse=reverse)",
            "sort(a, key=lambda x: x % 3, reverse=True)",
        ),
    ],
)
def test_a_parameter_that_is_ignored_or_misused_refutes(verify, body, call):
    header = "def sort(a, key=None, reverse=False): "
    report = verify(header + body)
    assert (report.verdict, report.call) == ("refuted", call)
    with pytest.raises(AssertionError):
        exec(f"{header}{body}\n{report.failure.test}", {})
    exec(f"{header}return sorted(a, key=key, reverse=reverse)\n{report.failure.test}", {})


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("def sort(a, reverse=False): a.sort(reverse=reverse)", "sort(a, reverse=True)"),
        ("def sort(a, descending=True): a.sort(reverse=descending)", "sort(a)"),
        (
            "def sort(a, *, ascending=True): a.sort(reverse=not ascending)",
            "sort(a, ascending=False)",
        ),
        (
            "class S:\n def __init__(self, key=None, reverse=False): self.how = key, reverse\n"
            " def sort(self, a): a.sort(key=self.how[0], reverse=self.how[1])",
            "S(reverse=True).sort(a)",
        ),
    ],
)
def test_the_order_that_is_asked_for_is_passed_on(verify, source, call):
    report = verify(source, reverse=True)
    assert (report.verdict, report.call) == ("passed", call)


@pytest.mark.parametrize("elements", ["ints", "floats", "strings"])
def test_equal_keys_may_come_in_any_order(verify, elements):
    source = "def sort(a, key=lambda v: v): return sorted(a[::-1], key=key)"
    report = verify(source, elements=elements)
    assert (report.verdict, report.call) == ("passed", "sort(a)")
    assert report.tried[-1].check.startswith("sort(a, key=")


@pytest.mark.parametrize(
    "call",
    ["merge_sort(a, abs)", "merge_sort(a, key=lambda x: -x)", "merge_sort(a, last_digit, True)"],
)
def test_a_call_is_judged_by_its_own_key_and_order(verify, call):
    helper = "\ndef last_digit(x): return x % 10"
    assert verify(KEYED + helper, function=call).verdict == "passed"
    assert verify(KEYED.replace("key=key, ", "") + helper, function=call).verdict == "refuted"


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("sorted(a, key=key)[:: -1 if reverse else 1]", "sort(a, reverse=True)"),
        ("sorted(sorted(a), key=key, reverse=reverse)", "sort(a, key=lambda x: x % 3)"),
    ],
)
def test_stability_is_required_of_every_call(verify, body, call):
    source = f"def sort(a, key=None, reverse=False): return {body}"
    assert verify(source, require="stable").unmet["stable"].endswith(call)
    assert verify(source, function="sort(a)", require="stable").ok


def test_a_sort_by_a_key_is_profiled(verify):
    profile = verify(KEYED, function="merge_sort(a, abs)", profile=True).profile
    assert (profile.stable, profile.compares) == (True, True)


@pytest.mark.parametrize("key", ["len", "lambda x: 1 / x"])
def test_a_key_that_fails_is_not_the_sorts_fault(verify, key):
    with pytest.raises(InputError, match="does not suit ints"):
        verify(KEYED, function=f"merge_sort(a, {key})")


@pytest.mark.parametrize("default", ["None", "'age'"])
def test_a_key_that_names_a_field_is_given_one(verify, default):
    source = (
        f"def sort(a, key={default}):\n by = lambda x: x[key] if key else x\n"
        " return sorted(a, key=by)"
    )
    assert verify(source).tried[-1].check == 'sort(a, key="rank")'
    wrong = verify(source + f"[: None if key == {default} else 5]")
    assert (wrong.verdict, wrong.call) == ("refuted", 'sort(a, key="rank")')
