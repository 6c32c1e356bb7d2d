"""Correlations, their intervals, and paired tests."""

from strlib.stats.inference import (
    ALPHA,
    Estimate,
    compare,
    holm,
    interval,
    partial_spearman,
    pearson,
    percentiles,
    rho,
    spearman,
)
from strlib.stats.resampled import RESAMPLES, has_ranking

__all__ = ["ALPHA", "RESAMPLES", "Estimate", "compare", "has_ranking", "holm"]
__all__ += ["interval", "partial_spearman", "pearson", "percentiles", "rho", "spearman"]
