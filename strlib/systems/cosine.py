"""Any encoder as a system, with nothing added."""

import numpy as np

from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System


class Cosine(System):
    """The cosine of a frozen encoder's vectors, as MTEB scores a model."""

    needs_encoder = pairwise = True

    def __init__(self, encoder: str = DEFAULT_ENCODER) -> None:
        self.encoder = Encoder(encoder)

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        a, b = self.encoder.encode_pairs(texts1, texts2).astype(np.float64)
        lengths = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        return (a * b).sum(axis=1) / np.where(lengths > 0, lengths, 1)

    def settings(self) -> dict[str, object]:
        return self.encoder.settings()
