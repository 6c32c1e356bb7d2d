"""Our Track A system: a Gaussian process over several ways in which two pairs can be alike."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING, Self

import numpy as np

from strlib.errors import NotApplicable, StrlibError
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System
from strlib.systems.features import Features, standardise
from strlib.systems.supervised.gaussian import Posterior, fit_weights, weighted_sum
from strlib.systems.supervised.kernels import PairKernels

if TYPE_CHECKING:
    import pandas as pd

ENCODERS = DEFAULT_ENCODER, "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
LEVEL = 0.95  # Of the predictive intervals.
FEWEST_PAIRS = 10
TUNING_PAIRS = 1500  # The kernels' weights are fitted on this many at most.
EXACT_PAIRS = 6000  # More are dealt among several processes, whose predictions are averaged.
ROWS = 500  # Of a kernel matrix at a time.


class Supervised(System):
    """A named `encoder` replaces both of the usual ones."""

    needs_labels = needs_encoder = True

    def __init__(self, encoder: str = "", seed: int = 0) -> None:
        self.encoders = [Encoder(name) for name in ([encoder] if encoder else ENCODERS)]
        self.seed = seed
        self.train: pd.DataFrame | None = None
        self._latest: tuple[tuple[list[str], list[str]], np.ndarray] | None = None

    def fit(self, train: pd.DataFrame) -> Self:
        """Only keeps the pairs: they and the new ones must be measured with the same statistics."""
        if not can_teach(train):
            raise NotApplicable(
                f"supervised needs at least {FEWEST_PAIRS} training pairs, with varied scores"
            )
        self.train, self._latest = shuffled(train, self.seed), None
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return self.predict_interval(texts1, texts2)[0]

    def predict_interval(self, texts1: list[str], texts2: list[str]) -> tuple[np.ndarray, ...]:
        """Scores, and the ends of an interval for each pair's label, on the training scale."""
        if self.train is None:
            raise StrlibError("supervised learns from scored pairs: call fit first")
        pairs, labels = (list(texts1), list(texts2)), self.train["score"].to_numpy(float)
        if self._latest is None or self._latest[0] != pairs:
            every = [*self.train["text1"], *pairs[0]], [*self.train["text2"], *pairs[1]]
            kernels = PairKernels([Features(encoder, *every) for encoder in self.encoders])
            self._latest = pairs, regress(kernels, standardise(labels), len(pairs[0]))
        mean, variance = self._latest[1]
        scores = labels.mean() + labels.std() * mean
        reach = NormalDist().inv_cdf((1 + LEVEL) / 2) * labels.std() * np.sqrt(variance)
        return scores, scores - reach, scores + reach

    def settings(self) -> dict[str, object]:
        each = [encoder.settings() for encoder in self.encoders]
        joined = {key: "+".join(str(settings[key]) for settings in each) for key in each[0]}
        return joined | {"train": 0 if self.train is None else len(self.train), "seed": self.seed}


def regress(kernels: PairKernels, targets: np.ndarray, new: int) -> np.ndarray:
    """The mean and variance for the `new` pairs, which follow those that have `targets`."""
    known = np.arange(len(targets))
    weights = fit_weights(kernels.among(known[:TUNING_PAIRS]), targets[:TUNING_PAIRS])
    shares = np.array_split(known, -(-len(known) // EXACT_PAIRS))
    total = np.zeros((2, new))
    for share in shares:
        total += _one_process(kernels, weights, share, targets, new)
    return total / len(shares)


def _one_process(
    kernels: PairKernels, weights: np.ndarray, known: np.ndarray, targets: np.ndarray, new: int
) -> np.ndarray:
    train = kernels.inputs(known)
    covariance = np.zeros((len(known), len(known)))
    for start in range(0, len(known), ROWS):
        end = start + ROWS
        block = kernels.between(kernels.inputs(known[start:end]), train.first(end))
        covariance[start:end, :end] = weighted_sum(block, weights)
    posterior = Posterior(covariance, weights[-1], targets[known])
    predicted = np.empty((2, new))
    for start in range(0, new, ROWS):
        test = kernels.inputs(len(targets) + np.arange(start, min(start + ROWS, new)))
        cross = weighted_sum(kernels.between(test, train), weights)
        prior = weighted_sum(map(np.diagonal, kernels.between(test, test)), weights)
        predicted[:, start : start + ROWS] = posterior.predict(cross, prior)
    return predicted


def can_teach(pairs: pd.DataFrame) -> bool:
    return len(pairs) >= FEWEST_PAIRS and pairs["score"].nunique() > 1


def shuffled(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """In a random order that does not depend on the order they came in."""
    return pairs.sort_values(["text1", "text2", "score"]).sample(frac=1, random_state=seed)
