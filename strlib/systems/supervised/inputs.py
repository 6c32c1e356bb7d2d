"""What the kernels are given about training pairs and new ones, measured alike."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from strlib.neural import Encoder
from strlib.ngrams.scoring import ratio
from strlib.systems.features import EARLY, LAST, LAYERS, MIDDLE, Features, unit
from strlib.systems.lexical import idf

COMMONPLACE = 0.25  # N-grams in a larger share of the texts cost most of the time and say little.
# In the early and the middle layer, a pair's two texts together, and what kind of token matched.
TEXTS, TOPICS, MATCHED = (0, 1), (2, 3), (4, 5)


class Inputs(NamedTuple):
    measures: np.ndarray  # (pair, measure)
    ngrams: csr_array  # Unit TF-IDF vectors. Rows 2i and 2i + 1 are pair i.
    vectors: list[np.ndarray]  # For each encoder, (pair, 6, width): TEXTS, TOPICS and MATCHED.

    def rows(self, start: int, end: int, dtype: type = np.float32) -> "Inputs":
        vectors: list[np.ndarray] = [
            each[start:end].astype(dtype, copy=False) for each in self.vectors
        ]
        return Inputs(self.measures[start:end], self.ngrams[2 * start : 2 * end], vectors)


class NewFeatures(Features):
    """Frozen statistics, to which each pair adds itself alone.

    A training pair is inside the statistics: its own n-grams are never unseen, and its own
    directions are damped. A new pair must be too, or the labels were learned on another scale.
    """

    def lexical(self) -> np.ndarray:
        counts, model = self.ngram_counts, self.ngram_model
        pairs, partners = self._partner_counts
        shared = model.learned["shared"].take(counts.indices, mode="clip") + 2 * (partners > 0)
        weights = model.weights(self.ngram_df(), shared, model.learned["texts"])
        common = np.bincount(pairs, weights * np.sqrt(counts.data * partners), self.size)
        return np.sqrt(ratio(common, np.bincount(pairs, weights * counts.data, self.size)))

    def ngram_df(self) -> np.ndarray:
        return super().ngram_df() + 1 + (self._partner_counts[1] > 0)

    def _token_df(self) -> np.ndarray:
        ids, texts = self.layers.token_ids * len(self.texts), self.layers.token_texts
        return super()._token_df() + 1 + np.isin(ids + (texts ^ 1), ids + texts)

    def _cosine_once_whitened(self, pairs: np.ndarray) -> np.ndarray:
        """Adding the pair to the scatter turns its two vectors' products G into G (I + G)⁻¹."""
        (a, ab), (_, b) = np.einsum("pix,pjx->ijp", pairs, pairs, dtype=float)
        determinant = a * b - ab**2
        return ab / np.sqrt((a + determinant) * (b + determinant)).clip(min=1e-18)

    @cached_property
    def _partner_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """For each count of an n-gram in a text: its pair, and the count in the other text."""
        texts, columns = self.ngram_counts.tocoo().coords
        return texts // 2, self.ngram_counts[texts ^ 1, columns] if len(texts) else np.empty(0)


def describe(
    encoders: list[Encoder],
    texts1: Sequence[str],
    texts2: Sequence[str],
    frozen: dict[str, Any] | None = None,
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs of training pairs, or of new ones, and each encoder's statistics."""
    measures, vectors, statistics = [], [], {}
    for number, encoder in enumerate(encoders):
        if frozen:
            features: Features = NewFeatures(encoder, texts1, texts2, frozen[str(number)])
        else:
            features = Features(encoder, texts1, texts2)
        if number == 0:
            ngrams = _ngram_vectors(features)
        measures.append(_measures(features, with_surface=number == 0))
        # Training pairs are kept, and float16 halves their memory and their file.
        vectors.append(_vectors(features, np.float32 if frozen else np.float16))
        statistics[str(number)] = features.statistics
        del features  # Or two encoders' layers would be in memory together.
    table = np.hstack(measures, dtype=np.float32)
    return Inputs(table / table.shape[1] ** 0.5, ngrams, vectors), statistics


def _measures(features: Features, with_surface: bool) -> np.ndarray:
    kinds = features.cosine, features.whitened_cosine, features.alignment
    columns = [measure(layer) for measure in kinds for layer in range(LAYERS)]
    table = np.column_stack([features.surface(), *columns] if with_surface else columns)
    mean, spread = features.statistic("measures", lambda: np.stack([table.mean(0), table.std(0)]))
    # A measure that did not vary in training has taught nothing, whatever it is in a new pair.
    return (table - mean) / np.where(spread > 1e-6, spread, np.inf)


def _vectors(features: Features, dtype: type) -> np.ndarray:
    vectors: np.ndarray = np.empty((features.size, 6, features.layers.means.shape[-1]), dtype)
    for rows in features.blocks:
        vectors[rows, TEXTS] = unit(features.centred(LAST, rows))
    for layer in (EARLY, MIDDLE):

        def usual_length(layer: int = layer) -> float:
            squares = (np.square(features.matched(layer, rows)).sum() for rows in features.blocks)
            return float(sum(squares) / features.size) ** 0.5 + 1e-4

        length = float(features.statistic(f"match_length{layer}", usual_length))
        for rows in features.blocks:
            vectors[rows, TOPICS[layer]] = unit(features.centred(layer, rows)).sum(axis=1) / 3**0.5
            vectors[rows, MATCHED[layer]] = features.matched(layer, rows) / length
    return vectors


def _ngram_vectors(features: Features) -> csr_array:
    vectors, df = features.ngram_counts.sqrt(), features.ngram_df()
    texts = int(features.ngram_model.learned["texts"])
    vectors.data *= idf(df, texts) * (df <= COMMONPLACE * texts)
    vectors.eliminate_zeros()
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors
