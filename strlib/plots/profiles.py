"""Profiles across languages, and their correlations."""

from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from strlib.analyses.profiles import OURS, TRACKS, wide
from strlib.corpora import language_name
from strlib.plots.theme import INK, colour, subplots


def profiles(scores: pd.DataFrame, track: str) -> Axes:
    """The paper's Figure 1. A line joins neighbouring languages only."""
    scores = scores[scores["track"] == track]
    table, kinds = wide(scores), scores.groupby("team")["kind"].first()
    ax = subplots(size=(11, 5.4))
    markers = cycle("s^DvP<X>*hp")
    for team in table:
        if kinds[team] == OURS:
            look = {
                "color": colour(team.removesuffix(" (here)")),
                "marker": "o",
                "lw": 2.2,
                "zorder": 3,
            }
        else:
            dashes = ":" if kinds[team] == "baseline" else "--"
            look = {
                "color": "#555555",
                "marker": next(markers),
                "mfc": "white",
                "lw": 0.9,
                "ls": dashes,
            }
        ax.plot(
            table[team].to_numpy(), label=team + " (baseline)" * (kinds[team] == "baseline"), **look
        )
    if table.min(axis=None) < 0:
        ax.axhline(0, color=INK, linewidth=0.8)
    ax.set_xticks(range(len(table)), map(language_name, table.index), rotation=30, ha="right")
    ax.set(ylabel="Spearman on test", title=f"Track {track}, {TRACKS[track]}")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, title="Grey: published")
    return ax


def matrix(correlations: pd.DataFrame, track: str) -> Axes:
    """All languages below the diagonal; without Punjabi, where the track has it, above."""
    rows = correlations[correlations["track"] == track]
    teams = list(dict.fromkeys([*rows["a"], *rows["b"]]))
    values = pd.DataFrame(np.nan, teams, teams)
    notes = pd.DataFrame("", teams, teams)
    for row in rows.itertuples():
        first, second = sorted([row.a, row.b], key=teams.index)
        cell = (second, first) if row.languages == "all" else (first, second)
        values.loc[cell] = row.r
        notes.loc[cell] = f"{row.r:z.2f}\n[{row.low:z.2f}, {row.high:z.2f}]\nn = {row.n}".replace(
            "0.", "."
        )
    ax = subplots(size=(4.5 + 0.8 * len(teams), 2.4 + 0.55 * len(teams)))
    sns.heatmap(
        values, annot=notes, fmt="", annot_kws={"size": 8}, cmap="RdBu", vmin=-1, vmax=1,
        linewidths=1, cbar_kws={"label": "Pearson's r"}, ax=ax,
    )  # fmt: skip
    ax.grid(False)
    ax.set_xticklabels(teams, rotation=30, ha="right")
    ax.set_yticklabels(teams, rotation=0)
    halves = "\nBelow the diagonal: all languages. Above: without Punjabi."
    ax.set_title(
        f"Track {track}: r of profiles, 95% interval, n languages"
        + halves * (rows["languages"].nunique() > 1)
    )
    return ax
