"""One language of one corpus: what is evaluated, what may be learned from, who predicts what."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from strlib import corpora, systems
from strlib.errors import NotApplicable
from strlib.reading import join_predictions
from strlib.stats import RESAMPLES, compare_all

FEWEST_SCORED = 3


@dataclass
class Experiment:
    corpus: str
    language: str
    chosen_split: str = ""  # Empty: test if it has scores, else dev, else train.
    encoder: str = ""  # Empty: each system's default.
    resamples: int = RESAMPLES
    seed: int = 0
    read_options: dict[str, str] = field(default_factory=dict)
    submissions: dict[str, Path] = field(default_factory=dict)  # Name: its test predictions.

    def __post_init__(self) -> None:
        self.splits = corpora.splits(self.corpus, self.language)
        self.name = corpora.language_name(self.language)
        self._loaded: dict[str, pd.DataFrame] = {}
        self._fitted: dict[tuple[str, str], systems.System] = {}
        self._predicted: dict[tuple[str, str], np.ndarray] = {}

    def load(self, split: str = "") -> pd.DataFrame:
        """Every pair of a split, scored or not. An empty `split` is always the evaluated one."""
        split = split or self.split
        if split not in self._loaded:
            pairs = corpora.load(self.corpus, self.language, split, **self.read_options)
            self._loaded[split] = pairs
        return self._loaded[split]

    def is_scored(self, split: str = "") -> bool:
        scores = self.load(split)["score"]
        return scores.count() >= FEWEST_SCORED and scores.nunique() > 1

    @cached_property
    def split(self) -> str:
        """The split that is evaluated."""
        scored = (split for split in reversed(self.splits) if self.is_scored(split))
        return self.chosen_split or next(scored, self.splits[-1])

    @property
    def reported_splits(self) -> list[str]:
        """The evaluated split and then dev, as far as they have scores."""
        wanted = dict.fromkeys([self.split, "dev"])
        return [split for split in wanted if split in self.splits and self.is_scored(split)]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The scored pairs of the evaluated split."""
        return self.load().dropna(subset="score")

    @property
    def title(self) -> str:
        stand_in = self.split != "test" and "test" in self.splits and not self.is_scored("test")
        return f"{self.name} {self.split}" + " (test is unlabelled)" * stand_in

    @property
    def is_official(self) -> bool:
        """Whether its scores can stand beside published ones."""
        return self.corpus == "semrel" and self.split == "test"

    def training(self, split: str = "", other_languages: bool = False) -> pd.DataFrame:
        """What may be learned from before predicting `split`, marked by language and split."""
        if other_languages:
            sources = [
                (language, part)
                for language in corpora.languages(self.corpus)
                for part in corpora.splits(self.corpus, language)
                if language != self.language and part != "test"
            ]
        else:
            earlier = self.splits[: self.splits.index(split or self.split)]
            sources = [(self.language, part) for part in earlier if "train" in earlier]
        if not sources:
            lacking = "no other language has a" if other_languages else f"{self.name} has no"
            raise NotApplicable(f"{lacking} training split to learn from")
        tables = (
            corpora.load(self.corpus, language, part, **self.read_options).assign(
                language=language, split=part
            )
            for language, part in sources
        )
        return pd.concat(tables).dropna(subset="score").reset_index(drop=True)

    def fitted(self, name: str, split: str = "") -> systems.System:
        """The named system, ready to predict `split`."""
        key = name, split or self.split
        if key not in self._fitted:
            system = systems.create(name, self.encoder, self.seed)
            if system.needs_labels:
                systems.learn(system, self.training(split, system.other_languages))
            self._fitted[key] = system
        return self._fitted[key]

    def predict_all(self, name: str, split: str = "") -> np.ndarray:
        """A system's or a submission's score for every pair of a split."""
        split = split or self.split
        if (name, split) not in self._predicted:
            pairs = self.load(split)
            if name not in self.submissions:
                scores = systems.predict(self.fitted(name, split), pairs["text1"], pairs["text2"])
            elif split == "test":
                scores = join_predictions(self.submissions[name], pairs).scores
            else:
                raise NotApplicable(f"it predicts test, but {self.name} is evaluated on {split}")
            self._predicted[name, split] = scores
        return self._predicted[name, split]

    def predict(self, name: str, split: str = "") -> np.ndarray:
        """Its scores for the scored pairs only, as in `pairs`."""
        scores = self.predict_all(name, split)[self.load(split)["score"].notna()]
        if len(scores) and scores.min() == scores.max():
            raise NotApplicable(f"{name} gives every pair {scores[0]:g}, so it has no ranking")
        return scores

    def signature(self, name: str, split: str = "") -> str:
        source = systems.System() if name in self.submissions else self.fitted(name, split)
        corpus = corpora.folder_name(self.corpus)
        return systems.signature(
            name, source, corpus=corpus, resamples=self.resamples, seed=self.seed
        )

    def compare(
        self, predictions: dict[str, np.ndarray], reference: str | None = None, split: str = ""
    ) -> pd.DataFrame:
        """`compare_all` on a split's scored pairs, with this experiment's resamples and seed."""
        gold = self.load(split)["score"].dropna()
        return compare_all(predictions, gold, reference, self.resamples, self.seed)

    def scores(
        self, names: list[str], reference: str | None = None, split: str = ""
    ) -> pd.DataFrame:
        """Rows for `scores.csv`, and each system's paired difference from `reference`."""
        table = self.compare({name: self.predict(name, split) for name in names}, reference, split)
        table.insert(1, "language", self.language)
        table.insert(2, "split", split or self.split)
        table["signature"] = [self.signature(name, split) for name in names]
        return table.rename(columns={"name": "system"})

    def applicable(self, names: list[str], split: str = "") -> tuple[list[str], dict[str, str]]:
        """The systems that can rank a split, and the reason for each of the others."""
        reasons = {}
        for name in names:
            try:
                self.predict(name, split)
            except NotApplicable as reason:
                reasons[name] = str(reason)
        return [name for name in dict.fromkeys(names) if name not in reasons], reasons
