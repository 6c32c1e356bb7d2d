"""What each ingredient adds, and our place among the published systems."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from strlib.plots.theme import INK, PUBLISHED, colour, dots, legend, subplots


def gains(table: pd.DataFrame) -> Axes:
    ax = subplots(size=(8, 1.7 + 0.32 * len(table)))
    labels = table["system"] + ": + " + table["ingredient"]
    colours = list(map(colour, table["system"]))
    dots(ax, labels.tolist(), table["difference"], table["low"], table["high"], colours)
    ax.axvline(0, color=INK, linewidth=1)
    ax.set(xlabel="Gain in Spearman over the step before, paired 95% interval")
    return ax


def standings(table: pd.DataFrame) -> np.ndarray:
    tracks = table.groupby("track")
    size = 8, 1.2 + 0.6 * len(tracks) + 0.27 * len(table)
    shape = {"height_ratios": tracks.size(), "sharex": True, "squeeze": False}
    axes = subplots(len(tracks), 1, size, **shape).ravel()
    for ax, (track, rows) in zip(axes, tracks, strict=True):
        ours, names = rows["kind"] == "ours", rows["team"].tolist()
        marks = rows["spearman"].where(ours), rows["low"], rows["high"], list(map(colour, names))
        at = dots(ax, names, *marks)
        ax.scatter(rows["spearman"].mask(ours), at, label="published", **PUBLISHED)
        ax.set_title(f"Track {track}", loc="left")
    axes[-1].set_xlabel("Spearman with gold; ours, in colour, came after the competition")
    legend(axes[0])
    return axes
