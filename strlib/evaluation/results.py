"""What `evaluate` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from strlib import __version__
from strlib.errors import check_choice
from strlib.evaluation import views
from strlib.evaluation.comparison import DIFFERENCE, MEAN, Comparison
from strlib.sharing import allow
from strlib.stats import ALPHA, holm
from strlib.stats.inference import NO_INTERVAL, difference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCORE = ["system", "language", "split", "n", "spearman", "low", "high"]


class Results:
    """Systems × languages.

    `table` has a row for each system and language, and for the language "mean". `skipped` says
    why any is missing, and `accounts` what was read from each file.
    """

    def __init__(
        self,
        comparisons: list[Comparison],
        baseline: str | None,
        predictions: list[tuple[str, str, pd.Series, np.ndarray]],
        skipped: list[tuple[str, str, str]],
        accounts: list[str],
    ) -> None:
        self._comparisons, self._predictions = comparisons, predictions
        self.baseline, self.accounts = baseline, accounts
        self.skipped = pd.DataFrame(skipped, columns=["system", "language", "reason"])
        rows = []
        for each in comparisons:
            for name, score, gap in zip(
                each.names, each.scores, each.against(baseline), strict=True
            ):
                place = name, each.language, each.split, each.n
                signature = _signature(name, each.settings[name])
                rows.append((*place, score.value, score.low, score.high, *gap, signature))
        self.table = pd.DataFrame(rows, columns=[*SCORE, *DIFFERENCE, "signature"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each system's score for each pair: system, language, pair_id and prediction."""
        columns = ["system", "language", "pair_id", "prediction"]
        tables = [pd.DataFrame(dict(zip(columns, part, strict=True))) for part in self._predictions]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    @property
    def mean_languages(self) -> list[str]:
        """The languages behind the mean: those that every system has, on one split."""
        return [name for each in self._comparisons for name in each.averaged]

    @property
    def splits(self) -> list[str]:
        """Those that were evaluated and have a name, the commonest first."""
        return [
            name for name, _ in Counter(each.split_name for each in self._comparisons).most_common()
        ]

    def omissions(self) -> list[str]:
        """A sentence for each reason why a score or an interval is missing."""
        said = [
            f"{system} is left out of {', '.join(rows['language'])}: {reason}."
            for (system, reason), rows in self.skipped.groupby(["system", "reason"], sort=False)
        ]
        if len(small := self.table.loc[self.table["low"].isna(), "language"].unique()):
            said.append(f"There is no interval for {', '.join(small)}: {NO_INTERVAL}.")
        return said

    def pairwise(self) -> pd.DataFrame:
        """Each two systems in each language, with `p` corrected over all the language's pairs."""
        rows = []
        for each in self._comparisons:
            units = np.eye(len(each.names))
            for a, b in combinations(range(len(each.names)), 2):
                gap = difference(each.resampled.sums(units[a] - units[b])[0])
                p = np.maximum(gap.p, each.all_pairs_p[a, b])
                place = each.names[a], each.language, each.split, each.n, each.names[b]
                rows.append((*place, gap.value, gap.low, gap.high, p))
        return pd.DataFrame(rows, columns=[*SCORE[:4], *DIFFERENCE])

    def best(self) -> pd.DataFrame:
        """Each language's best system. `level` lists those that the test cannot tell from it."""
        rows = []
        for each in self._comparisons:
            score = each.scores[each.names.index(each.best)]
            tests = zip(each.names, each.against(None), strict=True)
            level = [name for name, (*_, p) in tests if name != each.best and not p < ALPHA]
            place = each.best, each.language, each.split, each.n
            rows.append((*place, score.value, score.low, score.high, level))
        return pd.DataFrame(rows, columns=[*SCORE, "level"])

    def contrasts(self, weights: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
        """Test weighted sums of scores, such as {"gain": {"a": 1, "b": -1}}, against zero.

        `p` is Holm-corrected within each language. A language that lacks a system is left out.
        """
        needed, rows = {name for terms in weights.values() for name in terms}, []
        for name in needed:
            check_choice("system", name, [*self.table["system"].unique(), *self.skipped["system"]])
        for each in filter(lambda each: needed <= set(each.names), self._comparisons):
            matrix = [[terms.get(name, 0) for name in each.names] for terms in weights.values()]
            found = list(map(difference, each.resampled.sums(matrix)))
            for term, gap, p in zip(weights, found, holm([gap.p for gap in found]), strict=True):
                rows.append((term, each.language, each.split, gap.value, gap.low, gap.high, p))
        return pd.DataFrame(
            rows, columns=["term", "language", "split", "value", "low", "high", "p"]
        )

    def to_latex(self) -> str:
        """The table for a paper. It needs the package booktabs."""
        return views.as_latex(self)

    def plot(self, language: str | None = None) -> Figure:
        """Scores and paired differences of one language; or of the mean, above a heat map."""
        from strlib.plots import comparison

        if language:
            check_choice("language", language, list(self.table["language"].unique()))
            return comparison(self.table[self.table["language"] == language], self.baseline)
        return comparison(self.table, self.baseline, MEAN)

    def __repr__(self) -> str:
        return views.as_text(self)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, allow([repr(self)])

    def _repr_html_(self) -> str:
        return views.as_html(self)


def _signature(name: str, settings: dict[str, object]) -> str:
    """One line that says how a number was made."""
    fields = {"system": name} | settings | {"strlib": __version__}
    return "|".join(f"{key}:{value}" for key, value in fields.items())
