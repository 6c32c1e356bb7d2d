"""Our Track C system: `unsupervised`, with a correction learned from other languages.

How much overlap or length is worth differs between corpora, and learning it elsewhere does harm.
What does carry over is which kinds of token matter when they match: the encoder puts those in the
same place in every language.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import solve

from strlib.errors import NotApplicable
from strlib.neural import DEFAULT_ENCODER
from strlib.systems.features import LAST, MIDDLE, Features
from strlib.systems.training import FEWEST_PAIRS, can_teach, shuffled
from strlib.systems.unsupervised import Unsupervised, spread

PAIRS_PER_LANGUAGE = 1500  # At most, so that no language drowns the others.
RIDGE = 20  # For vectors whose mean squared length is 1.
BASE_WEIGHT = 0.7  # Of `unsupervised` beside the correction: about its correlation with labels.


class Crosslingual(Unsupervised):
    """`fit` learns the correction. Statistics come from the scored file, until `freeze`."""

    needs_labels = other_languages = True
    learns_from_texts = False

    def __init__(self, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> None:
        super().__init__(encoder)
        self.seed = seed

    def fit(self, train: pd.DataFrame) -> Self:
        groups = _by_language(train.dropna(subset="score")).items()
        usable = {language: pairs for language, pairs in groups if can_teach(pairs)}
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
        coefficients = solve(scatter, residuals @ matched, assume_a="pos")
        self.learned = {"coefficients": coefficients, "languages": np.array(list(usable))}
        return self

    def freeze(self, pairs: pd.DataFrame) -> Self:
        """Take statistics from the languages without scores, as the targets; or else from all."""
        targets = [each for each in _by_language(pairs).values() if each["score"].isna().all()]
        return super().fit(pd.concat(targets or [pairs]))

    def settings(self) -> dict[str, object]:
        languages = "+".join(self.learned.get("languages", []))
        return super().settings() | {"train": languages, "seed": self.seed}

    def _examples(self, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """One language's matched tokens, and the part of its labels that simple measures miss."""
        pairs = shuffled(pairs, self.seed).head(PAIRS_PER_LANGUAGE)
        features = Features(self.encoder, pairs["text1"], pairs["text2"])
        columns = [features.surface(), features.whitened_cosine(LAST), features.alignment(LAST)]
        simple = _standardise(np.column_stack(columns))
        ranks = _standardise(pairs["score"].rank().to_numpy())
        return features.matched(MIDDLE), ranks - simple @ np.linalg.lstsq(simple, ranks)[0]

    def _scores(self, features: Features) -> np.ndarray:
        self.check_fitted()
        base = super()._scores(features)
        correction = np.einsum("ij,j->i", features.matched(MIDDLE), self.learned["coefficients"])
        return base + features.statistic("spread", lambda: spread(base)) / BASE_WEIGHT * correction


def _by_language(pairs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = pairs.groupby("language", dropna=False) if "language" in pairs else [("0", pairs)]
    return {str(language): each for language, each in groups}


def _standardise(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-6)
