"""The sort target: scoring candidates, learning from counterexamples, and verifying winners."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from synth.contract import Batch, Finding, Proposal, Space, State, Table, Turn
from synth.evaluator import OK, OUT_OF_STEPS, Runs
from synth.grammar import ActionError, Grammar, tidy
from synth.grammar.frame import SORT
from synth.grammar.language import lengths
from synth.support.errors import InputError
from synth.targets.programs import Judge, Programs
from synth.targets.sort.lists import ListSet, compact, screen, shuffled
from synth.targets.sort.objective import Cost, Objective
from synth.verification import measure_cost, trace_picture, verify_sort
from synth.verification.profile import HEADLINE_LENGTH

FIRST_LISTS = shuffled(4, 5, 6, 7, 8, 9, 11)
LONGEST_SHORT_LIST = 16
"""Longer counterexamples are run only on the programs that sort all the short lists."""
KEPT_COUNTEREXAMPLES = 32
KEPT_SORTS = 500
USELESS = 0.95
"""A program that leaves this much of the short lists' disorder is not tried on long ones."""
PER_ROW = 0.01
"""Taken off the score when minimizing, to keep programs from filling up."""
LONG_LIST = 4096
LONG_LIST_STEPS = 3_000_000
"""A sort that needs more for the long list has its cost reported on a shorter one only."""


class SortTarget:
    """Sorts of a list of integers, written in a grammar.

    Args:
        grammar: A built-in name, a file, or a `Grammar`.
        minimize: Go on after the first correct sort, to lower `length`, `steps`, `comparisons`,
            `swaps`, the runs of the action of that name, or any function of those counts.
        max_length: The most rows that a program may have, counting each `end`.
        lists: The lists that score the search, until counterexamples join them.
    """

    name: ClassVar[str] = "sort"
    conclude_seconds: ClassVar[float] = 1.5

    def __init__(
        self,
        grammar: str | os.PathLike[str] | Grammar = "standard",
        *,
        minimize: str | Cost | None = None,
        max_length: int | None = None,
        lists: Sequence[Sequence[int]] = FIRST_LISTS,
    ) -> None:
        rows = (12 if minimize else 8) if max_length is None else max_length
        grammar = Grammar.load(grammar)
        try:
            self.programs = Programs(grammar, SORT, rows=rows)
        except ActionError as error:
            if not (grammar.is_for_tasks and error.action in Grammar.load("general").actions):
                raise
            raise InputError(
                f"the grammar {grammar.name!r} is for tasks (`synth run`); one for sorts extends "
                "standard, primitive or classic"
            ) from None
        self._minimize = minimize
        self._objective = None if minimize is None else Objective(minimize, self.programs.evaluator)
        self._first_lists = [compact(values) for values in lists]
        self._learn_from([])
        self._stale = False

        self.user_code = minimize if callable(minimize) else None
        self.objectives = ("length", self._objective.name) if self._objective else ()
        # The shipped grammars hold short sorts. Longer ones take more tries than `policy` can make.
        short = minimize is None and self.programs.language.grammar.is_builtin
        self.default_learner = "policy" if short else "anneal"
        self.default_seconds = 30.0 if minimize else 120.0
        self.tuned = {"anneal": {"temperature": 0.05}}

    @property
    def space(self) -> Space:
        return self.programs.language.space

    def render(self, table: Table) -> str:
        return self.programs.language.render(table)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        run = self.programs.evaluator.run
        tables = self.programs.language.normalize(proposal.tables)
        runs = run(tables, self._short.cases, turn.cores)
        errors = self._short.errors(runs)
        scores = -errors.mean(axis=1, dtype=np.float64)
        batch = Batch(tables, scores, errors=errors, promising=scores == 0, stale=self._stale)
        self._stale = False
        if self._long.lists:
            long_runs = run(tables[scores == 0], self._long.cases, turn.cores)
            scores[scores == 0] = -self._long.errors(long_runs).mean(axis=1) / 1000
            batch = replace(batch, promising=scores == 0)
        else:  # Fingerprints vouch for every case, so they go once some cases are run on few.
            batch = replace(batch, fingerprints=runs.fingerprints, steps=runs.steps)
        if self._objective is None:
            return batch

        right = scores == 0
        useful = (scores > -USELESS) & (runs.status != OUT_OF_STEPS).all(axis=1)
        costs = np.column_stack([lengths(tables), np.full(len(tables), np.inf)])
        scores -= PER_ROW * costs[:, 0]
        needed = (-np.inf if proposal.floors is None else proposal.floors) - scores
        gains, costs[useful, 1] = self._objective.assess(
            tables[useful], right[useful], needed[useful], turn.cores
        )
        scores[useful] += gains
        return replace(batch, scores=scores, costs=costs)

    def verify(self, table: Table, turn: Turn) -> Finding:
        """The quick look: many lists on the machine, then a few in the sandbox."""
        evaluator, list_set = self.programs.evaluator, screen()
        runs = evaluator.run(table[None], list_set.cases)
        if not list_set.sorts_all(runs)[0]:
            return self._judge(table, list_set, runs)
        table = self.programs.prune(
            table, list_set.cases, self._as_good_as(table, runs), turn.cores
        )
        # Most candidates are a sort that is already known, with needless rows around it.
        if (key := table.tobytes()) in self._passed:
            return self._passed[key]
        runs = evaluator.run_in_sandbox(table[None], self._short.cases, turn.cores.workers)
        finding = self._judge(table, self._short, runs)
        if finding.verdict == "passed" and len(self._passed) < KEPT_SORTS:
            self._passed[key] = finding
        return finding

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The full look: tidy the source, verify it in the sandbox, and measure its cost."""
        table, list_set = finding.table, screen()
        if finding.verdict == "unverified":
            fault = list_set.first_fault(self.programs.evaluator.run(table[None], list_set.cases))
            return replace(finding, summary=fault[1] if fault else "")
        statements = tidy.rename_in_order(
            self.programs.polish(table, list_set.cases, list_set.sorts_all), "ijk"
        )
        finding = replace(finding, source=self.programs.language.source(statements))
        seed, sandbox = int(turn.rng.integers(2**32)), self.programs.sandbox(turn.cores.workers)
        report = verify_sort(finding.source, profile=False, seed=seed, sandbox=sandbox)
        if report.counterexample is not None:
            return self._refute(finding, report.counterexample, report.summary)
        if not (report.in_place and report.returns):
            return self._refute(finding, [1, 0], "it does not sort in place and return the list")
        return self._measure(replace(finding, summary=report.summary), seed)

    def _judge(self, table: Table, list_set: ListSet, runs: Runs) -> Finding:
        finding = Finding(table, self.render(table), "passed", solved=not self._objective)
        if fault := list_set.first_fault(runs):
            return self._refute(finding, *fault)
        if objective := self._objective:
            counts = self.programs.evaluator.run(table[None], objective.front_lists.cases).counts
            finding = replace(
                finding, costs=(int(lengths(table)), *objective.cost(table[None], counts))
            )
        return replace(finding, summary=f"{len(list_set.lists)} lists in the sandbox, so far")

    def _measure(self, finding: Finding, seed: int) -> Finding:
        """Costs on lists that the search never saw."""
        evaluator, table = self.programs.evaluator, finding.table[None]
        long = ListSet(shuffled(LONG_LIST), lambda _: LONG_LIST_STEPS)
        fast = evaluator.run(table, long.cases).status[0, 0] == OK
        measured = [
            measure_cost(finding.source, length, seed=seed, sandbox=self.programs.sandbox())
            for length in (HEADLINE_LENGTH, LONG_LIST)[: 1 + fast]
        ]
        work = [asdict(cost) | {"times_bound": cost.times_bound} for cost in measured if cost]
        for counts in work:  # Here a step is the evaluator's, and verification sees no actions.
            counts["turns_and_calls"] = counts.pop("steps")
        finding = replace(finding, facts={"length": int(lengths(table)[0]), "work": work})
        if not (objective := self._objective):
            return finding
        if (cost := measured[0]) and objective.name in ("comparisons", "swaps"):
            value = cost.comparisons if objective.name == "comparisons" else cost.writes / 2
        else:
            unseen = ListSet([np.random.default_rng(seed).permutation(HEADLINE_LENGTH).tolist()])
            [value] = objective.cost(table, evaluator.run_in_sandbox(table, unseen.cases).counts)
        # The search's score was a slope to climb. What is reported is ranked by its true cost.
        score = -value if objective.is_work else finding.score
        return replace(finding, costs=(lengths(table)[0], value), score=score)

    def describe(self, finding: Finding) -> str:
        lines = [
            "On a shuffled list of {length:,}: {comparisons:,} comparisons "
            "({times_bound:.1f} times the least possible), {writes:,} writes.".format(**work)
            for work in finding.facts.get("work", ())
        ]
        if self._objective and finding.costs and lines:
            name, value = self._objective.name, finding.costs[1]
            lines.append(f"Minimized {name}: {value:,.0f} on the list of {HEADLINE_LENGTH}.")
        return "\n".join(lines)

    def picture(self, finding: Finding) -> bytes:
        return trace_picture(finding.source, sandbox=self.programs.sandbox())

    def close(self) -> None:
        self.programs.close()

    def snapshot(self) -> State:
        learned = np.frombuffer(msgspec.json.encode(self._counterexamples), np.uint8)
        return {"counterexamples": learned, "stale": np.array(self._stale)}

    def restore(self, state: State) -> None:
        self._learn_from(
            msgspec.json.decode(state["counterexamples"].tobytes(), type=list[list[int]])
        )
        self._stale = bool(state["stale"])

    def settings(self) -> dict[str, Any]:
        return {
            "grammar": self.programs.language.grammar.as_data(),
            "minimize": None if self.user_code else self._minimize,
            "max_length": self.space.rows,
            "lists": self._first_lists,
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any], user_code: Cost | None = None) -> Self:
        stored = msgspec.convert(settings, _Settings)
        grammar = Grammar.from_data(stored.grammar)
        minimize = user_code or stored.minimize
        return cls(grammar, minimize=minimize, max_length=stored.max_length, lists=stored.lists)

    def _refute(self, finding: Finding, values: list[int], why: str) -> Finding:
        if (case := compact(values)) not in self._counterexamples:
            self._learn_from([*self._counterexamples, case][-KEPT_COUNTEREXAMPLES:])
            self._stale = True
        return replace(finding, verdict="refuted", summary=why, counterexample=values, solved=False)

    def _learn_from(self, counterexamples: list[list[int]]) -> None:
        self._counterexamples = counterexamples
        self._passed: dict[bytes, Finding] = {}
        lists = self._first_lists + counterexamples
        self._short = ListSet([values for values in lists if len(values) <= LONGEST_SHORT_LIST])
        self._long = ListSet([values for values in lists if len(values) > LONGEST_SHORT_LIST])

    def _as_good_as(self, table: Table, runs: Runs) -> Judge:
        """Accepts programs that sort the whole screen, at no more cost than these runs had."""
        objective = self._objective if self._minimize != "length" else None

        def judge(others: Runs) -> NDArray[np.bool_]:
            right = screen().sorts_all(others)
            if objective is None:
                return right
            tables = np.repeat(table[None], len(right), axis=0)
            return right & (
                objective.cost(tables, others.counts) <= objective.cost(table[None], runs.counts)
            )

        return judge


class _Settings(msgspec.Struct):
    grammar: dict[str, Any]
    minimize: str | None
    max_length: int
    lists: list[list[int]]
