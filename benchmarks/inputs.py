"""Inputs for the benchmarks: SemRel, and seeded texts of other shapes, as tables of pairs."""

import random
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

import strlib
from strlib.corpora import semrel

# Those of the SATLab paper.
LANGUAGES = [
    "afr",
    "amh",
    "arb",
    "arq",
    "ary",
    "eng",
    "hau",
    "hin",
    "ind",
    "kin",
    "pan",
]
SCRIPTS = {"Latin": (0x61, 26), "Cyrillic": (0x430, 32)}
COLUMNS = ["pair_id", "text1", "text2", "score"]


@cache
def labelled(*languages):
    """SemRel's labelled pairs: all 25,726, or those of some languages."""
    keys = [key for key in semrel.catalogue() if key[0] in languages or not languages]
    return pd.concat(strlib.load("semrel", *key)[COLUMNS] for key in keys).dropna()


def grown(count, first=0):
    """SemRel's rows over and over, with a serial number that makes every sentence distinct."""
    numbers = pd.Series(range(first, first + count))
    shuffled = labelled().sample(frac=1, random_state=0)
    pairs = shuffled.iloc[numbers % len(shuffled)].reset_index(drop=True)
    return pairs.assign(
        pair_id="pair-" + numbers.astype(str),
        text1=pairs.text1 + " " + (2 * numbers).astype(str),
        text2=pairs.text2 + " " + (2 * numbers + 1).astype(str),
    )


def write_csv(folder, count, step=500_000):
    import polars as pl  # It writes gigabytes in seconds.

    path = folder / f"pairs{count}.csv"
    with path.open("wb") as file:
        for first in range(0, count, step):
            pairs = pl.from_pandas(grown(min(step, count - first), first))
            pairs.write_csv(file, include_header=not first)
    return path


def joined(pairs, sentences):
    """Longer texts, of several sentences each."""
    groups = pairs.groupby(np.arange(len(pairs)) // sentences)
    return groups[["text1", "text2"]].agg(" ".join)


def invented(script, length, pairs):
    """Texts of made-up words with Zipf's frequencies."""
    rng, (first, size) = random.Random(0), SCRIPTS[script]
    letters = [chr(first + i) for i in range(size)]
    words = ["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(20_000)]
    weights, each = [1 / rank for rank in range(1, len(words) + 1)], length // 3 + 1
    stream = iter(rng.choices(words, weights, k=2 * pairs * each))
    texts = [" ".join(islice(stream, each))[:length] for _ in range(2 * pairs)]
    return pd.DataFrame({"text1": texts[:pairs], "text2": texts[pairs:]})


def han(length, pairs):
    """Unspaced texts of 3,000 characters, each drawn alone with Zipf's frequencies."""
    rng, letters = random.Random(0), [chr(0x4E00 + i) for i in range(3000)]
    weights = [1 / rank for rank in range(1, len(letters) + 1)]
    stream = iter(rng.choices(letters, weights, k=2 * pairs * length))
    texts = ["".join(islice(stream, length)) for _ in range(2 * pairs)]
    return pd.DataFrame({"text1": texts[:pairs], "text2": texts[pairs:]})


def task(languages, teams, pairs=200):
    """A shared task's predictions and its gold scores, all made up."""
    rng = np.random.default_rng(0)
    gold = rng.normal(size=languages * pairs)
    codes = np.repeat([f"x{number}" for number in range(languages)], pairs)
    predictions = {f"team {team}": gold + rng.normal(size=len(gold)) for team in range(teams)}
    return predictions, pd.DataFrame({"score": gold, "language": codes})
