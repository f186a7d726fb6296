"""Q-learning with replay and a target network, after Mnih et al., "Human-level control through
deep reinforcement learning" (2015).

An episode writes one table, a number at a time: a row's action, and then each of its holes. The
rewards are the target's own, row by row, if it gives them. Otherwise the score comes at the end.
"""

from copy import deepcopy
from dataclasses import dataclass
from hashlib import md5
from typing import Annotated, Literal, TypeAlias, cast

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor, nn

from synth.contract import Batch, Proposal, Space, State, Tables
from synth.learners.operators import torch_support
from synth.learners.operators.restoring import side_by_side
from synth.support.deadline import check_time

Indices: TypeAlias = NDArray[np.int64]

WINDOW = 4
"""The rows that the network sees in full: the one being written, and those just before."""


@dataclass
class DQN:
    state: Literal["steps", "md5"] = "steps"
    """What the network sees of the table so far: its rows, or the 128 bits of its MD5."""
    batch: Annotated[int, Meta(ge=1)] = 128
    """Episodes in each round. The first of them is always greedy."""
    exploration: Annotated[int, Meta(ge=1)] = 20_000
    """Episodes over which epsilon, the chance of a random choice, falls from 1 to its floor."""
    epsilon: Annotated[float, Meta(ge=0, le=1)] = 0.1
    """That floor."""
    discount: Annotated[float, Meta(gt=0, le=1)] = 1.0
    """What a reward loses for each row that it lies ahead."""
    replay: Annotated[int, Meta(ge=1)] = 4096
    """The latest episodes, which it learns from."""
    updates: Annotated[int, Meta(ge=1)] = 4
    """Gradient updates in each round."""
    minibatch: Annotated[int, Meta(ge=1)] = 128
    """Choices replayed in each update."""
    sync: Annotated[int, Meta(ge=1)] = 5
    """Rounds between copies into the target network."""
    learning_rate: Annotated[float, Meta(gt=0)] = 5e-4
    hidden: Annotated[int, Meta(ge=1, le=4096)] = 200
    """The width of each of the two hidden layers."""
    device: str = "cpu"

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self._space, self._rounds = space, 0
        self._sizes = space.sizes.astype(np.int64)
        # A token is a column with a value. The network has an output for each.
        widths = self._sizes.max(axis=0)
        self._first_token, self._tokens = widths.cumsum() - widths, int(widths.sum())
        self._nesting = space.opens.astype(np.int64)
        self._nesting[0] = -1 if space.sequence else 0

        self._tables = np.zeros((0, *space.shape), np.int32)
        self._rewards = np.zeros((0, space.rows), np.float32)  # NaN after the episode's end
        self._scores = np.zeros(0)

        origin = np.zeros(1, np.int64)
        inputs = self._observe(np.zeros((1, *space.shape), np.int32), origin, origin).shape[1]
        self._network = torch_support.build(lambda: self._layers(inputs), self.device, rng)
        self._target = deepcopy(self._network)
        self._optimizer = torch_support.Optimizer(self._network, "rmsprop", self.learning_rate)

    def _layers(self, inputs: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(inputs, self.hidden),
            nn.ReLU(),
            nn.Linear(self.hidden, self.hidden),
            nn.ReLU(),
            nn.Linear(self.hidden, self._tokens),
        )

    def ask(self, rng: np.random.Generator) -> Proposal:
        progress = min(1.0, self._rounds * self.batch / self.exploration)
        epsilon = (1 + (self.epsilon - 1) * progress) * (np.arange(self.batch) > 0)
        tables = np.zeros((self.batch, *self._space.shape), np.int32)
        exploring = np.zeros(self.batch, np.bool_)
        depth = np.zeros(self.batch, np.int64)
        self._written = np.zeros((self.batch, self._space.rows), np.bool_)
        for row, column in np.ndindex(self._space.shape):
            check_time()
            sizes = self._sizes[tables[:, row, 0], column]
            # An `end` with no block to close ends the episode.
            choosing = np.flatnonzero((depth >= 0) & ((sizes > 1) | (column == 0)))
            if not len(choosing):
                continue
            rows, columns = np.full((len(choosing), 2), (row, column)).T
            with torch_support.one_thread():
                values = self._values(self._network, tables[choosing], rows, columns)
            explore = rng.random(len(choosing)) < epsilon[choosing]
            greedy = values.argmax(axis=1) - self._first_token[column]
            tables[choosing, row, column] = np.where(explore, rng.integers(sizes[choosing]), greedy)
            exploring[choosing] |= explore
            if column == 0:
                self._written[choosing, row] = True
                depth[choosing] += self._nesting[tables[choosing, row, 0]]
        self._asked = tables
        return Proposal(tables, exploring=exploring)

    def tell(self, batch: Batch, rng: np.random.Generator) -> None:
        self._remember(batch)
        rewards, returns, odds = self._prepare_replay()
        with torch_support.one_thread():
            for _ in range(self.updates):
                check_time()
                episodes = rng.choice(len(odds), self.minibatch, p=odds)
                self._update(self._tables[episodes], rewards[episodes], returns[episodes], rng)
        self._rounds += 1
        if self._rounds % self.sync == 0:
            self._target.load_state_dict(self._network.state_dict())

    def _remember(self, batch: Batch) -> None:
        by_row = batch.rewards is not None
        rewards = np.where(self._written, 0 if batch.rewards is None else batch.rewards, np.nan)
        scores = np.zeros(len(rewards)) if by_row else batch.scores
        kept = slice(0) if batch.stale else slice(None)
        self._tables = np.concatenate([self._tables[kept], self._asked])[-self.replay :]
        self._rewards = np.concatenate([self._rewards[kept], rewards], dtype=np.float32)
        self._rewards = self._rewards[-self.replay :]
        self._scores = np.concatenate([self._scores[kept], scores])[-self.replay :]

    def _prepare_replay(
        self,
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float64]]:
        """Rewards of about unit size, the return from each row on, and each episode's odds."""
        rewards = self._rewards / (np.nanmax(np.abs(self._rewards)) or 1)
        distinct, rank = np.unique(self._scores, return_inverse=True)
        last = np.isfinite(rewards).sum(axis=1) - 1
        rewards[np.arange(len(last)), last] += rank / len(distinct)
        returns = np.nan_to_num(rewards)
        for row in reversed(range(self._space.rows - 1)):
            returns[:, row] += self.discount * returns[:, row + 1]
        # Good episodes are rare, so the n-th best return is replayed 1/n as often as the best.
        _, place, alike = np.unique(-returns[:, 0], return_inverse=True, return_counts=True)
        odds = 1 / ((1 + place) * alike[place])
        return rewards, returns, odds / odds.sum()

    def _update(
        self,
        tables: Tables,
        rewards: NDArray[np.float32],
        returns: NDArray[np.float32],
        rng: np.random.Generator,
    ) -> None:
        """One gradient update, on one choice from each of these episodes."""
        each, width = np.arange(len(tables)), tables.shape[2]
        was_choice = (self._sizes[tables[..., 0]] > 1) | (np.arange(width) == 0)
        was_choice = (was_choice & np.isfinite(rewards)[..., None]).reshape(len(tables), -1)
        now = (rng.random(was_choice.shape) * was_choice).argmax(axis=1)
        later = was_choice & (np.arange(was_choice.shape[1]) > now[:, None])
        row, column = np.divmod(now, width)
        next_row, next_column = np.divmod(later.argmax(axis=1), width)

        ahead = self._values(self._target, tables, next_row, next_column).max(axis=1)
        ahead = np.where(later.any(axis=1), ahead, 0)
        row_goes_on = later.any(axis=1) & (next_row == row)
        goal = np.where(row_goes_on, ahead, rewards[each, row] + self.discount * ahead)
        # Writing a table involves no chance, so what followed once can be had again.
        goal = np.maximum(goal, returns[each, row])

        taken = self._first_token[column] + tables[each, row, column]
        values = self._forward(self._network, tables, row, column)[each, taken]
        self._optimizer.descend(nn.functional.mse_loss(values, torch.tensor(goal).to(values)))

    def _values(
        self, network: nn.Module, tables: Tables, row: Indices, column: Indices
    ) -> NDArray[np.float32]:
        """[episode, token]: what each choice at this place is worth; -inf if it is not open."""
        with torch.inference_mode():
            values = self._forward(network, tables, row, column).cpu().numpy()
        choice = np.arange(self._tokens) - self._first_token[column, None]
        sizes = self._sizes[tables[np.arange(len(tables)), row, 0], column]
        return np.where((choice >= 0) & (choice < sizes[:, None]), values, np.float32(-np.inf))

    def _forward(self, network: nn.Module, tables: Tables, row: Indices, column: Indices) -> Tensor:
        seen = torch.tensor(self._observe(tables, row, column), device=self.device)
        return cast(Tensor, network(seen.float()))

    def _observe(self, tables: Tables, row: Indices, column: Indices) -> NDArray[np.bool_]:
        """[episode, feature]: the state of each table, when written up to this row and column."""
        count, rows, width = tables.shape
        place = row * width + column
        if self.state == "md5":
            so_far = (table.ravel()[:at].tobytes() for table, at in zip(tables, place, strict=True))
            digests = b"".join(md5(text, usedforsecurity=False).digest() for text in so_far)
            return np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(count, -1) > 0

        # The tokens of the latest rows one by one, and those of all earlier rows together.
        written = np.arange(rows * width).reshape(rows, width) < place[:, None, None]
        written &= (self._sizes[tables[..., 0]] > 1) | (np.arange(width) == 0)
        episode, at_row, at_column = written.nonzero()
        recent = np.zeros((count, WINDOW + 1, self._tokens), np.bool_)
        age = np.minimum(row[episode] - at_row, WINDOW)
        recent[episode, age, self._first_token[at_column] + tables[written]] = True
        depth = (self._nesting[tables[..., 0]] * written[..., 0]).sum(axis=1)
        features = [
            recent.reshape(count, -1),
            row[:, None] == np.arange(rows),
            column[:, None] == np.arange(width),
            depth[:, None] > np.arange(WINDOW),
        ]
        return np.hstack(features)

    def snapshot(self) -> State:
        own: State = {"tables": self._tables, "rewards": self._rewards, "scores": self._scores}
        networks = torch_support.snapshot(self._both(), self._optimizer)
        return own | {"rounds": np.array(self._rounds)} | networks

    def restore(self, state: State) -> None:
        episodes = side_by_side(state, "tables", "rewards", "scores")
        self._tables, self._rewards, self._scores = episodes
        self._rounds = int(state["rounds"])
        torch_support.restore(self._both(), self._optimizer, state)

    def _both(self) -> nn.Module:
        return nn.ModuleList([self._network, self._target])
