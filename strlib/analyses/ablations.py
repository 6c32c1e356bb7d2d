"""Which parts of an n-gram configuration matter."""

from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from strlib.analyses.material import texts_of
from strlib.evaluation.experiment import Experiment
from strlib.ngrams import SATLAB, NgramConfig, similarity
from strlib.stats import RESAMPLES, compare_all, contrasts

# Named as in the paper's Table 1, which opens with "Submitted" and closes with "Best".
CHANGES: dict[str, dict[str, Any]] = {
    "No Lowercase": {"lowercase": False},
    "4-grams": {"longest": 4},
    "6-grams": {"longest": 6},
    "TF-IDF": {"weighting": "tfidf"},
    "BM25": {"weighting": "bm25"},
    "No L2": {"norm": "none"},
    "Cosinus": {"measure": "cosine"},
    "Dice": {"measure": "dice"},
}
ABSOLUTE_ROWS = ["Submitted", "Best"]  # The paper gives scores for these, differences for the rest.
FACTORS = ["No Lowercase", "4-grams", "TF-IDF", "No L2", "Dice"]  # One for each field.


def ablate(
    config: NgramConfig, pairs: pd.DataFrame, resamples: int = RESAMPLES, seed: int = 0
) -> pd.DataFrame:
    """The ten rows of the paper's Table 1, each with its paired difference from `config`."""
    variants = {"Submitted": config} | {name: replace(config, **c) for name, c in CHANGES.items()}
    predictions = dict(zip(variants, _predict(list(variants.values()), pairs), strict=True))
    table = compare_all(predictions, pairs["score"].dropna(), "Submitted", resamples, seed)
    # "Best" is the TF-IDF row again, so it joins after Holm's correction has counted the tests.
    best = table[table["name"] == "TF-IDF"].assign(name="Best")
    return pd.concat([table, best], ignore_index=True).rename(columns={"name": "variant"})


def across(experiments: list[Experiment]) -> pd.DataFrame:
    """`ablate` for several languages."""
    tables = (
        ablate(SATLAB, e.load(), e.resamples, e.seed).assign(language=e.language, split=e.split)
        for e in experiments
    )
    return pd.concat(tables, ignore_index=True)


def for_saving(effects: pd.DataFrame) -> pd.DataFrame:
    """The columns of `ablations.csv`, whose interval is that of the difference."""
    paired = effects.assign(low=effects["difference_low"], high=effects["difference_high"])
    return paired[["variant", "language", "split", "spearman", "difference", "low", "high", "p"]]


def as_printed(effects: pd.DataFrame) -> pd.DataFrame:
    """Add `ours`, `low` and `high` on the paper's terms: a score in two rows, else a difference."""
    absolute = effects["variant"].isin(ABSOLUTE_ROWS)
    return effects.assign(
        ours=effects["spearman"].where(absolute, effects["difference"]),
        low=effects["low"].where(absolute, effects["difference_low"]),
        high=effects["high"].where(absolute, effects["difference_high"]),
    )


def factorial(
    config: NgramConfig, pairs: pd.DataFrame, resamples: int = RESAMPLES, seed: int = 0
) -> pd.DataFrame:
    """Main effects and two-way interactions, from every combination of `FACTORS`.

    A main effect is the mean gain from one change, over all settings of the others. An interaction
    is how much that gain grows when a second change is made too.
    """
    design = pd.DataFrame(product([-1, 1], repeat=len(FACTORS)), columns=FACTORS)
    cells = [
        replace(config, **{k: v for name in row.index[row > 0] for k, v in CHANGES[name].items()})
        for _, row in design.iterrows()
    ]
    weights = {name: design[name] * 2 / len(design) for name in FACTORS}
    for a, b in combinations(FACTORS, 2):
        weights[f"{a} × {b}"] = design[a] * design[b] * 4 / len(design)
    table = contrasts(_predict(cells, pairs), pairs["score"].dropna(), weights, resamples, seed)
    return table.rename(columns={"name": "term"})


def _predict(configs: list[NgramConfig], pairs: pd.DataFrame) -> list[np.ndarray]:
    texts, scored = texts_of(pairs), pairs["score"].notna()
    return [similarity(*texts, config)[scored] for config in configs]
