"""The systems of one language, or of the mean over languages, on the same resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from strlib.corpora import SPLITS
from strlib.stats.inference import Difference, all_pairs_p, difference, estimate, holm
from strlib.stats.resampled import Resampled
from strlib.stats.translations import originals

MEAN = "mean"
DIFFERENCE = ["baseline", "difference", "difference_low", "difference_high", "p"]
Settings = dict[str, object]


class Method(NamedTuple):
    metric: str
    resamples: int
    seed: int


@dataclass
class Scored:
    """Some scored pairs, and what each system made of them."""

    language: str
    split: str
    pairs: pd.DataFrame
    sentences: np.ndarray  # (2, pair): equal where pairs share a sentence, or are translations.
    runs: dict[str, np.ndarray]  # For each system, (run, pair).
    settings: dict[str, Settings]
    original: str = ""  # The language of which these pairs are translations, or else their own.
    pooled: Sequence["Scored"] = ()  # The languages that they were pooled from.

    def select(self, rows: np.ndarray) -> Self:
        runs = {name: scores[:, rows] for name, scores in self.runs.items()}
        return replace(
            self, pairs=self.pairs.iloc[rows], sentences=self.sentences[:, rows], runs=runs
        )


@dataclass
class Comparison:
    scored: list[Scored]  # One language's, or those behind a mean.
    names: list[str]
    # The statistic is their sum. Each has a row for each run of each system.
    parts: list[Resampled]
    method: Method

    @classmethod
    def of(cls, scored: Scored, method: Method) -> Self:
        runs = {
            f"{name} {at}": run for name in scored.runs for at, run in enumerate(scored.runs[name])
        }
        gold, texts = scored.pairs["score"].to_numpy(), scored.sentences.tolist()
        resampled = Resampled.correlations(
            runs, gold, method.resamples, method.seed, texts, method.metric
        )
        return cls([scored], list(scored.runs), [resampled], method)

    @classmethod
    def of_mean(cls, comparisons: list[Self], names: list[str]) -> Self:
        """Translations are one part, in which a pair and its translations share sentences."""
        groups: dict[str, list[Any]] = {}
        for number, each in enumerate(comparisons):
            (scored,), (part,) = each.scored, each.parts
            rows = np.concatenate([each.rows[name] for name in names])
            draws = part.draws[rows] / len(comparisons)
            # One seed serves every language, so shift them apart to make them independent.
            draws[:, 1:] = np.roll(draws[:, 1:], number, axis=1)
            groups.setdefault(scored.original, []).append(
                (draws, part.influences[rows], scored.sentences)
            )
        parts = []
        for group in groups.values():
            each_draws, influences, sentences = zip(*group, strict=True)
            parts.append(
                Resampled(
                    np.sum(each_draws, axis=0), np.hstack(influences), np.hstack(sentences).tolist()
                )
            )
        return cls([each.scored[0] for each in comparisons], names, parts, comparisons[0].method)

    @property
    def language(self) -> str:
        return MEAN if len(self.scored) > 1 else self.scored[0].language

    @property
    def place(self) -> tuple[str, str, int]:
        """Its language, its split and its number of pairs."""
        return self.language, self.scored[0].split, sum(len(each.pairs) for each in self.scored)

    @cached_property
    def runs(self) -> np.ndarray:
        return np.array([len(self.scored[0].runs[name]) for name in self.names])

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        """Where each system's runs are in the parts."""
        return dict(
            zip(self.names, np.split(np.arange(self.runs.sum()), self.runs.cumsum()), strict=False)
        )

    @cached_property
    def sd(self) -> np.ndarray:
        """Of each system's runs. NaN for a single one."""
        values = pd.Series(sum(part.draws[:, 0] for part in self.parts))
        return values.groupby(np.repeat(self.names, self.runs), sort=False).std().to_numpy()

    @cached_property
    def _luck_of_runs(self) -> np.ndarray:
        """How far the mean of other runs might lie: Student's t, times their standard error."""
        runs, generator = self.runs[self.runs > 1, None], np.random.default_rng(self.method.seed)
        draws = generator.standard_t(runs - 1, (len(runs), self.method.resamples))
        return draws * self.sd[self.runs > 1, None] / np.sqrt(runs)

    def sums(self, weights: Any) -> np.ndarray:
        """Draws of a weighted sum of the systems' scores, for each row of `weights`."""
        weights = np.atleast_2d(weights)
        draws: Any = sum(
            part.sums(np.repeat(weights / self.runs, self.runs, axis=1)) for part in self.parts
        )
        if self.runs.max() > 1:
            draws[:, 1:] += weights[:, self.runs > 1] @ self._luck_of_runs
        return draws

    def tests(self, weights: Any) -> list[Difference]:
        return list(map(difference, self.sums(weights), np.abs(weights).sum(axis=1)))

    @cached_property
    def scores(self) -> list[tuple[float, float, float]]:
        found = map(estimate, self.sums(np.eye(len(self.names))))
        return [(each.value, each.low, each.high) for each in found]

    @property
    def best(self) -> int:
        return int(np.argmax([value for value, _, _ in self.scores]))

    @cached_property
    def all_pairs_p(self) -> np.ndarray:
        return all_pairs_p(self.sums, len(self.names))

    def against(self, baseline: str | None, correct: bool = True) -> list[list[Any]]:
        """Each system's `DIFFERENCE` from `baseline` or, if there is none, from the best.

        The best is picked from the same data, so its tests are corrected over all pairs.
        """
        reference = baseline or self.names[self.best]
        if reference not in self.names:
            return [[reference, *[np.nan] * 4] for _ in self.names]
        each, at = np.eye(len(self.names)), self.names.index(reference)
        found = self.tests(each - each[at])
        p = np.array([gap.p for gap in found])
        if not baseline:
            p = np.maximum(p, self.all_pairs_p[at])
        elif correct:
            p[each[at] == 0] = holm(p[each[at] == 0])
        return [
            [reference, gap.value, gap.low, gap.high, p] for gap, p in zip(found, p, strict=True)
        ]


def link_translations(languages: list[Scored]) -> None:
    """Give each translated pair the sentences of its original."""
    golds = [each.pairs.set_index("pair_id")["score"] for each in languages]
    for each, (number, rows) in zip(languages, originals(golds), strict=True):
        each.original = languages[number].original or each.language
        each.sentences = np.where(rows < 0, each.sentences, languages[number].sentences[:, rows])


def in_common(languages: list[Scored]) -> tuple[list[Scored], list[str]]:
    """The languages and the systems that a mean covers: several languages on one split, or none.

    They are those that every system has. Failing that they are all, for the systems that have all.
    """
    for split in reversed(SPLITS):
        if len(alike := [each for each in languages if each.split == split]) > 1:
            names = list(dict.fromkeys(name for each in alike for name in each.runs))
            if len(shared := [each for each in alike if len(each.runs) == len(names)]) > 1:
                return shared, names
            return alike, [name for name in names if all(name in each.runs for each in alike)]
    return [], []


def shared_settings(languages: list[Scored], name: str) -> Settings:
    first, *others = (each.settings[name] for each in languages)
    same = {
        key: first[key]
        for key in first
        if all(str(each.get(key)) == str(first[key]) for each in others)
    }
    return same | ({"languages": "+".join(each.language for each in languages)} if others else {})
