"""One look for every figure. It is set on the axes, so the user's own figures keep theirs."""

import zlib
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

# Okabe and Ito's colours, with some of Paul Tol's: colour-blind readers can tell them apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
GREY, INK = "#8C8C8C", "#222222"
SYSTEM_COLOURS = {
    "overlap": GREY,
    "satlab": BLUE,
    "satlab-tfidf": "#56B4E9",
    "lexical": GREEN,
    "unsupervised": ORANGE,
    "supervised": RED,
    "finetuned": "#AA4499",
    "crosslingual": "#332288",
    "cosine": "#999933",
    "ysp": "#CC79A7",
    "siamese": "#882255",
}
SPARE_COLOURS = [INK, "#44AA99", "#8C510A"]


def colour(system: str) -> str:
    """The same colour for a system everywhere, whatever its settings, a user's own included."""
    name = system.partition("(")[0].strip()
    spare = SPARE_COLOURS[zlib.crc32(name.encode(errors="replace")) % len(SPARE_COLOURS)]
    return SYSTEM_COLOURS.get(name, spare)


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4), **more: Any) -> Any:
    """New axes in the house style."""
    _, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", **more)
    for ax in np.ravel(axes):
        style(ax)
    return axes


def style(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color("#BBBBBB")
    ax.tick_params(length=0)
    ax.grid(color="#E8E8E8")
    ax.set_axisbelow(True)
    return ax


def legend(ax: Axes) -> None:
    """Above the figure's axes, where it covers no data."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        ax.figure.legend(handles, labels, loc="outside upper right", ncols=4, frameon=False)
