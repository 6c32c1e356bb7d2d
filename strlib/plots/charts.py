"""Points with intervals, heat maps, bands and profiles. Other keywords label the axes."""

import re
from collections.abc import Collection
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from strlib.corpora import language_name
from strlib.plots.saving import keep_as_text
from strlib.plots.theme import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    SYSTEM_COLOURS,
    ShownOnce,
    colour,
    legend,
    panels,
    theme,
)
from strlib.stats import ALPHA


def dots(
    table: pd.DataFrame,
    label: str,
    value: str = "spearman",
    *,
    group: str | None = None,
    marks: dict[str, str] | None = None,
    zero: bool = False,
    ax: Axes | None = None,
    **labels: Any,
) -> Axes:
    """A row for each `label`, from the top, with a dot at `value` and a line along its interval.

    The interval is in `<value>_low` and `<value>_high`, or else in `low` and `high`. Each `group`
    has a colour of its own. `marks` maps more columns, drawn as outlines, to their legends.
    """
    names = list(dict.fromkeys(table[label]))
    is_own = ax is None
    ax = ax or panels(size=(8, 1.6 + len(names) * (0.42 if group else 0.3)))
    low, high = (f"{value}_{end}" if f"{value}_low" in table else end for end in ("low", "high"))
    groups = list(table.groupby(group, sort=False)) if group else [(None, table)]
    for number, (name, rows) in enumerate(groups):
        heights = rows[label].map(names.index) + 0.28 * (number - (len(groups) - 1) / 2)
        tint: Any = PALETTE[number % len(PALETTE)]
        if "system" in rows and not group:
            tint = list(map(colour, rows["system"]))
        ax.hlines(heights, rows[low], rows[high], colors=tint, linewidth=2)
        ax.scatter(rows[value], heights, color=tint, s=36, zorder=3, label=name)
    for (column, name), marker in zip((marks or {}).items(), cycle("Ds")):
        if table[column].notna().any():
            outlines(ax, table[column], name, table[label].map(names.index), marker)
    if zero:
        ax.axvline(0, color=INK, linewidth=1)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.locator_params("x", nbins=6)
    if is_own:
        legend(ax)
    return _labelled(ax, labels)


def outlines(ax: Axes, values: pd.Series, label: str, rows: Any = None, marker: str = "D") -> None:
    """Add figures that have no interval, such as published ones, to the rows of `dots`."""
    heights = range(len(values)) if rows is None else rows
    ax.scatter(values, heights, label=label, marker=marker, fc="none", ec=INK, zorder=4)


def heat_map(
    table: pd.DataFrame,
    rows: str = "system",
    columns: str = "language",
    value: str = "difference",
    *,
    limit: float | None = None,
    digits: int = 3,
    legend: str = "Change in Spearman",
    ax: Axes | None = None,
    **labels: Any,
) -> Axes:
    """`value` in a grid, coloured up to ±`limit`. With a column `p`, a star marks a clear one."""
    if columns == "language" and "split" in table:
        is_usual = table["split"] == table["split"].mode()[0]
        table = table.assign(
            language=table[columns].where(is_usual, table[columns] + "\n" + table["split"])
        )
    down, across = table[rows].unique(), table[columns].unique()
    ax = ax or panels(size=(4 + 0.62 * len(across), 1.9 + 0.38 * len(down)))

    def grid(cells: pd.Series) -> np.ndarray:
        by_place = cells.set_axis(pd.MultiIndex.from_frame(table[[rows, columns]]))
        return by_place.unstack().loc[down, across].to_numpy()

    def printed(cell: dict[str, Any]) -> str:
        number = re.sub(r"\b0\.", ".", f"{cell[value]:z.{digits}f}")
        return f"{number}*" if cell.get("p", 1) < ALPHA else number

    limit = limit or max(table[value].abs().quantile(0.9), 0.01)
    extend = "both" if table[value].abs().max() > limit else "neither"
    sns.heatmap(
        grid(table[value]),
        annot=grid(pd.Series(map(printed, table.to_dict("records")))),
        fmt="",
        annot_kws={"size": 9, "in_layout": False},
        cmap="RdBu",
        vmin=-limit,
        vmax=limit,
        linewidths=1,
        cbar_kws={"label": legend, "extend": extend},
        # seaborn would draw the names before they have been made plain text.
        xticklabels=False,
        yticklabels=False,
        ax=ax,
    )
    is_long = max(len(word) for name in across for word in str(name).split()) > 8
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_long else {"rotation": 0}
    names = [name if is_long else str(name).replace(" ", "\n", 1) for name in across]
    ax.set_xticks(np.arange(len(across)) + 0.5, names, **slant)
    ax.set_yticks(np.arange(len(down)) + 0.5, down, rotation=0)
    ax.grid(False)
    return _labelled(ax, labels)


def bands(
    table: pd.DataFrame, ax: Axes, tint: str = BLUE, label: str | None = None, **labels: Any
) -> Axes:
    """A line through `band_means`, with its intervals."""
    ax.plot(table["middle"], table["mean"], "o-", color=tint, markersize=5, label=label)
    ax.vlines(table["middle"], table["low"], table["high"], color=tint)
    return _labelled(ax, labels)


def profiles(
    table: pd.DataFrame,
    front: Collection[str],
    ax: Axes | None = None,
    dashed: Collection[str] = (),
    **labels: Any,
) -> Axes:
    """A line across the languages (rows) for each system (column).

    Those in `front` are in colour, those in `dashed` in black, and the others in grey.
    """
    ax, markers = ax or panels(size=(11, 5.6)), cycle("os^DvP<X>*h")
    tints = cycle(tint for tint in PALETTE if tint != GREY)
    others = table.drop(columns=[*front, *dashed])
    if others.shape[1] > 12:  # Too many to name.
        ax.plot(others.to_numpy(), color=INK, alpha=0.15, linewidth=0.7)
        others = others.iloc[:, :0]
    looks: dict[str, dict] = {}
    for name in front:
        tint = colour(name) if name in SYSTEM_COLOURS else next(tints)
        looks[name] = {"c": tint, "lw": 2.2, "zorder": 3}
    looks |= {name: {"c": GREY, "lw": 0.8, "mfc": "white"} for name in others}
    looks |= {name: {"c": INK, "lw": 0.8, "ls": "--", "ms": 4} for name in dashed}
    for name, look in looks.items():
        ax.plot(table[name].to_numpy(), label=name, marker=next(markers), **look)
    ax.set_xticks(range(len(table)), map(language_name, table.index), rotation=35, ha="right")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return _labelled(ax, labels)


def comparison(table: pd.DataFrame, baseline: str | None, metric: str, mean: str) -> Figure:
    """From `Results.table`: a forest plot of one language or the `mean`; a heat map of many."""
    several = table["language"].nunique() > 1
    shown = table[table["language"] == mean] if several else table
    layout = [["score", "gap"]] * (not shown.empty) + [["map", "map"]] * several
    height = (1.3 + 0.36 * table["system"].nunique()) * len(layout) + 0.3
    width = max(9, 3.5 + 0.62 * table["language"].nunique())
    with theme():
        figure = plt.figure(figsize=(width, height), layout="constrained", FigureClass=ShownOnce)
        axes = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
    against = f"from {baseline or 'the best'}"
    if not shown.empty:
        title = (
            f"{mean.capitalize()} languages"
            if several
            else language_name(shown["language"].iloc[0])
        )
        xlabel = f"{metric.title()} with gold, 95% interval"
        dots(shown, "system", metric, ax=axes["score"], title=title, xlabel=xlabel)
        labels = {"title": f"Difference {against}", "xlabel": "Paired difference, 95% interval"}
        dots(shown, "system", "difference", zero=True, ax=axes["gap"], **labels)  # type: ignore[arg-type]
        axes["gap"].tick_params(labelleft=False)
    if several:
        rows = table[table["system"] != baseline] if table["system"].nunique() > 1 else table
        title = f"Difference {against} in each language (* p < {ALPHA})"
        heat_map(rows, ax=axes["map"], legend="Difference", title=title)
    return figure


def _labelled(ax: Axes, labels: dict[str, Any]) -> Axes:
    ax.set(**labels)
    keep_as_text(ax.figure)
    return ax
