"""How much of the gold order can be told from one sentence of a pair, without the other?"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr

from strlib import corpora
from strlib.analyses.material import percentiles, sentences, texts_of
from strlib.evaluation import Experiment
from strlib.ngrams import NgramConfig, vectors
from strlib.reading.layout import SIDES
from strlib.stats import Estimate, has_ranking, partial_spearman
from strlib.stats.inference import estimate
from strlib.stats.resampled import Resampled

NGRAMS = NgramConfig(shortest=2, longest=4)
MOST_LEARNED, MOST_JUDGED = 2_000, 10_000  # Pairs. More are sampled, so a large file stays quick.
LONGEST = 1_000  # Characters of a text whose n-grams are used.
FEWEST_LEARNED, FOLDS = 20, 5
FLAGGED_ABOVE = 0.2


def audit(experiment: Experiment) -> dict[str, object]:
    """The mean Spearman of two models, of which each sees one side of the pairs only."""
    seed, earlier = experiment.seed, corpora.SPLITS[: corpora.SPLITS.index(experiment.split)]
    pairs = experiment.pairs.assign(lexical=experiment.predict("lexical"))
    pairs = _at_most(pairs, MOST_JUDGED, seed)
    splits = [split for split in experiment.splits if split in earlier]
    known = pd.concat([pairs[:0], *map(experiment.load, splits)]).dropna(subset="score")
    if len(known) >= FEWEST_LEARNED and has_ranking(known["score"]):
        source, train = " and ".join(splits), _at_most(known, MOST_LEARNED, seed)
        guesses = {side: _from_earlier(train, pairs, side) for side in SIDES}
        met = sentences(train)
    else:
        source, met = "cross-validation", pd.Series([], dtype=str)
        guesses = {side: _cross_validated(pairs, side, seed) for side in SIDES}
    pairs = pairs.assign(**{f"from_{side}": scores for side, scores in guesses.items()})
    found = _mean_spearman(pairs, experiment)
    unseen = pairs[~pairs["text1"].isin(met) & ~pairs["text2"].isin(met)]
    partials = [
        partial_spearman(scores, pairs["score"], pairs["lexical"], resamples=1).value
        for scores in guesses.values()
        if has_ranking(scores, pairs["score"], pairs["lexical"])
    ]
    return {
        "language": experiment.language,
        "split": experiment.split,
        "n": len(pairs),
        "spearman": found.value,
        "low": found.low,
        "high": found.high,
        "flagged": found.low > FLAGGED_ABOVE,
        "learned_from": source,
        "unseen_pairs": len(unseen),
        "unseen": _mean_spearman(unseen, experiment).value,
        "lexical_held_constant": sum(partials) / len(SIDES),
    }


def _mean_spearman(pairs: pd.DataFrame, experiment: Experiment) -> Estimate:
    """A side that gives every pair one score, as a single query does, counts as 0."""
    ranked = {side: pairs[f"from_{side}"] for side in SIDES if has_ranking(pairs[f"from_{side}"])}
    if not (ranked and has_ranking(pairs["score"])):
        return Estimate(np.nan, np.nan, np.nan)
    drawing = experiment.resamples, experiment.seed, texts_of(pairs)
    resampled = Resampled.correlations(ranked, pairs["score"], *drawing)
    return estimate(resampled.sums([1 / len(SIDES)] * len(ranked))[0])


def _features(texts: pd.Series) -> sparse.csr_array:
    """A unit vector of n-grams, and the logarithm of the length."""
    ngrams = vectors(texts.str[:LONGEST].tolist(), NGRAMS)
    lengths = np.log1p(texts.str.len().to_numpy(float))
    centred = sparse.csr_array(lengths[:, None] - lengths.mean())
    return sparse.hstack([ngrams, centred], format="csr")


def _ridge(features: sparse.csr_array, gold: pd.Series, new: sparse.csr_array) -> np.ndarray:
    """Predictions less their mean, so that folds with other means can be pooled."""
    weights = lsqr(features, percentiles(gold).to_numpy() - 50, damp=1, atol=1e-4, btol=1e-4)[0]
    return new @ weights - (features @ weights).mean()


def _from_earlier(train: pd.DataFrame, pairs: pd.DataFrame, side: str) -> np.ndarray:
    features = _features(pd.concat([train[side], pairs[side]]))
    return _ridge(features[: len(train)], train["score"], features[len(train) :])


def _cross_validated(pairs: pd.DataFrame, side: str, seed: int) -> np.ndarray:
    """Pairs that are linked by sentences share a fold, so none is both learned from and judged.

    Where most pairs are linked, the folds keep apart the sentences of the side that the model sees.
    """
    first, second = ends = pd.factorize(sentences(pairs))[0].reshape(2, -1)
    links = sparse.coo_array((np.ones(len(pairs)), (first, second)), (ends.max() + 1,) * 2)
    groups = connected_components(links, directed=False)[1][first]
    if np.bincount(groups).max() > len(pairs) / 2:
        groups = ends[SIDES.index(side)]
    rng, groups = np.random.default_rng(seed), pd.factorize(groups)[0]
    folds = (rng.permutation(groups.max() + 1) % FOLDS)[groups]
    features, guesses = _features(pairs[side]), np.zeros(len(pairs))
    for fold in range(FOLDS):
        judged, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if len(judged) and len(learned := rng.permutation(others)[:MOST_LEARNED]):
            guesses[judged] = _ridge(
                features[learned], pairs["score"].iloc[learned], features[judged]
            )
    return guesses


def _at_most(pairs: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    return pairs if len(pairs) <= most else pairs.sample(most, random_state=seed)
