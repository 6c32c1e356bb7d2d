"""The organisers' baseline, and SATLab's systems."""

from dataclasses import asdict, replace
from unicodedata import normalize

import numpy as np

from strlib.errors import NotApplicable
from strlib.ngrams import SATLAB, NgramConfig, similarity
from strlib.systems.base import System

FEWEST_TEXTS = 20  # Distinct texts, for document frequencies to say anything.


class Overlap(System):
    """Dice over the sets of whitespace-split words, case kept."""

    pairwise = True

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return np.fromiter(map(word_overlap, texts1, texts2), np.float64, len(texts1))


def word_overlap(text1: str, text2: str) -> float:
    words1, words2 = set(normalize("NFC", text1).split()), set(normalize("NFC", text2).split())
    return 2 * len(words1 & words2) / (len(words1) + len(words2) or 1)


class Ngrams(System):
    """Any n-gram configuration as a system. The default is SATLab's submission."""

    def __init__(self, config: NgramConfig = SATLAB) -> None:
        self.config = config
        self.pairwise = config.pairwise

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        if not self.pairwise and texts1 and (distinct := len({*texts1, *texts2})) < FEWEST_TEXTS:
            raise NotApplicable(
                f"{self.config.weighting} weights come from the other texts of the file, and "
                f"{distinct} distinct texts are too few (at least {FEWEST_TEXTS}): "
                "use the system satlab or lexical"
            )
        return similarity(texts1, texts2, self.config)

    def settings(self) -> dict[str, object]:
        return asdict(self.config)


class SatlabTfidf(Ngrams):
    """The "Best" row of SATLab's Table 1."""

    def __init__(self) -> None:
        super().__init__(replace(SATLAB, weighting="tfidf"))
