"""What a network is trained on, and how."""

from typing import NamedTuple

import pandas as pd


class Recipe(NamedTuple):
    version: int = 1  # Raise this when the network or its training changes in any other way.
    epochs: int = 3
    batch: int = 32
    rate: float = 8e-5
    seed: int = 0


def examples(train: pd.DataFrame) -> pd.DataFrame:
    """Labels standardised within each language, in an order that the input's does not affect."""
    ordered = map(sorted, zip(train["text1"], train["text2"], strict=True))
    rows = zip(train["language"], ordered, train["score"].astype(float), strict=True)
    table = pd.DataFrame(
        sorted((language, *pair, score) for language, pair, score in rows),
        columns=["language", "text1", "text2", "score"],
    )
    scores = table.groupby("language")["score"]
    targets = (table["score"] - scores.transform("mean")) / scores.transform("std", ddof=0)
    return table.assign(target=targets, head=scores.ngroup())
