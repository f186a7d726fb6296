"""Many machines, through Ray: an ordered map that outlives the loss of a node."""

import logging
import os
import socket
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit

from synth.support.deadline import POLL_SECONDS, check_time
from synth.support.errors import InputError
from synth.support.kernels import Cores
from synth.support.plugins import MODULE_PREFIX

Item = TypeVar("Item")
Value = TypeVar("Value")

RETRIES = 10
"""How often a call may lose its process or its node. An error that it raises is never retried."""


class Cluster:
    """A context manager for the cluster at `address`, or for a new one here if that is "local".

    A program that is already connected to Ray keeps its connection.
    """

    def __init__(self, address: str, *, workers: int | None = None) -> None:
        self._address, self._workers = address, workers
        self._connected_here = False

    def __enter__(self) -> Self:
        self._ray = ray = _import_ray()
        if not ray.is_initialized():
            self._connect()
        for name, module in list(sys.modules.items()):
            if name.startswith(MODULE_PREFIX):  # The other machines do not have the user's file.
                ray.cloudpickle.register_pickle_by_value(module)
        self._call = ray.remote(num_cpus=1, max_retries=RETRIES)(_call)
        return self

    def __exit__(self, *_: object) -> None:
        if self._connected_here:
            self._ray.shutdown()

    @property
    def cpus(self) -> int:
        """How many calls can run at once, on the nodes that are alive now."""
        return max(1, int(self._ray.cluster_resources().get("CPU", 1)))

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
        """`function(item)` for each item, lazily and in order, each call on one core.

        A call whose node dies is made again elsewhere, so it must have no other effect.
        """
        shared, ahead = self._ray.put(function), 4 * self.cpus
        pending: deque[Any] = deque()
        # Calls left pending are not cancelled: Ray can abort if one ends as it is being cancelled.
        for item in items:
            pending.append(self._call.remote(shared, item))
            if len(pending) > ahead:
                yield self._value(pending.popleft())
        while pending:
            yield self._value(pending.popleft())

    def _value(self, call: Any) -> Any:
        try:
            while not self._ray.wait([call], timeout=POLL_SECONDS)[0]:
                check_time()
            return self._ray.get(call)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except self._ray.exceptions.RayError as error:
            raise InputError(f"the Ray cluster failed: {error}") from None

    def _connect(self) -> None:
        connect = partial(self._ray.init, logging_level=logging.ERROR, log_to_driver=False)
        try:
            if self._address == "local":
                with private_nodes():
                    connect("local", include_dashboard=False, num_cpus=Cores(self._workers).workers)
            else:
                _require_reachable(self._address)
                connect(self._address)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach Ray at {self._address!r}: {error}") from None
        self._connected_here = True


@contextmanager
def private_nodes() -> Iterator[None]:
    """Ray nodes started in here listen on loopback alone, and call no other machine."""
    _import_ray()
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with reporting and the dashboard off, this process would ask the cloud's metadata
        # service where it is. Ray has no switch for that, and nothing here needs the process.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _import_ray() -> Any:
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray; run: pip install 'synthbox[ray]'") from None
    return ray


def _require_reachable(address: str) -> None:
    """Ray would retry a wrong address for minutes, or start a cluster for an empty one."""
    if address != "auto":
        url = urlsplit(address if "://" in address else f"//{address}")
        if not (url.hostname and url.port):
            raise ValueError("an address is HOST:PORT, ray://HOST:PORT, auto or local")
        socket.create_connection((url.hostname, url.port), timeout=10).close()


def _call(function: Callable[[Item], Value], item: Item) -> Value:
    return function(item)
