"""HumanEval, and any other record whose `test` is Python."""

from synth.grading.model import Problem, as_code
from synth.support.records import Record

KEYS = ("test",)


def read(record: Record, task_id: str) -> Problem:
    return Problem(
        task_id=task_id,
        prompt=as_code(record.text("prompt", "") or record.text("complete_prompt", "")),
        test=as_code(record.text("test")),
        entry_point=record.text("entry_point", "").strip(),
        module=record.text("module", "").strip(),
        reference=reference_in(record),
        paced=is_from_evalplus(record),
    )


def reference_in(record: Record) -> str:
    texts = (record.fields.get(key) for key in ("canonical_solution", "code"))
    return as_code(next((text for text in texts if isinstance(text, str) and text.strip()), ""))


def is_from_evalplus(record: Record) -> bool:
    """EvalPlus also publishes its tests in the original formats, all around this one helper."""
    return "def assertion(out, exp, atol)" in record.text("test", "")
