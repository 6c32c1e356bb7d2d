"""What the encoder systems know about pairs. No label is used here."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from strlib.neural import Encoder
from strlib.neural.layers import LAYERS
from strlib.systems.lexical import UNSEEN_TEXTS, Lexical, idf
from strlib.texts import as_utf8

EARLY, MIDDLE, LAST = range(LAYERS)
WHITENING_RIDGE = 5  # Directions with less than this many times the mean variance are left alone.
ROWS = 2048  # Pairs to hold in float32 at a time.


class Features:
    """Each method gives a number, or a vector, for each pair.

    Statistics come from these pairs, and gather in `statistics`, unless `frozen` ones are given.
    """

    def __init__(
        self,
        encoder: Encoder,
        texts1: Sequence[str],
        texts2: Sequence[str],
        frozen: dict[str, Any] | None = None,
    ) -> None:
        self.layers = encoder.read_layers(texts1, texts2)
        self.sides = list(texts1), list(texts2)
        self.size = len(texts1)
        self.statistics, self.is_frozen = frozen or {}, bool(frozen)
        self.blocks = [slice(start, start + ROWS) for start in range(0, self.size, ROWS)]

    def statistic(self, name: str, compute: Callable[[], Any]) -> Any:
        if not self.is_frozen and name not in self.statistics:
            self.statistics[name] = compute()
        return self.statistics[name]

    @cached_property
    def ngram_model(self) -> Lexical:
        model = Lexical()
        model.learned = self.statistic("ngrams", lambda: model.learn(as_utf8(*self.sides)))
        return model

    def lexical(self) -> np.ndarray:
        """The square root makes the scores about as evenly spread as the cosines."""
        return np.sqrt(self.ngram_model.predict(*self.sides))

    def surface(self) -> np.ndarray:
        """(pair, 4): overlap with and without weights, and the shorter and the longer length."""
        lengths = np.log1p([list(map(len, side)) for side in self.sides]).T
        unweighted = Lexical(idf=False, co_occurrence=False).predict(*self.sides)
        return np.column_stack([self.lexical(), unweighted, np.sort(lengths)])

    def centred(self, layer: int, rows: slice) -> np.ndarray:
        """(pair, 2, width): each text's vector, less what all texts have in common."""
        centres = self.statistic("centres", self._centres)
        return unit(self.layers.means[layer, rows].astype(np.float32)) - centres[layer]

    def cosine(self, layer: int) -> np.ndarray:
        return np.concatenate([_cosine(self.centred(layer, rows)) for rows in self.blocks])

    def whitened_cosine(self, layer: int) -> np.ndarray:
        """The same, after damping the directions in which the texts vary most."""
        whitener = self.statistic(f"whitener{layer}", lambda: self._whitener(layer))
        width, cosines = len(whitener), []
        for rows in self.blocks:
            vectors = self.centred(layer, rows).reshape(-1, width) @ whitener
            cosines.append(_cosine(vectors.reshape(-1, 2, width)))
        return np.concatenate(cosines)

    def alignment(self, layer: int) -> np.ndarray:
        """How well each token matches its best partner in the other text; rare ones count most."""
        df = self.statistic("token_df", self._token_df).take(self.layers.token_ids, mode="clip")
        weights = idf(df, self.statistic("texts", lambda: 2 * self.size))
        pairs = self.layers.token_texts // 2
        matched = np.bincount(pairs, weights * self.layers.token_matches[layer], self.size)
        return matched / np.bincount(pairs, weights, self.size).clip(min=1e-9)

    def matched(self, layer: int, rows: slice = slice(None)) -> np.ndarray:
        """(pair, width): what kind of token finds a partner, relative to the usual pair."""
        usual = self.statistic("usual_match", self._usual_match)
        return self.layers.matched[layer, rows] - usual[layer]

    def _centres(self) -> np.ndarray:
        means = self.layers.means
        total = np.zeros((LAYERS, means.shape[-1]))
        for rows in self.blocks:
            total += unit(means[:, rows].astype(np.float32)).sum(axis=(1, 2), dtype=float)
        return (total / (2 * self.size + UNSEEN_TEXTS)).astype(np.float32)

    def _whitener(self, layer: int) -> np.ndarray:
        width = self.layers.means.shape[-1]
        scatter = np.zeros((width, width))
        for rows in self.blocks:
            vectors = self.centred(layer, rows).reshape(-1, width)
            scatter += vectors.T @ vectors
        return whitening(scatter)

    def _usual_match(self) -> np.ndarray:
        total = self.layers.matched.sum(axis=1, dtype=float)
        return (total / (self.size + UNSEEN_TEXTS / 2)).astype(np.float32)

    def _token_df(self) -> np.ndarray:
        """How many texts hold each id. It ends in a zero, which stands for all higher ids."""
        texts = 2 * self.size
        held = np.unique(self.layers.token_ids * texts + self.layers.token_texts) // texts
        return np.append(np.bincount(held), 0).astype(np.uint32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(min=1e-9)


def _cosine(pairs: np.ndarray) -> np.ndarray:
    one, two = unit(pairs).transpose(1, 0, 2)
    return np.einsum("ij,ij->i", one, two, dtype=float)


def whitening(scatter: np.ndarray) -> np.ndarray:
    """The matrix that evens out vectors with this sum of outer products."""
    identity = np.eye(len(scatter))
    # Without the 1, a file of a few texts would be whitened until all were unrelated.
    ridge = 1 + WHITENING_RIDGE * scatter.trace() / len(scatter)
    return solve_triangular(cholesky(scatter + ridge * identity), identity).astype(np.float32)
