"""One look for every figure. It is set on the axes, so the user's own figures keep theirs."""

import zlib
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Colour-blind readers can tell these apart.
PALETTE = sns.color_palette("colorblind").as_hex()
BLUE, ORANGE, GREEN, RED, PINK, BROWN, _, GREY, _, SKY = PALETTE
DARK = sns.color_palette("dark").as_hex()
INK = "#222222"
SYSTEM_COLOURS = {
    "overlap": GREY,
    "satlab": BLUE,
    "satlab-tfidf": SKY,
    "lexical": GREEN,
    "unsupervised": ORANGE,
    "supervised": RED,
    "finetuned": DARK[4],
    "crosslingual": DARK[0],
    "cosine": BROWN,
    "ysp": PINK,
    "siamese": DARK[3],
}
SPARE_COLOURS = [INK, DARK[5], DARK[6]]


class ShownOnce(Figure):
    """Jupyter shows a cell's value, and then every figure that pyplot still has open."""

    def _repr_html_(self) -> None:
        plt.close(self)


def colour(system: str) -> str:
    """The same colour for a system everywhere, whatever its settings, a user's own included."""
    name = system.partition("(")[0].strip()
    spare = SPARE_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(SPARE_COLOURS)]
    return SYSTEM_COLOURS.get(name, spare)


def theme() -> AbstractContextManager:
    """Axes that are made within this keep the house style."""
    plain = {"axes.spines.top": False, "axes.spines.right": False, "grid.color": "0.91"}
    return sns.axes_style("whitegrid", plain)


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4), **more: Any) -> Any:
    """New axes in the house style."""
    with theme():
        return plt.subplots(rows, columns, figsize=size, layout="constrained", **more)[1]


def legend(ax: Axes) -> None:
    """Above the figure's axes, where it covers no data."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        ax.figure.legend(handles, labels, loc="outside upper right", ncols=4, frameon=False)
