"""The material: its scores, its lengths, and how the first depend on the second."""

import numpy as np
import pandas as pd

from strlib.analyses.material import FEATURES, sentences
from strlib.plots.theme import GREY, SPLIT_COLOURS, bands, legend, subplots


def distributions(splits: dict[str, pd.DataFrame]) -> np.ndarray:
    left, right = axes = subplots(1, 2, (9, 3.6))
    gold = {split: pairs["score"].dropna() for split, pairs in splits.items()}
    lengths = {split: sentences(pairs).str.len() for split, pairs in splits.items()}
    for ax, values, top in [(left, gold, 1), (right, lengths, 0.995)]:
        pooled = pd.concat(values.values())
        ceiling = pooled.quantile(top)  # A few very long texts would squeeze the rest.
        edges = np.histogram_bin_edges(pooled.clip(upper=ceiling), bins=12)
        for split, own in values.items():
            if len(own):
                shares = 100 * np.histogram(own.clip(upper=ceiling), edges)[0] / len(own)
                ax.stairs(shares, edges, color=SPLIT_COLOURS[split], linewidth=2, label=split)
    left.set(xlabel="Gold score", ylabel="% of pairs")
    right.set(xlabel="Characters in a sentence", ylabel="% of sentences")
    legend(right)
    return axes


def gold_by_feature(table: pd.DataFrame) -> np.ndarray:
    axes = subplots(1, len(FEATURES), (10, 3.4), sharey=True)
    for ax, (name, label) in zip(axes, FEATURES.items(), strict=True):
        ax.axhline(50, color=GREY, linewidth=1)
        bands(ax, table[table["by"] == name])
        ax.set(xlabel=label, ylim=(0, 100))
    axes[0].set_ylabel("Mean gold percentile,\n95% interval")
    return axes
