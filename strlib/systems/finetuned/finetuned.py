"""A cross-encoder over all training languages, blended with `supervised`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from strlib.errors import NotApplicable, StrlibError, first_few
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.neural.cache import Entry, Pair
from strlib.systems.base import System
from strlib.systems.finetuned.recipe import Recipe, examples
from strlib.systems.finetuned.weights import trained
from strlib.systems.supervised import Supervised
from strlib.systems.training import FEWEST_PAIRS, can_teach
from strlib.texts import as_lists

if TYPE_CHECKING:
    from strlib.systems.finetuned.network import CrossEncoder

NETWORK_SHARE = 0.4  # Of the blend, in every language. It was chosen on dev.


class Finetuned(System):
    """It learns from every language and serves one. Without `blend`, the network scores alone."""

    needs_labels = needs_encoder = all_languages = pairwise = True

    def __init__(
        self, encoder: str = "", seed: int = 0, language: str = "", blend: bool = True
    ) -> None:
        self.encoder, self.recipe = Encoder(encoder or DEFAULT_ENCODER), Recipe(seed=seed)
        self.language = language
        self.supervised = Supervised(encoder, seed) if blend else None
        self._network: CrossEncoder | None = None

    def fit(self, train: pd.DataFrame) -> Self:
        train = train.assign(language=train.get("language", self.language)).dropna(subset="score")
        train["language"] = train["language"].fillna("").astype(str)
        language = self._served(sorted(set(train["language"])) or [self.language])
        own = train[train["language"] == language]
        if not can_teach(own):
            raise NotApplicable(
                f"finetuned needs at least {FEWEST_PAIRS} training pairs in its language, "
                "with varied scores"
            )
        # These come before training, so that unfit texts or encoders are refused at once.
        self.encoder.check_gives_vectors()
        as_lists(train["text1"], train["text2"])
        learned = {"supervised": self.supervised.fit(own).learned} if self.supervised else {}
        table = examples(train.groupby("language").filter(can_teach))
        weights = trained(self.encoder, table, self.recipe)
        rows = table[table["language"] == language]
        digest = hashlib.sha256(b"".join(each.tobytes() for each in weights.values()))
        self._network = None
        self.learned = learned | {
            "weights": weights,
            "digest": digest.hexdigest()[:12],
            "language": language,
            "head": rows["head"].iloc[0],
            "scale": np.array([rows["score"].mean(), rows["score"].std(ddof=0)]),
        }
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        """Both parts predict the label itself, so one that knows little moves the blend little."""
        self.check_fitted()
        mean, spread = self.learned["scale"]
        pairs = [(min(pair), max(pair)) for pair in zip(*as_lists(texts1, texts2), strict=True)]
        scores = mean + spread * self._standard_scores(pairs)
        if not self.supervised:
            return scores
        self.supervised.learned = self.learned["supervised"]  # A saved model comes without it.
        other = self.supervised.predict(texts1, texts2)
        return NETWORK_SHARE * scores + (1 - NETWORK_SHARE) * other

    def settings(self) -> dict[str, object]:
        found = {key: str(self.learned[key]) for key in ("language", "digest") if self.learned}
        blend = self.supervised.settings()["model"] if self.supervised else False
        return self.encoder.settings() | self.recipe._asdict() | found | {"blend": blend}

    def _served(self, languages: list[str]) -> str:
        known = first_few(languages, len(languages), shown=20)
        if not self.language and len(languages) > 1:
            raise StrlibError(
                f"the training pairs are in several languages ({known}): say which to serve, "
                f'as in "finetuned(language={languages[0]!r})"'
            )
        if self.language and self.language not in languages:
            raise NotApplicable(f"finetuned has no pairs in {self.language!r}, only in {known}")
        return self.language or languages[0]

    def _standard_scores(self, pairs: list[Pair]) -> np.ndarray:
        """The network's scores. It is loaded only if the cache lacks some."""
        weights, head = self.learned["weights"], int(self.learned["head"])

        def compute(missing: list[Pair]) -> Iterator[tuple[Pair, Entry]]:
            from strlib.systems.finetuned.network import CrossEncoder

            self._network = self._network or CrossEncoder.restore(self.encoder, weights)
            return self._network.score(sorted(missing), head)

        found = dict(
            self.encoder.cached(pairs, compute, network=str(self.learned["digest"]), head=head)
        )
        return self.encoder.vectors([found[pair] for pair in pairs], "pairs").ravel().astype(float)
