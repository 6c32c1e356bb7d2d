"""YSP's tables, how its dense unit and our tower learn, and where the errors lie."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from strlib.analyses.material import band_means, percentiles
from strlib.plots.theme import BLUE, GREY, INK, PUBLISHED, RED, colour, dots, legend, subplots


def tables(first: pd.DataFrame, second: pd.DataFrame, paper2: dict[str, float]) -> np.ndarray:
    """Ours beside the published figures. An encoder that only the paper ran gets its own row."""
    absent = [
        {"row": row, "published": v} for row, v in paper2.items() if row not in {*second["row"]}
    ]
    second = pd.DataFrame([*second.to_dict("records"), *absent])
    left, right = axes = subplots(1, 2, (9, 2.2 + 0.35 * max(3, len(second))))
    for ax, table in [(left, first), (right, second)]:
        figures = table["spearman"], table["low"], table["high"]
        rows = dots(ax, table["row"].tolist(), *figures, colour("ysp"), label="ours, 95% interval")
        if table["published"].notna().any():
            ax.scatter(table["published"], rows, label="YSP's paper", **PUBLISHED)
        ax.set_xlabel("Spearman with gold")
    theirs = " (paper: USE)" if paper2 else ""
    left.set_title(f"Table 1: {first['encoder'].iloc[0]}{theirs}")
    right.set_title("Table 2: encoders, held-out 20%")
    legend(left)
    return axes


def head_training(curve: pd.DataFrame, starts: pd.DataFrame) -> np.ndarray:
    """Our learning curve, and the weight's path from each of the authors' random starts."""
    left, right = axes = subplots(1, 2, (9, 4))
    left.plot(curve["epoch"], curve["training_mse"], "o-", color=GREY, label="training")
    left.plot(curve["epoch"], curve["held_out_mse"], "o-", color=colour("ysp"), label="held-out")
    left.set(ylabel="Mean squared error", title="Ours: the error moves, the ranking cannot")
    legend(left)
    for _, run in starts.groupby("run"):
        inverted = run["weight"].iloc[-1] > 0
        right.plot(run["epoch"], run["weight"], color=RED if inverted else BLUE, linewidth=1)
    right.axhline(0, color=INK, linewidth=1)
    right.set(ylabel="Weight on the distance", title="Random starts: above zero is inverted")
    for ax in axes:
        _epoch_axis(ax)
    return axes


def tower_training(curves: Sequence[list[float]]) -> Axes:
    ax = subplots(size=(7, 3.6))
    for number, curve in enumerate(curves):
        ax.plot(curve, ".-", color=colour("siamese"), label=None if number else "a network")
    ax.scatter(
        [0] * len(curves), [curve[0] for curve in curves], c=GREY, zorder=3, label="frozen encoder"
    )
    chosen = list(map(np.argmax, curves)), list(map(max, curves))
    ax.scatter(*chosen, s=130, facecolor="none", edgecolor=INK, label="epochs chosen")
    ax.set_ylabel("Spearman on held-out pairs")
    _epoch_axis(ax)
    legend(ax)
    return ax


def errors_by_gold(gold: pd.Series, errors: dict[str, pd.Series]) -> np.ndarray:
    axes = subplots(1, 2, (9, 3.6), sharex=True)
    units = {"score": "Absolute error in score", "rank": "Absolute error in percentile"}
    for ax, (measure, error) in zip(axes, errors.items(), strict=True):
        bands = band_means(percentiles(gold), error)
        ax.vlines(bands["middle"], bands["low"], bands["high"], colour("ysp"), linewidth=2)
        ax.plot(
            bands["middle"], bands["mean"], "o-", color=colour("ysp"), label="mean, 95% interval"
        )
        ax.set(xlabel="Gold percentile, in fifths", ylabel=units[measure], xlim=(0, 100))
        ax.set_ylim(bottom=0)
    legend(axes[0])
    return axes


def _epoch_axis(ax: Axes) -> None:
    ax.set_xlabel("Epoch")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
