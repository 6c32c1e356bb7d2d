"""Why one system scores so differently from language to language."""

import numpy as np
import pandas as pd

from strlib.analyses import material, profiles
from strlib.evaluation import Experiment
from strlib.stats import has_ranking, partial_spearman, spearman


def traits(experiment: Experiment) -> dict[str, object]:
    """What a language's evaluated split is like."""
    split = material.describe_splits(experiment).set_index("split").loc[experiment.split]
    sizes, pairs = experiment.pairs["score"].value_counts(), len(experiment.pairs)
    return {
        "language": experiment.language,
        **split[["script", "gold_sd", "sentences_reused", "sentences_seen"]],
        # The chance that two pairs drawn at random have the same score.
        "gold_ties": (sizes * (sizes - 1)).sum() / (pairs * (pairs - 1)),
        "latin": float(split["script"] == "Latin"),
        "satlab_sd": experiment.predict("satlab").std(),
    }


def links(experiment: Experiment) -> pd.DataFrame:
    """How gold follows length and overlap, alone and with the other held constant; on dev too."""
    rows, drawing = [], (experiment.resamples, experiment.seed)
    for split in filter(experiment.splits.__contains__, dict.fromkeys([experiment.split, "dev"])):
        pairs = material.features(experiment.load(split).dropna(subset="score"))
        gold, texts = pairs["score"], material.texts_of(pairs)
        varied = [name for name in ("length", "overlap") if has_ranking(pairs[name], gold)]
        for name in varied:
            found = {False: spearman(pairs[name], gold, *drawing, texts=texts)}
            for other in set(varied) - {name}:
                found[True] = partial_spearman(
                    pairs[name], gold, pairs[other], *drawing, texts=texts
                )
            for partial, each in found.items():
                rows.append(
                    (experiment.language, split, name, partial, each.value, each.low, each.high)
                )
    columns = ["language", "split", "feature", "partial", "value", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def explained(table: pd.DataFrame, outcome: str) -> pd.DataFrame:
    """For each other column alone: its correlation with `outcome`, and the share that it explains.

    `r2_held_out` predicts each row from a line through the others; it can fall below zero.
    """
    rows = []
    for trait in table.columns.drop(outcome):
        both = table[[trait, outcome]].dropna()
        for found in profiles.correlations(both).itertuples():
            x, y = (both[column] - both[column].mean() for column in both)
            residuals = y - x * (x @ y) / (x @ x)
            # In a straight-line fit, leaving a point out divides its residual by 1 - leverage.
            held_out = residuals / np.maximum(1 - 1 / len(x) - x**2 / (x @ x), 1e-12)
            r2_held_out = 1 - (held_out @ held_out) / (y @ y)
            rows.append((trait, found.n, found.r, found.low, found.high, found.r**2, r2_held_out))
    return pd.DataFrame(rows, columns=["trait", "n", "r", "low", "high", "r2", "r2_held_out"])
