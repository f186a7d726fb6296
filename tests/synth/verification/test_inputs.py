import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.verification import orderings
from synth.verification.sorts.domains import DOMAINS
from synth.verification.sorts.inputs import EFFORTS, plan
from synth.verification.sorts.refutation import list_literal


def test_orderings_are_counted_by_the_fubini_numbers():
    assert [len(set(orderings(n))) for n in range(7)] == [1, 1, 3, 13, 75, 541, 4683]


@pytest.mark.parametrize("name", DOMAINS)
def test_ladders_ascend(name):
    ladder = DOMAINS[name].ladder(1001)
    assert ladder == sorted(set(ladder))
    assert len(ladder) == 1001


def test_full_effort_covers_every_length_and_stays_in_its_domain():
    planned = plan(DOMAINS["naturals"], EFFORTS["full"], 0)
    checks = {name: lists() for name, lists in planned.items()}
    assert {len(values) for values in checks["shuffles"]} == set(range(7, 131))
    assert {1023, 1024, 1025, 4097} <= {len(values) for values in checks["organ pipe"]}
    seen = {value for lists in checks.values() for values in lists for value in values}
    assert seen == set(range(1001))


def test_hypothesis_ignores_local_constants_and_leaves_no_files():
    drawn = DOMAINS["ints"].specification().draw(seed=5, count=60)
    Path("constants.py").write_text(f"NUMBERS = {list(range(7000, 7100))}")
    script = (
        "import constants; from synth.verification.sorts import domains\n"
        "print(domains.DOMAINS['ints'].specification().draw(seed=5, count=60))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-B", "-c", script], text=True)
    assert elsewhere.strip() == str(drawn)
    assert [path.name for path in Path().iterdir()] == ["constants.py"]
    assert DOMAINS["ints"].specification().draw(seed=6, count=60) != drawn


def test_a_fault_that_only_hypothesis_meets_is_shrunk(verify):
    report = verify("""
        def sort(a):
            return [x for x in sorted(a) if not -250 < x < -20]
    """)
    assert (report.tried[-1].check, report.counterexample) == ("Hypothesis", [-21])


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.integers(-2, 2) | st.floats(allow_nan=False) | st.text("a'\"\\\n]é"),
            st.integers(1, 12),
        )
    ),
    st.builds(range, st.integers(-9, 9), st.integers(-20, 20), st.sampled_from([1, -1])),
)
def test_literals_evaluate_to_their_lists(runs, span):
    for values in ([value for value, count in runs for _ in range(count)], list(span)):
        assert eval(list_literal(values)) == values
