"""What a network is trained on and how, and where it is kept. No torch is needed."""

import hashlib
import json
from contextlib import suppress
from typing import NamedTuple
from zipfile import BadZipFile

import filelock
import numpy as np
import pandas as pd

from strlib.errors import require
from strlib.files import cache_folder, replacing
from strlib.neural import Encoder
from strlib.neural.cache import unwritable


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


def trained(encoder: Encoder, table: pd.DataFrame, recipe: Recipe) -> dict[str, np.ndarray]:
    """The trained weights. Of several processes that want them, one trains and the rest wait."""
    data = table[["head", "text1", "text2", "score"]].to_numpy().tolist()
    key = json.dumps([*encoder.settings().values(), recipe, data])
    path = cache_folder("finetuned") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
    try:
        with filelock.FileLock(path.with_suffix(".lock")):
            with suppress(OSError, EOFError, ValueError, BadZipFile), path.open("rb") as file:
                return dict(np.load(file))  # If it is absent or damaged, it is trained again.
            require("sentence_transformers", "neural")
            from strlib.systems.finetuned.training import train

            weights = train(encoder, table, recipe, path.with_suffix(".checkpoint"))
            with replacing(path) as scratch:
                np.savez(scratch, allow_pickle=False, **weights)
            for leftover in path.parent.glob(f"*{path.stem}.checkpoint"):  # Half-written ones too.
                leftover.unlink()
            return weights
    except OSError as error:
        raise unwritable(error) from error
