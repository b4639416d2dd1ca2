"""The network behind `hdnn`, and its training. No other module imports PyTorch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from neurofuse.data import Array

_BATCH = 16
_LEAST_GAIN = 1e-3


class Network(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(*_block(channels, 16), *_block(16, 32))
        self.memory = nn.LSTM(32, 32, batch_first=True)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(32, 1))

    def forward(self, sequences: Tensor) -> Tensor:
        states, _ = self.memory(self.convolutions(sequences).transpose(1, 2))
        # The last state alone would have forgotten the first regions before learning began.
        return self.output(states.mean(dim=1)).squeeze(1)


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    # Padding and rounding up let a sequence of any length through.
    return [nn.Conv1d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)]


@dataclass(frozen=True)
class Rows:
    sequences: Tensor
    positive: Tensor
    weights: Tensor

    @classmethod
    def of(cls, sequences: Array, y: Array, weights: Array) -> Self:
        return cls(*(torch.tensor(a, dtype=torch.float32) for a in (sequences, y > 0, weights)))

    def loss(self, network: Network, batch: Tensor | slice = slice(None)) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(
            network(self.sequences[batch]), self.positive[batch], self.weights[batch]
        )


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: int
    patience: int


def train(
    learning: Rows, watched: Rows, schedule: Schedule, seed: int
) -> tuple[dict[str, Array], bool]:
    """The parameters with the least loss on `watched`, and whether that loss stopped falling."""
    with _isolated(seed), torch.enable_grad():
        network = Network(learning.sequences.shape[1])
        optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
        best, least, waited = _arrays(network), np.inf, 0
        for _ in range(schedule.epochs):
            network.train()
            for batch in torch.randperm(len(learning.positive)).split(_BATCH):
                optimiser.zero_grad()
                learning.loss(network, batch).backward()
                optimiser.step()
            with torch.no_grad():
                loss = watched.loss(network.eval()).item()
            if loss < least - _LEAST_GAIN:
                best, least, waited = _arrays(network), loss, 0
            elif (waited := waited + 1) == schedule.patience:
                return best, bool(np.isfinite(least))
    return best, False


def log_odds(parameters: Mapping[str, Array], sequences: Array) -> Array:
    # In double precision, the rounding that depends on a batch's size is negligible.
    with _isolated(0), torch.no_grad():
        network = Network(sequences.shape[1]).double().eval()
        network.load_state_dict({name: torch.tensor(value) for name, value in parameters.items()})
        return network(torch.tensor(sequences, dtype=torch.float64)).numpy()


def _arrays(network: Network) -> dict[str, Array]:
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


@contextmanager
def _isolated(seed: int) -> Iterator[None]:
    """One thread and a random stream of our own. The caller's are restored afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
