"""The target that searches a grammar for a task's `solve`."""

import os
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import msgspec

from synth.contract import Batch, Finding, Proposal, Space, State, Table, Turn
from synth.grammar import Frame, Grammar, Language
from synth.support.deadline import OutOfTime, cancelled_jobs_as_out_of_time
from synth.support.errors import InputError, unknown
from synth.targets.editing import ITERATED, best_edits
from synth.targets.task.checking import answers
from synth.targets.task.minimizing import MINIMIZED
from synth.targets.task.several import SeveralOutputs
from synth.targets.task.single import SingleOutput
from synth.targets.task.sketched import SANDBOX_SETTINGS, Sketched
from synth.targets.task.task import Task

SHOWN_FAILURES = 8
RECHECKED_EXAMPLES = 50


class _Settings(msgspec.Struct):
    grammar: dict[str, Any]
    max_length: int
    held_out: float
    examples: list[tuple[list[Any], Any]] | None
    names: list[str] = []
    has_several_outputs: bool = False
    """JSON does not tell a tuple from a list."""
    minimize: str | None = None
    sketch: str = ""


class TaskTarget:
    """Searches for `solve`.

    `task` is a `Task` or the path of a file of examples. A program has up to `max_length` rows,
    counting each `end`. `held_out` is the share of the examples that only check the result.
    With `minimize`, it goes on after the first right program, to lower its `length`, `steps` or
    `comparisons`. `sketch` is the path of a Python file that defines `solve`, with `...` for the
    parts to find. The grammar is `sketch` then, and otherwise `general`.
    """

    name = "task"
    default_learner = "layered"
    default_seconds = 120.0
    conclude_seconds = 0.6
    tuned: Mapping[str, Mapping[str, Any]] = {
        "genetic": {"population": 300, "patience": 30},
        "iterated": ITERATED,
    }

    def __init__(
        self,
        task: Task | str | os.PathLike[str],
        *,
        grammar: str | os.PathLike[str] | Grammar | None = None,
        sketch: str | os.PathLike[str] | Frame | None = None,
        max_length: int = 14,
        held_out: float = 0.2,
        minimize: str | None = None,
    ) -> None:
        if minimize not in (None, *MINIMIZED):
            raise unknown("thing to minimize", str(minimize), (*MINIMIZED, "output"))
        self.task = task if isinstance(task, Task) else Task.read(task)
        usual = "general" if sketch is None else "sketch"
        self._grammar = Grammar.load(usual if grammar is None else grammar)
        self._held_out, self._minimize = held_out, minimize
        self.objectives = [minimize] if minimize else []
        self._frame = _sketch(sketch, self._grammar)
        options: Any = {"max_length": max_length, "held_out": held_out, "minimize": minimize}
        self._search: SeveralOutputs | SingleOutput
        if frame := self._frame:
            self.sought = f"The gaps of solve({', '.join(frame.parameters)})"
            self._search = Sketched(self.task, self._grammar, frame, **options)
            self.conclude_seconds = 1.5
            if self._search.is_slow:
                self.tuned = SANDBOX_SETTINGS
        else:
            self.sought = f"A function solve({', '.join(self.task.parameter_names)})"
            search = SeveralOutputs if len(self.task.types.results) > 1 else SingleOutput
            self._search = search(self.task, self._grammar, **options)

    @property
    def language(self) -> Language:
        return self._search.language

    @property
    def space(self) -> Space:
        return self._search.space

    def render(self, table: Table) -> str:
        return self._search.named(self._search.render(table))

    def score(self, proposal: Proposal, turn: Turn) -> Batch:
        return self._search.score(proposal, turn)

    def improve(self, proposal: Proposal, turn: Turn) -> Batch:
        return best_edits(self, proposal, turn)

    def verify(self, table: Table, turn: Turn) -> Finding:
        return self._search.verify(table, turn)

    def enumeration_due(self) -> int:
        return self._search.enumeration_due()

    def enumerate(self, evaluations: int, turn: Turn) -> tuple[Finding | None, int]:
        return self._search.enumerate(evaluations, turn)

    def conclude(self, finding: Finding, turn: Turn) -> Finding:
        """The program as it is shown: rounding as the outputs do, and with the user's names."""
        finding = self._search.conclude(finding, turn)
        source, facts = self._search.named(finding.source), finding.facts
        if finding.verdict in ("passed", "fits"):
            with suppress(OutOfTime), cancelled_jobs_as_out_of_time():
                source = source if self._behave_alike(source, finding.source) else finding.source
                source = self._search.rounded(source)
        if rival := facts.get("rival"):
            named = self._search.named(rival["source"])
            facts = facts | {"rival": rival | {"source": named}}
        return replace(finding, source=source, facts=facts)

    def _behave_alike(self, one: str, other: str) -> bool:
        """A user's action may define functions, whose names renaming does not follow."""
        if one == other:
            return True
        sandbox, examples = self._search.sandbox(), self.task.examples[:RECHECKED_EXAMPLES]
        return answers(sandbox, one, examples) == answers(sandbox, other, examples)

    def achieved(self, finding: Finding) -> str:
        examples = finding.facts.get("examples")
        return f"right on {examples:,} examples" if examples and not finding.costs else ""

    def describe(self, finding: Finding) -> str:
        listed = finding.facts.get("failures", [])[:SHOWN_FAILURES]
        lines = [f"  {miss['message']}" for miss in listed]
        if more := finding.facts.get("failed", 0) - len(lines):
            lines.append(f"  and {more:,} more")
        if finding.costs:
            unit = "" if self._minimize == "length" else " a call, on average"
            lines.append(f"Minimized {self._minimize}: {finding.costs[0]:,.5g}{unit}.")
        elif self._minimize and finding.verdict != "unverified":
            lines.append(f"No program was found whose {self._minimize} can be counted.")
        if finding.verdict == "fits":
            lines.append(_advice(finding.facts))
        return "\n".join(lines)

    def close(self) -> None:
        self._search.close()

    # Checkpoints and run folders

    def snapshot(self) -> State:
        return self._search.snapshot()

    def restore(self, state: State) -> None:
        self._search.restore(state)

    @property
    def user_code(self) -> Task | None:
        return None if self.task.is_data else self.task

    def settings(self) -> dict[str, Any]:
        examples = [(list(example.arguments), example.output) for example in self.task.examples]
        stored = examples if self.task.is_data else None
        settings = _Settings(
            self._grammar.as_data(),
            self.space.rows,
            self._held_out,
            stored,
            list(self.task.names),
            len(self.task.types.results) > 1,
            self._minimize,
            self._frame.source if self._frame else "",
        )
        return msgspec.structs.asdict(settings)

    @classmethod
    def from_settings(cls, settings: dict[str, Any], user_code: Task | None = None) -> Self:
        stored = msgspec.convert(settings, _Settings)
        if stored.examples is not None:
            pairs = [
                (tuple(inputs), tuple(output) if stored.has_several_outputs else output)
                for inputs, output in stored.examples
            ]
            task = Task(examples=pairs, names=stored.names)
        elif isinstance(user_code, Task):
            task = user_code
        else:
            raise InputError("this run needs the Task that it was started with")
        grammar = Grammar.from_data(stored.grammar)
        return cls(
            task,
            grammar=grammar,
            sketch=Frame.parse(stored.sketch) if stored.sketch else None,
            max_length=stored.max_length,
            held_out=stored.held_out,
            minimize=stored.minimize,
        )


def _sketch(given: str | os.PathLike[str] | Frame | None, grammar: Grammar) -> Frame | None:
    if given is not None:
        return given if isinstance(given, Frame) else Frame.read(given)
    if grammar.sketch:
        return Frame.parse(grammar.sketch, origin=f"the sketch of the grammar {grammar.name!r}")
    if grammar.is_for_sketches:
        raise InputError(f"the grammar {grammar.name!r} fills a sketch; give one with --sketch")
    return None


def _advice(facts: dict[str, Any]) -> str:
    if facts.get("doubt") == "out_of_time":
        return "Give it more time to finish the check."
    if (rival := facts.get("rival")) is None:
        return "Add more examples, with the edge cases that matter to you."
    source = textwrap.indent(rival["source"].rstrip(), "    ")
    return f"{rival['message']}:\n\n{source}\n\nAdd that input as an example, and run it again."
