"""YSP's Siamese network (Aali et al., 2024): a frozen encoder, a distance and one dense unit."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import pandas as pd

from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.systems.base import System
from strlib.systems.training import Scale, hold_out
from strlib.systems.ysp import head
from strlib.systems.ysp.preprocessing import preprocess
from strlib.texts import as_lists

SPLIT_SEED = 42  # The authors' own, so that the same pairs are held out.


def split(train: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's 80/20 split. It never learns from development pairs, if there are others."""
    if "split" in train and (train["split"] != "dev").any():
        train = train[train["split"] != "dev"]
    kept, held_out = hold_out(len(train), SPLIT_SEED)
    return train.iloc[kept], train.iloc[held_out]


class YSP(System):
    """After `fit`, `heads` holds the dense unit at the start and after each epoch."""

    needs_labels = needs_encoder = pairwise = True

    def __init__(
        self,
        encoder: str | Encoder = DEFAULT_ENCODER,
        seed: int = 0,
        preprocessing: bool = True,
        most_pairs: int | None = None,
    ) -> None:
        self.encoder = encoder if isinstance(encoder, Encoder) else Encoder(encoder)
        self.seed = seed
        self.preprocessing = preprocessing
        # To learn from. Fewer change the scores, but not their order.
        self.most_pairs = most_pairs

    @property
    def heads(self) -> list[head.Head]:
        return [head.Head(*values) for values in self.learned["heads"].tolist()]

    @property
    def scale(self) -> Scale:
        return Scale(*self.learned["scale"])

    def fit(self, train: pd.DataFrame) -> Self:
        kept, self.held_out = split(train)
        self.kept, scale = kept[: self.most_pairs], Scale.of(train["score"])
        distances = self.distances(self.kept["text1"], self.kept["text2"])
        gold = scale.to_unit(self.kept["score"])
        heads = head.train(head.safe_start(distances), distances, gold, self.seed)
        self.learned = {"heads": np.array(heads), "scale": np.array(scale)}
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        self.check_fitted()
        return self.scale.from_unit(self.heads[-1](self.distances(texts1, texts2)))

    def distances(self, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
        raw = list(zip(*as_lists(texts1, texts2), strict=True))
        prepared = [self.prepare(pair) for pair in raw]
        # A text that preprocessing leaves alone is one that the other systems will ask for too.
        shared = [pair for pair, new in zip(raw, prepared, strict=True) if set(pair) & set(new)]
        self.encoder.summarise_in_passing(shared)
        vectors = self.encoder.encode(text for pair in prepared for text in pair)
        first, second = vectors[::2], vectors[1::2]
        return np.linalg.norm(first.astype(np.float64) - second, axis=1)

    def prepare(self, texts: Iterable[str]) -> list[str]:
        """The texts as the encoder gets them."""
        return list(map(preprocess, texts) if self.preprocessing else texts)

    def settings(self) -> dict[str, object]:
        own = {"preprocessing": self.preprocessing, "epochs": head.EPOCHS, "batch": head.BATCH_SIZE}
        limit = {"most_pairs": self.most_pairs} if self.most_pairs else {}
        return self.encoder.settings() | own | limit | {"seed": self.seed}
