"""Spearman's correlation with 95% intervals, and paired tests between systems."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from strlib.errors import StrlibError
from strlib.stats.bootstrap import resampled_correlations

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% percentile bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


@dataclass(frozen=True)
class Difference(Estimate):
    """`p` is from the two-sided paired bootstrap test that there is no difference."""

    p: float

    def __str__(self) -> str:
        return f"{self.value:+.3f} [{self.low:+.3f}, {self.high:+.3f}], p = {self.p:.2g}"


def rho(predicted: ArrayLike, gold: ArrayLike) -> float:
    """Spearman's correlation alone, with average ranks for ties."""
    return float(_correlations({"predicted": predicted}, gold, 0, 0)[0, 0])


def spearman(
    predicted: ArrayLike, gold: ArrayLike, resamples: int = RESAMPLES, seed: int = 0
) -> Estimate:
    """Spearman's correlation, with an interval from resampling the pairs."""
    return _estimate(_correlations({"predicted": predicted}, gold, resamples, seed)[0])


def compare(
    predicted_a: ArrayLike,
    predicted_b: ArrayLike,
    gold: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Difference:
    """How much higher a's correlation is than b's, judged on the same resamples."""
    both = {"predicted_a": predicted_a, "predicted_b": predicted_b}
    a, b = _correlations(both, gold, resamples, seed)
    return _difference(a - b)


def compare_all(
    predictions: Mapping[str, ArrayLike],
    gold: ArrayLike,
    reference: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each system: its score, and its difference from `reference` (default: the best).

    `p` is Holm-corrected over the table's comparisons. The intervals are not corrected.
    """
    import pandas as pd

    draws = dict(zip(predictions, _correlations(predictions, gold, resamples, seed), strict=True))
    reference = reference or max(draws, key=lambda name: draws[name][0])
    rows = []
    for name, own in draws.items():
        score, gain = _estimate(own), _difference(own - draws[reference])
        rows.append((name, np.size(gold), *vars(score).values(), *vars(gain).values()))
    columns = "name n spearman low high difference difference_low difference_high p"
    table = pd.DataFrame(rows, columns=columns.split())
    table["reference"] = table["name"] == reference
    others = ~table["reference"]
    table.loc[others, "p"] = holm(table.loc[others, "p"])
    return table


def contrasts(
    predictions: Sequence[ArrayLike],
    gold: ArrayLike,
    weights: Mapping[str, ArrayLike],
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """Test weighted sums of several systems' correlations against 0. `p` is Holm-corrected."""
    import pandas as pd

    numbered = {f"system {number}": scores for number, scores in enumerate(predictions)}
    draws = _correlations(numbered, gold, resamples, seed)
    rows = []
    for name, row in weights.items():
        # Rounding turns a sum that cancels on paper into a true 0, which has no sign to test.
        summed = (np.asarray(row)[:, None] * draws).sum(axis=0).round(12)
        rows.append({"name": name} | vars(_difference(summed)))
    return pd.DataFrame(rows).assign(p=lambda table: holm(table["p"]))


def partial_spearman(
    x: ArrayLike, y: ArrayLike, given: ArrayLike, resamples: int = RESAMPLES, seed: int = 0
) -> Estimate:
    """The rank correlation of x and y that is left once `given` is held constant."""
    # One seed gives one set of resamples, so the three correlations can be combined within each.
    xy, zy = _correlations({"x": x, "given": given}, y, resamples, seed)
    (xz,) = _correlations({"x": x}, given, resamples, seed)
    unexplained = np.sqrt((1 - xz**2) * (1 - zy**2))
    return _estimate((xy - xz * zy) / np.where(unexplained > 0, unexplained, np.inf))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p-values so that the chance of any false alarm among them stays at the level used."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _estimate(draws: np.ndarray) -> Estimate:
    """Sum up a statistic's value on the data (first) and on resamples (the rest)."""
    if len(draws) < 2:
        raise StrlibError("an interval needs resamples of at least 1")
    return Estimate(float(draws[0]), *np.quantile(draws[1:], [0.025, 0.975]).tolist())


def _difference(draws: np.ndarray) -> Difference:
    # The data count as one more resample, so that p is never 0.
    rarer_side = min((draws[1:] <= 0).sum(), (draws[1:] >= 0).sum()) + 1
    return Difference(**vars(_estimate(draws)), p=min(1.0, 2 * int(rarer_side) / len(draws)))


def _correlations(
    predictions: Mapping[str, ArrayLike], gold: ArrayLike, resamples: int, seed: int
) -> np.ndarray:
    if resamples < 0 or seed < 0:
        raise StrlibError(f"resamples and seed cannot be negative: got {resamples} and {seed}")
    size = np.size(gold)
    labels = _rankable("gold", gold, size)
    systems = [_rankable(name, values, size) for name, values in predictions.items()]
    return resampled_correlations(systems, labels, resamples, seed)


def _rankable(name: str, values: ArrayLike, size: int) -> np.ndarray:
    """Where a correlation would be NaN, say why."""
    array = np.asarray(values, dtype=np.float64)
    if array.shape != (size,):
        raise StrlibError(f"{name} needs one score for each of {size} pairs, not {array.shape}")
    if size < 2:
        raise StrlibError(f"a correlation needs at least 2 scored pairs, not {size}")
    if missing := np.isnan(array).sum():
        raise StrlibError(f"{name} is missing (NaN) for {missing:,} of {size:,} pairs")
    if array.min() == array.max():
        raise StrlibError(f"{name} is constant (always {array[0]:g}), so it has no ranking")
    return array
