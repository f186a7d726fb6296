"""Synthesizing a function from examples, a reference or properties."""

from synth.targets.task.fitting import WIDEST, fit
from synth.targets.task.signature import Signature
from synth.targets.task.target import TaskTarget
from synth.targets.task.task import Task

__all__ = ["WIDEST", "Signature", "Task", "TaskTarget", "fit"]
