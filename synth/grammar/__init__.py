"""Grammars: actions as data, and the programs that they spell."""

from synth.grammar.frame import Frame
from synth.grammar.language import Language
from synth.grammar.model import Action, ActionError, Grammar

__all__ = ["Action", "ActionError", "Frame", "Grammar", "Language"]
