"""The usual ways to do strlib's work, with RapidFuzz, scikit-learn and scipy."""

import lexical_rival
import numpy as np
from rapidfuzz import fuzz, process, utils
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

RESAMPLES = 10_000


def token_set_ratio(texts1, texts2):
    options = {"scorer": fuzz.token_set_ratio, "processor": utils.default_process, "workers": -1}
    return process.cpdist(texts1, texts2, **options)


def cosine(texts1, texts2, longest=5, **options):
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, longest), **options)
    vectors = vectorizer.fit_transform(texts1 + texts2)
    return vectors[: len(texts1)].multiply(vectors[len(texts1) :]).sum(axis=1).A1


def satlab(texts1, texts2, longest=5):
    return cosine(texts1, texts2, longest, sublinear_tf=True, use_idf=False)


def overlap(texts1, texts2):
    words = CountVectorizer(analyzer=str.split, binary=True).fit_transform(texts1 + texts2)
    a, b = words[: len(texts1)], words[len(texts1) :]
    return 2 * a.multiply(b).sum(axis=1).A1 / (a + b).sum(axis=1).A1


SYSTEMS = {
    "overlap": overlap,
    "satlab": satlab,
    "satlab(longest=3)": lambda *texts: satlab(*texts, longest=3),
    "satlab-tfidf": lambda *texts: cosine(*texts, smooth_idf=False),
    "lexical": lexical_rival.lexical,
}


def correlations(*columns, axis):
    *systems, gold = (stats.rankdata(column, axis=axis) for column in columns)
    return np.array([stats.pearsonr(ranks, gold, axis=axis).statistic for ranks in systems])


def pearson(scores, gold, axis):
    return stats.pearsonr(scores, gold, axis=axis).statistic


def bootstrap(*columns, statistic=correlations):
    options = {"paired": True, "vectorized": True, "method": "percentile", "batch": 500}
    return stats.bootstrap(columns, statistic, n_resamples=RESAMPLES, rng=0, **options)


def evaluate(tables):
    """Each system's interval and that of its difference from the first, by language and overall."""
    draws = []
    for pairs in tables:
        texts = pairs.text1.tolist(), pairs.text2.tolist()
        scores = [system(*texts) for system in SYSTEMS.values()]
        draws.append(bootstrap(*scores, pairs.score.to_numpy()).bootstrap_distribution)
    every = np.array([*draws, np.mean(draws, axis=0)])
    return np.quantile([every, every - every[:, :1]], [0.025, 0.975], axis=-1)
