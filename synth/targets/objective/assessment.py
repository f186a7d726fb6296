"""The last look at a filled sketch: its score on unseen inputs, beside the sketch's own."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from synth.contract import Finding, Verdict
from synth.evaluator import Cases
from synth.grammar import tidy
from synth.spec.examples import Example, brief
from synth.targets.objective.workload import (
    LARGEST_OUTPUT,
    SANDBOX_COST,
    SLOWDOWN,
    SPARE_STEPS,
    Input,
    Workload,
)
from synth.targets.programs import Programs
from synth.targets.task.checking import answers

CONFIRMED_STEPS = 400_000
"""The sandbox runs the final source on as many inputs as take the sketch so many steps."""
SANDBOX_STEPS_A_SECOND = 1_000_000
"""On a slow or busy machine."""
FEWEST_FOR_A_VERDICT = 3


class Assessor:
    def __init__(self, programs: Programs, workload: Workload) -> None:
        self._programs, self._workload = programs, workload
        self._inputs = workload.held_out or workload.teaching
        self._confirmed = workload.sample(self._inputs, CONFIRMED_STEPS)
        confirming = SANDBOX_COST * sum(each.steps for each in self._confirmed)
        self.cost = workload.cost(self._inputs) + confirming
        """Of one look, in steps of the compiled path."""

    @cached_property
    def sketch_fault(self) -> str:
        """How the sketch fails as it stands, if it does."""
        inputs = [*self._workload.teaching, *self._workload.held_out]
        if not (failing := [each for each in inputs if math.isnan(each.output)]):
            return ""
        fault = self.fault(self._programs.language.render(self._workload.blank), failing[0])
        return fault + f", and it fails on {len(failing) - 1:,} more" * (len(failing) > 1)

    def finding(self, found: Finding, statements: tidy.Statements | None = None) -> Finding:
        """Refuted if it fails. The sketch takes the place of a program that does worse."""
        workload, inputs = self._workload, self._inputs
        if statements is None:
            statements = self._programs.language.statements(found.table)
        found = replace(found, source=self._programs.language.tidy_source(statements), facts={})
        outputs, to_confirm = np.split(workload.outputs_of(statements, self._cases), [len(inputs)])
        if np.isnan(outputs).any():
            fault = self.fault(found.source, inputs[np.isnan(outputs).argmax()])
        else:
            fault = self._disagreement(found.source, to_confirm)
        if fault:
            return replace(found, verdict="refuted", summary=fault)
        own, works = np.array([each.output for each in inputs]), not self.sketch_fault
        if works and found.table.any() and outputs.mean() <= own.mean():
            sketch = self.finding(replace(found, table=workload.blank, score=0.0))
            return replace(sketch, facts=sketch.facts | {"overfitted": True})

        gains, is_enough = outputs - own, len(workload.held_out) >= FEWEST_FOR_A_VERDICT
        has_error = works and is_enough
        facts = {
            "objective": f"{'maximize' if workload.sign > 0 else 'minimize'} output",
            "score": workload.sign * outputs.mean(),
            "sketch_score": workload.sign * own.mean() if works else None,
            "gain": gains.mean() if works else None,
            "gain_error": gains.std(ddof=1) / len(gains) ** 0.5 if has_error else None,
            "inputs": len(workload.teaching),
            "held_out": len(workload.held_out),
            "changed": bool(found.table.any()),
            "overfitted": False,
        }
        verdict: Verdict = "passed" if is_enough or not found.table.any() else "fits"
        return replace(found, verdict=verdict, summary=_summary(facts), facts=facts)

    @cached_property
    def _cases(self) -> Cases:
        return self._workload.cases([*self._inputs, *self._confirmed])

    def _disagreement(self, source: str, outputs: NDArray[np.float64]) -> str:
        """What is wrong, if the sandbox does not confirm these outputs."""
        inputs, outputs = self._confirmed, self._workload.sign * outputs
        answered = self._answers(source, inputs)
        for each, output, (value, fault) in zip(inputs, outputs, answered, strict=True):
            is_same = isinstance(value, int | float) and float(value) == output
            if not is_same and not math.isnan(output):  # An input that was cut short may be unfit.
                return _told(each.example, fault or f"gives {output:.17g} and then {brief(value)}")
        return ""

    def fault(self, source: str, failing: Input) -> str:
        [(value, fault)] = self._answers(source, [failing])
        is_number = isinstance(value, int | float) and abs(value) < LARGEST_OUTPUT
        what = "takes too many steps" if is_number else f"gives {brief(value)}"
        return _told(failing.example, fault or what)

    def _answers(self, source: str, inputs: Sequence[Input]) -> list[tuple[Any, str | None]]:
        steps = SLOWDOWN * max(each.steps for each in inputs) + SPARE_STEPS
        examples = [each.example for each in inputs]
        seconds = steps / SANDBOX_STEPS_A_SECOND
        return answers(self._programs.sandbox(), source, examples, seconds=seconds)


def _told(example: Example, what: str) -> str:
    return f"with the arguments from {example.place}, `solve` {what}"


def _summary(facts: dict[str, Any]) -> str:
    count = facts["held_out"] or facts["inputs"]
    inputs = f"{count:,} input{'s' * (count != 1)}"
    where = f"{inputs} that the search {'never saw' if facts['held_out'] else 'was fitted to'}"
    own = "fails" if facts["sketch_score"] is None else f"gives {rounded(facts['sketch_score'])}"
    return f"mean output {rounded(facts['score'])} on {where}; the sketch as it stands {own}"


def achieved(facts: dict[str, Any]) -> str:
    if facts.get("sketch_score") is None:
        return rounded(facts["score"]) if "score" in facts else ""
    return f"{rounded(facts['score'])}, from {rounded(facts['sketch_score'])}"


def describe(facts: dict[str, Any]) -> str:
    if "score" not in facts:
        return ""
    if facts["overfitted"]:
        return (
            "This is the sketch as it stands. What the search found was no better on those "
            "inputs. More inputs would help it to tell a gain from luck."
        )
    if not facts["changed"]:
        return "This is the sketch as it stands. The search found nothing better."
    if facts["held_out"] < FEWEST_FOR_A_VERDICT:
        return "Too few inputs were held out to tell how well it does on new ones."
    if (gain := facts["gain"]) is None:
        return ""
    share = f" ({gain / abs(facts['sketch_score']):.2%})" if facts["sketch_score"] else ""
    error = rounded(facts["gain_error"], 2)
    doubt = " That could be luck: give it more inputs." * (gain < 2 * facts["gain_error"])
    return f"Better by {rounded(gain, 4)}{share}, with a standard error of {error}.{doubt}"


def rounded(value: float, digits: int = 6) -> str:
    """To so many significant digits, and with an exponent only if it is very large or small."""
    return f"{float(f'{value:.{digits}g}'):z,.12g}"
