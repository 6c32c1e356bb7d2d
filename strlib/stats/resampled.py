"""Several systems' correlations on the same resamples, and weighted sums of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from strlib.errors import StrlibError, check_aligned
from strlib.stats.bootstrap import resampled_correlations
from strlib.stats.recurrence import Recurrence, TextPairs, spearman_influence, widening

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

RESAMPLES = 10_000
FEWEST_FOR_INTERVAL = 10  # Pairs. With fewer, the resamples are too alike to show the uncertainty.


class Resampled:
    """`draws` has a row for each statistic: its value on the data, then on each resample.

    A draw is NaN where the statistic is undefined.
    """

    def __init__(self, draws: np.ndarray, influences: np.ndarray, texts: TextPairs | None) -> None:
        self.draws, self.influences, self.pairs = draws, influences, influences.shape[1]
        self.independent = influences @ influences.T
        self.excess = np.zeros_like(self.independent)
        if texts is not None:
            self.excess = Recurrence(texts, self.pairs).excess(influences)

    @classmethod
    def correlations(
        cls,
        predictions: Mapping[str, ArrayLike],
        gold: ArrayLike,
        resamples: int = RESAMPLES,
        seed: int = 0,
        texts: TextPairs | None = None,
    ) -> Self:
        """Each system's Spearman correlation with `gold`."""
        if resamples < 1 or seed < 0:
            raise StrlibError(f"resamples must be at least 1 and seed 0, not {resamples}, {seed}")
        sides = dict(zip(["texts1", "texts2"], () if texts is None else texts, strict=False))
        check_aligned(**{**predictions, "gold": gold, **sides})
        labels, *systems = rankable(gold, predictions)
        draws = resampled_correlations(systems, labels, resamples, seed)
        return cls(draws, np.array([spearman_influence(x, labels) for x in systems]), texts)

    def sums(self, weights: ArrayLike) -> np.ndarray:
        """Draws of a weighted sum for each row of `weights`, widened where sentences recur."""
        rows, undefined = np.atleast_2d(weights).astype(float), np.isnan(self.draws)
        draws = rows @ np.where(undefined, 0, self.draws)
        if undefined.any():
            draws[abs(rows) @ undefined > 0] = np.nan
        if self.pairs < FEWEST_FOR_INTERVAL:
            draws[:, 1:] = np.nan
        variances = (((rows @ part) * rows).sum(axis=1) for part in (self.independent, self.excess))
        return draws + (widening(*variances)[:, None] - 1) * (draws - draws[:, :1])


class Mean:
    """The mean of the same statistics over several languages, each resampled within itself."""

    def __init__(self, parts: Sequence[Resampled | Mean]) -> None:
        self.parts = parts

    def sums(self, weights: ArrayLike) -> np.ndarray:
        total = np.zeros(())
        for number, part in enumerate(self.parts):
            draws = part.sums(weights)
            # One seed serves every language, so shift them apart to make them independent.
            draws[:, 1:] = np.roll(draws[:, 1:], number, axis=1)
            total = total + draws
        return total / len(self.parts)


def rankable(gold: ArrayLike, predictions: Mapping[str, ArrayLike]) -> list[np.ndarray]:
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
        if not has_ranking(array):
            raise StrlibError(f"{name} is constant (always {array[0]:g}), so it has no ranking")
        arrays.append(array)
    return arrays


def has_ranking(*columns: ArrayLike) -> bool:
    """Whether each column holds at least two different numbers, leaving NaN aside."""
    known = (array[~np.isnan(array)] for array in (np.asarray(c, dtype=float) for c in columns))
    return all(len(array) and array.min() < array.max() for array in known)
