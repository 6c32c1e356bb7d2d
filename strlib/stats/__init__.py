"""Rank correlations, their intervals, and paired tests."""

from strlib.stats.inference import (
    RESAMPLES,
    Difference,
    Estimate,
    compare,
    compare_all,
    contrasts,
    holm,
    partial_spearman,
    rho,
    spearman,
)

__all__ = [
    "RESAMPLES",
    "Difference",
    "Estimate",
    "compare",
    "compare_all",
    "contrasts",
    "holm",
    "partial_spearman",
    "rho",
    "spearman",
]
