"""The sort target: scoring candidates, learning from counterexamples, and verifying winners."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from synth.contract import Batch, Finding, Proposal, Space, State, Table, Tables, Turn
from synth.evaluator import OUT_OF_STEPS, Runs
from synth.grammar import Grammar, tidy
from synth.grammar.frame import FILE_LIMIT_MB
from synth.grammar.language import lengths
from synth.support.files import read_text
from synth.support.kernels import Cores
from synth.targets.costs import Cost, Meter
from synth.targets.editing import ITERATED, best_edits
from synth.targets.sort import measuring
from synth.targets.sort.fitting import fit, usual_grammar
from synth.targets.sort.lists import ListSet, compact, screen, shuffled
from synth.targets.sort.objective import Objective, is_racing
from synth.targets.sort.race import SLOW, Flags, Numbers, Race, Standings
from synth.targets.sort.stability import Stability
from synth.verification import trace_picture, verify_sort
from synth.verification.sorts.verify import parse_requirements

FIRST_LISTS = shuffled(4, 5, 6, 7, 8, 9, 11)
LONGEST_SHORT_LIST = 16
"""Longer counterexamples are run only on the programs that sort all the short lists."""
KEPT_COUNTEREXAMPLES = 32
KEPT_SORTS = 500
USELESS = 0.95
"""A program that leaves this much of the short lists' disorder is not tried on long ones."""
PER_ROW = 0.01
"""Taken off the score when minimizing, to keep programs from filling up."""
REUSE = 0.6
RACING_ANNEAL = {"temperature": 0.07, "renewal": 500}
UNSTABLE = 0.01
"""What a sort loses for being unstable, where stability is not required."""
FAST_PACE, NLOGN_PACE = 2, 4
"""Comparisons over n log n: of a sort that is fast enough, and of one that may pass as `nlogn`."""
GRACE_IF_FAST, GRACE_IF_SLOW = 200, 1500
"""The rounds for which the search in a sketch goes on after each better sort."""
PATIENCE, NEVER = 40, 2**62
"""The rounds after each better sort in a person's sketch, before slow ones are put last."""
GRACE_WITHOUT_SKETCH = 300
"""The rounds for which a slow sort waits for a fast one."""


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
        self._meter = meter = None if minimize is None else Meter(minimize, evaluator)
        by_default = is_racing(meter) and has_sketch if meter else has_sketch or grammar is None
        self._fast = "nlogn" in self._required or (by_default if fast is None else fast)
        # A person's sketch may allow no sort that is fast on every shape, or none that is fast.
        is_ours = not has_sketch or self._grammar.is_builtin
        self._strict = strict = self._fast and (is_ours or "nlogn" in self._required)
        self._hurry_round = 0 if strict else NEVER
        self._race = Race(evaluator, meter, strict=strict) if has_sketch or self._fast else None
        self._objective = Objective(meter, evaluator) if meter and not self._race else None
        self._first_lists = [compact(values) for values in lists]
        self._learn_from([])
        self._stale = False

        self.space: Space = self.programs.language.space
        if self._race:
            self.space = replace(self.space, ranked=has_sketch, reuse=REUSE)
        self.user_code = minimize if callable(minimize) else None
        self.objectives = ("length", meter.name) if meter else ()
        self.sought = measuring.sought(self._required, meter)
        # The shipped grammars hold short sorts. Longer ones take more tries than `policy` can make.
        short = minimize is None and self._grammar.is_builtin and not has_sketch
        self.default_learner = "policy" if short else "anneal"
        self.default_seconds = 30.0 if minimize else 120.0
        self.conclude_seconds = 5.0 if has_sketch or self._required else 1.5
        anneal = RACING_ANNEAL if self._race else {"temperature": 0.05}
        self.tuned = {"anneal": anneal, "iterated": ITERATED}

    @cached_property
    def _stability(self) -> Stability:
        return Stability(self.programs)

    def render(self, table: Table) -> str:
        return self.programs.language.render(table)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        tables = self.programs.language.normalize(proposal.tables)
        stale, self._stale = self._stale, False
        if not self._race:
            return replace(self._score_plainly(tables, proposal.floors, turn.cores), stale=stale)
        stale |= 0 < turn.number == self._hurry_round
        hurry = turn.number >= self._hurry_round
        raced = self._run_race(tables, hurry, proposal.floors, turn.cores)
        costs = np.column_stack([lengths(tables), raced.costs]) if self._meter else None
        return Batch(tables, raced.scores, raced.errors, costs, promising=raced.right, stale=stale)

    def _score_plainly(self, tables: Tables, floors: Numbers | None, cores: Cores) -> Batch:
        run = self.programs.evaluator.run
        runs = run(tables, self._short.cases, cores)
        errors = self._short.errors(runs)
        scores = -errors.mean(axis=1, dtype=np.float64)
        batch = Batch(tables, scores, errors=errors)
        if "stable" in self._required:
            scores[scores == 0] = -0.1 * self._stability.lacking(tables[scores == 0], cores)
        if self._long.lists:
            long_runs = run(tables[scores == 0], self._long.cases, cores)
            scores[scores == 0] = -self._long.errors(long_runs).mean(axis=1) / 1000
        elif "stable" not in self._required:  # Fingerprints vouch for every case.
            batch = replace(batch, fingerprints=runs.fingerprints, steps=runs.steps)
        batch = replace(batch, promising=(right := scores == 0))
        if self._objective is None:
            return batch

        useful = (scores > -USELESS) & (runs.status != OUT_OF_STEPS).all(axis=1)
        costs = np.column_stack([lengths(tables), np.full(len(tables), np.inf)])
        scores -= PER_ROW * costs[:, 0]
        needed = (-np.inf if floors is None else floors) - scores
        gains, costs[useful, 1] = self._objective.assess(
            tables[useful], right[useful], needed[useful], cores
        )
        scores[useful] += gains
        return replace(batch, scores=scores, costs=costs)

    def _run_race(
        self, tables: Tables, hurry: bool, floors: Numbers | None, cores: Cores
    ) -> Standings:
        def check(sorts: Tables) -> tuple[Flags, Numbers]:
            sound, unstable = self._sort_all(sorts, self._short, cores), np.zeros(len(sorts), bool)
            if self._long.lists:
                sound[sound] = self._sort_all(sorts[sound], self._long, cores)
            if self._frame.source or "stable" in self._required:
                unstable[sound] = self._stability.lacking(sorts[sound], cores)
            return sound & ~(unstable & ("stable" in self._required)), -UNSTABLE * unstable

        assert self._race
        return self._race.run(tables, check, hurry=hurry, floors=floors, cores=cores)

    def _sort_all(self, tables: Tables, list_set: ListSet, cores: Cores) -> Flags:
        return list_set.sorts_all(self.programs.evaluator.run(tables, list_set.cases, cores))

    def improve(self, proposal: Proposal, turn: Turn) -> Batch:
        return best_edits(self, proposal, turn)

    def verify(self, table: Table, turn: Turn) -> Finding:
        """The quick look: many lists on the machine, then a few in the sandbox."""
        evaluator, list_set = self.programs.evaluator, screen(self._frame)
        runs = evaluator.run(table[None], list_set.cases)
        if fault := list_set.first_fault(runs):
            return self._refute(Finding(table, self.render(table), "refuted"), *fault)
        if self._fast and turn.number < self._hurry_round:
            self._hurry_round = turn.number + PATIENCE
        table = self._prune(table, runs, turn.cores)
        # Most candidates are a sort that is already known, with needless rows around it.
        if (key := table.tobytes()) in self._passed:
            return self._passed[key]
        summary = f"{len(self._short.lists)} lists in the sandbox, so far"
        finding = Finding(table, self.render(table), "passed", summary, solved=not self._meter)
        runs = evaluator.run_in_sandbox(table[None], self._short.cases, turn.cores.workers)
        if fault := self._short.first_fault(runs):
            return self._refute(finding, *fault)
        if self._objective:
            counts = evaluator.run(table[None], self._objective.front_lists.cases).counts
            cost = self._objective.cost(table[None], counts)
            finding = replace(finding, costs=(int(lengths(table)), *cost))
        elif self._race:
            finding = self._placed(finding, self._race, turn.cores)
        if len(self._passed) < KEPT_SORTS:
            self._passed[key] = finding
        return finding

    def _prune(self, table: Table, runs: Runs, cores: Cores) -> Table:
        """Without the rows that it needs neither to sort the screen, nor to do as well."""
        list_set, meter = screen(self._frame), self._meter
        score = (
            self._run_race(table[None], self._strict, None, cores).scores[0] if self._race else 0
        )

        def accept(others: Tables) -> Flags:
            good = np.ones(len(others), bool)
            if self._race:
                others = self.programs.language.normalize(others)
                raced = self._run_race(others, self._strict, None, cores)
                good = raced.right & (raced.scores >= score)
            other_runs = self.programs.evaluator.run(others[good], list_set.cases, cores)
            passes = list_set.sorts_all(other_runs)
            if meter and meter.is_work and not self._race:
                costs = meter.cost(np.repeat(table[None], len(passes), axis=0), other_runs.counts)
                passes &= costs <= meter.cost(table[None], runs.counts)
            good[good] = passes
            if "stable" in self._required:
                good[good] = ~self._stability.lacking(others[good], cores)
            return good

        return tidy.prune(self.programs.language, table, accept)

    def _placed(self, finding: Finding, race: Race, cores: Cores) -> Finding:
        """A sort in a race: its score, and how long the search should go on after it."""
        tables = finding.table[None]
        if "stable" in self._required and self._stability.lacking(tables, cores)[0]:
            return replace(finding, verdict="unverified", solved=False)
        score = float(self._run_race(tables, self._strict, None, cores).scores[0])
        pace = measuring.pace(self.programs, finding.table) if score > SLOW / 2 else np.inf
        is_fast = pace <= FAST_PACE
        if "nlogn" in self._required and pace > NLOGN_PACE:
            return replace(finding, verdict="unverified", solved=False)
        if self._meter:
            costs = int(lengths(finding.table)), *race.cost(tables)
            return replace(finding, score=score, costs=costs)
        if not self._frame.source:
            grace = None if is_fast else GRACE_WITHOUT_SKETCH
            return replace(finding, score=score, solved=is_fast, grace_rounds=grace)
        grace = GRACE_IF_FAST if is_fast or not self._fast else GRACE_IF_SLOW
        return replace(finding, score=score, solved=False, grace_rounds=grace)

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The full look: tidy the source, verify it in the sandbox, and measure its cost."""
        table, list_set = finding.table, screen(self._frame)
        if finding.verdict == "unverified":
            fault = list_set.first_fault(self.programs.evaluator.run(table[None], list_set.cases))
            unmet = f"it sorts, but is not {' and '.join(self._required)}" * bool(self._required)
            return replace(finding, summary=fault[1] if fault else unmet)
        statements = self.programs.polish(table, list_set.cases, list_set.sorts_all)
        if not self._frame.source:
            statements = tidy.rename_in_order(statements, "ijk")
        finding = replace(finding, source=self.programs.tidy_source(statements))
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
        learned = np.frombuffer(msgspec.json.encode(self._counterexamples), np.uint8)
        flags = {"stale": np.array(self._stale), "hurry_round": np.array(self._hurry_round)}
        return {"counterexamples": learned, **flags}

    def restore(self, state: State) -> None:
        self._learn_from(
            msgspec.json.decode(state["counterexamples"].tobytes(), type=list[list[int]])
        )
        self._stale, self._hurry_round = bool(state["stale"]), int(state.get("hurry_round", NEVER))

    def settings(self) -> dict[str, Any]:
        return {
            "grammar": self._grammar.as_data(),
            "require": self._required,
            "fast": self._fast,
            "minimize": None if self.user_code else self._minimize,
            "max_length": self.space.rows,
            "lists": self._first_lists,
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
        if (case := compact(values)) not in self._counterexamples:
            self._learn_from([*self._counterexamples, case][-KEPT_COUNTEREXAMPLES:])
            self._stale = True
        return replace(finding, verdict="refuted", summary=why, counterexample=values, solved=False)

    def _learn_from(self, counterexamples: list[list[int]]) -> None:
        self._counterexamples = counterexamples
        self._passed: dict[bytes, Finding] = {}
        lists = self._first_lists + counterexamples
        short = [values for values in lists if len(values) <= LONGEST_SHORT_LIST]
        long = [values for values in lists if len(values) > LONGEST_SHORT_LIST]
        self._short, self._long = (ListSet(own, frame=self._frame) for own in (short, long))


class _Settings(msgspec.Struct):
    grammar: dict[str, Any]
    minimize: str | None
    max_length: int
    lists: list[list[int]]
    require: list[str] = []
    fast: bool = False
