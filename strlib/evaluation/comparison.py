"""The systems of one language, or of the mean over languages, on the same resamples."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from strlib.corpora import SPLITS
from strlib.stats.inference import Estimate, all_pairs_p, difference, estimate, holm
from strlib.stats.resampled import Mean, Resampled

MEAN = "mean"
DIFFERENCE = ["baseline", "difference", "difference_low", "difference_high", "p"]


@dataclass
class Comparison:
    language: str
    split: str
    split_name: str  # Empty if nobody named it.
    n: int
    resampled: Resampled | Mean
    settings: dict[str, dict[str, object]]  # For each system, in the order of `resampled`.
    averaged: tuple[str, ...] = ()  # The languages behind a mean.

    @property
    def names(self) -> list[str]:
        return list(self.settings)

    @cached_property
    def scores(self) -> list[Estimate]:
        return list(map(estimate, self.resampled.sums(np.eye(len(self.names)))))

    @property
    def best(self) -> str:
        return self.names[int(np.argmax([score.value for score in self.scores]))]

    @cached_property
    def all_pairs_p(self) -> np.ndarray:
        return all_pairs_p(self.resampled, len(self.names))

    def against(self, baseline: str | None) -> list[list[Any]]:
        """Each system's `DIFFERENCE` from `baseline` or, if there is none, from the best.

        The best is picked from the same data, so its tests are corrected over all pairs.
        """
        reference = baseline or self.best
        if reference not in self.names:
            return [[reference, *[np.nan] * 4] for _ in self.names]
        each, at = np.eye(len(self.names)), self.names.index(reference)
        found = list(map(difference, self.resampled.sums(each - each[at])))
        p = np.array([gap.p for gap in found])
        if baseline:
            p[each[at] == 0] = holm(p[each[at] == 0])
        else:
            p = np.maximum(p, self.all_pairs_p[at])
        return [
            [reference, gap.value, gap.low, gap.high, p] for gap, p in zip(found, p, strict=True)
        ]


def mean_of(comparisons: list[Comparison]) -> Comparison | None:
    """The mean over the languages that every system has, on the last split that any has."""
    split = max((each.split for each in comparisons), key=SPLITS.index)
    alike = [each for each in comparisons if each.split == split]
    names = list(dict.fromkeys(name for each in alike for name in each.names))
    shared = [each for each in alike if len(each.names) == len(names)]
    if not shared:
        return None
    languages = tuple(each.language for each in shared)
    settings = {
        name: {
            key: value
            for key, value in shared[0].settings[name].items()
            if all(str(each.settings[name].get(key)) == str(value) for each in shared)
        }
        | {"languages": "+".join(languages)}
        for name in shared[0].names
    }
    resampled = Mean([each.resampled for each in shared])
    return Comparison(
        MEAN,
        split,
        min(each.split_name for each in shared),
        sum(each.n for each in shared),
        resampled,
        settings,
        languages,
    )
