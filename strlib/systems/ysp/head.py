"""All that YSP's network learns: score = sigmoid(weight × distance + bias)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

# The authors' settings. The last four are Keras's defaults for Adam, which they leave alone.
EPOCHS, BATCH_SIZE = 3, 8
LEARNING_RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-7


class Head(NamedTuple):
    weight: float
    bias: float

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        return expit(self.weight * distances + self.bias)


def random_start(generator: np.random.Generator) -> Head:
    """Keras's start for a dense unit with one input. Half the time, farther scores higher."""
    return Head(generator.uniform(-np.sqrt(3), np.sqrt(3)), 0.0)


def safe_start(distances: np.ndarray) -> Head:
    """Nearer scores higher, and the usual distances fall on the sigmoid's slope."""
    # The floor stops a few near-equal distances from making a step, which would tie most pairs.
    spread = max(distances.std(), distances.mean() / 10) or 1.0
    return Head(float(-1 / spread), float(distances.mean() / spread))


def train(
    start: Head,
    distances: np.ndarray,
    gold: np.ndarray,
    seed: int,
    epochs: int = EPOCHS,
    keep_sign: bool = True,
) -> list[Head]:
    """Adam on the mean squared error. Returns the head at the start and after each epoch."""
    generator = np.random.default_rng(seed)
    values, mean, square = np.array(start), np.zeros(2), np.zeros(2)
    heads, step = [start], 0
    for _ in range(epochs):
        order = generator.permutation(len(gold))
        for first in range(0, len(order), BATCH_SIZE):
            batch = order[first : first + BATCH_SIZE]
            scores = Head(*values)(distances[batch])
            slopes = 2 * (scores - gold[batch]) * scores * (1 - scores) / len(batch)
            gradient = np.array([slopes @ distances[batch], slopes.sum()])
            step += 1
            mean = BETA1 * mean + (1 - BETA1) * gradient
            square = BETA2 * square + (1 - BETA2) * gradient**2
            rate = LEARNING_RATE * np.sqrt(1 - BETA2**step) / (1 - BETA1**step)
            values -= rate * mean / (np.sqrt(square) + EPSILON)
            if keep_sign:  # Not 0 either, which would tie every pair.
                values[0] = min(values[0], start.weight / 100)
        heads.append(Head(*values.tolist()))
    return heads
