"""Summing verdicts up: pass@k, and the causes of failure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, fsum
from pathlib import Path
from typing import Any

from synth.grading.grades import FAULTY, REFUSAL, Verdict
from synth.support.errors import InputError


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of a problem's samples, drawn without replacement, hold one that passed.

    It is the estimate of Chen et al., "Evaluating Large Language Models Trained on Code" (2021).
    """
    if not (1 <= k <= samples and 0 <= passed <= samples):
        raise InputError(f"pass@{k} is undefined when {passed} of {samples} samples passed")
    draws = comb(samples, k)
    return (draws - comb(samples - passed, k)) / draws


@dataclass(frozen=True, kw_only=True)
class Explored:
    """What trying the passing samples against their references changed."""

    pass_at_before: dict[int, float]
    refuted: int
    added_tests: int
    """So few catch every refuted sample."""
    unexplored: dict[str, str]
    """Why each problem could not be explored, by its id. Its samples keep their verdicts."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    samples: int
    passed: int
    problems: int
    """Those with at least one sample. pass@k is the mean over them."""
    unattempted: int
    pass_at: dict[int, float]
    """For each k asked for, unless some problem has fewer samples than that."""
    base_pass_at: dict[int, float] | None
    """The same on the base tests alone, if some problems have those, as EvalPlus's do."""
    failures: dict[str, int]
    """Samples by cause, most common first. Policy refusals are counted apart."""
    refusals: dict[str, int]
    """Samples that the sandbox refused, by reason. They count as not passed."""
    faulty_problems: dict[str, str]
    """Why each cannot judge an answer, by its id. They are in none of the counts above."""
    unscored: int
    """The samples of those problems."""
    chat_replies: int
    """Rejected samples that hold code fences or the like, and that `extract` might rescue."""
    resumed: int
    """Samples whose verdicts came from an interrupted evaluation."""
    results: Path
    explored: Explored | None = None

    def as_json(self) -> dict[str, Any]:
        def named(scores: dict[int, float]) -> dict[str, Any]:
            return {f"pass@{k}": score for k, score in scores.items()}

        base = {} if self.base_pass_at is None else {"base": named(self.base_pass_at)}
        rest = {key: value for key, value in vars(self).items() if not key.endswith("pass_at")}
        if explored := rest.pop("explored"):
            rest |= {"before": named(explored.pass_at_before), **vars(explored)}
            del rest["pass_at_before"]
        return named(self.pass_at) | base | rest | {"results": str(self.results)}


class Tally:
    def __init__(self) -> None:
        self.tried, self.right, self.failures, self.refusals = (Counter[str]() for _ in range(4))
        self.right_on_base, self.has_base = Counter[str](), False
        self.right_before = Counter[str]()
        self.faults: dict[str, str] = {}
        self.unscored = self.chat_replies = 0

    def add(self, task_id: str, verdict: Verdict) -> None:
        if verdict.cause == FAULTY:
            self.faults[task_id] = verdict.detail or ""
            self.unscored += 1
            return
        self.tried[task_id] += 1
        self.right[task_id] += verdict.passed
        self.right_on_base[task_id] += verdict.passed or bool(verdict.base_passed)
        self.has_base |= verdict.base_passed is not None
        if verdict.cause == REFUSAL:
            self.refusals[verdict.result.removeprefix("failed: ")] += 1
        elif verdict.cause:
            self.failures[verdict.cause] += 1

    def evaluation(self, k: Sequence[int], known: int, resumed: int, results: Path) -> Evaluation:
        return Evaluation(
            samples=self.tried.total(),
            passed=self.right.total(),
            problems=len(self.tried),
            unattempted=known - len(self.tried.keys() | self.faults.keys()),
            pass_at=self.scores(k, self.right),
            base_pass_at=self.scores(k, self.right_on_base) if self.has_base else None,
            failures=dict(self.failures.most_common()),
            refusals=dict(self.refusals.most_common()),
            faulty_problems=self.faults,
            unscored=self.unscored,
            chat_replies=self.chat_replies,
            resumed=resumed,
            results=results,
        )

    def scores(self, k: Sequence[int], right: Counter[str]) -> dict[int, float]:
        def mean(size: int) -> float:
            chances = [pass_at_k(count, right[task], size) for task, count in self.tried.items()]
            return fsum(chances) / len(chances)

        fewest = min(self.tried.values(), default=0)
        return {size: mean(size) for size in sorted(set(k)) if size <= fewest}
