"""Our Track B system: `lexical` and an encoder, trusted as far as the two agree."""

import numpy as np

from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System
from strlib.systems.features import LAST, Features

# A file of few pairs says little about spread or agreement, so imaginary typical pairs are added.
IMAGINED_PAIRS, TYPICAL_SPREAD, TYPICAL_AGREEMENT = 3, 0.15, 0.8


class Unsupervised(System):
    needs_encoder = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> None:
        self.encoder, self.seed = Encoder(encoder), seed

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return combine(Features(self.encoder, texts1, texts2))

    def settings(self) -> dict[str, object]:
        return self.encoder.settings()


def combine(features: Features) -> np.ndarray:
    neural = encoder_scores(features)
    return blend(features.lexical, neural, encoder_share(features.lexical, neural))


def encoder_scores(features: Features) -> np.ndarray:
    """The encoder's opinion: of the texts as wholes, and token by token."""
    return blend(features.whitened_cosine(LAST), features.alignment(LAST), 0.5)


def encoder_share(lexical: np.ndarray, neural: np.ndarray) -> float:
    """The encoder's share. One that cannot read a language disagrees with plain overlap."""
    products = (lexical - lexical.mean()) @ (neural - neural.mean())
    imagined = IMAGINED_PAIRS * TYPICAL_AGREEMENT * TYPICAL_SPREAD**2
    covariance = (products + imagined) / (len(lexical) + IMAGINED_PAIRS)
    return 0.9 * max(covariance / (spread(lexical) * spread(neural)), 0) ** 3


def blend(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """A weighted mean, ordered like the same mix of standard scores but kept on its own scale."""
    weights = [(1 - share) / spread(first), share / spread(second)]
    return np.average([first, second], axis=0, weights=weights)


def spread(scores: np.ndarray) -> float:
    squares = len(scores) * scores.var() + IMAGINED_PAIRS * TYPICAL_SPREAD**2
    return float(np.sqrt(squares / (len(scores) + IMAGINED_PAIRS)))
