"""The sandbox jobs that judge one answer.

The first runs the answer and then its tests in one namespace, as CPython would. If the answer can
reach what the tests rely on, a second runs them apart from it, and both have to pass.
"""

import ast
from functools import cache
from itertools import chain
from typing import Any

from sandbox import Job, Limits, source_of
from synth.grading.guarding import guard_operators
from synth.grading.harness import Harness
from synth.grading.inside import apart, driver, recording
from synth.grading.inside.guards import hooks, probing, snapshots
from synth.grading.inside.units import cases, fixtures, imports, mock, pytest, runner, session
from synth.grading.literals import with_literals
from synth.grading.outline import HOOK, statements
from synth.grading.reach import Reach, reach_of
from synth.source.cutting import blanked, names_defined

_Library = tuple[list[str], dict[str, Any]]
"""The sources of modules of `inside` that share a namespace, and their settings."""


def jobs_for(source: str, harness: Harness, limits: Limits, *, every_test: bool) -> list[Job]:
    is_refused = len(source) > limits.source_kb * 1024
    reach = Reach() if is_refused else reach_of(source, harness)
    tests, guarding = harness.tests, None
    if reach.operators:
        helpers = frozenset().union(*(names for names, _ in harness.helpers))
        tests = guard_operators(tests, helpers.difference(harness.classes))
    if harness.literals:
        tests = with_literals(tests, harness.literals)
    if reach.operators or harness.needs_guards:
        named = [
            name for name in harness.required + harness.optional if name not in harness.functions
        ]
        sources = [*map(source_of, (snapshots, probing, hooks))]
        guarding = sources, {"named": named, "classes": harness.classes}

    required = [name for name in harness.required if name not in harness.optional]
    units = None
    if harness.units:
        units = (
            _stand_ins(reach.operators),
            {
                "module": harness.units.module,
                "called": sorted(harness.units.called),
                "first": len(harness.test_texts),
                "in_order": harness.units.in_order,
                "has_tests": bool(harness.units.names) or "pytest" in harness.problem.test,
            },
        )

    def job(source: str, helpers: list[str], separation: _Library | None) -> Job:
        prelude = "\n".join(helpers)
        if not (every_test or guarding or separation or units):
            # Nothing is left to do as a test ends, so it needs no context.
            plain = tests.replace(f"with {HOOK}test(", f"if {HOOK}test(")
            texts = (prelude, plain) if prelude else (plain,)
            args = prelude, plain, required
            return Job(source, driver=source_of(driver), libraries=texts, args=args, limits=limits)
        libraries = (library[0] for library in (guarding, separation, units) if library)
        return Job(
            source,
            driver=_recording_driver(),
            libraries=tuple(filter(None, chain([prelude, tests], *libraries))),
            args=(prelude, tests, required, every_test, guarding, separation, units),
            limits=limits,
        )

    # A whole solution need not repeat the helpers of the prompt.
    has_prompt = source.startswith(harness.problem.prompt)
    missing = [text for names, text in harness.helpers if not names & reach.defined]
    jobs = [job(source, [] if has_prompt else missing, None)]
    if reach.names:
        # With no copies of its own, it shares the prompt's classes and constants with the tests.
        cuts = [([copy], "") for copy in reach.copies]
        jobs.append(job(blanked(source, cuts) if cuts else source, *_apart(source, harness, reach)))
    return jobs


@cache
def _recording_driver() -> str:
    return source_of(driver) + source_of(recording)


@cache
def _stand_ins(guarded: bool) -> list[str]:
    """The sources that stand in for unittest and pytest. Those that compare are guarded."""
    comparing = [source_of(module) for module in (cases, pytest, mock)]
    if guarded:
        comparing = [guard_operators(source, frozenset()) for source in comparing]
    return [*map(source_of, (session, runner, fixtures, imports)), *comparing]


def _apart(source: str, harness: Harness, reach: Reach) -> tuple[list[str], _Library]:
    importing = [text for _, text in harness.imports]
    wanted = {"*", *(name for name, _ in harness.imports)} - reach.replaced
    for statement in (statements(source) or []) if importing else []:
        # Only the answer can say whether `datetime` is the module or the class.
        if isinstance(statement, ast.ImportFrom) and names_defined(statement) & wanted:
            statement.names = [alias for alias in statement.names if not alias.asname]
            importing += [ast.unparse(statement)] if statement.names else []
    shared = harness.variables - reach.replaced
    settings = {
        "taken": sorted({*harness.required, *harness.optional, *shared}),
        "given": sorted(harness.given | shared),
        "rewritten": {name: harness.classes[name] for name in reach.replaced & {*harness.classes}},
        "steers": reach.steers,
    }
    return [*(text for _, text in harness.helpers), *importing], ([source_of(apart)], settings)
