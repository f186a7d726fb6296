"""MBPP: a list of asserts, and a prompt that is prose."""

from dataclasses import replace

from synth.grading.formats import human_eval
from synth.grading.model import Problem
from synth.support.records import Record

KEYS = ("test_list",)


def read(record: Record, task_id: str) -> Problem:
    setup = [*record.texts("test_imports", []), record.text("test_setup_code", "")]
    asserts = record.texts("test_list") + record.texts("challenge_test_list", [])
    test = "\n".join([*setup, *map(str.strip, asserts), record.text("test", "")])
    prose = [str(record.fields.get(key) or "") for key in ("text", "prompt")]
    joined = Record({**record.fields, "test": test, "prompt": ""}, record.place)
    return replace(human_eval.read(joined, task_id), context="\n".join(prose + setup))
