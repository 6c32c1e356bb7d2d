import html
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import strlib
from strlib import StrlibError
from strlib.analyses import (
    ablations,
    languages,
    material,
    one_sentence,
    profiles,
    published,
    replication,
    ysp,
)
from strlib.analyses.rank_errors import by_band, rank_errors, unbiased
from strlib.corpora import Corpus
from strlib.evaluation import Experiment
from strlib.ngrams import NgramConfig, similarity
from strlib.stats import partial_spearman, rho
from strlib.study.highlight import pair_table, shaded, shader

PAIRS = strlib.load("sample", "eng", "dev")


def score(**settings):
    texts = PAIRS.text1.tolist(), PAIRS.text2.tolist()
    return rho(similarity(*texts, NgramConfig(**settings)), PAIRS.score)


def test_the_ablation_table_has_the_papers_ten_rows():
    results = strlib.evaluate(ablations.VARIANTS, PAIRS, baseline="Submitted", resamples=200)
    table = ablations.paper_rows(results.table).set_index("variant")
    saved = ablations.for_saving(table.reset_index()).set_index("variant")
    assert (saved.low == table.difference_low).all()
    assert list(table.index) == list(published.satlab_table("eng"))
    assert table.difference["4-grams"] == score(longest=4) - score()
    assert table.ours["Best"] == table.spearman["TF-IDF"]
    assert table.loc["Cosinus", ["difference", "p"]].tolist() == [0, 1]


def test_a_factorial_interaction_is_a_difference_of_differences():
    factors = {name: ablations.CHANGES[name] for name in ["TF-IDF", "No L2"]}
    cells, weights = ablations.factorial("satlab", factors)
    terms = strlib.evaluate(cells, PAIRS, resamples=50).contrasts(weights).set_index("term").value
    with_l2 = score(weighting="tfidf") - score()
    without = score(weighting="tfidf", norm="none") - score(norm="none")
    assert terms["TF-IDF"] == pytest.approx((with_l2 + without) / 2)
    assert terms["TF-IDF × No L2"] == pytest.approx(without - with_l2)


def test_a_partial_correlation_is_that_of_the_ranks_residuals():
    rng = np.random.default_rng(0)
    z = rng.normal(size=200)
    x, y = z + rng.normal(size=(2, 200))
    rx, ry, rz = stats.rankdata([x, y, z], axis=1)
    left = [r - np.polyval(np.polyfit(rz, r, 1), rz) for r in (rx, ry)]
    partial = partial_spearman(x, y, z)
    assert partial.value == pytest.approx(np.corrcoef(left)[0, 1], abs=1e-12)
    assert partial.low < 0 < partial.high < rho(x, y)


def test_errors_are_signed_and_banded():
    gold = PAIRS.score.to_numpy()
    assert not rank_errors(PAIRS, gold).error.any()
    backwards = rank_errors(PAIRS, -gold)
    bands = by_band(backwards).query("by == 'gold' and measure == 'signed'")
    assert bands.n.sum() == len(PAIRS)
    assert bands["mean"].tolist() == pytest.approx([80, 40, 0, -40, -80], abs=3)


def test_reuse_is_counted_within_and_across_splits(tmp_path):
    (tmp_path / "x_train.csv").write_text("text1,text2,score\none,two,1\n")
    (tmp_path / "x_test.csv").write_text("text1,text2,score\ntwo,one,1\nsix,ten,2\nsix,nine,\n")
    test = material.describe_splits(Experiment(str(tmp_path), "x")).iloc[-1]
    assert (test.pairs, test.scored, test.script) == (3, 2, "Latin")
    assert (test.sentences_reused, test.sentences_seen, test.pairs_seen) == (2 / 6, 2 / 6, 1 / 3)


@pytest.mark.parametrize("levels", [2, 1000])
def test_the_unbiased_system_is_as_good_and_shows_only_real_bias(levels):
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=(2, 4000))
    gold = pd.Series((stats.norm.cdf(truth) * levels).astype(int))
    simulated = unbiased(gold, truth + noise)
    assert np.mean([rho(row, gold) for row in simulated]) == pytest.approx(
        rho(truth + noise, gold), abs=0.005
    )
    assert (np.sort(simulated[0]) == np.sort(truth + noise)).all()

    lengths = rng.integers(1, 200, 4000)
    pairs = pd.DataFrame({"text1": ["x" * n for n in lengths], "text2": "y", "score": gold})
    gaps = []
    for predicted in (truth + noise, truth + stats.zscore(lengths)):
        bands = by_band(rank_errors(pairs, predicted)).query(
            "by == 'length' and measure == 'signed'"
        )
        gaps.append((bands["mean"] - bands.unbiased).abs().max())
    assert gaps[0] < 3 < 20 < gaps[1]


def test_the_least_related_pairs_are_held_to_a_system_with_random_errors():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=(2, 4000))
    numbers = np.arange(4000).astype(str)
    pairs = pd.DataFrame({"text1": numbers, "text2": numbers, "score": stats.norm.cdf(truth)})
    hedging = ysp.hardest(pairs, 0.5 + (truth + noise) / 20)
    assert hedging.low[0] > 0.05  # The paper's claim seems to hold...
    assert (hedging.difference - hedging.unbiased).abs().lt(hedging.high - hedging.low).all()
    lopsided = ysp.hardest(pairs, pairs.score.to_numpy() + noise * (truth < -0.5) / 5)
    assert (lopsided.low > lopsided.unbiased)[2:].all()


def test_band_intervals_are_students_and_widen_where_sentences_recur():
    rng = np.random.default_rng(0)
    queries = np.arange(200) // 10
    by, values = (
        pd.Series(queries),
        pd.Series(rng.normal(size=20)[queries] + rng.normal(size=200) / 3),
    )
    plain = material.band_means(by, values, bands=2)
    expected = stats.ttest_1samp(values[:100], 0).confidence_interval()
    assert (plain.low[0], plain.high[0]) == pytest.approx(tuple(expected))
    told = material.band_means(by, values, (queries, np.arange(200) + 20), bands=2)
    assert (told.high - told.low > 2 * (plain.high - plain.low)).all()


def audited(cue, splits, repeats=1):
    """Random words. With a `cue`, the first sentence of each related pair has one word more."""
    rng = np.random.default_rng(0)
    size = 200 * len(splits) // repeats
    first, second = (
        [" ".join(map(str, row)) for row in side] for side in rng.integers(9999, size=(2, size, 5))
    )
    gold = rng.random(size)
    first = [
        f"{text} indeed" if cue and score > 0.5 else text
        for text, score in zip(first, gold, strict=True)
    ]
    pairs = pd.concat([pd.DataFrame({"text1": first, "text2": second, "score": gold})] * repeats)
    corpus = Corpus(pairs.assign(split=np.repeat(splits, 200)))
    return one_sentence.audit(Experiment(corpus, "pairs", resamples=500))


@pytest.mark.parametrize("splits", [["train", "test"], ["dev", "test"], ["test"]])
def test_a_planted_one_sentence_cue_is_flagged_and_nothing_else_is(splits):
    planted, clean = audited(True, splits), audited(False, splits)
    assert (planted["flagged"], clean["flagged"]) == (True, False)
    assert planted["spearman"] == pytest.approx(0.75 / 2, abs=0.08)  # One side of the two has it.
    assert planted["lexical_held_constant"] > 0.25
    assert planted["learned_from"] == (splits[0] if splits[1:] else "cross-validation")


def test_the_audit_cannot_score_by_remembering_sentences():
    assert abs(audited(False, ["test"], repeats=2)["spearman"]) < 0.2
    remembered = audited(False, ["train", "test"], repeats=2)
    assert (remembered["flagged"], remembered["unseen_pairs"]) == (True, 0)


def test_ceilings_allow_for_the_halving_of_the_judgements():
    assert published.ceilings().set_index("language").ceiling["arq"].round(2) == 0.88


@given(st.text(max_size=60) | st.text("ab<>&$ ", max_size=60))
def test_shading_shows_the_text_as_typed(text):
    bare = re.sub("</?(mark|span).*?>", "", shaded(text, np.arange(len(text)) % 3 / 2))
    assert bare == html.escape(text)


def test_shading_follows_the_score_and_never_splits_a_glyph():
    pair = pd.DataFrame({"pair_id": ["p"], "text1": "grey heron", "text2": "heron flies"})
    assert (
        re.findall(">([^<]*)</mark>", pair_table(pair, True, system="overlap").data)
        == ["heron"] * 2
    )
    assert shaded("किताबें", np.array([1, 0, 1, 0, 1, 0, 0])).count("<mark") == 1
    experiment = Experiment("sample", "eng", "dev")
    fitted = shader(experiment.fitted("lexical"), PAIRS)
    assert strlib.explain(
        PAIRS.text1[5], PAIRS.text2[5], fitted
    ).contribution.sum() == pytest.approx(experiment.predict("lexical")[5])
    assert shader(experiment.fitted(lambda a, b: list(map(len, a))), PAIRS) is None


def test_no_tag_falls_between_joining_letters():
    pairs = strlib.load("sample", "arb", "dev")
    page = pair_table(pairs, True, system="satlab").data
    assert page.count("<mark") > len(pairs)
    assert not re.search("[\u0621-\u065f](</?mark[^>]*>)+[\u0621-\u065f]", page)


def test_hidden_text_hides_the_gold_score_too():
    pairs = pd.DataFrame({"pair_id": ["<i>"], "text1": "مرحبا", "text2": "b", "score": 0.37})
    hidden, shown = (pair_table(pairs, show, private=("score",)).data for show in (False, True))
    assert re.sub("<.*?>", "", hidden) == "Pair&lt;i&gt;"
    assert re.search('0.37.*dir="auto".*مرحبا', shown)


def test_punjabi_moves_the_published_profiles():
    table = profiles.by_track(profiles.leaderboard())
    pair = table.query("a == 'mBERT' and b == 'SATLab'")
    assert (pair.r.round(2).tolist(), pair.n.tolist()) == ([0.71, 0.46], [11, 10])
    assert table.n.min() == 6
    both = profiles.wide(profiles.leaderboard().query("track == 'B'"))[["mBERT", "SATLab"]].dropna()
    expected = stats.pearsonr(both.mBERT, both.SATLab).confidence_interval()
    assert pair[["low", "high"]].iloc[0].tolist() == pytest.approx(list(expected), abs=1e-4)


def test_a_mean_needs_all_its_languages():
    rows = [("a", "amh", 0.5), ("a", "kin", 0.7), ("a", "esp", 0.0), ("b", "amh", 0.9)]
    scores = pd.DataFrame(rows, columns=["system", "language", "spearman"])
    scores = scores.assign(low=scores.spearman - 0.1, high=scores.spearman + 0.1)
    (mean,) = profiles.mean_score(scores, ["amh", "kin"]).itertuples()
    assert (mean.spearman, mean.high) == pytest.approx((0.6, 0.6 + 0.1 / 2**0.5))


def test_profiles_take_neither_dev_nor_the_sample():
    earlier = pd.DataFrame({"system": "ysp", "language": ["esp", "eng"], "split": ["dev", "test"]})
    earlier = earlier.assign(spearman=0.5, origin="data/results")
    ours = profiles.our_scores([Experiment("sample", "eng")], {"satlab": "satlab"}, earlier)
    assert ours[["system", "language"]].to_numpy().tolist() == [["ysp", "eng"]]


@pytest.mark.parametrize(
    "content",
    [
        "team,language,spearman\nOwls,eng,0.5\nOWLS,esp,0.25\nOwls,amh,n/a\n",
        "Final results\n\nTrack;Team;English;SPA;hau\nb;Owls;0,5;0,25;\n",
    ],
)
def test_a_users_leaderboard_long_or_wide(tmp_path, content):
    (tmp_path / "board.csv").write_text(content)
    rows = profiles.leaderboard(tmp_path / "board.csv").to_numpy().tolist()
    assert rows == [["B", "Owls", "team", "eng", 0.5], ["B", "Owls", "team", "esp", 0.25]]


@pytest.mark.parametrize(
    ("row", "message"),
    [(",0.5", "names no language"), ("amh,85", "-1 and 1"), ("eng,0", "twice")],
)
def test_a_bad_leaderboard_says_why(tmp_path, row, message):
    (tmp_path / "board.csv").write_text(f"team,language,spearman\nOwls,eng,0.5\nOwls,{row}\n")
    with pytest.raises(StrlibError, match=f"line 3: .*{message}"):
        profiles.leaderboard(tmp_path / "board.csv")


def test_held_out_r2_equals_refitting_without_each_language():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((9, 2)), columns=["ceiling", "satlab"])
    x, y = table.ceiling, table.satlab
    guesses = [np.polyval(np.polyfit(x.drop(i), y.drop(i), 1), x[i]) for i in table.index]
    expected = 1 - ((y - guesses) ** 2).sum() / ((y - y.mean()) ** 2).sum()
    assert languages.explained(table, "satlab").r2_held_out[0] == pytest.approx(expected)


@pytest.mark.semrel
def test_the_ablations_stay_near_the_papers():
    paper = published.read("satlab_table1").rename(columns={"row": "variant"})
    results = strlib.evaluate(
        ablations.VARIANTS, "semrel", paper.language, baseline="Submitted", resamples=1
    )
    both = ablations.paper_rows(results.table).merge(paper)
    gaps = (both.difference - both.published).abs().groupby(both.variant).mean()
    assert gaps[["No Lowercase", "4-grams", "6-grams"]].max() <= 0.005
    assert gaps[["Dice", "TF-IDF"]].max() <= 0.011
    assert gaps["No L2"] <= 0.02


def test_the_replication_rule():
    rows = [("SATLab", 0.601, ""), ("YSP", 0.605, ""), ("YSP", 0.61, ""), ("YSP", 0.55, "no model")]
    table = pd.DataFrame(rows, columns=["paper", "published", "reason"])
    table = table.assign(table=1, row="any", language="eng", ours=0.55, low=0.5, high=0.6)
    verdicts = replication.judge(table).verdict.tolist()
    assert verdicts == ["differs", "holds", "differs", "cannot be checked here"]
