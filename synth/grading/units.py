"""Reading tests in the styles of unittest and pytest, and tests that import the answer.

The files in `inside/units` stand in for both libraries. Here the tests are rewritten to use them,
and whatever those files lack is refused by name.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from synth.grading.inside.units.cases import UNITTEST, TestCase
from synth.grading.inside.units.mock import MOCK, patch
from synth.grading.inside.units.pytest import PYTEST
from synth.grading.model import CannotRun, Problem
from synth.grading.outline import as_main, hook
from synth.grading.pruning import names_reached
from synth.source.cutting import names_defined
from synth.source.syntax import (
    Definition,
    Import,
    called,
    names_bound,
    names_read,
    own_nodes,
    parse,
    walk,
)

_OFFERED = {"unittest": {*UNITTEST, "mock", "SkipTest"}, "pytest": {*PYTEST}}
_OFFERED |= {name: {*MOCK} for name in ("unittest.mock", "mock")}
_OFFERED |= {name: {*vars(patch)} for name in ("unittest.mock.patch", "mock.patch")}
_HOOKS = re.compile(r"(?:setUp|tearDown)Module|(?:setup|teardown)_(?:module|function)")
_UNSUPPORTED = re.compile(r"load_tests|pytest_\w+")
_FIXTURES_WE_LACK = {
    *("tmp_path", "tmp_path_factory", "tmpdir", "tmpdir_factory", "caplog", "recwarn", "mocker"),
    *("capsysbinary", "capfdbinary", "pytestconfig", "subtests", "benchmark"),
}
_SIGNS = re.compile(r"unittest|pytest|mock|def\s+test|class\s+Test")


@dataclass(frozen=True, kw_only=True)
class Units:
    module: str
    """The name under which the tests import the answer, if they do."""
    imported: frozenset[str]
    """The answer's names that they import, or read from its module."""
    aliases: frozenset[str]
    """Their own names for those, and for the module."""
    has_star: bool
    names: tuple[str, ...]
    """The tests that the source shows. Running it may make more of them."""
    own: frozenset[str]
    """The globals that are tests, their hooks, or parts of the two libraries."""
    called: frozenset[str]
    """Those that look like unit tests, but which the tests call themselves."""
    in_order: bool
    """They run in the order written, as under pytest, and not in unittest's order of names."""


def units_in(tree: ast.Module, problem: Problem) -> Units | None:
    """None for plain tests. Imports that the tests have left implied are added to the tree."""
    if not problem.module and not _SIGNS.search(problem.test):
        return None
    for name in {"unittest", "pytest"} & names_read([tree]) - names_bound([tree]):
        tree.body.insert(_after_futures(tree), parse(f"import {name}").body[0])
    paths = _imported_paths(tree, problem.module)
    of_answer = {k: v for k, v in paths.items() if _is_in(v, problem.module)}
    body = as_main(tree.body)
    definitions = [each for each in own_nodes(body) if isinstance(each, Definition)]
    cases = _case_classes(tree, paths)
    found = [
        each
        for each in definitions
        if each in cases or each.name.startswith("Test" if type(each) is ast.ClassDef else "test")
    ]
    plain = [statement for statement in body if statement not in found]
    reached = names_reached(plain, {"check"})
    reached = names_reached(plain + [s for s in found if s.name in reached], {"check"})
    calls = {called(node) for node in walk(plain)}
    by_hand = {
        each.name
        for each in found
        if each.name in reached
        and each not in cases
        and (each.name in calls if type(each) is ast.ClassDef else not _is_for_pytest(each, paths))
    }
    if "fixture" not in problem.test and "pytest" not in problem.test:  # Nothing fills parameters.
        helpers = (s.name for s in found if type(s) is ast.FunctionDef and _parameters(s, False))
        by_hand |= {*helpers} & names_read([tree])
    found = [each for each in found if each.name not in by_hand]
    names = [name for each in found for name in _test_names(each)]
    names = names or [each.name for each in cases]
    if not names and not paths:
        return None
    used = {path for node in ast.walk(tree) if (path := _path_of(node, paths))} | {*paths.values()}
    _refuse_unsupported(tree, problem, found, cases, used)
    inner = (path.removeprefix(problem.module) for path in used if _is_in(path, problem.module))
    own = {each.name for each in definitions if each in found or _HOOKS.fullmatch(each.name)}
    return Units(
        module=problem.module if of_answer else "",
        imported=frozenset(path.split(".")[1] for path in inner if path) - {"*"},
        aliases=frozenset(of_answer) - {"*"},
        has_star="*" in of_answer,
        names=tuple(names),
        own=frozenset(own | paths.keys() - of_answer.keys()),
        called=frozenset(by_hand),
        in_order="pytest" in problem.test or any(each not in cases for each in found),
    )


def _after_futures(tree: ast.Module) -> int:
    futures = (n for n, s in enumerate(tree.body, 1) if getattr(s, "module", "") == "__future__")
    return max(futures, default=0)


def _is_in(path: str, module: str) -> bool:
    return bool(module) and f"{path}.".startswith(f"{module}.")


def _is_ours(path: str, module: str) -> bool:
    return any(_is_in(path, each) for each in (module, *_OFFERED))


def _bindings(statement: Import) -> Iterator[tuple[ast.alias, str, str]]:
    """Each name that an import sets, and the dotted path of its value."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            path = ".".join(filter(None, (statement.module, alias.name)))
            if alias.name == "*" and statement.module in _OFFERED:
                names = sorted(_OFFERED[statement.module])
                yield from ((alias, name, f"{statement.module}.{name}") for name in names)
            else:
                yield alias, alias.asname or alias.name, path
        else:
            head = alias.name.partition(".")[0]
            yield alias, alias.asname or head, alias.name if alias.asname else head


def _imported_paths(tree: ast.Module, module: str) -> dict[str, str]:
    imports = (node for node in ast.walk(tree) if isinstance(node, Import))
    bindings = (binding for statement in imports for binding in _bindings(statement))
    return {name: path for _, name, path in bindings if _is_ours(path, module)}


def _path_of(node: ast.AST, paths: dict[str, str]) -> str | None:
    if isinstance(node, ast.Attribute):
        return (owner := _path_of(node.value, paths)) and f"{owner}.{node.attr}"
    return paths.get(node.id) if isinstance(node, ast.Name) else None


def _case_classes(tree: ast.Module, paths: dict[str, str]) -> list[ast.ClassDef]:
    cases: list[ast.ClassDef] = []
    classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    for each in sorted(classes, key=lambda node: node.lineno):
        bases = {(_path_of(b, paths) or ast.unparse(b)).rpartition(".")[2] for b in each.bases}
        if bases & {"TestCase", *(case.name for case in cases)}:
            cases.append(each)
    return cases


def _is_for_pytest(function: Definition, paths: dict[str, str]) -> bool:
    return any(_is_in(_path_of(n, paths) or "", "pytest") for n in walk(function.decorator_list))


def _test_names(definition: Definition) -> list[str]:
    if not isinstance(definition, ast.ClassDef):
        return [definition.name]
    members = (s for s in definition.body if isinstance(s, Definition))
    tests = (member for member in members if member.name.startswith(("test", "Test")))
    return [f"{definition.name}.{name}" for test in tests for name in _test_names(test)]


def _parameters(function: ast.FunctionDef, is_method: bool) -> list[str]:
    """Those with no default, which is where pytest puts fixtures."""
    arguments = function.args
    names = [each.arg for each in arguments.posonlyargs + arguments.args]
    is_bound = is_method and "staticmethod" not in names_read(function.decorator_list)
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    required = names[is_bound : len(names) - len(arguments.defaults)]
    return required + [each.arg for each, default in keywords if default is None]


def _refuse_unsupported(
    tree: ast.Module,
    problem: Problem,
    found: list[Definition],
    cases: list[ast.ClassDef],
    used: set[str],
) -> None:
    def refuse(what: str) -> None:
        raise CannotRun(f"problem {problem.task_id} holds a test that would not run: {what}")

    for owner, _, name in (path.rpartition(".") for path in sorted(used)):
        if name not in _OFFERED.get(owner, [name]) and not _is_in(owner, problem.module):
            refuse(f"{owner}.{name} is not supported")
    nodes = list(ast.walk(tree))
    known = names_bound([tree]) | {*dir(TestCase)}
    known |= {n.attr for n in nodes if type(n) is ast.Attribute and type(n.ctx) is ast.Store}
    members = [s for each in found if isinstance(each, ast.ClassDef) for s in each.body]
    for test in (*found, *members):
        if isinstance(test, ast.AsyncFunctionDef) and test.name.startswith("test"):
            refuse(f"{test.name} is async")
        if isinstance(test, ast.FunctionDef) and test.name.startswith("test"):
            match test.body[-1]:
                case ast.Return(ast.Compare()) if "assert" not in ast.unparse(test):
                    refuse(f"{test.name} returns its verdict, and needs to assert it")
            for name in _FIXTURES_WE_LACK.intersection(_parameters(test, test in members)):
                if not re.search(rf"def {name}\b|[\"']\s*{name}\b|patch", problem.test):
                    refuse(f"the fixture {name} is not supported")
    for name in {name for statement in tree.body for name in names_defined(statement)}:
        if _UNSUPPORTED.fullmatch(name):
            refuse(f"{name} is not supported")
    read = names_read([tree]) | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for case in cases:
        if case not in found and case.name not in read:
            refuse(f"the TestCase class {case.name} is not at the top level")
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name("self"), name) if cases and name.startswith("assert"):
                if name not in known:
                    refuse(f"TestCase has no {name}")
            case ast.Call(args=[ast.Constant(str(target)), *_]) if called(node) == "patch":
                patchable = problem.module, "builtins", "__main__", "sys"
                if any(".patch" in path for path in used) and not any(
                    _is_in(target, each) for each in patchable
                ):
                    refuse(f"{target} cannot be patched, since modules are read-only")


class StandIns(ast.NodeTransformer):
    """Rewrites imports as calls of hooks, and has each function state its parameters."""

    def __init__(self, module: str) -> None:
        self.module = module
        self.methods: set[ast.stmt] = set()

    def visit_Import(self, node: Import) -> list[ast.stmt]:
        lines, replaced = [], set()
        for alias, name, path in _bindings(node):
            if not _is_ours(path, self.module):
                continue
            replaced.add(alias)
            owner, _, member = path.rpartition(".")
            parts = [path] if path == self.module or not owner else [owner, member]
            if name == "*":
                call: ast.stmt = ast.Expr(hook("import_all", ast.Constant(owner)))
            else:
                value = hook("import", *map(ast.Constant, parts))
                call = ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)
            lines.append(call)
        node.names = [alias for alias in node.names if alias not in replaced]
        return [node, *lines] if node.names else lines

    visit_ImportFrom = visit_Import

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.methods.update(node.body)
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        parameters = [*map(ast.Constant, _parameters(node, node in self.methods))]
        yields = any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own_nodes(node.body))
        if parameters or yields:
            node.decorator_list.append(hook("takes", *parameters, yields=ast.Constant(yields)))
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        """The policy would not let the runner read `__test__`."""
        return ast.Name("unit_collected", node.ctx) if node.id == "__test__" else node
