"""Pairs that share a sentence succeed and fail together, which resampling the pairs cannot see.

A statistic's error is close to the sum of each pair's *influence* on it. If pairs are independent,
its variance is the sum of the squared influences. If not, the products of influences over pairs
that share a sentence add to that (the dyadic cluster-robust variance).
"""

from collections.abc import Iterable

import numpy as np

from strlib.errors import StrlibError
from strlib.stats.bootstrap import centred

TextPairs = tuple[Iterable[str], Iterable[str]]


def spearman_influence(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How fast Spearman's correlation grows with each pair's share of the weight."""
    x_groups, y_groups = (np.unique(values, return_inverse=True)[1] for values in (x, y))
    u, v = (0.5 - _mean_above(groups, np.ones(len(x))) for groups in (x_groups, y_groups))
    # A pair counts through its own ranks, and through the ranks of the others that it pushes up.
    covariance = u * v + _mean_above(x_groups, v) + _mean_above(y_groups, u)
    u_variance = (u * u + 2 * _mean_above(x_groups, u)) / np.mean(u * u)
    v_variance = (v * v + 2 * _mean_above(y_groups, v)) / np.mean(v * v)
    slopes = covariance - np.mean(u * v) * (u_variance + v_variance) / 2
    return (slopes - slopes.mean()) / (u.std() * v.std())


def pearson_influence(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same for Pearson's."""
    u, v = ((each - each.mean()) / each.std() for each in (centred(x), centred(y)))
    return u * v - np.mean(u * v) * (u * u + v * v) / 2


class Recurrence:
    """Which pairs share a sentence, whichever side it is on."""

    def __init__(self, texts: TextPairs, pairs: int) -> None:
        sides = [] if isinstance(texts, str) else [list(side) for side in texts]
        if list(map(len, sides)) != [pairs, pairs]:
            raise StrlibError(f"texts must be (texts1, texts2), with {pairs:,} texts in each")
        numbers: dict[str, int] = {}
        numbered = [[numbers.setdefault(text, len(numbers)) for text in side] for side in sides]
        self.first, self.second = np.sort(numbered, axis=0)
        self.distinct = self.first != self.second
        self.copies = np.unique(self.first * len(numbers) + self.second, return_inverse=True)[1]
        uses = np.bincount(np.append(self.first, self.second[self.distinct]))
        self.sentences = len(numbers)
        self.links = uses @ (uses - 1.0)  # How many times a pair meets another in a sentence.

    def excess(self, influences: np.ndarray) -> np.ndarray:
        """What shared sentences add to the covariances of statistics, given a row for each."""
        if not self.links:
            return np.zeros((len(influences), len(influences)))
        apart, size = influences * self.distinct, self.sentences
        by_sentence = _sums(self.first, influences, size) + _sums(self.second, apart, size)
        by_copy = _sums(self.copies, apart, 0)  # These meet under both of their sentences.
        excess = by_sentence @ by_sentence.T - by_copy @ by_copy.T - influences @ influences.T
        # With few independent groups this is too small, and itself uncertain. The factor is like
        # the variance of Student's t, and gives about 95% in benchmarks/calibration.py.
        pairs = len(self.first)
        groups = max(pairs**2 / (pairs + self.links), 5)
        return excess * groups / (groups - 4)


def widening(independent: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The factor by which an interval widens, from the two parts of a variance. Never below 1."""
    return np.sqrt(1 + excess.clip(min=0) / np.where(independent > 1e-18, independent, np.inf))


def standard_errors(influences: np.ndarray, texts: TextPairs | None) -> np.ndarray:
    """For means and their differences, whose errors are sums of influences: one for each row."""
    variances = (influences**2).sum(axis=1)
    if texts is not None and len(influences):
        excess = Recurrence(texts, influences.shape[1]).excess(influences)
        variances += excess.diagonal().clip(min=0)
    return np.sqrt(variances)


def _mean_above(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each pair, the sum of `values` over those ranked higher (ties count half), over n."""
    sums = np.bincount(groups, values)
    return (sums[::-1].cumsum()[::-1] - sums / 2)[groups] / len(groups)


def _sums(groups: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    return np.array([np.bincount(groups, row, size) for row in rows])
