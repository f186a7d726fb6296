"""Turning a problem into tests that report as they go, and saying who owns each of their names.

A name that the tests use is Python's, the problem's, the tests' own, or the answer's.
"""

import ast
import builtins
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from synth.grading.assertions import instrument, names_fed_by, oracle_classes
from synth.grading.guarding import guard_control
from synth.grading.literals import without_literals
from synth.grading.model import CannotRun, Faulty, Problem
from synth.grading.outline import (
    HOOK,
    finished_part,
    is_stub,
    loop_counters,
    members_of,
    statements,
    whole_program,
)
from synth.grading.suite import make_runnable, refuse_own_answer, refuse_skipped_tests
from synth.grading.units import StandIns, Units, units_in
from synth.source.cutting import global_reads, names_defined, needed
from synth.source.syntax import Definition, Import, bound_by, names_bound, names_read, parse

_BUILTINS = frozenset(dir(builtins)) - {"__name__", "__doc__"}


@dataclass(frozen=True, kw_only=True)
class Harness:
    problem: Problem
    reference: str = ""
    """A whole program that should pass, if the problem has one."""
    tests: str = ""
    """Source that calls the driver's hooks."""
    literals: tuple[str, ...] = ()
    """The long lists that it lacks until `with_literals` puts them back."""
    needs_guards: bool = False
    """Whether some of those hooks are in `inside/guards/`."""
    test_texts: tuple[str, ...] = ()
    """Each test as its author wrote it."""
    units: Units | None = None
    """The unit tests, which run after those, and how the tests import the answer."""
    count: int = 0
    """How many tests of both kinds there are, as far as is known."""
    required: tuple[str, ...] = ()
    """Names that the answer is there to define."""
    optional: tuple[str, ...] = ()
    """Names that nothing else is seen to define. A star import may, or they may never be read."""
    functions: tuple[str, ...] = ()
    """Those that the problem shows to be functions."""
    helpers: tuple[tuple[frozenset[str], str], ...] = ()
    """The statements of the prompt that the tests need: the names that each sets, and its text."""
    imports: tuple[tuple[str, str], ...] = ()
    """Names that the tests expect the answer to import, each with a statement that does."""
    classes: Mapping[str, list[str]]
    """The classes among the helpers, with their members."""
    variables: frozenset[str] = frozenset()
    """The helpers that hold state, which an answer may be meant to change."""
    relied_on: frozenset[str] = frozenset()
    """The builtins, helpers and imports that the tests use."""
    private: frozenset[str] = frozenset()
    """Globals of the tests that are none of the answer's business, such as expected values."""
    given: frozenset[str] = frozenset()
    """Their other globals, which the answer may use."""


def harness_for(problem: Problem) -> Harness:
    """Raises `Faulty`."""
    try:
        return _build(problem)
    except SyntaxError as error:
        reason = f"are not Python: line {error.lineno}: {error.msg}"
    except RecursionError:
        reason = "are nested too deeply"
    if problem.reference:
        raise Faulty(f"its tests {reason}")
    raise CannotRun(f"the tests of problem {problem.task_id} {reason}")


def _build(problem: Problem) -> Harness:
    source, literals = without_literals(problem.test)
    module = parse(source)
    units = units_in(module, problem)
    required = make_runnable(module, problem, units)
    nodes = list(ast.walk(module))
    read = {n.id for n in nodes if type(n) is ast.Name and type(n.ctx) is ast.Load}
    bound = {name for node in nodes if (name := bound_by(node))}

    imported, aliases = (units.imported, units.aliases) if units else (frozenset(), frozenset())
    read, bound = read | imported, bound - imported
    if required.isdisjoint(read):  # It may name only the method, of a class that they make.
        required -= {node.attr for node in nodes if type(node) is ast.Attribute}
    required |= (asked := imported - _finished_definitions(problem.prompt))
    prompt = _finished_statements(problem.prompt, required)
    wanted = read - bound - required
    program = whole_program(problem.prompt, problem.reference)
    reference = statements(program) or []
    of_prompt = set().union(*map(names_defined, prompt))
    own = (names_defined(s) for s in reference if not isinstance(s, Import))
    required |= wanted & set().union(*own) - of_prompt
    helpers = _needed(prompt, read - required, required)
    of_helpers = set().union(*map(names_defined, helpers))
    used = (read | names_read(helpers) - names_bound(helpers)) - required
    unowned = used - bound - of_helpers - _BUILTINS - {"__name__", "__doc__", f"{HOOK}literal"}
    imports = _expected_imports(unowned, reference, [module, *helpers])
    optional = unowned - imports.keys() - {"__file__"} | asked  # The import says what is missing.
    required = required or optional or _first_called(module)
    if not required and not aliases:
        raise CannotRun(f"the tests of problem {problem.task_id} never use the answer")
    refuse_own_answer(module, problem, required - imported)
    if {n.name for n in nodes if isinstance(n, Definition)} - (read & {"check"}):
        refuse_skipped_tests(module, problem, units, required | optional | aliases)

    from_answer = names_fed_by(required | optional | aliases, nodes)
    private, given = _own_globals(module, problem, read, oracle_classes(nodes, from_answer))
    relied_on = used & _BUILTINS | of_helpers | imports.keys()
    if units and units.module:  # Only a star import lets the answer's names in among theirs.
        relied_on = relied_on | private | given if units.has_star else of_helpers
        private, given = set(), set()
    elif units:
        private, given = private | units.own, given - units.own
    needs_guards = guard_control(nodes)
    unit_names = units.names if units else ()
    texts = instrument(
        module, source, from_answer, loop_counters(nodes), beside_units=bool(unit_names)
    )
    if not texts and not unit_names:
        raise CannotRun(
            f"the tests of problem {problem.task_id} check nothing: they need asserts, at their "
            'top level, in unit tests, or in a function `check` that has an "entry_point"'
        )
    tests = ast.unparse(StandIns(units.module).visit(module) if units else module)
    classes = {s.name: members_of(s) for s in helpers if isinstance(s, ast.ClassDef)}
    data = (names_defined(s) for s in helpers if not isinstance(s, Definition | Import))
    defined = re.findall(r"^def\s+(\w+)", f"{problem.prompt}\n{problem.reference}", re.M)
    return Harness(
        problem=problem,
        reference="" if all(is_stub(s) or isinstance(s, Import) for s in reference) else program,
        tests=tests,
        literals=literals,
        needs_guards=needs_guards or bool(classes or units) or f"{HOOK}before" in tests,
        test_texts=tuple(texts),
        units=units,
        count=len(texts) + len(unit_names),
        required=tuple(sorted(required)),
        optional=tuple(sorted(optional)),
        functions=tuple(defined),
        helpers=tuple((frozenset(names_defined(s)), ast.unparse(s)) for s in helpers),
        imports=tuple(imports.items()),
        classes=classes,
        variables=frozenset(name for names in data for name in names if not name.isupper()),
        relied_on=frozenset(relied_on) - required,
        private=frozenset(private - required),
        given=frozenset(given - required),
    )


def _own_globals(
    module: ast.Module, problem: Problem, read: set[str], oracles: set[str]
) -> tuple[set[str], set[str]]:
    """Those that the tests keep to themselves, and those that an answer may use."""
    private, given = set[str](), set[str]()
    for statement in module.body:
        is_given = isinstance(statement, Import | ast.ClassDef)
        is_given = is_given and oracles.isdisjoint(names_defined(statement))
        (given if is_given else private).update(names_defined(statement))
    told = "\n".join((problem.prompt, problem.reference, problem.context))
    given |= {n for n in private - {"check"} if n not in read or re.search(rf"\b{n}\b", told)}
    return private - given, given


def _finished_statements(prompt: str, required: set[str]) -> list[ast.stmt]:
    """What the prompt defines in full, as opposed to what it leaves for the answer to write."""
    body = statements(prompt) or parse(finished_part(prompt)).body
    return [
        statement
        for statement in body
        if isinstance(statement, Import)
        or not (
            required & names_defined(statement)
            or (is_stub(statement) and _may_be_unwritten(statement, body))
        )
    ]


def _finished_definitions(prompt: str) -> set[str]:
    """The helpers of a prompt that is there to be continued, as opposed to one to be corrected."""
    if (body := statements(prompt)) is None:
        body = parse(finished_part(prompt)).body
    elif not any(map(is_stub, body)):
        return set()
    return {s.name for s in body if isinstance(s, Definition) and not is_stub(s)}


def _may_be_unwritten(stub: ast.stmt, body: list[ast.stmt]) -> bool:
    # An earlier class with an empty method is a finished base class.
    return stub is body[-1] or not isinstance(stub, ast.ClassDef)


def _needed(candidates: list[ast.stmt], names: set[str], required: set[str]) -> list[ast.stmt]:
    """The statements that the names depend on, directly or not, in their order."""
    wanted = names | {"*", "annotations"}
    chosen = needed(wanted, candidates, gives=lambda s: _touched(s) - required, reads=global_reads)
    return [statement for statement in candidates if statement in chosen]


def _touched(statement: ast.stmt) -> set[str]:
    """The globals that a statement sets or may change, as `table.append(1)` does."""
    if hasattr(statement, "name") or isinstance(statement, Import):
        return names_defined(statement)
    holders = (n.value for n in ast.walk(statement) if isinstance(n, ast.Attribute | ast.Subscript))
    return names_defined(statement) | names_read(holders)


def _expected_imports(
    names: set[str], reference: list[ast.stmt], users: list[ast.AST]
) -> dict[str, str]:
    """Tests often write `math.isclose`, and count on the solution to have imported `math`."""
    found = {}
    if modules := names & sys.stdlib_module_names:
        attributes = (n for root in users for n in ast.walk(root) if isinstance(n, ast.Attribute))
        owners = {n.value.id for n in attributes if isinstance(n.value, ast.Name)}
        found = {name: f"import {name}" for name in sorted(modules & owners)}
    for statement in reference:
        if isinstance(statement, Import):
            found |= dict.fromkeys(sorted(names & names_defined(statement)), ast.unparse(statement))
    return found


def _first_called(module: ast.Module) -> set[str]:
    """For tests that name only builtins, such as `assert sum(10, 15) == 6`: the innermost call."""
    first = next((node for node in ast.walk(module) if isinstance(node, ast.Assert)), None)
    while first and isinstance(first.test, ast.Compare):
        first = ast.Assert(first.test.left)
    calls = [n.func for n in ast.walk(first) if isinstance(n, ast.Call)] if first else []
    return {call.id for call in calls[-1:] if isinstance(call, ast.Name)}
