"""The usual ways to do strlib's work, with scikit-learn and scipy."""

import numpy as np
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

CHARACTERS = {"analyzer": "char", "ngram_range": (1, 5)}


def halves(matrix):
    return matrix[: matrix.shape[0] // 2], matrix[matrix.shape[0] // 2 :]


def cosine(unit_rows):
    a, b = halves(unit_rows)
    return np.asarray(a.multiply(b).sum(axis=1)).ravel()


def satlab(texts1, texts2):
    vectorizer = TfidfVectorizer(**CHARACTERS, sublinear_tf=True, use_idf=False)
    return cosine(vectorizer.fit_transform(texts1 + texts2))


def tfidf(texts1, texts2):
    return cosine(TfidfVectorizer(**CHARACTERS, smooth_idf=False).fit_transform(texts1 + texts2))


def hashing(texts1, texts2, batch=20_000):
    """Inexact, and in batches, since a million pairs at once need over 10 GB."""
    vectorizer, scores = HashingVectorizer(**CHARACTERS, alternate_sign=False, norm=None), []
    for at in range(0, len(texts1), batch):
        counts = vectorizer.transform(texts1[at : at + batch] + texts2[at : at + batch])
        scores.append(cosine(normalize(damped(counts))))
    return np.concatenate(scores)


def damped(counts):
    weights = counts.astype(float)
    weights.data = 1 + np.log(weights.data)
    return weights


def correlations(*columns, axis):
    *systems, gold = (stats.rankdata(column, axis=axis) for column in columns)
    return np.array([stats.pearsonr(ranks, gold, axis=axis).statistic for ranks in systems])


def bootstrap(*columns):
    options = {"paired": True, "vectorized": True, "method": "percentile", "batch": 500}
    return stats.bootstrap(columns, correlations, n_resamples=10_000, rng=0, **options)


def ablations(texts1, texts2, gold):
    """The nine variants, sharing what counts and resamples they can."""

    def count(**changes):
        return CountVectorizer(**CHARACTERS | changes).fit_transform(texts1 + texts2)

    counts = count()
    texts, holders = counts.shape[0], counts.getnnz(axis=0)
    lengths = np.asarray(counts.sum(axis=1)).ravel()
    bm25 = counts.astype(float)
    saturation = np.repeat(1.2 * (0.25 + 0.75 * lengths / lengths.mean()), np.diff(bm25.indptr))
    bm25.data *= 2.2 / (bm25.data + saturation)
    weighted = [
        damped(counts),
        damped(count(lowercase=False)),
        damped(count(ngram_range=(1, 4))),
        damped(count(ngram_range=(1, 6))),
        counts @ sparse.diags(np.log(texts / holders)),
        bm25 @ sparse.diags(np.log(1 + (texts - holders + 0.5) / (holders + 0.5))),
    ]
    systems = [cosine(normalize(matrix)) for matrix in weighted]
    for a, b in (halves(weighted[0]), halves(normalize(weighted[0]))):
        systems.append(-np.asarray((a - b).power(2).sum(axis=1)).ravel())
    systems.append(np.asarray(2 * a.minimum(b).sum(axis=1) / (a + b).sum(axis=1)).ravel())
    draws = bootstrap(*systems, gold).bootstrap_distribution
    return np.quantile(draws - draws[0], [0.025, 0.975], axis=1)
