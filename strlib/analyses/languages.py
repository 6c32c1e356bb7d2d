"""Why one system scores so differently from language to language."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from strlib.analyses import material, profiles, published
from strlib.evaluation.experiment import Experiment
from strlib.stats import partial_spearman, rho, spearman

NEAR_COPY = 0.8  # A satlab score at which two sentences differ by a word or two.
FEWEST_TO_AVERAGE = 4  # The mean of fewer pairs would come close to showing their gold scores.
TRAITS = {
    "ceiling": "Reliability ceiling",
    "gold_sd": "Spread of gold scores",
    "gold_ties": "Ties among gold scores",
    "sentences_reused": "Sentence reuse within the split",
    "sentences_seen": "Sentence reuse across splits",
    "latin": "Latin script",
    "satlab_sd": "Spread of surface similarity",
    "gold_length": "Gold's link to length",
    "gold_overlap": "Gold's link to word overlap",
}


def describe(experiment: Experiment) -> dict[str, object]:
    """A language's `satlab` score, and each of `TRAITS` on its evaluated split."""
    split = material.describe_splits(experiment).set_index("split").loc[experiment.split]
    pairs, predicted = material.features(experiment.pairs), experiment.predict("satlab")
    score = spearman(predicted, pairs["score"], experiment.resamples, experiment.seed)
    known = published.read("reliability").set_index("language")["split_half_reliability"]
    reliability = (
        known.get(experiment.language, np.nan) if experiment.corpus == "semrel" else np.nan
    )
    sizes = pairs["score"].value_counts()
    return {
        "language": experiment.language,
        "split": experiment.split,
        "script": split["script"],
        "satlab": score.value,
        "low": score.low,
        "high": score.high,
        "reliability": reliability,
        "ceiling": np.sqrt(reliability),
        "gold_sd": split["gold_sd"],
        # The chance that two pairs drawn at random have the same score.
        "gold_ties": (sizes * (sizes - 1)).sum() / (len(pairs) * (len(pairs) - 1)),
        "sentences_reused": split["sentences_reused"],
        "sentences_seen": split["sentences_seen"],
        "latin": float(split["script"] == "Latin"),
        "satlab_sd": predicted.std(),
        "gold_length": _rho_if_varied(pairs["length"], pairs["score"]),
        "gold_overlap": _rho_if_varied(pairs["overlap"], pairs["score"]),
    }


def links(experiment: Experiment) -> pd.DataFrame:
    """How gold follows length and overlap, alone and with the other held constant; on dev too."""
    rows, drawing = [], (experiment.resamples, experiment.seed)
    for split in experiment.reported_splits:
        pairs = material.features(experiment.load(split).dropna(subset="score"))
        varied = [name for name in ("length", "overlap") if pairs[name].nunique() > 1]
        for name in varied:
            estimates = {False: spearman(pairs[name], pairs["score"], *drawing)}
            for other in set(varied) - {name}:
                estimates[True] = partial_spearman(
                    pairs[name], pairs["score"], pairs[other], *drawing
                )
            for partial, estimate in estimates.items():
                place = {"language": experiment.language, "split": split, "feature": name}
                rows.append(place | {"partial": partial} | asdict(estimate))
    return pd.DataFrame(rows)


def explained(languages: pd.DataFrame) -> pd.DataFrame:
    """For each trait alone: its correlation with `satlab` across languages, and what it explains.

    `r2_held_out` predicts each language from a line through the others; it can fall below zero.
    """
    rows = []
    for trait in TRAITS:
        both = languages[[trait, "satlab"]].dropna()
        for found in profiles.correlations(both).itertuples():
            x, y = (both[column] - both[column].mean() for column in both)
            residuals = y - x * (x @ y) / (x @ x)
            # In a straight-line fit, leaving a point out divides its residual by 1 - leverage.
            held_out = residuals / (1 - 1 / len(x) - x**2 / (x @ x))
            r2_held_out = 1 - (held_out @ held_out) / (y @ y)
            rows.append((trait, found.n, found.r, found.low, found.high, found.r**2, r2_held_out))
    return pd.DataFrame(rows, columns=["trait", "n", "r", "low", "high", "r2", "r2_held_out"])


def near_copies(experiment: Experiment) -> dict[str, object]:
    """Where the labels put pairs that are identical or nearly so, as a mean gold percentile."""
    pairs, predicted = experiment.pairs, experiment.predict("satlab")
    gold = material.percentiles(pairs["score"])
    row: dict[str, object] = {"language": experiment.language, "split": experiment.split}
    groups = {"identical": pairs["text1"] == pairs["text2"], "near_copies": predicted >= NEAR_COPY}
    for name, chosen in groups.items():
        row[name] = int(chosen.sum())
        row[f"{name}_gold"] = gold[chosen].mean() if chosen.sum() >= FEWEST_TO_AVERAGE else np.nan
    rest = predicted < NEAR_COPY
    row["satlab_on_rest"] = _rho_if_varied(pd.Series(predicted[rest]), gold[rest])
    row["least_similar"] = np.quantile(predicted, 0.05)
    return row


def gold_by_similarity(experiment: Experiment) -> pd.DataFrame:
    """The mean gold percentile in eighths of the `satlab` score."""
    gold = material.percentiles(experiment.pairs["score"])
    predicted = pd.Series(experiment.predict("satlab"), gold.index)
    return material.band_means(predicted, gold, 8).assign(language=experiment.language)


def _rho_if_varied(x: pd.Series, y: pd.Series) -> float:
    return rho(x, y) if min(x.nunique(), y.nunique()) > 1 else np.nan
