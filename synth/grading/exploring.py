"""Trying the answers that pass against their problem's reference, on new inputs.

Exploring only proposes tests. Each is then graded as any other test is, on every answer, so a
verdict does not depend on the order of the answers, and a saved test does catch its answer.
"""

import ast
import json
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sandbox import Sandbox
from synth.grading.formats import evalplus
from synth.grading.grader import grade_one, program_of
from synth.grading.grades import FAULTY, Grade
from synth.grading.model import Problem, Rule
from synth.grading.outline import statements, whole_program
from synth.grading.samples import Sample
from synth.source.example_calls import example_calls
from synth.source.syntax import called
from synth.spec.equality import Equality
from synth.spec.examples import Arguments, Example
from synth.spec.specification import Specification
from synth.support.errors import InputError
from synth.support.records import Record
from synth.verification.functions.corpus import ROUND, Case, Corpus
from synth.verification.functions.explorer import Explorer
from synth.verification.functions.file import File
from synth.verification.functions.function import SandboxedFunction
from synth.verification.functions.typed import with_hints
from synth.verification.functions.verify import EQUALITY
from synth.verification.literals import equality_test

SHARED_ROUNDS, OWN_ROUNDS = 8, 2
LARGER = 1000
"""An answer must be quick enough on numbers up to this many times the largest in its tests."""
_IN_TESTS = Equality(absolute=1e-6, relative=1e-6)
_EXACT = {"abs", "fabs", "isclose", "assertEqual", "assertAlmostEqual"}
"""A test that passes an output to any other function may accept several outputs."""


@dataclass(frozen=True)
class AddedTest:
    arguments: Arguments
    text: str
    """The arguments as JSON, or an assert."""


@dataclass(frozen=True)
class Exploration:
    refuted: dict[int, tuple[AddedTest, Grade]] = field(default_factory=dict)
    """By the place of the sample: the shortest test that it fails, and how."""
    tests: Sequence[AddedTest] = ()
    """A few that catch them all."""
    assumed: Sequence[str] = ()
    obstacle: str = ""
    """Why the problem could not be explored."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _ByRule(Specification):
    """A problem's own rule says which outputs are right."""

    rule: Rule

    def accepts(self, example: Example, output: Any) -> bool:
        return self.rule(json.dumps(example.arguments), example.output, output)


def explore(problem: Problem, samples: Sequence[Sample], box: Sandbox, seed: int) -> Exploration:
    """`samples` are those that pass the problem's tests."""
    try:
        corpus = _corpus(problem, box, seed)
        cases = [case for each in samples for case in _suspects(each, corpus, box)]
    except InputError as error:
        return Exploration(obstacle=str(error))
    proposed = {test.text: test for test in (_as_test(problem, corpus, case) for case in cases)}
    refuted: dict[int, tuple[AddedTest, Grade]] = {}
    caught: dict[str, set[int]] = {}
    for text in sorted(proposed, key=lambda text: (len(text), text)):
        alone = _with_only(problem, [proposed[text]])
        for at, sample in enumerate(samples):
            grade = grade_one(replace(sample, problem=alone), box, False)
            if grade.failure and grade.failure.cause != FAULTY:
                refuted.setdefault(at, (proposed[text], grade))
                caught.setdefault(text, set()).add(at)
    tests, left = [], set(refuted)
    while left:
        tests.append(proposed[best := max(caught, key=lambda text: len(caught[text] & left))])
        left -= caught[best]
    return Exploration(refuted, tests, [each.text for each in corpus.assumptions])


def with_tests(record: Record, tests: Sequence[AddedTest]) -> dict[str, Any]:
    """The record's fields, with the tests added in its own format."""
    fields, texts = dict(record.fields), [test.text for test in tests]
    if not tests:
        return fields
    if any(map(record.has, evalplus.KEYS)):
        inputs = [*(record.decoded("plus_input") or []), *map(json.loads, texts)]
        is_text = isinstance(fields.get("plus_input"), str)
        return fields | {"plus_input": json.dumps(inputs) if is_text else inputs}
    if record.has("test_list"):
        return fields | {"test_list": record.texts("test_list") + texts}
    return fields | {"test": "\n".join([record.text("test").rstrip(), "", *texts, ""])}


def _corpus(problem: Problem, box: Sandbox, seed: int) -> Corpus:
    cases = problem.cases
    if not problem.reference:
        raise InputError("it has no reference")
    if problem.module or (cases and cases.outputs is not None):
        raise InputError("tests cannot be added in its format")
    file = File(whole_program(problem.prompt, problem.reference), "its reference")
    tests = ast.Module([] if cases else statements(problem.test) or [], [])
    name = problem.entry_point or _only_tested(file, tests)
    contract = statements(textwrap.dedent(problem.contract)) or []
    shapes = cases.shapes if cases else ()
    reference = SandboxedFunction(file, name, box, precondition=contract, shapes=shapes)
    if cases:
        given = [Example(tuple(json.loads(text))) for text in cases.inputs[: cases.base or None]]
        specification: Specification = _ByRule(
            given=given, preconditions=[_is_json], rule=cases.rule
        )
    else:
        given = list(map(Example, _tested_inputs(tests, reference)))
        specification = Specification(given=given, equality=EQUALITY)
    specification = with_hints(specification, [reference])
    corpus = Corpus(specification, reference, seed=seed, rounds=SHARED_ROUNDS, cautious=True)
    if not any(corpus.rounds[1:]):
        raise InputError("its reference answers on no new input")
    return corpus


def _only_tested(file: File, tests: ast.Module) -> str:
    names = file.functions.keys() & map(called, ast.walk(tests))
    if len(names) != 1:
        raise InputError("its tests do not call one function of its reference")
    return names.pop()


def _tested_inputs(tests: ast.Module, reference: SandboxedFunction) -> list[Arguments]:
    names = {"candidate", reference.name.rpartition(".")[2]}
    for node in ast.walk(tests):
        is_lenient = isinstance(node, ast.Call) and called(node) not in _EXACT | names
        if isinstance(node, ast.Compare):
            is_lenient = isinstance(node.ops[0], ast.In)
        if is_lenient and not names.isdisjoint(map(called, ast.iter_child_nodes(node))):
            raise InputError("its tests may accept several outputs")
    if not (inputs := example_calls(tests, names, reference.defaults)):
        raise InputError("its tests spell out no call")
    return inputs


def _is_json(*arguments: Any) -> bool:
    with suppress(TypeError, ValueError):
        return bool(json.loads(json.dumps(arguments)) == list(arguments))
    return False


def _suspects(sample: Sample, corpus: Corpus, box: Sandbox) -> Iterator[Case]:
    """The inputs on which this answer seems to fail."""
    reference = corpus.reference
    try:
        file = File(program_of(sample, box) or "", "the answer")
        function = SandboxedFunction(file, reference.name, box, shapes=reference.shapes)
        explorer = Explorer(function, corpus.specification, corpus, compares_arguments=False)
        mismatch = explorer.explore(seed=corpus.seed, rounds=OWN_ROUNDS)
    except InputError:
        # It cannot take probes, but the grader can still run it on some of the shared inputs.
        shared = [case for cases in corpus.rounds[:3] for case in cases]
        problem = _with_only(sample.problem, [_as_test(sample.problem, corpus, c) for c in shared])
        results = grade_one(replace(sample, problem=problem), box, True).tests
        yield from [
            case for case, result in zip(shared, results, strict=False) if result == "failed"
        ][:1]
        return
    found = mismatch.first_found if mismatch and mismatch.fault == "wrong" else None
    if any(case.example is found for case in corpus.examples):
        raise InputError("its tests accept other outputs than its reference's")
    if mismatch:
        yield mismatch.case
        return
    if not explorer.slow:
        return
    # Whether a slow answer is too slow is for the grader's time limit to say.
    bound = LARGER * max([1, *(case.magnitude for case in corpus.examples)])
    modest = [case for cases in corpus.rounds for case in cases if case.magnitude <= bound]
    largest = sorted(modest, key=lambda case: -case.magnitude)[:ROUND]
    if case := explorer.first_difference(largest):
        yield case


def _as_test(problem: Problem, corpus: Corpus, case: Case) -> AddedTest:
    arguments = case.example.arguments
    if problem.cases:
        return AddedTest(arguments, json.dumps(arguments))
    call = corpus.reference.callee.call(arguments)
    return AddedTest(arguments, f"assert {equality_test(call, case.example.output, _IN_TESTS)}")


def _with_only(problem: Problem, tests: Sequence[AddedTest]) -> Problem:
    texts = tuple(test.text for test in tests)
    if problem.cases:
        return replace(problem, test="", cases=replace(problem.cases, inputs=texts, base=None))
    return replace(problem, test="\n".join(texts))
