"""One look for every figure, and the marks that several of them share."""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from numpy.typing import ArrayLike

# Okabe and Ito's colours, with three of Paul Tol's: colour-blind readers can tell them apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
INDIGO, WINE, OLIVE, GREY, INK = "#332288", "#882255", "#999933", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, OLIVE]
SYSTEM_COLOURS = {
    "overlap": GREY,
    "satlab": BLUE,
    "satlab-tfidf": SKY,
    "lexical": GREEN,
    "unsupervised": ORANGE,
    "supervised": RED,
    "crosslingual": INDIGO,
    "cosine": OLIVE,
    "ysp": PINK,
    "siamese": WINE,
}
SPLIT_COLOURS = {"train": GREY, "dev": ORANGE, "test": BLUE}
PUBLISHED: dict[str, Any] = {
    "marker": "D",
    "s": 36,
    "facecolor": "none",
    "edgecolor": INK,
    "zorder": 4,
}


def colour(system: str) -> str:
    """The same colour for a system everywhere, a user's own included."""
    spare = [INK, "#44AA99", "#8C510A"]
    return SYSTEM_COLOURS.get(system) or spare[zlib.crc32(system.encode()) % len(spare)]


def subplots(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4), **more: Any
) -> Any:
    """New axes in the house style."""
    # With mathtext off, a dollar sign in a user's label stays a dollar sign.
    style = {"savefig.dpi": 130, "text.parse_math": False, "grid.color": "#E8E8E8"}
    sns.set_theme(style="whitegrid", palette=PALETTE, font="DejaVu Sans", font_scale=0.95, rc=style)
    return plt.subplots(rows, columns, figsize=size, layout="constrained", **more)[1]


def add_caption(figure: Figure, caption: str) -> None:
    # A file's name may be in a script that the font lacks, and would come out as boxes.
    drawable = get_font(findfont("DejaVu Sans")).get_charmap()
    caption = re.sub("…+", "…", "".join(c if ord(c) in drawable else "…" for c in caption))
    figure.supxlabel(caption, x=0.005, ha="left", fontsize=9, color="#555555")


def dots(
    ax: Axes,
    labels: Sequence[str],
    values: ArrayLike,
    lows: ArrayLike,
    highs: ArrayLike,
    colours: str | Sequence[str] = BLUE,
    shift: float = 0,
    label: str | None = None,
) -> np.ndarray:
    """A row for each label, from the top: a dot and its interval. Returns the rows' heights."""
    rows = np.arange(len(labels))
    ax.hlines(rows + shift, lows, highs, colors=colours, linewidth=2)
    ax.scatter(values, rows + shift, c=colours, s=36, zorder=3, label=label)
    ax.set_yticks(rows, labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return rows + shift


def legend(ax: Axes) -> None:
    """Above the figure's axes, where it covers no data."""
    handles, labels = ax.get_legend_handles_labels()
    ax.figure.legend(handles, labels, loc="outside upper right", ncols=4, frameon=False)


def bands(ax: Axes, table: Any, tint: str = BLUE, label: str | None = None) -> None:
    """A line through `band_means`, with its intervals."""
    ax.plot(table["middle"], table["mean"], "o-", color=tint, markersize=5, label=label)
    ax.vlines(table["middle"], table["low"], table["high"], color=tint)
