"""Several systems' correlations on the same resamples, and weighted sums of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import numpy as np

from strlib.errors import StrlibError, check_aligned, check_choice
from strlib.registry import METRICS
from strlib.stats.bootstrap import resampled_correlations
from strlib.stats.recurrence import (
    Recurrence,
    TextPairs,
    pearson_influence,
    spearman_influence,
    widening,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

RESAMPLES = 10_000
INFLUENCES = {"spearman": spearman_influence, "pearson": pearson_influence}
FEWEST_FOR_INTERVAL = 10  # Pairs. With fewer, the resamples are too alike to show the uncertainty.


class Resampled:
    """`draws` has a row for each statistic: its value on the data, then on each resample.

    A draw is NaN where the statistic is undefined.
    """

    def __init__(self, draws: np.ndarray, influences: np.ndarray, texts: TextPairs | None) -> None:
        self.draws, self.influences = draws, influences
        self.has_no_interval = np.isnan(draws[:, 1:]).all()
        self.independent = influences @ influences.T
        self.excess = np.zeros_like(self.independent)
        if texts is not None:
            self.excess = Recurrence(texts, influences.shape[1]).excess(influences)

    @classmethod
    def correlations(
        cls,
        predictions: Mapping[str, ArrayLike],
        gold: ArrayLike,
        resamples: int = RESAMPLES,
        seed: int = 0,
        texts: TextPairs | None = None,
        metric: str = "spearman",
    ) -> Self:
        """Each system's correlation with `gold`."""
        check_choice("metric", metric, METRICS)
        if resamples < 1 or seed < 0:
            raise StrlibError(f"resamples must be at least 1 and seed 0, not {resamples}, {seed}")
        sides = dict(zip(["texts1", "texts2"], () if texts is None else texts, strict=False))
        check_aligned(**{**predictions, "gold": gold, **sides})
        labels, *systems = rankable(gold, predictions, metric)
        draws = resampled_correlations(systems, labels, resamples, seed, metric).clip(-1, 1)
        if len(labels) < FEWEST_FOR_INTERVAL:
            draws[:, 1:] = np.nan
        influences = np.array([INFLUENCES[metric](scores, labels) for scores in systems])
        return cls(draws, influences / len(labels), texts)

    def sums(self, weights: ArrayLike) -> np.ndarray:
        """Draws of a weighted sum for each row of `weights`, widened where sentences recur."""
        rows = np.atleast_2d(weights).astype(float)
        used = np.flatnonzero(rows.any(axis=0))  # So that a difference costs the same among many.
        rows, own, square = rows[:, used], self.draws[used], np.ix_(used, used)
        draws = rows @ np.where(undefined := np.isnan(own), 0, own)
        if undefined.any():
            draws[abs(rows) @ undefined > 0] = np.nan
        if self.has_no_interval:
            draws[:, 1:] = np.nan
        variances = (
            ((rows @ part[square]) * rows).sum(axis=1) for part in (self.independent, self.excess)
        )
        return draws + (widening(*variances)[:, None] - 1) * (draws - draws[:, :1])


def rankable(
    gold: ArrayLike, predictions: Mapping[str, ArrayLike], metric: str = "spearman"
) -> list[np.ndarray]:
    """Gold and each system's scores as arrays. Where a correlation would be NaN, say why."""
    size, arrays = np.size(gold), []
    for name, values in [("gold", gold), *predictions.items()]:
        try:
            array = np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan)
        except (TypeError, ValueError):
            raise StrlibError(f"{name} must be a list of numbers") from None
        if array.shape != (size,):
            raise StrlibError(f"{name} needs one score for each of {size} pairs, not {array.shape}")
        if size < 2:
            raise StrlibError(f"a correlation needs at least 2 scored pairs, not {size}")
        if missing := np.isnan(array).sum():
            raise StrlibError(f"{name} is missing (NaN) for {missing:,} of {size:,} pairs")
        if np.isinf(array).any() and metric == "pearson":
            raise StrlibError(f"{name} must be finite")
        if not has_ranking(array):
            raise StrlibError(f"{name} is constant (always {array[0]:g}), so it has no ranking")
        arrays.append(array)
    return arrays


def has_ranking(*columns: ArrayLike) -> bool:
    """Whether each column holds at least two different numbers, leaving NaN aside."""
    known = (array[~np.isnan(array)] for array in (np.asarray(c, dtype=float) for c in columns))
    return all(len(array) and array.min() < array.max() for array in known)
