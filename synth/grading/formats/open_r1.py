"""Open R1's two sets: Codeforces problems, and those with `verification_info`."""

from dataclasses import replace

from synth.grading.formats.contest import contest_problem, same_tokens, same_tokens_in_any_case
from synth.grading.model import Problem
from synth.support.records import Record

KEYS = "official_tests", "verification_info"


def read(record: Record, task_id: str) -> Problem:
    official, info = (record.decoded(key) for key in KEYS)
    listed = Record({"official_tests": official}, record.place).items("official_tests")
    listed += Record(info or {}, f'{record.place}, "verification_info"').items("test_cases")
    tests = [Record(test, record.place) for test in listed]
    if any(test.text("fn_name", "") for test in tests):
        fault = 'its "test_cases" are calls; give them as "input_output" with "fn_name"'
        return replace(contest_problem(record, task_id, [], []), fault=fault)
    inputs, outputs = ([test.text(key) for test in tests] for key in ("input", "output"))
    rule = same_tokens_in_any_case if official else same_tokens
    return contest_problem(record, task_id, inputs, outputs, rule=rule)
