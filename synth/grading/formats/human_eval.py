"""HumanEval, and any other record whose `test` is Python."""

import keyword
import re

from synth.grading.model import Problem, as_code
from synth.support.records import Record

KEYS = ("test",)

_KEYWORDS = {*keyword.kwlist, *keyword.softkwlist, "type"}


def read(record: Record, task_id: str) -> Problem:
    prompt = as_code(record.text("prompt", "") or record.text("complete_prompt", ""))
    prompt, context = ("", prompt) if _is_prose(prompt) else (prompt, "")
    return Problem(
        task_id=task_id,
        prompt=prompt,
        context=context,
        test=as_code(record.text("test")),
        entry_point=record.text("entry_point", "").strip(),
        module=record.text("module", "").strip(),
        reference=reference_in(record),
        paced=is_from_evalplus(record),
    )


def _is_prose(prompt: str) -> bool:
    """No Python has two plain words in a row, so there is nothing for a completion to continue."""
    first_line = re.match(r"""(?:\s|#.*)*+([^#"'\n]*)""", prompt)  # up to any text or comment
    pairs = re.findall(r"\b([^\W\d]+) +(?=([^\W\d]+)\b)", first_line[1] if first_line else "")
    return any(map(_KEYWORDS.isdisjoint, pairs))


def reference_in(record: Record) -> str:
    texts = (record.fields.get(key) for key in ("canonical_solution", "code"))
    return as_code(next((text for text in texts if isinstance(text, str) and text.strip()), ""))


def is_from_evalplus(record: Record) -> bool:
    """EvalPlus also publishes its tests in the original formats, all around this one helper."""
    return "def assertion(out, exp, atol)" in record.text("test", "")
