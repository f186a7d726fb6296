from contextlib import ExitStack, nullcontext
from functools import cache
from textwrap import dedent, indent

import pytest

from sandbox import Limits, Sandbox
from synth.grading import grade, running


@pytest.fixture(scope="package")
def box():
    with Sandbox(Limits(timeout_s=2.0), workers=1) as sandbox:
        yield sandbox


@pytest.fixture
def hasty(box, monkeypatch):
    """Gives the sandbox a shorter time limit, for one test."""

    def limited(timeout_s):
        monkeypatch.setattr(box, "limits", Limits(timeout_s=timeout_s))
        return box

    return limited


@pytest.fixture
def graded(box):
    """Grade a whole solution against the body of a `check(f)`."""

    def run(answer, test, prompt="", entry_point="f"):
        problem = {
            "prompt": dedent(prompt),
            "test": "def check(f):\n" + indent(dedent(test), "    "),
            "entry_point": entry_point,
        }
        return grade([{"solution": dedent(answer)}], problem, sandbox=box)[0]

    return run


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", f"{tmp_path}-cache")


@pytest.fixture(scope="package")
def kept_sandboxes():
    """Gives one sandbox for each set of options, which leaving a `with` does not close."""
    with ExitStack() as stack:
        yield cache(lambda **options: nullcontext(stack.enter_context(Sandbox(**options))))


@pytest.fixture(autouse=True)
def _evaluations_share_sandboxes(kept_sandboxes, monkeypatch):
    monkeypatch.setattr(running, "Sandbox", kept_sandboxes)
