"""The search for a task with several outputs, one output at a time.

Those that have been found are further inputs for the rest, since one often follows from another.
The outputs take ever longer turns, so that a hard one cannot keep an easy one waiting.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sandbox import Sandbox
from synth.contract import Batch, Finding, Proposal, Space, State, Table, Tables, Turn, Verdict
from synth.grammar import Grammar, Language
from synth.source import syntax
from synth.spec.constants import MOST_NUMBERS
from synth.spec.datatypes import FLOAT, FLOATS
from synth.spec.examples import Example
from synth.support.errors import InputError
from synth.targets.task import naming
from synth.targets.task.checking import answers, with_failures
from synth.targets.task.rivals import PROBE_SECONDS, confirmed
from synth.targets.task.signature import Signature
from synth.targets.task.single import SingleOutput
from synth.targets.task.task import Task

FIRST_TURN_ROUNDS = 20
"""Too few to reach the enumeration's second turn, which is a long one."""


@dataclass
class _Answer:
    """The best program so far for one output."""

    output: int
    source: str
    verdict: Verdict
    summary: str
    score: float
    facts: dict[str, Any]
    costs: tuple[float, ...] | None = None


@dataclass
class _Progress:
    answers: list[_Answer] = field(default_factory=list)
    """In the order found. The last may still be bettered, if its output is the current one."""
    current: int = 0
    rounds_left: int = FIRST_TURN_ROUNDS
    turns: int = 0
    """Those that have ended with nothing, since an output was last found."""
    stale: bool = False


class SeveralOutputs:
    """Learners see one space, with every action that the search for any output may have."""

    def __init__(self, task: Task, grammar: Grammar, *, max_length: int, **settings: Any) -> None:
        self.task, self._grammar = task, grammar
        self._max_length, self._settings = max_length, settings
        self._outputs = range(len(task.types.results))
        self._progress = _Progress()
        self._searches: dict[tuple[int, ...], SingleOutput] = {}
        """By the outputs that each is given, and then the one that it seeks."""
        widest = [[other for other in self._outputs if other != own] for own in self._outputs]
        self._languages = [
            self._new_search([*self._usable(given), output]).language
            for output in self._outputs
            for given in ([], widest[output])
        ]
        self._actions = list(dict.fromkeys(name for own in self._languages for name in own.names))

    @property
    def language(self) -> Language:
        return self._search().language

    @cached_property
    def space(self) -> Space:
        holes = max(language.space.choices.shape[1] for language in self._languages)
        choices, blocks = np.ones((len(self._actions), holes), np.int32), set()
        for language in self._languages:
            numbers, own = self._numbers(language), language.space.choices
            choices[numbers, : own.shape[1]] = np.maximum(choices[numbers, : own.shape[1]], own)
            blocks.update(numbers[list(language.space.blocks)].tolist())
        weights = {action.name: action.weight for action in self._grammar.actions}
        return Space(
            self._max_length,
            choices,
            blocks=tuple(sorted(blocks)),
            ranked=True,
            weights=tuple(weights.get(name, 1) for name in self._actions),
        )

    def sandbox(self) -> Sandbox:
        return self._search().sandbox()

    def named(self, source: str) -> str:
        """The outputs were joined under the user's names."""
        return source

    def rounded(self, source: str) -> str:
        """Each output was rounded when it was found."""
        return source

    def render(self, table: Table) -> str:
        own = {self._progress.current: self._search().render(self._inward(table))}
        return self._joined({} if self._answer else own)

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        self._begin_round()
        progress, answer = self._progress, self._answer
        batch = self._search().score(Proposal(self._inward(proposal.tables)), turn)
        assert batch.promising is not None
        stale, progress.stale = batch.stale or progress.stale, False
        return replace(
            batch,
            tables=self._outward(batch.tables),
            scores=self._overall(batch.scores),
            promising=batch.promising & (batch.scores > (answer.score if answer else -np.inf)),
            stale=stale,
        )

    def verify(self, table: Table, turn: Turn) -> Finding:
        return self._take_in(self._search().verify(self._inward(table), turn), turn)

    def enumeration_due(self) -> int:
        return self._search().enumeration_due()

    def enumerate(self, evaluations: int, turn: Turn) -> tuple[Finding | None, int]:
        finding, spent = self._search().enumerate(evaluations, turn)
        return finding and self._take_in(finding, turn), spent

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """Show where the closest program fails."""
        if finding.verdict != "unverified":
            return finding
        closest = {}
        if not self._answer:
            own = replace(finding, table=self._inward(finding.table))
            closest[self._progress.current] = self._search().conclude(own, turn).source
        finding = replace(finding, source=self._joined(closest))
        finding = with_failures(finding, self.sandbox(), self.task, self.task.examples)
        found = sorted(answer.output + 1 for answer in self._progress.answers)
        note = f"; the outputs found are {', '.join(map(str, found))}" if found else ""
        return replace(finding, summary=finding.summary + note)

    def close(self) -> None:
        for search in self._searches.values():
            search.close()

    def snapshot(self) -> State:
        state = {"progress": np.frombuffer(msgspec.json.encode(self._progress), np.uint8)}
        for outputs, search in self._searches.items():
            state |= {f"{outputs[-1]}.{name}": own for name, own in search.snapshot().items()}
        return state

    def restore(self, state: State) -> None:
        self._progress = msgspec.json.decode(state["progress"].tobytes(), type=_Progress)
        if not {self._progress.current, *self._settled} <= set(self._outputs):
            raise ValueError("it names an output that the task does not have")
        for output in self._outputs:
            keys = [key for key in state if key.startswith(f"{output}.")]
            if keys:
                self._search(output).restore({key.partition(".")[2]: state[key] for key in keys})

    # Whose turn it is

    @property
    def _answer(self) -> _Answer | None:
        """That of the current output."""
        progress = self._progress
        return next((each for each in progress.answers if each.output == progress.current), None)

    @property
    def _settled(self) -> list[int]:
        progress = self._progress
        return [each.output for each in progress.answers if each.output != progress.current]

    def _begin_round(self) -> None:
        progress = self._progress
        progress.rounds_left -= 1
        waiting = [at for at in self._outputs if at not in (*self._settled, progress.current)]
        if progress.rounds_left >= 0 or not waiting:
            return
        self.close()
        if self._answer:
            self._searches.clear()
        progress.turns = 0 if self._answer else progress.turns + 1
        progress.current = next((at for at in waiting if at > progress.current), waiting[0])
        progress.rounds_left = FIRST_TURN_ROUNDS << progress.turns // (len(waiting) + 1)
        progress.stale = True

    def _take_in(self, finding: Finding, turn: Turn) -> Finding:
        """What a finding for the current output means for the whole task."""
        progress, table = self._progress, self._outward(finding.table)
        if finding.verdict == "refuted":
            inputs = finding.counterexample[: len(self.task.parameters)]
            summary = f"output {progress.current + 1} is {finding.summary}"
            return replace(finding, table=table, summary=summary, counterexample=inputs)
        assert finding.score is not None
        if not (earlier := self._answer) or finding.score > earlier.score:
            looked = self._search().conclude(finding, turn)
            source = self._search().rounded(finding.source)
            own = finding.verdict, finding.summary, float(finding.score), looked.facts, looked.costs
            progress.answers[len(self._settled) :] = [_Answer(progress.current, source, *own)]
            progress.rounds_left = finding.grace_rounds or 0
        if len(progress.answers) < len(self._outputs):
            return Finding(table, "", "unverified")
        weakest = min(progress.answers, key=lambda a: (a.verdict == "passed", a.facts["held_out"]))
        which = f"output {weakest.output + 1} is " if weakest.verdict == "fits" else ""
        costs = [answer.costs[0] for answer in progress.answers if answer.costs]
        return Finding(
            table,
            self._joined({}),
            weakest.verdict,
            which + weakest.summary,
            grace_rounds=finding.grace_rounds,
            score=self._overall(progress.answers[-1].score),
            costs=(sum(costs),) if len(costs) == len(self._outputs) else None,
            facts=weakest.facts
            | {"signature": str(self.task.signature), "rival": self._rival(weakest)},
        )

    def _rival(self, answer: _Answer) -> dict[str, Any] | None:
        """The whole program with this output's rival in its place, and what both then give."""
        if not (own := answer.facts.get("rival")):
            return None
        probe = Example(tuple(own["input"][: len(self.task.parameters)]))
        [(output, fault)] = answers(self.sandbox(), self._joined({}), [probe])
        rival, probe = self._joined({answer.output: own["source"]}), replace(probe, output=output)
        return None if fault else confirmed(self.sandbox(), self.task, rival, probe)

    def _overall(self, scores: Any) -> Any:
        return (len(self._settled) + scores) / len(self._outputs)

    # The search for one output

    def _search(self, output: int | None = None) -> SingleOutput:
        key = *self._usable(self._settled), self._progress.current if output is None else output
        if key not in self._searches:
            self._searches[key] = self._new_search(key)
        return self._searches[key]

    def _new_search(self, outputs: Sequence[int]) -> SingleOutput:
        task = self.task.of_output(outputs[-1], given=outputs[:-1])
        task.make_consistent = self._with_found_outputs
        found = [each.source for each in self._progress.answers if each.output in outputs[:-1]]
        task.integers = _integers(found)
        return SingleOutput(task, self._grammar, max_length=self._max_length, **self._settings)

    def _with_found_outputs(self, probes: list[Example]) -> list[Example]:
        """Made-up inputs, each followed by what the programs found so far give for it."""
        probes = [Example(each.arguments[: len(self.task.parameters)]) for each in probes]
        sources = {answer.output: answer.source for answer in self._progress.answers}
        for output in self._usable(self._settled):
            given = answers(self.sandbox(), sources[output], probes, seconds=PROBE_SECONDS)
            probes = [
                Example((*probe.arguments, value))
                for probe, (value, _) in zip(probes, given, strict=True)
                if self.task.types.results[output].admits(value)
            ]
        return probes

    def _usable(self, outputs: Sequence[int]) -> list[int]:
        """Those that can serve as inputs. A float is not exact, and the names may run out."""
        usable: list[int] = []
        results = self.task.types.results
        for output in (at for at in outputs if results[at] not in (FLOAT, FLOATS)):
            try:
                Signature((*self.task.parameters, *(results[at] for at in (*usable, output))), ())
            except InputError:
                continue
            usable.append(output)
        return usable

    def _joined(self, instead: dict[int, str]) -> str:
        """The answers, but for these sources. An output that has neither gets an empty program."""
        sources = {answer.output: answer.source for answer in self._progress.answers} | instead
        names = self.task.parameter_names
        for output in (output for output in self._outputs if output not in sources):
            search = self._search(output)
            sources[output] = search.render(np.zeros(search.space.shape, np.int32))
        found = [answer.output for answer in self._progress.answers]
        for place, (output, source) in enumerate(sources.items()):
            given = self._usable(found[:place] if output in found else self._settled)
            further = [naming.output_name(each, names) for each in given]
            sources[output] = naming.with_parameters(source, [*names, *further])
        return naming.joined(sources, names)

    # Tables, between the learners' numbering of the actions and that of the current search

    def _numbers(self, language: Language) -> NDArray[np.int32]:
        """[its action]: the learners' number for it. One that they lack is `end`."""
        numbers = {name: number for number, name in enumerate(self._actions)}
        return np.array([numbers.get(name, 0) for name in language.names], np.int32)

    def _inward(self, tables: Tables) -> Tables:
        numbers, own = self._numbers(self.language), np.zeros(len(self._actions), np.int32)
        own[numbers[numbers > 0]] = np.flatnonzero(numbers)
        inward = _renumbered(tables, own, self.language.space)
        return self.language.normalize(inward.reshape(-1, *inward.shape[-2:])).reshape(inward.shape)

    def _outward(self, tables: Tables) -> Tables:
        return _renumbered(tables, self._numbers(self.language), self.space)


def _integers(sources: Sequence[str]) -> list[int]:
    """The greatest that they are written with. One output's constants often serve another."""
    nodes = syntax.walk(map(syntax.parse, sources))
    written = {number for node in nodes if (number := syntax.integer(node)) and number > 4}
    return sorted(written, reverse=True)[:MOST_NUMBERS]


def _renumbered(tables: Tables, numbers: NDArray[np.int32], space: Space) -> Tables:
    columns = min(tables.shape[-1], space.shape[1])
    new = np.zeros((*tables.shape[:-1], space.shape[1]), np.int32)
    new[..., :columns] = tables[..., :columns]
    new[..., 0] = numbers.take(tables[..., 0], mode="wrap")
    return new
