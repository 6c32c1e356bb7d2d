"""Ablations: a forest plot for one language, and a heat map across languages."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from strlib.analyses.ablations import ABSOLUTE_ROWS, as_printed
from strlib.plots.theme import INK, PUBLISHED, dots, legend, subplots

LINEAR = 0.05  # Beyond this the axis is logarithmic, or "No L2" would flatten every other row.


def forest(effects: pd.DataFrame, published: dict[str, float] | None = None) -> np.ndarray:
    top, bottom = axes = subplots(2, 1, (8, 6), height_ratios=[2, 8])
    printed = as_printed(effects)
    absolute = printed["variant"].isin(ABSOLUTE_ROWS)
    for ax, rows in [(top, printed[absolute]), (bottom, printed[~absolute])]:
        names = rows["variant"].tolist()
        at = dots(ax, names, rows["ours"], rows["low"], rows["high"], label="ours, 95% interval")
        if published:
            ax.scatter(rows["variant"].map(published), at, label="SATLab's paper", **PUBLISHED)
    top.set_xlabel("Spearman with gold")
    left, right = bottom.dataLim.intervalx
    bottom.axvline(0, color=INK, linewidth=1)
    bottom.set_xscale("symlog", linthresh=LINEAR, linscale=1)
    ticks = [sign * tick for tick in (0.025, 0.05, 0.1, 0.2, 0.5, 1) for sign in (-1, 1)] + [0]
    bottom.set_xticks(ticks, [f"{tick:+g}" if tick else "0" for tick in ticks])
    bottom.set_xlim(min(1.25 * left, -LINEAR * 1.1), max(1.25 * right, LINEAR * 1.1))
    bottom.set_xlabel(f"Paired difference from Submitted (logarithmic beyond ±{LINEAR})")
    legend(top)
    return axes


def heat_map(
    effects: pd.DataFrame, rows: str = "variant", value: str = "difference", limit: float = 0.12
) -> Axes:
    """Effects by language. A star marks a Holm-corrected p below .05."""
    shown = effects[~effects[rows].isin(ABSOLUTE_ROWS)]
    shown = shown.assign(
        column=shown["language"].where(
            shown["split"] == "test", shown["language"] + "\n" + shown["split"]
        ),
        note=[
            f"{x:+z.3f}".replace("0.", ".") + "*" * (p < 0.05)
            for x, p in zip(shown[value], shown["p"], strict=True)
        ],
    )
    values, notes = (
        shown.pivot(index=rows, columns="column", values=field).loc[shown[rows].unique()]
        for field in (value, "note")
    )
    ax = subplots(size=(4 + 0.62 * values.shape[1], 1.9 + 0.38 * len(values)))
    bar = {"label": "Change in Spearman", "extend": "both"}
    sns.heatmap(
        values, annot=notes, fmt="", annot_kws={"size": 8.5}, cmap="RdBu", vmin=-limit, vmax=limit,
        linewidths=1, cbar_kws=bar, ax=ax,
    )  # fmt: skip
    ax.set(
        xlabel="Language (* Holm-corrected p < .05)",
        ylabel="",
        title="What each change does to satlab",
    )
    ax.tick_params(rotation=0)
    return ax
