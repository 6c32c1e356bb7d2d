"""From texts to similarities, or to sparse vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from strlib.compiled import Result, on_all_cores
from strlib.errors import StrlibError
from strlib.ngrams import kernels
from strlib.ngrams.config import SATLAB, NgramConfig
from strlib.ngrams.symbols import Symbols, interleave, to_symbols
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
    texts = interleave(texts1, texts2)
    if not config.pairwise:
        return _across_pairs(texts, config)
    return np.concatenate(_in_chunks(_within_pairs, texts, config))


def vectors(texts: Sequence[str], config: NgramConfig = SATLAB) -> csr_array:
    """A row of weights for each text. Columns are n-grams, and match only within one call."""
    from scipy.sparse import coo_array, csr_array, diags_array, hstack

    collection = _collect(list(texts), config)
    blocks = [csr_array((len(texts), 0))]
    for group in collection.groups:
        for rows, names, table in collection.ngrams(group):
            slots, columns = np.unique(names, return_inverse=True)
            ones = np.ones(len(rows), np.int64)
            block = coo_array((ones, (rows["text"].copy(), columns)), (len(texts), len(slots)))
            block.sum_duplicates()
            weights = collection.weights[block.data]
            if len(collection.saturations):
                weights = kernels.saturate(weights, collection.saturations[block.row])
            block.data = weights * collection.idf[table["df"][slots]][block.col]
            blocks.append(block.tocsr())
    matrix = hstack(blocks, format="csr")
    if config.norm == "l2":
        return diags_array(_ratio(1, np.sqrt(matrix.power(2).sum(axis=1))), format="csr") @ matrix
    return matrix


def _in_chunks(
    work: Callable[[list[str], NgramConfig], Result], texts: list[str], config: NgramConfig
) -> list[Result]:
    """Share out whole pairs, in chunks of about equal length."""
    ends = (np.fromiter(map(len, texts), np.int64, len(texts)) + MARKS).cumsum()[1::2]
    cuts = 2 * np.flatnonzero(np.diff(ends // CHUNK)) + 2
    chunks = [slice(*bounds) for bounds in pairwise([0, *cuts, len(texts)])]
    return list(on_all_cores(lambda chunk: work(texts[chunk], config), chunks))


def _collect(texts: list[str], config: NgramConfig) -> Collection:
    values, offsets, counts = zip(*_in_chunks(to_symbols, texts, config), strict=True)
    joined = np.concatenate([[0], *map(np.diff, offsets)]).cumsum()
    if joined[-1] >= 2**32:
        raise StrlibError("texts that are weighted together may hold 4 billion characters at most")
    return Collection(Symbols(np.concatenate(values), joined, np.concatenate(counts)), config)


def _within_pairs(texts: list[str], config: NgramConfig) -> np.ndarray:
    symbols = to_symbols(texts, config)
    settings = (config.shortest, config.longest, count_weights(symbols, config))
    room = kernels.workspace(symbols.offsets)
    return _measure(
        lambda scales, dice: kernels.sum_within_pairs(*symbols, *settings, scales, dice, *room),
        len(texts),
        config,
    )


def _across_pairs(texts: list[str], config: NgramConfig) -> np.ndarray:
    collection = _collect(texts, config)
    weighting = collection.weights, collection.idf, collection.saturations

    def sum_groups(scales: np.ndarray, dice: bool) -> np.ndarray:
        nothing = np.zeros((len(texts) // 2, 3))

        def sum_group(group: np.ndarray) -> np.ndarray:
            sums = nothing.copy()
            for named in collection.ngrams(group):
                kernels.sum_across_pairs(*named, *weighting, scales, dice, sums)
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
