"""What the neural systems know about a file's pairs. No label is used here."""

from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from strlib.neural import Encoder
from strlib.neural.layers import LAYERS, read_layers
from strlib.ngrams.symbols import interleave
from strlib.systems.lexical import UNSEEN_TEXTS, Lexical, idf

EARLY, MIDDLE, LAST = range(LAYERS)
WHITENING_RIDGE = 5  # Directions with less than this many times the mean variance are left alone.
ROWS = 2048  # Pairs to hold in float32 at a time.


class Features:
    """Each method gives a number, or a vector, for each pair. Statistics come from these pairs."""

    def __init__(self, encoder: Encoder, texts1: list[str], texts2: list[str]) -> None:
        self.texts1, self.texts2 = texts1, texts2
        self.layers = read_layers(encoder, texts1, texts2)
        self.size = len(texts1)
        self._blocks = [slice(start, start + ROWS) for start in range(0, self.size, ROWS)]

    @cached_property
    def lexical(self) -> np.ndarray:
        """The square root makes the scores about as evenly spread as the cosines."""
        return np.sqrt(Lexical().predict(self.texts1, self.texts2))

    def centred(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        """(pair, 2, width): each text's vector, less what all the file's texts have in common."""
        return unit(self.layers.means[layer, rows].astype(np.float32)) - self._centres[layer]

    def cosine(self, layer: int) -> np.ndarray:
        return np.concatenate([_cosine(self.centred(layer, rows)) for rows in self._blocks])

    def whitened_cosine(self, layer: int) -> np.ndarray:
        """The same, after damping the directions in which the file's texts vary most."""
        width = self.layers.means.shape[-1]
        scatter = np.zeros((width, width))
        for rows in self._blocks:
            vectors = self.centred(layer, rows).reshape(-1, width)
            scatter += vectors.T @ vectors
        # Without the 1, a file of a few texts would be whitened until all were unrelated.
        ridge = 1 + WHITENING_RIDGE * scatter.trace() / width
        root = cholesky(scatter + ridge * np.eye(width))
        whitener = solve_triangular(root, np.eye(width)).astype(np.float32)
        cosines = []
        for rows in self._blocks:
            vectors = self.centred(layer, rows).reshape(-1, width) @ whitener
            cosines.append(_cosine(vectors.reshape(-1, 2, width)))
        return np.concatenate(cosines)

    def alignment(self, layer: int) -> np.ndarray:
        """How well each token matches its best partner in the other text; rare ones count most."""
        pairs, weights = self.layers.token_texts // 2, self._token_idf
        matched = np.bincount(pairs, weights * self.layers.token_matches[layer], self.size)
        return matched / np.bincount(pairs, weights, self.size).clip(min=1e-9)

    def matched(self, layer: int, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """(pair, width): what kind of token finds a partner, relative to the file's usual pair."""
        return self.layers.matched[layer, rows] - self._usual_match[layer]

    @cached_property
    def surface(self) -> np.ndarray:
        """(pair, 4): overlap with and without weights, and the shorter and the longer length."""
        lengths = np.log1p(list(map(len, interleave(self.texts1, self.texts2)))).reshape(-1, 2)
        unweighted = Lexical(idf=False, co_occurrence=False).predict(self.texts1, self.texts2)
        return np.column_stack([self.lexical, unweighted, np.sort(lengths)])

    @cached_property
    def similarities(self) -> np.ndarray:
        """(pair, 9): each of the three measures at each layer."""
        kinds = self.cosine, self.whitened_cosine, self.alignment
        return np.column_stack([measure(layer) for measure in kinds for layer in range(LAYERS)])

    @cached_property
    def _centres(self) -> np.ndarray:
        means = self.layers.means
        total = np.zeros((LAYERS, means.shape[-1]))
        for rows in self._blocks:
            total += unit(means[:, rows].astype(np.float32)).sum(axis=(1, 2), dtype=float)
        return (total / (2 * self.size + UNSEEN_TEXTS)).astype(np.float32)

    @cached_property
    def _usual_match(self) -> np.ndarray:
        total = self.layers.matched.sum(axis=1, dtype=float)
        return (total / (self.size + UNSEEN_TEXTS / 2)).astype(np.float32)

    @cached_property
    def _token_idf(self) -> np.ndarray:
        texts, ids = 2 * self.size, self.layers.token_ids
        holders = np.bincount(np.unique(ids * texts + self.layers.token_texts) // texts)
        return idf(holders[ids], texts)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(min=1e-9)


def standardise(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-6)


def _cosine(pairs: np.ndarray) -> np.ndarray:
    one, two = unit(pairs).transpose(1, 0, 2)
    return np.einsum("ij,ij->i", one, two, dtype=float)
