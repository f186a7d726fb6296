"""What the torch learners share: a device, repeatable arithmetic, and checkpoints as arrays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from synth.contract import State
from synth.errors import InputError

Network = TypeVar("Network", bound=nn.Module)


def build(make: Callable[[], Network], device: str, rng: np.random.Generator) -> Network:
    """A network whose first weights come from `rng`. Torch's global generator is left as it was."""
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"cannot use the device {device!r}: {reason}") from None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        return make().to(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then come out the same on any number of cores, and networks this small run faster."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def snapshot(network: nn.Module, optimizer: torch.optim.Optimizer) -> State:
    tensors = {f"weights.{name}": value for name, value in network.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
    return {name: value.cpu().numpy().copy() for name, value in tensors.items()}


def restore(network: nn.Module, optimizer: torch.optim.Optimizer, state: State) -> None:
    """Takes the arrays that `snapshot` made, and ignores any others."""
    network.load_state_dict(
        {name: torch.tensor(state[f"weights.{name}"]) for name in network.state_dict()}
    )
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in state.items():
        if key.startswith("optimizer."):
            _, index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = torch.tensor(value)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
