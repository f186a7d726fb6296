import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import synth
from synth.support.cluster import Cluster

from .toys import essence

TOYS = Path(__file__).with_name("toys.py")


def toy(name):
    return synth.load_target(f"{TOYS}:{name}")


def test_a_killed_node_loses_and_repeats_no_result(two_nodes, tmp_path):
    import ray

    (doomed,) = (node.node_id for node in two_nodes.worker_nodes)
    caught = tmp_path / "caught"

    def square(number):
        if ray.get_runtime_context().get_node_id() == doomed:
            caught.touch()
            time.sleep(120)  # Still at work when its node dies.
        time.sleep(0 if caught.exists() else 0.5)
        return number * number

    def numbers():
        yield from range(8)
        while not caught.exists():
            time.sleep(0.05)
        two_nodes.kill_worker()
        yield from range(8, 30)

    with Cluster(two_nodes.address) as cluster:
        assert cluster.cpus == 2
        assert list(cluster.map(square, numbers())) == [number**2 for number in range(30)]
        with pytest.raises(ZeroDivisionError):
            list(cluster.map(lambda number: 1 / number, [1, 0]))


def test_a_cluster_gives_the_local_results_even_if_a_node_dies(two_nodes):
    ray = two_nodes.address
    locks = {"target": toy("Lock"), "islands": 3, "seed": 4}
    trials = {"learners": [None, "random"], "seeds": 3, "evaluations": 3000}
    hills = {"islands": 3, "evaluations": 24_007, "seed": 1}

    def kill_once(outcome):
        if two_nodes.worker_nodes:
            assert outcome.evaluations < hills["evaluations"]
            two_nodes.kill_worker()

    def records(comparison):
        return [(t.learner, t.seed, t.solved, t.evaluations, t.score) for t in comparison.trials]

    with Cluster(ray):
        assert essence(synth.search(**locks, ray=ray)) == essence(synth.search(**locks))
        spread = synth.compare(toy("Lock"), **trials, ray=ray)
        assert records(spread) == records(synth.compare(toy("Lock"), **trials))
        survivor = synth.search(toy("Hill"), **hills, ray=ray, progress=kill_once, out="run")
    assert not two_nodes.worker_nodes
    assert essence(survivor) == essence(synth.search(toy("Hill"), **hills))

    longer = hills | {"evaluations": 27_000}
    resumed = synth.resume("run", target=toy("Hill"), evaluations=longer["evaluations"])
    assert essence(resumed) == essence(synth.search(toy("Hill"), **longer))


def test_a_local_cluster_leaves_standard_output_to_the_result(tmp_path):
    pytest.importorskip("ray")
    line = [Path(sys.executable).with_name("synth"), "compare", f"{TOYS}:Lock", "--json"]
    first_use = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run([*line, "--ray", "local"], capture_output=True, env=first_use, check=True)
    assert json.loads(done.stdout)["rows"][0]["solved"] == 10


CLIENT_SERVER = """
import sys
from synth.support.cluster import Cluster, private_nodes

with private_nodes(), Cluster("local", workers=1):
    from ray.util.client.server.server import serve

    server = serve("127.0.0.1", int(sys.argv[1]), lambda *args, **kwargs: None)
    print("ready", flush=True)
    sys.stdin.read()
"""


def test_a_search_runs_through_rays_client():
    pytest.importorskip("ray")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    line = [Path(sys.executable).with_name("synth"), "run", f"{TOYS}:Lock", "--json"]
    no_token = os.environ | {"RAY_AUTH_MODE": "disabled"}
    serve = [sys.executable, "-c", CLIENT_SERVER, str(port)]
    with subprocess.Popen(serve, env=no_token, **pipes) as server:
        assert server.stdout.readline() == "ready\n"
        line += ["--ray", f"ray://127.0.0.1:{port}"]
        done = subprocess.run(line, capture_output=True, text=True, env=no_token)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["source"] == synth.search(toy("Lock")).source


def test_without_ray_the_flag_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(synth.InputError, match=r"pip install 'synthbox\[ray\]'"):
        synth.search(toy("Lock"), ray="local")


def test_a_wrong_address_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound, and not listening.
        for address in (f"127.0.0.1:{ours.getsockname()[1]}", "", "no port"):
            with pytest.raises(synth.InputError, match="cannot reach Ray"):
                synth.search(toy("Lock"), ray=address)
