"""An answer together with its problem."""

from dataclasses import dataclass

from synth.grading.extraction import extract_code, is_code
from synth.grading.harness import harness_for
from synth.grading.problems import Problem
from synth.grading.records import Record


@dataclass(frozen=True, kw_only=True)
class Sample:
    problem: Problem
    text: str
    whole: bool
    """Whether the text is a whole solution, and not the continuation of the prompt."""
    extract: bool

    def program(self) -> str:
        if self.whole and (not self.extract or is_code(self.text)):
            return self.text
        prompt = self.problem.prompt
        if not self.extract:
            return prompt + self.text
        return extract_code(self.text, prompt=prompt, names=harness_for(self.problem).required)


def sample_from(record: Record, problem: Problem, *, extract: bool) -> Sample:
    # "completion" wins, as in human-eval: a "solution" beside it may be the reference.
    key = "completion" if record.has("completion") else "solution"
    if not record.has(key):
        raise record.error('a sample needs a string under "completion" or "solution"')
    return Sample(problem=problem, text=record.text(key), whole=key == "solution", extract=extract)
