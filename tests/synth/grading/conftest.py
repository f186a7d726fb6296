from textwrap import dedent, indent

import pytest

from sandbox import Limits, Sandbox
from synth.grading import grade


@pytest.fixture(scope="package")
def box():
    with Sandbox(Limits(timeout_s=2.0), workers=1) as sandbox:
        yield sandbox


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
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
