"""Our Track B system: `lexical` and an encoder, whose share grows as the two agree."""

from typing import Self

import numpy as np
import pandas as pd

from strlib.errors import StrlibError, check_type
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System
from strlib.systems.features import LAST, Features

# A file of few pairs says little about spread or agreement, so imaginary typical pairs are added.
IMAGINED_PAIRS, TYPICAL_SPREAD, TYPICAL_AGREEMENT = 3, 0.15, 0.8


class Unsupervised(System):
    """Switch an ingredient off, or fix the encoder's `share`, to see what it adds."""

    needs_encoder = learns_from_texts = True

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        *,
        whitening: bool = True,
        alignment: bool = True,
        share: float | None = None,
    ) -> None:
        if not (share is None or (isinstance(share, int | float) and 0 <= share <= 1)):
            raise StrlibError(f"share must be a number from 0 to 1, not {share!r}")
        check_type("whitening", whitening, True)
        check_type("alignment", alignment, True)
        self.encoder = Encoder(encoder)
        self.whitening, self.alignment, self.share = whitening, alignment, share

    @property
    def pairwise(self) -> bool:  # type: ignore[override]
        return "statistics" in self.learned

    def fit(self, train: pd.DataFrame) -> Self:
        """Freeze the statistics of these texts. Their scores are not looked at."""
        features = Features(self.encoder, train["text1"], train["text2"])
        self._scores(features)
        self.learned = self.learned | {"statistics": features.statistics, "pairs": len(train)}
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return self._scores(Features(self.encoder, texts1, texts2, self.learned.get("statistics")))

    def settings(self) -> dict[str, object]:
        changed = {key: value for key, value in self.arguments.items() if key != "encoder"}
        frozen = {"fitted_texts": 2 * int(self.learned["pairs"])} if self.pairwise else {}
        return self.encoder.settings() | changed | frozen

    def _scores(self, features: Features) -> np.ndarray:
        neural = features.whitened_cosine(LAST) if self.whitening else features.cosine(LAST)
        if self.alignment:
            neural = _blend(features, "encoder_weights", neural, features.alignment(LAST), 0.5)
        return _blend(features, "weights", features.lexical(), neural, self.share)


def _blend(
    features: Features, name: str, first: np.ndarray, second: np.ndarray, share: float | None
) -> np.ndarray:
    """A weighted mean, ordered like the same mix of standard scores but kept on its own scale."""

    def weights() -> np.ndarray:
        chosen = encoder_share(first, second) if share is None else share
        return np.array([(1 - chosen) / spread(first), chosen / spread(second)])

    return np.average([first, second], axis=0, weights=features.statistic(name, weights))


def encoder_share(lexical: np.ndarray, neural: np.ndarray) -> float:
    """An encoder that cannot read a language disagrees with plain overlap, and gets little."""
    products = (lexical - lexical.mean()) @ (neural - neural.mean())
    imagined = IMAGINED_PAIRS * TYPICAL_AGREEMENT * TYPICAL_SPREAD**2
    covariance = (products + imagined) / (len(lexical) + IMAGINED_PAIRS)
    return 0.9 * max(covariance / (spread(lexical) * spread(neural)), 0) ** 3


def spread(scores: np.ndarray) -> float:
    squares = len(scores) * scores.var() + IMAGINED_PAIRS * TYPICAL_SPREAD**2
    return float(np.sqrt(squares / (len(scores) + IMAGINED_PAIRS)))
