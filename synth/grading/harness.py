"""Turning a problem into tests that can run apart from the answer.

human-eval pastes prompt, answer and tests into one namespace, where the answer can redefine
anything. Here each name that the tests use is given an owner first: the problem, Python, or the
answer.
"""

import ast
import builtins
import re
import sys
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from synth.errors import InputError
from synth.grading.assertions import instrument
from synth.grading.outline import finished_part, is_stub, names_defined, statements
from synth.grading.problems import Problem
from synth.syntax import Import, names_bound, names_read, parse


@dataclass(frozen=True, kw_only=True)
class Harness:
    helpers: str
    """Source of what the tests take from the problem."""
    tests: str
    """Source of the tests, which call the hooks that the driver provides."""
    test_texts: tuple[str, ...]
    """Each test as its author wrote it."""
    required: tuple[str, ...]
    """Names that the answer must define."""
    optional: tuple[str, ...]
    """Names that nobody else defines, and that the tests may never reach."""
    functions: tuple[str, ...]
    """Those of the answer's names that the problem shows to be functions."""
    shared_classes: tuple[str, ...]
    """Classes of the prompt, of which the tests and the answer each have their own copy."""


@lru_cache(maxsize=4096)
def harness_for(problem: Problem) -> Harness:
    try:
        return _build(problem)
    except SyntaxError as error:
        reason = f"are not Python: line {error.lineno}: {error.msg}"
    except RecursionError:
        reason = "are nested too deeply"
    raise InputError(f"the tests of problem {problem.task_id} {reason}")


def _build(problem: Problem) -> Harness:
    module = parse(problem.test)
    check = next((s for s in module.body if _is_function(s, "check")), None)
    entry = _entry_point(problem)
    read, bound = names_read(module.body), names_bound(module.body)

    required = names_read(entry)
    prompt = _finished_statements(problem.prompt, required)
    reference = statements(problem.reference) or []
    own = [s for s in reference if not isinstance(s, Import)]
    required |= (read - bound) & set().union(*map(names_defined, own))
    imports = [s for s in reference if isinstance(s, Import)]
    helpers = _needed([*prompt, *imports], read - required, required)
    supplied = bound.union(required, dir(builtins), *map(names_defined, helpers))
    unowned = (read | names_read(helpers) - names_bound(helpers)) - supplied
    modules = _used_as_modules([module, *helpers], unowned)
    optional = unowned - modules
    if not required:
        required = optional or _first_called(module)
    if not required:
        raise InputError(f"the tests of problem {problem.task_id} never use the answer")

    answer = required | optional
    if isinstance(check, ast.FunctionDef):
        answer |= {parameter.arg for parameter in check.args.args}
        module.body += parse(f"check({problem.entry_point})").body if entry else []
    texts = instrument(module, problem.test, answer)
    if not texts:
        raise InputError(
            f"the tests of problem {problem.task_id} check nothing: they need asserts, at their "
            'top level or in a function `check` that has an "entry_point"'
        )

    helpers += [ast.Import([ast.alias(name)]) for name in sorted(modules)]
    defined = re.findall(r"^def\s+(\w+)", f"{problem.prompt}\n{problem.reference}", re.M)
    return Harness(
        helpers="\n".join(map(ast.unparse, helpers)),
        tests=ast.unparse(module),
        test_texts=tuple(texts),
        required=tuple(sorted(required)),
        optional=tuple(sorted(optional - required)),
        functions=tuple(sorted(answer.intersection(defined))),
        shared_classes=tuple(s.name for s in helpers if isinstance(s, ast.ClassDef)),
    )


def _entry_point(problem: Problem) -> list[ast.stmt]:
    """A slip here would fail every sample, and pass for the model's fault."""
    entry, place = problem.entry_point, f'the "entry_point" of problem {problem.task_id}'
    if (parsed := statements(entry)) is None:
        raise InputError(f"{place}, {entry!r}, is not a name or an expression")
    if entry.isidentifier() and not re.search(rf"\b{entry}\b", problem.prompt):
        stubs = filter(is_stub, statements(problem.prompt) or [])
        begun = {name.casefold(): name for stub in stubs for name in names_defined(stub)}
        if near := get_close_matches(entry.casefold(), begun, n=1, cutoff=0.8):
            raise InputError(f"{place} is {entry!r}, but its prompt begins {begun[near[0]]!r}")
    return parsed


def _is_function(statement: ast.stmt, name: str) -> bool:
    return isinstance(statement, ast.FunctionDef) and statement.name == name


def _finished_statements(prompt: str, required: set[str]) -> list[ast.stmt]:
    """What the prompt defines in full, as opposed to what it leaves for the answer to write."""
    body = parse(finished_part(prompt)).body
    return [
        statement
        for statement in body
        if isinstance(statement, Import)
        or not (
            required & names_defined(statement)
            or (is_stub(statement) and _may_be_unwritten(statement, body))
        )
    ]


def _may_be_unwritten(stub: ast.stmt, body: list[ast.stmt]) -> bool:
    # An earlier class with an empty method is a finished base class.
    return stub is body[-1] or not isinstance(stub, ast.ClassDef)


def _needed(candidates: list[ast.stmt], names: set[str], required: set[str]) -> list[ast.stmt]:
    """The statements that the names depend on, directly or not, in their order."""
    names, chosen, count = names | {"*", "annotations"}, set[int](), -1
    while count < len(chosen):
        count = len(chosen)
        for index, statement in enumerate(candidates):
            if index not in chosen and _touched(statement) & (names - required):
                chosen.add(index)
                names |= names_read([statement])
    return [candidates[index] for index in sorted(chosen)]


def _touched(statement: ast.stmt) -> set[str]:
    """The globals that a statement sets or may change, as `table.append(1)` does."""
    if hasattr(statement, "name") or isinstance(statement, Import):
        return names_defined(statement)
    holders = (n.value for n in ast.walk(statement) if isinstance(n, ast.Attribute | ast.Subscript))
    return names_defined(statement) | names_read(holders)


def _used_as_modules(roots: list[ast.AST], names: set[str]) -> set[str]:
    """Tests often write `math.isclose` and count on the solution to have imported `math`."""
    if not (candidates := names & sys.stdlib_module_names):
        return set()
    attributes = (n for root in roots for n in ast.walk(root) if isinstance(n, ast.Attribute))
    return candidates & {n.value.id for n in attributes if isinstance(n.value, ast.Name)}


def _first_called(module: ast.Module) -> set[str]:
    """For tests that name only builtins, such as `assert sum(10, 15) == 6`: the innermost call."""
    first = next((node for node in ast.walk(module) if isinstance(node, ast.Assert)), None)
    while first and isinstance(first.test, ast.Compare):
        first = ast.Assert(first.test.left)
    calls = [n.func for n in ast.walk(first) if isinstance(n, ast.Call)] if first else []
    return {call.id for call in calls[-1:] if isinstance(call, ast.Name)}
