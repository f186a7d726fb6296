"""A sort as seen from outside the sandbox: something to send lists to."""

import ast
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal, TypeVar

from sandbox import Error, Job, Limits, Result, Sandbox, source_of
from synth.spec.specification import Specification
from synth.support.errors import InputError
from synth.verification.sorts.arguments import IDENTITY, Call
from synth.verification.sorts.domains import Domain, Values
from synth.verification.sorts.inside import counters, driver, loaded, profiling, records, trials
from synth.verification.sorts.instrument import instrument
from synth.verification.sorts.layouts import Layout
from synth.verification.unparsing import Unparsed, imported_modules

Value = TypeVar("Value")

_DRIVER = "\n".join(map(source_of, (counters, records, loaded, trials, profiling, driver)))

WRONG = frozenset({"wrong", "overwritten", "raises", "recursion"})
"""Faults that need no second opinion."""
EXHAUSTED = frozenset({"timeout", "memory"})
"""Faults that may only mean that the sort is slow."""


@dataclass(frozen=True)
class Style:
    """Where a sort leaves its output."""

    reading: Literal["argument", "result", "either"] = "either"
    """`either`: in what it returns, or else, when it returns None, in its argument."""
    part: int | None = None
    """Its place in a result such as `(sorted_list, swaps)`."""
    lazy: bool = False
    known: bool = True
    """False if no call got far enough to tell."""


@dataclass(frozen=True)
class SortAttempt:
    """How a series of calls went, on one loading of the sort."""

    done: int
    """Calls that came out right, before any fault."""
    fault: str | None
    detail: Any = None
    steps: int = 0
    last_steps: int = 0
    costliest_steps: int = 0
    """Of the calls that came out right."""
    in_place: bool = True
    returns: bool = True


@dataclass
class Subject:
    module: ast.Module
    form: Call
    domain: Domain
    reverse: bool
    sandbox: Sandbox
    seed: int
    key: str | None = None
    """An expression for the function by which the output must be in order."""
    layout: Layout | None = None
    """If it sorts records. Each element of a list then becomes the first field of one."""
    style: Style = Style()
    tagged: bool = False
    """Equal elements must also keep their order."""
    count_writes: bool = False
    watch_after: int | None = None
    """After so many steps, look for a loop that comes back to the same state."""
    spent_s: float = 0.0

    @property
    def call(self) -> str:
        """The expression that sorts `a`."""
        return self.form.text(self.key, self.reverse)

    @cached_property
    def code(self) -> Unparsed:
        watch = self.watch_after is not None
        converters = f"({self.layout.maker}), ({self.layout.reader})" if self.layout else None
        return instrument(
            self.module,
            self.call,
            self.key,
            converters,
            watch=watch,
            count_writes=self.count_writes,
        )

    @property
    def specification(self) -> Specification:
        return self.domain.specification(reverse=self.reverse)

    @cached_property
    def is_random(self) -> bool:
        return "random" in imported_modules(self.module)

    def variants(self) -> list["Subject"]:
        """The same sort by another key, in the other direction, and both, as far as it can."""
        keys = [self.key, self.domain.key][: 1 + (self.form.takes_key and not self.key)]
        found: dict[str, Subject] = {}
        # A comparison function gets its turn where no key function takes its place.
        for form, key in product([self.form, self.form.with_key(self.key or IDENTITY)], keys):
            for reverse in [self.reverse, not self.reverse][: 1 + form.takes_order]:
                if form.takes_key or key == self.key:
                    other = replace(self, form=form, key=key, reverse=reverse, spent_s=0)
                    found.setdefault(other.call, other)
        return list(found.values())[1:]

    def filled(self, values: Values) -> Values:
        """The list as the driver judges it: for a sort of records, the fields of each."""
        return self.layout.fill(values) if self.layout else values

    def shown(self, filled: Any) -> Any:
        """Such a list as a report holds it."""
        if self.layout and isinstance(filled, list):
            return list(map(self.layout.plain, filled))
        return filled

    def expected(self, values: Values) -> Values:
        return self.expected_each([values])[0]

    def expected_each(self, lists: list[Values]) -> list[Values]:
        if self.key is None:
            specification = self.specification
            return [list(specification.example((values,)).output) for values in lists]
        # The key is the user's code too.
        result = self.drive("expect", lists, steps=1_000_000, cpu_s=1)
        if not result.ok:
            reason = self.code.in_file(result.error) if result.error else "it does not end"
            raise InputError(f"the key {self.key} does not suit {self.domain.name}: {reason}")
        return list(result.value)

    def run(self, calls: list[Values], *, steps: int, cpu_s: float) -> SortAttempt:
        """Make these calls in turn, up to the first fault."""
        result = self.drive("check", [calls], [], steps=steps, cpu_s=cpu_s)
        if not result.ok and len(calls) > 1:
            # To learn which call ends the job. Announcing each is too slow to do every time.
            result = self.drive("check", [calls], [], True, steps=steps, cpu_s=cpu_s)
        if result.ok and result.value:
            attempt = SortAttempt(*result.value[0])
            if attempt.fault == "refused":
                raise self._refusal(Error(*attempt.detail))
            return attempt
        done = result.reports[-1] if result.reports else 0
        return SortAttempt(done, "memory" if result.status in ("memory", "crashed") else "timeout")

    def run_each(
        self, scenarios: list[list[Values]], *, until: Collection[str], steps: int, cpu_s: float
    ) -> list[SortAttempt]:
        """Run each series of calls on a fresh load, until one ends in such a fault."""
        result = self.drive("check", scenarios, list(until), steps=steps, cpu_s=cpu_s)
        return [SortAttempt(*attempt) for attempt in result.value] if result.ok else []

    def drive(self, task: str, *arguments: Any, steps: int, cpu_s: float) -> Result:
        setup = {
            "other_fields": list(self.layout.kinds[1:]) if self.layout else None,
            "steps": steps,
            "cpu_s": cpu_s,
            "reading": self.style.reading,
            "part": self.style.part,
            "reverse": self.reverse,
            "tagged": self.tagged,
            "watch_after": self.watch_after,
        }
        # The driver stops itself at `cpu_s`. The job's limit is for one long call into C.
        limits = Limits(timeout_s=cpu_s + 0.15, memory_mb=512, source_kb=1024)
        job = Job(
            self.code.text,
            driver=_DRIVER,
            args=(task, setup, *arguments),
            limits=limits,
            seed=self.seed,
        )
        result = self.sandbox.run(job)
        self.spent_s += limits.timeout_s if result.status == "timeout" else result.cpu_s
        if result.error and result.status == "rejected":
            raise self._refusal(result.error)
        return result

    def together(self, parts: Sequence[Callable[[], Value]]) -> list[Future[Value]]:
        """Finish them all, as many at once as the sandbox has workers."""
        with ThreadPoolExecutor(self.sandbox.workers) as threads:
            return list(map(threads.submit, parts))

    def _refusal(self, error: Error) -> InputError:
        return InputError(f"the sandbox refuses it: {self.code.in_file(error)}")
