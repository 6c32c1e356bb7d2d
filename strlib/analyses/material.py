"""What the pairs are like, before any system sees them."""

import unicodedata
import zlib
from collections import Counter

import numpy as np
import pandas as pd

from strlib.evaluation import Experiment
from strlib.stats import percentiles
from strlib.stats.recurrence import TextPairs, standard_errors
from strlib.systems import relatedness

FEATURES = {
    "length": "Length of the pair (characters)",
    "length_difference": "Difference in length (characters)",
    "overlap": "Word overlap (Dice)",
}


def features(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs with a column for each of `FEATURES`."""
    first, second = pairs["text1"].str.len(), pairs["text2"].str.len()
    overlap = relatedness(pairs["text1"], pairs["text2"], "overlap")
    return pairs.assign(
        length=first + second, length_difference=abs(first - second), overlap=overlap
    )


def sentences(pairs: pd.DataFrame) -> pd.Series:
    return pd.concat([pairs["text1"], pairs["text2"]], ignore_index=True)


def texts_of(pairs: pd.DataFrame) -> tuple[list[str], list[str]]:
    return pairs["text1"].tolist(), pairs["text2"].tolist()


def unordered(pairs: pd.DataFrame) -> list[frozenset[str]]:
    """A pair is the same whichever of its texts comes first."""
    return list(map(frozenset, zip(*texts_of(pairs), strict=True)))


def main_script(texts: pd.Series) -> str:
    """The commonest writing system, judged by the first word of each letter's Unicode name."""
    scripts: Counter[str] = Counter()
    for letter, count in Counter("".join(texts.head(2000).str[:500])).items():
        if letter.isalpha():
            scripts[unicodedata.name(letter, "unknown").split()[0]] += count
    return scripts.most_common(1)[0][0].title().replace("Cjk", "Han") if scripts else "no"


def describe_splits(experiment: Experiment) -> pd.DataFrame:
    """A row for each split. `*_seen` is the share that an earlier split holds already."""
    rows = []
    seen_texts: set[str] = set()
    seen_pairs: set[frozenset[str]] = set()
    for split in experiment.splits:
        pairs = experiment.load(split)
        texts, gold = sentences(pairs), pairs["score"].dropna()
        own_pairs = unordered(pairs)
        rows.append({
            "split": split,
            "pairs": len(pairs),
            "scored": len(gold),
            "script": main_script(texts),
            "median_characters": texts.str.len().median(),
            "gold_mean": gold.mean(),
            "gold_sd": gold.std(),
            "gold_values": gold.nunique(),
            "sentences_reused": texts.duplicated(keep=False).mean(),
            "sentences_seen": texts.isin(seen_texts).mean(),
            "pairs_seen": sum(pair in seen_pairs for pair in own_pairs) / len(pairs),
        })  # fmt: skip
        seen_texts.update(texts.tolist())
        seen_pairs.update(own_pairs)
    return pd.DataFrame(rows)


def band_means(
    by: pd.Series, values: pd.Series, texts: TextPairs | None = None, bands: int = 5
) -> pd.DataFrame:
    """The mean of `values` in bands of `by`, with a 95% t interval. Tied pairs share a band."""
    from scipy.special import stdtrit

    band = (percentiles(by) * bands // 100).rename("band")
    table = values.groupby(band).agg(["size", "mean"]).rename(columns={"size": "n"})
    table.insert(0, "middle", by.groupby(band).median())
    # A band of one pair has no interval, and would give away that pair's gold score.
    table = table[table["n"] > 1]
    sizes, is_in = table[["n"]].to_numpy(), band.to_numpy() == table.index.to_numpy()[:, None]
    influences = is_in * (values.to_numpy() - table[["mean"]].to_numpy())
    errors = standard_errors(influences / np.sqrt(sizes * (sizes - 1)), texts)
    half = errors * stdtrit(table["n"] - 1, 0.975)
    return table.assign(low=table["mean"] - half, high=table["mean"] + half).reset_index(drop=True)


def random_vector(text: str) -> np.ndarray:
    """An encoder that knows nothing: the sum of a random vector for each word, at length 1."""
    seeds = (zlib.crc32(word.encode()) for word in text.split() or [""])
    total = np.sum([np.random.default_rng(seed).normal(size=512) for seed in seeds], axis=0)
    return total / np.linalg.norm(total)
