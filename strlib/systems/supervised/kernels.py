"""Ways in which two pairs can be alike. None changes when the texts of a pair are swapped."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from strlib.ngrams.symbols import as_sides, interleave
from strlib.systems.features import EARLY, LAST, MIDDLE, Features, standardise, unit
from strlib.systems.lexical import Lexical, idf

INGREDIENTS = ("n-grams", "text vectors", "matched tokens", "interaction")
COMMONPLACE = 0.25  # N-grams in a larger share of the texts cost most of the time and say little.


class Inputs(NamedTuple):
    """Some pairs. In `ngrams` and `texts`, rows 2i and 2i + 1 are pair i."""

    measures: np.ndarray
    ngrams: csr_array
    texts: list[np.ndarray]  # For each encoder, its last layer.
    topics: list[np.ndarray]  # For each encoder and earlier layer, the two texts together.
    matched: list[np.ndarray]  # Likewise.

    def first(self, pairs: int) -> "Inputs":
        return Inputs(
            self.measures[:pairs],
            self.ngrams[: 2 * pairs],
            [vectors[: 2 * pairs] for vectors in self.texts],
            [vectors[:pairs] for vectors in self.topics],
            [vectors[:pairs] for vectors in self.matched],
        )


class PairKernels:
    """Over the pairs of `features`, which has one item for each encoder."""

    def __init__(
        self, features: list[Features], ingredients: Collection[str] = INGREDIENTS
    ) -> None:
        self.features, self.ingredients = features, ingredients
        columns = [features[0].surface, *(each.similarities for each in features)]
        measures = standardise(np.hstack(columns))
        self.measures = (measures / np.sqrt(measures.shape[1])).astype(np.float32)
        self.ngrams = _ngram_vectors(interleave(features[0].texts1, features[0].texts2))
        self._earlier = [(each, layer) for each in features for layer in (EARLY, MIDDLE)]
        self._match_sizes = [
            float(2 * _half(each.matched(layer)).mean(dtype=float)) ** 0.5 + 1e-4
            for each, layer in self._earlier
        ]

    def inputs(self, rows: np.ndarray) -> Inputs:
        matched = [each.matched(layer, rows) for each, layer in self._earlier]
        return Inputs(
            self.measures[rows],
            self.ngrams[np.column_stack([2 * rows, 2 * rows + 1]).ravel()],
            [unit(each.centred(LAST, rows)).reshape(2 * len(rows), -1) for each in self.features],
            [unit(each.centred(layer, rows)).sum(axis=1) / 3**0.5 for each, layer in self._earlier],
            [vectors / size for vectors, size in zip(matched, self._match_sizes, strict=True)],
        )

    def among(self, rows: np.ndarray) -> np.ndarray:
        """(kernel, pair, pair), for few enough pairs to hold every kernel at once."""
        inputs = self.inputs(rows)
        return np.stack([*self.between(inputs, inputs)])

    def between(self, a: Inputs, b: Inputs) -> Iterator[np.ndarray]:
        """One matrix for each kernel, with values near 1 for a pair against itself."""
        yield a.measures @ b.measures.T
        yield (close := _gaussian(a.measures, b.measures))
        total, count = np.zeros_like(close), 0
        for kernel in self._content(a, b):
            total, count = total + kernel, count + 1
            yield kernel
        if "interaction" in self.ingredients:  # What a topic is worth may depend on the overlap.
            yield close * total / count

    def _content(self, a: Inputs, b: Inputs) -> Iterator[np.ndarray]:
        if "n-grams" in self.ingredients:
            cosines = (a.ngrams @ b.ngrams.T).toarray()
            yield _both_alike(cosines)
            by_pair = cosines[::2] + cosines[1::2]
            yield (by_pair[:, ::2] + by_pair[:, 1::2]) / 3  # Any text like any other.
        if "text vectors" in self.ingredients:
            yield from (_both_alike(x @ y.T) for x, y in zip(a.texts, b.texts, strict=True))
            yield from (x @ y.T for x, y in zip(a.topics, b.topics, strict=True))
        if "matched tokens" in self.ingredients:
            for i in range(0, len(a.matched), 2):
                (x, u), (y, v) = a.matched[i : i + 2], b.matched[i : i + 2]
                yield (early := x @ y.T)
                yield (middle := u @ v.T)
                yield np.exp(early + middle - (_half(x) + _half(u))[:, None] - _half(y) - _half(v))


def _both_alike(cosines: np.ndarray) -> np.ndarray:
    """Each text of one pair is like a different text of the other, in either order."""
    return cosines[::2, ::2] * cosines[1::2, 1::2] + cosines[::2, 1::2] * cosines[1::2, ::2]


def _gaussian(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.exp(x @ y.T - _half(x)[:, None] - _half(y))


def _half(vectors: np.ndarray) -> np.ndarray:
    """Half of each squared length."""
    return np.einsum("ij,ij->i", vectors, vectors) / 2


def _ngram_vectors(texts: list[str]) -> csr_array:
    lexical = Lexical()
    lexical.learned = lexical.learn(as_sides(texts[::2], texts[1::2]))
    vectors, df = lexical.counts(texts).astype(np.float32).sqrt(), lexical.learned["df"]
    vectors.data *= (idf(df, len(texts)) * (df <= COMMONPLACE * len(texts)))[vectors.indices]
    vectors.eliminate_zeros()
    return normalize(vectors, copy=False)
