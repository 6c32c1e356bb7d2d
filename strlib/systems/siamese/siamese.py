"""A Siamese network that learns: one trainable tower over a frozen encoder's vectors."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from strlib.errors import require
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.stats import rho
from strlib.systems.base import System
from strlib.systems.training import Scale, hold_out

if TYPE_CHECKING:
    from strlib.systems.siamese.tower import Tower

NETWORKS = 3
MOST_EPOCHS = 40
PATIENCE = 5  # Epochs without a better held-out correlation.


class Siamese(System):
    """The mean of a few networks that differ only in their seeds, which evens out their luck.

    After `fit`, `curves` holds each one's held-out Spearman at the start and after each epoch.
    """

    needs_labels = needs_encoder = pairwise = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> None:
        require("torch", "neural")
        self.encoder = Encoder(encoder)
        self.seed = seed

    @property
    def curves(self) -> list[list[float]]:
        return [curve.tolist() for curve in self.learned.get("curves", {}).values()]

    def fit(self, train: pd.DataFrame) -> Self:
        from strlib.systems.siamese.tower import one_thread

        seeds = range(NETWORKS * self.seed, NETWORKS * (self.seed + 1))
        splits = {seed: hold_out(len(train), seed) for seed in seeds}
        scale = Scale.of(train["score"])
        gold = scale.to_unit(train["score"])
        pairs = self.encoder.encode_pairs(train["text1"], train["text2"])
        with one_thread():
            trained = {seed: _train(pairs, gold, *split, seed) for seed, split in splits.items()}
        self.learned = {
            "towers": {str(seed): tower.weights() for seed, (tower, _) in trained.items()},
            "curves": {str(seed): np.array(curve) for seed, (_, curve) in trained.items()},
            "scale": np.array(scale),
        }
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        from strlib.systems.siamese.tower import Tower

        self.check_fitted()
        pairs = self.encoder.encode_pairs(texts1, texts2)
        scores = [Tower.restore(each).score(pairs) for each in self.learned["towers"].values()]
        return Scale(*self.learned["scale"]).from_unit(np.mean(scores, axis=0))

    def settings(self) -> dict[str, object]:
        from strlib.systems.siamese.tower import SETTINGS

        epochs = "+".join(str(np.argmax(curve)) for curve in self.curves)
        return self.encoder.settings() | SETTINGS | {"epochs": epochs, "seed": self.seed}


def _train(
    pairs: np.ndarray, gold: np.ndarray, kept: np.ndarray, held_out: np.ndarray, seed: int
) -> tuple[Tower, list[float]]:
    """The held-out pairs decide how long to train; the tower is then trained afresh on all."""
    from strlib.systems.siamese.tower import epochs

    curve = []
    for epoch, tower in enumerate(epochs(pairs[:, kept], gold[kept], seed)):
        curve.append(_agreement(tower.score(pairs[:, held_out]), gold[held_out]))
        best = int(np.argmax(curve))
        if epoch in (best + PATIENCE, MOST_EPOCHS):
            break
    return next(islice(epochs(pairs, gold, seed), best, None)), curve


def _agreement(predicted: np.ndarray, gold: np.ndarray) -> float:
    # A few held-out pairs may all tie. They then favour no epoch, and the tower stays untrained.
    return rho(predicted, gold) if np.ptp(predicted) and np.ptp(gold) else 0.0
