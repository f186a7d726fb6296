"""What the tests' imports of unittest, of pytest and of the answer's module are turned into."""

from __future__ import annotations

import builtins
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from synth.grading.inside.units.cases import UNITTEST, Raises, TestCase
    from synth.grading.inside.units.mock import MOCK, Anything, MagicMock, Mock
    from synth.grading.inside.units.pytest import PYTEST, Approx, ExceptionInfo
    from synth.grading.inside.units.runner import run_tests
    from synth.grading.inside.units.session import SkipTest, session, takes


def module_over(read: Callable[[], dict[str, Any]], written: list[dict[str, Any]]) -> Any:
    """A module whose attributes are read from one namespace, and set in others."""

    class Module:
        def __getattr__(self, name: str) -> Any:
            if name == "__builtins__" or name not in (names := read()):
                raise AttributeError(f"the module has no attribute {name!r}")
            return names[name]

        def __setattr__(self, name: str, value: Any) -> None:
            for names in written:
                names[name] = value

        def __delattr__(self, name: str) -> None:
            for names in written:
                names.pop(name, None)

        def __dir__(self) -> list[str]:
            return list(read())

    return Module()


class Imports:
    def __init__(
        self, module: str, answer: dict[str, Any], tests: dict[str, Any], separation: Any
    ) -> None:
        """With a `separation`, the tests have the prompt's helpers in place of the answer's."""
        self.answer, self.tests, self.separation = answer, tests, separation
        self.taken: dict[str, Any] = {}
        self.builtins = module_over(lambda: answer, [answer, tests])
        self.module = module_over(self.offered, [answer] if module else [answer, tests])
        mock = SimpleNamespace(**MOCK)
        self.modules = {
            "unittest": SimpleNamespace(**UNITTEST, mock=mock, SkipTest=SkipTest),
            "unittest.mock": mock,
            "mock": mock,
            "pytest": SimpleNamespace(**PYTEST),
            "sys": sys,
            "builtins": self.builtins,
            module or "__main__": self.module,
        }
        if not module:
            self.modules[tests["__name__"]] = self.module

    def offered(self) -> dict[str, Any]:
        if not self.separation:
            return self.answer
        self.separation.exchange()
        return self.answer | dict(self.separation.tests)

    def take(self, module: str, name: str = "") -> Any:
        if not name:
            return self.modules[module]
        if not hasattr(self.modules[module], name):
            raise ImportError(f"cannot import name {name!r} from {module!r}")
        self.taken[name] = getattr(self.modules[module], name)
        return self.taken[name]

    def take_all(self, module: str) -> None:
        public = (name for name in self.answer if not name.startswith("_"))
        for name in list(self.answer.get("__all__", public)):
            replaces = name in self.tests or name in dir(builtins)
            is_wanted = not (self.separation and replaces) or name in self.separation.tests
            if is_wanted and not name.startswith(("__", "_grader_")):
                self.tests[name] = self.take(module, name)

    def find(self, path: str) -> Any:
        """What a patch names. Other modules are read-only."""
        if path in self.modules:
            return self.modules[path]
        owner, _, name = path.rpartition(".")
        if not owner:
            raise session.refusal(f"patching {name}")
        return getattr(self.find(owner), name)

    def is_builtin(self, owner: Any, name: str) -> bool:
        """A global of the same name does for a patched builtin."""
        return (owner is self.builtins or owner is self.module) and name in dir(builtins)


def begin(
    program: Any,
    recorder: Any,
    imports: tuple[dict[str, Any], dict[str, Any], Any],
    *,
    module: str,
    called: Collection[str],
    first: int,
    in_order: bool,
    has_tests: bool,
) -> Callable[[], None]:
    """Give the tests their hooks. Returns the function to call once they are loaded.

    The tests run what is `called` themselves, and have `first` tests that are not unit tests.
    """
    session.program, session.recorder = program, recorder
    session.imports = importer = Imports(module, *imports)
    tests = importer.tests
    for kind in (TestCase, Raises, ExceptionInfo, Approx, Anything, Mock, MagicMock):
        members = [name for name in vars(kind) if name.startswith(("assert", "fail", "call"))]
        tests["_grader_watch"](*members, "__eq__", "__exit__")(kind)
    hooks = {"import": importer.take, "import_all": importer.take_all, "takes": takes}
    hooks |= {"result": session.note_result}
    tests.update({f"_grader_{name}": hook for name, hook in hooks.items()}, __file__="tests.py")
    before = dict(tests)

    def run() -> None:
        # The answer may have tests of its own, or a `setUpModule`.
        foreign = before | importer.taken
        own = {k: v for k, v in tests.items() if foreign.get(k, run) is not v and k not in called}
        if has_tests:
            run_tests(own, first, in_order)

    return run
