"""A small network that both sentences of a pair pass through, and its training. Needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn
from torch.nn import functional

# Chosen on SemRel's training and development pairs, one setting for all languages.
HIDDEN, DROPOUT, BATCH_SIZE = 512, 0.3, 128
LEARNING_RATE, HEAD_LEARNING_RATE = 1e-3, 2e-2
SETTINGS = {"hidden": HIDDEN, "dropout": DROPOUT, "batch": BATCH_SIZE, "rate": LEARNING_RATE}


@contextmanager
def one_thread() -> Iterator[None]:
    """The steps are so small that, on a busy machine, threads mostly wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Tower(nn.Module):
    """Vector + linear correction + non-linear correction; then cosine and a rising sigmoid.

    Both corrections start at zero, so before training it ranks as the encoder's cosine does.
    """

    def __init__(self, width: int, usual_cosine: float, generator: torch.Generator) -> None:
        super().__init__()
        self.linear = nn.Parameter(torch.zeros(width, width))
        self.up = nn.Parameter(torch.randn(width, HIDDEN, generator=generator) / (3 * width) ** 0.5)
        self.down = nn.Parameter(torch.zeros(HIDDEN, width))
        self.head = nn.Parameter(torch.zeros(2))  # A log slope, so that it cannot invert; a bias.
        self.usual_cosine = nn.Buffer(torch.tensor(usual_cosine))

    @classmethod
    def restore(cls, weights: dict[str, np.ndarray]) -> "Tower":
        tower = cls(len(weights["linear"]), 0.0, torch.Generator())
        tower.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return tower

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.numpy() for name, value in self.state_dict().items()}

    def forward(self, pairs: torch.Tensor) -> torch.Tensor:
        """Scores for unit vectors of shape (2, pairs, width)."""
        # A unit vector's entries are about 1/√width, and GELU bends only at about 1.
        root = pairs.shape[-1] ** 0.5
        curved = functional.gelu(root * pairs @ self.up) @ self.down / root
        first, second = pairs + pairs @ self.linear + curved
        cosine = functional.cosine_similarity(first, second)
        return torch.sigmoid(4 * self.head[0].exp() * (cosine - self.usual_cosine) + self.head[1])

    @torch.inference_mode()
    def score(self, pairs: np.ndarray) -> np.ndarray:
        """In float64, so that rounding makes no ties and other pairs do not matter."""
        weights = {name: value.double() for name, value in self.named_parameters()}
        chunks = torch.from_numpy(pairs).split(1024, dim=1)
        scores = [
            torch.func.functional_call(self, weights, functional.normalize(chunk.double(), dim=-1))
            for chunk in chunks
        ]
        return torch.cat(scores).numpy()


def epochs(pairs: np.ndarray, gold: np.ndarray, seed: int) -> Iterator[Tower]:
    """One tower, yielded untrained and then after each pass over the pairs, without end."""
    generator = torch.Generator().manual_seed(seed)
    vectors = functional.normalize(torch.from_numpy(pairs), dim=-1)
    targets = torch.tensor(gold, dtype=torch.float32)
    tower = Tower(vectors.shape[-1], vectors.prod(dim=0).sum(dim=1).mean().item(), generator)
    groups: list[dict] = [
        {"params": [tower.linear, tower.up, tower.down]},
        {"params": [tower.head], "lr": HEAD_LEARNING_RATE},
    ]
    optimiser = torch.optim.Adam(groups, LEARNING_RATE, fused=True)
    while True:
        yield tower
        order = torch.randperm(len(targets), generator=generator)
        for batch in order.tensor_split(max(1, len(order) // BATCH_SIZE)):
            # Both sentences lose the same coordinates, or dropout would push every pair apart.
            kept = torch.rand(len(batch), vectors.shape[-1], generator=generator) > DROPOUT
            loss = functional.mse_loss(
                tower(vectors[:, batch] * kept / (1 - DROPOUT)), targets[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
