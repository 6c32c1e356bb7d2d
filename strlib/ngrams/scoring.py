"""From texts to similarities, or to sparse vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from strlib.compiled import on_all_cores
from strlib.errors import StrlibError
from strlib.ngrams import masks, within_pairs
from strlib.ngrams.config import SATLAB, NgramConfig
from strlib.ngrams.symbols import Sides, chunks, to_symbols
from strlib.ngrams.vocabulary import Learned, Ngram, spell
from strlib.ngrams.weights import Weighted, count_weights
from strlib.texts import as_list, as_utf8
from strlib.utf8 import Column, Texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def similarity(
    texts1: Column, texts2: Column, config: NgramConfig = SATLAB, learned: Learned | None = None
) -> np.ndarray:
    """One float64 score for each pair. Statistics come from `learned`, or else from these texts."""
    sides = as_utf8(texts1, texts2)
    if not config.pairwise:
        return _measure(Weighted(sides, config, learned).sums, len(sides[0]), config)
    return np.concatenate([*on_all_cores(lambda each: _within_pairs(each, config), chunks(sides))])


def vectors(texts: Column, config: NgramConfig = SATLAB) -> csr_array:
    """A row of weights for each text. Columns are n-grams, and match only within one call."""
    from scipy.sparse import csr_array, diags_array

    _, pairs, numbers, weights = Weighted(
        [Texts.of(texts := as_list("texts", texts))], config
    ).entries()
    entry, side = weights.nonzero()
    ngrams, columns = np.unique(numbers[entry], return_inverse=True)
    places = 2 * pairs[entry] + side, columns
    matrix = csr_array((weights[entry, side], places), (len(texts), len(ngrams)))
    if config.norm == "l2":
        return diags_array(ratio(1, np.sqrt(matrix.power(2).sum(axis=1))), format="csr") @ matrix
    return matrix


def contributions(
    text1: str, text2: str, config: NgramConfig, learned: Learned | None = None
) -> dict[Ngram, float]:
    """What each shared n-gram adds to a pair's score."""
    if (config.measure, config.norm) == ("euclidean", "none"):
        raise StrlibError(
            "a Euclidean distance without a norm also depends on the n-grams that are not shared, "
            "so it cannot be split over those that are"
        )
    tries, _, numbers, weights = Weighted(as_utf8([text1], [text2]), config, learned).entries()
    if config.norm == "l2" or config.measure == "cosine":
        weights *= ratio(1, np.linalg.norm(weights, axis=0))
    dice = config.measure == "dice"
    shares = 2 * weights.min(axis=1) / (weights.sum() or 1) if dice else weights.prod(axis=1)
    ngrams = list(spell(tries))
    return {ngrams[number]: share for number, share in zip(numbers, shares, strict=True) if share}


def _within_pairs(sides: Sides, config: NgramConfig) -> np.ndarray:
    symbols = to_symbols(sides, config)
    settings = (config.shortest, config.longest, count_weights([symbols], config))
    skipped = masks.WIDEST if masks.suits(config) else 0
    widest = np.diff(symbols.offsets[::2]).max(initial=0)

    def sums(scales: np.ndarray, dice: bool) -> np.ndarray:
        found = np.zeros((len(sides[0]), 3))
        if skipped:
            masks.sum_short_pairs(symbols.values, symbols.offsets, *settings, found)
        if widest > skipped:
            room = within_pairs.workspace(widest)
            within_pairs.sum_within_pairs(*symbols, *settings, scales, dice, skipped, *room, found)
        return found

    return _measure(sums, len(sides[0]), config)


def _measure(
    sums: Callable[[np.ndarray, bool], np.ndarray], pairs: int, config: NgramConfig
) -> np.ndarray:
    """Finish a measure from `sums(scale of each text, is it for Dice)`."""
    scales = np.ones(2 * pairs)
    if config.measure == "dice":
        if config.norm == "l2":  # A minimum cannot be rescaled afterwards, so find the norms first.
            scales = ratio(1, np.sqrt(sums(scales, False)[:, within_pairs.SIZE1 :].ravel()))
        shared, size1, size2 = sums(scales, True).T
        return ratio(2 * shared, size1 + size2)
    dot, square1, square2 = sums(scales, False).T
    if config.measure == "euclidean" and config.norm == "none":
        return 1 - (square1 + square2 - 2 * dot) / 2
    # Between unit vectors d² = 2 - 2 cos, so 1 - d²/2 is the cosine.
    return np.minimum(ratio(dot, np.sqrt(square1 * square2)), 1)


def ratio(top: np.ndarray | int, bottom: np.ndarray) -> np.ndarray:
    """A zero vector has no direction: it gets 0, not NaN."""
    return np.divide(top, bottom, out=np.zeros(len(bottom)), where=bottom > 0)
