"""From texts to similarities, or to sparse vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from strlib.compiled import on_all_cores
from strlib.ngrams import kernels
from strlib.ngrams.config import SATLAB, NgramConfig
from strlib.ngrams.symbols import to_symbols
from strlib.ngrams.weights import Collection, count_weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CHUNK = 100_000  # Symbols for each task: enough to be worth a thread, few enough to stay cached.
MARKS = 3  # START, END and STOP.


def similarity(
    texts1: Sequence[str], texts2: Sequence[str], config: NgramConfig = SATLAB
) -> np.ndarray:
    """One float64 score for each pair."""
    if not len(texts1):
        return np.empty(0)
    texts = [""] * (2 * len(texts1))
    texts[::2], texts[1::2] = texts1, texts2
    if not config.pairwise:
        return _across_pairs(texts, config)
    ends = (np.fromiter(map(len, texts), np.int64, len(texts)) + MARKS).cumsum()[1::2]
    cuts = 2 * np.flatnonzero(np.diff(ends // CHUNK)) + 2
    chunks = [slice(*bounds) for bounds in pairwise([0, *cuts, len(texts)])]
    return np.concatenate(list(on_all_cores(lambda c: _within_pairs(texts[c], config), chunks)))


def vectors(texts: Sequence[str], config: NgramConfig = SATLAB) -> csr_array:
    """A row of weights for each text. Columns are n-grams, and match only within one call."""
    from scipy.sparse import csr_array, diags_array, hstack

    whole_pairs = [*texts, *[""] * (2 - len(texts) % 2)]
    collection = Collection(to_symbols(whole_pairs, config), config, max(len(texts), 1))
    blocks = [csr_array((len(texts), 0))]
    for rows in collection.groups:
        for postings, weighted in collection.postings(rows):
            names, columns = np.unique(postings["name"], return_inverse=True)
            at, side = np.nonzero(weighted)
            places = (
                (2 * postings["pair"][at] + side).astype(np.int32),
                columns[at].astype(np.int32),
            )
            blocks.append(csr_array((weighted[at, side], places), shape=(len(texts), len(names))))
    matrix = hstack(blocks, format="csr")
    if config.norm == "l2":
        return diags_array(_ratio(1, np.sqrt(matrix.power(2).sum(axis=1))), format="csr") @ matrix
    return matrix


def _within_pairs(texts: list[str], config: NgramConfig) -> np.ndarray:
    symbols = to_symbols(texts, config)
    settings = (config.shortest, config.longest, count_weights(symbols, config))
    return _measure(
        lambda scales, dice: kernels.sum_within_pairs(*symbols, *settings, scales, dice),
        len(texts),
        config,
    )


def _across_pairs(texts: list[str], config: NgramConfig) -> np.ndarray:
    collection = Collection(to_symbols(texts, config), config, len(texts))

    def sum_groups(scales: np.ndarray, dice: bool) -> np.ndarray:
        nothing = np.zeros((len(texts) // 2, 3))

        def sum_group(rows: np.ndarray) -> np.ndarray:
            sums = nothing.copy()
            for postings, weighted in collection.postings(rows):
                kernels.add_to_sums(sums, postings, weighted, scales, dice)
            return sums

        return sum(on_all_cores(sum_group, collection.groups), nothing)

    return _measure(sum_groups, len(texts), config)


def _measure(
    sums: Callable[[np.ndarray, bool], np.ndarray], texts: int, config: NgramConfig
) -> np.ndarray:
    """Finish a measure from `sums(scale of each text, is it for Dice)`."""
    scales = np.ones(texts)
    if config.measure == "dice":
        if config.norm == "l2":  # A minimum cannot be rescaled afterwards, so find the norms first.
            scales = _ratio(1, np.sqrt(sums(scales, False)[:, kernels.SIZE1 :].ravel()))
        shared, size1, size2 = sums(scales, True).T
        return _ratio(2 * shared, size1 + size2)
    dot, square1, square2 = sums(scales, False).T
    if config.measure == "euclidean" and config.norm == "none":
        return 1 - (square1 + square2 - 2 * dot) / 2
    # Between unit vectors d² = 2 - 2 cos, so 1 - d²/2 is the cosine.
    return np.minimum(_ratio(dot, np.sqrt(square1 * square2)), 1)


def _ratio(top: np.ndarray | int, bottom: np.ndarray) -> np.ndarray:
    """A zero vector has no direction: it gets 0, not NaN."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0)
