"""What the systems that learn from labels do with their training pairs."""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from strlib.errors import NotApplicable

FEWEST_PAIRS = 10


def can_teach(pairs: pd.DataFrame) -> bool:
    return len(pairs) >= FEWEST_PAIRS and pairs["score"].nunique() > 1


def shuffled(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """In a random order that does not depend on the order they came in."""
    return pairs.sort_values(["text1", "text2", "score"]).sample(frac=1, random_state=seed)


def hold_out(size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the 80% to learn from and of the 20% to check on, both shuffled."""
    if size < FEWEST_PAIRS:
        raise NotApplicable(f"training needs at least {FEWEST_PAIRS} scored pairs, not {size}")
    # The draw of scikit-learn's `train_test_split`, which YSP used.
    held_out, kept = np.split(
        np.random.RandomState(seed).permutation(size), [math.ceil(0.2 * size)]
    )
    return kept, held_out


class Scale(NamedTuple):
    """Maps the labels' range, such as 0 to 5, to a sigmoid's and back."""

    low: float
    high: float

    @classmethod
    def of(cls, scores: pd.Series) -> Self:
        low, high = float(scores.min()), float(scores.max())
        if low == high:
            raise NotApplicable(f"every training pair scores {low:g}, so there is nothing to learn")
        return cls(0, 1) if low >= 0 and high <= 1 else cls(low, high)

    def to_unit(self, scores: pd.Series) -> np.ndarray:
        return (scores.to_numpy(float) - self.low) / (self.high - self.low)

    def from_unit(self, values: np.ndarray) -> np.ndarray:
        return self.low + values * (self.high - self.low)
