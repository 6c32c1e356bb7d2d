"""A Siamese network that learns: one trainable tower over a frozen encoder's vectors."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from strlib.errors import StrlibError
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.neural.sources import require
from strlib.neural.training import Scale, hold_out
from strlib.stats import rho
from strlib.systems.base import System

if TYPE_CHECKING:
    from strlib.neural.tower import Tower

MOST_EPOCHS = 40
PATIENCE = 5  # Epochs without a better held-out correlation.


class Siamese(System):
    """A fifth of the pairs decide how long to train; the tower is then trained afresh on all.

    After `fit`, `curve` holds the held-out Spearman at the start and after each epoch.
    """

    needs_labels = needs_encoder = pairwise = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> None:
        require("torch", "neural")
        self.encoder = Encoder(encoder)
        self.seed = seed
        self.tower: Tower | None = None
        self.curve: list[float] = []
        self.epochs = 0

    def fit(self, train: pd.DataFrame) -> Self:
        from strlib.neural.tower import epochs, one_thread

        kept, held_out = hold_out(len(train), self.seed)
        self.scale = Scale.of(train["score"])
        gold = self.scale.to_unit(train["score"])
        pairs = self.encoder.encode_pairs(train["text1"], train["text2"])
        self.curve = []
        with one_thread():
            for epoch, tower in enumerate(epochs(pairs[:, kept], gold[kept], self.seed)):
                self.curve.append(_agreement(tower.score(pairs[:, held_out]), gold[held_out]))
                self.epochs = int(np.argmax(self.curve))
                if epoch in (self.epochs + PATIENCE, MOST_EPOCHS):
                    break
            self.tower = next(islice(epochs(pairs, gold, self.seed), self.epochs, None))
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        if self.tower is None:
            raise StrlibError("siamese learns from scored pairs: call fit first")
        return self.scale.from_unit(self.tower.score(self.encoder.encode_pairs(texts1, texts2)))

    def settings(self) -> dict[str, object]:
        from strlib.neural.tower import SETTINGS

        return self.encoder.settings() | SETTINGS | {"epochs": self.epochs, "seed": self.seed}


def _agreement(predicted: np.ndarray, gold: np.ndarray) -> float:
    # A few held-out pairs may all tie. They then favour no epoch, and the tower stays untrained.
    return rho(predicted, gold) if np.ptp(predicted) and np.ptp(gold) else 0.0
