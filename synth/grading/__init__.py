"""Grading generated programs against their problems' tests."""

from synth.grading.evaluation import evaluate
from synth.grading.extraction import extract_code
from synth.grading.grader import LIMITS, grade
from synth.grading.grades import Failure, Grade
from synth.grading.model import Problem
from synth.grading.problems import read_problems
from synth.grading.scores import Evaluation, pass_at_k

__all__ = [
    "LIMITS",
    "Evaluation",
    "Failure",
    "Grade",
    "Problem",
    "evaluate",
    "extract_code",
    "grade",
    "pass_at_k",
    "read_problems",
]
