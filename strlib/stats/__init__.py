"""Rank correlations, their intervals, and paired tests."""

from strlib.stats.inference import (
    ALPHA,
    Difference,
    Estimate,
    compare,
    holm,
    partial_spearman,
    rho,
    spearman,
)
from strlib.stats.resampled import RESAMPLES, has_ranking

__all__ = [
    "ALPHA",
    "RESAMPLES",
    "Difference",
    "Estimate",
    "compare",
    "has_ranking",
    "holm",
    "partial_spearman",
    "rho",
    "spearman",
]
