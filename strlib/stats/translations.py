"""Languages that hold translations of the same pairs are not independent evidence."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

WINDOW = 10  # Pairs in a row, by id, whose agreement suggests that two languages be compared.


def originals(golds: list[pd.Series]) -> Iterator[tuple[int, np.ndarray]]:
    """For each language, the first that has its pairs, and each pair's row there or -1.

    `golds` are the scores by id. Equal scores show it, in the same order or under the same ids.
    """
    golds = [gold.round(5) for gold in golds]  # A copy may have passed through single precision.
    by_order: dict[bytes, int] = {}
    by_window: dict[int, int] = {}
    for number, gold in enumerate(golds):
        original, rows = number, np.arange(len(gold))
        if not _is_regular(gold):
            original = by_order.setdefault(gold.to_numpy().tobytes(), number)
        by_id = gold.sort_index().sort_index(key=lambda ids: ids.str.len(), kind="stable")
        totals = pd.util.hash_pandas_object(by_id).to_numpy().cumsum()
        windows = (totals[WINDOW:] - totals[:-WINDOW]).tolist()
        met = Counter(by_window.setdefault(window, number) for window in windows)
        del met[number]
        for other, _ in met.most_common(original == number):
            shared = by_id[by_id.index.isin(golds[other].index)]
            if shared.equals(golds[other][shared.index]) and not _is_regular(shared):
                original, rows = other, golds[other].index.get_indexer(gold.index)
        yield original, rows


def _is_regular(scores: pd.Series) -> bool:
    """Scores that are sorted, or that repeat a pattern, could agree by construction."""
    data = scores.to_numpy().tobytes()
    period = data.find(data[: len(scores) // 2 * 8], 8)
    repeats = period > 0 and data.startswith(data[period:])
    return repeats or scores.is_monotonic_increasing or scores.is_monotonic_decreasing
