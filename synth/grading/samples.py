"""An answer together with its problem."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from synth.grading.extraction import extract_code, extract_program, is_code
from synth.grading.model import Problem, as_code
from synth.support.errors import InputError
from synth.support.records import Record

NO_ANSWER = 'a sample needs a string under "completion" or "solution"'


@dataclass(frozen=True)
class Sample:
    problem: Problem
    text: str | None
    """None if the sample holds no answer, as when generating one failed."""
    whole: bool = False
    """Whether the text is a whole solution, and not the continuation of the prompt."""
    extract: bool = False

    def program(self, names: Collection[str]) -> str | None:
        """The source to run, given the names that it has to define."""
        if self.text is None:
            return None
        text, prompt, cases = as_code(self.text), self.problem.prompt, self.problem.cases
        if self.whole and (not self.extract or is_code(text)):
            return text
        if cases and not names:
            return extract_program(text) if self.extract else text
        if cases and cases.starter:
            prompt, names = _begun(cases.starter, text, names), [*names, "Solution"]
        return extract_code(text, prompt=prompt, names=names) if self.extract else prompt + text


def _begun(starter: str, text: str, names: Collection[str]) -> str:
    """What goes before the text: nothing, if that defines the function itself."""
    begun = starter.rstrip(" \t") if text[:1].isspace() else starter
    name = "|".join(map(re.escape, names))
    if re.search(rf"def +(?:{name})\b", text):
        return ""
    # A body may have a variable with its function's name.
    is_body = not is_code(text) and is_code(begun + text)
    binds = re.search(rf"\b(?:{name})\b[\w ,:]*=|import .*\b(?:{name})\b", text)
    return "" if binds and not is_body else begun


def answer_in(record: Record) -> tuple[str | None, bool]:
    """A sample's text, and whether that is whole. "solution" wins, as in EvalPlus."""
    whole = record.has("solution")
    text = record.fields.get("solution" if whole else "completion")
    return text if isinstance(text, str) else None, whole


def text_of(completion: object) -> str:
    """Of a chat, all that the model said: its last word may come after its last code."""
    if isinstance(completion, str):
        return completion
    if not isinstance(completion, Sequence) or not all(isinstance(m, Mapping) for m in completion):
        raise InputError(f"a completion is text or a list of messages, not {completion!r:.80}")
    said = [m.get("content") or "" for m in completion if m.get("role") in ("assistant", None)]
    if not all(isinstance(content, str | list) for content in said):
        raise InputError('the "content" of a message is text or a list of parts')
    parts = ([content] if isinstance(content, str) else content for content in said)
    return "\n\n".join("".join(map(_text_in, each)) for each in parts)


def _text_in(part: object) -> str:
    return str(part.get("text") or "" if isinstance(part, Mapping) else part)


def names_an_answer(record: Record) -> bool:
    return "completion" in record.fields or "solution" in record.fields
