import numpy as np
import pytest

import robby


@pytest.fixture
def robby_cli(capsys):
    """Run `robby` in this process. Returns the exit status, standard output and standard error."""
    from robby.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def random_policy():
    def make(seed=0, **settings):
        target = robby.RobbyTarget(**settings)
        return target.policy(target.space.sample(1, np.random.default_rng(seed))[0])

    return make


@pytest.fixture(scope="session")
def g():
    return robby.load_policy("G")
