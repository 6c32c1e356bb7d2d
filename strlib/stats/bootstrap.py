"""Spearman correlations of bootstrap resamples, exactly and without sorting any of them.

A resample only changes how often each pair counts. Walking the pairs in an order sorted once, a
running total of those counts gives every average rank. Resamples go side by side in lanes, so
that the processor handles many with each instruction.
"""

from collections.abc import Sequence

import numpy as np

from strlib.compiled import kernel, on_all_cores

LANES = 64


def resampled_correlations(
    predictions: Sequence[np.ndarray], gold: np.ndarray, resamples: int, seed: int
) -> np.ndarray:
    """A row for each system: its correlation on the data, then on each of the same resamples."""
    gold_ties = _tie_groups(gold)
    system_ties = [_tie_groups(predicted) for predicted in predictions]

    def correlate(block: int) -> list[np.ndarray]:
        counts = draw_counts(len(gold), seed, block)
        gold_ranks = np.empty(counts.shape, np.int32)
        gold_spread = _rank(*gold_ties, counts, gold_ranks, False)[0]
        rows = []
        for ties in system_ties:
            spread, together = _rank(*ties, counts, gold_ranks, True)
            # A resample in which one side is constant shows no order, and counts as 0.
            rows.append(together / np.sqrt(np.maximum(spread * gold_spread, 1)))
        return rows

    blocks = list(on_all_cores(correlate, range(resamples // LANES + 1)))
    return np.concatenate(blocks, axis=1)[:, : resamples + 1]


def draw_counts(pairs: int, seed: int, block: int) -> np.ndarray:
    """How often each pair (row) is drawn in each resample (column) of one block."""
    # A stream for each block makes the result independent of the number of threads.
    bits = np.random.SFC64([seed, block]).random_raw(pairs * LANES // 2)
    counts = _tally(bits.view(np.uint32).reshape(pairs, LANES))
    if block == 0:
        counts[:, 0] = 1  # The data itself goes first.
    return counts


def _tie_groups(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in rising order, and where each run of equal values ends."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    return order, np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(values))


@kernel
def _tally(bits: np.ndarray) -> np.ndarray:
    pairs = np.uint64(len(bits))
    counts = np.zeros((len(bits), LANES), np.uint8)  # 256 draws of one pair has odds below 1e-500.
    for draw in range(pairs):
        for lane in range(LANES):
            counts[(bits[draw, lane] * pairs) >> np.uint64(32), lane] += 1
    return counts


@kernel
def _rank(
    order: np.ndarray, ends: np.ndarray, counts: np.ndarray, gold_ranks: np.ndarray, system: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Rank one variable in every lane. Returns its sum of squares, and of products with gold.

    The call for gold itself fills `gold_ranks`. Ranks are centred and doubled: whole numbers.
    """
    lanes = counts.shape[1]
    below = np.full(lanes, -len(order), np.int32)
    tied, rank = np.zeros(lanes, np.int32), np.zeros(lanes, np.int32)
    spread, together = np.zeros(lanes), np.zeros(lanes)
    begin = 0
    for end in ends:
        for at in range(begin, end):
            pair = order[at]
            for lane in range(lanes):
                tied[lane] += counts[pair, lane]
        for lane in range(lanes):
            rank[lane] = below[lane] + tied[lane]
            below[lane] = rank[lane] + tied[lane]
            spread[lane] += float(tied[lane]) * rank[lane] * rank[lane]
            tied[lane] = 0
        for at in range(begin, end):
            pair = order[at]
            if system:
                for lane in range(lanes):
                    together[lane] += (
                        float(counts[pair, lane]) * gold_ranks[pair, lane] * rank[lane]
                    )
            else:
                for lane in range(lanes):
                    gold_ranks[pair, lane] = rank[lane]
        begin = end
    return spread, together
