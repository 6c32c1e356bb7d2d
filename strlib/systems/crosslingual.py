"""Our Track C system: `unsupervised`, with a correction learned from other languages.

How much overlap or length is worth differs between corpora, and learning it elsewhere does harm.
What does carry over is which kinds of token matter when they match: the encoder puts those in the
same place in every language.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.linalg import solve

from strlib.errors import NotApplicable, StrlibError
from strlib.neural import DEFAULT_ENCODER
from strlib.systems.features import LAST, MIDDLE, Features, standardise
from strlib.systems.supervised import FEWEST_PAIRS, can_teach, shuffled
from strlib.systems.unsupervised import Unsupervised, combine, spread

if TYPE_CHECKING:
    import pandas as pd

PAIRS_PER_LANGUAGE = 1500  # At most, so that no language drowns the others.
RIDGE = 20  # For vectors whose mean squared length is 1.
BASE_WEIGHT = 0.7  # Of `unsupervised` beside the correction: about its correlation with labels.


class Crosslingual(Unsupervised):
    needs_labels = other_languages = True

    def __init__(self, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> None:
        super().__init__(encoder, seed)
        self.languages: list[str] = []

    def fit(self, train: pd.DataFrame) -> Self:
        groups = train.groupby("language") if "language" in train else [("0", train)]
        usable = {str(language): pairs for language, pairs in groups if can_teach(pairs)}
        if not usable:
            raise NotApplicable(
                f"crosslingual needs a language with at least {FEWEST_PAIRS} training pairs, "
                "with varied scores"
            )
        examples = zip(*map(self._examples, usable.values()), strict=True)
        matched, residuals = map(np.concatenate, examples)
        scatter = (matched.T @ matched).astype(float)
        ridge = RIDGE * scatter.trace() / len(matched) + 1e-9
        scatter[np.diag_indices(len(scatter))] += ridge
        self.coefficients = solve(scatter, residuals @ matched, assume_a="pos")
        self.languages = list(usable)
        return self

    def _examples(self, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """One language's matched tokens, and the part of its labels that simple measures miss."""
        pairs = shuffled(pairs, self.seed).head(PAIRS_PER_LANGUAGE)
        features = Features(self.encoder, pairs["text1"].tolist(), pairs["text2"].tolist())
        columns = [features.surface, features.whitened_cosine(LAST), features.alignment(LAST)]
        simple = standardise(np.column_stack(columns))
        ranks = standardise(pairs["score"].rank().to_numpy())
        return features.matched(MIDDLE), ranks - simple @ np.linalg.lstsq(simple, ranks)[0]

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        if not self.languages:
            raise StrlibError("crosslingual learns from scored pairs: call fit first")
        features = Features(self.encoder, texts1, texts2)
        base = combine(features)
        correction = np.einsum("ij,j->i", features.matched(MIDDLE), self.coefficients)
        return base + spread(base) / BASE_WEIGHT * correction

    def settings(self) -> dict[str, object]:
        return super().settings() | {"train": "+".join(self.languages), "seed": self.seed}
