"""Judging a function by what it returns."""

import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Lock
from typing import Any

from sandbox import Error, Sandbox, source_of
from synth.grading import long_json
from synth.grading.case_judge import SHOWN, CaseJudge, FailedCase, wrong_answer
from synth.grading.grades import failure_from
from synth.grading.judge import ALL_TESTS_TIME, REFERENCE_TIME, scaled
from synth.grading.model import Faulty, InputTests, Problem
from synth.grading.outline import whole_program
from synth.spec.examples import Brief
from synth.support.cache import cached
from synth.verification.calling import Reply, call_each
from synth.verification.inside import calls

VALUE_KB = 2**19

_wide = Brief()
_wide.maxlist = _wide.maxtuple = _wide.maxdict = _wide.maxset = 30
_wide.maxstring = _wide.maxother = _wide.maxlong = SHOWN
_brief = _wide.repr


@dataclass(frozen=True, eq=False)
class Opaque:
    """An output that is not plain data, and so equals nothing."""

    text: str
    items: list[Any] | None = None

    def __repr__(self) -> str:
        return self.text

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)  # type: ignore[arg-type]


class CallJudge(CaseJudge):
    def __init__(self, problem: Problem, cases: InputTests) -> None:
        super().__init__(problem, cases)
        self.names = (problem.entry_point,)
        self.reference = whole_program(problem.prompt, problem.reference)
        self.expected: list[Reply] = []
        self.limits_s: list[float] = []
        self._learning = Lock()

    def prepare(self, box: Sandbox) -> None:
        if self.cases.outputs is None:
            return
        try:
            for text in self.cases.inputs:
                long_json.loads(text)
            self.expected = [Reply("value", long_json.loads(text)) for text in self.cases.outputs]
        except (ValueError, RecursionError) as error:
            raise Faulty(f"a test is not JSON: {error}") from None
        self.limits_s = [box.limits.timeout_s] * self.count
        super().prepare(box)

    def run_cases(
        self, source: str, box: Sandbox, every_test: bool
    ) -> Generator[FailedCase | None, None, None]:
        for index, reply in enumerate(self._replies(source, box, every_test)):
            expected = self.expected[index]
            if "fingerprint" in (reply.kind, expected.kind) and reply.kind in calls.OUTPUTS:
                if reply[:2] == expected[:2]:
                    yield None
                    continue
                # They may still be equal by the rule, which needs the outputs themselves.
                reply = self._in_full(reply, source, box, index)
                expected = self._in_full(expected, self.reference, box, index)
            if reply.kind not in calls.OUTPUTS:
                yield _failed_call(reply, self.limits_s[index])
            elif self.is_right(box, index, wanted := _value(expected), actual := _value(reply)):
                yield None
            else:
                yield wrong_answer(wanted, actual, (_brief(wanted), _brief(actual)))

    def is_right(self, box: Sandbox, index: int, expected: Any, actual: Any) -> bool:
        if self.cases.checker and isinstance(actual, Opaque):
            return False
        return super().is_right(box, index, expected, actual)

    def checker_input(self, index: int) -> Any:
        return long_json.loads(self.cases.inputs[index])

    def _replies(self, source: str, box: Sandbox, every_test: bool) -> Iterator[Reply]:
        """The base tests come first and alone, so that failing them costs little."""
        for start, end in pairwise(sorted({0, self.cases.base or 0, self.count})):
            with self._learning:
                if len(self.expected) < end:
                    self._learn(box, start, end)
            replies = self._call(
                source, box, start, self.limits_s[start:end], every_test=every_test
            )
            yield from replies
            if len(replies) < end - start:
                return

    def _learn(self, box: Sandbox, start: int, end: int) -> None:
        """Take these expected outputs, and their time limits, from the reference."""
        limit_s = box.limits.timeout_s
        limits_s = [ALL_TESTS_TIME * limit_s] * (end - start)
        stored = cached(
            "outputs",
            (self.problem.digest, start, sys.version, source_of(calls)),
            lambda: [*map(list, self._call(self.reference, box, start, limits_s))],
            keep=lambda replies: replies[-1][0] in calls.OUTPUTS,
        )
        replies = [Reply(*reply) for reply in stored]
        if replies[-1].kind not in calls.OUTPUTS:
            detail = _failed_call(replies[-1], limits_s[0]).failure.detail
            raise Faulty(f"its reference fails: test {start + len(replies)}: {detail}")
        least_s = max(min(limit_s, 1), limit_s / 3)  # EvalPlus's second, by default
        self.limits_s += [max(least_s, REFERENCE_TIME * reply.cpu_s) for reply in replies]
        self.expected += replies

    def _in_full(self, reply: Reply, source: str, box: Sandbox, index: int) -> Reply:
        if reply.kind != "fingerprint":
            return reply
        return self._call(source, box, index, [self.limits_s[index]], in_full=True)[0]

    def _call(
        self,
        source: str,
        box: Sandbox,
        start: int,
        limits_s: list[float],
        *,
        every_test: bool = False,
        in_full: bool = False,
    ) -> list[Reply]:
        """Make one call for each limit, from this case on."""
        times = ALL_TESTS_TIME if self.problem.paced else 2 * len(limits_s) + 1
        limits = replace(scaled(box.limits, self.problem, times), value_kb=VALUE_KB)
        options: dict[str, Any] = {
            "shapes": self.cases.shapes,
            "reload": not self.problem.paced,
            "fingerprints": self.cases.outputs is None and not in_full,
            "every_test": every_test,
        }
        inputs = self.cases.inputs[start : start + len(limits_s)]
        return call_each(box, source, self.problem.entry_point, inputs, limits_s, limits, **options)


def _failed_call(reply: Reply, limit_s: float) -> FailedCase:
    error = Error(*reply.output) if reply.output else Error("Timeout", "")
    if reply.kind == "timeout":
        error = Error("Timeout", f"the call ran past its limit of {limit_s:.3g} s of CPU time")
    status = "rejected" if error.type == "PolicyError" else reply.kind
    return FailedCase(status, failure_from(status, error))


def _value(reply: Reply) -> Any:
    if reply.kind == "items":
        return Opaque(f"an iterator over {_brief(reply.output)}", reply.output)
    return reply.output if reply.kind == "value" else Opaque(str(reply.output))
