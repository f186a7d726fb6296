"""An answer together with its problem."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from synth.grading.extraction import extract_code, extract_program, is_code
from synth.grading.model import Problem
from synth.support.records import Record

NO_ANSWER = 'a sample needs a string under "completion" or "solution"'


@dataclass(frozen=True)
class Sample:
    problem: Problem
    text: str | None
    """None if the sample holds no answer, as when generating one failed."""
    whole: bool
    """Whether the text is a whole solution, and not the continuation of the prompt."""
    extract: bool

    def program(self, names: Collection[str]) -> str | None:
        """The source to run, given the names that it has to define."""
        if self.text is None or (self.whole and (not self.extract or is_code(self.text))):
            return self.text
        prompt, cases = self.problem.prompt, self.problem.cases
        if cases and not names:
            return extract_program(self.text) if self.extract else self.text
        if cases and cases.starter:
            prompt, names = _begun(cases.starter, self.text, names), [*names, "Solution"]
        if not self.extract:
            return prompt + self.text
        return extract_code(self.text, prompt=prompt, names=names)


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


def names_an_answer(record: Record) -> bool:
    return "completion" in record.fields or "solution" in record.fields
