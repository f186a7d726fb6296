"""Verification as one line of a test suite."""

from typing import Any

from synth.verification.sorts.report import Report
from synth.verification.sorts.verify import verify_sort
from synth.verification.sorts.wording import describe
from synth.verification.sources import Code, source_and_name


def assert_sorts(sort: Code, **options: Any) -> Report:
    """Fail the test if the sort is refuted, stalls, or does not meet a requirement.

    `sort` is a function, a `FILE[:FUNCTION]`, or source. A function is not called here: its
    source runs in the sandbox. The options are those of `verify_sort`.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    source, function = source_and_name(sort)
    report = verify_sort(source, **{"function": function, "profile": False, **options})
    if not report.ok:
        raise AssertionError(describe(report))
    return report
