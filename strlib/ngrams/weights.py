"""Weigh n-grams by their counts and, across a collection, by their document frequencies."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from strlib.compiled import index, kernel, on_all_cores
from strlib.ngrams.collection import Collection, Level
from strlib.ngrams.config import BM25_B, BM25_K1, NgramConfig
from strlib.ngrams.hashing import is_bare_mark
from strlib.ngrams.symbols import Sides, Symbols, chunks, to_symbols
from strlib.ngrams.vocabulary import ROOT, Learned, Trie, look_up, merge
from strlib.ngrams.within_pairs import SHARED, SIZE1, SIZE2, terms

# An n-gram in a pair. Its count in the first text is the low half, and in the second the high half.
TALLY = np.dtype([("pair", np.uint32), ("ngram_id", np.uint32), ("counts", np.uint64)])
SEEN = np.dtype([("text", np.uint32), ("tally", np.uint32), ("df", np.uint32)])


def count_weights(parts: list[Symbols], config: NgramConfig) -> np.ndarray:
    """The weight of each count that can occur."""
    longest = max(np.diff(part.offsets).max(initial=0) for part in parts)
    counts = np.arange(longest + 2, dtype=np.float64)
    if config.weighting == "binary":
        return np.minimum(counts, 1)
    if config.weighting == "log":
        counts[1:] = 1 + np.log(counts[1:])
    return counts


class Weighted:
    """Some texts, with the statistics that were `learned` elsewhere, or else with their own."""

    def __init__(self, sides: Sides, config: NgramConfig, learned: Learned | None = None) -> None:
        parts = list(on_all_cores(lambda chunk: to_symbols(chunk, config), chunks(sides)))
        self.config, self.learned = config, learned
        self.collection = Collection(parts, config.longest)
        lengths = np.concatenate([part.ngram_counts for part in parts])
        self.pairs = (len(lengths) + 1) // 2
        self.totals = learned or {"texts": np.array(len(lengths)), "length": lengths.sum()}
        self.weights, self.saturations = count_weights(parts, config), np.empty(0)
        if config.weighting == "bm25":
            relative = np.append(lengths, 0) * self.totals["texts"] / max(self.totals["length"], 1)
            self.saturations = BM25_K1 * (1 - BM25_B + BM25_B * relative)

    def learn(self) -> Learned:
        """The statistics of these texts, to weigh others by."""
        groups = list(
            self.collection.map(lambda levels: [(at.keys, _tally(at)[1]) for at in levels])
        )
        df = np.concatenate([[], *(df for group in groups for _, df in group)])
        return merge([[keys for keys, _ in group] for group in groups], df=df) | self.totals

    def sums(self, scales: np.ndarray, dice: bool) -> np.ndarray:
        """For each pair, what the measures need: what its texts share, and the size of each."""

        def sum_group(levels: Iterator[Level]) -> np.ndarray:
            sums = np.zeros((self.pairs, 3))
            for _, tallies, idf in self._with_idf(levels):
                _sum(tallies, idf, self.weights, self.saturations, scales, dice, sums)
            return sums

        total = np.zeros((self.pairs, 3))
        for sums in self.collection.map(sum_group):
            total += sums
        return total

    def entries(self) -> tuple[list[Trie], np.ndarray, np.ndarray, np.ndarray]:
        """The n-grams; and for each one in each pair: the pair, its number, and its two weights."""
        tries: list[Trie] = []
        found, size = [(np.empty(0, int), np.empty(0, int), np.empty((0, 2)))], 0
        for levels in self.collection.map(lambda levels: levels):
            tries.append([])
            for keys, tallies, idf in self._with_idf(levels):
                pairs, ids = tallies["pair"], tallies["ngram_id"].astype(int)
                weights = self.weights[np.column_stack(divmod(tallies["counts"], 2**32)[::-1])]
                if len(self.saturations):
                    weights = _saturate(weights, self.saturations[2 * pairs[:, None] + [0, 1]])
                found.append((pairs, ids + size, weights * idf[ids, None]))
                tries[-1].append(keys)
                size += len(keys)
        pairs, numbers, weights = map(np.concatenate, zip(*found, strict=True))
        return tries, pairs, numbers, weights

    def _with_idf(self, levels: Iterator[Level]) -> Iterator[tuple[np.ndarray, ...]]:
        """For each level: its keys, their tallies in each pair, and their IDFs."""
        places, texts = ROOT, self.totals["texts"]
        for n, level in enumerate(levels, 1):
            tallies, df = _tally(level)
            if self.learned:
                places = look_up(level.keys, places, self.learned["ngrams"])
                df = self.learned["df"][places].clip(min=1)  # Unseen is as rare as can be.
            if self.config.weighting == "bm25":
                idf = np.log(1 + (texts - df + 0.5) / (df + 0.5))
            else:
                idf = np.ones(len(df)) if self.config.pairwise else np.log(texts / df)
            if n == 1:
                idf[is_bare_mark(level.keys)] = 0
            yield level.keys, tallies if n >= self.config.shortest else tallies[:0], idf


def _tally(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """The tallies of a level's n-grams in each pair, and their document frequencies."""
    seen, tallies = np.zeros(len(level.keys), SEEN), np.empty(len(level.rows) + 1, TALLY)
    return tallies[: _fill_tallies(level.rows, level.ids, seen, tallies)], seen["df"]


@kernel
def _fill_tallies(rows: np.ndarray, ids: np.ndarray, seen: np.ndarray, tallies: np.ndarray) -> int:
    size = index(0)
    for i in range(len(rows)):
        text, ngram = index(rows[i]) >> index(32), seen[np.uint32(ids[i])]
        # Each n-gram remembers its last text, counted from 2. Those of a pair differ in one bit.
        change = np.uint32(ngram.text ^ text + index(2))
        new = index(change > 1)
        place = ngram.tally + new * (size - ngram.tally)
        ngram.text, ngram.tally, ngram.df = text + index(2), place, ngram.df + (change > 0)
        fresh = tallies[size]
        fresh.pair, fresh.ngram_id, fresh.counts = text >> index(1), ids[i], 0
        tallies[place].counts += index(1) << index(32) * (text & index(1))
        size += new
    return int(size)


@kernel
def _saturate(weight: Any, saturation: Any) -> Any:
    """BM25's damping of a count, or of an array of counts."""
    return weight * (BM25_K1 + 1) / (weight + saturation)


@kernel
def _sum(
    tallies: np.ndarray,
    idf: np.ndarray,
    weights: np.ndarray,
    saturations: np.ndarray,
    scales: np.ndarray,
    dice: bool,
    sums: np.ndarray,
) -> None:
    """`saturations` is empty except for BM25."""
    for i in range(len(tallies)):
        pair, ngram_id = tallies[i].pair, tallies[i].ngram_id
        a, b = weights[np.uint32(tallies[i].counts)], weights[tallies[i].counts >> index(32)]
        if len(saturations):
            a, b = _saturate(a, saturations[2 * pair]), _saturate(b, saturations[2 * pair + 1])
        if dice:
            a, b = a * scales[2 * pair], b * scales[2 * pair + 1]
        both, left, right = terms(a * idf[ngram_id], b * idf[ngram_id], dice)
        sums[pair, SHARED] += both
        sums[pair, SIZE1] += left
        sums[pair, SIZE2] += right
