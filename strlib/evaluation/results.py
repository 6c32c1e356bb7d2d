"""What `evaluate` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from strlib import __version__
from strlib.errors import NotApplicable, StrlibError, check_choice
from strlib.evaluation import latex, views
from strlib.evaluation.comparison import (
    DIFFERENCE,
    MEAN,
    Comparison,
    Method,
    Scored,
    in_common,
    shared_settings,
)
from strlib.sharing import allow
from strlib.stats import ALPHA, has_ranking, holm, percentiles
from strlib.stats.inference import NO_INTERVAL
from strlib.stats.profiles import correlations

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLACE = ["system", "language", "split", "n"]


@dataclass(repr=False, eq=False)
class Results:
    """Systems × languages.

    `table` has a row for each system and language, and for the language "mean". `predictions` has
    each system's score for each pair. `skipped` says why any is missing, and `read_notes` what was
    read from each file.
    """

    languages: list[Scored]
    method: Method
    baseline: str | None
    predictions: pd.DataFrame
    skipped: pd.DataFrame
    read_notes: list[str]
    split_is_named: bool  # If not, test is only what it is stored as.
    is_sample: bool

    def __post_init__(self) -> None:
        by_language = {each.language: Comparison.of(each, self.method) for each in self.languages}
        self.comparisons, self.metric = list(by_language.values()), self.method.metric
        languages, names = in_common(self.languages)
        self.mean_languages = [each.language for each in languages if names]
        if names:
            self.comparisons.append(
                Comparison.of_mean([by_language[name] for name in self.mean_languages], names)
            )
        self.table = self._table(self.comparisons)

    def _table(self, comparisons: list[Comparison], correct: bool = True) -> pd.DataFrame:
        rows = []
        for each in comparisons:
            gaps = each.against(self.baseline, correct)
            for at, name in enumerate(each.names):
                runs = each.runs[at], each.sd[at]
                signature = _signature(name, each.scored)
                rows.append((name, *each.place, *each.scores[at], *runs, *gaps[at], signature))
        columns = [*PLACE, self.metric, "low", "high", "runs", "sd", *DIFFERENCE, "signature"]
        table = pd.DataFrame(rows, columns=columns)
        return table if (table["runs"] > 1).any() else table.drop(columns=["runs", "sd"])

    def omissions(self) -> list[str]:
        """A sentence for each reason why a score or an interval is missing."""
        small = self.table.loc[self.table["low"].isna(), "language"].unique()
        no_interval = [f"There is no interval for {', '.join(small)}: {NO_INTERVAL}."]
        return views.left_out(self.skipped) + (no_interval if len(small) else [])

    def pairwise(self) -> pd.DataFrame:
        """Each two systems in each language, with `p` corrected over all the language's pairs."""
        rows = []
        for each in self.comparisons:
            units, place = np.eye(len(each.names)), each.place
            for a, b in combinations(range(len(each.names)), 2):
                (gap,) = each.tests([units[a] - units[b]])
                p = np.maximum(gap.p, each.all_pairs_p[a, b])
                rows.append((each.names[a], *place, each.names[b], gap.value, gap.low, gap.high, p))
        return pd.DataFrame(rows, columns=[*PLACE, *DIFFERENCE])

    def best(self) -> pd.DataFrame:
        """Each language's best system. `level` lists those that the test cannot tell from it."""
        rows = []
        for each in self.comparisons:
            best, tests = each.names[each.best], zip(each.names, each.against(None), strict=True)
            level = [name for name, (*_, p) in tests if name != best and not p < ALPHA]
            rows.append((best, *each.place, *each.scores[each.best], level))
        return pd.DataFrame(rows, columns=[*PLACE, self.metric, "low", "high", "level"])

    def ranking(self) -> pd.DataFrame:
        """Each system's rank, and the best and the worst that the tests of `pairwise` allow."""
        clear = self.pairwise().query("p < @ALPHA")
        a, b, is_ahead = clear["system"], clear["baseline"], clear["difference"] > 0
        wins = Counter(zip(a.where(is_ahead, b), clear["language"], strict=True))
        losses = Counter(zip(b.where(is_ahead, a), clear["language"], strict=True))
        table = self.table[["system", "language"]]
        keys = list(map(tuple, table.to_numpy()))
        scores = self.table.groupby("language")[self.metric]
        return table.assign(
            rank=scores.rank(method="min", ascending=False).astype(int),
            best_rank=[1 + losses[key] for key in keys],
            worst_rank=scores.transform("size") - [wins[key] for key in keys],
        )

    def profiles(self) -> pd.DataFrame:
        """Pearson's r between each two systems' scores, if they share three or more languages."""
        rows = self.table[self.table["language"] != MEAN]
        wide = rows.pivot(index="language", columns="system", values=self.metric)
        return correlations(wide[rows["system"].unique()], fewest=3)

    def contrasts(self, weights: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
        """Test weighted sums of scores, such as {"gain": {"a": 1, "b": -1}}, against zero.

        `p` is Holm-corrected within each language. A language that lacks a system is left out.
        """
        rows = []
        for each in self._having({name for terms in weights.values() for name in terms}):
            found = each.tests(
                [[terms.get(name, 0) for name in each.names] for terms in weights.values()]
            )
            for term, gap, p in zip(weights, found, holm([gap.p for gap in found]), strict=True):
                rows.append((term, *each.place[:2], gap.value, gap.low, gap.high, p))
        return pd.DataFrame(
            rows, columns=["term", "language", "split", "value", "low", "high", "p"]
        )

    def pooled(self) -> Results:
        """The pairs of the mean's languages as one, under the language "pooled"."""
        languages, names = in_common(self.languages)
        if len(self.languages) == 1:
            languages, names = self.languages, list(self.languages[0].runs)
        if not names:
            raise NotApplicable("no system has two languages on one split, so none can be pooled")
        pairs = [each.pairs.assign(language=each.language) for each in languages]
        pooled = Scored(
            "pooled",
            languages[0].split,
            pd.concat(pairs, ignore_index=True),
            np.hstack([each.sentences for each in languages]),
            {name: np.hstack([each.runs[name] for each in languages]) for name in names},
            {name: shared_settings(languages, name) for name in names},
            pooled=languages,
        )
        return replace(self, languages=[pooled])

    def slices(self, by: str | Callable[[pd.DataFrame], Any]) -> pd.DataFrame:
        """`table` for each slice of each language, with `p` corrected within the language.

        `by` is a column of the corpus, or a function from the pairs to a label for each. A system
        has no score in a slice where it, or the gold, is constant.
        """
        tables = []
        for scored in self.languages:
            groups = _groups(scored.pairs, by).items()
            own = [self._slice(scored.select(rows)).assign(slice=label) for label, rows in groups]
            table = pd.concat(own, ignore_index=True).infer_objects()
            tested = table[table["p"].notna() & (table["system"] != table["baseline"])]
            if self.baseline:
                corrected = holm(tested["p"])
            else:  # Tests against the best are corrected within their slice already.
                corrected = np.minimum(tested["p"] * tested["slice"].nunique(dropna=False), 1)
            table.loc[tested.index, "p"] = corrected
            tables.append(table)
        return pd.concat(tables or [self.table.assign(slice="")], ignore_index=True)

    def _slice(self, part: Scored) -> pd.DataFrame:
        """A row for every system, which is empty if it has no ranking here."""
        rows = [(name, part.language, part.split, len(part.pairs)) for name in part.runs]
        every, gold = pd.DataFrame(rows, columns=PLACE), part.pairs["score"]
        part.runs = {name: runs for name, runs in part.runs.items() if has_ranking(*runs, gold)}
        table = self._table([Comparison.of(part, self.method)] if part.runs else [], correct=False)
        return every.merge(table.astype(every.dtypes), how="left")

    def disagreements(self, a: str, b: str, n: int = 10) -> pd.DataFrame:
        """In each language, the `n` pairs whose percentiles under the two systems differ most."""
        tables = [
            _furthest_apart(each.scored[0], a, b, n)
            for each in self._having({a, b})
            if each.language != MEAN
        ]
        empty = pd.DataFrame(columns=["language", "pair_id", a, b, "gold", "text1", "text2"])
        return pd.concat(tables or [empty], ignore_index=True)

    def _having(self, names: set[str]) -> list[Comparison]:
        known = dict.fromkeys([*self.table["system"], *self.skipped["system"]])
        for name in names:
            check_choice("system", name, known)
        return [each for each in self.comparisons if names <= set(each.names)]

    def to_latex(self, **options: Any) -> str:
        """The table for a paper, which needs the package booktabs.

        The options are `digits=3`, `scale=1`, `intervals=False`, `caption`, `label`, `published`,
        which gives scores by system and language that are shown but never tested, and `width=345`,
        in points, beyond which the table is split.
        """
        return latex.results_table(self, **options)

    def plot(self, language: str | None = None) -> Figure:
        """Scores and paired differences of one language; or of the mean, above a heat map."""
        from strlib.plots import comparison
        from strlib.plots.saving import SAMPLE_MARK, add_caption

        table = self.table
        if language:
            check_choice("language", language, list(table["language"].unique()))
            table = table[table["language"] == language]
        mean = views.mean_heading(self)
        table = table.replace({"language": {MEAN: mean}})
        figure = comparison(table, self.baseline, self.metric, mean)
        add_caption(figure, SAMPLE_MARK if self.is_sample else "")
        return figure

    def __repr__(self) -> str:
        return views.as_text(self)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, allow([repr(self)])

    def _repr_html_(self) -> str:
        return views.as_html(self)


def _signature(name: str, languages: list[Scored]) -> str:
    fields = {"system": name} | shared_settings(languages, name) | {"strlib": __version__}
    return "|".join(f"{key}:{value}" for key, value in fields.items())


def _furthest_apart(scored: Scored, a: str, b: str, n: int) -> pd.DataFrame:
    pairs = scored.pairs.reset_index(drop=True)
    if not scored.pooled:
        pairs["language"] = scored.language
    by_run = {name: percentiles(pd.DataFrame(scored.runs[name].T)) for name in (a, b)}
    ranks = pd.DataFrame({name: each.mean(axis=1) for name, each in by_run.items()})
    gold = percentiles(pairs["score"]).rename("gold")
    parts = pairs[["language", "pair_id"]], ranks, gold, pairs.filter(["text1", "text2"])
    return pd.concat(parts, axis=1).loc[abs(ranks[a] - ranks[b]).nlargest(n).index]


def _groups(pairs: pd.DataFrame, by: str | Callable[[pd.DataFrame], Any]) -> dict[Any, np.ndarray]:
    """The rows under each label. A missing label is a slice too."""
    if isinstance(by, str):
        check_choice("column", by, list(pairs))
    labels = pairs[by] if isinstance(by, str) else by(pairs.copy())
    if np.shape(labels) != (len(pairs),):
        raise StrlibError(f"the function must return a label for each of the {len(pairs):,} pairs")
    labels = pd.Series(labels, pairs.index)  # A Series is matched by its index.
    codes, names = pd.factorize(labels, sort=True, use_na_sentinel=False)
    return {names[code]: rows for code, rows in labels.groupby(codes).indices.items()}
