"""The search for a task with one output."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sandbox import Sandbox
from synth.contract import Batch, Finding, Proposal, Space, State, Table, Turn
from synth.evaluator import TOO_BIG, Runs
from synth.grammar import Frame, Grammar, Language
from synth.grammar.variation import description_bits
from synth.spec.examples import Example
from synth.spec.inference import equality_for
from synth.support.deadline import OutOfTime, cancelled_jobs_as_out_of_time
from synth.targets.programs import Programs
from synth.targets.task import evidence, naming
from synth.targets.task.checking import Miss, answers, facts_of, failures, with_failures
from synth.targets.task.enumeration import Enumerator
from synth.targets.task.fitting import fit, require_a_result, suggesting_general
from synth.targets.task.marking import difficulty
from synth.targets.task.minimizing import Minimizing
from synth.targets.task.phrasing import phrase
from synth.targets.task.pool import Pool
from synth.targets.task.rivals import Rivals
from synth.targets.task.task import Task

BIT_COST = 1e-5
"""Off the score, for each bit that describes a program: of two right ones, the simpler wins."""
PLAIN_BITS, ROUNDS_PER_BIT, LEAST_GRACE_ROUNDS = 20, 8, 10
SIMPLER_A_ROUND = 128
SETTLED_GRACE_ROUNDS = 40
"""After an expression that the enumeration has tried long enough to better."""
SHORT_BITS = 60
READABLE_BITS = 6
"""An expression reads better than statements that are about as simple."""
DECLINED_SHARE, MOST_MISLED = 0.5, 5


class SingleOutput:
    """A target whose sources have the grammar's names for their parameters."""

    def __init__(
        self,
        task: Task,
        grammar: Grammar,
        *,
        max_length: int,
        held_out: float,
        minimize: str | None = None,
    ) -> None:
        self.task, self._minimize = task, minimize
        self._pool = Pool(self.task, held_out)
        self._programs = self._fit(grammar, max_length)
        self._enumerator = Enumerator(task, grammar, self._pool, self._programs.sandbox)
        context = task, self._pool, self._programs
        self._minimizing = None if minimize is None else Minimizing(minimize, *context)
        self._stale = False
        self._misled = 0
        """How many programs that the machine declined to finish were then wrong in the sandbox."""
        self._half_checked: Finding | None = None
        """What was being checked when time ran out. A resumed run plays that round again."""

    def _fit(self, grammar: Grammar, rows: int) -> Programs:
        with suggesting_general(grammar):
            fitted, frame = fit(grammar, self.task.signature, constants=self._pool.constants())
            programs = Programs(fitted, self._counted(frame), rows=rows)
        require_a_result(programs.language)
        return programs

    def _counted(self, frame: Frame) -> Frame:
        return replace(frame, counts_every_comparison=self._minimize == "comparisons")

    @property
    def language(self) -> Language:
        return self._programs.language

    @cached_property
    def space(self) -> Space:
        return replace(self.language.space, ranked=True)

    def render(self, table: Table) -> str:
        return self.language.render(table)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        tables = self.language.normalize(proposal.tables)
        marker, bits = self._pool.scoring, description_bits(tables, self.space)
        runs = self._programs.evaluator.run(tables, marker.cases, turn.cores)
        errors, losses = marker.mark(runs)
        loss = losses.mean(axis=1)
        self._enumerator.wait(len(tables))
        stale, self._stale = self._stale, False
        batch = Batch(
            tables,
            1 - loss - BIT_COST * bits,
            errors=errors.reshape(len(tables), -1),
            fingerprints=runs.fingerprints,
            steps=runs.steps,
            promising=self._promising(runs, losses),
            stale=stale,
        )
        return self._minimizing.rewarded(batch, turn) if self._minimizing else batch

    def _promising(self, runs: Runs, losses: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Right on every case, but perhaps for a few on which only the sandbox can tell."""
        missed = np.count_nonzero(losses, axis=1)
        if self._misled >= MOST_MISLED:
            return np.asarray(missed == 0)
        declined = np.count_nonzero(runs.status == TOO_BIG, axis=1)
        return np.asarray((missed == declined) & (declined <= DECLINED_SHARE * losses.shape[1]))

    def verify(self, table: Table, turn: Turn) -> Finding:
        """On the examples that teach, and only then, once it is tidied, on those held out."""
        screen = self._pool.screening
        runs = self._programs.evaluator.run(table[None], screen.cases)
        wrong = (screen.mark(runs).losses[0] > 0) & (runs.status[0] != TOO_BIG)
        if wrong.any():
            return self._refuted(table, self.render(table), screen.examples[wrong.argmax()])
        table, source = self._tidy(table, turn)
        finding = self._checked(table, source, bits := self._bits(table))
        if finding.verdict == "refuted":
            self._misled += bool((runs.status == TOO_BIG).any())
            return finding
        rivals = self._rivals(finding, turn)
        return self._noted(self._judged(finding, bits, rivals.disagreement), turn)

    def enumeration_due(self) -> int:
        return self._enumerator.due

    def enumerate(self, evaluations: int, turn: Turn) -> tuple[Finding | None, int]:
        choice, spent = self._enumerator.take_turn(evaluations, turn.cores.workers)
        if choice is None:
            return None, spent
        taught = len(self._pool.lessons)
        blank, bits = np.zeros(self.space.shape, np.int32), max(0, choice.bits - READABLE_BITS)
        finding = self._checked(blank, choice.source, bits)
        if finding.verdict == "refuted":
            if len(self._pool.lessons) > taught:
                self._enumerator.repeat()
            return finding, spent
        finding = self._judged(finding, choice.bits, choice.disagreement)
        rival = choice.witness(self.sandbox()) if finding.verdict == "fits" else None
        facts = finding.facts | {
            "rival": rival,
            "enumerated": True,
            "expressions": choice.operations,
        }
        finding = self._noted(replace(finding, facts=facts), turn)
        if self._enumerator.is_done and not self._minimizing:
            grace = min(finding.grace_rounds or 0, SETTLED_GRACE_ROUNDS)
            finding = replace(finding, grace_rounds=grace)
        return finding, spent

    def _noted(self, finding: Finding, turn: Turn) -> Finding:
        """An enumeration takes too long to spend on bettering a short program that passed."""
        bits = (1 - (finding.score or 0)) / BIT_COST
        if finding.verdict == "passed" and bits < SHORT_BITS:
            self._enumerator.stop(bits + READABLE_BITS)
        return self._minimizing.noted(finding, turn) if self._minimizing else finding

    def _checked(self, table: Table, source: str, bits: float) -> Finding:
        """The source on every example: refuted, or fitting and yet to be judged."""
        pool = self._pool
        for examples in (pool.teaching, pool.held_out):
            if failed := self._failures(source, examples):
                return self._refuted(table, source, failed[0].example)

        held_out = len(pool.held_out)
        try:
            with cancelled_jobs_as_out_of_time():
                for examples in pool.drawn():
                    if failed := self._failures(source, examples):
                        return self._refuted(table, source, self._simplest(source, failed))
                    held_out += len(examples)
        except OutOfTime:
            fitting = self._fitting(table, source, bits, held_out)
            self._half_checked = _with_doubt(fitting, "out_of_time")
            raise
        return self._fitting(table, source, bits, held_out)

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """Show what would settle a program that only fits, or where the closest program fails."""
        if self._minimizing and finding.verdict in ("passed", "fits"):
            cost = self._minimizing.cost_of(finding)
            finding = replace(finding, costs=None if cost is None else (cost,))
        if finding.facts.get("enumerated"):
            return finding
        if finding.verdict in ("passed", "fits"):
            rivals, witness = self._rivals(finding, turn), None
            if "doubt" not in finding.facts:  # It is from a checkpoint of version 0.2.0.
                finding = self._judged(finding, self._bits(finding.table), rivals.disagreement)
            with suppress(OutOfTime), cancelled_jobs_as_out_of_time():
                witness = rivals.witness() if finding.verdict == "fits" else None
            return replace(finding, facts=finding.facts | {"rival": witness})
        if finding.verdict != "unverified":
            return finding
        if self._half_checked:
            return self._half_checked
        table, source = self._tidy(finding.table, turn)
        pool, tidied = self._pool, replace(finding, table=table, source=source)
        examples = [*pool.teaching, *pool.held_out]
        return with_failures(
            tidied, self.sandbox(), self.task, examples, len(pool.held_out), pool.spent
        )

    def named(self, source: str) -> str:
        """With the user's names for its parameters."""
        return naming.with_parameters(source, self.task.parameter_names)

    def rounded(self, source: str) -> str:
        """Rounding as the outputs do, if that is what it takes to give exactly those."""
        task, exact = self.task, equality_for(None)
        if task.decimals is None:
            return source
        rounding = naming.rounded(source, task.decimals, is_list=bool(task.result.element))
        for each in source, rounding:
            outputs = [output for output, _ in answers(self.sandbox(), each, task.examples)]
            if all(map(exact.holds, outputs, (example.output for example in task.examples))):
                return each
        return source

    def sandbox(self) -> Sandbox:
        return self._programs.sandbox()

    def close(self) -> None:
        self._programs.close()

    def _failures(self, source: str, examples: list[Example]) -> list[Miss]:
        return failures(self.sandbox(), source, self.task, examples) if examples else []

    def _simplest(self, source: str, failed: list[Miss]) -> Example:
        def first_failing(examples: list[Example]) -> Example | None:
            return next((miss.example for miss in self._failures(source, examples)), None)

        easiest = min((miss.example for miss in failed), key=difficulty)
        return self.task.shrink(easiest, first_failing)

    def _fitting(self, table: Table, source: str, bits: float, held_out: int) -> Finding:
        is_slow = bool(self._programs.evaluator.slow)  # A round in the sandbox takes seconds.
        examples = len(self._pool.teaching) + held_out
        return Finding(
            table,
            source,
            "fits",
            grace_rounds=1 if is_slow else _grace_rounds(bits),
            score=1 - BIT_COST * bits,
            facts=facts_of(self.task, examples, held_out, self._pool.spent),
        )

    def _rivals(self, finding: Finding, turn: Turn) -> Rivals:
        context = self.task, self._pool.sample(), self._programs, self.space
        return Rivals(*context, finding.table, finding.source, turn.cores)

    def _judged(self, finding: Finding, bits: float, disagreement: Callable[[], float]) -> Finding:
        """With the verdict that the evidence allows a program that is right on every example."""
        held_out = finding.facts["held_out"]
        doubt = evidence.doubt_about(
            self.task, held_out=held_out, bits=bits, disagreement=disagreement
        )
        return _with_doubt(finding, doubt)

    def _bits(self, table: Table) -> float:
        return float(description_bits(table[None], self.space)[0])

    def _refuted(self, table: Table, source: str, example: Example) -> Finding:
        self._stale |= self._pool.learn(example)
        summary = f"wrong on {example.call}"
        return Finding(table, source, "refuted", summary, counterexample=list(example.arguments))

    def _tidy(self, table: Table, turn: Turn) -> tuple[Table, str]:
        """Needless rows are how a program fits its examples by luck, so they go."""
        marker, programs = self._pool.tidying, self._programs
        first = programs.evaluator.run(table[None], marker.cases)
        own, minimizing = marker.mark(first).losses[0], self._minimizing
        own[first.status[0] == TOO_BIG] = 0  # It may well be right there.

        def no_worse(runs: Runs) -> NDArray[np.bool_]:
            is_declined = (runs.status == TOO_BIG) & (first.status == TOO_BIG)
            right = np.asarray(((marker.mark(runs).losses <= own) | is_declined).all(axis=1))
            return right & minimizing.no_more_work(runs, first) if minimizing else right

        table = programs.prune(table, marker.cases, no_worse, turn.cores)
        return table, phrase(self.language, programs.polish(table, marker.cases, no_worse))

    def snapshot(self) -> State:
        state = self._pool.snapshot() | self._enumerator.snapshot()
        state |= self._minimizing.snapshot() if self._minimizing else {}
        return state | {"stale": np.array(self._stale), "misled": np.array(self._misled)}

    def restore(self, state: State) -> None:
        self._pool.restore(state)
        self._enumerator.restore(state)
        if self._minimizing:
            self._minimizing.restore(state)
        # Version 0.2.0 could hold out a single example, which is now among the cases.
        has_more_cases = "misled" not in state and not self._pool.held_out
        self._stale = bool(state["stale"]) or has_more_cases
        self._misled = int(state.get("misled", 0))


def _grace_rounds(bits: float) -> int:
    """A long program may be right by luck, so the longer it is, the longer we seek a simpler.

    At most 2 ** bits programs are simpler, so for a very short one a few rounds try them all.
    """
    least = min(LEAST_GRACE_ROUNDS, ceil(2 ** min(bits, PLAIN_BITS) / SIMPLER_A_ROUND))
    return max(least, round(ROUNDS_PER_BIT * (bits - PLAIN_BITS)))


def _with_doubt(finding: Finding, doubt: evidence.Doubt | None) -> Finding:
    facts = finding.facts
    return replace(
        finding,
        verdict="fits" if doubt else "passed",
        summary=evidence.summary(
            facts["examples"], facts["held_out"], facts["held_out_spent"], doubt
        ),
        facts=facts | {"doubt": doubt, "rival": None},
    )
