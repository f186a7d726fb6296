"""What the torch learners share: a device, repeatable arithmetic, and checkpoints as arrays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from synth.contract import State
from synth.support.errors import InputError

Network = TypeVar("Network", bound=nn.Module)

_STEPS = "optimizer.0.step"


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


class Optimizer:
    """torch's update rules, with its default constants.

    Its optimizer classes import its compiler, which adds 1.2 s of CPU to every `synth sort`.
    """

    def __init__(self, network: nn.Module, rule: Literal["adam", "rmsprop"], rate: float) -> None:
        self._weights: list[Tensor] = list(network.parameters())
        self._rule, self._rate = rule, rate
        self._state = {"step": [torch.zeros(()) for _ in self._weights]}
        for moment in ("exp_avg", "exp_avg_sq") if rule == "adam" else ("square_avg",):
            self._state[moment] = list(map(torch.zeros_like, self._weights))

    def descend(self, loss: Tensor) -> None:
        weights, gradients = self._weights, list(torch.autograd.grad(loss, self._weights))
        steps, *moments = self._state.values()
        usual: dict[str, Any] = {
            "lr": self._rate,
            "eps": 1e-8,
            "weight_decay": 0,
            "maximize": False,
        }
        with torch.no_grad():
            if self._rule == "adam":
                usual |= {"beta1": 0.9, "beta2": 0.999, "amsgrad": False}
                adam(weights, gradients, moments[0], moments[1], [], steps, **usual)
            else:
                usual |= {"alpha": 0.99, "momentum": 0, "centered": False}
                rmsprop(weights, gradients, moments[0], [], [], steps, **usual)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {
            f"optimizer.{index}.{name}": tensor
            for name, tensors in self._state.items()
            for index, tensor in enumerate(tensors)
        }


def snapshot(network: nn.Module, optimizer: Optimizer) -> State:
    """An optimizer that has taken no step is left out."""
    tensors = _weights(network) | (optimizer.tensors if optimizer.tensors[_STEPS] else {})
    return {name: value.cpu().numpy().copy() for name, value in tensors.items()}


def restore(network: nn.Module, optimizer: Optimizer, state: State) -> None:
    """Takes the arrays that `snapshot` made, and ignores any others."""
    tensors = _weights(network) | (optimizer.tensors if _STEPS in state else {})
    for name, tensor in tensors.items():
        tensor.copy_(torch.tensor(state[name].reshape(tensor.shape)))


def _weights(network: nn.Module) -> dict[str, Tensor]:
    return {f"weights.{name}": value for name, value in network.state_dict().items()}
