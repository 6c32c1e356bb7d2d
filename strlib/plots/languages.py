"""Languages side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from strlib.analyses.languages import TRAITS
from strlib.corpora import language_name
from strlib.plots.theme import BLUE, INK, ORANGE, bands, dots, legend, subplots


def _names(table: pd.DataFrame) -> list[str]:
    return [
        language_name(language) + f" ({split})" * (split != "test")
        for language, split in zip(table["language"], table["split"], strict=True)
    ]


def ceilings(languages: pd.DataFrame) -> Axes:
    table = languages.sort_values("satlab", ascending=False)
    ax = subplots(size=(8, 1.8 + 0.28 * len(table)))
    rows = dots(
        ax,
        _names(table),
        table["satlab"],
        table["low"],
        table["high"],
        label="satlab, 95% interval",
    )
    if table["ceiling"].notna().any():
        ax.scatter(table["ceiling"], rows, c=INK, marker="|", s=120, label="ceiling: √reliability")
    ax.set_xlabel("Spearman with gold")
    legend(ax)
    return ax


def links(table: pd.DataFrame, languages: pd.DataFrame) -> np.ndarray:
    """Gold's links on each language's evaluated split."""
    order = languages.sort_values("gold_length")[["language", "split"]]
    axes = subplots(1, 2, (10, 1.9 + 0.33 * len(order)), sharey=True, sharex=True)
    looks = {False: (BLUE, -0.16, "alone"), True: (ORANGE, 0.16, "with the other held constant")}
    for ax, (feature, title) in zip(
        axes, {"length": "length", "overlap": "word overlap"}.items(), strict=True
    ):
        ax.axvline(0, color=INK, linewidth=1)
        for partial, look in looks.items():
            rows = order.merge(
                table[(table["feature"] == feature) & (table["partial"] == partial)], how="left"
            )
            dots(ax, _names(order), rows["value"], rows["low"], rows["high"], *look)
        ax.set_xlabel(f"Spearman of gold with {title},\n95% interval")
    legend(axes[0])
    return axes


def explained(tables: dict[str, pd.DataFrame]) -> Axes:
    ax = subplots(size=(8.5, 4.6))
    traits = next(iter(tables.values())).sort_values("r2", ascending=False)["trait"]
    ax.axvline(0, color=INK, linewidth=1)
    for (label, table), tint, shift in zip(
        tables.items(), [BLUE, ORANGE], [-0.16, 0.16], strict=False
    ):
        rows = table.set_index("trait").reindex(traits)
        dots(
            ax,
            traits.map(TRAITS).tolist(),
            rows["r"],
            rows["low"],
            rows["high"],
            tint,
            shift,
            label,
        )
    ax.set(xlabel="Pearson's r with satlab's score across languages, 95% interval", xlim=(-1, 1))
    legend(ax)
    return ax


def gold_by_similarity(table: pd.DataFrame, featured: str) -> Axes:
    ax = subplots(size=(8, 4.6))
    for number, (_, rows) in enumerate(table[table["language"] != featured].groupby("language")):
        label = "each other language" if number == 0 else None
        ax.plot(rows["middle"], rows["mean"], color="#BBBBBB", linewidth=1, label=label)
    bands(
        ax, table[table["language"] == featured], BLUE, f"{language_name(featured)}, 95% interval"
    )
    ax.set(
        xlabel="Surface similarity (satlab), in eighths of the pairs", ylabel="Mean gold percentile"
    )
    legend(ax)
    return ax
