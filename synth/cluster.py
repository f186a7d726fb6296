"""Many machines, through Ray: an ordered map that outlives the loss of a node."""

import logging
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

from synth.errors import InputError
from synth.plugins import MODULE_PREFIX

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
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if self._address == "local":
            # Ray runs whatever it is sent, so a cluster of our own listens on loopback alone.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        try:
            import ray
        except ImportError:
            raise InputError("--ray needs Ray; run: pip install 'synthbox[ray]'") from None
        self._ray: Any = ray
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
        try:
            for item in items:
                pending.append(self._call.remote(shared, item))
                if len(pending) > ahead:
                    yield self._take(pending)
            while pending:
                yield self._take(pending)
        finally:
            for call in pending if self._ray.is_initialized() else ():
                self._ray.cancel(call)

    def _take(self, pending: deque[Any]) -> Any:
        try:
            value = self._ray.get(pending[0])
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except self._ray.exceptions.RayError as error:
            raise InputError(f"the Ray cluster failed: {error}") from None
        pending.popleft()
        return value

    def _connect(self) -> None:
        own = {"include_dashboard": False, "num_cpus": self._workers}
        try:
            self._ray.init(
                self._address,
                logging_level=logging.ERROR,
                log_to_driver=False,
                **(own if self._address == "local" else {}),
            )
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot reach Ray at {self._address}: {error}") from None
        self._connected_here = True


def _call(function: Callable[[Item], Value], item: Item) -> Value:
    return function(item)
