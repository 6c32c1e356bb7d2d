"""Published numbers against ours."""

import numpy as np
import pandas as pd

from strlib.analyses.ablations import ABSOLUTE_ROWS
from strlib.analyses.replication import DIFFERS, HOLDS, UNCHECKED
from strlib.plots.theme import BLUE, INK, RED, legend, subplots


def agreement(checked: pd.DataFrame) -> np.ndarray:
    """Each number that could be checked. On the diagonal, ours equals the paper's."""
    checked = checked[checked["verdict"] != UNCHECKED]
    is_satlab, is_score = checked["paper"] == "SATLab", checked["row"].isin(ABSOLUTE_ROWS)
    large = checked["row"] == "No L2"
    groups = {
        "SATLab: scores, and No L2": checked[is_satlab & (is_score | large)],
        "SATLab: the other differences": checked[is_satlab & ~is_score & ~large],
        "YSP: scores": checked[~is_satlab],
    }
    groups = {title: rows for title, rows in groups.items() if len(rows)}
    axes = subplots(1, len(groups), (2 + 3.2 * len(groups), 4.4), squeeze=False)[0]
    for ax, (title, rows) in zip(axes, groups.items(), strict=True):
        ax.axline((0, 0), slope=1, color=INK, linewidth=1)
        for verdict, tint, marker in [(HOLDS, BLUE, "o"), (DIFFERS, RED, "X")]:
            own = rows[rows["verdict"] == verdict]
            ax.vlines(own["published"], own["low"], own["high"], color=tint, alpha=0.35)
            ax.scatter(
                own["published"], own["ours"], s=24, color=tint, marker=marker, label=verdict
            )
        ax.set(title=title, xlabel="Published")
    axes[0].set_ylabel("Ours, with 95% interval")
    legend(axes[0])
    return axes
