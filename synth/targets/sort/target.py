"""The sort target: scoring candidates, learning from counterexamples, and verifying winners."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from synth.contract import Batch, Finding, Proposal, Space, State, Table, Turn
from synth.grammar import Grammar, tidy
from synth.grammar.frame import FILE_LIMIT_MB
from synth.support.files import read_text
from synth.targets.costs import Cost, CostMeter
from synth.targets.editing import ITERATED, best_edits
from synth.targets.sort import measuring
from synth.targets.sort.fast import RaceScoring
from synth.targets.sort.grammars import fit, usual_grammar
from synth.targets.sort.lists import SearchLists, screen, shuffled
from synth.targets.sort.plain import PlainScoring, needs_speed
from synth.targets.sort.stability import Stability
from synth.verification import trace_picture, verify_sort
from synth.verification.sorts.verify import parse_requirements

FIRST_LISTS = shuffled(4, 5, 6, 7, 8, 9, 11)
KEPT_SORTS = 500
REUSE = 0.6
RACING_ANNEAL = {"temperature": 0.07, "renewal": 500}


class SortTarget:
    """Sorts of a list of integers, written in a grammar.

    Args:
        grammar: A built-in name, a file, or a `Grammar`. By default, a built-in one that suits
            the other arguments.
        sketch: A Python file that defines `sort`, with `...` wherever code is to be found.
        require: Any of `stable`, `in-place` and `nlogn`.
        minimize: Go on after the first correct sort, to lower `length`, `steps`, `comparisons`,
            `swaps`, the runs of the action of that name, or any function of those counts.
        fast: Hold out for a sort that is far from quadratic. That is the default, unless a grammar
            that has no sketch is named.
        max_length: The most rows that a program may have, counting each `end`.
        lists: The lists that score the search, until counterexamples join them.
    """

    name: ClassVar[str] = "sort"

    def __init__(
        self,
        grammar: str | os.PathLike[str] | Grammar | None = None,
        *,
        sketch: str | os.PathLike[str] | None = None,
        require: str | Iterable[str] = (),
        minimize: str | Cost | None = None,
        fast: bool | None = None,
        max_length: int | None = None,
        lists: Sequence[Sequence[int]] = FIRST_LISTS,
    ) -> None:
        self._required = list(dict.fromkeys(parse_requirements(require)))
        usual = usual_grammar(
            self._required, sketched=sketch is not None, minimizing=bool(minimize)
        )
        self._grammar = Grammar.load(usual if grammar is None else grammar)
        origin = f"the sketch of the grammar {self._grammar.name!r}"
        if sketch is not None:
            source, origin = read_text(Path(sketch), limit_mb=FILE_LIMIT_MB), str(sketch)
            self._grammar = replace(self._grammar, sketch=source or "\n")
        has_sketch = bool(self._grammar.sketch)
        rows = 16 if has_sketch else 12 if minimize else 6 if grammar is None else 8
        rows = rows if max_length is None else max_length
        self.programs = fit(self._grammar, origin, self._required, rows)
        self._frame, evaluator = self.programs.language.frame, self.programs.evaluator

        self._minimize = minimize
        self._meter = meter = None if minimize is None else CostMeter(minimize, evaluator)
        by_default = needs_speed(meter) and has_sketch if meter else has_sketch or grammar is None
        self._fast = "nlogn" in self._required or (by_default if fast is None else fast)
        self._lists, self._stale = SearchLists(lists, self._frame), False
        self._passed: dict[bytes, Finding] = {}
        self.space: Space = self.programs.language.space
        self._scoring: PlainScoring | RaceScoring
        if is_racing := has_sketch or self._fast:
            self._scoring = RaceScoring(
                self.programs, self._lists, meter, self._required, fast=self._fast
            )
            self.space = replace(self.space, ranked=has_sketch, reuse=REUSE)
        else:
            stability = Stability(self.programs) if "stable" in self._required else None
            self._scoring = PlainScoring(evaluator, self._lists, meter, stability)

        self.user_code = minimize if callable(minimize) else None
        self.objectives = ("length", meter.name) if meter else ()
        self.sought = measuring.sought(self._required, meter)
        # The shipped grammars hold short sorts. Longer ones take more tries than `policy` can make.
        short = minimize is None and not has_sketch and self._grammar.is_builtin
        self.default_learner = "policy" if short else "anneal"
        self.default_seconds = 30.0 if minimize else 120.0
        self.conclude_seconds = 5.0 if has_sketch or self._required else 1.5
        anneal = RACING_ANNEAL if is_racing else {"temperature": 0.05}
        self.tuned = {"anneal": anneal, "iterated": ITERATED}

    def render(self, table: Table) -> str:
        return self.programs.language.render(table)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        tables = self.programs.language.normalize(proposal.tables)
        batch = self._scoring.score(tables, proposal.floors, turn)
        stale, self._stale = self._stale, False
        return replace(batch, stale=True) if stale else batch

    def improve(self, proposal: Proposal, turn: Turn) -> Batch:
        return best_edits(self, proposal, turn)

    def verify(self, table: Table, turn: Turn) -> Finding:
        """The quick look: many lists on the machine, then a few in the sandbox."""
        evaluator, list_set = self.programs.evaluator, screen(self._frame)
        runs = evaluator.run(table[None], list_set.cases)
        if fault := list_set.first_fault(runs):
            return self._refute(Finding(table, self.render(table), "refuted"), *fault)
        table = self._scoring.pruned(table, list_set, runs, turn)
        # Most candidates are a sort that is already known, with needless rows around it.
        if (key := table.tobytes()) in self._passed:
            return self._passed[key]
        short = self._lists.short
        summary = f"{len(short.lists)} lists in the sandbox, so far"
        finding = Finding(table, self.render(table), "passed", summary)
        runs = evaluator.run_in_sandbox(table[None], short.cases, turn.cores.workers)
        if fault := short.first_fault(runs):
            return self._refute(finding, *fault)
        finding = self._scoring.placed(finding, turn)
        if len(self._passed) < KEPT_SORTS:
            self._passed[key] = finding
        return finding

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The full look: tidy the source, verify it in the sandbox, and measure its cost."""
        table, list_set = finding.table, screen(self._frame)
        if finding.verdict == "unverified":
            fault = list_set.first_fault(self.programs.evaluator.run(table[None], list_set.cases))
            unmet = f"it sorts, but is not {' and '.join(self._required)}" * bool(self._required)
            return replace(finding, summary=fault[1] if fault else unmet)
        long = self._lists.long  # It may hold what has just refuted a better program.
        if long.lists and (
            fault := long.first_fault(self.programs.evaluator.run(table[None], long.cases))
        ):
            return self._refute(finding, *fault)
        statements = self.programs.polish(table, list_set.cases, list_set.sorts_all)
        if not self._frame.source:
            statements = tidy.rename_in_order(statements, "ijk")
        finding = replace(finding, source=self.programs.language.tidy_source(statements))
        seed, sandbox = int(turn.rng.integers(2**32)), self.programs.sandbox(turn.cores.workers)
        report = verify_sort(
            finding.source,
            function="sort",
            require=self._required,
            profile=False,
            seed=seed,
            sandbox=sandbox,
        )
        if report.counterexample is not None:
            return self._refute(finding, report.counterexample, report.summary)
        if not (self._frame.source or (report.in_place and report.returns)):
            return self._refute(finding, [1, 0], "it does not sort in place and return the list")
        for requirement, reason in report.unmet.items():
            why = f"it is not {requirement}: {reason}"
            return replace(finding, verdict="refuted", summary=why, solved=False)
        finding = replace(finding, summary=report.summary, facts={"meets": self._required})
        return measuring.measured(finding, self.programs, self._meter, seed)

    def achieved(self, finding: Finding) -> str:
        return measuring.achieved(finding, self._meter)

    def describe(self, finding: Finding) -> str:
        return measuring.describe(finding, self._meter)

    def picture(self, finding: Finding) -> bytes:
        return trace_picture(finding.source, sandbox=self.programs.sandbox())

    def close(self) -> None:
        self.programs.close()

    def snapshot(self) -> State:
        learned = np.frombuffer(msgspec.json.encode(self._lists.counterexamples), np.uint8)
        state = {"counterexamples": learned, "stale": np.array(self._stale)}
        if isinstance(self._scoring, RaceScoring):
            state["hurry_round"] = np.array(self._scoring.hurry_round)
        return state

    def restore(self, state: State) -> None:
        learned = msgspec.json.decode(state["counterexamples"].tobytes(), type=list[list[int]])
        self._lists.restore(learned)
        self._stale, self._passed = bool(state["stale"]), {}
        if isinstance(self._scoring, RaceScoring):
            self._scoring.hurry_round = int(state["hurry_round"])

    def settings(self) -> dict[str, Any]:
        return {
            "grammar": self._grammar.as_data(),
            "require": self._required,
            "fast": self._fast,
            "minimize": None if self.user_code else self._minimize,
            "max_length": self.space.rows,
            "lists": self._lists.first,
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any], user_code: Cost | None = None) -> Self:
        stored = msgspec.convert(settings, _Settings)
        return cls(
            Grammar.from_data(stored.grammar),
            require=stored.require,
            minimize=user_code or stored.minimize,
            fast=stored.fast,
            max_length=stored.max_length,
            lists=stored.lists,
        )

    def _refute(self, finding: Finding, values: list[int], why: str) -> Finding:
        if self._lists.learn(values):
            self._stale, self._passed = True, {}
        return replace(finding, verdict="refuted", summary=why, counterexample=values, solved=False)


class _Settings(msgspec.Struct):
    grammar: dict[str, Any]
    minimize: str | None
    max_length: int
    lists: list[list[int]]
    require: list[str] = []
    fast: bool = False
