import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and some tests stop a search with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data, which is not part of the project."""
    folder = Path(os.environ.get("SYNTH_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no public data at {folder}; set SYNTH_DATA")
    return folder.resolve()


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def synth_cli(capsys):
    """Run `synth` in this process. Returns the exit status, standard output and standard error."""
    from synth.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def two_nodes():
    """A real Ray cluster on loopback: a head and a worker with one core each.

    Connect to its `address`. `kill_worker()` kills the second node outright.
    """
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    from synth.support.cluster import private_nodes

    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    with private_nodes():
        cluster = Cluster(enable_token_auth=False)
        try:
            cluster.add_node(include_dashboard=False, _system_config=quick_to_notice)
            worker = cluster.add_node()
            cluster.kill_worker = lambda: cluster.remove_node(worker, allow_graceful=False)
            yield cluster
        finally:
            cluster.shutdown()
