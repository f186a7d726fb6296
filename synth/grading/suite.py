"""Making a file of tests into a program that runs them all, or refusing one that could not."""

import ast
import builtins
import re
from difflib import get_close_matches

from synth.grading.assertions import holds_check
from synth.grading.model import CannotRun, Problem
from synth.grading.outline import HOOK, as_main, is_stub, members_of, statements
from synth.grading.pruning import names_reached
from synth.grading.units import Units
from synth.source.cutting import names_defined
from synth.source.syntax import Definition, called, names_bound, names_read, own_nodes, parse

_EXITS = "exit", "quit", "sys.exit", "SystemExit"
_STATUS = f"{HOOK}status"


def make_runnable(module: ast.Module, problem: Problem, units: Units | None) -> set[str]:
    """Rewrite the tests in place. Returns the names in the entry point."""
    module.body = as_main(module.body)
    if "__name__" in problem.test:  # However it is asked, the tests are the main program.
        for node in (node for node in ast.walk(module) if isinstance(node, ast.Compare)):
            node.left, *node.comparators = map(_named_main, [node.left, *node.comparators])
    if any(word in problem.test for word in _EXITS):
        _refuse_doubtful_exit(module, problem)
        _exit_only_on_failure(module)
    if not (names := names_read(_entry_point(problem))):
        return names
    if call := _missing_check(module, problem.entry_point, names):
        if units and units.module:
            unbound = names.difference(names_bound([module]), dir(builtins))
            module.body += parse("".join(f"from {units.module} import {n}\n" for n in unbound)).body
        module.body += parse(call).body
    elif "candidate" in problem.test:  # They may be the body of a `check`, without its heading.
        free = names_read([module]) - names_bound([module])
        if "candidate" in free and names.isdisjoint(free):
            module.body[:0] = parse(f"candidate = {problem.entry_point}").body
    return names


def _named_main(node: ast.expr) -> ast.expr:
    return ast.Constant("__main__") if getattr(node, "id", None) == "__name__" else node


def _refuse_doubtful_exit(module: ast.Module, problem: Problem) -> None:
    """In a script that has no ending for a failure, status 0 may follow `print("FAIL")`."""
    zeros = []
    for node in ast.walk(module):
        match node:
            case ast.Call(function, [status]) if ast.unparse(function) in _EXITS:
                if not (isinstance(status, ast.Constant) and not status.value):
                    return
                zeros.append(node)
            case ast.Assert(ast.Constant(False)):
                return
            case ast.Raise(error) if not (error and ast.unparse(error).startswith("SystemExit")):
                return
    branches = (node for node in ast.walk(module) if isinstance(node, ast.If | ast.ExceptHandler))
    if any(node in zeros for branch in branches for node in ast.walk(branch)):
        raise CannotRun(
            f"the tests of problem {problem.task_id} exit with status 0 under a condition, and "
            "never with another, so that may mean a pass or a failure; exit with 1 for a failure"
        )


def _exit_only_on_failure(module: ast.Module) -> None:
    """A script's `sys.exit(0)` must neither fail the answer, nor come before other tests."""
    calls = set(map(called, own_nodes(module.body)))
    mains = [s for s in module.body if isinstance(s, ast.FunctionDef) and s.name in calls]
    scopes: list[ast.Module | ast.FunctionDef] = [module, *mains]
    for scope in scopes:
        scope.body = [_without_success(s, is_conditional=False) for s in scope.body]
        for holder in (node for node in own_nodes(scope.body) if not isinstance(node, Definition)):
            for field in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(holder, field, None), list):
                    block[:] = [_without_success(s, is_conditional=True) for s in block]
        _fail_only_without_exit(scope.body)


def _fail_only_without_exit(body: list[ast.stmt]) -> None:
    """A last line that always fails is meant for a script that has not exited by then."""
    exits = [at for at, statement in enumerate(body) if _STATUS in names_bound([statement])]
    match body[-1:]:
        case [ast.Raise() | ast.Assert(ast.Constant(False)) as last] if exits:
            body[-1] = ast.copy_location(ast.If(ast.Name(_STATUS, ast.Load()), [last], []), last)
            body[exits[0] : exits[0]] = parse(f"{_STATUS} = 1").body


def _without_success(statement: ast.stmt, *, is_conditional: bool) -> ast.stmt:
    match statement:
        case ast.Expr(ast.Call() as call) | ast.Raise(ast.Call() as call):
            # Under a condition, an exit with no status is how some scripts give up on an answer.
            if ast.unparse(call.func) in _EXITS and (call.args or not is_conditional):
                status = call.args[0] if call.args else ast.Constant(None)
                ending = f"({_STATUS} := {ast.unparse(status)}) and exit({_STATUS})"
                if type(status) is ast.JoinedStr or (type(status) is ast.Constant and status.value):
                    ending = f"raise SystemExit({ast.unparse(status)})"  # It makes a test.
                return ast.copy_location(parse(ending).body[0], statement)
    return statement


def _entry_point(problem: Problem) -> list[ast.stmt]:
    """A slip here would fail every sample, and pass for the model's fault."""
    entry, place = problem.entry_point, f'the "entry_point" of problem {problem.task_id}'
    if (parsed := statements(entry)) is None:
        raise CannotRun(f"{place}, {entry!r}, is not a name or an expression")
    if entry.isidentifier() and not re.search(rf"\b{entry}\b", problem.prompt):
        stubs = filter(is_stub, statements(problem.prompt) or [])
        begun = {name.casefold(): name for stub in stubs for name in names_defined(stub)}
        if near := get_close_matches(entry.casefold(), begun, n=1, cutoff=0.8):
            raise CannotRun(f"{place} is {entry!r}, but its prompt begins {begun[near[0]]!r}")
    return parsed


def _missing_check(module: ast.Module, entry_point: str, names: set[str]) -> str:
    """The call of `check` that the tests leave to us, if any. Some have a helper of that name."""
    checks = [s for s in module.body if isinstance(s, ast.FunctionDef) and s.name == "check"]
    if not checks:
        return ""
    signature = checks[-1].args
    parameters = [each.arg for each in signature.posonlyargs + signature.args]
    if len(parameters) - len(signature.defaults) > 1:
        return ""
    call = f"check({entry_point if parameters or signature.vararg else ''})"
    others = [statement for statement in module.body if statement not in checks]
    if "check" not in names_read(others):
        return call
    takes_answer = (
        parameters[:1] == ["candidate"]
        or any(called(node) in parameters[:1] for node in ast.walk(checks[-1]))
        or any(f"check({entry_point})" in ast.unparse(statement) for statement in others)
    )
    is_helper = names_read([module]) >= names and not takes_answer
    return "" if is_helper or ast.unparse(module.body[-1]) == call else call


def refuse_own_answer(module: ast.Module, problem: Problem, required: set[str]) -> None:
    """They would test their own function, and every answer would get its verdict."""
    for statement in module.body:
        if isinstance(statement, Definition) and statement.name in required:
            raise CannotRun(
                f"the tests of problem {problem.task_id} never use the answer, since they define "
                f"{statement.name} themselves; take that out of them"
            )


def refuse_skipped_tests(
    module: ast.Module, problem: Problem, units: Units | None, answer: set[str]
) -> None:
    """Nothing calls these, so an answer would pass without meeting them."""
    nodes = list(ast.walk(module))
    read = names_reached(module.body, set(units.own if units else ()))
    methods = {member for node in nodes if isinstance(node, ast.ClassDef) for member in node.body}
    inner = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if not isinstance(node, Definition) or node in methods:
            continue
        if isinstance(node, ast.ClassDef):
            has_tests = any(name.startswith("test") for name in members_of(node))
            skipped = has_tests and node.name not in read | inner
        else:
            skipped = node.name not in read and (
                node.name.startswith("test")
                or (
                    holds_check(node)
                    and ("check" in node.name or bool(names_read([node]) & answer))
                )
            )
        if skipped:
            kind = "class" if isinstance(node, ast.ClassDef) else "function"
            raise CannotRun(
                f"problem {problem.task_id} holds a test that would not run: the {kind} "
                f'{node.name}. Call it, make it a unit test, or give `check` an "entry_point"'
            )
