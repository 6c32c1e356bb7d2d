"""Weighted n-grams of a whole collection of texts, one group of n-grams at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from strlib.ngrams import kernels
from strlib.ngrams.config import BM25_B, BM25_K1, NgramConfig
from strlib.ngrams.hashing import is_bare_mark, table_size
from strlib.ngrams.symbols import Symbols

GROUPS = 32  # Fixed, so that the order of addition does not depend on the number of threads.


def count_weights(symbols: Symbols, config: NgramConfig) -> np.ndarray:
    """The weight of each count that can occur."""
    counts = np.arange(np.diff(symbols.offsets).max() + 2, dtype=np.float64)
    if config.weighting == "binary":
        return np.minimum(counts, 1)
    if config.weighting == "log":
        counts[1:] = 1 + np.log(counts[1:])
    return counts


class Collection:
    """Texts whose n-grams are named one group at a time, so that no vocabulary is ever held."""

    def __init__(self, symbols: Symbols, config: NgramConfig) -> None:
        self.symbols, self.config = symbols, config
        rows = np.empty(len(symbols.values), kernels.ROW)
        bounds = kernels.group_starts(symbols.values, symbols.offsets, GROUPS, rows)
        self.groups = [rows[begin:end] for begin, end in pairwise(bounds) if begin < end]
        self.weights = count_weights(symbols, config)
        texts = len(symbols.ngram_counts)
        df = np.arange(1, texts + 1)
        idf = np.ones(texts) if config.pairwise else np.log(texts / df)
        self.saturations = np.empty(0)
        if config.weighting == "bm25":
            idf = np.log(1 + (texts - df + 0.5) / (df + 0.5))
            relative_length = symbols.ngram_counts * texts / max(symbols.ngram_counts.sum(), 1)
            self.saturations = BM25_K1 * (1 - BM25_B + BM25_B * relative_length)
        self.idf = np.append(0, idf)  # Indexed by df.

    def ngrams(self, group: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each n-gram length: a group's rows, the name of each, and the table of names."""
        rows = group.view(np.uint64).copy().view(kernels.ROW)  # Whole words copy far faster.
        names, keys = np.zeros(len(rows), np.uint32), np.empty(len(rows), np.uint64)
        slots = table_size(0)
        for n in range(1, self.config.longest + 1):
            rows = rows[: kernels.lengthen(self.symbols.values, rows, names, keys)]
            table = np.zeros(slots, kernels.ENTRY)
            while (distinct := kernels.name_ngrams(rows, keys, table, names)) < 0:
                table = np.zeros(4 * len(table), kernels.ENTRY)
            if n == 1:
                table["df"][is_bare_mark(table["key"], 0)] = 0  # It then weighs nothing.
            if n >= self.config.shortest:
                yield rows, names[: len(rows)], table
            # Guess the next length's room; a wrong guess only costs a second try.
            slots = table_size(min(32 * distinct // n, 2 * len(rows)))
