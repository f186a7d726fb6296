"""Judging a program by what it prints."""

from collections.abc import Generator
from dataclasses import replace
from itertools import zip_longest

from sandbox import Sandbox
from synth.grading.case_judge import CaseJudge, FailedCase, wrong_answer
from synth.grading.grades import failure_from


class StreamJudge(CaseJudge):
    def run_cases(
        self, source: str, box: Sandbox, every_test: bool
    ) -> Generator[FailedCase | None, None, None]:
        inputs, outputs = self.cases.inputs, self.cases.outputs or ()
        room_kb = max(box.limits.output_kb, max(map(len, outputs)) / 256)
        limits = replace(box.limits, output_kb=min(room_kb, 2**21), value_kb=1)
        for index, result in enumerate(box.run_each(source, inputs, main=True, limits=limits)):
            if result.error:
                yield FailedCase(result.status, failure_from(result.status, result.error))
            elif self.is_right(box, index, outputs[index], result.stdout):
                yield None
            else:
                shown = self._first_difference(outputs[index], result.stdout)
                yield wrong_answer(outputs[index], result.stdout, shown)

    def _first_difference(self, expected: str, actual: str) -> tuple[str, str]:
        """The two outputs, from a little before the first token that differs."""
        wanted, given = expected.split(), actual.split()
        pairs = enumerate(zip_longest(wanted, given, fillvalue=""))
        start = max(next((at for at, pair in pairs if not self.cases.rule("", *pair)), 0) - 3, 0)
        one, other = (
            repr("... " * (start > 0) + " ".join(tokens[start : start + 20]))
            for tokens in (wanted, given)
        )
        return one, other
