"""Systems side by side."""

import numpy as np
import pandas as pd

from strlib.plots.theme import INK, PUBLISHED, colour, dots, legend, subplots


def scores(table: pd.DataFrame, published: dict[str, float] | None = None) -> np.ndarray:
    """Each system's score, and its paired difference from the reference, on one split."""
    left, right = axes = subplots(1, 2, (9, 1.7 + 0.4 * len(table)), sharey=True)
    names = table["system"].tolist()
    colours = [colour(name) for name in names]
    rows = dots(left, names, table["spearman"], table["low"], table["high"], colours)
    left.set(xlabel="Spearman with gold, 95% interval", title="Score")
    if published:
        left.scatter(table["system"].map(published), rows, label="published", **PUBLISHED)
        legend(left)
    differences = table[["difference", "difference_low", "difference_high"]].to_numpy().T
    dots(right, names, *differences, colours)  # type: ignore[call-arg]
    right.axvline(0, color=INK, linewidth=1)
    reference = table.loc[table["reference"], "system"].iloc[0]
    right.set(xlabel="Difference in Spearman, paired 95% interval", title=f"Against {reference}")
    for ax in axes:
        ax.locator_params("x", nbins=5)
    return axes
