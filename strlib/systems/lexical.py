"""Our best system with no model and no labels: weighted overlap of character n-grams.

With a and b the counts of an n-gram in the two texts, a pair scores 2 Σ w √(ab) / Σ w (a + b).
An n-gram's weight w is high if few texts hold it (IDF), and if the partners of those texts tend to
hold it too (co-occurrence), as happens with topics but not with grammar.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from strlib.compiled import on_all_cores
from strlib.ngrams.config import check_types
from strlib.ngrams.folding import fold, lower
from strlib.ngrams.scoring import ratio
from strlib.ngrams.symbols import Sides, chunks
from strlib.ngrams.vocabulary import Learned, Ngram, Trie, merge, places_in, spell
from strlib.ngrams.within_words import TALLY, Common, Part, intern_ngrams, sums, tally
from strlib.systems.ngram import TextStatistics
from strlib.texts import as_utf8
from strlib.utf8 import Column, Texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST = 4
UNSEEN_TEXTS = 20  # Added to the file's, so that in a file of one pair all weights are near equal.
BLOCK = 32_000_000  # Bytes to count at once. A larger file is gone through twice, to bound memory.


@dataclass
class Lexical(TextStatistics):
    """The fields are the ingredients: switch one off to see what it adds."""

    idf: bool = True
    folding: bool = True
    co_occurrence: bool = True

    reads_utf8 = True

    def __post_init__(self) -> None:
        check_types(self)
        self.arguments = {name: getattr(self, name) for name in self.arguments}
        self.learns_from_texts = self.idf or self.co_occurrence

    def learn(self, sides: Sides) -> Learned:
        tries, counts = [], []
        for block in chunks(sides, BLOCK):
            own, parts = self._intern(block, intern_all=True)
            tries += own
            counts.append(_count(own, parts, keep=False)[0])
            del parts  # Or they would still be held while the next block is interned.
        df, shared = np.hstack(counts)
        return merge(tries, df=df, shared=shared) | {"texts": np.array(2 * len(sides[0]))}

    def predict(self, texts1: Column, texts2: Column) -> np.ndarray:
        blocks = chunks(sides := as_utf8(texts1, texts2), BLOCK)
        learned = self.learn(sides) if len(blocks) > 1 and not self.pairwise else self.frozen
        return np.concatenate([self._scores(block, learned) for block in blocks])

    def contributions(self, text1: str, text2: str) -> dict[Ngram, float]:
        sides = as_utf8([text1], [text2])
        tries, (part,) = self._intern(sides, intern_all=True)
        weights = self._learned_weights(tries, self.frozen or self.learn(sides))
        common = next(tally(part, np.zeros(len(weights), TALLY)))
        numbers = common.ngrams.values[: common.ngrams.offsets[-1]]
        shares = 2 * weights[numbers] * common.means[: len(numbers)] / _totals(part, weights, 0)
        ngrams = list(spell(tries))
        return {ngrams[at]: share for at, share in zip(numbers, shares, strict=True)}

    def counts(self, texts: Column) -> csr_array:
        """A row of counts for each text. N-grams that `fit` did not meet follow its vocabulary."""
        from scipy.sparse import csr_array, vstack

        tries, parts = self._intern([Texts.of(texts)], intern_all=True)
        columns, known = _places(tries, self.learned), len(self.learned["ngrams"])
        unseen = np.flatnonzero(columns == known - 1)
        columns[unseen] = known + np.arange(len(unseen))

        def matrix(values: np.ndarray, offsets: np.ndarray, width: int) -> csr_array:
            return csr_array((np.ones(len(values)), values, offsets), (len(offsets) - 1, width))

        blocks = []
        for words, (ngrams, offsets), _ in parts:
            by_word = matrix(columns[ngrams[: offsets[-1]]], offsets, known + len(unseen))
            blocks.append(matrix(*words, by_word.shape[0]) @ by_word)
        return vstack(blocks, format="csr")

    def weights(self, df: np.ndarray, shared: np.ndarray, texts: Any) -> np.ndarray:
        """Of `texts` texts, `df` hold an n-gram, and `shared` have a partner that holds it too."""
        weights = idf(df, texts) ** 2 if self.idf else np.ones(len(df))
        return weights * np.sqrt((shared + 1) / (df + 1)) if self.co_occurrence else weights

    def settings(self) -> dict[str, object]:
        return {"ngrams": f"1-{LONGEST}"} | asdict(self) | super().settings()

    def _intern(self, sides: Sides, intern_all: bool) -> tuple[list[Trie], list[Part]]:
        return intern_ngrams(sides, LONGEST, fold if self.folding else lower, intern_all)

    def _learned_weights(self, tries: list[Trie], learned: Learned) -> np.ndarray:
        places = _places(tries, learned)
        return self.weights(learned["df"][places], learned["shared"][places], learned["texts"])

    def _scores(self, sides: Sides, learned: Learned) -> np.ndarray:
        texts, (tries, parts) = 2 * len(sides[0]), self._intern(sides, intern_all=bool(learned))
        if learned:
            weights = self._learned_weights(tries, learned)
            commons: list[Any] = [tally(part, np.zeros(len(weights), TALLY)) for part in parts]
        else:
            (df, shared), commons = _count(tries, parts, keep=True)
            weights = self.weights(df, shared, texts)
        (unique,) = self.weights(np.ones(1), np.zeros(1), texts)

        def score(number: int) -> np.ndarray:
            shared = [sums(ngrams, weights, means) for ngrams, means in commons[number]]
            return ratio(2 * np.hstack([[], *shared]), _totals(parts[number], weights, unique))

        return np.concatenate(list(on_all_cores(score, range(len(parts))))).clip(max=1)


def idf(df: np.ndarray, texts: Any) -> np.ndarray:
    """Inverse document frequency. What no text holds is as rare as what one does."""
    return np.log((texts + UNSEEN_TEXTS) / np.maximum(df, 1))


def _count(
    tries: list[Trie], parts: list[Part], keep: bool
) -> tuple[np.ndarray, list[list[Common]]]:
    """Two rows, `df` and `shared`; and if they are to be kept, what each pair has in common."""
    tallies = np.zeros((len(parts), sum(len(keys) for trie in tries for keys in trie)), TALLY)

    def count(number: int) -> list[Common]:
        return [common for common in tally(parts[number], tallies[number]) if keep]

    commons = list(on_all_cores(count, range(len(parts))))
    return np.array([sum(tallies["df"]), sum(tallies["shared"])]), commons


def _places(tries: list[Trie], learned: Learned) -> np.ndarray:
    return np.concatenate([places_in(learned["ngrams"], trie) for trie in tries])


def _totals(part: Part, weights: np.ndarray, unique: float) -> np.ndarray:
    """Σ w (a + b), for each pair."""
    by_text = sums(part.words, sums(part.ngrams, weights) + unique * part.unique)
    return by_text[::2] + by_text[1::2]
