import pytest

from sandbox import Sandbox


@pytest.fixture(scope="session")
def box():
    with Sandbox(isolation="worker", workers=1) as box:
        yield box
