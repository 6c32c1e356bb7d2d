"""What every system is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class System:
    """A small estimator. Only `predict` is compulsory."""

    needs_labels = False  # `fit` must be called first.
    needs_encoder = False  # The constructor takes `encoder`, and the neural extra is needed.
    other_languages = False  # In a study, it is fitted on every language but its target.
    pairwise = False  # A score depends on its own pair only, so a file can be streamed.

    def fit(self, train: pd.DataFrame) -> Self:
        """Learn from `text1`, `text2` and `score`; `language` and `split` give their origin."""
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        """One score for each pair; higher means more related."""
        raise NotImplementedError

    def settings(self) -> dict[str, object]:
        """Everything that the scores depend on, for the signature."""
        return {}
