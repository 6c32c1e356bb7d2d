"""A system's errors."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from strlib.analyses.errors import BANDS
from strlib.plots.theme import INK, bands, colour, subplots


def ranks(errors: pd.DataFrame, system: str) -> Axes:
    """Counts in cells, not a dot for each pair: legible at any size, and no gold score shows."""
    ax = subplots(size=(6.6, 5.4))
    edges = np.linspace(0, 100, 11 if len(errors) < 2000 else 21)
    shades = sns.light_palette(colour(system), as_cmap=True)
    *_, cells = ax.hist2d(errors["gold"], errors["predicted"], edges, cmap=shades, vmin=0)
    ax.figure.colorbar(cells, label="Pairs", ticks=MaxNLocator(integer=True))
    ax.axline((0, 0), slope=1, color=INK, linewidth=1)
    ax.set(xlabel="Gold percentile", ylabel=f"Percentile predicted by {system}")
    ax.set_title("Above the line a pair is over-rated; below it, under-rated")
    return ax


def by_band(table: pd.DataFrame, system: str) -> np.ndarray:
    axes = subplots(2, len(BANDS), (11.5, 5), sharex="col", sharey="row")
    for (top, bottom), (name, label) in zip(axes.T, BANDS.items(), strict=True):
        top.axhline(0, color=INK, linewidth=1)
        for ax, measure in [(top, "signed"), (bottom, "absolute")]:
            bands(ax, table[(table["by"] == name) & (table["measure"] == measure)], colour(system))
        bottom.set_xlabel(label)
    axes[0, 0].set_ylabel("Mean error\n(above 0: over-rated)")
    axes[1, 0].set(ylabel="Mean absolute error", ylim=(0, None))
    axes[0, 0].figure.suptitle(f"Errors of {system} in percentile points, with 95% intervals")
    return axes
