from functools import partial
from textwrap import dedent

import pytest

from sandbox import Sandbox
from synth import verify_sort


@pytest.fixture(scope="session")
def verify_box():
    with Sandbox(workers=1) as box:
        yield box


@pytest.fixture
def verify(verify_box):
    """`verify_sort` on indented source, at light effort unless told otherwise."""
    light = partial(verify_sort, effort="light", sandbox=verify_box)
    return lambda source, **options: light(dedent(source), **options)


@pytest.fixture
def example(root):
    return lambda name: (root / "examples" / "sorts" / f"{name}.py").read_text()
