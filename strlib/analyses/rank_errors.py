"""Where a system's order of the pairs departs from the gold order."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from strlib.analyses.material import FEATURES, band_means, features, percentiles, texts_of
from strlib.stats import rho

BANDS = {"gold": "Gold percentile"} | FEATURES
SIMULATED_PAIRS = 30_000  # Enough to place a band's mean within a few tenths of a percentile.


def rank_errors(pairs: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
    """Each pair's percentiles. A positive `error` means that the system over-rates it."""
    errors = features(pairs).assign(
        gold=percentiles(pairs["score"]), predicted=percentiles(pd.Series(predicted, pairs.index))
    )
    return errors.assign(error=errors["predicted"] - errors["gold"])


def unbiased(gold: pd.Series, predicted: np.ndarray, seed: int = 0) -> np.ndarray:
    """Rows of simulated predictions with the same values and Spearman, but only random errors.

    Each is gold plus normal noise, on the scale where gold is normal too (a Gaussian copula).
    """
    ranks, wanted = percentiles(gold).to_numpy(), rho(predicted, gold)
    noise = np.random.default_rng(seed).normal(size=(SIMULATED_PAIRS // len(gold) + 1, len(gold)))
    signal, low, high = ndtri(ranks / 100), -1.0, 1.0
    for _ in range(12):  # Ties in gold rule out a formula for the share of signal, so bisect.
        share = (low + high) / 2
        order = (share * signal + np.sqrt(1 - share**2) * noise).argsort().argsort()
        reached = np.corrcoef(order.ravel(), np.tile(ranks, len(order)))[0, 1]
        low, high = (share, high) if reached < wanted else (low, share)
    return np.sort(predicted)[order]


def by_band(errors: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The signed and the absolute error in five bands of gold and of each feature.

    `unbiased` is the mean that a system as good, but with only random errors, would have there.
    """
    gold = errors["gold"]
    simulated = unbiased(gold, errors["predicted"].to_numpy(), seed) - gold.to_numpy()
    tables = []
    for name in BANDS:
        for measure, size in {"signed": np.positive, "absolute": np.abs}.items():
            table = band_means(errors[name], size(errors["error"]), texts_of(errors))
            expected = pd.Series(size(simulated).mean(axis=0), errors.index)
            table["unbiased"] = band_means(errors[name], expected)["mean"]
            tables.append(table.assign(by=name, measure=measure))
    table = pd.concat(tables, ignore_index=True)
    return table[["by", "measure", *table.columns[:-2]]]
