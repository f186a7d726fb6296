"""Program synthesis over grammars of Python fragments, with verification in a sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.checks import ContractError as ContractError
    from synth.checks import check_learner as check_learner
    from synth.checks import check_target as check_target
    from synth.cli.app import build_app as build_app
    from synth.cli.app import notices as notices
    from synth.cli.app import results as results
    from synth.cli.app import run_app as run_app
    from synth.cli.searching import SearchOptions as SearchOptions
    from synth.compiled import Cores as Cores
    from synth.compiled import inline as inline
    from synth.compiled import kernel as kernel
    from synth.contract import Batch as Batch
    from synth.contract import Finding as Finding
    from synth.contract import Learner as Learner
    from synth.contract import Proposal as Proposal
    from synth.contract import Space as Space
    from synth.contract import State as State
    from synth.contract import Table as Table
    from synth.contract import Tables as Tables
    from synth.contract import Target as Target
    from synth.contract import Turn as Turn
    from synth.errors import InputError as InputError
    from synth.errors import unknown as unknown
    from synth.files import read_text as read_text
    from synth.grading import evaluate as evaluate
    from synth.grading import grade as grade
    from synth.grammar import Action as Action
    from synth.grammar import Grammar as Grammar
    from synth.learners.genetic import Genetic as Genetic
    from synth.outputs import write_output as write_output
    from synth.plugins import load_python as load_python
    from synth.plugins import load_target as load_target
    from synth.runs.compare import compare as compare
    from synth.runs.comparison import Comparison as Comparison
    from synth.runs.outcome import Outcome as Outcome
    from synth.runs.report import report as report
    from synth.runs.start import resume as resume
    from synth.runs.start import search as search
    from synth.survey import survey_grammar as survey_grammar
    from synth.targets.network import NetworkTarget as NetworkTarget
    from synth.targets.sort import ClassicTarget as ClassicTarget
    from synth.targets.sort import SortTarget as SortTarget
    from synth.targets.task import Task as Task
    from synth.targets.task import TaskTarget as TaskTarget
    from synth.verification import assert_sorts as assert_sorts
    from synth.verification import verify_files as verify_files
    from synth.verification import verify_sort as verify_sort

# Names load on first use, so that a command pays only for the libraries that it needs.
_EXPORTS = {
    "compiled": "Cores inline kernel",
    "contract": "Batch Finding Learner Proposal Space State Table Tables Target Turn",
    "errors": "InputError unknown",
    "files": "read_text",
    "survey": "survey_grammar",
    "grammar": "Action Grammar",
    "targets.network": "NetworkTarget",
    "targets.sort": "ClassicTarget SortTarget",
    "grading": "evaluate grade",
    "cli.app": "build_app notices results run_app",
    "cli.searching": "SearchOptions",
    "plugins": "load_python load_target",
    "runs.outcome": "Outcome",
    "runs.start": "resume search",
    "checks": "ContractError check_learner check_target",
    "runs.compare": "compare",
    "runs.comparison": "Comparison",
    "runs.report": "report",
    "outputs": "write_output",
    "learners.genetic": "Genetic",
    "verification": "assert_sorts verify_files verify_sort",
    "targets.task": "Task TaskTarget",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


if not TYPE_CHECKING:
    __all__ = __dir__()

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'synth' has no attribute {name!r}")
        return getattr(import_module(f"synth.{_MODULE_OF[name]}"), name)
