"""Correlations with 95% intervals, and paired tests between systems."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from strlib.errors import check_aligned
from strlib.stats.bootstrap import resampled_correlations
from strlib.stats.recurrence import TextPairs
from strlib.stats.resampled import FEWEST_FOR_INTERVAL, RESAMPLES, Resampled, rankable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

ALPHA = 0.05  # A difference is called clear when its p is below this.
NO_INTERVAL = f"an interval or a test needs at least {FEWEST_FOR_INTERVAL} scored pairs"


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% percentile bootstrap interval. If it has none, `reason` says why."""

    value: float
    low: float
    high: float
    reason: str = field(default="", kw_only=True)

    def __str__(self) -> str:
        return self._shown("z.3f")

    def _shown(self, form: str) -> str:
        return interval(self.value, self.low, self.high, form) + (
            self.reason and f" ({self.reason})"
        )


@dataclass(frozen=True)
class Difference(Estimate):
    """`p` is from the two-sided paired bootstrap test that there is no difference."""

    p: float

    def __str__(self) -> str:
        return self._shown("+z.3f") + ("" if self.reason else f", p = {self.p:.2g}")


def interval(value: float, low: float, high: float, form: str = "z.3f") -> str:
    return f"{value:{form}}" + ("" if np.isnan(low) else f" [{low:{form}}, {high:{form}}]")


def percentiles(values: Any) -> Any:
    """A pandas column's average ranks on a scale of 0 to 100, whatever the scale of its values."""
    return 100 * (values.rank() - 0.5) / len(values)


def rho(predicted: ArrayLike, gold: ArrayLike) -> float:
    """Spearman's correlation alone, with average ranks for ties."""
    check_aligned(predicted=predicted, gold=gold)
    labels, scores = rankable(gold, {"predicted": predicted})
    return float(resampled_correlations([scores], labels, 0, 0)[0, 0])


def spearman(
    predicted: ArrayLike,
    gold: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    texts: TextPairs | None = None,
) -> Estimate:
    """Spearman's correlation, with an interval from resampling the pairs.

    Pass `texts=(texts1, texts2)`, so that the interval allows for sentences that recur.
    """
    resampled = Resampled.correlations({"predicted": predicted}, gold, resamples, seed, texts)
    return estimate(resampled.sums([1])[0])


def pearson(
    predicted: ArrayLike,
    gold: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    texts: TextPairs | None = None,
) -> Estimate:
    """The same for Pearson's correlation."""
    resampled = Resampled.correlations(
        {"predicted": predicted}, gold, resamples, seed, texts, "pearson"
    )
    return estimate(resampled.sums([1])[0])


def compare(
    predicted_a: ArrayLike,
    predicted_b: ArrayLike,
    gold: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    texts: TextPairs | None = None,
    metric: str = "spearman",
) -> Difference:
    """How much higher a's correlation is than b's, judged on the same resamples."""
    both = {"predicted_a": predicted_a, "predicted_b": predicted_b}
    return difference(
        Resampled.correlations(both, gold, resamples, seed, texts, metric).sums([1, -1])[0]
    )


def partial_spearman(
    x: ArrayLike,
    y: ArrayLike,
    given: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    texts: TextPairs | None = None,
) -> Estimate:
    """The rank correlation of x and y that is left once `given` is held constant."""
    # One seed gives one set of resamples, so the three correlations can be combined within each.
    with_y = Resampled.correlations({"x": x, "given": given}, y, resamples, seed)
    with_given = Resampled.correlations({"x": x}, given, resamples, seed)
    xy, zy, xz = *with_y.draws, *with_given.draws
    unexplained = np.sqrt((1 - xz**2).clip(min=0) * (1 - zy**2).clip(min=0))
    draws = (xy - xz * zy) / np.where(unexplained == 0, np.inf, unexplained)
    # Its slope along each of the three, times the same constant.
    left_x, left_y = max(1 - xz[0] ** 2, 1e-12), max(1 - zy[0] ** 2, 1e-12)
    slopes = [1, (xy[0] * zy[0] - xz[0]) / left_y, (xy[0] * xz[0] - zy[0]) / left_x]
    influence = slopes @ np.vstack([with_y.influences, with_given.influences])
    return estimate(Resampled(draws[None], influence[None], texts).sums([1])[0])


def estimate(draws: np.ndarray, limit: float = 1) -> Estimate:
    """Sum up a statistic's value on the data (first) and on resamples (the rest)."""
    defined = draws[1:][~np.isnan(draws[1:])]
    if not len(defined):
        return Estimate(float(draws[0]), np.nan, np.nan, reason=NO_INTERVAL)
    low, high = np.quantile(defined, [0.025, 0.975]).clip(-limit, limit).tolist()
    return Estimate(float(draws[0]), low, high)


def difference(draws: np.ndarray, limit: float = 2) -> Difference:
    """The same for a difference, with its test."""
    found = estimate(draws, limit)
    # Rounding turns a sum that cancels on paper into a true 0, which has no sign to test.
    defined = draws[1:][~np.isnan(draws[1:])].round(12)
    # The data count as one more resample, so that p is never 0.
    rarer_side = min((defined <= 0).sum(), (defined >= 0).sum()) + 1
    p = np.nan if found.reason else min(1.0, 2 * int(rarer_side) / (len(defined) + 1))
    return Difference(**vars(found), p=p)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values so that the chance of any false alarm among them stays at the level used."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def all_pairs_p(sums: Callable[[np.ndarray], np.ndarray], systems: int) -> np.ndarray:
    """A p-value for each two systems, corrected for having looked at every two.

    Each difference, in units of its standard error, is set against the largest that chance gives
    in a resample. Unlike Holm's correction, this does not run into the floor of a bootstrap p.
    """
    each, sizes, largest = np.eye(systems), np.zeros((systems, systems)), np.zeros(())
    for first in range(systems - 1):
        draws = sums(each[first] - each[first + 1 :])
        if systems == 2 or np.isnan(draws[:, 1:]).all(axis=1).any():  # Nothing to correct.
            return np.where(each, 1, difference(draws[0]).p)
        errors = draws[:, 1:] - draws[:, :1]
        spreads = np.sqrt(np.nanmean(errors**2, axis=1)).clip(min=1e-9)
        sizes[first, first + 1 :] = abs(draws[:, 0]) / spreads
        largest = np.fmax(largest, np.fmax.reduce(abs(errors) / spreads[:, None]))
    as_large = largest.size - np.searchsorted(np.sort(largest, axis=None), sizes + sizes.T)
    return (as_large + 1) / (largest.size + 1)
