"""CodeContests: three groups of standard input and output, compared without regard to case."""

from synth.grading.formats.contest import contest_problem, same_tokens_in_any_case
from synth.grading.model import Problem
from synth.support.records import Record

KEYS = "public_tests", "private_tests", "generated_tests"


def read(record: Record, task_id: str) -> Problem:
    inputs, outputs = list[str](), list[str]()
    for key in KEYS:
        group, place = record.decoded(key) or [], f'{record.place}, "{key}"'
        if isinstance(group, list):
            inputs += [Record(test, place).text("input") for test in group]
            outputs += [Record(test, place).text("output") for test in group]
        else:  # Hugging Face stores the group by columns.
            inputs += Record(group, place).texts("input")
            outputs += Record(group, place).texts("output")
    return contest_problem(record, task_id, inputs, outputs, rule=same_tokens_in_any_case)
