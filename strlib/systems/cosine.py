"""Any encoder as a system, with nothing added."""

import numpy as np

from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System


class Cosine(System):
    """The cosine of a frozen encoder's vectors, as MTEB has it, or a cross-encoder's own score."""

    needs_encoder = pairwise = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, prefix: str | None = None) -> None:
        self.encoder = Encoder(encoder, prefix=prefix)

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        if self.encoder.source.is_cross_encoder:
            return self.encoder.score_pairs(texts1, texts2).astype(np.float64)
        a, b = self.encoder.encode_pairs(texts1, texts2).astype(np.float64)
        lengths = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        return (a * b).sum(axis=1) / np.where(lengths > 0, lengths, 1)

    def settings(self) -> dict[str, object]:
        return self.encoder.settings()
