"""What every target that writes programs from a grammar needs: to run them, and to tidy them."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sandbox import Sandbox
from synth.contract import Table, Tables
from synth.evaluator import COMPARISONS, STEPS, SWAPS, WRITTEN, Cases, Evaluator, Runs
from synth.grammar import Action, Frame, Grammar, Language, tidy
from synth.grammar.language import parted
from synth.source import syntax
from synth.support.deadline import when_time_is_up
from synth.support.errors import InputError
from synth.support.kernels import Cores

Judge = Callable[[Runs], NDArray[np.bool_]]
"""[program]: whether its runs are good enough."""

_WORK = [STEPS, COMPARISONS]


class Programs:
    def __init__(
        self,
        grammar: Grammar,
        frame: Frame,
        *,
        rows: int,
        constants: Mapping[str, Sequence[Any]] = {},
    ) -> None:
        self.language = Language(grammar, frame, rows=rows, constants=constants)
        self._sandbox: Sandbox | None = None

    @cached_property
    def evaluator(self) -> Evaluator:
        evaluator = Evaluator(self.language, self.sandbox)
        for action, reason in evaluator.slow.items():
            which = (
                "All programs" if action == WRITTEN else f"Programs that use the action {action!r}"
            )
            logging.getLogger("synth").warning(
                "%s run in the sandbox, which is slower: %s", which, reason
            )
        return evaluator

    def sandbox(self, workers: int = 1) -> Sandbox:
        """Ask at each use: it is replaced when more workers are needed, or time has run out."""
        when_time_is_up(self.close)
        if (sandbox := self._sandbox) is None or sandbox.workers < workers:
            self.close()
            # Our own fragments need no system-call filter, so they also run where there is none.
            grammar, sketch = self.language.grammar, self.language.frame.source
            waive = ["seccomp"] if grammar.is_builtin and sketch in ("", grammar.sketch) else []
            sandbox = self._sandbox = Sandbox(isolation="worker", workers=workers, waive=waive)
        return sandbox

    def close(self) -> None:
        if (sandbox := self._sandbox) is not None:
            self._sandbox = None
            sandbox.close()

    def prune(self, table: Table, cases: Cases, judge: Judge, cores: Cores) -> Table:
        """The table without the rows that the judge does not miss."""

        def accept(tables: Tables) -> NDArray[np.bool_]:
            return judge(self.evaluator.run(tables, cases, cores))

        return tidy.prune(self.language, table, accept)

    def polish(self, table: Table, cases: Cases, judge: Judge) -> tidy.Statements:
        """The table's statements, made as plain as the judge allows without adding work.

        A guard whose loss only a wrapped-round index makes up for adds work, and so it stays.
        The swaps stay the same, so that an action is never cut down into a different one.
        """
        statements = tidy.without_idle(self.language.statements(table))
        first = self.run_statements(statements, cases)
        if first is None:
            return statements
        before = first.counts[0]

        def accept(edited: tidy.Statements) -> bool:
            runs = self.run_statements(edited, cases)
            if runs is None or not judge(runs)[0]:
                return False
            counts = runs.counts[0]
            if (counts[_WORK] > before[_WORK]).any() or counts[SWAPS] != before[SWAPS]:
                return False
            before[:] = counts
            return True

        statements = tidy.polish(statements, accept)
        return tidy.with_else(statements, accept) if self.language.frame.source else statements

    def run_statements(
        self, statements: tidy.Statements, cases: Cases, *, in_sandbox: bool = False
    ) -> Runs | None:
        """Run any statements, as the only action of each gap. None if they make no valid one."""
        codes = [syntax.unparse(body) or "pass" for body in parted(statements)]
        grammar = Grammar([Action(f"gap {at}", code) for at, code in enumerate(codes)])
        try:
            language = Language(
                grammar, self.language.frame, rows=len(codes), one_for_each_gap=True
            )
        except InputError:
            return None
        evaluator = Evaluator(language, self.sandbox)
        run = evaluator.run_in_sandbox if in_sandbox else evaluator.run
        return run(language.table(*language.names[1:])[None], cases)
