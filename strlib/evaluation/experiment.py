"""One language of one corpus: what is evaluated, what may be learned from, who predicts what."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from strlib import corpora, systems
from strlib.corpora import Corpus
from strlib.corpora.predictions import Predictions
from strlib.errors import NotApplicable, check_choice
from strlib.names import parse_call
from strlib.registry import METRICS
from strlib.stats import RESAMPLES, has_ranking


class Run(NamedTuple):
    system: systems.System  # As it was when it predicted.
    scores: np.ndarray  # For every pair of the split.
    seed: int
    read_note: str = ""  # How predictions from elsewhere were read and joined.


class Experiment:
    """An empty `split` is the last one with scores, and an empty `encoder` each system's own."""

    def __init__(
        self,
        corpus: Corpus | str | Path,
        language: str,
        split: str = "",
        encoder: str = "",
        resamples: int = RESAMPLES,
        seed: int = 0,
        metric: str = "spearman",
    ) -> None:
        check_choice("metric", metric, METRICS)
        self.corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        self.language, self.name = language, corpora.language_name(language)
        self.splits = self.corpus.splits(language)
        self.encoder, self.resamples, self.seed, self.metric = encoder, resamples, seed, metric
        self._loaded: dict[str, pd.DataFrame] = {}
        scored = (each for each in reversed(self.splits) if self.is_scored(each))
        self.split = split or next(scored, self.splits[-1])  # The one that is evaluated.
        self._built_in_runs: dict[tuple[str, str, int], Run] = {}

    def load(self, split: str = "") -> pd.DataFrame:
        """Every pair of a split, scored or not. An empty `split` is always the evaluated one."""
        if (split := split or self.split) not in self.splits:
            raise NotApplicable(f"the language has no {split} split, only {', '.join(self.splits)}")
        if split not in self._loaded:
            self._loaded[split] = self.corpus.load(self.language, split)
        return self._loaded[split]

    def split_name(self, split: str = "") -> str:
        """Empty for pairs whose split nobody named."""
        part = self.corpus.parts.get((self.language, split := split or self.split))
        return "" if part and not part.split_is_named else split

    def is_scored(self, split: str = "") -> bool:
        return has_ranking(self.load(split)["score"])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The scored pairs of the evaluated split."""
        return self.load().dropna(subset="score")

    @property
    def title(self) -> str:
        return f"{self.name} {self.split_name()}".strip()

    @property
    def is_official(self) -> bool:
        """Whether its scores can stand beside published ones."""
        return self.corpus.source == "semrel" and self.split == "test" and self.metric == "spearman"

    def read_note(self, split: str = "") -> list[str]:
        """Lines that say what was taken from each file, and what was left out."""
        pairs = self.load(split)
        lines = [pairs.attrs["read"]]
        if unscored := pairs["score"].isna().sum():
            lines.append(
                f"{unscored:,} of {len(pairs):,} pairs have no gold score and are left out"
            )
        return lines

    def training(self, split: str = "", system: systems.System | None = None) -> pd.DataFrame:
        """What a system may learn from before predicting `split`, marked by language and split."""
        earlier = corpora.SPLITS[: corpora.SPLITS.index(split or self.split)]
        has = {language: self.corpus.splits(language) for language in self.corpus.languages}
        if system and system.other_languages:
            earlier, teachers = ("train", "dev"), [each for each in has if each != self.language]
            lacking = "no other language has a"
        else:
            teachers = [each for each in has if "train" in has[each]]
            own = [self.language] if self.language in teachers else []
            teachers = teachers if own and system and system.all_languages else own
            lacking = "the language has no earlier"
        tables = [
            self.corpus.load(language, part).assign(language=language, split=part)
            for language in teachers
            for part in earlier
            if part in has[language]
        ]
        if not any(table["score"].count() for table in tables):
            raise NotApplicable(f"{lacking} training split to learn from")
        return pd.concat(tables).dropna(subset="score").reset_index(drop=True)

    def fitted(self, system: Any, split: str = "") -> systems.System:
        return self.run(system, split).system

    def predict_all(self, system: Any, split: str = "") -> np.ndarray:
        """Its score for every pair of a split."""
        return self.run(system, split).scores.copy()

    def predict(self, system: Any, split: str = "") -> np.ndarray:
        """Its scores for the scored pairs only, as in `pairs`."""
        return self.of_scored(self.run(system, split), split)

    def of_scored(self, run: Run, split: str = "") -> np.ndarray:
        scores = run.scores[self.load(split)["score"].notna().to_numpy()]
        if len(scores) and scores.min() == scores.max():
            raise NotApplicable(f"its scores are constant (always {scores[0]:g}), so rank nothing")
        return scores

    def run(self, system: Any, split: str = "", name: str = "", seed: int | None = None) -> Run:
        """Fit and predict afresh. Only a built-in name is sure to give the same again."""
        key = system, split or self.split, self.seed if seed is None else seed
        if not (isinstance(system, str) and parse_call(system)[0] in systems.SYSTEMS):
            return self._run(*key, name)
        if key not in self._built_in_runs:
            self._built_in_runs[key] = self._run(*key, name)
        return self._built_in_runs[key]

    def _run(self, system: Any, split: str, seed: int, name: str) -> Run:
        pairs = self.load(split)
        if isinstance(system, Predictions):
            scores, read_note = system.join(self.corpus, self.language, split)
            return Run(systems.System(), scores, seed, read_note)
        if "text1" not in pairs:
            raise NotApplicable(
                "the corpus has gold scores but no texts. Put both in one table, or score the "
                "texts first and evaluate those predictions. If it does hold them, pass "
                + self.corpus.options.spell("text1", "text2")
            )
        made = systems.create(system, self.encoder, seed, self.language)
        must_learn = systems.has_own_fit(made) or (made.needs_labels and not made.learned)
        if must_learn and not made.is_fitted:
            made = systems.fitted_copy(system, made, self.training(split, made), self.language)
        return Run(
            made,
            systems.predict(made, pairs["text1"], pairs["text2"], name, pairs["pair_id"]),
            seed,
        )
