"""Inputs for the benchmarks: SemRel, and seeded texts of other shapes."""

import csv
import random
from functools import cache
from itertools import islice

import pandas as pd

import strlib
from strlib.corpora import semrel

SCRIPTS = {"Latin": (0x61, 26), "Cyrillic": (0x430, 32), "Han": (0x4E00, 3000)}


@cache
def labelled():
    """All 25,726 labelled pairs."""
    return pd.concat(strlib.load("semrel", *key) for key in semrel.catalogue()).dropna()


def semrel_texts():
    return labelled().text1.tolist(), labelled().text2.tolist()


def grown(count):
    """SemRel's rows over and over, with a serial number that makes every sentence distinct."""
    rows = list(zip(*semrel_texts(), labelled().score, strict=True))
    random.Random(0).shuffle(rows)
    for number in range(count):
        text1, text2, score = rows[number % len(rows)]
        yield f"pair-{number}", f"{text1} {2 * number}", f"{text2} {2 * number + 1}", score


def grown_texts(count):
    _, texts1, texts2, _ = map(list, zip(*grown(count), strict=True))
    return texts1, texts2


def write_csv(folder, count):
    path = folder / f"pairs{count}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("PairID", "Text1", "Text2", "Score")])
        csv.writer(file).writerows(grown(count))
    return path


def invented(script, length, pairs, distinct=None):
    """Texts of made-up words with Zipf's frequencies, drawn from `distinct` sentences if given."""
    rng, (first, size) = random.Random(0), SCRIPTS[script]
    letters = [chr(first + i) for i in range(size)]
    words = ["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    count = distinct or 2 * pairs
    stream = iter(rng.choices(words, weights, k=count * (length // 3 + 1)))
    texts = [" ".join(islice(stream, length // 3 + 1))[:length] for _ in range(count)]
    texts = rng.choices(texts, k=2 * pairs) if distinct else texts
    return texts[:pairs], texts[pairs:]
