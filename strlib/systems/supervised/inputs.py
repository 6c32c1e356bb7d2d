"""What the kernels are given about training pairs and new ones."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from strlib.neural import Encoder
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


def describe(
    encoders: list[Encoder],
    texts1: Sequence[str],
    texts2: Sequence[str],
    frozen: dict[str, Any] | None = None,
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs of training pairs, or of new ones, and each encoder's statistics."""
    measures, vectors, statistics = [], [], {}
    for number, encoder in enumerate(encoders):
        features = Features(encoder, texts1, texts2, frozen and frozen[str(number)])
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
    model, texts = features.ngram_model, [*chain(*zip(*features.sides, strict=True))]
    vectors, size = model.counts(texts).astype(np.float32).sqrt(), int(model.learned["texts"])
    df = model.learned["df"].take(vectors.indices, mode="clip")  # Unseen ones get its last, 0.
    vectors.data *= idf(df, size) * (df <= COMMONPLACE * size)
    vectors.eliminate_zeros()
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors
