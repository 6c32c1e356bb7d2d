"""Weighted n-grams of a whole collection of texts, one group of n-grams at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from strlib.ngrams import kernels
from strlib.ngrams.config import BM25_B, BM25_K1, NgramConfig
from strlib.ngrams.symbols import Symbols

GROUPS = 32  # Fixed, so that the order of addition does not depend on the number of threads.


def count_weights(symbols: Symbols, config: NgramConfig) -> np.ndarray:
    """The weight of each count that can occur."""
    counts = np.arange(np.diff(symbols.offsets).max() + 2, dtype=np.float64)
    if config.weighting == "binary":
        return np.minimum(counts, 1)
    if config.weighting in ("log", "log-tfidf"):
        counts[1:] = 1 + np.log(counts[1:])
    return counts


class Collection:
    """Texts 2i and 2i + 1 are pair i. Only the groups in hand are ever held in memory."""

    def __init__(self, symbols: Symbols, config: NgramConfig, texts: int) -> None:
        self.symbols, self.config = symbols, config
        rows, bounds = kernels.group_starts(symbols.values, symbols.offsets, GROUPS)
        self.groups = [rows[begin:end] for begin, end in pairwise(bounds) if begin < end]
        self.weights = count_weights(symbols, config)
        holders = np.maximum(np.arange(texts + 1), 1)  # Indexed by document frequency.
        self.idf = np.ones(texts + 1) if config.pairwise else np.log(texts / holders)
        self.saturations = np.empty(0)
        if config.weighting == "bm25":
            self.idf = np.log(1 + (texts - holders + 0.5) / (holders + 0.5))
            relative_length = symbols.ngram_counts * texts / max(symbols.ngram_counts.sum(), 1)
            self.saturations = BM25_K1 * (1 - BM25_B + BM25_B * relative_length)

    def postings(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each n-gram length: a group's postings, and their weights in the two texts."""
        slots = 1024
        for n in range(1, self.config.longest + 1):
            while True:
                table, postings, longer, distinct = kernels.count_across_pairs(
                    self.symbols.values, rows, n, slots
                )
                if distinct >= 0:
                    break
                slots *= 4
            if n >= self.config.shortest:
                yield (
                    postings,
                    kernels.weigh(postings, table, self.weights, self.idf, self.saturations),
                )
            rows = longer
            # Guess the next length's room; a wrong guess only costs a second try.
            slots = 1 << min(32 * distinct // n + 1024, 2 * len(rows) + 1).bit_length()
