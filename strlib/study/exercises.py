"""The exercises' expected answers. They are worked out here, where no variable of a student's
can reach them and no click can show them. Students: this file spoils the exercises.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

import strlib
from strlib.analyses import material, profiles, published
from strlib.analyses.rank_errors import rank_errors
from strlib.evaluation import Experiment
from strlib.stats import partial_spearman, rho

if TYPE_CHECKING:
    from strlib.study import Study

Expected = tuple[float, float, str]  # The value, its tolerance, and a hint.
CLOSE = 0.005  # Two decimals will do.
FINE = 0.0005  # For a small difference, three.
SAMPLE = "sample", "eng", "dev"


def magazine(study: Study) -> Expected:
    ferry, others = "The ferry was cancelled.", ["The magazine was cancelled."]
    others += ["They called off the boat.", "A gale is blowing in the harbour."]
    scores = strlib.relatedness([ferry] * 4, [*others, "The ferry was not cancelled."])
    return sum(scores >= scores[0]), 0, "The highest score is place 1, and not place 0."


def cubing(study: Study) -> Expected:
    sample = Experiment(*SAMPLE)
    cubed = rho(sample.predict("satlab") ** 3, sample.pairs["score"])
    return cubed - _score(sample, "satlab"), FINE, "Subtract one Spearman from the other."


def ties(study: Study) -> Expected:
    gold = study.experiment.pairs["score"]
    return rho(gold.rank(method="first"), gold), FINE, "Correlate the untied order with gold."


def first_length(study: Study) -> Expected:
    pairs = study.experiment.pairs
    found = rho(pairs["text1"].str.len(), pairs["score"])
    return found, CLOSE, "Correlate the ranks of the lengths with those of the gold scores."


def fives(study: Study) -> Expected:
    gain = _gain(study.experiment, "satlab(shortest=5)", "satlab")
    return gain, FINE, "Subtract satlab's Spearman from the new one, and keep three decimals."


def pairing(study: Study) -> Expected:
    a, b = map(study.experiment.predict, ["satlab", "overlap"])
    gold = study.experiment.pairs["score"]
    found = strlib.spearman(a, gold), strlib.spearman(b, gold), strlib.compare(a, b, gold)
    *apart, paired = (each.high - each.low for each in found)
    ratio = math.hypot(*apart) / paired
    return ratio, 0.17 * ratio, "Divide the unpaired interval's width by the paired one's."


def marks(study: Study) -> Expected:
    gain = _gain(study.experiment, "satlab(boundaries='none')", "satlab")
    return gain, FINE, "Subtract the score with marks from that without, and keep three decimals."


def unscaled(study: Study) -> Expected:
    length = material.features(study.experiment.pairs)["length"]
    found = rho(study.experiment.predict("satlab(norm='none')"), length)
    return found, CLOSE, "Correlate the ranks of its scores with those of the length, not of gold."


def second_change(study: Study) -> Expected:
    gain = _gain(
        Experiment("sample", "hin", "dev"),
        "satlab(weighting='tfidf', shortest=3)",
        "satlab(shortest=3)",
    )
    return gain, FINE, "Both of the systems that you compare must lack the short n-grams."


def four_grams(study: Study) -> Expected:
    gains = [
        _gain(Experiment("sample", code, "dev"), "satlab(longest=4)", "satlab")
        for code in ("arb", "eng", "hin")
    ]
    return np.ptp(gains), FINE, "Subtract the lowest language's gain from the highest one's."


def slope(study: Study) -> Expected:
    pairs = study.experiment.pairs
    noise = np.random.default_rng(study.seed).normal(0, pairs["score"].std(), len(pairs))
    errors = rank_errors(pairs, pairs["score"].to_numpy() + noise)
    found = errors["error"][errors["gold"] < 20].mean()
    return found, 2, "Take the mean error, with its sign, where the gold percentile is below 20."


def same_errors(study: Study) -> Expected:
    experiment = study.experiment
    both = (experiment.predict(each) for each in (study.subject[1], "overlap"))
    found = rho(*(rank_errors(experiment.pairs, each)["error"] for each in both))
    return found, CLOSE, "Correlate the ranks of the two systems' errors, not of their scores."


def inverted(study: Study) -> Expected:
    system: strlib.systems.System = study.experiment.fitted("ysp")
    pairs = system.held_out  # type: ignore[attr-defined]
    found = -rho(strlib.relatedness(pairs["text1"], pairs["text2"], system), pairs["score"])
    return found, CLOSE, "With a positive weight, a larger distance gives a higher score."


def random_encoder(study: Study) -> Expected:
    pairs = study.experiment.pairs
    sides = [list(map(material.random_vector, pairs[side])) for side in ("text1", "text2")]
    found = rho(np.einsum("ij,ij->i", *sides), study.experiment.predict("overlap"))
    return found, CLOSE, "Correlate the ranks of the cosines with those of overlap, not of gold."


def alone(study: Study) -> Expected:
    pairs = study.experiment.pairs.head(300)
    texts = pairs["text1"], pairs["text2"]
    singly = [strlib.relatedness([a], [b], "lexical")[0] for a, b in zip(*texts, strict=True)]
    loss = rho(strlib.relatedness(*texts, "lexical"), pairs["score"]) - rho(singly, pairs["score"])
    return loss, FINE, "Subtract the Spearman of one pair at a time from that of all together."


def folding_first(study: Study) -> Expected:
    bare = "lexical(idf=False, co_occurrence=False, folding={})".format
    gain = _gain(study.experiment, bare(True), bare(False))
    return gain, FINE, "Only folding may differ between the two. Keep three decimals."


def without_punjabi(study: Study) -> Expected:
    scores = profiles.wide(profiles.leaderboard().query("track == 'B' and language != 'pan'"))
    return scores["SATLab"].corr(scores["mBERT"]), CLOSE, "It is Pearson's r, not Spearman's."


def most_unlike(study: Study) -> Expected:
    scores = profiles.wide(profiles.leaderboard().query("track == 'B'"))
    found = profiles.correlations(scores).query("a == 'SATLab' or b == 'SATLab'")["r"].min()
    return found, CLOSE, "Count only the systems that share at least six languages with SATLab."


def residual_profiles(study: Study) -> Expected:
    best = published.embedding_models().head(30)
    found = np.median(np.corrcoef(best - best.mean())[np.triu_indices(30, 1)])
    return found, CLOSE, "Take each two of the 30 models once, and no model with itself."


def english_and_amharic(study: Study) -> Expected:
    models = published.embedding_models()
    found = rho(models["eng"], models["amh"])
    return found, CLOSE, "Correlate the models' ranks in the one language with those in the other."


def chance(study: Study) -> Expected:
    t = stats.t.ppf(0.975, 13 - 2)
    return t / np.sqrt(13 - 2 + t**2), 0.03, "A negative r is as large as a positive one."


def length_held_constant(study: Study) -> Expected:
    scores = study.evaluate(["satlab"]).table.query("language != 'mean'").set_index("language")
    (hardest,) = (
        each for each in study.experiments if each.language == scores["spearman"].idxmin()
    )
    pairs = material.features(hardest.pairs)
    found = partial_spearman(hardest.predict("satlab"), pairs["score"], pairs["length"]).value
    return found, CLOSE, "What is held constant comes last among the arguments."


def fixed_tolerance(study: Study) -> Expected:
    rows = _checkable(study)
    differ = (abs(rows["ours"] - rows["published"]) <= 0.01) != (rows["verdict"] == "holds")
    return sum(differ), 0, "Count the changes in both directions."


def median_gap(study: Study) -> Expected:
    rows = _checkable(study)
    found = abs(rows["ours"] - rows["published"]).median()
    return found, FINE, "Drop the signs first, and then take the median, not the mean."


def whole_words(study: Study) -> Expected:
    def lowered(texts1: list[str], texts2: list[str]) -> np.ndarray:
        first, second = (list(map(str.lower, side)) for side in (texts1, texts2))
        return strlib.relatedness(first, second, "overlap")

    found = strlib.evaluate([lowered], "sample", split="dev").table["spearman"].iloc[-1]
    return found, FINE, "Take the mean over the three languages, on dev. Keep three decimals."


def best_of_noise(study: Study) -> Expected:
    gold = Experiment(*SAMPLE).pairs["score"]
    found = max(rho(row, gold) for row in np.random.default_rng(0).random((20, len(gold))))
    return found, CLOSE, "Each row is one system. Take the highest Spearman, with its sign."


def _score(experiment: Experiment, system: str) -> float:
    return rho(experiment.predict(system), experiment.pairs["score"])


def _gain(experiment: Experiment, new: str, old: str) -> float:
    return _score(experiment, new) - _score(experiment, old)


def _checkable(study: Study) -> pd.DataFrame:
    table = pd.read_csv(study.folder / "results/replication.csv")
    return table[table["reason"].isna()]
