"""What both Siamese systems do with their training pairs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from strlib.errors import NotApplicable

if TYPE_CHECKING:
    import pandas as pd

FEWEST_TO_TRAIN = 10  # Pairs; a fifth of them are held out.


def hold_out(size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the 80% to learn from and of the 20% to check on, both shuffled."""
    from sklearn.model_selection import train_test_split

    if size < FEWEST_TO_TRAIN:
        raise NotApplicable(f"training needs at least {FEWEST_TO_TRAIN} scored pairs, not {size}")
    kept, held_out = train_test_split(np.arange(size), test_size=0.2, random_state=seed)
    return kept, held_out


@dataclass(frozen=True)
class Scale:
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
