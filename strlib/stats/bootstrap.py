"""Correlations of bootstrap resamples, exactly and without sorting any of them.

A resample only changes how often each pair counts. Walking the pairs in an order sorted once, a
running total of those counts gives every average rank. Resamples go side by side in lanes, so
that the processor handles many with each instruction.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from strlib.compiled import cores, kernel, on_all_cores

LANES = 64
STRETCH = 8192  # Pairs whose counts fit in the processor's cache together.


def resampled_correlations(
    predictions: Sequence[np.ndarray],
    gold: np.ndarray,
    resamples: int,
    seed: int,
    metric: str = "spearman",
) -> np.ndarray:
    """A row for each system: its correlation on the data, then on each of the same resamples."""
    if metric == "pearson":
        of_counts = partial(
            _pearson, np.array([centred(values) for values in [gold, *predictions]])
        )
    else:
        orders, ends = zip(*map(_tie_groups, [gold, *predictions]), strict=True)
        of_counts = partial(
            _spearman, np.array(orders), np.concatenate(ends), np.cumsum([0, *map(len, ends)])
        )

    def correlate(blocks: np.ndarray) -> list[np.ndarray]:
        return [of_counts(draw_counts(len(gold), seed, block)) for block in blocks.tolist()]

    # A block of a small file takes less time than handing it to a thread would.
    shares = np.array_split(np.arange(resamples // LANES + 1), 4 * cores())
    blocks = [block for share in on_all_cores(correlate, shares) for block in share]
    return np.concatenate(blocks, axis=1)[:, : resamples + 1]


def draw_counts(pairs: int, seed: int, block: int) -> np.ndarray:
    """How often each pair (row) is drawn in each resample (column) of one block."""
    # A stream for each block makes the result independent of the number of threads.
    stream = np.random.SFC64([seed, block])
    counts = np.zeros((pairs, LANES), np.uint8)  # 256 draws of one pair has odds below 1e-500.
    # First how many draws fall in each stretch of the pairs, and then where in it.
    stretches = [counts[start : start + STRETCH] for start in range(0, pairs, STRETCH)]
    shares = [len(stretch) / pairs for stretch in stretches]
    hits = np.random.Generator(stream).multinomial(pairs, shares, LANES).T.copy()
    for stretch, wanted in zip(stretches, hits, strict=True):
        bits = stream.random_raw(wanted.max() * LANES // 2)
        _tally(bits.view(np.uint32).reshape(-1, LANES), wanted, stretch)
    if block == 0:
        counts[:, 0] = 1  # The data itself goes first.
    return counts


def centred(values: np.ndarray) -> np.ndarray:
    """Within ±1, and around the median, which an outlier cannot pull away from the others."""
    shifted = values - np.median(values)
    return shifted / abs(shifted).max()


def _tie_groups(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in rising order, and where each run of equal values ends."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    return order, np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(values))


@kernel
def _tally(bits: np.ndarray, wanted: np.ndarray, counts: np.ndarray) -> None:
    pairs, in_every_lane = np.uint64(len(counts)), wanted.min()
    for draw in range(len(bits)):
        for lane in range(LANES):
            if draw < in_every_lane or draw < wanted[lane]:
                counts[(bits[draw, lane] * pairs) >> np.uint64(32), lane] += 1


@kernel
def _pearson(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each system's correlation in every lane. Gold's values come before the systems'."""
    totals, squares, products = np.zeros((3, len(values), LANES))
    for row in range(len(values)):
        for pair in range(len(counts)):
            x, gold = values[row, pair], values[0, pair]
            for lane in range(LANES):
                totals[row, lane] += counts[pair, lane] * x
                squares[row, lane] += counts[pair, lane] * (x * x)
                products[row, lane] += counts[pair, lane] * (x * gold)
    spreads = squares - totals**2 / len(counts)
    # A resample in which one side is constant, but for rounding, has no correlation.
    spreads = np.where(spreads > 1e-12 * squares, spreads, np.nan)
    return ((products - totals * totals[0] / len(counts)) / np.sqrt(spreads * spreads[0]))[1:]


@kernel
def _spearman(
    orders: np.ndarray, ends: np.ndarray, bounds: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Each system's correlation in every lane. Gold's order and ends come before the systems'."""
    gold_ranks = np.empty(counts.shape, np.int32)
    gold_spread, _ = _rank(orders[0], ends[: bounds[1]], counts, gold_ranks, False)
    rows = np.empty((len(orders) - 1, LANES))
    for system in range(1, len(orders)):
        own_ends = ends[bounds[system] : bounds[system + 1]]
        spread, together = _rank(orders[system], own_ends, counts, gold_ranks, True)
        for lane in range(LANES):
            # A resample in which one side is constant has no correlation.
            spreads = spread[lane] * gold_spread[lane]
            rows[system - 1, lane] = together[lane] / np.sqrt(spreads) if spreads else np.nan
    return rows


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
