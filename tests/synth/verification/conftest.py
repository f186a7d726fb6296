from dataclasses import replace
from functools import partial
from textwrap import dedent

import pytest

from sandbox import Sandbox
from synth import verify_sort
from synth.verification.sorts import inputs, profile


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


@pytest.fixture
def fewer_lists(monkeypatch):
    """For tests of what is checked, and not of how hard: light effort ends at 12 elements."""
    small = replace(
        inputs.EFFORTS["light"], exhaustive=4, binary=4, examples=3, every_length=12, longest=0
    )
    monkeypatch.setitem(inputs.EFFORTS, "light", small)
    monkeypatch.setattr(inputs, "TINY", 4)


@pytest.fixture
def short_profile(monkeypatch):
    """Costs are measured up to 128 elements."""
    monkeypatch.setattr(profile, "LENGTHS", profile.LENGTHS[:7])
