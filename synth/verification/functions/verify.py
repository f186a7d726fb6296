"""From a function, and a reference or a specification, to a report."""

import ast
import builtins
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from sandbox import Sandbox
from synth.source.cutting import global_reads, names_defined
from synth.source.example_calls import example_calls
from synth.source.syntax import parse
from synth.spec.assumptions import in_words
from synth.spec.equality import Equality
from synth.spec.examples import UNKNOWN, Example, brief
from synth.spec.specification import Specification
from synth.support.errors import InputError, unknown
from synth.support.plugins import load_python
from synth.verification.functions.corpus import Corpus
from synth.verification.functions.explorer import Explorer, Mismatch
from synth.verification.functions.file import File, chosen, chosen_with, short_name
from synth.verification.functions.function import SandboxedFunction
from synth.verification.functions.given import given_examples
from synth.verification.functions.report import FunctionReport, discards, pasteable_test
from synth.verification.functions.typed import with_hints
from synth.verification.literals import floats_in
from synth.verification.sources import Code, source_and_name, split_location

EQUALITY = Equality(absolute=1e-9, relative=1e-6)
TINY = 1e-3
"""If all the reference's floats are smaller, as in physics, a fixed tolerance would hide faults."""
SHARED_ROUNDS, OWN_ROUNDS = 12, 6
FEWEST_INPUTS = 10
"""With fewer fair inputs than this, and ten times as many discarded, there is no verdict."""


def verify(
    function: Code,
    against: Code | None = None,
    *,
    spec: Specification | str | None = None,
    examples: Iterable[Any] | str | os.PathLike[str] = (),
    assume: str | Iterable[str] = (),
    seed: int = 0,
    sandbox: Sandbox | None = None,
) -> FunctionReport:
    """Look for a fair input on which a function goes wrong. It runs only in the sandbox.

    Args:
        function: A function, a `FILE[:FUNCTION]`, or source.
        against: The reference, likewise.
        spec: In its place, a `Task`, or the `FILE.py[:NAME]` of one. This is trusted.
        examples: A file of examples, or inputs. A tuple holds several arguments.
        assume: Preconditions, as expressions over the reference's parameters.
        seed: Chooses the inputs.
        sandbox: One to share between calls. Its limits are not used.

    Raises:
        InputError: There is no verdict, as when nothing shows what the inputs are like.
    """
    if (against is None) == (spec is None):
        raise InputError("give exactly one of a reference (--against) and a specification (--spec)")
    expressions = [assume] if isinstance(assume, str) else list(assume)
    file, name = _file(function, "the function")
    with nullcontext(sandbox) if sandbox else Sandbox(workers=1) as box:
        if against is not None:
            other, other_name = _file(against, "the reference")
            if not other_name:
                other_name = chosen(other, name, file) if name else chosen_with(other, file)
            sandboxed = partial(SandboxedFunction, box=box, like=other.callee(other_name))
            tested = sandboxed(file, name or chosen(file, other_name, other))
            precondition = _precondition(expressions, sandboxed(other, other_name))
            reference = sandboxed(other, other_name, precondition=precondition)
            explorer = _against(tested, reference, given_examples(examples, reference), seed)
        elif examples or expressions:
            raise InputError("--examples and --assume go with --against; a Task has its own inputs")
        else:
            tested = SandboxedFunction(file, name or chosen(file, "solve"), box)
            explorer = Explorer(tested, _specification(spec), compares_arguments=False)
        return _report(explorer, explorer.explore(seed=seed, rounds=OWN_ROUNDS), seed)


def assert_equivalent(function: Code, against: Code, **options: Any) -> FunctionReport:
    """Fail the test if the function is refuted. The options are those of `verify`."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    if not (report := verify(function, against, **options)).ok:
        raise AssertionError(str(report))
    return report


def _file(code: Code, role: str) -> tuple[File, str | None]:
    source, name = source_and_name(code)
    is_file = not callable(code) and source != code
    return File(source, split_location(str(code))[0] if is_file else role), name


def _specification(spec: Specification | str | None) -> Specification:
    found = load_python(os.fspath(spec)) if isinstance(spec, str | os.PathLike) else spec
    if not isinstance(found, Specification):
        raise InputError(f"the specification must be a Task, not {type(found).__name__}")
    return found


def _precondition(expressions: list[str], reference: SandboxedFunction) -> list[ast.stmt]:
    parameters = reference.parameter_names
    known = set(parameters).union(*map(names_defined, reference.file.script.statements))
    statements = []
    for expression in expressions:
        try:
            (statement,) = parse(f"assert ({expression}\n)", checked=True).body
        except (SyntaxError, ValueError):
            raise InputError(f"--assume takes a Python expression, not {expression!r}") from None
        for name in sorted(global_reads(statement) - known - set(dir(builtins))):
            raise InputError(f"in {expression!r}: {unknown('parameter', name, parameters)}")
        statements.append(statement)
    return statements


def _against(
    tested: SandboxedFunction, reference: SandboxedFunction, given: list[Example], seed: int
) -> Explorer:
    names = {short_name(each.name) for each in (tested, reference)}
    written = [
        Example(arguments)
        for each in (reference, tested)
        for arguments in example_calls(
            each.file.tree, names, reference.defaults, reference.callee.keywords
        )
    ]
    specification = Specification(
        given=list({each.key: each for each in written + given}.values()),
        equality=EQUALITY,
    )
    specification = with_hints(specification, [reference, tested])
    corpus = Corpus(specification, reference, seed=seed, rounds=SHARED_ROUNDS)
    outputs = {case.example.key: case.example.output for case in corpus.examples}
    as_in_files = Equality(absolute=1e-3, relative=1e-3, tuples_are_lists=True)
    for example in given:
        output = outputs.get(example.key, example.output)
        if example.output is not UNKNOWN and not as_in_files.holds(output, example.output):
            raise InputError(
                f"{example.place}: the example says {brief(example.output)}, but the reference "
                f"gives {brief(output)} for {reference.callee.call(example.arguments)}"
            )
    floats = (each for case in corpus.all_cases() for each in floats_in(case.example.output))
    largest = max(filter(math.isfinite, map(abs, floats)), default=0)
    if 0 < largest < TINY:
        equality = replace(EQUALITY, absolute=EQUALITY.absolute * largest)
        return Explorer(tested, replace(specification, equality=equality), corpus, rounding=0)
    return Explorer(tested, specification, corpus)


def _report(explorer: Explorer, mismatch: Mismatch | None, seed: int) -> FunctionReport:
    function, corpus = explorer.function, explorer.corpus
    report = FunctionReport(
        callee=function.callee,
        seed=seed,
        inputs=explorer.compared,
        examples=len(corpus.examples if corpus else explorer.specification.given),
        discarded=dict(corpus.discarded.most_common()) if corpus else {},
        assumed=tuple(in_words(corpus.assumptions)) if corpus else (),
    )
    if mismatch and not mismatch.case.expected.is_plain:
        note = "The results are not plain data, so they are shown by their attributes or items."
        return replace(report, mismatch=mismatch, notes=(note,))
    if mismatch:
        properties = [getattr(each, "__name__", "") for each in explorer.specification.properties]
        names = [
            name if name.isidentifier() else f"task.properties[{index}]"
            for index, name in enumerate(properties)
        ]
        test = pasteable_test(function.callee, mismatch, names, explorer.specification.equality)
        return replace(report, mismatch=mismatch, test=test)
    if explorer.is_inconclusive:
        raise InputError(
            f"no verdict: {function.name} and the reference differ on some inputs, but not "
            "in the same way twice; one of them depends on chance or on earlier calls"
        )
    if report.inputs < FEWEST_INPUTS and 10 * report.inputs <= sum(report.discarded.values()):
        reasons = discards(report.discarded) or "the others took too long"
        if corpus and (error := corpus.first_error):
            reasons += f"; the first exception was {error.type}: {error.message}"
        raise InputError(
            f"no verdict: only {report.inputs} inputs could be compared ({reasons}); "
            "give examples of fair inputs with --examples"
        )
    if corpus and not any(case.expected.shows_something for case in corpus.all_cases()):
        raise InputError(
            f"no verdict: {corpus.reference.name} never returned data or changed an argument, so "
            "there was nothing to compare. What it prints or keeps is not seen; add to each file "
            "a function that returns that, and name it as FILE:FUNCTION"
        )
    missed = tuple(function.lines_missed(explorer.features))
    return replace(report, lines_never_run=missed, notes=tuple(_notes(explorer)))


def _notes(explorer: Explorer) -> Iterator[str]:
    function, corpus = explorer.function, explorer.corpus
    if corpus:
        names = corpus.reference.parameter_names
        keywords = [each.arg for each in corpus.reference.definition.args.kwonlyargs]
        unused = names[max(map(len, corpus.seeds)) :]
        if unused := unused + [each for each in keywords if each not in names]:
            yield f"Left at their defaults: {', '.join(unused)}."
    if explorer.slow:
        call = function.callee.call(explorer.slow[0].example.arguments)
        yield f"Not compared where it needs far more steps or stack, as in {call[:200]}."
    if corpus and any(not each.is_type for each in corpus.assumptions):
        cases = corpus.cases(corpus.beyond_assumptions())
        if case := explorer.first_difference(cases):
            call = function.callee.call(case.example.arguments)
            yield (
                f"They differ on {call[:200]}, which is unlike the examples. "
                "If it is fair, add it as an example, or state the precondition with --assume."
            )
