"""Our best system with no model and no labels: weighted overlap of character n-grams.

With a and b the counts of an n-gram in the two texts, a pair scores 2 Σ w √(ab) / Σ w (a + b).
An n-gram's weight w comes from the file: it is high if few texts hold it (rarity), and if the
partners of those texts tend to hold it too (loyalty), as happens with topics but not with grammar.
"""

from dataclasses import asdict, dataclass

import numpy as np

from strlib.ngrams.folding import fold, lower
from strlib.ngrams.symbols import interleave
from strlib.ngrams.words import count_overlap
from strlib.systems.base import System

LONGEST = 4
UNSEEN_TEXTS = 20  # Added to the file's, so that in a file of one pair all weights are near equal.


@dataclass
class Lexical(System):
    """The fields are the ingredients: switch one off to see what it adds."""

    rarity: bool = True
    folding: bool = True
    loyalty: bool = True

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        texts = interleave(texts1, texts2)
        overlap = count_overlap(texts, LONGEST, fold if self.folding else lower)
        weights = np.ones(len(overlap.holders))
        if self.rarity:
            weights *= rarity(overlap.holders, len(texts)) ** 2
        if self.loyalty:
            together = 2 * np.bincount(overlap.shared.values, minlength=len(weights))
            weights *= np.sqrt((together + 1) / (overlap.holders + 1))
        shared = 2 * overlap.shared.sums(weights, overlap.common)
        total = overlap.words.sums(overlap.ngrams.sums(weights)).reshape(-1, 2).sum(axis=1)
        return np.divide(shared, total, out=np.zeros(len(total)), where=total > 0).clip(max=1)

    def settings(self) -> dict[str, object]:
        return {"ngrams": f"1-{LONGEST}"} | asdict(self)


def rarity(holders: np.ndarray, texts: int) -> np.ndarray:
    """Inverse document frequency, for something that `holders` of a file's `texts` contain."""
    return np.log((texts + UNSEEN_TEXTS) / np.maximum(holders, 1))
