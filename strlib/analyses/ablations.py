"""SATLab's ablations: its variants, and their results in the shapes of its Table 1."""

from itertools import combinations, product
from math import prod
from typing import Any

import pandas as pd

from strlib.names import as_call
from strlib.registry import METRICS

# Named as in the paper's Table 1, which opens with "Submitted" and closes with "Best".
CHANGES: dict[str, dict[str, Any]] = {
    "Submitted": {},
    "No Lowercase": {"lowercase": False},
    "4-grams": {"longest": 4},
    "6-grams": {"longest": 6},
    "TF-IDF": {"weighting": "tfidf"},
    "BM25": {"weighting": "bm25"},
    "No L2": {"norm": "none"},
    "Cosinus": {"measure": "cosine"},
    "Dice": {"measure": "dice"},
}
VARIANTS = {name: as_call("satlab", change) for name, change in CHANGES.items()}
ABSOLUTE_ROWS = ["Submitted", "Best"]  # The paper gives scores for these, differences for the rest.


def paper_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's ten rows, from the evaluation of `VARIANTS` against "Submitted".

    `ours` and its interval are on the paper's terms: a score in two rows, and else a difference.
    """
    # "Best" is the TF-IDF row again, so it joins after Holm's correction has counted the tests.
    best = table[table["system"] == "TF-IDF"].assign(system="Best")
    rows = pd.concat([table, best], ignore_index=True).rename(columns={"system": "variant"})
    absolute = rows["variant"].isin(ABSOLUTE_ROWS)
    return rows.assign(
        ours=rows.filter(METRICS).iloc[:, 0].where(absolute, rows["difference"]),
        ours_low=rows["low"].where(absolute, rows["difference_low"]),
        ours_high=rows["high"].where(absolute, rows["difference_high"]),
    )


def for_saving(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of `ablations.csv`, whose interval is that of the difference."""
    paired = rows.assign(low=rows["difference_low"], high=rows["difference_high"])
    return paired.filter(
        ["variant", "language", "split", *METRICS, "difference", "low", "high", "p"]
    )


def factorial(
    system: str, factors: dict[str, dict[str, Any]]
) -> tuple[list[str], dict[str, dict[str, float]]]:
    """A system with every combination of some changes, and weights for `Results.contrasts`.

    A main effect is the mean gain from one change, over all settings of the others. An interaction
    is how much that gain grows when a second change is made too.
    """
    cells = {}
    for signs in product([-1, 1], repeat=len(factors)):
        made = dict(zip(factors, signs, strict=True))
        settings = {k: v for name in factors if made[name] > 0 for k, v in factors[name].items()}
        cells[as_call(system, settings)] = made
    weights = {
        " × ".join(term): {
            cell: prod(2 * made[name] for name in term) / len(cells) for cell, made in cells.items()
        }
        for term in [*combinations(factors, 1), *combinations(factors, 2)]
    }
    return list(cells), weights
