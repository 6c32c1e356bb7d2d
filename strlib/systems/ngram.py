"""The organisers' baseline, and SATLab's systems."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from strlib.errors import NotApplicable, check_choice
from strlib.ngrams import SATLAB, similarity
from strlib.ngrams.scoring import contributions
from strlib.ngrams.symbols import END, START, Sides
from strlib.ngrams.vocabulary import Learned, Ngram
from strlib.ngrams.weights import Weighted
from strlib.ngrams.words import word_overlap
from strlib.systems.base import System
from strlib.texts import as_utf8
from strlib.utf8 import Column, to_nfc

if TYPE_CHECKING:
    import pandas as pd

FEWEST_TEXTS = 20  # Distinct texts, for document frequencies to say anything.


class Overlap(System):
    """Dice over the sets of whitespace-split words, case kept."""

    pairwise = reads_utf8 = True

    def predict(self, texts1: Column, texts2: Column) -> np.ndarray:
        return word_overlap(as_utf8(texts1, texts2))

    def contributions(self, text1: str, text2: str) -> dict[Ngram, float]:
        shared = set(to_nfc(text1).split()) & set(to_nfc(text2).split())
        (score,) = self.predict([text1], [text2])
        return {(START, *map(ord, word), END): score / len(shared) for word in shared}


class TextStatistics(System):
    """A system that takes statistics from the file being scored, unless `fit` has frozen some."""

    learns_from_texts = True

    @property
    def frozen(self) -> Learned:
        return self.learned if "ngrams" in self.learned else {}

    @property
    def pairwise(self) -> bool:  # type: ignore[override]
        return bool(self.frozen) or not self.learns_from_texts

    def fit(self, train: pd.DataFrame) -> Self:
        self.learned = self.learn(as_utf8(train["text1"], train["text2"]))
        return self

    def learn(self, sides: Sides) -> Learned:
        raise NotImplementedError

    def settings(self) -> dict[str, object]:
        return {"fitted_texts": int(self.frozen["texts"])} if self.frozen else {}


class Ngrams(TextStatistics):
    """SATLab's submission, with any of the fields of `NgramConfig` changed."""

    defaults = SATLAB
    learns_from_texts = False
    reads_utf8 = True

    def __init__(self, **settings: Any) -> None:
        for name in settings:
            check_choice("setting", name, asdict(SATLAB))
        self.config = replace(self.defaults, **settings)
        self.arguments |= {name: getattr(self.config, name) for name in settings}
        self.learns_from_texts = not self.config.pairwise

    def learn(self, sides: Sides) -> Learned:
        if not self.learns_from_texts:
            return {}
        self._check_enough(sides)
        return Weighted(sides, self.config).learn()

    def predict(self, texts1: Column, texts2: Column) -> np.ndarray:
        first, second = sides = as_utf8(texts1, texts2)
        if len(first) and not self.pairwise:
            self._check_enough(sides)
        return similarity(first, second, self.config, self.frozen)

    def contributions(self, text1: str, text2: str) -> dict[Ngram, float]:
        if not self.pairwise:
            raise NotApplicable(
                f"{self.config.weighting} weights come from the other texts of the file: "
                "pass those as among=, or pass a fitted model"
            )
        return contributions(text1, text2, self.config, self.frozen)

    def settings(self) -> dict[str, object]:
        return asdict(self.config) | super().settings()

    def _check_enough(self, sides: Sides) -> None:
        distinct = set()
        for text in (side[row] for row in range(len(sides[0])) for side in sides):
            distinct.add(text)
            if len(distinct) >= FEWEST_TEXTS:
                return
        raise NotApplicable(
            f"{self.config.weighting} weights come from the other texts of the file, and "
            f"{len(distinct)} distinct texts are too few (at least {FEWEST_TEXTS}): "
            "use the system satlab or lexical"
        )


class SatlabTfidf(Ngrams):
    """The "Best" row of SATLab's Table 1."""

    defaults = replace(SATLAB, weighting="tfidf")
    learns_from_texts = reads_utf8 = True
