"""An answer together with its problem."""

from dataclasses import dataclass

from synth.grading.extraction import extract_code, is_code
from synth.grading.harness import Harness
from synth.support.records import Record

NO_ANSWER = 'a sample needs a string under "completion" or "solution"'


@dataclass(frozen=True)
class Sample:
    harness: Harness
    text: str | None
    """None if the sample holds no answer, as when generating one failed."""
    whole: bool
    """Whether the text is a whole solution, and not the continuation of the prompt."""
    extract: bool

    def program(self) -> str | None:
        if self.text is None or (self.whole and (not self.extract or is_code(self.text))):
            return self.text
        prompt = self.harness.problem.prompt
        if not self.extract:
            return prompt + self.text
        return extract_code(self.text, prompt=prompt, names=self.harness.required)


def answer_in(record: Record) -> tuple[str | None, bool]:
    """A sample's text, and whether that is whole. "solution" wins, as in EvalPlus."""
    whole = record.has("solution")
    text = record.fields.get("solution" if whole else "completion")
    return text if isinstance(text, str) else None, whole


def names_an_answer(record: Record) -> bool:
    return "completion" in record.fields or "solution" in record.fields
